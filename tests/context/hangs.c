/* Mistakes that would hang or corrupt explain themselves: PEXCH_CHECK and PEXCH_TIMEOUT. */
#include "context/context.h"
#include "support/files.h"
#include "support/traffic.h"

#include <stdlib.h>
#include <string.h>

static char data[20000];

static pexch_context *checked_context(int case_number)
{
    return test_context("check=on,algorithm=%s,%s", traffic_algorithms[case_number / 2],
                        test_links[case_number % 2 ? TEST_LINK_NODES_OF_2 : TEST_LINK_SHM]);
}

/* Nobody sends anything, so only a comparison can find these. Rank 2 is the odd one. */
START_TEST(ranks_that_disagree_are_named)
{
    pexch_context *context = checked_context(_i);
    pexch_channel *left = traffic_channel(context, "left");
    pexch_channel *right = traffic_channel(context, "right");
    const bool odd = test_rank == 2;
    ASSERT_ERROR(pexch_exchange(odd ? right : left, NULL, 0, 1, NULL), PEXCH_ERR_MISMATCH, "rank 2",
                 "left", "right");
    ASSERT_ERROR(odd ? pexch_flush(left, NULL) : pexch_exchange(left, NULL, 0, 1, NULL),
                 PEXCH_ERR_MISMATCH, "rank 2", "pexch_flush", "pexch_exchange");
    ASSERT_ERROR(odd ? pexch_barrier(context, NULL) : pexch_exchange(left, NULL, 0, 1, NULL),
                 PEXCH_ERR_MISMATCH, "rank 2", "pexch_barrier", "pexch_exchange");
    traffic_ring(left, 100, 1);
    traffic_ring(right, 100, 2);
    pexch_channel_destroy(left);
    pexch_channel_destroy(right);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(handles_work_after_a_mismatched_create)
{
    pexch_context *context = test_context("check=on");
    pexch_channel *channel = NULL;
    ASSERT_ERROR(test_rank == 0 ? pexch_channel_create(context, "odd", &channel)
                                : pexch_barrier(context, NULL),
                 PEXCH_ERR_MISMATCH, "pexch_channel_create", "pexch_barrier");
    channel = traffic_channel(context, NULL);
    traffic_ring(channel, 100, 1);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_rank_that_leaves_early_is_named)
{
    pexch_context *context = test_context("check=on");
    for (int call = 0; test_rank != 1 && call < 2; call++)
        ASSERT_ERROR(pexch_barrier(context, NULL), PEXCH_ERR_MISMATCH, "rank 1",
                     "pexch_context_destroy");
    files_capture_begin();
    pexch_context_destroy(context);
    char *text = files_capture_end();
    ASSERT(files_count(text, "pexch_barrier") == (test_rank == 1), "it printed: %s", text);
    free(text);
}
END_TEST

enum { IN_ALLREDUCE, IN_DESTROY, IN_OTHER_PLAN, IN_RECEIVE, N_OTHER_CALLS };

static pexch_plan *chain_plan(pexch_context *context, const char *name)
{
    pexch_plan *plan = NULL;
    ASSERT_OK(pexch_plan_create_ghosts(context, name, 1, &(int64_t){test_rank - 1}, test_rank > 0,
                                       &plan));
    return plan;
}

/* Rank 0 makes another call than the others' halo, and rank 2 is no neighbour of it. */
START_TEST(a_halo_against_another_call_is_an_error)
{
    static double x[2];
    const pexch_field field = {x, PEXCH_DOUBLE, .components = 1};
    pexch_context *context = test_context("check=on,%s", test_links[_i % 2]);
    pexch_plan *plan = chain_plan(context, "halo"), *other = chain_plan(context, "other");
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    pexch_status status = PEXCH_OK;
    if (test_rank > 0)
        while (status == PEXCH_OK)
            status = pexch_plan_update(plan, &field, 1, NULL);
    else if (_i / 2 == IN_ALLREDUCE)
        status = pexch_allreduce(context, x, x, 1, PEXCH_DOUBLE, PEXCH_SUM, NULL);
    else if (_i / 2 == IN_OTHER_PLAN)
        status = pexch_plan_update(other, &field, 1, NULL);
    else if (_i / 2 == IN_RECEIVE)
        status = pexch_exchange_buf(context, NULL, 0, &(pexch_slot){2, x, 1}, 1, 8, 0, NULL);
    if (test_rank > 0 || _i / 2 != IN_DESTROY)
        ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "wait for each other",
                     _i / 2 == IN_RECEIVE ? " in pexch_" : "in pexch_plan_update(\"halo\")");
    pexch_plan_destroy(plan);
    pexch_plan_destroy(other);
    test_destroy_broken(context);
}
END_TEST

START_TEST(a_receive_against_a_collective_is_an_error)
{
    pexch_context *context = test_context("check=on,%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    if (test_rank == 0)
        ASSERT_OK(pexch_send(context, 1, data, 8, 1, 6, NULL));
    ASSERT_ERROR(test_rank == 1 ? pexch_recv(channel, 0, 1, 7, NULL, NULL)
                                : pexch_barrier(context, NULL),
                 PEXCH_ERR_MISMATCH, "rank 1 in pexch_recv", "in pexch_barrier");
    pexch_channel_destroy(channel);
    test_destroy_broken(context);
}
END_TEST

/* Plans may start before or after a collective call, and a rank may be late for any of them. */
START_TEST(long_waits_in_a_sound_program_are_no_deadlock)
{
    static double x[2];
    const pexch_field field = {x, PEXCH_DOUBLE, .components = 1};
    pexch_context *context = test_context("check=on,%s", test_links[_i]);
    pexch_plan *plan = chain_plan(context, "halo");
    for (int step = 0; step < 2 * test_size; step++) {
        pexch_request *request = NULL;
        test_sleep(test_rank == step / 2 ? 0.02 : 0);
        x[0] = step + test_rank;
        if (test_rank == step % test_size) {
            ASSERT_OK(pexch_barrier(context, &request));
            ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
        } else {
            ASSERT_OK(pexch_plan_update(plan, &field, 1, step % 2 ? &request : NULL));
            ASSERT_OK(pexch_barrier(context, NULL));
        }
        ASSERT_OK(pexch_wait(&request));
        ASSERT(test_rank == 0 || x[1] == step + test_rank - 1, "the ghost is %g", x[1]);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_changed_send_buffer_is_found)
{
    static char room[sizeof data];
    pexch_context *context = test_context("check=on,%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, "lent");
    for (int pass = 0; pass < 4; pass++) {
        test_note("pass %d", pass);
        const pexch_message send = {2, data, pass / 2 ? sizeof data : 8};
        pexch_request *request;
        if (pass % 2)
            ASSERT_OK(pexch_exchange(channel, &send, test_rank == 1, 1, &request));
        else
            ASSERT_OK(pexch_exchange_buf(context, &send, test_rank == 1,
                                         &(pexch_slot){1, room, send.count}, test_rank == 2, 1, 0,
                                         &request));
        data[send.count - 1]++;
        const pexch_status status = pexch_wait(&request);
        ASSERT((status != PEXCH_OK) == (test_rank == 1) || test_rank == 2, "status %d", status);
        if (test_rank == 1)
            ASSERT_ERROR(status, status, "rank 1", "rank 2", "changed");
    }
    traffic_ring(channel, 100, 1);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Set only now, since on a busy machine making the context may itself take this long. */
static void shorten_timeout(pexch_context *context, double seconds)
{
    context->engine.settings.timeout = seconds;
}

static void assert_broken(pexch_context *context, pexch_channel *channel)
{
    pexch_request *request = (pexch_request *)&request;
    ASSERT_ERROR(pexch_exchange(channel, NULL, 0, 1, &request), PEXCH_ERR_STATE, "timed out");
    ck_assert_ptr_null(request);
    pexch_channel *other;
    ASSERT_ERROR(pexch_channel_create(context, NULL, &other), PEXCH_ERR_STATE, "timed out");
}

/* The absent rank waits in a barrier until the others have destroyed their contexts. */
static void end_without(int absent, pexch_context *context, pexch_channel *channel)
{
    if (test_rank == absent)
        test_barrier();
    pexch_channel_destroy(channel);
    test_destroy_broken(context);
    if (test_rank != absent)
        test_barrier();
}

START_TEST(a_timeout_names_the_absent_rank)
{
    pexch_context *context = test_context("%s", test_links[_i % 2]);
    pexch_channel *channel = NULL;
    ASSERT_OK(_i / 2 ? pexch_channel_create_neighbors(context, "stuck", &(int){2}, 1, &channel)
                     : pexch_channel_create(context, "stuck", &channel));
    test_barrier();
    shorten_timeout(context, 0.1);
    pexch_request *request;
    if (test_rank != 2)
        ASSERT_OK(pexch_exchange(channel, &(pexch_message){2, data, 8}, 1, 1, &request));
    test_barrier();
    if (test_rank != 2) {
        ASSERT_ERROR(pexch_wait(&request), PEXCH_ERR_TIMEOUT, "pexch_exchange(\"stuck\")",
                     "waited for rank 2");
        assert_broken(context, channel);
    }
    end_without(2, context, channel);
}
END_TEST

START_TEST(a_timeout_names_every_awaited_rank)
{
    pexch_context *context = test_context("%s,timeout=1", test_links[_i]);
    const pexch_slot slots[] = {{2, data, 8}, {1, data + 8, 8}};
    if (test_rank == 0) {
        pexch_request *other;
        ASSERT_OK(pexch_exchange_buf(context, NULL, 0, slots, 1, 1, 5, &other));
        const double start = MPI_Wtime();
        ASSERT_ERROR(pexch_exchange_buf(context, NULL, 0, slots, 2, 1, 0, NULL), PEXCH_ERR_TIMEOUT,
                     "pexch_exchange_buf", "rank 0", "ranks 1, 2");
        ck_assert_double_ge(MPI_Wtime() - start, 0.99);
        ck_assert_int_eq(pexch_wait(&other), PEXCH_ERR_TIMEOUT);
    }
    test_barrier();
    shorten_timeout(context, 0.05);
    test_destroy_broken(context);
}
END_TEST

/* With pauses between the tests that are short, and longer than the limit. */
START_TEST(a_loop_of_tests_times_out)
{
    pexch_context *context = test_context("%s", test_links[_i % 2]);
    shorten_timeout(context, 0.05);
    if (test_rank == 0) {
        pexch_request *request;
        ASSERT_OK(
            pexch_exchange_buf(context, NULL, 0, &(pexch_slot){2, data, 8}, 1, 1, 0, &request));
        pexch_status status = PEXCH_OK;
        int n_tests = 0;
        for (bool done = false; !done; n_tests++) {
            status = pexch_test(&request, &done);
            test_sleep(_i / 2 ? 0.06 : 0);
        }
        ASSERT_ERROR(status, PEXCH_ERR_TIMEOUT, "pexch_exchange_buf", "waited for rank 2");
        ck_assert_int_gt(n_tests, 8);
    }
    test_barrier();
    test_destroy_broken(context);
}
END_TEST

/* Rank 1 gives up while it forwards a view of rank 0's memory to rank 2, on another node. */
START_TEST(a_timeout_leaves_forwarded_data_alone)
{
    static char large[1 << 20];
    pexch_context *context = test_context("ranks_per_node=2");
    pexch_channel *channel = NULL;
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &(int){2}, test_rank == 1, &channel));
    const void *view = NULL;
    test_fill(large, sizeof large, 1);
    if (test_rank == 0)
        ASSERT_OK(pexch_send(context, 1, large, sizeof large, 1, 0, NULL));
    if (test_rank == 1) {
        ASSERT_OK(pexch_recv(channel, 0, 1, 0, NULL, NULL));
        view = pexch_received_from(channel, 0).data;
        shorten_timeout(context, 0.05);
        ASSERT_ERROR(pexch_exchange(channel, &(pexch_message){2, view, sizeof large}, 1, 1, NULL),
                     PEXCH_ERR_TIMEOUT, "rank 2");
    }
    test_barrier();
    test_fill(large, sizeof large, 2);
    if (test_rank == 0)
        ASSERT_OK(pexch_send(context, 1, large, sizeof large, 1, 1, NULL));
    test_barrier();
    ASSERT(!view || test_holds(view, sizeof large, 1), "what MPI may still read has changed");
    shorten_timeout(context, 0.05);
    pexch_channel_destroy(channel);
    test_destroy_broken(context);
}
END_TEST

/* Time spent outside the library is not time without progress. */
START_TEST(computing_does_not_time_out)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    pexch_request *request;
    ASSERT_OK(pexch_exchange(channel, &(pexch_message){traffic_next(), data, 8}, 1, 1, &request));
    test_barrier();
    shorten_timeout(context, 0.3);
    test_sleep(0.35);
    ASSERT_OK(pexch_wait(&request));
    shorten_timeout(context, 60);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(ranks_that_disagree_are_named, 2 * TRAFFIC_N_ALGORITHMS);
    test_add_loop(a_changed_send_buffer_is_found, 2);
    test_add(handles_work_after_a_mismatched_create);
    test_add(a_rank_that_leaves_early_is_named);
    test_add_loop(a_halo_against_another_call_is_an_error, 2 * N_OTHER_CALLS);
    test_add_loop(a_receive_against_a_collective_is_an_error, 2);
    test_add_loop(long_waits_in_a_sound_program_are_no_deadlock, 2);
    test_add(computing_does_not_time_out);
    test_add_loop(a_timeout_names_the_absent_rank, 4);
    test_add_loop(a_loop_of_tests_times_out, 3);
    test_add(a_timeout_names_every_awaited_rank);
    if (TEST_SHARED_MEMORY)
        test_add(a_timeout_leaves_forwarded_data_alone);
    return test_main(argc, argv, "3");
}
