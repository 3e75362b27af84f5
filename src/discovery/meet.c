#include "discovery/meet.h"

#include "base/sort.h"

#include <stdlib.h>

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

bool px_ranks_contain(px_ranks set, int rank)
{
    if (!set.ranks)
        return rank >= 0 && (size_t)rank < set.count;
    return bsearch(&rank, set.ranks, set.count, sizeof(int), compare_ranks);
}

void px_ranks_tidy(px_ranks *list)
{
    px_sort(list->ranks, list->count, sizeof(int), px_has_lower_rank);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || list->ranks[i] != list->ranks[kept - 1])
            list->ranks[kept++] = list->ranks[i];
    list->count = kept;
}

void px_meet_send(pexch_request *request, unsigned lane, px_outgoing *sends, size_t n_sends,
                  px_ranks expectant)
{
    const int me = request->engine->rank;
    size_t at = 0;
    for (size_t i = 0; i < expectant.count; i++) {
        const int rank = px_rank_at(expectant, i);
        for (; at < n_sends && sends[at].rank < rank; at++)
            sends[at].flags |= PX_SYNCHRONOUS;
        if (at < n_sends && sends[at].rank == rank)
            at++;
        else if (rank != me)
            px_send(request, lane, &(px_outgoing){.rank = rank});
    }
    for (; at < n_sends; at++)
        sends[at].flags |= PX_SYNCHRONOUS;

    px_exchange_buf(request, lane, sends, n_sends, NULL, 0);
    for (size_t i = 0; i < n_sends; i++)
        if (sends[i].rank == me)
            px_receive(request, lane, &(px_incoming){.rank = me, .bytes = PX_ANY_SIZE});
}

void px_meet_receive(pexch_request *request, unsigned lane, px_ranks sources, unsigned flags)
{
    for (size_t i = 0; i < sources.count; i++) {
        const px_incoming recv = {px_rank_at(sources, i), flags, PX_ANY_SIZE, NULL, NULL};
        if (recv.rank != request->engine->rank)
            px_receive(request, lane, &recv);
    }
}
