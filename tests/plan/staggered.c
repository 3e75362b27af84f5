/* Staggered, shallow, planar and plain fields in one update. Each block gives its entries values of
 * its own, on the faces that it shares too, so a ghost shows which block filled it. */
#include "grids.h"

#include <stdlib.h>

enum { MAX_FIELDS = 5, UNTOUCHED = 0 };

/* One field's array on one block. */
typedef struct array {
    const layout *all;
    int block, number, depth;
    pexch_field field;
    pexch_block shape; /* counts entries, not cells */
    size_t length, entry_step, component_step, n_values;
} array;

static bool is_staggered(const array *self, int axis)
{
    return self->field.flags & PEXCH_FIELD_STAGGERED(axis);
}

/* What a block's entry at this offset from its first holds before the update. */
static int64_t value_at(const array *self, int block, const int64_t *offset, size_t component)
{
    uint64_t seed = test_seed((uint64_t)block, (uint64_t)self->number, component);
    for (int axis = 0; axis < self->all->grid.dims; axis++)
        seed = test_seed(seed, (uint64_t)offset[axis], 0);
    return (int64_t)(seed % 1000003) + 1;
}

/* Returns whether the entry belongs to one of the block's own cells. */
static bool find_offset(const array *self, size_t index, int64_t *offset)
{
    bool own = true;
    int64_t rest = (int64_t)index;
    for (int axis = 0; axis < self->all->grid.dims; rest /= self->shape.allocated[axis++]) {
        offset[axis] = rest % self->shape.allocated[axis] - self->shape.origin[axis];
        own &= offset[axis] >= 0 && offset[axis] < self->shape.extent[axis];
    }
    return own;
}

/* Bit i of sides says that the entry is the high face of the cell on axis i. Returns the block that
 * owns that ghost cell, and in theirs the entry's offset there. */
static int find_source(const array *self, const int64_t *offset, unsigned sides, int64_t *theirs)
{
    const layout *all = self->all;
    int64_t ghost[PEXCH_MAX_DIMS] = {0};
    for (int axis = 0; axis < all->grid.dims; axis++) {
        if (sides >> axis & 1 && !is_staggered(self, axis))
            return HOLE;
        ghost[axis] = offset[axis] - (sides >> axis & 1);
    }
    const int source = layout_source(all, &all->blocks[self->block], ghost, self->depth, theirs);
    for (int axis = 0; source != HOLE && axis < all->grid.dims; axis++)
        theirs[axis] += (sides >> axis & 1) - all->blocks[source].start[axis];
    return source;
}

static size_t position_of(const array *self, size_t index, size_t component)
{
    return index * self->entry_step + component * self->component_step;
}

static bool holds_entry_of(const array *self, size_t index, int block, const int64_t *offset)
{
    for (size_t c = 0; c < self->field.components; c++)
        if (!model_holds(&self->field, position_of(self, index, c),
                         value_at(self, block, offset, c)))
            return false;
    return true;
}

/* A face between the ghost cells of two blocks may come from either. */
static bool is_right(const array *self, size_t index)
{
    int64_t offset[PEXCH_MAX_DIMS] = {0}, theirs[PEXCH_MAX_DIMS] = {0};
    const bool own = find_offset(self, index, offset);
    bool is_filled = false;
    for (unsigned sides = 0; !own && sides < 1U << self->all->grid.dims; sides++) {
        const int source = find_source(self, offset, sides, theirs);
        if (source != HOLE && holds_entry_of(self, index, source, theirs))
            return true;
        is_filled |= source != HOLE;
    }
    return !is_filled && holds_entry_of(self, index, self->block, offset);
}

/* Clears each entry once it is checked, so that only what lies between entries is left. */
static void check_and_free(const array *self)
{
    for (size_t index = 0; index < self->length; index++) {
        ASSERT(is_right(self, index), "field %d (flags 0x%x), block %d: entry %zu is wrong",
               self->number, self->field.flags, self->block, index);
        for (size_t c = 0; c < self->field.components; c++)
            model_store(&self->field, position_of(self, index, c), UNTOUCHED);
    }
    for (size_t at = 0; at < self->n_values; at++)
        ASSERT(model_holds(&self->field, at, UNTOUCHED), "field %d, block %d: gap %zu was written",
               self->number, self->block, at);
    free(self->field.data);
}

static void allocate(array *self, uint64_t *own)
{
    const pexch_grid *grid = &self->all->grid;
    pexch_field *field = &self->field;
    self->shape = layout_array(grid, &self->all->blocks[self->block]);
    self->length = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        self->shape.allocated[axis] += is_staggered(self, axis);
        self->length *= self->shape.extent[axis] ? (size_t)self->shape.allocated[axis] : 0;
        self->shape.extent[axis] += is_staggered(self, axis);
    }
    const bool planar = field->flags & PEXCH_FIELD_PLANAR;
    const size_t gap = test_below(own, 4) ? 0 : 3;
    const size_t stride = (planar ? self->length : field->components) + gap;
    self->entry_step = planar ? 1 : stride;
    self->component_step = planar ? stride : 1;
    self->n_values = self->length ? stride * (planar ? field->components : self->length) : 0;
    field->stride = gap || test_below(own, 2) ? stride : 0;
    field->length = test_below(own, 2) ? self->length : 0;
    field->data = self->length ? test_alloc(self->n_values, model_type_size(field->type)) : NULL;
}

static void fill(const array *self)
{
    int64_t offset[PEXCH_MAX_DIMS] = {0};
    for (size_t index = 0; index < self->length; index++) {
        find_offset(self, index, offset);
        for (size_t c = 0; c < self->field.components; c++)
            model_store(&self->field, position_of(self, index, c),
                        value_at(self, self->block, offset, c));
    }
}

/* Collective. kinds have the type, flags and components of each field. */
static void check_update(pexch_plan *plan, const layout *all, const pexch_field *kinds,
                         int n_fields, uint64_t own)
{
    array *arrays = test_alloc((size_t)all->n_blocks * (size_t)n_fields, sizeof *arrays);
    pexch_field fields[MODEL_MAX_BLOCKS * MAX_FIELDS];
    size_t count = 0;
    for (int block = 0; block < all->n_blocks; block++)
        for (int f = 0; all->ranks[block] == test_rank && f < n_fields; f++, count++) {
            arrays[count] = (array){.all = all,
                                    .block = block,
                                    .number = f,
                                    .depth = (int)(kinds[f].flags / PEXCH_FIELD_DEPTH(1)),
                                    .field = kinds[f]};
            allocate(&arrays[count], &own);
            fill(&arrays[count]);
            fields[count] = arrays[count].field;
        }
    pexch_request *request = NULL;
    ASSERT_OK(
        pexch_plan_update(plan, fields, (size_t)n_fields, test_below(&own, 2) ? &request : NULL));
    test_fill(fields, count * sizeof *fields, own); /* the list is not lent, only its data */
    ASSERT_OK(pexch_wait(&request));
    for (size_t i = 0; i < count; i++)
        check_and_free(&arrays[i]);
    free(arrays);
}

static pexch_field random_kind(int dims, uint64_t *random)
{
    pexch_field kind = {.type = (pexch_type)(PEXCH_LONG_DOUBLE - test_below(random, 7))};
    kind.components = test_below(random, 2) ? 1 : 2 + test_below(random, 2);
    kind.flags = test_below(random, 3) ? 0 : PEXCH_FIELD_PLANAR;
    kind.flags |= PEXCH_FIELD_DEPTH(test_below(random, 2) ? 0 : 1 + test_below(random, 3));
    for (int axis = 0; axis < dims; axis++)
        kind.flags |= test_below(random, 3) ? 0 : PEXCH_FIELD_STAGGERED(axis);
    return kind;
}

START_TEST(mixed_fields_on_random_grids)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int round = 0; round < test_scaled(test_size == 2 ? 30 : 6); round++) {
        uint64_t random = test_seed((uint64_t)round, (uint64_t)_i, (uint64_t)test_size + 100);
        const layout all = layout_at_random(&random);
        pexch_plan *plan = layout_plan(context, &all);
        /* The second update finds what the first left in the plan. */
        for (int update = 0; update < 2; update++) {
            test_note("round %d, update %d", round, update);
            pexch_field kinds[MAX_FIELDS];
            const int n_fields = 1 + (int)test_below(&random, MAX_FIELDS);
            for (int f = 0; f < n_fields; f++)
                kinds[f] = random_kind(all.grid.dims, &random);
            check_update(plan, &all, kinds, n_fields, test_seed(random, (uint64_t)test_rank, 0));
        }
        pexch_plan_destroy(plan);
    }
    pexch_context_destroy(context);
}
END_TEST

static const pexch_field solver_kinds[MAX_FIELDS] = {
    {.type = PEXCH_DOUBLE, .components = 1},
    {.type = PEXCH_DOUBLE, .components = 1, .flags = PEXCH_FIELD_STAGGERED(0)},
    {.type = PEXCH_FLOAT, .components = 1, .flags = PEXCH_FIELD_STAGGERED(1)},
    {.type = PEXCH_DOUBLE, .components = 1, .flags = PEXCH_FIELD_DEPTH(1)},
    {.type = PEXCH_DOUBLE, .components = 3, .flags = PEXCH_FIELD_PLANAR}};

/* A ring of strips of 4 rows between two walls, with 2 ghost layers. */
static layout strips(int64_t columns)
{
    layout all = {.grid = {2, 0, {columns, 4 * (int64_t)test_size}, {2, 2}, {2, 2}, {false, true}},
                  .n_blocks = test_size};
    for (int rank = 0; rank < test_size; rank++) {
        all.blocks[rank] = (pexch_block){.start = {0, 4 * (int64_t)rank}, .extent = {columns, 4}};
        all.ranks[rank] = rank;
    }
    return all;
}

START_TEST(all_layouts_share_one_message)
{
    enum { COLUMNS = 20 };
    pexch_context *context = test_context("%s", test_links[_i]);
    const layout all = strips(COLUMNS);
    pexch_plan *plan = layout_plan(context, &all);
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(pexch_context_reset_stats(context));
        check_update(plan, &all, solver_kinds, MAX_FIELDS, (uint64_t)test_rank);
    }
    pexch_stats stats;
    ASSERT_OK(pexch_plan_stats(plan, &stats));
    ck_assert_uint_eq(stats.shm_messages + stats.mpi_messages,
                      test_size > 2 ? 2 : (unsigned)test_size - 1);
    const uint64_t side_bytes =
        sizeof(double) * (2 * COLUMNS + 2 * (COLUMNS + 1) + COLUMNS + 3 * 2 * COLUMNS) +
        sizeof(float) * 2 * COLUMNS;
    ck_assert_uint_eq(stats.self_bytes, test_size == 1 ? 2 * side_bytes : 0);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(long_messages_on_threads)
{
    pexch_context *context = test_context("threads=3,shm=%s", _i ? "off" : "auto");
    const layout all = strips(test_size <= 2 ? 9000 : 300);
    pexch_plan *plan = layout_plan(context, &all);
    check_update(plan, &all, solver_kinds, MAX_FIELDS, (uint64_t)test_rank);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* The last rank's array ends with its own faces, although its block names no padding. */
START_TEST(an_array_may_end_at_a_wall)
{
    const pexch_grid grid = {1, 0, {3 * (int64_t)test_size}, {0}, {2}, {false}};
    const pexch_block block = {.start = {3 * (int64_t)test_rank}, .extent = {3}};
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(context, NULL, &grid, &block, 1, &plan));
    const int length = test_rank == test_size - 1 ? 4 : 6;
    double x[6];
    for (int i = 0; i < 6; i++)
        x[i] = i < 4 ? 3 * test_rank + i : -1;
    const pexch_field field = {x, PEXCH_DOUBLE, PEXCH_FIELD_STAGGERED(0), 1, 0, (size_t)length};
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    for (int i = 0; i < 6; i++)
        ASSERT(x[i] == (i < length ? 3 * test_rank + i : -1), "face %d is %g", i, x[i]);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

void add_staggered_tests(void)
{
    test_add_loop(mixed_fields_on_random_grids, TEST_N_LINKS);
    test_add_loop(all_layouts_share_one_message, TEST_LINK_NODES_OF_2 + 1);
    test_add_loop(long_messages_on_threads, 2);
    test_add(an_array_may_end_at_a_wall);
}
