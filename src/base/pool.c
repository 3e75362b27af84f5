#include "base/pool.h"

#include "base/table.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096, SLAB_BYTES = 4096, MIN_SLAB_PIECES = 2, MOST_WASTE = 4 };

static px_piece *allocate(px_pool *pool, size_t capacity)
{
    px_piece *piece = malloc(sizeof *piece + capacity);
    if (piece) {
        piece->capacity = capacity;
        DL_PREPEND(pool->pieces, piece);
    }
    return piece;
}

/* Several at a time: how many a repeated operation needs varies a little with arrival order. */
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

/* Frees about bytes, in pieces that are smaller than that. */
static void free_idle_large(px_pool *pool, size_t bytes)
{
    size_t freed = 0;
    for (px_piece **at = &pool->idle_large; *at && freed < bytes;) {
        px_piece *piece = *at;
        if (piece->capacity >= bytes) {
            at = &piece->next_idle;
            continue;
        }
        *at = piece->next_idle;
        freed += piece->capacity;
        px_piece *allocation = piece->prev;
        DL_DELETE(pool->pieces, allocation); /* NOLINT(*NullDereference): it is in the list */
        free(allocation);
    }
}

/* In the middle of a page. A copy is slow when its target lies just after its source within their
 * pages, and most large sources start near the top of one. */
static void *new_large(px_pool *pool, size_t capacity)
{
    px_piece *allocation = allocate(pool, sizeof(px_piece) + PAGE_BYTES + capacity);
    if (!allocation)
        return NULL;
    unsigned char *memory = (unsigned char *)(allocation + 2);
    memory += (PAGE_BYTES / 2 - (uintptr_t)memory) % PAGE_BYTES;
    ((px_piece *)(void *)memory)[-1] =
        (px_piece){.prev = allocation, .home = &pool->idle_large, .capacity = capacity};
    return memory;
}

static void *take_large(px_pool *pool, size_t bytes)
{
    px_piece **best = NULL;
    for (px_piece **at = &pool->idle_large; *at; at = &(*at)->next_idle)
        if ((*at)->capacity >= bytes && (!best || (*at)->capacity < (*best)->capacity))
            best = at;
    /* A small message may be held for long, and must not pin a huge piece. */
    if (best && (*best)->capacity / MOST_WASTE <= bytes) {
        px_piece *piece = *best;
        *best = piece->next_idle;
        piece->home = &pool->idle_large;
        return piece + 1;
    }
    /* The new piece replaces smaller ones, so that growth hoards nothing. */
    free_idle_large(pool, bytes);
    return new_large(pool, (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
}

void *px_pool_take_slowly(px_pool *pool, size_t bytes)
{
    if (bytes > PTRDIFF_MAX / 2)
        return NULL;
    const unsigned size_class = px_size_class(bytes);
    return size_class > PX_POOL_LARGEST_CLASS ? take_large(pool, bytes)
                                              : take_small(pool, size_class);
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
