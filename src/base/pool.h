/* A context's memory. What is given back is kept for the next taker, so a repeated operation
 * allocates nothing; what never comes back, as after a failure, ends with the pool. */
#ifndef PX_BASE_POOL_H
#define PX_BASE_POOL_H

#include "base/inline.h"

#include <stdalign.h>
#include <stddef.h>

/* Sizes up to 2^PX_POOL_LARGEST_CLASS are rounded to a power of two. */
enum { PX_POOL_SMALLEST_CLASS = 6, PX_POOL_LARGEST_CLASS = 15 };

/* Larger pieces are kept in bins, 2^PX_POOL_BIN_BITS for each doubling of the capacity. */
enum { PX_POOL_BIN_BITS = 3, PX_POOL_BINS = (64 - PX_POOL_LARGEST_CLASS) << PX_POOL_BIN_BITS };

typedef struct px_piece {
    alignas(max_align_t) struct px_piece *prev; /* of a large piece, the allocation that holds it */
    struct px_piece *next;
    union {
        struct px_piece *next_idle;
        struct px_piece **home; /* while it is taken: the list that it goes back to */
    };
    size_t capacity;
} px_piece;

typedef struct px_pool {
    px_piece *pieces;
    px_piece *idle[PX_POOL_LARGEST_CLASS + 1];
    px_piece *idle_large[PX_POOL_BINS];
    size_t *growth; /* where memory that is newly taken from the system is counted, or NULL */
} px_pool;

static inline void px_count_growth(const px_pool *pool, size_t bytes)
{
    if (pool->growth)
        *pool->growth += bytes;
}

/* Rounds up to the alignment of malloc. */
static inline size_t px_aligned(size_t bytes)
{
    return (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
}

/* The smallest class whose 2^class bytes are enough. */
PX_INLINE unsigned px_size_class(size_t bytes)
{
    if (bytes <= (size_t)1 << PX_POOL_SMALLEST_CLASS)
        return PX_POOL_SMALLEST_CLASS;
    return 64 - (unsigned)__builtin_clzll(bytes - 1);
}

void *px_pool_take_slowly(px_pool *pool, size_t bytes);

/* Aligned as by malloc. NULL if memory has run out. */
PX_INLINE void *px_pool_take(px_pool *pool, size_t bytes)
{
    const unsigned size_class = px_size_class(bytes);
    if (PX_UNLIKELY(size_class > PX_POOL_LARGEST_CLASS || !pool->idle[size_class]))
        return px_pool_take_slowly(pool, bytes);
    px_piece *piece = pool->idle[size_class];
    pool->idle[size_class] = piece->next_idle;
    piece->home = &pool->idle[size_class];
    return piece + 1;
}

static inline size_t px_pool_capacity(const void *memory)
{
    return memory ? ((const px_piece *)memory - 1)->capacity : 0;
}

/* Accepts NULL. */
static inline void px_pool_give(void *memory)
{
    if (!memory)
        return;
    px_piece *piece = (px_piece *)memory - 1;
    px_piece **home = piece->home;
    piece->next_idle = *home;
    *home = piece;
}

/* Memory that is never given back, and so is not rounded up. NULL if memory has run out. */
void *px_pool_take_for_good(px_pool *pool, size_t bytes);

/* As realloc: memory may be NULL, and stays as it is if the result is NULL. */
void *px_pool_grow(px_pool *pool, void *memory, size_t bytes);

/* Returns the idle large pieces to the system, after work that will not repeat. */
void px_pool_trim(px_pool *pool);

void px_pool_destroy(px_pool *pool);

#endif
