#include "base/settings.h"

#include "base/c_locale.h"
#include "base/text.h"
#include "base/values.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

extern char **environ; /* POSIX leaves this declaration to the program. */

const char *const px_algorithm_names[PX_ALGORITHM_COUNT] = {
    "auto", "alltoall", "nbx", "direct", "sparse", "repeat", "crystal", "aggregate", "neighbors"};

typedef enum kind {
    SIZE,
    CHUNK_SIZE,
    INTEGER,
    COUNT,
    SECONDS,
    CHOICE,
    CALLS,
    PATH,
    ON_OR_PATH
} kind;

typedef struct row {
    const char *name;
    size_t offset;
    const char *variable;
    kind kind;
    const char *default_value;
    const char *off; /* the number that "off" stands for, if any */
    const char *choices, *help;
} row;

#define FIELD(name) #name, offsetof(px_settings, name)

static const row table[PX_SETTING_COUNT] = {
    {FIELD(max_comms_size), "PEXCH_MAX_COMMS_SIZE", CHUNK_SIZE, "8MiB", "0", "",
     "The most payload bytes in one MPI message; a longer payload is cut into chunks of whole "
     "elements. As in OpenFOAM, 0 is no limit and -n is INT_MAX - n. A payload above INT_MAX bytes "
     "is always cut."},
    {FIELD(algorithm), "PEXCH_ALGORITHM", CHOICE, "auto", NULL,
     "auto|alltoall|nbx|direct|sparse|repeat|crystal|aggregate",
     "How the ranks of an any-to-any channel learn who sends how much."},
    {FIELD(nbx_min), "PEXCH_NBX_MIN", INTEGER, "32", "0", "",
     "The fewest ranks on which algorithm=auto may use NBX, in which only ranks that have data for "
     "each other exchange messages. As in OpenFOAM, 1 or less means never."},
    {FIELD(send_order), "PEXCH_SEND_ORDER", CHOICE, "size", NULL, "size|rank",
     "The order in which messages are posted: shortest first, or by rank."},
    {FIELD(max_in_flight), "PEXCH_MAX_IN_FLIGHT", SIZE, "64MiB", NULL, "",
     "The most bytes of chunks that one request has under way. It is exceeded to allow one chunk "
     "for each peer, and by a started plan, which posts all its chunks when it starts."},
    {FIELD(shm), "PEXCH_SHM", CHOICE, "auto", NULL, "auto|off",
     "Whether the ranks of a node communicate through shared memory."},
    {FIELD(shm_size), "PEXCH_SHM_SIZE", SIZE, "128MiB", "0", "",
     "The most shared memory for each rank and context. It is taken as needed; what does not fit "
     "goes through MPI."},
    {FIELD(ranks_per_node), "PEXCH_RANKS_PER_NODE", COUNT, "0", "0", "",
     "Treat each group of this many consecutive ranks as a node, as to try a cluster's algorithms "
     "on one machine. It only splits real nodes; 0 keeps them as they are."},
    {FIELD(aggregate), "PEXCH_AGGREGATE", CHOICE, "auto", NULL, "auto|on|off",
     "Whether algorithm=auto bundles the small messages between two nodes into one."},
    {FIELD(threads), "PEXCH_THREADS", COUNT, "0", "1", "",
     "OpenMP threads that pack a large halo; 0 lets pexch choose."},
    {FIELD(gpu_aware_mpi), "PEXCH_GPU_AWARE_MPI", CHOICE, "off", NULL, "off|on",
     "Whether MPI is handed the messages of device fields in device memory, and not in pinned host "
     "memory. It is refused if MPI says that it cannot take them."},
    {FIELD(timeout), "PEXCH_TIMEOUT", SECONDS, "0", "0", "",
     "Seconds without progress before a wait fails and says whom it waited for; 0 is never."},
    {FIELD(check), "PEXCH_CHECK", CHOICE, "off", NULL, "off|on",
     "For debugging: compare calls, roots and sizes across ranks, and checksum payloads and the "
     "buffers of open sends. So that code which could deadlock between nodes does so on one node "
     "too, nonblocking calls other than plans start only at the next test or wait, and sends above "
     "1 KiB wait for their receive."},
    {FIELD(stats), "PEXCH_STATS", ON_OR_PATH, "", NULL, "",
     "When the context ends, write the calls, bytes and times of each channel, plan and call on "
     "the context that was used: to standard error if on, or to the file named."},
    {FIELD(trace), "PEXCH_TRACE", PATH, "", NULL, "",
     "Record who sends how much to whom in this .pattern file: each round of a channel, a plan or "
     "pexch_exchange_buf, with its name."},
    {FIELD(yield), "PEXCH_YIELD", CHOICE, "auto", NULL, "auto|on|off",
     "Whether a waiting rank gives up its core after every idle poll. With auto it does if the "
     "job's ranks share cores, and else only in long waits."},
    {FIELD(record), "PEXCH_RECORD", CHOICE, "on", NULL, "on|trace|off",
     "Whether a context obeys both PEXCH_STATS and PEXCH_TRACE, only the trace, or neither. A "
     "library passes record=off for a context that its users need not see."},
    {FIELD(take_over), "PEXCH_TAKE_OVER", CALLS, "all", NULL,
     "all|none|allgather|allreduce|alltoall|alltoallv|barrier",
     "The MPI calls that pexch-run may take over, with commas between."},
    {FIELD(take_over_when), "PEXCH_TAKE_OVER_WHEN", CHOICE, "faster", NULL, "faster|always",
     "Whether pexch-run takes a call over only where pexch is faster, or from a communicator's "
     "first call, at every size, and between nodes."}};

static const char *const expectations[] = {
    [SIZE] = "a size such as 65536, 64k or 1MiB",
    [CHUNK_SIZE] = "a size such as 65536, 64k or 1MiB, or 0, or -n for INT_MAX - n",
    [INTEGER] = "a whole number",
    [COUNT] = "a whole number from 0",
    [SECONDS] = "a number of seconds from 0, a time such as 500ms, 5min, 1h30m or 00:10:00, or off",
    [CHOICE] = "one of ",
    [CALLS] = "a list of ",
    [PATH] = "off, stdout, stderr or the name of a file",
    [ON_OR_PATH] = "on, off, stdout, stderr or the name of a file"};

static const char prefix[] = "PEXCH_";
enum { PREFIX_LENGTH = sizeof prefix - 1, LONGEST_NAME = 64 };

static px_span span_of(const char *text)
{
    return (px_span){text, strlen(text)};
}

static bool is_path(const row *row)
{
    return row->kind == PATH || row->kind == ON_OR_PATH;
}

static bool read_size(kind kind, px_span text, size_t *size, char *shown)
{
    double bytes = 0;
    if (!px_read_size(text, &bytes))
        return false;
    if (kind == CHUNK_SIZE)
        bytes = bytes <= 0 ? INT_MAX + bytes : bytes > INT_MAX ? INT_MAX : bytes;
    if (bytes < (kind == CHUNK_SIZE ? 1 : 0))
        return false;
    *size = bytes < (double)SIZE_MAX ? (size_t)bytes : SIZE_MAX;
    px_show_size(*size, shown, PX_NUMBER_BYTES);
    return true;
}

static bool read_integer(kind kind, px_span text, int *value, char *shown)
{
    double number = 0;
    if (!px_read_number(text, &number) || number < (kind == COUNT ? 0 : INT_MIN) ||
        number > INT_MAX || number != (int)number)
        return false;
    *value = (int)number;
    snprintf(shown, PX_NUMBER_BYTES, "%d", *value);
    return true;
}

static bool read_seconds(px_span text, double *seconds, char *shown)
{
    if (!px_read_seconds(text, seconds))
        return false;
    snprintf(shown, PX_NUMBER_BYTES, "%g", *seconds);
    if (px_is_ambiguous(span_of(shown)))
        px_text_append(shown, PX_NUMBER_BYTES, "0");
    return true;
}

static bool read_choice(const char *choices, px_span text, int *position, char *shown)
{
    *position = px_read_choice(text, choices);
    const px_span word = px_choice_at(choices, *position);
    snprintf(shown, PX_NUMBER_BYTES, "%.*s", (int)word.length, word.start);
    return *position >= 0;
}

/* A bit for each word of the choices, which start with all and none. A word may have MPI_ before
 * it. */
static bool read_calls(const char *choices, px_span text, int *calls, char *shown)
{
    enum { ALL, NONE };
    *calls = 0;
    for (size_t at = 0, end = 0; at < text.length; at = end + 1) {
        for (end = at; end < text.length && !strchr(",;:+| \t", text.start[end]);)
            end++;
        const size_t skipped = end - at > 4 && strncasecmp(text.start + at, "MPI_", 4) == 0 ? 4 : 0;
        const px_span word = {text.start + at + skipped, end - at - skipped};
        const int position = px_means_off(word)                    ? NONE
                             : px_read_choice(word, "off|on") == 1 ? ALL
                                                                   : px_read_choice(word, choices);
        if (position < 0 && word.length > 0)
            return false;
        *calls |= word.length > 0 ? 1 << position : 0;
    }
    if (*calls & 1 << NONE && *calls != 1 << NONE)
        return false;
    *calls = *calls & 1 << ALL ? 1 << ALL : *calls;
    *shown = '\0';
    for (int position = 0; *calls >> position; position++) {
        const px_span word = px_choice_at(choices, position);
        if (*calls >> position & 1)
            px_text_append(shown, PX_NUMBER_BYTES, "%s%.*s", *shown ? "," : "", (int)word.length,
                           word.start);
    }
    return *calls != 0;
}

static bool read_path(kind kind, px_span text, char *path)
{
    static const char words[] = "off|on|stdout|stderr";
    const int state = px_read_choice(text, words);
    if (state >= 0)
        text = state ? px_choice_at(words, state) : span_of("");
    if (state == 1 && kind == PATH)
        return false;
    snprintf(path, PX_PATH_BYTES, "%.*s", (int)text.length, text.start);
    return true;
}

/* The value that a word such as "auto" or "off" stands for; other text as it is. The number 0 has a
 * meaning of its own in each setting. */
static px_span spelt_out(const row *row, px_span text)
{
    if (!is_path(row) &&
        (px_span_is(text, "default") || (!*row->choices && px_span_is(text, "auto"))))
        return span_of(row->default_value);
    if ((row->kind == SECONDS || row->kind == CHUNK_SIZE) &&
        px_read_choice(text, "unlimited|infinite|infinity|inf") >= 0)
        return span_of(row->off);
    if (row->off && px_means_off(text) && !px_span_is(text, "0"))
        return span_of(row->off);
    return text;
}

static bool read_value(px_settings *settings, const row *row, px_span text)
{
    void *value = (char *)settings + row->offset;
    char *shown = settings->shown[row - table];
    switch (row->kind) {
    case SIZE:
    case CHUNK_SIZE:
        return read_size(row->kind, text, value, shown);
    case INTEGER:
    case COUNT:
        return read_integer(row->kind, text, value, shown);
    case SECONDS:
        return read_seconds(text, value, shown);
    case CHOICE:
        return read_choice(row->choices, text, value, shown);
    case CALLS:
        return read_calls(row->choices, text, value, shown);
    default:
        return read_path(row->kind, text, value);
    }
}

/* How much of a user's text an error repeats. */
static int quoted(px_span text)
{
    return text.length < LONGEST_NAME ? (int)text.length : LONGEST_NAME;
}

static size_t edit_distance(px_span typed, const char *name)
{
    size_t costs[LONGEST_NAME + 1];
    const size_t length = (size_t)quoted(typed);
    for (size_t i = 0; i <= length; i++)
        costs[i] = i;
    for (; *name; name++) {
        size_t diagonal = costs[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replaced =
                diagonal + (tolower((unsigned char)typed.start[i - 1]) != *name);
            const size_t skipped = 1 + (costs[i] < costs[i - 1] ? costs[i] : costs[i - 1]);
            diagonal = costs[i];
            costs[i] = replaced < skipped ? replaced : skipped;
        }
    }
    return costs[length];
}

static px_span without_prefix(px_span name)
{
    if (name.length >= PREFIX_LENGTH && strncasecmp(name.start, prefix, PREFIX_LENGTH) == 0)
        return (px_span){name.start + PREFIX_LENGTH, name.length - PREFIX_LENGTH};
    return name;
}

static const row *nearest(px_span name)
{
    const row *best = table;
    for (const row *row = table + 1; row < table + PX_SETTING_COUNT; row++)
        if (edit_distance(name, row->name) < edit_distance(name, best->name))
            best = row;
    return best;
}

/* As in "on check=on", where the comma was forgotten. */
static bool holds_another_setting(px_span text)
{
    size_t word = 0;
    for (size_t at = 0; at < text.length; at++) {
        if (text.start[at] == '=' && word > 0) {
            const px_span name = without_prefix(px_span_trimmed(text.start + word, at - word));
            if (px_span_is(name, nearest(name)->name))
                return true;
        }
        if (at > 0 && strchr(" \t\r\n;,", text.start[at - 1]) &&
            isalpha((unsigned char)text.start[at]))
            word = at;
    }
    return false;
}

/* A level of detail, or a switch with a remark or punctuation behind it. */
static bool looks_like_switch(px_span text)
{
    size_t length = 0;
    while (length < text.length && !strchr("#;,", text.start[length]))
        length++;
    if (px_read_choice(px_span_unquoted(text.start, length), "off|on") >= 0)
        return length < text.length;
    const bool is_number =
        strspn(text.start, "0123456789+-.") >= text.length && !px_span_is(text, "-");
    return is_number || px_read_choice(text, "auto|default|all|always|full|verbose") >= 0;
}

/* Nearly any text can name a file, so a mistake would not show. NULL if there is none. */
static const char *fault_of_path(const row *row, px_span text)
{
    if (text.length >= PX_PATH_BYTES)
        return "is too long: a file's name must be shorter than 1024 bytes";
    if (row->kind == PATH && px_read_choice(text, "off|on") == 1)
        return "does not say where the trace goes: name a file, such as run.pattern";
    if (looks_like_switch(text))
        return "is neither plainly on nor off; for a file of that name, put ./ before it";
    return NULL;
}

/* What is wrong with a value, where its kind's usual spellings would not explain it; or NULL. */
static const char *fault_of(const row *row, px_span text)
{
    if (px_has_stray_quote(text))
        return "has a quote that does not enclose the whole value";
    if (holds_another_setting(text))
        return "holds another setting: give each its own variable, or in options put a comma "
               "between";
    if (is_path(row))
        return fault_of_path(row, text);
    if (!*row->choices && px_is_ambiguous(text))
        return "is ambiguous: write thousands without a separator, and a fraction with a point and "
               "not exactly three decimals";
    return NULL;
}

/* An empty value sets nothing, as job scripts often export such. */
static void assign(px_settings *settings, const row *row, const char *name, px_span text,
                   px_error *error)
{
    if (text.length == 0)
        return;
    const char *fault = fault_of(row, text);
    if (fault)
        px_error_set(error, PEXCH_ERR_CONFIG, "%s is \"%.*s\", which %s", name, quoted(text),
                     text.start, fault);
    else if (!read_value(settings, row, spelt_out(row, text)))
        px_error_set(error, PEXCH_ERR_CONFIG, "%s is \"%.*s\", but must be %s%s", name,
                     quoted(text), text.start, expectations[row->kind], row->choices);
}

/* Up to the first comma or line end outside a quoted value. No name starts with a digit, so a comma
 * between digits belongs to the value, as in 1,000. */
static size_t option_length(px_span list)
{
    size_t at = 0;
    for (; at < list.length; at++) {
        const char *here = list.start + at;
        const bool is_in_number = *here == ',' && at > 0 && isdigit((unsigned char)here[-1]) &&
                                  isdigit((unsigned char)here[1]);
        if (strchr(",\r\n", *here) && !is_in_number)
            break;
        if (*here == '=') {
            const size_t value = at + 1 + strspn(here + 1, " \t");
            const size_t length =
                value < list.length
                    ? px_quotation_length((px_span){list.start + value, list.length - value})
                    : 0;
            at = length > 0 ? value + length - 1 : at;
        }
    }
    return at;
}

static void apply_option(px_settings *settings, px_span option, px_error *error)
{
    const char *equals = memchr(option.start, '=', option.length);
    if (!equals) {
        px_error_set(error, PEXCH_ERR_CONFIG, "the option \"%.*s\" is not of the form name=value",
                     quoted(option), option.start);
        return;
    }
    const size_t before = (size_t)(equals - option.start);
    const px_span name = without_prefix(px_span_unquoted(option.start, before));
    const row *row = nearest(name);
    if (px_span_is(name, row->name))
        assign(settings, row, row->name, px_span_unquoted(equals + 1, option.length - before - 1),
               error);
    else
        px_error_set(error, PEXCH_ERR_CONFIG, "there is no option \"%.*s\"; the nearest is %s",
                     quoted(name), name.start, row->name);
}

pexch_status px_settings_parse(px_settings *settings, const char *options, px_error *error)
{
    locale_t own = px_c_locale_enter();
    memset(settings, 0, sizeof *settings);
    for (const row *row = table; row < table + PX_SETTING_COUNT; row++)
        read_value(settings, row, span_of(row->default_value));
    const px_span list = options ? px_span_unquoted(options, strlen(options)) : span_of("");
    for (size_t at = 0; at < list.length && error->status == PEXCH_OK;) {
        const size_t length = option_length((px_span){list.start + at, list.length - at});
        const px_span option = px_span_unquoted(list.start + at, length);
        if (option.length > 0)
            apply_option(settings, option, error);
        at += length + 1;
    }
    for (const row *row = table; row < table + PX_SETTING_COUNT; row++) {
        const char *text = getenv(row->variable);
        if (text)
            assign(settings, row, row->variable, px_span_unquoted(text, strlen(text)), error);
    }
    px_c_locale_leave(own);
    if (settings->record != PX_RECORD_ON)
        settings->stats[0] = '\0';
    if (settings->record == PX_RECORD_OFF)
        settings->trace[0] = '\0';
    return error->status;
}

bool px_settings_describe(const px_settings *settings, size_t index, pexch_setting *setting)
{
    if (index >= PX_SETTING_COUNT)
        return false;
    const row *row = &table[index];
    *setting = (pexch_setting){.name = row->name,
                               .variable = row->variable,
                               .value = is_path(row) ? (const char *)settings + row->offset
                                                     : settings->shown[index],
                               .default_value = row->default_value,
                               .choices = row->choices,
                               .help = row->help};
    return true;
}

size_t px_settings_find_unknown(bool warn)
{
    locale_t own = px_c_locale_enter();
    size_t count = 0;
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, prefix, PREFIX_LENGTH) != 0)
            continue;
        const px_span name = {*entry, strcspn(*entry, "=")};
        const char *variable = nearest(without_prefix(name))->variable;
        if (strlen(variable) == name.length && strncmp(variable, name.start, name.length) == 0)
            continue;
        /* Other programs have variables such as pexch_ROOT. */
        if (strncmp(*entry, prefix, PREFIX_LENGTH) != 0 && !px_span_is(name, variable))
            continue;
        count++;
        if (warn)
            px_warn("%.*s is not a setting and is ignored; the nearest is %s", quoted(name),
                    name.start, variable);
    }
    px_c_locale_leave(own);
    return count;
}
