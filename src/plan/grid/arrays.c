/* Where a field's entries lie in the arrays of a grid's blocks. */
#include "plan/grid/halos.h"

#include <inttypes.h>

pexch_grid px_grid_for_field(const px_grid_halos *halos, unsigned flags)
{
    pexch_grid grid = halos->grid;
    const int depth = px_depth_of(flags);
    for (int axis = 0; axis < grid.dims; axis++) {
        int *widths[] = {&grid.ghost_low[axis], &grid.ghost_high[axis]};
        const unsigned skips[] = {PEXCH_FIELD_SKIP_LOW(axis), PEXCH_FIELD_SKIP_HIGH(axis)};
        for (int side = 0; side < 2; side++)
            *widths[side] = flags & skips[side]                  ? 0
                            : depth > 0 && depth < *widths[side] ? depth
                                                                 : *widths[side];
    }
    return grid;
}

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

px_box px_entries_of(const pexch_grid *grid, unsigned flags, px_box cells)
{
    for (int axis = 0; axis < grid->dims; axis++)
        cells.end[axis] += px_is_staggered(flags, axis);
    return cells;
}

static bool refuse_array(px_builder *builder, size_t number, int axis)
{
    const px_grid_halos *halos = builder->plan->halos;
    const pexch_block *block = &halos->blocks[number];
    return PX_REJECT(
        &builder->setup,
        "block %zu does not fit its array on axis %d: %" PRId64 " cells at origin %" PRId64
        ", %d and %d ghosts, %" PRId64 " allocated; only ghosts that no block owns need no room",
        number, axis, block->extent[axis], block->origin[axis], halos->grid.ghost_low[axis],
        halos->grid.ghost_high[axis], block->allocated[axis]);
}

bool px_grid_locate(px_builder *builder, unsigned flags, size_t block, const px_box *entries,
                    px_place *place)
{
    const px_grid_halos *halos = builder->plan->halos;
    const pexch_block *array = &halos->blocks[block];
    *place = (px_place){.array = block};
    size_t step = 1, last = 0;
    for (int axis = 0; axis < halos->grid.dims; axis++) {
        const int64_t start = entries->start[axis] - array->start[axis];
        const int64_t end = entries->end[axis] - array->start[axis];
        const bool staggered = px_is_staggered(flags, axis);
        if (start < -array->origin[axis] ||
            end - staggered > array->allocated[axis] - array->origin[axis])
            return refuse_array(builder, block, axis);
        place->step[axis] = step;
        place->first += (size_t)(start + array->origin[axis]) * step;
        last += (size_t)(end - 1 + array->origin[axis]) * step;
        step *= (size_t)array->allocated[axis] + staggered;
    }
    size_t *length = &builder->pattern->lengths[block];
    *length = last < *length ? *length : last + 1;
    return true;
}

void px_grid_cover_blocks(px_builder *builder, unsigned flags)
{
    const px_grid_halos *halos = builder->plan->halos;
    for (size_t number = 0; number < builder->plan->n_blocks && px_setup_ok(&builder->setup);
         number++) {
        const pexch_block *block = &halos->blocks[number];
        builder->pattern->lengths[number] = 0;
        if (px_grid_array_size(halos, number, flags) == SIZE_MAX) {
            px_error_set(&builder->setup.error, PEXCH_ERR_ARGUMENT,
                         "the staggered array of block %zu is too large to index", number);
        } else if (!px_block_empty(&halos->grid, block)) {
            const px_box own =
                px_entries_of(&halos->grid, flags, px_block_box(&halos->grid, block));
            px_grid_locate(builder, flags, number, &own, &(px_place){0});
        }
    }
}
