#include "context/trace.h"

#include "base/output.h"
#include "context/arguments.h"
#include "context/collect.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    /* A rank adds this many rounds, divided by the number of ranks, to a batch. That bounds rank
     * 0's memory. */
    ROUNDS_PER_BATCH = 4096,
    /* Even if every byte is escaped, such a name fits the readers' lines of 4,096 bytes. */
    MOST_NAME_BYTES = 1000
};

#define LOWER_HALF UINT64_C(0xffffffff)
/* Above the position of any round. */
#define END UINT64_MAX

/* A spool is a series of these. A round is a head, its name in as many entries as that fills with
 * at least one 0 after it, and then its sends. */
typedef union entry {
    struct {
        int32_t rank; /* HEAD in a head */
        uint16_t kind, name_entries;
        uint64_t value; /* a head's position, or a send's bytes */
    };
    char text[16];
} entry;

enum { HEAD = -1 };

void px_trace_open(pexch_context *context, px_error *error)
{
    if (!px_tracing(context) || context->engine.rank != 0)
        return;
    const char *path = context->engine.settings.trace;
    context->trace_file = px_output_open(path, "exchanges recorded by pexch");
    if (!context->trace_file) {
        px_error_set(error, PEXCH_ERR_CONFIG, PX_UNWRITABLE, "PEXCH_TRACE", path, strerror(errno));
        return;
    }
    fprintf(context->trace_file, "version 2\nranks %d\n", context->engine.size);
    /* A forked child would otherwise write the buffered lines again when it exits. */
    fflush(context->trace_file);
}

static void spool(pexch_context *context, const entry *entries, size_t count)
{
    if (context->spool)
        px_spool_write(context->spool, entries, count * sizeof *entries);
}

/* A long name is cut between two characters of UTF-8. Returns the number of entries. */
static uint16_t copy_name(entry *entries, const char *name)
{
    size_t length = strnlen(name, MOST_NAME_BYTES + 1);
    const bool is_cut = length > MOST_NAME_BYTES;
    if (is_cut)
        length = MOST_NAME_BYTES;
    for (int k = 0; is_cut && k < 3 && (name[length] & 0xc0) == 0x80; k++)
        length--;
    const size_t count = (length + (is_cut ? 3 : 0)) / sizeof(entry) + 1;
    char *text = memset(entries, 0, count * sizeof(entry));
    memcpy(text, name, length);
    if (is_cut)
        memset(text + length, '.', 3);
    return (uint16_t)count;
}

void px_trace_round(pexch_context *context, px_trace_kind kind, const char *name, bool everywhere)
{
    if (context->trace_position == 0 && !(context->spool = px_spool_open()))
        px_warn("the trace will lack rank %d, which has no temporary file: %s",
                context->engine.rank, strerror(errno));
    /* Positions run out only after 2^32 rounds, far more than the readers take. */
    if (context->trace_position < END - LOWER_HALF)
        context->trace_position = (context->trace_position | (everywhere ? LOWER_HALF : 0)) + 1;
    entry head[MOST_NAME_BYTES / sizeof(entry) + 3];
    head->rank = HEAD;
    head->kind = (uint16_t)kind;
    head->name_entries = copy_name(head + 1, name ? name : "");
    head->value = context->trace_position;
    spool(context, head, 1 + (size_t)head->name_entries);
}

void px_trace_send(pexch_context *context, int rank, size_t bytes)
{
    if (bytes > 0)
        spool(context, &(entry){.rank = rank, .value = bytes}, 1);
}

/* The index of the first message that cannot be sent, or n_sends. */
static size_t find_fault(const pexch_context *context, const pexch_message *sends, size_t n_sends,
                         size_t elem_size)
{
    for (size_t i = 0; i < n_sends; i++)
        if (sends[i].count > 0 && (sends[i].rank < 0 || sends[i].rank >= context->engine.size ||
                                   !px_is_countable(sends[i].count, elem_size)))
            return i;
    return n_sends;
}

void px_trace_known(pexch_context *context, const char *name, const pexch_message *sends,
                    size_t n_sends, size_t elem_size)
{
    if (!px_tracing(context))
        return;
    px_trace_round(context, PX_TRACE_KNOWN, name, false);
    if (sends && px_is_countable(n_sends, sizeof(px_outgoing)) &&
        find_fault(context, sends, n_sends, elem_size) == n_sends)
        for (size_t i = 0; i < n_sends; i++)
            px_trace_send(context, sends[i].rank, sends[i].count * elem_size);
}

pexch_status pexch_context_record(pexch_context *context, const char *name,
                                  const pexch_message *sends, size_t n_sends, bool everywhere)
{
    const pexch_status status = px_call_allowed(context, __func__);
    if (status != PEXCH_OK || px_context_inert(context))
        return status;
    const size_t n_sound = sends ? find_fault(context, sends, n_sends, 1) : 0;
    /* A round that is refused still takes its place, which keeps the later ones aligned. */
    if (px_tracing(context)) {
        px_trace_round(context, PX_TRACE_KNOWN, name, everywhere);
        for (size_t i = 0; n_sound == n_sends && i < n_sends; i++)
            px_trace_send(context, sends[i].rank, sends[i].count);
    }
    if (n_sound == n_sends)
        return PEXCH_OK;
    if (!sends)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "sends is NULL, but its count is %zu",
                         n_sends);
    if (!px_is_countable(sends[n_sound].count, 1))
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT,
                         "destination %d has %zu bytes, which is more than memory can hold",
                         sends[n_sound].rank, sends[n_sound].count);
    return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "destination %d is not among the ranks 0 to %d",
                     sends[n_sound].rank, context->engine.size - 1);
}

/* ---- Reading a spool back ---- */

/* The rounds that a rank has read and not yet handed in. */
typedef struct backlog {
    entry *entries;
    size_t count, n_rounds;
    uint64_t last_position;
} backlog;

static const entry *after(const entry *at)
{
    return at + 1 + (at->rank == HEAD ? at->name_entries : 0);
}

/* Appends a send, or a head with its name. False at the end of the spool. */
static bool read_entry(pexch_context *context, backlog *backlog)
{
    entry first;
    if (!context->spool || !px_spool_read(context->spool, &first, sizeof first))
        return false;
    const size_t n_more = first.rank == HEAD ? first.name_entries : 0;
    const size_t bytes = (backlog->count + 1 + n_more) * sizeof first;
    entry *grown = px_pool_grow(&context->engine.pool, backlog->entries, bytes);
    if (!grown) {
        px_engine_starved(&context->engine, bytes);
        return false;
    }
    backlog->entries = grown;
    grown[backlog->count] = first;
    if (!px_spool_read(context->spool, grown + backlog->count + 1, n_more * sizeof first))
        return false;
    backlog->count += 1 + n_more;
    if (first.rank == HEAD) {
        backlog->n_rounds++;
        backlog->last_position = first.value;
    }
    return true;
}

/* Reads a batch's worth of rounds. Returns the position below which the backlog is complete. */
static uint64_t read_ahead(pexch_context *context, backlog *backlog)
{
    const size_t n_wanted = 1 + ROUNDS_PER_BATCH / (size_t)context->engine.size;
    while (backlog->n_rounds <= n_wanted)
        if (!read_entry(context, backlog))
            return END;
    return backlog->last_position;
}

/* Returns how many entries the rounds below the horizon have, and counts those rounds as gone. */
static size_t take_below(backlog *backlog, uint64_t horizon)
{
    size_t taken = 0;
    while (taken < backlog->count) {
        const entry *next = &backlog->entries[taken];
        if (next->rank == HEAD && next->value >= horizon)
            break;
        backlog->n_rounds -= next->rank == HEAD;
        taken += (size_t)(after(next) - next);
    }
    return taken;
}

/* ---- Rank 0's merge ---- */

/* A message, or with the destination HEAD a rank's mark that it took part in the round. */
typedef struct line {
    const entry *head;
    int source, destination;
    uint64_t bytes;
} line;

static const char *name_of(const entry *head)
{
    return (const char *)(head + 1);
}

static int compare_rounds(const entry *a, const entry *b)
{
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return a->kind != b->kind ? a->kind - b->kind : strcmp(name_of(a), name_of(b));
}

static int in_file_order(const void *first, const void *second)
{
    const line *a = first, *b = second;
    const int order = compare_rounds(a->head, b->head);
    if (order != 0)
        return order;
    return a->source != b->source ? a->source - b->source : a->destination - b->destination;
}

/* Whether a reader would drop this byte of a name, or take it for something else. */
static bool needs_escape(const char *name, const char *at)
{
    const unsigned char byte = (unsigned char)*at;
    const bool ends_no_break_space = byte == 0xa0 && at > name && at[-1] == '\xc2';
    const bool starts_no_break_space = byte == 0xc2 && at[1] == '\xa0';
    return byte < ' ' || byte == 0x7f || byte == '#' || byte == '\\' || starts_no_break_space ||
           ends_no_break_space || (byte == ' ' && (at == name || at[1] == '\0' || at[-1] == ' '));
}

static void print_head(FILE *file, const entry *head)
{
    static const char *const kinds[] = {"channel", "neighbors", "plan", "known"};
    const char *name = name_of(head);
    fprintf(file, "round %s%s", kinds[head->kind], *name ? " " : "");
    for (const char *at = name; *at; at++) {
        if (needs_escape(name, at))
            fprintf(file, "\\x%02x", (unsigned char)*at);
        else
            putc(*at, file);
    }
    putc('\n', file);
}

static void print_lines(FILE *file, const line *lines, size_t count)
{
    const entry *head = NULL;
    for (size_t i = 0; i < count; i++) {
        line sum = lines[i];
        /* A round of a pattern has one line for each pair of ranks. */
        while (i + 1 < count && in_file_order(&sum, &lines[i + 1]) == 0)
            sum.bytes += lines[++i].bytes;
        if (!head || compare_rounds(head, sum.head) != 0)
            print_head(file, head = sum.head);
        if (sum.destination != HEAD)
            fprintf(file, "%d %d %" PRIu64 "\n", sum.source, sum.destination, sum.bytes);
    }
}

static void print_batch(pexch_context *context, const px_buffer *buffers)
{
    size_t room = 0, count = 0;
    for (const px_buffer *buffer = buffers; buffer; buffer = buffer->next)
        room += buffer->bytes / sizeof(entry);
    line *lines = px_engine_take(&context->engine, room * sizeof *lines);
    if (!lines)
        return;
    for (const px_buffer *buffer = buffers; buffer; buffer = buffer->next) {
        const entry *head = (const void *)buffer->data;
        const entry *end = head + buffer->bytes / sizeof(entry);
        for (const entry *at = head; at < end; at = after(at)) {
            if (at->rank == HEAD)
                head = at;
            /* An empty round of known sizes is left out, as it takes no communication. */
            if (at != head || head->kind != PX_TRACE_KNOWN)
                lines[count++] = (line){head, buffer->rank, at->rank, at != head ? at->value : 0};
        }
    }
    qsort(lines, count, sizeof *lines, in_file_order);
    print_lines(context->trace_file, lines, count);
    px_pool_give(lines);
}

/* Collective. Writes the rounds that all ranks have read in full. Returns whether more follow. */
static bool merge_batch(pexch_context *context, backlog *backlog)
{
    uint64_t horizon = read_ahead(context, backlog);
    const px_contribution least = {&horizon, sizeof horizon,
                                   px_operator_of(PEXCH_UINT64, PEXCH_MIN), 1, &horizon};
    if (px_call_agree(context, "pexch_context_destroy", NULL, NULL, NULL, 0, &least) != PEXCH_OK)
        return false;
    const size_t taken = take_below(backlog, horizon);
    px_buffer *buffers = NULL;
    if (!px_collect(context, backlog->entries, taken * sizeof(entry), &buffers))
        return false;
    if (context->trace_file)
        print_batch(context, buffers);
    px_buffer_release_list(&context->engine, &buffers);
    backlog->count -= taken;
    if (backlog->count > 0)
        memmove(backlog->entries, backlog->entries + taken, backlog->count * sizeof(entry));
    return horizon < END - LOWER_HALF;
}

void px_trace_write(pexch_context *context)
{
    px_engine *engine = &context->engine;
    if (!px_tracing(context))
        return;
    if (context->spool && !px_spool_rewind(context->spool))
        px_warn("the trace lacks some of rank %d, whose temporary file failed", engine->rank);
    backlog backlog = {0};
    while (merge_batch(context, &backlog))
        continue;
    if (context->trace_file && px_engine_broken(engine))
        px_warn("the trace is incomplete, as the context is broken");
}
