/* Waiting for requests of several contexts. */
#include "support/traffic.h"

static pexch_request *expect(pexch_context *context, int rank, int tag, void *data, size_t bytes)
{
    pexch_request *request = NULL;
    ASSERT_OK(pexch_exchange_buf(context, NULL, 0, &(pexch_slot){rank, data, bytes}, 1, 1, tag,
                                 &request));
    return request;
}

static void tell(pexch_context *context, int rank, int tag, const void *data, size_t bytes)
{
    ASSERT_OK(
        pexch_exchange_buf(context, &(pexch_message){rank, data, bytes}, 1, NULL, 0, 1, tag, NULL));
}

/* Rank 1 sends a message only when rank 0 has confirmed the one before. Each is a rendezvous, which
 * ends only if its context advances. */
START_TEST(requests_of_two_contexts_end_as_their_messages_come)
{
    enum { N = 5, BYTES = 70000, CONFIRMATION = N };
    static const int order[N] = {3, 0, 4, 2, 1};
    static char data[N][BYTES];
    pexch_context *contexts[] = {test_context("%s", test_links[_i]),
                                 test_context("%s", test_links[(_i + 1) % TEST_N_LINKS])};
    pexch_request *requests[N] = {NULL};
    for (int k = 0; test_rank == 0 && k < N; k++)
        requests[k] = expect(contexts[k / 2 % 2], 1, k, data[k], BYTES);
    size_t index = 0;
    for (int turn = 0; turn < N; turn++) {
        const int k = order[turn];
        const uint64_t seed = test_seed((uint64_t)_i, (uint64_t)k, 0);
        if (test_rank == 0) {
            ASSERT_OK(pexch_wait_any(requests, N, &index));
            ASSERT(index == (size_t)k && !requests[k], "request %zu ended, not %d", index, k);
            ASSERT(test_holds(data[k], BYTES, seed), "message %d is wrong", k);
            tell(contexts[0], 1, CONFIRMATION, "", 1);
        } else {
            test_fill(data[k], BYTES, seed);
            tell(contexts[k / 2 % 2], 0, k, data[k], BYTES);
            pexch_request *confirmed = expect(contexts[0], 0, CONFIRMATION, data[k], 1);
            ASSERT_OK(pexch_wait(&confirmed));
        }
    }
    ASSERT_OK(pexch_wait_any(requests, N, &index));
    ASSERT(index == N, "the index is %zu when all are NULL", index);
    pexch_context_destroy(contexts[0]);
    pexch_context_destroy(contexts[1]);
}
END_TEST

/* Destroying the context has ended them all. */
START_TEST(the_lowest_comes_first_with_its_own_status)
{
    char in[3][2];
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_request *requests[4] = {NULL};
    for (int k = 0; k < 3; k++)
        requests[k + 1] = expect(context, 1 - test_rank, k, in[k], k == 1 ? 2 : 1);
    for (int k = 2; k >= 0; k--)
        tell(context, 1 - test_rank, k, "", 1);
    pexch_context_destroy(context);
    for (size_t k = 1; k < 4; k++) {
        size_t index = 0;
        const pexch_status status = pexch_wait_any(requests, 4, &index);
        if (k == 2)
            ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "pexch_exchange_buf");
        else
            ASSERT_OK(status);
        ASSERT(index == k && !requests[k], "request %zu ended, not %zu", index, k);
    }
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    pexch_request *none = NULL;
    size_t index = 7;
    ASSERT_ERROR(pexch_wait_any(NULL, 1, &index), PEXCH_ERR_ARGUMENT, "requests is NULL");
    ASSERT_ERROR(pexch_wait_any(&none, 1, NULL), PEXCH_ERR_ARGUMENT, "index is NULL");
    ASSERT_OK(pexch_wait_any(NULL, 0, &index));
    ASSERT(index == 0, "the index is %zu for an empty list", index);
}
END_TEST

START_TEST(only_the_context_with_a_short_limit_times_out)
{
    static char in[2];
    const int other = 1 - test_rank;
    pexch_context *patient = test_context("%s", test_links[_i]);
    pexch_context *hasty = test_context("%s,timeout=0.3", test_links[_i]);
    pexch_request *requests[] = {expect(patient, other, 0, &in[0], 1),
                                 expect(hasty, other, 0, &in[1], 1)};
    size_t index = 0;
    ASSERT_ERROR(pexch_wait_any(requests, 2, &index), PEXCH_ERR_TIMEOUT, "pexch_exchange_buf",
                 other == 0 ? "for rank 0" : "for rank 1");
    ASSERT(index == 1, "request %zu timed out", index);
    test_barrier();
    tell(patient, other, 0, "x", 1);
    ASSERT_OK(pexch_wait_any(requests, 2, &index));
    ASSERT(index == 0 && in[0] == 'x', "the other request did not go on");
    test_destroy_broken(hasty);
    pexch_context_destroy(patient);
}
END_TEST

/* Each sum takes several trips, which both ranks must make. The odd cases poll with pexch_test. */
START_TEST(contexts_may_be_waited_for_in_opposite_orders)
{
    enum { N = 100000 };
    static double values[2][N];
    pexch_context *contexts[] = {test_context("%s", test_links[_i / 2]),
                                 test_context("%s", test_links[_i / 2])};
    pexch_request *requests[2];
    test_sleep(0.01 * test_rank);
    for (int k = 0; k < 2; k++) {
        for (int i = 0; i < N; i++)
            values[k][i] = i + k + test_rank;
        ASSERT_OK(pexch_allreduce(contexts[k], values[k], values[k], N, PEXCH_DOUBLE, PEXCH_SUM,
                                  &requests[k]));
    }
    for (bool done = _i % 2 == 0; !done;)
        ASSERT_OK(pexch_test(&requests[test_rank], &done));
    ASSERT_OK(pexch_wait(&requests[test_rank]));
    ASSERT_OK(pexch_wait(&requests[!test_rank]));
    for (int k = 0; k < 2; k++) {
        for (int i = 0; i < N; i++)
            ASSERT(values[k][i] == 2 * (i + k) + 1, "sum %d has %g at %d", k, values[k][i], i);
        pexch_context_destroy(contexts[k]);
    }
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(requests_of_two_contexts_end_as_their_messages_come, TEST_N_LINKS);
    test_add(the_lowest_comes_first_with_its_own_status);
    test_add_loop(contexts_may_be_waited_for_in_opposite_orders, 2 * (TEST_LINK_MPI + 1));
    test_add(bad_arguments_are_refused);
    test_add_loop(only_the_context_with_a_short_limit_times_out, TEST_LINK_MPI + 1);
    return test_main(argc, argv, "2");
}
