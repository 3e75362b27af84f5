#include "support/layout.h"

pexch_grid test_random_grid(uint64_t *dice, size_t most_cells)
{
    pexch_grid grid = {.dims = 1 + (int)test_below(dice, PEXCH_MAX_DIMS)};
    const bool has_ghosts = grid.dims < 4 && test_below(dice, 2);
    for (int axis = 0; axis < grid.dims; axis++) {
        grid.extent[axis] = 1;
        grid.ghost_low[axis] = has_ghosts ? (int)test_below(dice, 3) : 0;
        grid.ghost_high[axis] = has_ghosts ? (int)test_below(dice, 2) : 0;
        grid.periodic[axis] = test_below(dice, 2);
    }
    for (size_t cells = 1, tries = 0; tries < 60; tries++) {
        int64_t *extent = &grid.extent[test_below(dice, (size_t)grid.dims)];
        const size_t longer = (size_t)*extent + 1 + test_below(dice, (size_t)*extent);
        if (cells / (size_t)*extent * longer <= most_cells) {
            cells = cells / (size_t)*extent * longer;
            *extent = (int64_t)longer;
        }
    }
    return grid;
}

static void cut_blocks(uint64_t *dice, test_layout *layout)
{
    const pexch_grid *grid = layout->grid;
    const size_t wanted = 1 + test_below(dice, test_below(dice, 2) ? 4 : MOST_LAYOUT_BLOCKS);
    for (int axis = 0; axis < grid->dims; axis++)
        layout->all[0].extent[axis] = grid->extent[axis];
    for (layout->n_all = 1; layout->n_all < wanted; layout->n_all++) {
        pexch_block *low = &layout->all[test_below(dice, layout->n_all)];
        pexch_block *high = &layout->all[layout->n_all];
        const size_t axis = test_below(dice, (size_t)grid->dims);
        *high = *low;
        low->extent[axis] = (int64_t)test_below(dice, (size_t)low->extent[axis] + 1);
        high->start[axis] += low->extent[axis];
        high->extent[axis] -= low->extent[axis];
    }
    layout->n_all -= test_below(dice, 4) == 0;
}

void test_random_layout(uint64_t *dice, const pexch_grid *grid, test_layout *layout)
{
    *layout = (test_layout){.grid = grid, .layout.blocks = layout->own};
    cut_blocks(dice, layout);
    uint64_t own_dice = test_seed(test_random(dice), (uint64_t)test_rank, 0);
    for (size_t i = 0; i < layout->n_all; i++) {
        if ((int)test_below(dice, (size_t)test_size) != test_rank)
            continue;
        pexch_block *block = &layout->own[layout->layout.n_blocks++];
        *block = layout->all[i];
        for (int axis = 0; axis < grid->dims; axis++)
            if (test_below(&own_dice, 4) == 0) {
                block->origin[axis] = (int64_t)test_below(&own_dice, 2);
                block->allocated[axis] =
                    block->extent[axis] + 1 + (int64_t)test_below(&own_dice, 2);
            }
    }
    int *order = layout->layout.order;
    const bool shuffles = test_below(dice, 3) > 0;
    for (int axis = 0; shuffles && axis < grid->dims; axis++) {
        const size_t place = test_below(&own_dice, (size_t)axis + 1);
        order[axis] = order[place];
        order[place] = axis;
    }
}

static int64_t allocated_along(const pexch_grid *grid, const pexch_block *block, int axis)
{
    return block->allocated[axis]
               ? block->allocated[axis]
               : grid->ghost_low[axis] + block->extent[axis] + grid->ghost_high[axis];
}

size_t test_array_length(const test_layout *layout, size_t block)
{
    size_t length = 1;
    for (int axis = 0; axis < layout->grid->dims; axis++)
        length *= (size_t)allocated_along(layout->grid, &layout->own[block], axis);
    return length;
}

static bool holds(int dims, const pexch_block *block, const int64_t *cell)
{
    for (int axis = 0; axis < dims; axis++)
        if (cell[axis] < block->start[axis] ||
            cell[axis] >= block->start[axis] + block->extent[axis])
            return false;
    return true;
}

int64_t test_cell_at(const test_layout *layout, size_t block, size_t entry,
                     const test_layout *other)
{
    const pexch_grid *grid = layout->grid;
    const pexch_block *own = &layout->own[block];
    const int *order = layout->layout.order;
    int64_t cell[PEXCH_MAX_DIMS] = {0}, rest = (int64_t)entry, number = 0;
    for (int i = 0; i < grid->dims; i++) {
        const int axis = order[0] == order[1] ? i : order[i];
        const int64_t allocated = allocated_along(grid, own, axis);
        const int64_t origin = own->allocated[axis] ? own->origin[axis] : grid->ghost_low[axis];
        cell[axis] = own->start[axis] + rest % allocated - origin;
        rest /= allocated;
    }
    bool is_held = !other;
    for (size_t i = 0; other && i < other->n_all && !is_held; i++)
        is_held = holds(grid->dims, &other->all[i], cell);
    for (int axis = 0; axis < grid->dims; axis++)
        number = number * grid->extent[axis] + cell[axis];
    return is_held && holds(grid->dims, own, cell) ? number : -1;
}
