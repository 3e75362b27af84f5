/* Bad arguments and ranks that disagree. The last rank is the one at fault. */
#include "model.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

static bool at_fault(void)
{
    return test_rank == test_size - 1;
}

static void assert_ring_works(pexch_plan *plan)
{
    double x[] = {test_rank, -1};
    const pexch_field field = model_doubles(x);
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    ASSERT(x[1] == (test_rank + test_size - 1) % test_size, "got %g", x[1]);
}

START_TEST(lists_that_disagree_name_the_pair)
{
    static const size_t counts[][2] = {{5, 4}, {5, 0}, {0, 4}};
    const int64_t indices[] = {0, 1, 2, 3, 4};
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int i = 0; i < TEST_COUNT(counts); i++) {
        const pexch_index_list send = {0, indices, NULL, counts[i][0]};
        const pexch_index_list recv = {test_size - 1, indices, NULL, counts[i][1]};
        char cause[100];
        snprintf(cause, sizeof cause, "rank %d sends %zu entries to rank 0, which expects %zu",
                 test_size - 1, send.count, recv.count);
        pexch_plan *plan;
        ASSERT_ERROR(pexch_plan_create_lists(context, "faces", &send, at_fault(), &recv,
                                             test_rank == 0, &plan),
                     PEXCH_ERR_MISMATCH, "pexch_plan_create_lists(\"faces\")", cause);
        ASSERT(!plan, "a plan was made");
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(bad_lists_and_ids_fail_everywhere)
{
    static const int64_t zero = 0, negative = -3;
    static const struct {
        pexch_index_list lists[2];
        const char *cause;
    } cases[] = {{{{-1, &zero, NULL, 1}}, "rank -1 in recvs"},
                 {{{0, NULL, NULL, 1}}, "are NULL"},
                 {{{0, &negative, NULL, 1}}, "the index -3"},
                 {{{0, &zero, NULL, SIZE_MAX}}, "too large"},
                 {{{0, &zero, NULL, 1}, {0, &zero, NULL, 1}}, "rank 0 appears twice"}};
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    for (int i = 0; i < TEST_COUNT(cases); i++)
        ASSERT_ERROR(pexch_plan_create_lists(context, NULL, NULL, 0, cases[i].lists,
                                             at_fault() ? 2 : 0, &plan),
                     PEXCH_ERR_ARGUMENT, cases[i].cause);
    ASSERT_ERROR(pexch_plan_create_lists(context, NULL, NULL, at_fault(), NULL, 0, &plan),
                 PEXCH_ERR_ARGUMENT, "sends is NULL");

    const int64_t beyond = test_size, own[] = {test_rank, 0};
    const size_t count = at_fault();
    ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, 1, &beyond, count, &plan),
                 PEXCH_ERR_ARGUMENT, "nobody owns");
    ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, 1, &negative, count, &plan),
                 PEXCH_ERR_ARGUMENT, "id -3");
    ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, 1, NULL, count, &plan), PEXCH_ERR_ARGUMENT,
                 "ghost_ids is NULL");
    ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, 1, NULL, 0, count ? NULL : &plan),
                 PEXCH_ERR_ARGUMENT, "plan is NULL");
    ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, SIZE_MAX / 2 + count, NULL, 0, &plan),
                 PEXCH_ERR_ARGUMENT, "too many");
    if (test_size > 1)
        ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, SIZE_MAX / 2, NULL, 0, &plan),
                     PEXCH_ERR_ARGUMENT, "2^63");
    ASSERT_ERROR(pexch_plan_create_ids(context, NULL, own, 1, &beyond, count, &plan),
                 PEXCH_ERR_ARGUMENT, "nobody owns");
    ASSERT_ERROR(pexch_plan_create_ids(context, NULL, own, 1 + count, NULL, 0, &plan),
                 PEXCH_ERR_ARGUMENT, "id 0 is owned twice");
    ASSERT_ERROR(pexch_plan_create_ids(context, NULL, NULL, count, NULL, 0, &plan),
                 PEXCH_ERR_ARGUMENT, "owned_ids is NULL");
    ASSERT_ERROR(pexch_plan_create_ghosts(NULL, NULL, 0, NULL, 0, &plan), PEXCH_ERR_ARGUMENT,
                 "NULL");
    plan = model_ring(context);
    assert_ring_works(plan);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(bad_grids_fail_everywhere)
{
    const int64_t big = INT64_C(1) << 40;
    const pexch_grid line = {1, 0, {10}, {1}, {1}, {true}};
    const struct {
        pexch_grid grid;
        pexch_block block;
        const char *cause;
    } cases[] = {{{.dims = 0}, {.extent = {1}}, "0 axes"},
                 {{.dims = 7}, {.extent = {1}}, "7 axes"},
                 {{.dims = 1, .flags = 2}, {.extent = {1}}, "flags 0x2"},
                 {{.dims = 1, .extent = {-4}}, {.extent = {1}}, "extent of -4"},
                 {{.dims = 1, .extent = {INT64_MAX}}, {.extent = {1}}, "exceeds 2^60"},
                 {{.dims = 1, .extent = {4}, .ghost_high = {-1}}, {.extent = {1}}, "ghost widths"},
                 {{1, 0, {1}, {INT_MAX}, {INT_MAX}, {true}}, {.extent = {1}}, "copies of the grid"},
                 {line, {.extent = {-1}}, "block 0 has an extent of -1"},
                 {line, {.start = {8}, .extent = {3}}, "leaves the grid"},
                 {line, {.start = {INT64_MAX}, .extent = {INT64_MAX}}, "leaves the grid"},
                 {line, {.extent = {10}, .allocated = {12}}, "does not fit"},
                 {line, {.extent = {10}, .allocated = {12}, .origin = {2}}, "does not fit"},
                 {line, {.extent = {3}, .allocated = {5}, .origin = {3}}, "does not fit"},
                 {line, {.extent = {3}, .allocated = {5}, .origin = {-1}}, "does not fit"},
                 {line, {.extent = {3}, .origin = {2}}, "allocated is 0"},
                 {{.dims = 2, .extent = {big, big}}, {.extent = {big, big}}, "too large to index"}};
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    for (int i = 0; i < TEST_COUNT(cases); i++)
        ASSERT_ERROR(pexch_plan_create_grid(context, NULL, at_fault() ? &cases[i].grid : &line,
                                            &cases[i].block, at_fault(), &plan),
                     PEXCH_ERR_ARGUMENT, cases[i].cause);
    ASSERT_ERROR(pexch_plan_create_grid(context, NULL, at_fault() ? NULL : &line, NULL, 0, &plan),
                 PEXCH_ERR_ARGUMENT, "grid is NULL");
    ASSERT_ERROR(pexch_plan_create_grid(context, NULL, &line, NULL, at_fault(), &plan),
                 PEXCH_ERR_ARGUMENT, "blocks is NULL");

    const pexch_block overlapping[] = {{.extent = {5}}, {.start = {4}, .extent = {2}}};
    ASSERT_ERROR(pexch_plan_create_grid(context, NULL, &line, &overlapping[test_rank > 0],
                                        (size_t)(test_rank == 0) + at_fault(), &plan),
                 PEXCH_ERR_ARGUMENT, "overlaps", "block 0 of rank 0");
    pexch_grid other = line;
    other.ghost_high[0] += at_fault();
    if (test_size > 1)
        ASSERT_ERROR(pexch_plan_create_grid(context, NULL, &other, NULL, 0, &plan),
                     PEXCH_ERR_MISMATCH, "ghost_high 1", "ghost_high 2");

    pexch_block block;
    ASSERT_ERROR(pexch_grid_split(&cases[0].grid, 2, 0, &block), PEXCH_ERR_ARGUMENT, "0 axes");
    ASSERT_ERROR(pexch_grid_split(&line, 2, 2, &block), PEXCH_ERR_ARGUMENT, "rank 2");
    ASSERT_ERROR(pexch_grid_split(&line, 2, 0, NULL), PEXCH_ERR_ARGUMENT, "block is NULL");
    pexch_context_destroy(context);
}
END_TEST

/* Of a ring, only the rank at fault and the one that it sends to should notice. */
static void assert_reaches(pexch_status status, int destination, const char *cause)
{
    if (at_fault() || test_rank == destination)
        ASSERT_ERROR(status, PEXCH_ERR_ARGUMENT, cause);
    else
        ASSERT_OK(status);
}

START_TEST(bad_fields_reach_the_destinations)
{
    static double x[2];
    static const struct {
        pexch_field field;
        const char *cause;
    } cases[] = {{{NULL, PEXCH_DOUBLE, 0, 1, 0, 0}, "field 0 has NULL data"},
                 {{.data = x, .components = 1}, "field 0 has no type"},
                 {{x, (pexch_type)99, 0, 1, 0, 0}, "type 99"},
                 {{x, PEXCH_DOUBLE, 0x4000, 1, 0, 0}, "flags 0x4000"},
                 {{x, PEXCH_BYTE, PEXCH_FIELD_ORIENTED, 1, 0, 0}, "cannot be oriented"},
                 {{x, PEXCH_DOUBLE, 0, 0, 0, 0}, "0 components"},
                 {{x, PEXCH_DOUBLE, 0, 2, 1, 0}, "stride of 1"},
                 {{x, PEXCH_DOUBLE, 0, 1, SIZE_MAX / 8, 0}, "too large"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_PLANAR, 2, 0, 0}, "needs a stride or a length"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_PLANAR, 2, 1, 0}, "planes with a stride of 1"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_PLANAR, 2, 0, 1}, "where the plan needs 2"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_PLANAR, 2, SIZE_MAX / 8, 0}, "too large"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_PLANAR, SIZE_MAX, 2, 0}, "planes, more than"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_STAGGERED(0), 1, 0, 0}, "pexch_plan_create_grid"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_DEPTH(1), 1, 0, 0}, "pexch_plan_create_grid"},
                 {{x, PEXCH_DOUBLE, 0, 1, 0, 1}, "length of 1 where the plan needs 2"}};
    static const char *const options[] = {"shm=auto", "shm=off", "check=on"};
    pexch_context *context = test_context("%s", options[_i]);
    pexch_plan *plan = model_ring(context);
    const pexch_field good = model_doubles(x), bytes = {x, PEXCH_BYTE, 0, 8, 0, 0};
    for (int i = 0; i < TEST_COUNT(cases); i++) {
        assert_reaches(pexch_plan_update(plan, at_fault() ? &cases[i].field : &good, 1, NULL), 0,
                       cases[i].cause);
        assert_ring_works(plan);
    }
    assert_reaches(pexch_plan_update(plan, at_fault() ? NULL : &good, 1, NULL), 0,
                   "fields is NULL");
    assert_reaches(pexch_plan_accumulate(plan, at_fault() ? &bytes : &good, 1, PEXCH_SUM, NULL),
                   test_size - 2, "cannot be accumulated");
    assert_reaches(pexch_plan_accumulate(plan, &good, 1, (pexch_op)(at_fault() ? 9 : 0), NULL),
                   test_size - 2, "operation 9");
    ASSERT_OK(pexch_plan_update(plan, NULL, 0, NULL));
    ASSERT_ERROR(pexch_plan_update(NULL, &good, 1, NULL), PEXCH_ERR_ARGUMENT, "NULL");
    assert_ring_works(plan);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* Collective. A ring in which each rank has 4 cells, and as ghosts the 2 before them. */
static pexch_plan *ring_of_cells(pexch_context *context)
{
    const pexch_grid grid = {1, 0, {4 * (int64_t)test_size}, {2}, {0}, {true}};
    const pexch_block block = {.start = {4 * (int64_t)test_rank}, .extent = {4}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(context, "ring", &grid, &block, 1, &plan));
    return plan;
}

START_TEST(bad_grid_fields_reach_the_destinations)
{
    enum { FACES = PEXCH_FIELD_STAGGERED(0), PLANES = FACES | PEXCH_FIELD_PLANAR };
    static double x[14];
    static const struct {
        pexch_field field;
        const char *cause;
    } cases[] = {{{x, PEXCH_DOUBLE, FACES, 1, 0, 6}, "length of 6 where the plan needs 7"},
                 {{x, PEXCH_DOUBLE, PLANES, 2, 6, 0}, "stride of 6 where the plan needs 7"},
                 {{x, PEXCH_DOUBLE, PLANES, 2, 0, 6}, "array has 7 entries"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_DEPTH(1), 1, 0, 5}, "length of 5"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_DEPTH(256), 1, 0, 0}, "unknown flags"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_STAGGERED(6), 1, 0, 0}, "unknown flags"},
                 {{x, PEXCH_DOUBLE, FACES | PEXCH_FIELD_STAGGERED(2), 1, 0, 0}, "on axis 2"}};
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_plan *plan = ring_of_cells(context);
    const pexch_field cells = model_doubles(x), faces = {x, PEXCH_DOUBLE, FACES, 1, 0, 7};
    for (int i = 0; i < TEST_COUNT(cases); i++)
        assert_reaches(pexch_plan_update(plan, at_fault() ? &cases[i].field : &faces, 1, NULL), 0,
                       cases[i].cause);
    assert_reaches(pexch_plan_accumulate(plan, at_fault() ? &faces : &cells, 1, PEXCH_SUM, NULL),
                   test_size - 2, "pexch_plan_combine");
    ASSERT_OK(pexch_plan_update(plan, &faces, 1, NULL));
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* All but the last case send as many bytes as the plain field does. */
START_TEST(layouts_that_differ_are_a_mismatch)
{
    static const struct {
        unsigned flags;
        const char *shown;
    } cases[] = {{PEXCH_FIELD_PLANAR, "2 x PEXCH_DOUBLE planar"},
                 {PEXCH_FIELD_STAGGERED(0), "2 x PEXCH_DOUBLE staggered(0)"},
                 {PEXCH_FIELD_DEPTH(2), "2 x PEXCH_DOUBLE depth(2)"},
                 {PEXCH_FIELD_DEPTH(1), "2 x PEXCH_DOUBLE depth(1)"}};
    const bool checks = _i / 2;
    pexch_context *context =
        test_context("shm=%s,check=%s", _i % 2 ? "off" : "auto", checks ? "on" : "off");
    pexch_plan *plan = ring_of_cells(context);
    for (int i = 0; test_size > 1 && i < TEST_COUNT(cases); i++) {
        double x[14];
        test_fill(x, sizeof x, (uint64_t)test_rank);
        const pexch_field field = {x, PEXCH_DOUBLE, at_fault() ? cases[i].flags : 0, 2, 0, 0};
        const pexch_status status = pexch_plan_update(plan, &field, 1, NULL);
        if (at_fault() || test_rank == 0 || (checks && test_rank == test_size - 2)) {
            ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, checks ? cases[i].shown : "ring");
            ASSERT(test_holds(x, sizeof x, (uint64_t)test_rank), "case %d wrote ghosts", i);
        } else {
            ASSERT_OK(status);
        }
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_field_is_of_one_kind_in_all_blocks)
{
    const pexch_grid line = {.dims = 1, .extent = {2}};
    const pexch_block blocks[] = {{.extent = {1}}, {.start = {1}, .extent = {1}}};
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(context, NULL, &line, blocks, at_fault() ? 2 : 0, &plan));
    double x[2];
    const pexch_field fields[] = {model_doubles(x), {x + 1, PEXCH_INT64, 0, 1, 0, 0}};
    assert_reaches(pexch_plan_update(plan, fields, 1, NULL), -1, "field 0 of block 1 differs");
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* Ranks 0 and 1 have a ghost of each other, and the second runs the plan in another way. */
START_TEST(runs_that_differ_are_a_mismatch)
{
    static double x[4];
    static const struct {
        pexch_field field;
        bool accumulates;
        const char *shown;
    } cases[] = {{{x, PEXCH_INT64, 0, 1, 0, 0}, false, "1 x PEXCH_INT64"},
                 {{x, PEXCH_DOUBLE, 0, 2, 0, 0}, false, "2 x PEXCH_DOUBLE"},
                 {{x, PEXCH_DOUBLE, PEXCH_FIELD_ORIENTED, 1, 0, 0}, false, "DOUBLE oriented"},
                 {{x, PEXCH_DOUBLE, 0, 1, 0, 0}, true, "accumulate with PEXCH_SUM"}};
    pexch_context *context = test_context("check=%s", _i ? "on" : "off");
    const int64_t other = !test_rank;
    const size_t involved = test_size > 1 && test_rank < 2;
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, "pair", involved, &other, involved, &plan));
    for (int i = 0; involved && i < TEST_COUNT(cases); i++) {
        const pexch_field field = test_rank ? cases[i].field : model_doubles(x);
        x[0] = x[1] = x[2] = x[3] = test_rank + 1;
        const pexch_status status = test_rank && cases[i].accumulates
                                        ? pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, NULL)
                                        : pexch_plan_update(plan, &field, 1, NULL);
        ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "pair", "rank 0", "rank 1");
        if (_i)
            ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "update on 1 x PEXCH_DOUBLE", cases[i].shown);
        for (int k = 0; k < 4; k++)
            ASSERT(x[k] == test_rank + 1, "case %d wrote value %d", i, k);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_rank_without_blocks_has_no_field_to_read)
{
    const pexch_grid grid = {.dims = 1, .extent = {2}, .ghost_low = {1}, .periodic = {true}};
    const bool has_block = test_rank == 0;
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(context, NULL, &grid, &(pexch_block){.extent = {2}}, has_block,
                                     &plan));
    void *unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ASSERT(unreadable != MAP_FAILED, "cannot map a page");
    double x[] = {0, 3, 5};
    const pexch_field field = model_doubles(x);
    const pexch_field *fields = has_block ? &field : unreadable;
    pexch_request *request;
    ASSERT_OK(pexch_plan_update(plan, fields, 1, NULL));
    ASSERT_OK(pexch_plan_accumulate(plan, fields, 1, PEXCH_SUM, &request));
    ASSERT_OK(pexch_wait(&request));
    ASSERT(!has_block || (x[0] == 5 && x[2] == 10), "got %g and %g", x[0], x[2]);
    munmap(unreadable, 1);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

void add_refusal_tests(void)
{
    test_add_loop(lists_that_disagree_name_the_pair, TEST_LINK_MPI + 1);
    test_add(bad_lists_and_ids_fail_everywhere);
    test_add(bad_grids_fail_everywhere);
    test_add_loop(bad_fields_reach_the_destinations, 3);
    test_add_loop(bad_grid_fields_reach_the_destinations, TEST_LINK_MPI + 1);
    test_add_loop(layouts_that_differ_are_a_mismatch, 4);
    test_add(a_rank_without_blocks_has_no_field_to_read);
    test_add(a_field_is_of_one_kind_in_all_blocks);
    test_add_loop(runs_that_differ_are_a_mismatch, 2);
}
