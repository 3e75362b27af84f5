/* This rank's part of the node's shared memory, cut into blocks that other ranks read in place.
 *
 * Why it is correct: only the owner allocates, and its books are private. It counts how often it
 * has lent a block; each reader, when done, adds one to the block's returns, with release. The
 * owner reuses the block only after loading, with acquire, as many returns as loans. It never
 * waits: if nothing is free, the message goes another way.
 *
 * A block that is on loan when the arena is trimmed is retired: the owner moves its returns so that
 * the last loan brings them to PX_RETIRED, and counts one loan more. Whoever gets there gives the
 * block's pages back to the system, and only then makes that last return.
 *
 * A loan may change hands before it is returned; see shared.h. */
#ifndef PX_SHM_ARENA_H
#define PX_SHM_ARENA_H

#include "base/pool.h"
#include "shm/segment.h"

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
    _Atomic uint64_t returns;
    px_block_id id; /* for a rank that lends the block on; it never changes during a loan */
} px_block_header;

#define PX_RETIRED (UINT64_C(1) << 62)

typedef struct px_block {
    px_block_header *header;
    px_arena_view *view; /* that holds it; NULL once it is retired */
    px_block_id id;
    unsigned size_class;
    uint64_t loans;
    bool held; /* by a buffer of this rank */
    struct px_block *next;
} px_block;

enum { PX_ARENA_CLASSES = 64 };

typedef struct px_arena {
    px_pool *pool;
    px_segment *segment;
    size_t owner;              /* this rank's position on the node */
    size_t end;                /* this and the following are offsets in the arena */
    size_t gap_start, gap_end; /* where new blocks are cut */
    size_t takes_until_search; /* takes that may fail before the next search for a gap */
    bool *has_pages;           /* by step of 64 KiB, from the pool */
    px_block *retired;
    /* By size class, a circular list of blocks: the newest, whose next is the oldest. */
    px_block *newest[PX_ARENA_CLASSES];
} px_arena;

/* index is this rank's position on the node. */
void px_arena_open(px_arena *arena, px_pool *pool, px_segment *segment, int index);

/* A held block, or NULL if none is free and none fits. */
px_block *px_arena_take(px_arena *arena, size_t bytes);

/* The block of the class that will be taken next, if that is already certain. */
const px_block *px_arena_foresee(px_arena *arena, unsigned size_class);

/* Gives back the pages of all blocks that this rank does not hold: at once, or for those on loan,
 * when they are returned. */
void px_arena_trim(px_arena *arena);

static inline unsigned char *px_block_data(px_block_header *header)
{
    return (unsigned char *)header + PX_LINE_BYTES;
}

static inline bool px_block_is_back(const px_block *block)
{
    return atomic_load_explicit(&block->header->returns, memory_order_acquire) == block->loans;
}

PX_COLD void px_block_end_retirement(const px_segment *segment, px_block_header *header);

static inline void px_block_return(const px_segment *segment, px_block_header *header)
{
    const uint64_t before = atomic_fetch_add_explicit(&header->returns, 1, memory_order_release);
    if (PX_UNLIKELY(before + 1 == PX_RETIRED))
        px_block_end_retirement(segment, header);
}

#endif
