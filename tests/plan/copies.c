/* Fields that skip sides, and combinations of all copies, on random grids. Every rank works out the
 * values of all blocks from their global indices. */
#include "grids.h"

#include <stdlib.h>
#include <string.h>

typedef enum call { UPDATE, ACCUMULATE, COMBINE, N_CALLS } call;

enum { N_FIELDS = 2, COMPONENTS = 2, ABSENT = -1 };

/* One field on all blocks. */
typedef struct variable {
    const layout *all;
    layout reach; /* with no ghosts on the sides that it skips */
    unsigned flags;
    int depth;
    int64_t *sums; /* by global entry */
} variable;

typedef struct entry {
    int64_t global; /* ABSENT if it takes no part */
    bool is_own, is_filled;
    int64_t value;
} entry;

static bool is_staggered(const variable *self, int axis)
{
    return self->flags & PEXCH_FIELD_STAGGERED(axis);
}

static size_t count_entries(const variable *self, int block)
{
    const pexch_block shape = layout_array(&self->all->grid, &self->all->blocks[block]);
    size_t count = 1;
    for (int axis = 0; axis < self->all->grid.dims; axis++)
        count *= shape.extent[axis] ? (size_t)shape.allocated[axis] + is_staggered(self, axis) : 0;
    return count;
}

static bool is_owned(const layout *all, const int64_t *place)
{
    pexch_block at = {.extent = {1, 1, 1, 1, 1, 1}};
    memcpy(at.start, place, sizeof at.start);
    int64_t cell[PEXCH_MAX_DIMS] = {0};
    return layout_source(all, &at, (int64_t[PEXCH_MAX_DIMS]){0}, 0, cell) != HOLE;
}

/* Whether a cell lies in the block, or among the ghosts that the field moves. */
static bool is_held(const variable *self, const pexch_block *block, const int64_t *offset,
                    bool *is_own)
{
    const pexch_grid *grid = &self->reach.grid;
    int n_outside = 0;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t below = -offset[axis], above = offset[axis] - block->extent[axis] + 1;
        if (below > grid->ghost_low[axis] || above > grid->ghost_high[axis] ||
            (self->depth > 0 && (below > self->depth || above > self->depth)))
            return false;
        n_outside += below > 0 || above > 0;
    }
    *is_own |= n_outside == 0;
    return n_outside <= 1 || !(grid->flags & PEXCH_GRID_FACES_ONLY);
}

static entry entry_at(const variable *self, int number, size_t index)
{
    const pexch_grid *grid = &self->all->grid;
    const pexch_block block = layout_array(grid, &self->all->blocks[number]);
    entry found = {.value = (int64_t)(test_seed((uint64_t)number, index, self->flags) % 1000) + 1};
    int64_t offset[PEXCH_MAX_DIMS] = {0}, rest = (int64_t)index, step = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t length = block.allocated[axis] + is_staggered(self, axis),
                      extent = grid->extent[axis];
        offset[axis] = rest % length - block.origin[axis];
        rest /= length;
        const int64_t place = block.start[axis] + offset[axis];
        found.global += step * (grid->periodic[axis] ? (place % extent + extent) % extent : place);
        step *= extent + 1;
    }
    bool is_in_array = false, is_live = false;
    const unsigned staggered = self->flags / PEXCH_FIELD_STAGGERED(0) % (1U << PEXCH_MAX_DIMS);
    for (unsigned sides = 0; sides <= staggered; sides++) {
        if (sides & ~staggered)
            continue;
        int64_t cell[PEXCH_MAX_DIMS] = {0}, place[PEXCH_MAX_DIMS] = {0};
        for (int axis = 0; axis < grid->dims; axis++) {
            cell[axis] = offset[axis] - (sides >> axis & 1);
            place[axis] = block.start[axis] + cell[axis];
        }
        const bool held = is_held(self, &block, cell, &found.is_own),
                   owned = is_owned(self->all, place);
        is_in_array |= held;
        is_live |= owned;
        found.is_filled |= held && owned;
    }
    found.global = is_in_array && is_live ? found.global : ABSENT;
    return found;
}

static variable variable_at_random(const layout *all, call what, uint64_t *dice)
{
    variable self = {
        .all = all, .reach = *all, .depth = test_below(dice, 4) ? 0 : 1 + (int)test_below(dice, 2)};
    self.flags = PEXCH_FIELD_DEPTH(self.depth) | (test_below(dice, 2) ? PEXCH_FIELD_PLANAR : 0);
    size_t n_global = 1;
    for (int axis = 0; axis < all->grid.dims; axis++) {
        const size_t skips = test_below(dice, what == COMBINE ? 12 : 5);
        const bool low = skips == 0 || skips == 2, high = skips == 1 || skips == 2;
        self.flags |=
            (low ? PEXCH_FIELD_SKIP_LOW(axis) : 0) | (high ? PEXCH_FIELD_SKIP_HIGH(axis) : 0) |
            (what != ACCUMULATE && test_below(dice, 3) == 0 ? PEXCH_FIELD_STAGGERED(axis) : 0);
        self.reach.grid.ghost_low[axis] *= !low;
        self.reach.grid.ghost_high[axis] *= !high;
        n_global *= (size_t)all->grid.extent[axis] + 1;
    }
    self.sums = test_alloc(n_global, sizeof *self.sums);
    for (int block = 0; block < all->n_blocks; block++)
        for (size_t i = 0; all->ranks[block] != HOLE && i < count_entries(&self, block); i++) {
            const entry copy = entry_at(&self, block, i);
            if (copy.global != ABSENT)
                self.sums[copy.global] += copy.value;
        }
    return self;
}

static int64_t value_of(const variable *self, call what, const entry *at, bool is_after)
{
    if (what == UPDATE)
        return at->is_own || (is_after && at->is_filled) ? -1 - at->global : at->value;
    const bool changes = is_after && at->global != ABSENT && (what == COMBINE || at->is_own);
    return changes ? self->sums[at->global] : at->value;
}

/* Sets the values from before the run, or compares them with those from after it. */
static void visit(const variable *self, call what, int block, const pexch_field *field,
                  bool compares)
{
    size_t n_wrong = 0;
    for (size_t i = 0; i < field->length; i++) {
        const entry at = entry_at(self, block, i);
        for (size_t k = 0; k < COMPONENTS; k++) {
            const size_t place =
                self->flags & PEXCH_FIELD_PLANAR ? k * field->length + i : i * COMPONENTS + k;
            const int64_t value = value_of(self, what, &at, compares) * (int64_t)(k + 1);
            if (compares)
                n_wrong += !model_holds(field, place, value);
            else
                model_store(field, place, value);
        }
    }
    ASSERT(n_wrong == 0, "call %d, flags %#x: %zu values of block %d are wrong", what, self->flags,
           n_wrong, block);
}

static pexch_status run(pexch_plan *plan, call what, const pexch_field *fields, bool starts)
{
    pexch_request *request = NULL, **result = starts ? &request : NULL;
    const pexch_status status =
        what == UPDATE ? pexch_plan_update(plan, fields, N_FIELDS, result)
                       : (what == COMBINE ? pexch_plan_combine : pexch_plan_accumulate)(
                             plan, fields, N_FIELDS, PEXCH_SUM, result);
    return status == PEXCH_OK ? pexch_wait(&request) : status;
}

/* If all copies of a sum that rounds have the same bits, their maximum changes none. */
static void check_same_bits(pexch_plan *plan, pexch_field *fields, size_t count, uint64_t seed)
{
    double *sums[MODEL_MAX_BLOCKS * N_FIELDS];
    for (size_t i = 0; i < count; i++) {
        fields[i].type = PEXCH_DOUBLE;
        for (size_t k = 0; k < fields[i].length * COMPONENTS; k++)
            ((double *)fields[i].data)[k] = (double)test_random(&seed) / 3e18 - 3;
    }
    ASSERT_OK(run(plan, COMBINE, fields, false));
    for (size_t i = 0; i < count; i++) {
        const size_t bytes = fields[i].length * COMPONENTS * sizeof(double);
        sums[i] = memcpy(test_alloc(bytes, 1), fields[i].data, bytes);
    }
    ASSERT_OK(pexch_plan_combine(plan, fields, N_FIELDS, PEXCH_MAX, NULL));
    for (size_t i = 0; i < count; i++) {
        ASSERT(memcmp(sums[i], fields[i].data, fields[i].length * COMPONENTS * sizeof(double)) == 0,
               "copies differ");
        free(sums[i]);
    }
}

static void check_call(pexch_plan *plan, const layout *all, call what, uint64_t *dice)
{
    variable variables[N_FIELDS];
    pexch_field fields[MODEL_MAX_BLOCKS * N_FIELDS];
    int blocks[MODEL_MAX_BLOCKS];
    size_t count = 0;
    for (int i = 0; i < N_FIELDS; i++)
        variables[i] = variable_at_random(all, what, dice);
    for (int block = 0; block < all->n_blocks; block++) {
        for (int i = 0; all->ranks[block] == test_rank && i < N_FIELDS; i++, count++) {
            const size_t length = count_entries(&variables[i], block);
            blocks[count / N_FIELDS] = block;
            fields[count] = (pexch_field){test_alloc(length * COMPONENTS, sizeof(double)),
                                          i ? PEXCH_INT32 : PEXCH_DOUBLE,
                                          variables[i].flags,
                                          COMPONENTS,
                                          0,
                                          length};
        }
    }
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++)
            visit(&variables[i % N_FIELDS], what, blocks[i / N_FIELDS], &fields[i], false);
        ASSERT_OK(run(plan, what, fields, (round + test_rank) % 2));
        for (size_t i = 0; i < count; i++)
            visit(&variables[i % N_FIELDS], what, blocks[i / N_FIELDS], &fields[i], true);
    }
    if (what == COMBINE)
        check_same_bits(plan, fields, count, test_seed(*dice, (uint64_t)test_rank, 0));
    for (size_t i = 0; i < count; i++)
        free(fields[i].data);
    for (int i = 0; i < N_FIELDS; i++)
        free(variables[i].sums);
}

/* Arrays keep room for all their ghosts, as a face beyond a hole may bound an owned cell. */
START_TEST(random_grids_follow_their_global_indices)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int seed = 0; seed < test_scaled(15); seed++) {
        test_note("seed %d", seed);
        uint64_t dice = test_seed((uint64_t)seed, (uint64_t)_i, (uint64_t)test_size);
        layout all;
        do
            all = layout_at_random(&dice);
        while (all.grid.dims > 3);
        for (int block = 0; block < all.n_blocks; block++)
            for (int axis = 0; axis < all.grid.dims; axis++) {
                pexch_block *shape = &all.blocks[block];
                shape->origin[axis] = all.grid.ghost_low[axis] + block % 2;
                shape->allocated[axis] = shape->origin[axis] + shape->extent[axis] +
                                         all.grid.ghost_high[axis] + block % 3;
            }
        pexch_plan *plan = layout_plan(context, &all);
        for (call what = UPDATE; what < N_CALLS; what++)
            check_call(plan, &all, what, &dice);
        pexch_plan_destroy(plan);
    }
    pexch_context_destroy(context);
}
END_TEST

enum { WIDTH = 100, ROWS = 2, N_CELLS = (WIDTH + 2) * (ROWS + 2) };

static pexch_plan *ring_of_strips(pexch_context *context)
{
    const pexch_grid grid = {2,      0,      {WIDTH, (int64_t)ROWS * test_size},
                             {1, 1}, {1, 1}, {true, true}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(
        context, "strips", &grid,
        &(pexch_block){.start = {0, (int64_t)ROWS * test_rank}, .extent = {WIDTH, ROWS}}, 1,
        &plan));
    return plan;
}

START_TEST(skipped_ghosts_cost_no_bytes)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_plan *plan = ring_of_strips(context);
    double values[N_CELLS] = {0};
    pexch_field field = model_doubles(values);
    field.flags = PEXCH_FIELD_SKIP_LOW(1) | PEXCH_FIELD_SKIP_LOW(0) | PEXCH_FIELD_SKIP_HIGH(0);
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(pexch_context_reset_stats(context));
        ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    }
    pexch_stats stats;
    ASSERT_OK(pexch_plan_stats(plan, &stats));
    ck_assert_uint_eq(stats.self_bytes + stats.shm_bytes + stats.mpi_bytes, WIDTH * sizeof(double));
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* Both lists of flags have run before, and a rank has copies of its own to make. */
START_TEST(ranks_that_skip_other_sides_are_told_and_write_nothing)
{
    static const unsigned flags[] = {PEXCH_FIELD_SKIP_LOW(1), PEXCH_FIELD_SKIP_HIGH(1)};
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_plan *plan = ring_of_strips(context);
    double values[N_CELLS] = {0};
    pexch_field field = model_doubles(values);
    for (int round = 0; round < 4; round++) {
        field.flags = flags[round % 2];
        ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    }
    test_fill(values, sizeof values, (uint64_t)test_rank);
    field.flags = flags[test_rank == 0];
    const pexch_status status = pexch_plan_update(plan, &field, 1, NULL);
    if (test_size > 1 && (test_rank <= 1 || test_rank == test_size - 1)) {
        ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "skip_low(1)", "skip_high(1)");
        ck_assert(test_holds(values, sizeof values, (uint64_t)test_rank));
    } else {
        ASSERT_OK(status);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_side_must_be_one_of_a_grid)
{
    pexch_context *context = test_context("%s", "");
    pexch_plan *grid = ring_of_strips(context), *ring = model_ring(context);
    double values[N_CELLS] = {0};
    pexch_field field = model_doubles(values);
    ASSERT_ERROR(pexch_plan_combine(ring, &field, 1, PEXCH_SUM, NULL), PEXCH_ERR_ARGUMENT,
                 "wrong kind");
    ASSERT_ERROR(pexch_plan_accumulate_backward(grid, &field, &field, 1, PEXCH_SUM, NULL),
                 PEXCH_ERR_ARGUMENT, "wrong kind");
    field.flags = PEXCH_FIELD_SKIP_HIGH(0);
    ASSERT_ERROR(pexch_plan_update(ring, &field, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "PEXCH_FIELD_SKIP_HIGH", "pexch_plan_create_grid");
    field.flags = PEXCH_FIELD_SKIP_LOW(2);
    ASSERT_ERROR(pexch_plan_update(grid, &field, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "skips a side on axis 2");
    field.flags = PEXCH_FIELD_SKIP_LOW(6);
    ASSERT_ERROR(pexch_plan_update(grid, &field, 1, NULL), PEXCH_ERR_ARGUMENT, "unknown flags");
    pexch_plan_destroy(ring);
    pexch_plan_destroy(grid);
    pexch_context_destroy(context);
}
END_TEST

/* Rank r wants every id from r on, so id i has a copy on the ranks up to i. Its own ids are among
 * them, at other indices. */
START_TEST(accumulating_backward_adds_every_copy)
{
    enum { EACH = 70 };
    pexch_context *context = test_context("%s", test_links[_i]);
    const size_t n_to = (size_t)(EACH * test_size - test_rank);
    int64_t from_ids[EACH], *to_ids = test_alloc(n_to, sizeof *to_ids),
                            *work = test_alloc(n_to + EACH, sizeof *work);
    for (size_t i = 0; i < n_to; i++)
        to_ids[i] = test_rank + (int64_t)i;
    for (int i = 0; i < EACH; i++)
        from_ids[i] = (int64_t)i * test_size + test_rank;
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_repartition(context, NULL, from_ids, EACH, to_ids, n_to, &plan));
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < n_to; i++)
            work[EACH + i] = 1000 * to_ids[i] + round;
        for (int i = 0; i < EACH; i++)
            work[i] = 7;
        const pexch_field from = {work, PEXCH_INT64, .components = 1},
                          to = {work + EACH, PEXCH_INT64, .components = 1};
        pexch_request *request = NULL;
        ASSERT_OK(pexch_plan_accumulate_backward(plan, &to, &from, 1, PEXCH_SUM,
                                                 round == 1 ? &request : NULL));
        ASSERT_OK(pexch_wait(&request));
        for (int i = 0; i < EACH; i++) {
            const int64_t n_copies = from_ids[i] < test_size ? from_ids[i] + 1 : test_size;
            ASSERT(work[i] == 7 + n_copies * (1000 * from_ids[i] + round), "entry %d is wrong", i);
        }
        for (size_t i = 0; i < n_to; i++)
            ASSERT(work[EACH + i] == 1000 * to_ids[i] + round, "entry %zu of to has changed", i);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    free(to_ids);
    free(work);
}
END_TEST

/* On one rank there is no message, and all copies are local. */
START_TEST(a_repeated_combination_keeps_combining)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    const pexch_grid grid = {1, 0, {4 * test_size}, {1}, {1}, {true}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(
        context, NULL, &grid, &(pexch_block){.start = {4 * test_rank}, .extent = {4}}, 1, &plan));
    for (int round = 0; round < 4; round++) {
        int32_t planes[2][6] = {{1, 2, 3, 4, 5, 6}, {10, 20, 30, 40, 50, 60}};
        const int32_t expected[2][6] = {{6, 8, 3, 4, 6, 8}, {60, 80, 30, 40, 60, 80}};
        ASSERT_OK(pexch_plan_combine(
            plan, &(pexch_field){planes, PEXCH_INT32, PEXCH_FIELD_PLANAR, 2, 0, 0}, 1, PEXCH_SUM,
            NULL));
        ASSERT(memcmp(planes, expected, sizeof planes) == 0, "round %d is wrong", round);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    _Static_assert(TEST_LINK_SHM == 0 && TEST_LINK_MPI == 1,
                   "the first two links are the two routes");
    test_add_loop(random_grids_follow_their_global_indices, 2);
    test_add_loop(skipped_ghosts_cost_no_bytes, 2);
    test_add_loop(ranks_that_skip_other_sides_are_told_and_write_nothing, 2);
    test_add_loop(a_repeated_combination_keeps_combining, 2);
    test_add(a_side_must_be_one_of_a_grid);
    test_add_loop(accumulating_backward_adds_every_copy, TEST_N_LINKS);
    return test_main(argc, argv, "1 2 3 4 5 6");
}
