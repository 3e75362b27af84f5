#include "random_plans.h"

#include "support/support.h"

#include <math.h>
#include <stdlib.h>

enum {
    HALO_CALLS = 1 << UPDATE | 1 << ACCUMULATE,
    MOVING_CALLS = 1 << FORWARD | 1 << BACKWARD | 1 << ACCUMULATE_BACKWARD
};

/* ---- Grids ---- */

static pexch_grid random_grid(size_t scale, uint64_t *seed)
{
    pexch_grid grid = {.dims = 1 + (int)test_below(seed, 3) + (test_below(seed, 12) == 0)};
    const size_t side = (size_t)pow((double)scale * test_size, 1.0 / grid.dims);
    grid.flags = test_below(seed, 4) == 0 ? PEXCH_GRID_FACES_ONLY : 0;
    for (int axis = 0; axis < grid.dims; axis++) {
        grid.extent[axis] = (int64_t)(2 + side / 2 + test_below(seed, side));
        grid.ghost_low[axis] = (int)test_below(seed, grid.dims < 3 ? 3 : 2);
        grid.ghost_high[axis] = (int)test_below(seed, grid.dims < 3 ? 3 : 2);
        grid.periodic[axis] = test_below(seed, 3) > 0;
    }
    return grid;
}

/* One block for each rank, or several on random ranks, with holes. Some are padded. */
static size_t deal_blocks(const pexch_grid *grid, uint64_t *seed, pexch_block *blocks,
                          size_t *lengths)
{
    const int n_extra = test_below(seed, 2) ? 0 : 1 + (int)test_below(seed, 6);
    int parts[PEXCH_MAX_DIMS] = {0};
    parts[test_below(seed, (size_t)grid->dims)] = grid->dims > 1 && test_below(seed, 2);
    size_t count = 0;
    for (int i = 0; i < test_size + n_extra; i++) {
        const int owner = n_extra == 0          ? i
                          : test_below(seed, 8) ? (int)test_below(seed, (size_t)test_size)
                                                : -1;
        const bool is_padded = test_below(seed, 4) == 0;
        if (owner != test_rank)
            continue;
        pexch_block *block = &blocks[count];
        ASSERT_OK(pexch_grid_split_into(grid, parts, test_size + n_extra, i, block));
        lengths[count] = 1;
        for (int axis = 0; axis < grid->dims; axis++) {
            const int64_t staggered =
                block->extent[axis] + grid->ghost_low[axis] + grid->ghost_high[axis] + 1;
            block->allocated[axis] = is_padded ? staggered + 1 : 0;
            block->origin[axis] = is_padded ? grid->ghost_low[axis] + 1 : 0;
            lengths[count] *= (size_t)staggered + 2 * is_padded;
        }
        count++;
    }
    return count;
}

static void make_grid(random_plan *made, pexch_context *context, size_t scale, uint64_t *seed)
{
    const pexch_grid grid = random_grid(scale, seed);
    pexch_block blocks[MOST_BLOCKS];
    made->n_blocks[0] = deal_blocks(&grid, seed, blocks, made->lengths[0]);
    made->calls = HALO_CALLS | 1 << COMBINE;
    made->dims = grid.dims;
    ASSERT_OK(
        pexch_plan_create_grid(context, "grid", &grid, blocks, made->n_blocks[0], &made->plan));
}

static void make_transpose(random_plan *made, pexch_context *context, size_t scale, uint64_t *seed)
{
    const pexch_grid grid = random_grid(scale, seed);
    pexch_block blocks[2][MOST_BLOCKS];
    pexch_layout layouts[2] = {{.blocks = blocks[0]}, {.blocks = blocks[1]}};
    for (int side = 0; side < 2; side++) {
        made->n_blocks[side] = layouts[side].n_blocks =
            deal_blocks(&grid, seed, blocks[side], made->lengths[side]);
        const int first = (int)test_below(seed, (size_t)grid.dims);
        for (int i = 0; i < grid.dims; i++)
            layouts[side].order[i] = (first + i) % grid.dims;
    }
    made->calls = MOVING_CALLS;
    ASSERT_OK(pexch_plan_create_transpose(context, "transpose", &grid, &layouts[0], &layouts[1],
                                          &made->plan));
}

/* ---- Ids and indices ---- */

/* Runs and single numbers below bound, which repeat. */
static int64_t *random_ids(uint64_t seed, size_t count, size_t bound)
{
    int64_t *ids = test_alloc(count + 1, sizeof *ids);
    for (size_t i = 0, run = 0; i < count; i++) {
        ids[i] = run > 0 ? (ids[i - 1] + 1) % (int64_t)bound : (int64_t)test_below(&seed, bound);
        run = run > 0 ? run - 1 : test_below(&seed, 12) == 0 ? test_below(&seed, 80) : 0;
    }
    return ids;
}

static void make_from_ids(random_plan *made, pexch_context *context, plan_kind kind, size_t scale,
                          uint64_t *seed)
{
    const size_t n_owned = 1 + scale / 2 + test_below(seed, scale),
                 total = n_owned * (size_t)test_size;
    const bool repeats = kind != REPARTITION || test_below(seed, 2);
    uint64_t own = test_seed(test_random(seed), (uint64_t)test_rank, 0);
    size_t n_wanted = !repeats ? n_owned : test_below(&own, 8) ? test_below(&own, 2 * scale) : 0;
    int64_t *owned = test_alloc(n_owned, sizeof *owned), *wanted = random_ids(own, n_wanted, total);
    for (size_t i = 0; i < n_owned; i++) {
        owned[i] = (int64_t)(n_owned - 1 - i) * test_size + test_rank;
        if (!repeats)
            wanted[i] = (int64_t)(n_owned * (size_t)test_rank + i);
    }
    if (kind == GHOSTS) {
        ASSERT_OK(
            pexch_plan_create_ghosts(context, "ghosts", n_owned, wanted, n_wanted, &made->plan));
    } else if (kind == IDS) {
        ASSERT_OK(
            pexch_plan_create_ids(context, "ids", owned, n_owned, wanted, n_wanted, &made->plan));
    } else if (kind == SHARED) {
        ASSERT_OK(pexch_plan_create_shared(context, "shared", wanted, n_wanted, &made->plan));
    } else {
        ASSERT_OK(pexch_plan_create_repartition(context, "repartition", owned, n_owned, wanted,
                                                n_wanted, &made->plan));
    }
    made->calls = kind == SHARED ? 1 << COMBINE : kind == REPARTITION ? MOVING_CALLS : HALO_CALLS;
    made->has_signs = kind != SHARED;
    made->lengths[0][0] = kind == SHARED        ? n_wanted
                          : kind == REPARTITION ? n_owned
                                                : n_owned + n_wanted;
    made->lengths[1][0] = n_wanted;
    free(owned);
    free(wanted);
}

static void make_matrix(random_plan *made, pexch_context *context, size_t scale, uint64_t *seed)
{
    const int64_t rows = (int64_t)scale * test_size;
    pexch_csr part = {rows,
                      rows,
                      (int64_t)scale * test_rank,
                      (int64_t)scale,
                      test_alloc(scale + 1, sizeof(int64_t)),
                      random_ids(test_random(seed) + (uint64_t)test_rank, scale, (size_t)rows),
                      test_alloc(scale, sizeof(double))};
    for (size_t row = 0; row <= scale; row++)
        part.row_start[row] = (int64_t)row;
    size_t n_ghosts;
    ASSERT_OK(
        pexch_plan_create_csr(context, "matrix", &part, part.columns, &n_ghosts, &made->plan));
    made->calls = HALO_CALLS;
    made->lengths[0][0] = scale + n_ghosts;
    free(part.row_start);
    free(part.columns);
    free(part.values);
}

/* Indices repeat within a side, and in half of the plans also across the two. */
static void make_lists(random_plan *made, pexch_context *context, size_t scale, uint64_t *seed)
{
    const uint64_t base = test_random(seed);
    const size_t shift = test_below(seed, 2) * scale;
    pexch_index_list *lists = test_alloc(2 * (size_t)test_size, sizeof *lists);
    for (int i = 0; i < 2 * test_size; i++) {
        const int peer = i % test_size, side = i / test_size;
        uint64_t pair = test_seed(base, (uint64_t)(side ? peer : test_rank),
                                  (uint64_t)(side ? test_rank : peer));
        const size_t count = test_below(&pair, 4) ? test_below(&pair, scale) : 0;
        pair += (uint64_t)side;
        int64_t *indices = random_ids(test_random(&pair), count, scale);
        bool *flips = test_below(&pair, 2) ? test_alloc(count + 1, sizeof *flips) : NULL;
        for (size_t k = 0; k < count; k++) {
            indices[k] += side * (int64_t)shift;
            if (flips)
                flips[k] = test_below(&pair, 2);
        }
        lists[i] = (pexch_index_list){peer, indices, flips, count};
    }
    ASSERT_OK(pexch_plan_create_lists(context, "lists", lists, (size_t)test_size, lists + test_size,
                                      (size_t)test_size, &made->plan));
    made->calls = HALO_CALLS | MOVING_CALLS;
    made->lengths[0][0] = made->lengths[1][0] = scale + shift;
    for (int i = 0; i < 2 * test_size; i++) {
        free((void *)lists[i].indices);
        free((void *)lists[i].flips);
    }
    free(lists);
}

random_plan make_random_plan(pexch_context *context, plan_kind kind, size_t scale, uint64_t *seed)
{
    random_plan made = {.has_signs = true, .n_blocks = {1, 1}};
    if (kind == GRID)
        make_grid(&made, context, scale, seed);
    else if (kind == TRANSPOSE)
        make_transpose(&made, context, scale, seed);
    else if (kind == LISTS)
        make_lists(&made, context, scale, seed);
    else if (kind == MATRIX)
        make_matrix(&made, context, scale, seed);
    else
        make_from_ids(&made, context, kind, scale, seed);
    return made;
}

pexch_status call_plan(pexch_plan *plan, plan_call call, const pexch_field *from,
                       const pexch_field *to, size_t n_fields, pexch_op op, pexch_request **request)
{
    switch (call) {
    case UPDATE:
        return pexch_plan_update(plan, from, n_fields, request);
    case ACCUMULATE:
        return pexch_plan_accumulate(plan, from, n_fields, op, request);
    case COMBINE:
        return pexch_plan_combine(plan, from, n_fields, op, request);
    case FORWARD:
        return pexch_plan_forward(plan, from, to, n_fields, request);
    case BACKWARD:
        return pexch_plan_backward(plan, to, from, n_fields, request);
    default:
        return pexch_plan_accumulate_backward(plan, to, from, n_fields, op, request);
    }
}
