/* What a run promises beyond its values: order, overlap, message counts and lifetimes. */
#include "model.h"

#include <stdlib.h>

static int rank_before(void)
{
    return (test_rank + test_size - 1) % test_size;
}

/* The sum is 1 if the small term is added last, and else 0. */
static double sum_under_delays(const char *link, int rounds)
{
    static const double terms[] = {1e16, -1e16, 1};
    pexch_context *context = test_context("%s", link);
    const int64_t ids[] = {0, 0, 0};
    double x[4] = {0}, first = 0;
    size_t n_ghosts = 0;
    const size_t n_owned = test_rank == 0;
    for (int i = 0; i < TEST_COUNT(terms); i++)
        if ((i + 1) % test_size == test_rank)
            x[n_owned + n_ghosts++] = terms[i];
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, NULL, n_owned, ids, n_ghosts, &plan));
    const pexch_field field = model_doubles(x);
    uint64_t random = (uint64_t)test_rank;
    for (int round = 0; round < rounds; round++) {
        x[0] = n_owned ? 0 : x[0];
        test_sleep(1e-6 * (double)test_below(&random, 200));
        ASSERT_OK(pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, NULL));
        first = round == 0 ? x[0] : first;
        ASSERT(x[0] == first, "round %d gives %g, the first %g", round, x[0], first);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    return first;
}

START_TEST(sums_do_not_follow_arrival_order)
{
    const double first = sum_under_delays(test_links[0], test_scaled(200));
    ASSERT(test_rank != 0 || first == 0 || first == 1, "the sum is %g", first);
    for (int link = 1; link < TEST_N_LINKS; link++)
        ASSERT(sum_under_delays(test_links[link], test_scaled(200)) == first, "link %d", link);
}
END_TEST

START_TEST(thousands_of_plans_start_in_any_order)
{
    const int count = test_scaled(test_size <= 3 ? 3000 : 100);
    pexch_context *context = test_context("%s", test_links[_i]);
    struct {
        pexch_plan *plan;
        pexch_request *request;
        double x[2];
    } *all = test_alloc((size_t)count, sizeof *all);
    for (int i = 0; i < count; i++)
        all[i].plan = model_ring(context);
    for (int k = 0; k < count; k++) {
        const int i = test_rank % 2 ? k : count - 1 - k;
        all[i].x[0] = i * test_size + test_rank;
        const pexch_field field = model_doubles(all[i].x);
        ASSERT_OK(pexch_plan_update(all[i].plan, &field, 1, &all[i].request));
    }
    for (int i = 0; i < count; i++) {
        ASSERT_OK(pexch_wait(&all[i].request));
        ASSERT(all[i].x[1] == i * test_size + rank_before(), "plan %d gave %g", i, all[i].x[1]);
        pexch_plan_destroy(all[i].plan);
    }
    free(all);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(owners_may_compute_during_an_accumulation)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_plan *plan = model_ring(context);
    double x[] = {-1, 10 * rank_before()};
    const pexch_field field = model_doubles(x);
    pexch_request *request, *barrier;
    ASSERT_OK(pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, &request));
    ASSERT_ERROR(pexch_plan_update(plan, &field, 1, &barrier), PEXCH_ERR_STATE, "ring");
    ASSERT_OK(pexch_barrier(context, NULL));
    ASSERT(x[0] == -1, "combined before completion");
    x[0] = 3;
    ASSERT_OK(pexch_wait(&request));
    ASSERT(x[0] == 3 + 10 * test_rank && x[1] == 10 * rank_before(), "%g and %g", x[0], x[1]);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* Rank 0 only sends, and would be many runs ahead if nothing held it back. */
START_TEST(a_sender_waits_for_its_receivers)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    const int64_t id = 0;
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, NULL, test_rank == 0, &id, test_rank > 0, &plan));
    double x = test_rank == 0 ? 5 : 0;
    const pexch_field field = model_doubles(&x);
    pexch_request *request = NULL;
    bool done = false;
    if (test_rank == 0) {
        ASSERT_OK(pexch_plan_update(plan, &field, 1, &request));
        for (int i = 0; i < 100; i++)
            ASSERT_OK(pexch_test(&request, &done));
        ASSERT(done == (test_size == 1), "the sender did not wait");
    }
    test_barrier();
    ASSERT_OK(test_rank == 0 ? pexch_wait(&request) : pexch_plan_update(plan, &field, 1, NULL));
    ASSERT(x == 5, "got %g", x);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* Each rank has two slabs of a periodic grid, next to each other, and three fields on each. */
START_TEST(one_message_goes_to_each_neighbor)
{
    enum { SIDE = 8, CELLS = (SIDE + 2) * (SIDE + 2) * 3, FIELDS = 3 };
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    const int64_t z = 2 * (int64_t)test_rank;
    const pexch_grid grid = {3,         0,         {SIDE, SIDE, 2 * (int64_t)test_size},
                             {1, 1, 1}, {1, 1, 1}, {0, 0, 1}};
    const pexch_block blocks[] = {{.start = {0, 0, z}, .extent = {SIDE, SIDE, 1}},
                                  {.start = {0, 0, z + 1}, .extent = {SIDE, SIDE, 1}}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(context, "slabs", &grid, blocks, 2, &plan));
    static double x[2 * FIELDS][CELLS];
    pexch_field fields[2 * FIELDS];
    for (int i = 0; i < 2 * FIELDS; i++)
        fields[i] = model_doubles(x[i]);
    ASSERT_OK(pexch_plan_update(plan, fields, FIELDS, NULL));
    pexch_stats stats;
    ASSERT_OK(pexch_plan_stats(plan, &stats));
    const uint64_t face_bytes = sizeof(double) * SIDE * SIDE * FIELDS;
    ck_assert_uint_eq(stats.calls, 1);
    ck_assert_uint_eq(stats.shm_messages + stats.mpi_messages,
                      test_size > 2 ? 2 : (unsigned)test_size - 1);
    ck_assert_uint_eq(TEST_SHARED_MEMORY ? stats.mpi_messages : stats.shm_messages, 0);
    ck_assert_uint_eq(stats.self_bytes, face_bytes * (test_size > 1 ? 2 : 4));
    ck_assert_uint_ge(stats.shm_bytes + stats.mpi_bytes, test_size > 1 ? 2 * face_bytes : 0);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_run_outlives_its_plan_and_context)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_plan *plan = model_ring(context), *idle = model_ring(context);
    double x[] = {test_rank, -1};
    const pexch_field field = model_doubles(x);
    pexch_request *request;
    ASSERT_OK(pexch_plan_update(plan, &field, 1, &request));
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ASSERT_OK(pexch_wait(&request));
    ASSERT(x[1] == rank_before(), "got %g", x[1]);
    ASSERT_ERROR(pexch_plan_update(idle, &field, 1, NULL), PEXCH_ERR_STATE, "pexch_plan_update");
    pexch_plan_destroy(idle);
    pexch_plan_destroy(NULL);
}
END_TEST

START_TEST(nothing_moves_without_a_communicator)
{
    pexch_context *context;
    ASSERT_OK(pexch_context_create(MPI_COMM_NULL, NULL, &context));
    pexch_plan *plan = model_ring(context);
    double x[] = {1, 2};
    const pexch_field field = model_doubles(x);
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    ASSERT_OK(pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, NULL));
    ASSERT(x[0] == 1 && x[1] == 2, "something moved");
    pexch_plan_destroy(plan);
    pexch_csr part;
    size_t n_ghosts = 9;
    ASSERT_OK(pexch_csr_scatter(context, 0, NULL, &part));
    ASSERT_OK(pexch_csr_gather(context, 0, &part, NULL));
    ASSERT_OK(pexch_plan_create_csr(context, NULL, &part, NULL, &n_ghosts, &plan));
    ASSERT(part.n_rows == 0 && n_ghosts == 0, "something came");
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

void add_run_tests(void)
{
    test_add(sums_do_not_follow_arrival_order);
    test_add_loop(thousands_of_plans_start_in_any_order, TEST_LINK_MPI + 1);
    test_add_loop(owners_may_compute_during_an_accumulation, TEST_LINK_MPI + 1);
    test_add_loop(a_sender_waits_for_its_receivers, TEST_LINK_MPI + 1);
    test_add(one_message_goes_to_each_neighbor);
    test_add_loop(a_run_outlives_its_plan_and_context, TEST_LINK_MPI + 1);
    test_add(nothing_moves_without_a_communicator);
}
