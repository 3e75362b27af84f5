/* The step that all algorithms are made of: messages to ranks that expect one, and to strangers. */
#ifndef PX_DISCOVERY_MEET_H
#define PX_DISCOVERY_MEET_H

#include "transfer/transfer.h"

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

/* Posts sends, which come by ascending rank and are left in the order of posting. Each rank in
 * expectant gets a message, if only an empty one; a send to any other is synchronous. */
void px_meet_send(pexch_request *request, unsigned lane, px_outgoing *sends, size_t n_sends,
                  px_ranks expectant);

/* Receives a message from each of the other ranks in the set. flags are px_receive_flags. */
void px_meet_receive(pexch_request *request, unsigned lane, px_ranks sources, unsigned flags);

#endif
