#include "plan/grid/grid.h"

bool px_block_empty(const pexch_grid *grid, const pexch_block *block)
{
    for (int axis = 0; axis < grid->dims; axis++)
        if (block->extent[axis] == 0)
            return true;
    return false;
}

px_box px_block_box(const pexch_grid *grid, const pexch_block *block)
{
    px_box box = {{0}, {0}};
    for (int axis = 0; axis < grid->dims; axis++) {
        box.start[axis] = block->start[axis];
        box.end[axis] = block->start[axis] + block->extent[axis];
    }
    return box;
}

pexch_block px_block_padded(const pexch_grid *grid, const pexch_block *block)
{
    pexch_block padded = *block;
    for (int axis = 0; axis < grid->dims; axis++)
        if (block->allocated[axis] == 0) {
            padded.origin[axis] = grid->ghost_low[axis];
            padded.allocated[axis] =
                grid->ghost_low[axis] + block->extent[axis] + grid->ghost_high[axis];
        }
    return padded;
}

px_box px_halo_of(const pexch_grid *grid, const px_box *box)
{
    px_box halo = *box;
    for (int axis = 0; axis < grid->dims; axis++) {
        halo.start[axis] -= grid->ghost_low[axis];
        halo.end[axis] += grid->ghost_high[axis];
    }
    return halo;
}

static int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

bool px_find_images(const pexch_grid *grid, const px_box *owned, const px_box *wanted,
                    px_images *images)
{
    for (int axis = 0; axis < grid->dims; axis++) {
        /* The shifts that make them meet lie strictly between these. */
        const int64_t below = wanted->start[axis] - owned->end[axis];
        const int64_t above = wanted->end[axis] - owned->start[axis];
        if (wanted->start[axis] == wanted->end[axis])
            return false;
        if (grid->periodic[axis]) {
            images->first[axis] = divide_down(below, grid->extent[axis]) + 1;
            images->last[axis] = divide_down(above - 1, grid->extent[axis]);
        } else {
            images->first[axis] = 0;
            images->last[axis] = below < 0 && above > 0 ? 0 : -1;
        }
        if (images->first[axis] > images->last[axis])
            return false;
    }
    return true;
}

bool px_next_image(int dims, const px_images *images, int64_t *image)
{
    for (int axis = 0; axis < dims; axis++) {
        if (image[axis]++ < images->last[axis])
            return true;
        image[axis] = images->first[axis];
    }
    return false;
}
