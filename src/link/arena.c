#include "link/arena.h"

#include "base/table.h"

enum { RESERVE_STEP = 64 * 1024, MIN_PROBES = 4, BYTES_PER_PROBE = 4096 };

void px_arena_open(px_arena *arena, px_pool *pool, px_segment *segment, int index)
{
    *arena = (px_arena){.pool = pool,
                        .segment = segment,
                        .owner = (size_t)index,
                        .end = segment->arena_bytes,
                        .gap_end = segment->arena_bytes};
}

static size_t footprint(unsigned size_class)
{
    const size_t bytes = (size_t)1 << size_class;
    return PX_LINE_BYTES + (bytes > PX_LINE_BYTES ? bytes : PX_LINE_BYTES);
}

static bool is_free(const px_block *block)
{
    return !block->held && atomic_load_explicit(px_arena_returns(block->data),
                                                memory_order_acquire) == block->loans;
}

/* Readers mostly return blocks in order, so a few of the oldest are all that is worth a look. */
static px_block *reuse(px_arena *arena, unsigned size_class)
{
    px_block *const newest = arena->newest[size_class];
    px_block *block = newest;
    for (size_t probes = MIN_PROBES + footprint(size_class) / BYTES_PER_PROBE; block && probes > 0;
         probes--) {
        block = arena->newest[size_class] = block->next;
        if (is_free(block))
            return block;
        if (block == newest)
            break;
    }
    return NULL;
}

static void enlist(px_arena *arena, px_block *block)
{
    px_block **newest = &arena->newest[block->size_class];
    block->next = *newest ? (*newest)->next : block;
    if (*newest)
        (*newest)->next = block;
    *newest = block;
}

/* Maps and backs the arena: touching a page that the file system cannot supply is a SIGBUS. */
static bool reserve(px_arena *arena, size_t up_to)
{
    if (up_to <= arena->reserved)
        return true;
    size_t target = (up_to + RESERVE_STEP - 1) / RESERVE_STEP * RESERVE_STEP;
    target = target < arena->end ? target : arena->end;
    px_segment *segment = arena->segment;
    const size_t start = px_segment_arena_start(segment, arena->owner);
    if (px_segment_view(segment, arena->pool, arena->owner, target) &&
        px_segment_reserve(segment->file, start + arena->reserved, start + target)) {
        arena->reserved = target;
        return true;
    }
    /* Never ask for this much again. */
    arena->gap_end = arena->end = up_to - 1;
    return false;
}

static px_block *cut(px_arena *arena, unsigned size_class)
{
    const size_t bytes = footprint(size_class);
    if (bytes > arena->gap_end - arena->gap_start || !reserve(arena, arena->gap_start + bytes))
        return NULL;
    px_block *block = px_pool_take(arena->pool, sizeof *block);
    if (!block)
        return NULL;
    unsigned char *start = arena->segment->views[arena->owner].start + arena->gap_start;
    const uint64_t class_and_owner = (uint64_t)size_class << PX_OWNER_BITS | arena->owner;
    *block =
        (px_block){.data = start + PX_LINE_BYTES,
                   .id = class_and_owner << PX_OFFSET_BITS | (arena->gap_start + PX_LINE_BYTES),
                   .size_class = size_class};
    px_block_header *header = (px_block_header *)(void *)start;
    atomic_store_explicit(&header->returns, 0, memory_order_relaxed);
    header->id = block->id;
    arena->gap_start += bytes;
    enlist(arena, block);
    return block;
}

/* Empties each size class's list, forgets the free blocks, and returns the busy ones. */
static px_block *drop_free_blocks(px_arena *arena)
{
    px_block *busy = NULL;
    for (unsigned size_class = 0; size_class < PX_ARENA_CLASSES; size_class++) {
        px_block *newest = arena->newest[size_class];
        if (!newest)
            continue;
        px_block *next = newest->next;
        newest->next = arena->newest[size_class] = NULL;
        while (next) {
            px_block *block = next;
            next = block->next;
            if (is_free(block))
                px_pool_give(block);
            else
                LL_PREPEND(busy, block);
        }
    }
    return busy;
}

static int by_offset(const px_block *a, const px_block *b)
{
    return px_block_offset(a->id) < px_block_offset(b->id) ? -1 : 1;
}

static void consider_gap(px_arena *arena, size_t start, size_t end)
{
    if (end - start > arena->gap_end - arena->gap_start) {
        arena->gap_start = start;
        arena->gap_end = end;
    }
}

/* Moves to the widest gap between busy blocks. Returns how many of those there are. */
static size_t find_gap(px_arena *arena)
{
    px_block *busy = drop_free_blocks(arena);
    LL_SORT(busy, by_offset);
    size_t n_busy = 0;
    size_t start = arena->gap_start = arena->gap_end = 0;
    for (; busy; n_busy++) {
        px_block *block = busy;
        busy = block->next;
        const size_t offset = px_block_offset(block->id) - PX_LINE_BYTES;
        consider_gap(arena, start, offset);
        start = offset + footprint(block->size_class);
        enlist(arena, block);
    }
    consider_gap(arena, start, arena->end);
    return n_busy;
}

static px_block *make(px_arena *arena, unsigned size_class)
{
    px_block *block = cut(arena, size_class);
    if (block || footprint(size_class) > arena->end)
        return block;
    /* A search visits every block, so a full arena is not searched at every message. */
    if (arena->respite > 0) {
        arena->respite--;
        return NULL;
    }
    arena->respite = find_gap(arena) / 16;
    return cut(arena, size_class);
}

px_block *px_arena_take(px_arena *arena, size_t bytes)
{
    if (bytes > arena->end)
        return NULL;
    const unsigned size_class = px_size_class(bytes);
    px_block *block = reuse(arena, size_class);
    if (!block)
        block = make(arena, size_class);
    if (block)
        block->held = true;
    return block;
}

const px_block *px_arena_foresee(px_arena *arena, unsigned size_class)
{
    px_block *newest = arena->newest[size_class];
    if (!newest)
        return NULL;
    /* Keep three blocks: one being written, one that the reader still holds, and one free. */
    if (newest->next->next == newest && cut(arena, size_class))
        arena->newest[size_class] = newest;
    return is_free(newest->next) ? newest->next : NULL;
}
