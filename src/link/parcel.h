/* A message's bytes, wherever they lie: in this rank's pool, in its shared memory, or in that of
 * the sender. Parcels are made to be packed and sent, or are received and read in place. */
#ifndef PX_LINK_PARCEL_H
#define PX_LINK_PARCEL_H

#include "link/arena.h"
#include "link/envelope.h"
#include "progress/engine.h"

#include <stdatomic.h>

typedef struct px_parcel {
    unsigned char *data; /* aligned as by malloc; read-only once sent or received */
    size_t bytes;
    int rank; /* the source, once received */
    unsigned holders;
    struct px_parcel *next; /* for the one list that it is in */

    /* The rest is private to link/ and transfer/. */
    struct px_parcel *prev, *next_of_peer, *prev_of_peer;
    struct px_block *block;    /* that it holds in this rank's arena */
    _Atomic uint32_t *returns; /* of the block that it has on loan */
    struct px_parcel *whole;   /* of which this is a slice */
    union {
        struct px_peer *peer;   /* from which it is coming, or came early */
        pexch_request *request; /* that waits until it is sent, or NULL */
    };
    unsigned size_class; /* of either block, while no other rank has it; else 0 */
    bool synchronous, landed;

    /* Adjacent, so that MPI moves both as one message without a copy. */
    alignas(max_align_t) px_envelope envelope;
    unsigned char body[];
} px_parcel;

/* A parcel to fill for rank: in shared memory if rank can read it there and it fits, so that
 * sending copies nothing. Any rank may be sent any parcel. NULL if memory has run out, which the
 * caller reports (px_fail with PEXCH_ERR_MEMORY, or px_engine_starved if it cannot go on). */
px_parcel *px_parcel_new(px_engine *engine, int rank, size_t bytes);

/* The same, but always in this rank's pool. */
static inline px_parcel *px_parcel_new_private(px_engine *engine, size_t bytes)
{
    px_parcel *parcel =
        bytes <= PTRDIFF_MAX ? px_pool_take(&engine->pool, sizeof *parcel + bytes) : NULL;
    if (parcel) {
        parcel->data = parcel->body;
        parcel->bytes = bytes;
        parcel->rank = engine->rank;
        parcel->holders = 1;
        parcel->next = parcel->whole = NULL;
        parcel->block = NULL;
        parcel->returns = NULL;
    }
    return parcel;
}

/* The same, for one without which this rank cannot take part. If NULL, the context is broken. */
static inline px_parcel *px_parcel_new_vital(px_engine *engine, size_t bytes)
{
    px_parcel *parcel = px_parcel_new_private(engine, bytes);
    if (!parcel)
        px_engine_starved(engine, bytes);
    return parcel;
}

/* A part of another parcel, which it keeps alive. whole may be NULL where data is. If NULL, the
 * context is broken. */
px_parcel *px_parcel_slice(px_engine *engine, px_parcel *whole, int rank, const void *data,
                           size_t bytes);

/* How far bytes may grow. */
size_t px_parcel_capacity(const px_parcel *parcel);

/* Adds a holder, as for sending one parcel to several ranks, or sending and keeping it. */
static inline px_parcel *px_parcel_retain(px_parcel *parcel)
{
    parcel->holders++;
    return parcel;
}

/* Ends a parcel that lies in shared memory and has no holder left. */
void px_shared_release(px_engine *engine, px_parcel *parcel);

/* Drops a holder. Accepts NULL. */
static inline void px_parcel_release(px_engine *engine, px_parcel *parcel)
{
    while (parcel && --parcel->holders == 0) {
        px_parcel *whole = parcel->whole;
        if (parcel->block || parcel->returns)
            px_shared_release(engine, parcel);
        else
            px_pool_give(parcel);
        parcel = whole;
    }
}

/* The length of a list that is linked by next. */
static inline size_t px_parcel_count(const px_parcel *list)
{
    size_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

/* Releases a list that is linked by next, and empties it. */
static inline void px_parcel_release_list(px_engine *engine, px_parcel **list)
{
    while (*list) {
        px_parcel *parcel = *list;
        *list = parcel->next;
        px_parcel_release(engine, parcel);
    }
}

#endif
