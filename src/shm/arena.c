#include "shm/arena.h"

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
    return !block->held && px_block_is_back(block);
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

/* ---- Pages ---- */

static size_t start_of(px_block_id id)
{
    return px_block_offset(id) - PX_LINE_BYTES;
}

static size_t steps_to_cover(size_t bytes)
{
    return (bytes + RESERVE_STEP - 1) / RESERVE_STEP;
}

/* Where in the file a step of owner's arena starts. The last one may be short. */
static size_t step_in_file(const px_segment *segment, size_t owner, size_t step)
{
    const size_t offset = step * RESERVE_STEP;
    return px_segment_arena_start(segment, owner) +
           (offset < segment->arena_bytes ? offset : segment->arena_bytes);
}

/* Touching a page that the file system cannot supply is a SIGBUS. */
static bool reserve(px_arena *arena, size_t start, size_t end)
{
    const size_t n_known = px_pool_capacity(arena->has_pages), last = steps_to_cover(end);
    bool *has_pages = px_pool_grow(arena->pool, arena->has_pages, last);
    if (!has_pages)
        return false;
    arena->has_pages = has_pages;
    memset(has_pages + n_known, 0, px_pool_capacity(has_pages) - n_known);
    px_segment *segment = arena->segment;
    for (size_t first = start / RESERVE_STEP, next; first < last; first = next + 1) {
        for (next = first; next < last && !has_pages[next];)
            next++;
        if (next > first &&
            !px_segment_reserve(segment->file, step_in_file(segment, arena->owner, first),
                                step_in_file(segment, arena->owner, next)))
            return false;
        memset(has_pages + first, true, next - first);
        px_count_growth(arena->pool, (next - first) * RESERVE_STEP);
    }
    return true;
}

/* These two concern the steps that lie wholly between the offsets. */
static void unreserve(const px_segment *segment, size_t owner, size_t start, size_t end)
{
    if (steps_to_cover(start) < end / RESERVE_STEP)
        px_segment_unreserve(segment->file, step_in_file(segment, owner, steps_to_cover(start)),
                             step_in_file(segment, owner, end / RESERVE_STEP));
}

static void forget_pages(px_arena *arena, size_t start, size_t end)
{
    const size_t n_known = px_pool_capacity(arena->has_pages);
    for (size_t step = steps_to_cover(start); step < end / RESERVE_STEP && step < n_known; step++)
        arena->has_pages[step] = false;
}

/* ---- Blocks ---- */

static px_block *cut(px_arena *arena, unsigned size_class)
{
    const size_t start = arena->gap_start, end = start + footprint(size_class);
    px_block *block = end <= arena->gap_end ? px_pool_take(arena->pool, sizeof *block) : NULL;
    if (!block)
        return NULL;
    px_arena_view *view = px_segment_view(arena->segment, arena->pool, arena->owner, end);
    if (!view || !reserve(arena, start, end)) {
        px_pool_give(block);
        /* Do not ask for this much again until memory has been given back. */
        arena->gap_end = arena->end = end - 1;
        return NULL;
    }
    const uint64_t class_and_owner = (uint64_t)size_class << PX_OWNER_BITS | arena->owner;
    *block = (px_block){.header = (px_block_header *)(void *)(view->start + start),
                        .view = view,
                        .id = class_and_owner << PX_OFFSET_BITS | (start + PX_LINE_BYTES),
                        .size_class = size_class};
    view->holders++;
    atomic_store_explicit(&block->header->returns, 0, memory_order_relaxed);
    block->header->id = block->id;
    arena->gap_start = end;
    enlist(arena, block);
    return block;
}

/* No view may cover a retired block, so its returns are read from the file. */
static bool has_come_back(const px_arena *arena, const px_block *block)
{
    if (block->view)
        return is_free(block);
    const size_t header =
        px_segment_arena_start(arena->segment, arena->owner) + start_of(block->id);
    uint64_t returns = 0;
    const bool is_known = px_segment_read(arena->segment, header, &returns, sizeof returns);
    atomic_thread_fence(memory_order_acquire);
    return is_known && returns == PX_RETIRED + 1;
}

/* Takes all blocks off their lists, forgets the free ones, and returns the others. */
static px_block *drop_free_blocks(px_arena *arena)
{
    px_block *all = arena->retired, *busy = NULL;
    arena->retired = NULL;
    for (unsigned size_class = 0; size_class < PX_ARENA_CLASSES; size_class++) {
        px_block *newest = arena->newest[size_class];
        if (!newest)
            continue;
        px_block *oldest = newest->next;
        newest->next = all;
        all = oldest;
        arena->newest[size_class] = NULL;
    }
    for (px_block *block = NULL; (block = all);) {
        all = block->next;
        if (!has_come_back(arena, block)) {
            LL_PREPEND(busy, block);
            continue;
        }
        if (block->view)
            px_segment_release_view(arena->segment, block->view);
        px_pool_give(block);
    }
    return busy;
}

void px_block_end_retirement(const px_segment *segment, px_block_header *header)
{
    atomic_thread_fence(memory_order_acquire);
    unreserve(segment, px_block_owner(header->id), px_block_offset(header->id),
              px_block_end(header->id));
    atomic_fetch_add_explicit(&header->returns, 1, memory_order_release);
}

static void retire(px_arena *arena, px_block *block)
{
    forget_pages(arena, px_block_offset(block->id), px_block_end(block->id));
    const uint64_t shift = PX_RETIRED - block->loans;
    if (atomic_fetch_add_explicit(&block->header->returns, shift, memory_order_release) ==
        block->loans)
        px_block_end_retirement(arena->segment, block->header);
    px_segment_release_view(arena->segment, block->view);
    block->view = NULL;
}

/* ---- Gaps ---- */

static int by_offset(const px_block *a, const px_block *b)
{
    return px_block_offset(a->id) < px_block_offset(b->id) ? -1 : 1;
}

/* A low gap needs a narrow view, so a later one wins only while the best is small. */
static void consider_gap(px_arena *arena, size_t start, size_t end, size_t ample, bool trims)
{
    const size_t best = arena->gap_end - arena->gap_start;
    if (end > start && end - start > best && best < ample) {
        arena->gap_start = start;
        arena->gap_end = end;
    }
    if (trims) {
        forget_pages(arena, start, end);
        unreserve(arena->segment, arena->owner, start, end);
    }
}

/* Moves to a wide gap between busy blocks: if there is one, to the first with ample bytes. Returns
 * how many blocks are busy. */
static size_t find_gap(px_arena *arena, size_t ample, bool trims)
{
    px_block *busy = drop_free_blocks(arena);
    LL_SORT(busy, by_offset);
    size_t n_busy = 0;
    size_t start = arena->gap_start = arena->gap_end = 0;
    for (; busy; n_busy++) {
        px_block *block = busy;
        busy = block->next;
        consider_gap(arena, start, start_of(block->id), ample, trims);
        start = start_of(block->id) + footprint(block->size_class);
        if (trims && block->view && !block->held)
            retire(arena, block);
        if (block->view)
            enlist(arena, block);
        else
            LL_PREPEND(arena->retired, block);
    }
    consider_gap(arena, start, arena->end, ample, trims);
    return n_busy;
}

void px_arena_trim(px_arena *arena)
{
    arena->end = arena->segment->arena_bytes;
    arena->takes_until_search = 0;
    find_gap(arena, RESERVE_STEP, true);
}

static px_block *make(px_arena *arena, unsigned size_class)
{
    px_block *block = cut(arena, size_class);
    if (block || footprint(size_class) > arena->end)
        return block;
    /* A search visits every block, so a full arena is not searched at every message. */
    if (arena->takes_until_search > 0) {
        arena->takes_until_search--;
        return NULL;
    }
    arena->takes_until_search = find_gap(arena, arena->end / 4 + footprint(size_class), false) / 16;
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
