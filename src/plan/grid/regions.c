/* The moves of a grid. A region is where a periodic image of one block meets the halo of another,
 * so an edge or corner is part of a face whenever one block owns both. The two ranks work out the
 * same regions in the same order, from the same two boxes.
 *
 * A staggered field moves the faces of a region's cells, less those of the ghost block's own cells.
 * So it reads only entries that no move writes, but two regions that touch both write the faces
 * between them. */
#include "plan/grid/halos.h"

#include <inttypes.h>
#include <string.h>

typedef struct meeting {
    px_builder *builder;
    const px_grid_halos *halos;
    pexch_grid grid; /* with no more ghost layers than the field moves */
    unsigned flags;
    px_site sites[2]; /* by side */
} meeting;

size_t px_grid_array_size(const px_grid_halos *halos, size_t block, unsigned flags)
{
    ptrdiff_t size = !px_block_empty(&halos->grid, &halos->blocks[block]);
    for (int axis = 0; axis < halos->grid.dims; axis++) {
        const size_t allocated = (size_t)halos->blocks[block].allocated[axis];
        if (__builtin_mul_overflow(size, allocated + px_is_staggered(flags, axis), &size))
            return SIZE_MAX;
    }
    return (size_t)size;
}

/* The field's entries that belong to these cells. */
static px_box entries_of(const meeting *pair, px_box cells)
{
    for (int axis = 0; axis < pair->grid.dims; axis++)
        cells.end[axis] += px_is_staggered(pair->flags, axis);
    return cells;
}

static bool refuse_array(const meeting *pair, size_t number, int axis)
{
    const pexch_block *block = &pair->halos->blocks[number];
    return PX_REJECT(
        &pair->builder->setup,
        "block %zu does not fit its array on axis %d: %" PRId64 " cells at origin %" PRId64
        ", %d and %d ghosts, %" PRId64 " allocated; only ghosts that no block owns need no room",
        number, axis, block->extent[axis], block->origin[axis], pair->grid.ghost_low[axis],
        pair->grid.ghost_high[axis], block->allocated[axis]);
}

/* Finds entries in the array of one of this rank's blocks, whose length must then cover them. */
static bool locate(const meeting *pair, size_t number, const px_box *entries, px_place *place)
{
    const pexch_block *block = &pair->halos->blocks[number];
    *place = (px_place){.array = number};
    size_t step = 1, last = 0;
    for (int axis = 0; axis < pair->grid.dims; axis++) {
        const int64_t start = entries->start[axis] - block->start[axis];
        const int64_t end = entries->end[axis] - block->start[axis];
        const bool staggered = px_is_staggered(pair->flags, axis);
        if (start < -block->origin[axis] ||
            end - staggered > block->allocated[axis] - block->origin[axis])
            return refuse_array(pair, number, axis);
        place->step[axis] = step;
        place->first += (size_t)(start + block->origin[axis]) * step;
        last += (size_t)(end - 1 + block->origin[axis]) * step;
        step *= (size_t)block->allocated[axis] + staggered;
    }
    size_t *length = &pair->builder->pattern->lengths[number];
    *length = last < *length ? *length : last + 1;
    return true;
}

static void add_move(const meeting *pair, const px_box *ghosts, const int64_t *shift)
{
    px_move move = {.dims = pair->grid.dims};
    px_box entries[2] = {*ghosts, *ghosts};
    for (int axis = 0; axis < move.dims; axis++) {
        entries[PX_OWNER].start[axis] -= shift[axis];
        entries[PX_OWNER].end[axis] -= shift[axis];
        move.count[axis] = (size_t)(ghosts->end[axis] - ghosts->start[axis]);
    }
    const int rank = pair->halos->rank;
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++)
        if (pair->sites[side].rank == rank &&
            !locate(pair, pair->sites[side].block, &entries[side], &move.place[side]))
            return;
    if (pair->sites[PX_OWNER].rank != rank)
        px_build_remote(pair->builder, pair->sites[PX_OWNER].rank, PX_GHOST, &move);
    else if (pair->sites[PX_GHOST].rank != rank)
        px_build_remote(pair->builder, pair->sites[PX_GHOST].rank, PX_OWNER, &move);
    else
        px_build_move(pair->builder, &pair->builder->pattern->moves[PX_LOCAL], &move);
}

static bool overlap(int dims, const px_box *a, const px_box *b)
{
    for (int axis = 0; axis < dims; axis++)
        if (a->end[axis] <= b->start[axis] || b->end[axis] <= a->start[axis])
            return false;
    return true;
}

/* Moves all but the ghost block's own entries. Cutting the slowest axis first keeps rows long. */
static void add_moves_around(const meeting *pair, px_box rest, const int64_t *shift)
{
    const px_box own = entries_of(pair, pair->sites[PX_GHOST].box);
    if (!overlap(pair->grid.dims, &rest, &own)) {
        add_move(pair, &rest, shift);
        return;
    }
    for (int axis = pair->grid.dims - 1; axis >= 0; axis--) {
        if (rest.start[axis] < own.start[axis]) {
            px_box below = rest;
            below.end[axis] = rest.start[axis] = own.start[axis];
            add_move(pair, &below, shift);
        }
        if (rest.end[axis] > own.end[axis]) {
            px_box above = rest;
            above.start[axis] = rest.end[axis] = own.end[axis];
            add_move(pair, &above, shift);
        }
    }
}

static void add_region(const meeting *pair, const px_box *wanted, const int64_t *image)
{
    const px_box *owned = &pair->sites[PX_OWNER].box;
    px_box cells = *wanted;
    int64_t shift[PEXCH_MAX_DIMS] = {0};
    for (int axis = 0; axis < pair->grid.dims; axis++) {
        shift[axis] = image[axis] * pair->grid.extent[axis];
        if (cells.start[axis] < owned->start[axis] + shift[axis])
            cells.start[axis] = owned->start[axis] + shift[axis];
        if (cells.end[axis] > owned->end[axis] + shift[axis])
            cells.end[axis] = owned->end[axis] + shift[axis];
    }
    add_moves_around(pair, entries_of(pair, cells), shift);
}

static void add_images(const meeting *pair, const px_box *wanted)
{
    px_images images = {{0}, {0}};
    if (!px_find_images(&pair->grid, &pair->sites[PX_OWNER].box, wanted, &images))
        return;
    int64_t image[PEXCH_MAX_DIMS];
    memcpy(image, images.first, sizeof image);
    do
        add_region(pair, wanted, image);
    while (px_setup_ok(&pair->builder->setup) && px_next_image(pair->grid.dims, &images, image));
}

static void add_meeting(const meeting *pair)
{
    const px_box *box = &pair->sites[PX_GHOST].box;
    const px_box halo = px_halo_of(&pair->grid, box);
    if (!(pair->grid.flags & PEXCH_GRID_FACES_ONLY)) {
        add_images(pair, &halo);
        return;
    }
    for (int axis = 0; axis < pair->grid.dims; axis++) {
        px_box low = *box, high = *box;
        low.start[axis] = halo.start[axis];
        low.end[axis] = box->start[axis];
        high.start[axis] = box->end[axis];
        high.end[axis] = halo.end[axis];
        add_images(pair, &low);
        add_images(pair, &high);
    }
}

static pexch_grid limit_depth(pexch_grid grid, int depth)
{
    for (int axis = 0; depth > 0 && axis < grid.dims; axis++) {
        grid.ghost_low[axis] = grid.ghost_low[axis] < depth ? grid.ghost_low[axis] : depth;
        grid.ghost_high[axis] = grid.ghost_high[axis] < depth ? grid.ghost_high[axis] : depth;
    }
    return grid;
}

/* An array holds its block's own entries, even those that nobody reads. */
static void cover_own_entries(const meeting *pair, size_t number)
{
    const pexch_block *block = &pair->halos->blocks[number];
    pair->builder->pattern->lengths[number] = 0;
    if (px_grid_array_size(pair->halos, number, pair->flags) == SIZE_MAX) {
        px_error_set(&pair->builder->setup.error, PEXCH_ERR_ARGUMENT,
                     "the staggered array of block %zu is too large to index", number);
    } else if (!px_block_empty(&pair->grid, block)) {
        const px_box own = entries_of(pair, px_block_box(&pair->grid, block));
        locate(pair, number, &own, &(px_place){0});
    }
}

void px_grid_add_regions(px_builder *builder, const px_grid_halos *halos, unsigned flags)
{
    pexch_plan *plan = builder->plan;
    meeting pair = {.builder = builder,
                    .halos = halos,
                    .grid = limit_depth(halos->grid, px_depth_of(flags)),
                    .flags = flags};
    for (size_t i = 0; i < plan->n_blocks && px_setup_ok(&builder->setup); i++)
        cover_own_entries(&pair, i);
    for (size_t i = 0; i < halos->n_contacts && px_setup_ok(&builder->setup); i++) {
        const px_contact *contact = &halos->contacts[i];
        pair.sites[contact->side] =
            (px_site){px_block_box(&pair.grid, &halos->blocks[contact->block]),
                      halos->rank,
                      contact->block,
                      {0}};
        pair.sites[px_opposite(contact->side)] = contact->other;
        add_meeting(&pair);
    }
    builder->pattern->repeats[PX_GHOST] = flags & PX_STAGGERED_FLAGS;
    px_build_twins(builder);
}
