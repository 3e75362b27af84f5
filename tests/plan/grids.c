/* Grid plans against each cell's wrapped global index. */
#include "grids.h"

#include <stdlib.h>

static size_t product(int dims, const int64_t *extent)
{
    size_t cells = 1;
    for (int axis = 0; axis < dims; axis++)
        cells *= (size_t)extent[axis];
    return cells;
}

static int owner_of(const layout *all, const int64_t *cell)
{
    for (int i = 0; i < all->n_blocks; i++) {
        bool inside = all->ranks[i] != HOLE;
        for (int axis = 0; inside && axis < all->grid.dims; axis++) {
            const int64_t offset = cell[axis] - all->blocks[i].start[axis];
            inside = offset >= 0 && offset < all->blocks[i].extent[axis];
        }
        if (inside)
            return i;
    }
    return HOLE;
}

static int axes_outside(int dims, const pexch_block *block, const int64_t *offset)
{
    int outside = 0;
    for (int axis = 0; axis < dims; axis++)
        outside += offset[axis] < 0 || offset[axis] >= block->extent[axis];
    return outside;
}

int layout_source(const layout *all, const pexch_block *block, const int64_t *offset, int depth,
                  int64_t *cell)
{
    const pexch_grid *grid = &all->grid;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t extent = grid->extent[axis];
        const int64_t below = -offset[axis], above = offset[axis] - block->extent[axis] + 1;
        if (below > grid->ghost_low[axis] || above > grid->ghost_high[axis] ||
            (depth > 0 && (below > depth || above > depth)))
            return HOLE;
        cell[axis] = block->start[axis] + offset[axis];
        if (grid->periodic[axis])
            cell[axis] = (cell[axis] % extent + extent) % extent;
    }
    if (grid->flags & PEXCH_GRID_FACES_ONLY && axes_outside(grid->dims, block, offset) > 1)
        return HOLE;
    return owner_of(all, cell);
}

static model_entry entry_at(const layout *all, const pexch_block *block, const int64_t *offset,
                            int depth)
{
    const pexch_grid *grid = &all->grid;
    int64_t cell[PEXCH_MAX_DIMS] = {0};
    if (layout_source(all, block, offset, depth, cell) == HOLE)
        return (model_entry){.role = MODEL_UNUSED};
    size_t id = 0;
    for (int axis = grid->dims - 1; axis >= 0; axis--)
        id = id * (size_t)grid->extent[axis] + (size_t)cell[axis];
    return (model_entry){
        .role = axes_outside(grid->dims, block, offset) ? MODEL_GHOST : MODEL_OWNED, .id = id};
}

pexch_block layout_array(const pexch_grid *grid, const pexch_block *block)
{
    pexch_block array = *block;
    for (int axis = 0; axis < grid->dims; axis++)
        if (block->allocated[axis] == 0) {
            array.origin[axis] = grid->ghost_low[axis];
            array.allocated[axis] =
                array.origin[axis] + block->extent[axis] + grid->ghost_high[axis];
        }
    return array;
}

static void model_block(model *expected, const layout *all, const pexch_block *block)
{
    const int dims = all->grid.dims;
    const pexch_block array = layout_array(&all->grid, block);
    const size_t length = product(dims, block->extent) ? product(dims, array.allocated) : 0;
    model_entry *entries = model_add_block(expected, length);
    for (size_t index = 0; index < length; index++) {
        int64_t rest = (int64_t)index, offset[PEXCH_MAX_DIMS] = {0};
        for (int axis = 0; axis < dims; rest /= array.allocated[axis++])
            offset[axis] = rest % array.allocated[axis] - array.origin[axis];
        entries[index] = entry_at(all, block, offset, expected->depth);
    }
}

pexch_plan *layout_plan(pexch_context *context, const layout *all)
{
    pexch_block own[MODEL_MAX_BLOCKS];
    size_t n_own = 0;
    for (int i = 0; i < all->n_blocks; i++)
        if (all->ranks[i] == test_rank)
            own[n_own++] = all->blocks[i];
    pexch_plan *plan;
    ASSERT_OK(
        pexch_plan_create_grid(context, "grid", &all->grid, n_own ? own : NULL, n_own, &plan));
    return plan;
}

static void check_layout(pexch_context *context, const layout *all, int depth, uint64_t seed)
{
    model expected = {.n_ids = product(all->grid.dims, all->grid.extent), .depth = depth};
    for (int i = 0; i < all->n_blocks; i++)
        if (all->ranks[i] == test_rank)
            model_block(&expected, all, &all->blocks[i]);
    model_check(&expected, layout_plan(context, all), seed);
}

static pexch_grid random_grid(uint64_t *random)
{
    static const size_t longest[] = {300, 40, 14, 6, 4, 3}, widest[] = {9, 4, 3, 2, 1, 1};
    pexch_grid grid = {.dims = 1 + (int)test_below(random, test_below(random, 3) ? 3 : 6)};
    grid.flags = test_below(random, 4) ? 0 : PEXCH_GRID_FACES_ONLY;
    for (int axis = 0; axis < grid.dims; axis++) {
        const size_t limit = test_below(random, 5) ? longest[grid.dims - 1] : 2;
        grid.extent[axis] = 1 + (int64_t)test_below(random, limit);
        grid.ghost_low[axis] = (int)test_below(random, widest[grid.dims - 1] + 1);
        grid.ghost_high[axis] = test_below(random, 2)
                                    ? grid.ghost_low[axis]
                                    : (int)test_below(random, widest[grid.dims - 1] + 1);
        grid.periodic[axis] = test_below(random, 3) != 0;
    }
    return grid;
}

/* Half of the padded axes have no room for ghosts beyond a wall. */
static void pad_at_random(const pexch_grid *grid, pexch_block *block, int axis, uint64_t *random)
{
    int64_t low = grid->ghost_low[axis], high = grid->ghost_high[axis];
    if (!grid->periodic[axis] && test_below(random, 2)) {
        const int64_t below = block->start[axis];
        const int64_t above = grid->extent[axis] - below - block->extent[axis];
        low = low < below ? low : below;
        high = high < above ? high : above;
    } else {
        low += (int64_t)test_below(random, 2);
        high += (int64_t)test_below(random, 3);
    }
    block->origin[axis] = low;
    block->allocated[axis] = low + block->extent[axis] + high;
}

/* Cuts blocks in two at random, so that they are unequal, and some are thin or empty. */
static void cut_at_random(layout *all, uint64_t *random)
{
    const pexch_grid *grid = &all->grid;
    for (int axis = 0; axis < grid->dims; axis++)
        all->blocks[0].extent[axis] = grid->extent[axis];
    const int wanted = 1 + (int)test_below(random, test_below(random, 4) ? 10 : 40);
    for (all->n_blocks = 1; all->n_blocks < wanted; all->n_blocks++) {
        pexch_block *old = &all->blocks[test_below(random, (size_t)all->n_blocks)];
        pexch_block *new = &all->blocks[all->n_blocks];
        const size_t axis = test_below(random, (size_t)grid->dims);
        *new = *old;
        old->extent[axis] = (int64_t)test_below(random, (size_t)old->extent[axis] + 1);
        new->start[axis] += old->extent[axis];
        new->extent[axis] -= old->extent[axis];
    }
    for (int i = 0; i < all->n_blocks; i++) {
        pexch_block *block = &all->blocks[i];
        all->ranks[i] = test_below(random, 8) ? (int)test_below(random, (size_t)test_size) : HOLE;
        for (int axis = 0; axis < grid->dims; axis++)
            if (test_below(random, 3) == 0)
                pad_at_random(grid, block, axis, random);
    }
}

layout layout_at_random(uint64_t *random)
{
    layout all = {.grid = random_grid(random)};
    cut_at_random(&all, random);
    return all;
}

START_TEST(random_grids)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int round = 0; round < test_scaled(test_size == 2 ? 100 : 20); round++) {
        uint64_t random = test_seed((uint64_t)round, (uint64_t)_i, (uint64_t)test_size);
        test_note("round %d", round);
        const layout all = layout_at_random(&random);
        check_layout(context, &all, round % 4 ? 0 : 1 + round / 4 % 2, random);
    }
    pexch_context_destroy(context);
}
END_TEST

static void check_split(pexch_context *context, pexch_grid grid, int n_ranks)
{
    layout all = {.grid = grid, .n_blocks = n_ranks};
    for (int rank = 0; rank < n_ranks; rank++) {
        ASSERT_OK(pexch_grid_split(&grid, n_ranks, rank, &all.blocks[rank]));
        all.ranks[rank] = rank % test_size;
    }
    test_note("%d axes in %d blocks", grid.dims, n_ranks);
    check_layout(context, &all, 0, (uint64_t)n_ranks);
}

START_TEST(both_neighbors_are_one_rank)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    const pexch_grid grid = {2, 0, {6, 6}, {1, 2}, {1, 2}, {true, true}};
    for (int n_ranks = 1; n_ranks <= 4; n_ranks *= 2)
        check_split(context, grid, n_ranks);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(blocks_thinner_than_their_halo)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    check_split(context, (pexch_grid){1, 0, {7}, {2}, {2}, {true}}, 4);
    check_split(context, (pexch_grid){1, 0, {7}, {2}, {2}, {false}}, 4);
    check_split(context, (pexch_grid){1, 0, {3}, {8}, {5}, {true}}, 5);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(large_grids_on_threads)
{
    pexch_context *context = test_context("threads=3");
    check_split(context, (pexch_grid){3, 0, {45, 41, 38}, {6, 5, 7}, {6, 5, 2}, {true, true, true}},
                2);
    check_split(context, (pexch_grid){2, 0, {30000, 4}, {1, 2}, {1, 2}, {true, true}}, 1);
    pexch_context_destroy(context);
}
END_TEST

/* Two cells at opposite corners of a grid whose cells no integer can count. */
START_TEST(a_vast_grid_wraps)
{
    const int64_t extent = INT64_C(1) << 60, last = extent - 1;
    const pexch_grid grid = {3, 0, {extent, extent, extent}, {1, 1, 1}, {1, 1, 1}, {1, 1, 1}};
    const pexch_block blocks[] = {{.start = {0, 0, 0}, .extent = {1, 1, 1}},
                                  {.start = {last, last, last}, .extent = {1, 1, 1}}};
    const int first = test_rank == 0 ? 0 : 1, end = test_rank == test_size - 1 ? 2 : 1;
    model expected = {.n_ids = 2};
    for (int i = first; i < end; i++) {
        model_entry *entries = model_add_block(&expected, 27);
        entries[13] = (model_entry){.role = MODEL_OWNED, .id = (size_t)i};
        entries[i ? 26 : 0] = (model_entry){.role = MODEL_GHOST, .id = (size_t)!i};
    }
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    ASSERT_OK(
        pexch_plan_create_grid(context, NULL, &grid, blocks + first, expected.n_blocks, &plan));
    model_check(&expected, plan, 1);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_split_covers_each_cell_once)
{
    uint64_t random = (uint64_t)test_rank;
    for (int round = 0; round < 50; round++) {
        const pexch_grid grid = random_grid(&random);
        const int n_ranks = 1 + (int)test_below(&random, MODEL_MAX_BLOCKS);
        const size_t n_cells = product(grid.dims, grid.extent);
        layout all = {.grid = grid, .n_blocks = n_ranks};
        size_t owned = 0;
        for (int rank = 0; rank < n_ranks; rank++) {
            ASSERT_OK(pexch_grid_split(&grid, n_ranks, rank, &all.blocks[rank]));
            owned += product(grid.dims, all.blocks[rank].extent);
            for (int axis = 0; axis < grid.dims; axis++)
                ASSERT(llabs(all.blocks[rank].extent[axis] - all.blocks[0].extent[axis]) <= 1,
                       "round %d is not balanced", round);
        }
        ASSERT(owned == n_cells, "round %d: %zu of %zu cells", round, owned, n_cells);
        for (size_t id = 0; id < n_cells; id++) {
            int64_t cell[PEXCH_MAX_DIMS] = {0}, rest = (int64_t)id;
            for (int axis = 0; axis < grid.dims; rest /= grid.extent[axis++])
                cell[axis] = rest % grid.extent[axis];
            ASSERT(owner_of(&all, cell) != HOLE, "round %d: nobody owns cell %zu", round, id);
        }
    }
}
END_TEST

START_TEST(a_split_follows_the_shape)
{
    static const struct {
        int64_t extent[3], block[3];
        int n_ranks;
    } cases[] = {{{64, 64, 64}, {16, 16, 16}, 64},
                 {{16, 16, 32}, {16, 16, 16}, 2},
                 {{16, 16, 16}, {16, 16, 8}, 2},
                 {{800, 10, 10}, {100, 10, 10}, 8},
                 {{60, 40, 1}, {20, 20, 1}, 6},
                 {{2, 3, 1}, {1, 1, 1}, 6},
                 {{INT64_MAX, 1, 1}, {INT64_MAX / 7, 1, 1}, 7}};
    for (int i = 0; i < TEST_COUNT(cases); i++) {
        const int64_t *extent = cases[i].extent;
        const pexch_grid grid = {.dims = 3, .extent = {extent[0], extent[1], extent[2]}};
        pexch_block block;
        ASSERT_OK(pexch_grid_split(&grid, cases[i].n_ranks, cases[i].n_ranks - 1, &block));
        for (int axis = 0; axis < 3; axis++)
            ASSERT(block.extent[axis] == cases[i].block[axis] &&
                       block.start[axis] == extent[axis] - block.extent[axis],
                   "case %d, axis %d: %lld cells", i, axis, (long long)block.extent[axis]);
    }
}
END_TEST

void add_grid_tests(void)
{
    test_add_loop(random_grids, TEST_N_LINKS);
    test_add_loop(both_neighbors_are_one_rank, TEST_LINK_NODES_OF_2 + 1);
    test_add_loop(blocks_thinner_than_their_halo, TEST_LINK_NODES_OF_2 + 1);
    test_add(large_grids_on_threads);
    test_add(a_vast_grid_wraps);
    test_add(a_split_covers_each_cell_once);
    test_add(a_split_follows_the_shape);
}
