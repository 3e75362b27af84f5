/* Adds up the ranks' statistics on rank 0, and prints them. */
#include "base/c_locale.h"
#include "context/collect.h"
#include "context/stats.h"

#include <inttypes.h>

static void merge(pexch_context *context, const px_figures *of_rank)
{
    px_account *account = px_account_for(context, of_rank->title);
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
static px_figures *close_accounts(pexch_context *context, size_t *count)
{
    for (const px_handle *handle = context->handles; handle; handle = handle->next)
        px_stats_book(handle);
    px_figures *entries =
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
    if (!px_keeps_stats(context))
        return;
    size_t count = 0;
    const px_figures *entries = close_accounts(context, &count);
    /* Keeps the calls that collect the figures from being counted. */
    context->is_observed = false;
    px_buffer *buffers = NULL;
    if (!px_collect(context, entries, count * sizeof *entries, &buffers)) {
        if (context->stats_file)
            px_warn("there are no statistics, as the context is broken");
        return;
    }
    LL_SORT(buffers, by_rank);
    for (const px_buffer *buffer = buffers; buffer; buffer = buffer->next)
        for (size_t at = 0; at < buffer->bytes; at += sizeof(px_figures))
            merge(context, (const px_figures *)(const void *)(buffer->data + at));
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
