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

/* Names a block to every rank of the node, wherever each has mapped it: its size class, its owner's
 * position, and the offset of its data in the owner's arena. */
typedef uint64_t px_block_id;

static inline size_t px_block_offset(px_block_id id)
{
    return (size_t)(id & ((UINT64_C(1) << PX_OFFSET_BITS) - 1));
}

static inline size_t px_block_owner(px_block_id id)
{
    return (size_t)(id >> PX_OFFSET_BITS) & ((1U << PX_OWNER_BITS) - 1);
}

static inline size_t px_block_end(px_block_id id)
{
    return px_block_offset(id) + ((size_t)1 << (id >> (PX_OFFSET_BITS + PX_OWNER_BITS)));
}

/* In the line before a block's data. */
typedef struct px_block_header {
    _Atomic uint32_t returns;
    px_block_id id; /* for a rank that lends the block on; it never changes during a loan */
} px_block_header;

typedef struct px_block {
    unsigned char *data;
    px_block_id id;
    unsigned size_class;
    uint32_t loans;
    bool held; /* by a buffer of this rank */
    struct px_block *next;
} px_block;

enum { PX_ARENA_CLASSES = 64 };

typedef struct px_arena {
    px_pool *pool;
    px_segment *segment;
    size_t owner;              /* this rank's position on the node */
    size_t end;                /* this and the following are offsets in the arena */
    size_t reserved;           /* pages exist up to here */
    size_t gap_start, gap_end; /* where new blocks are cut */
    size_t respite;            /* takes that may fail before the next search for a gap */
    /* By size class, a circular list of blocks: the newest, whose next is the oldest. */
    px_block *newest[PX_ARENA_CLASSES];
} px_arena;

/* index is this rank's position on the node. */
void px_arena_open(px_arena *arena, px_pool *pool, px_segment *segment, int index);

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

static inline px_block_id px_arena_block_id(const _Atomic uint32_t *returns)
{
    return ((const px_block_header *)(const void *)returns)->id;
}

static inline void px_arena_return(_Atomic uint32_t *returns)
{
    atomic_fetch_add_explicit(returns, 1, memory_order_release);
}

#endif
