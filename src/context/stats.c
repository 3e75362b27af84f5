#include "context/stats.h"

#include "base/c_locale.h"
#include "base/output.h"
#include "context/collect.h"

#include <errno.h>
#include <inttypes.h>

enum { TITLE_BYTES = 256 };

/* Plain data, so that it can be sent. */
typedef struct entry {
    char title[TITLE_BYTES];
    px_counters counters;
} entry;

typedef struct px_account {
    entry sum;
    /* Over the ranks, when rank 0 merges them. */
    int n_ranks;
    uint64_t most_calls;
    double least[PX_PHASE_COUNT], most[PX_PHASE_COUNT];
    UT_hash_handle hh;
} px_account;

static bool is_wanted(const pexch_context *context)
{
    return context->engine.settings.stats[0] != '\0' && !px_context_inert(context);
}

void px_stats_open(pexch_context *context, px_error *error)
{
    const char *path = context->engine.settings.stats;
    if (is_wanted(context) && context->engine.rank == 0 &&
        !(context->stats_file = px_output_open(path, "pexch statistics")))
        px_error_set(error, PEXCH_ERR_CONFIG, PX_UNWRITABLE, "PEXCH_STATS", path, strerror(errno));
}

static px_account *account_for(pexch_context *context, const char *title)
{
    px_account *account = NULL;
    HASH_FIND_STR(context->accounts, title, account);
    if (account)
        return account;
    account = px_pool_take(&context->engine.pool, sizeof *account);
    if (account) {
        memset(account, 0, sizeof *account);
        snprintf(account->sum.title, TITLE_BYTES, "%s", title);
        HASH_ADD_STR(context->accounts, sum.title, account);
    }
    if (account && account->hh.tbl)
        return account;
    px_warn("out of memory for the statistics of %s", title);
    return NULL;
}

void px_stats_begin_call(pexch_request *request, const px_handle *handle)
{
    pexch_context *context = px_context_of(request);
    if (!is_wanted(context))
        return;
    px_account *account =
        handle || context->n_setups > 0 ? NULL : account_for(context, request->call);
    if (account) {
        request->counters = &account->sum.counters;
        request->counters->calls++;
    }
    px_enter_phase(request, PX_POST);
}

void px_stats_book(const px_handle *handle)
{
    if (!is_wanted(handle->context) || !handle->kind->noun)
        return;
    char title[TITLE_BYTES];
    if (handle->name)
        snprintf(title, sizeof title, "%s \"%.200s\"", handle->kind->noun, handle->name);
    else
        snprintf(title, sizeof title, "%ss without a name", handle->kind->noun);
    for (char *letter = title; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    px_account *account = account_for(handle->context, title);
    if (account)
        px_counters_add(&account->sum.counters, &handle->counters);
}

static void merge(pexch_context *context, const entry *of_rank)
{
    px_account *account = account_for(context, of_rank->title);
    if (!account)
        return;
    const px_counters *counters = &of_rank->counters;
    px_counters_add(&account->sum.counters, counters);
    if (counters->calls > account->most_calls)
        account->most_calls = counters->calls;
    for (int phase = 0; phase < PX_PHASE_COUNT; phase++) {
        const double seconds = counters->seconds[phase];
        if (account->n_ranks == 0 || seconds < account->least[phase])
            account->least[phase] = seconds;
        if (seconds > account->most[phase])
            account->most[phase] = seconds;
    }
    account->n_ranks++;
}

static void print(FILE *file, const px_account *account)
{
    static const char *const routes[] = {"self", "shm", "mpi"};
    static const char *const phases[] = {"pack", "post", "wait", "unpack"};
    const px_counters *sum = &account->sum.counters;
    const pexch_stats stats = px_counters_publish(sum);
    fprintf(file, "\n%s: %" PRIu64 " call%s%s%s\n", account->sum.title, account->most_calls,
            account->most_calls == 1 ? "" : "s", stats.algorithms[0] ? ", algorithms " : "",
            stats.algorithms);
    fprintf(file, "  %-8s %14s %14s\n", "link", "messages", "bytes");
    for (int route = 0; route < PX_ROUTE_COUNT; route++)
        fprintf(file, "  %-8s %14" PRIu64 " %14" PRIu64 "\n", routes[route], sum->messages[route],
                sum->bytes[route]);
    fprintf(file, "  %-8s %14s %14s %14s\n", "seconds", "min", "mean", "max");
    for (int phase = 0; phase < PX_PHASE_COUNT; phase++)
        fprintf(file, "  %-8s %14.6f %14.6f %14.6f\n", phases[phase], account->least[phase],
                sum->seconds[phase] / account->n_ranks, account->most[phase]);
}

/* Moves this rank's accounts into an array, apart from those without a call. */
static entry *close_accounts(pexch_context *context, size_t *count)
{
    for (const px_handle *handle = context->handles; handle; handle = handle->next)
        px_stats_book(handle);
    entry *entries =
        px_engine_take(&context->engine, HASH_COUNT(context->accounts) * sizeof *entries);
    *count = 0;
    for (const px_account *account = context->accounts; entries && account;
         account = account->hh.next)
        if (account->sum.counters.calls > 0)
            entries[(*count)++] = account->sum;
    HASH_CLEAR(hh, context->accounts);
    return entries;
}

static int by_rank(const px_buffer *a, const px_buffer *b)
{
    return a->rank - b->rank;
}

void px_stats_write(pexch_context *context)
{
    if (!is_wanted(context))
        return;
    size_t count = 0;
    const entry *entries = close_accounts(context, &count);
    /* Or the calls that follow would open accounts again. */
    context->is_observed = false;
    px_buffer *buffers = NULL;
    if (!px_collect(context, entries, count * sizeof *entries, &buffers)) {
        if (context->stats_file)
            px_warn("there are no statistics, as the context is broken");
        return;
    }
    LL_SORT(buffers, by_rank);
    for (const px_buffer *buffer = buffers; buffer; buffer = buffer->next)
        for (size_t at = 0; at < buffer->bytes; at += sizeof(entry))
            merge(context, (const entry *)(const void *)(buffer->data + at));
    px_buffer_release_list(&context->engine, &buffers);
    if (context->stats_file)
        fprintf(context->stats_file,
                "pexch statistics of %d rank%s: messages and bytes as sent by all, times by rank\n",
                context->engine.size, context->engine.size == 1 ? "" : "s");
    locale_t own = px_c_locale_enter();
    for (const px_account *account = context->accounts; account; account = account->hh.next)
        if (account->n_ranks > 0) /* else px_collect has just opened it */
            print(context->stats_file, account);
    px_c_locale_leave(own);
    HASH_CLEAR(hh, context->accounts);
}

pexch_status pexch_context_reset_stats(pexch_context *context)
{
    if (!context)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "the context is NULL");
    for (px_handle *handle = context->handles; handle; handle = handle->next)
        handle->counters = (px_counters){0};
    for (px_account *account = context->accounts; account; account = account->hh.next)
        account->sum.counters = (px_counters){0};
    return PEXCH_OK;
}
