#include "plan/grid/grid.h"

#include <inttypes.h>

/* Leaves room to shift a cell by a few periods. */
#define LARGEST_EXTENT (INT64_C(1) << 60)

/* A halo that is wider than a periodic grid holds several copies of it, each a region. */
enum { MOST_COPIES = 1 << 18 };

#define REJECT(error, ...) (px_error_set(error, PEXCH_ERR_ARGUMENT, __VA_ARGS__), false)

bool px_grid_check(const pexch_grid *grid, px_error *error)
{
    if (!grid)
        return REJECT(error, "grid is NULL");
    if (grid->dims < 1 || grid->dims > PEXCH_MAX_DIMS)
        return REJECT(error, "the grid has %d axes (dims), not 1 to %d", grid->dims,
                      PEXCH_MAX_DIMS);
    if (grid->flags & ~PEXCH_GRID_FACES_ONLY)
        return REJECT(error, "the grid has the unknown flags 0x%x", grid->flags);
    for (int axis = 0; axis < grid->dims; axis++) {
        if (grid->extent[axis] < 1)
            return REJECT(error, "the grid has an extent of %" PRId64 " on axis %d",
                          grid->extent[axis], axis);
        if (grid->ghost_low[axis] < 0 || grid->ghost_high[axis] < 0)
            return REJECT(error, "the ghost widths on axis %d are %d and %d, but none is negative",
                          axis, grid->ghost_low[axis], grid->ghost_high[axis]);
    }
    return true;
}

static bool check_limits(px_setup *setup, const pexch_grid *grid)
{
    int64_t copies = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t extent = grid->extent[axis];
        if (extent > LARGEST_EXTENT)
            return PX_REJECT(setup, "the grid's extent of %" PRId64 " on axis %d exceeds 2^60",
                             extent, axis);
        if (grid->periodic[axis])
            copies *= 1 + (grid->ghost_low[axis] + extent - 1) / extent +
                      (grid->ghost_high[axis] + extent - 1) / extent;
        if (copies > MOST_COPIES)
            return PX_REJECT(setup, "the ghost widths reach into more than %d copies of the grid",
                             MOST_COPIES);
    }
    return true;
}

static bool check_cells(px_setup *setup, const pexch_grid *grid, const pexch_block *block,
                        size_t number)
{
    for (int axis = 0; axis < grid->dims; axis++)
        if (block->extent[axis] < 0)
            return PX_REJECT(setup, "block %zu has an extent of %" PRId64 " on axis %d", number,
                             block->extent[axis], axis);
    for (int axis = 0; axis < grid->dims && !px_block_empty(grid, block); axis++)
        if (block->start[axis] < 0 || block->start[axis] > grid->extent[axis] - block->extent[axis])
            return PX_REJECT(setup,
                             "block %zu leaves the grid on axis %d: it has %" PRId64
                             " cells from %" PRId64 ", and the grid's extent is %" PRId64,
                             number, axis, block->extent[axis], block->start[axis],
                             grid->extent[axis]);
    return true;
}

static bool check_array(px_setup *setup, const pexch_grid *grid, const pexch_block *block,
                        size_t number, size_t *length)
{
    const pexch_block padded = px_block_padded(grid, block);
    ptrdiff_t cells = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t allocated = padded.allocated[axis], origin = padded.origin[axis];
        if (block->origin[axis] != 0 && block->origin[axis] != origin)
            return PX_REJECT(setup,
                             "block %zu has the origin %" PRId64
                             " on axis %d, but allocated is 0 there: set it to the array's size",
                             number, block->origin[axis], axis);
        if (allocated < 0 || origin < 0 || allocated - origin < block->extent[axis])
            return PX_REJECT(setup,
                             "block %zu does not fit its array on axis %d: %" PRId64
                             " cells at origin %" PRId64 ", %" PRId64 " allocated",
                             number, axis, block->extent[axis], origin, allocated);
        if (__builtin_mul_overflow(cells, allocated, &cells))
            return PX_REJECT(setup, "the array of block %zu is too large to index", number);
    }
    *length = (size_t)cells;
    return true;
}

bool px_grid_check_blocks(px_builder *builder, const pexch_grid *grid, const pexch_block *blocks,
                          size_t n_blocks, size_t first)
{
    px_setup *setup = &builder->setup;
    if (!px_setup_ok(setup) || !px_setup_present(setup, "blocks", blocks, n_blocks) ||
        !check_limits(setup, grid))
        return false;
    if (n_blocks > INT32_MAX)
        return PX_REJECT(setup, "%zu blocks are more than 2^31 - 1", n_blocks);
    builder->plan->is_grid = true;
    for (size_t i = 0; i < n_blocks; i++)
        if (!check_cells(setup, grid, &blocks[i], i) ||
            (!px_block_empty(grid, &blocks[i]) &&
             !check_array(setup, grid, &blocks[i], i, &builder->pattern->lengths[first + i])))
            return false;
    return true;
}

bool px_grid_agree(px_setup *setup, const pexch_grid *grid)
{
    const pexch_grid none = {0};
    if (!px_setup_ok(setup))
        grid = &none;
    const px_term shape[] = {{"dims", grid->dims, NULL}, {"flags", grid->flags, NULL}};
    bool same = px_setup_agree(setup, shape, sizeof shape / sizeof *shape);
    for (int axis = 0; same && axis < grid->dims; axis++) {
        const px_term terms[] = {{"axis", axis, NULL},
                                 {"extent", grid->extent[axis], NULL},
                                 {"ghost_low", grid->ghost_low[axis], NULL},
                                 {"ghost_high", grid->ghost_high[axis], NULL},
                                 {"periodic", grid->periodic[axis], NULL}};
        same = px_setup_agree(setup, terms, sizeof terms / sizeof *terms);
    }
    return same;
}
