#include "base/pool.h"

#include "base/table.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, SLAB_BYTES = 4096, MIN_SLAB_PIECES = 2 };
enum { MOST_ROUNDED_TO_BIN = 1024 * 1024, MOST_PROBES = 8 };

/* A small message may be held for long, and must not pin a piece of over four times its size. */
enum { BINS_TRIED = 2 << PX_POOL_BIN_BITS };

static px_piece *allocate(px_pool *pool, size_t capacity)
{
    px_piece *piece = malloc(sizeof *piece + capacity);
    if (piece) {
        piece->capacity = capacity;
        DL_PREPEND(pool->pieces, piece);
    }
    return piece;
}

/* Allocates several at a time: how many a repeated operation needs varies with arrival order. */
static void *take_small(px_pool *pool, unsigned size_class)
{
    const size_t capacity = (size_t)1 << size_class;
    const size_t count =
        capacity < SLAB_BYTES / MIN_SLAB_PIECES ? SLAB_BYTES / capacity : MIN_SLAB_PIECES;
    const size_t stride = sizeof(px_piece) + capacity;
    px_piece *first = allocate(pool, count * stride - sizeof(px_piece));
    if (!first)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        px_piece *piece = first + i * (stride / sizeof(px_piece));
        piece->capacity = capacity;
        piece->home = &pool->idle[size_class];
        if (i > 0)
            px_pool_give(piece + 1);
    }
    return first + 1;
}

/* The logarithm of the width of the bin that holds this capacity. */
static unsigned bin_shift(size_t capacity)
{
    return 63 - (unsigned)__builtin_clzll(capacity) - PX_POOL_BIN_BITS;
}

static size_t bin_of(size_t capacity)
{
    const unsigned shift = bin_shift(capacity);
    const size_t doublings = shift + PX_POOL_BIN_BITS - PX_POOL_LARGEST_CLASS;
    return (doublings << PX_POOL_BIN_BITS) + (capacity >> shift) - (1U << PX_POOL_BIN_BITS);
}

/* Rounding to a bin makes its pieces interchangeable. It wastes up to an eighth, which is too much
 * of a very large piece. */
static size_t large_capacity(size_t bytes)
{
    const size_t unit = bytes <= MOST_ROUNDED_TO_BIN ? (size_t)1 << bin_shift(bytes) : PAGE_BYTES;
    return (bytes + unit - 1) & ~(unit - 1);
}

/* Frees about bytes, in pieces that are smaller than that, the largest first. */
static void free_idle_large(px_pool *pool, size_t bytes)
{
    size_t freed = 0;
    for (size_t bin = bin_of(bytes) + 1; bin-- > 0;) {
        px_piece *piece = NULL;
        while (freed < bytes && (piece = pool->idle_large[bin]) && piece->capacity < bytes) {
            pool->idle_large[bin] = piece->next_idle;
            freed += piece->capacity;
            px_piece *allocation = piece->prev;
            DL_DELETE(pool->pieces, allocation); /* NOLINT(*NullDereference): it is in the list */
            free(allocation);
        }
    }
}

/* Starts the piece in the middle of a page. A copy is slow when its target's offset in a page is
 * just above its source's, and most large sources start near offset 0. */
static void *new_large(px_pool *pool, size_t capacity)
{
    px_piece *allocation = allocate(pool, sizeof(px_piece) + PAGE_BYTES + capacity);
    if (!allocation)
        return NULL;
    px_count_growth(pool, capacity);
    unsigned char *memory = (unsigned char *)(allocation + 2);
    memory += (PAGE_BYTES / 2 - (uintptr_t)memory) % PAGE_BYTES;
    ((px_piece *)(void *)memory)[-1] = (px_piece){
        .prev = allocation, .home = &pool->idle_large[bin_of(capacity)], .capacity = capacity};
    return memory;
}

/* The tightest fit among the first few pieces of a bin, which differ only if they are very large.
 */
static void *take_from_bin(px_piece **bin, size_t capacity)
{
    px_piece **best = NULL;
    px_piece **at = bin;
    for (int probes = 0; *at && probes < MOST_PROBES; probes++, at = &(*at)->next_idle) {
        if ((*at)->capacity >= capacity && (!best || (*at)->capacity < (*best)->capacity))
            best = at;
        if ((*at)->capacity == capacity)
            break;
    }
    if (!best)
        return NULL;
    px_piece *piece = *best;
    *best = piece->next_idle;
    piece->home = bin;
    return piece + 1;
}

static void *take_large(px_pool *pool, size_t bytes)
{
    const size_t capacity = large_capacity(bytes);
    px_piece **bins = &pool->idle_large[bin_of(capacity)];
    for (size_t i = 0; i < BINS_TRIED; i++) {
        void *memory = take_from_bin(&bins[i], capacity);
        if (memory)
            return memory;
    }
    /* Free as much in smaller idle pieces, so that a growing message leaves none behind. */
    free_idle_large(pool, capacity);
    return new_large(pool, capacity);
}

void *px_pool_take_slowly(px_pool *pool, size_t bytes)
{
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    const unsigned size_class = px_size_class(bytes);
    return size_class > PX_POOL_LARGEST_CLASS ? take_large(pool, bytes)
                                              : take_small(pool, size_class);
}

void *px_pool_take_for_good(px_pool *pool, size_t bytes)
{
    px_piece *piece = allocate(pool, bytes);
    return piece ? piece + 1 : NULL;
}

void *px_pool_grow(px_pool *pool, void *memory, size_t bytes)
{
    if (memory && bytes <= px_pool_capacity(memory))
        return memory;
    const size_t old_bytes = px_pool_capacity(memory);
    void *grown = px_pool_take(pool, bytes > 2 * old_bytes ? bytes : 2 * old_bytes);
    if (grown && memory) {
        memcpy(grown, memory, old_bytes);
        px_pool_give(memory);
    }
    return grown;
}

void px_pool_trim(px_pool *pool)
{
    free_idle_large(pool, SIZE_MAX);
}

void px_pool_destroy(px_pool *pool)
{
    while (pool->pieces) {
        px_piece *piece = pool->pieces;
        pool->pieces = piece->next;
        free(piece);
    }
    *pool = (px_pool){0};
}
