/* This rank's part of the node's shared memory, cut into blocks that other ranks read in place.
 *
 * Why it is correct: only the owner allocates, and its books are private. It counts how often it
 * has lent a block; each reader, when done, adds one to the block's returns, with release. The
 * owner reuses the block only after loading, with acquire, as many returns as loans. It never
 * waits: if nothing is free, the message goes another way.
 *
 * A loan may change hands before it is returned; see shared.h. */
#ifndef PX_LINK_ARENA_H
#define PX_LINK_ARENA_H

#include "base/pool.h"
#include "link/segment.h"

#include <stdbool.h>

typedef struct px_block {
    unsigned char *data; /* the returns are counted in the line before it */
    unsigned size_class;
    uint32_t loans;
    bool held; /* by a buffer of this rank */
    struct px_block *next;
} px_block;

enum { PX_ARENA_CLASSES = 64 };

typedef struct px_arena {
    px_pool *pool;
    int file;
    unsigned char *mapping;    /* of the whole file */
    size_t start, end;         /* of this rank's part, as offsets in the file */
    size_t reserved;           /* pages exist up to here */
    size_t gap_start, gap_end; /* where new blocks are cut */
    size_t respite;            /* takes that may fail before the next search for a gap */
    /* By size class, a circle of blocks: the newest, whose next is the oldest. */
    px_block *newest[PX_ARENA_CLASSES];
} px_arena;

/* index is this rank's position on the node. */
void px_arena_open(px_arena *arena, px_pool *pool, const px_segment *segment, int index);

/* A held block, or NULL if none is free and none fits. */
px_block *px_arena_take(px_arena *arena, size_t bytes);

/* The block of the class that will be taken next, if that is already certain. */
const px_block *px_arena_foresee(px_arena *arena, unsigned size_class);

static inline _Atomic uint32_t *px_arena_returns(unsigned char *data)
{
    return (_Atomic uint32_t *)(void *)(data - PX_LINE_BYTES);
}

static inline unsigned char *px_arena_data(_Atomic uint32_t *returns)
{
    return (unsigned char *)returns + PX_LINE_BYTES;
}

static inline void px_arena_return(_Atomic uint32_t *returns)
{
    atomic_fetch_add_explicit(returns, 1, memory_order_release);
}

#endif
