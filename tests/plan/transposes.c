/* Transposes of random layouts against the cells' numbers in the grid, and their refusals. */
#include "support/layout.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 3, UNTOUCHED = 0xee };

typedef struct arrays {
    test_layout layout;
    pexch_field fields[MOST_LAYOUT_BLOCKS * MOST_FIELDS];
    size_t n_fields;
} arrays;

static size_t value_size(const pexch_field *field)
{
    return field->type == PEXCH_BYTE ? 1 : field->type == PEXCH_FLOAT ? 4 : 8;
}

static size_t array_bytes(const pexch_field *field)
{
    const bool has_gaps = field->stride > 0 && !field->flags;
    return field->length * (has_gaps ? field->stride : field->components) * value_size(field);
}

static void allocate(arrays *side, const pexch_field *kinds, size_t n_fields, uint64_t *own_dice)
{
    side->n_fields = n_fields;
    for (size_t i = 0; i < side->layout.layout.n_blocks * n_fields; i++) {
        pexch_field *field = &side->fields[i];
        *field = kinds[i % n_fields];
        field->length = test_array_length(&side->layout, i / n_fields);
        if (!field->flags && test_below(own_dice, 4) == 0)
            field->stride = field->components + 1;
        field->data = test_alloc(array_bytes(field), 1);
    }
}

/* What an array holds once it has the cells that other has too; or all its cells. */
static void write_cells(const arrays *side, size_t i, const arrays *other, uint64_t seed,
                        unsigned char *data)
{
    const pexch_field *field = &side->fields[i];
    ASSERT(side->n_fields > 0, "there are no fields");
    const size_t stride = field->stride ? field->stride : field->components;
    memset(data, other ? UNTOUCHED : 0, array_bytes(field));
    for (size_t entry = 0; entry < field->length; entry++) {
        const int64_t cell =
            test_cell_at(&side->layout, i / side->n_fields, entry, other ? &other->layout : NULL);
        for (size_t c = 0; cell >= 0 && c < field->components; c++) {
            const size_t place = field->flags ? c * field->length + entry : entry * stride + c;
            const uint64_t value = test_seed(seed, (uint64_t)cell, i % side->n_fields * 16 + c);
            memcpy(data + place * value_size(field), &value, value_size(field));
        }
    }
}

static void run_and_check(pexch_plan *plan, arrays *sides, int from, uint64_t seed, bool blocks)
{
    const arrays *source = &sides[from], *target = &sides[1 - from];
    const size_t n_fields = source->n_fields;
    for (size_t i = 0; i < source->layout.layout.n_blocks * n_fields; i++)
        write_cells(source, i, NULL, seed, source->fields[i].data);
    for (size_t i = 0; i < target->layout.layout.n_blocks * n_fields; i++)
        memset(target->fields[i].data, UNTOUCHED, array_bytes(&target->fields[i]));
    pexch_request *request = NULL;
    ASSERT_OK((from == 0 ? pexch_plan_forward : pexch_plan_backward)(
        plan, source->fields, target->fields, n_fields, blocks ? NULL : &request));
    ASSERT_OK(pexch_wait(&request));
    for (size_t i = 0; i < target->layout.layout.n_blocks * n_fields; i++) {
        unsigned char *expected = test_alloc(array_bytes(&target->fields[i]), 1);
        write_cells(target, i, source, seed, expected);
        ASSERT(memcmp(expected, target->fields[i].data, array_bytes(&target->fields[i])) == 0,
               "field %zu of block %zu is wrong going %s", i % n_fields, i / n_fields,
               from == 0 ? "forward" : "backward");
        free(expected);
    }
}

static void transpose_randomly(pexch_context *context, uint64_t seed, size_t most_cells)
{
    static const pexch_type types[] = {PEXCH_BYTE, PEXCH_FLOAT, PEXCH_DOUBLE, PEXCH_DOUBLE};
    uint64_t dice = seed, own_dice = test_seed(seed, (uint64_t)test_rank, 1);
    test_note("seed %llu, up to %zu cells", (unsigned long long)seed, most_cells);
    const pexch_grid grid = test_random_grid(&dice, most_cells);
    pexch_field kinds[MOST_FIELDS];
    const size_t n_fields = 1 + test_below(&dice, MOST_FIELDS);
    for (size_t i = 0; i < n_fields; i++) {
        kinds[i] = (pexch_field){.type = types[test_below(&dice, TEST_COUNT(types))]};
        kinds[i].components = test_below(&dice, 2) ? 1 : 2 + test_below(&dice, 2);
        kinds[i].flags = test_below(&dice, 4) ? 0 : PEXCH_FIELD_PLANAR;
    }
    arrays *sides = test_alloc(2, sizeof *sides);
    for (int i = 0; i < 2; i++) {
        test_random_layout(&dice, &grid, &sides[i].layout);
        allocate(&sides[i], kinds, n_fields, &own_dice);
    }
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_transpose(context, "random", &grid, &sides[0].layout.layout,
                                          &sides[1].layout.layout, &plan));
    for (int run = 0; run < 3; run++)
        run_and_check(plan, sides, run % 2, test_random(&dice), test_below(&own_dice, 3) > 0);
    pexch_plan_destroy(plan);
    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side].layout.layout.n_blocks * n_fields; i++)
            free(sides[side].fields[i].data);
    free(sides);
}

START_TEST(every_cell_arrives)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int round = 0; round < test_scaled(test_size == 2 ? 60 : 15); round++)
        transpose_randomly(context, test_seed((uint64_t)_i, (uint64_t)round, 0), 1500);
    pexch_context_destroy(context);
}
END_TEST

/* A small window makes streaming a must, and the default one a matter of speed. */
START_TEST(long_messages_arrive_in_pieces)
{
    const bool has_window = _i < TEST_N_LINKS;
    pexch_context *context = has_window ? test_context("%s,max_in_flight=64k", test_links[_i])
                                        : test_context("threads=%d", _i - TEST_N_LINKS + 1);
    for (int round = 0; round < test_scaled(test_size == 2 ? 4 : 2); round++)
        transpose_randomly(context, test_seed((uint64_t)_i, (uint64_t)round, 1),
                           has_window ? 20000 : 120000);
    pexch_context_destroy(context);
}
END_TEST

static const pexch_grid cube = {.dims = 3, .extent = {12, 10, 9}};

START_TEST(a_split_has_the_parts_asked_for)
{
    pexch_block block;
    ASSERT_OK(pexch_grid_split_into(&cube, (int[]){1, 2, 3}, 6, 3, &block));
    const pexch_block second_row = {.start = {0, 5, 3}, .extent = {12, 5, 3}};
    ASSERT(memcmp(&block, &second_row, sizeof block) == 0, "rank 3 has another block");
    ASSERT_OK(pexch_grid_split_into(&cube, (int[]){0, 1, 3}, 12, 11, &block));
    const pexch_block last = {.start = {9, 0, 6}, .extent = {3, 10, 3}};
    ASSERT(memcmp(&block, &last, sizeof block) == 0, "rank 11 has another block");
    ASSERT_ERROR(pexch_grid_split_into(&cube, (int[]){1, 0, 4}, 6, 0, &block), PEXCH_ERR_ARGUMENT,
                 "1 x 0 x 4", "6 blocks");
    ASSERT_ERROR(pexch_grid_split_into(&cube, (int[]){1, 2, 2}, 8, 0, &block), PEXCH_ERR_ARGUMENT,
                 "1 x 2 x 2", "8 blocks");
    ASSERT_ERROR(pexch_grid_split_into(&cube, (int[]){-1, 0, 0}, 2, 0, &block), PEXCH_ERR_ARGUMENT,
                 "-1 x 0 x 0");
    ASSERT_ERROR(pexch_grid_split_into(&cube, NULL, 2, 0, &block), PEXCH_ERR_ARGUMENT, "parts");
}
END_TEST

static void assert_refused(pexch_context *context, const pexch_layout *good,
                           const pexch_layout *bad, const char *cause)
{
    const pexch_layout *own = test_rank == test_size - 1 ? bad : good;
    pexch_plan *plan;
    ASSERT_ERROR(pexch_plan_create_transpose(context, "t", &cube, own, good, &plan),
                 PEXCH_ERR_ARGUMENT, bad ? "in from, " : "from", cause);
    ASSERT_ERROR(pexch_plan_create_transpose(context, "t", &cube, good, own, &plan),
                 PEXCH_ERR_ARGUMENT, bad ? "in to, " : "to", cause);
    ASSERT(!plan, "a refused plan was made");
}

START_TEST(one_ranks_bad_layout_is_an_error_on_all)
{
    pexch_context *context = test_context("%s", "");
    pexch_block blocks[2] = {[1] = {.extent = {1, 1, 1}, .start = {11, 9, 8}}};
    ASSERT_OK(pexch_grid_split(&cube, test_size, test_rank, &blocks[0]));
    const pexch_layout good = {blocks, 1, {0}};
    const pexch_block outside = {.start = {1}, .extent = {12, 1, 1}};
    assert_refused(context, &good, &(pexch_layout){blocks, 2, {0}}, "overlaps block");
    assert_refused(context, &good, &(pexch_layout){blocks, 1, {1, 1, 0}}, "axis 1 twice");
    assert_refused(context, &good, &(pexch_layout){blocks, 1, {0, 1, 3}}, "order[2] is 3");
    assert_refused(context, &good, &(pexch_layout){&outside, 1, {0}}, "leaves the grid on axis 0");
    assert_refused(context, &good, &(pexch_layout){NULL, 1, {0}}, "blocks");
    assert_refused(context, &good, NULL, "NULL");
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_plan_runs_only_as_its_kind)
{
    pexch_context *context = test_context("%s", "");
    pexch_block block;
    ASSERT_OK(pexch_grid_split(&cube, test_size, test_rank, &block));
    const pexch_layout layout = {&block, 1, {0}};
    pexch_plan *transpose, *halo;
    ASSERT_OK(pexch_plan_create_transpose(context, "t", &cube, &layout, &layout, &transpose));
    ASSERT_OK(pexch_plan_create_grid(context, "h", &cube, &block, 1, &halo));
    static double values[2][12 * 10 * 9];
    const pexch_field from = {.data = values[0], .type = PEXCH_DOUBLE, .components = 1};
    pexch_field to = {.data = values[1], .type = PEXCH_DOUBLE, .components = 1};
    ASSERT_ERROR(pexch_plan_update(transpose, &from, 1, NULL), PEXCH_ERR_ARGUMENT, "wrong kind",
                 "pexch_plan_forward");
    ASSERT_ERROR(pexch_plan_forward(halo, &from, &to, 1, NULL), PEXCH_ERR_ARGUMENT, "wrong kind",
                 "pexch_plan_update");
    to.length = 5;
    ASSERT_ERROR(pexch_plan_forward(transpose, &from, &to, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "length of 5");
    to.length = 0;
    ASSERT_OK(pexch_plan_forward(transpose, &from, &to, 1, NULL));
    pexch_plan_destroy(transpose);
    pexch_plan_destroy(halo);
    pexch_context_destroy(context);
}
END_TEST

/* Tiles of the single cell's size would number 10^11. */
START_TEST(a_vast_block_meets_a_tiny_one)
{
    pexch_context *context = test_context("%s", "");
    const pexch_grid vast = {.dims = 3, .extent = {10000, 10000, 10000}};
    const pexch_block cell = {.start = {7}, .extent = {1, 1, 1}};
    const pexch_block whole = {.extent = {10000, 10000, 10000}};
    const pexch_layout from = {&cell, test_rank == 0, {0}};
    const pexch_layout to = {&whole, test_rank == test_size - 1, {0}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_transpose(context, "vast", &vast, &from, &to, &plan));
    int32_t value = 42, start[8] = {0};
    ASSERT_OK(pexch_plan_forward(
        plan, &(pexch_field){.data = &value, .type = PEXCH_INT32, .components = 1},
        &(pexch_field){.data = start, .type = PEXCH_INT32, .components = 1}, 1, NULL));
    ASSERT(start[7] == (to.n_blocks ? 42 : 0), "the cell holds %d", start[7]);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(every_cell_arrives, TEST_N_LINKS);
    test_add_loop(long_messages_arrive_in_pieces, TEST_N_LINKS + 2);
    test_add(a_split_has_the_parts_asked_for);
    test_add(one_ranks_bad_layout_is_an_error_on_all);
    test_add(a_plan_runs_only_as_its_kind);
    test_add(a_vast_block_meets_a_tiny_one);
    return test_main(argc, argv, "1 2 5");
}
