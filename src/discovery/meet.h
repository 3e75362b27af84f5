/* The step that all algorithms are made of: messages to ranks that expect one, and to others. */
#ifndef PX_DISCOVERY_MEET_H
#define PX_DISCOVERY_MEET_H

#include "message/transfer.h"

/* A set of ranks, ascending. */
typedef struct px_ranks {
    int *ranks; /* NULL stands for 0 to count - 1 */
    size_t count;
} px_ranks;

#define PX_NOBODY ((px_ranks){NULL, 0})

static inline px_ranks px_everybody(const px_engine *engine)
{
    return (px_ranks){NULL, (size_t)engine->size};
}

static inline int px_rank_at(px_ranks set, size_t index)
{
    return set.ranks ? set.ranks[index] : (int)index;
}

bool px_ranks_contain(px_ranks set, int rank);

/* Sorts a list, and keeps each rank once. */
void px_ranks_tidy(px_ranks *list);

PX_INLINE void px_meet_send_empty(pexch_request *request, unsigned lane, int rank)
{
    if (rank != request->engine->rank)
        px_send(request, lane, &(px_outgoing){.rank = rank});
}

/* Posts sends, which come by ascending rank and may be reordered. Each rank in expectant gets a
 * message, if only an empty one; a send to any other is synchronous. */
PX_INLINE void px_meet_send(pexch_request *request, unsigned lane, px_outgoing *sends,
                            size_t n_sends, px_ranks expectant)
{
    const int me = request->engine->rank;
    bool to_self = false;
    size_t at = 0;
    for (size_t i = 0; i < n_sends; i++) {
        for (; at < expectant.count && px_rank_at(expectant, at) < sends[i].rank; at++)
            px_meet_send_empty(request, lane, px_rank_at(expectant, at));
        if (at < expectant.count && px_rank_at(expectant, at) == sends[i].rank)
            at++;
        else
            sends[i].flags |= PX_SYNCHRONOUS;
        to_self |= sends[i].rank == me;
    }
    for (; at < expectant.count; at++)
        px_meet_send_empty(request, lane, px_rank_at(expectant, at));

    if (n_sends == 1)
        px_send(request, lane, sends);
    else if (n_sends > 1)
        px_exchange_lists(request, lane, sends, n_sends, NULL, 0);
    if (to_self)
        px_receive(request, lane, &(px_incoming){.rank = me, .bytes = PX_ANY_SIZE});
}

/* Receives a message from each of the other ranks in the set. flags are px_receive_flags. */
PX_INLINE void px_meet_receive(pexch_request *request, unsigned lane, px_ranks sources,
                               unsigned flags)
{
    const int me = request->engine->rank;
    for (size_t i = 0; i < sources.count; i++)
        if (px_rank_at(sources, i) != me)
            px_receive(request, lane,
                       &(px_incoming){px_rank_at(sources, i), flags, PX_ANY_SIZE, NULL, NULL});
}

#endif
