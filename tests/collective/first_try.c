/* A blocking allreduce, barrier or exchange of one message may start without a request. It must
 * meet a rank that has one, a rank that is late, and a rank that makes another call. */
#include "support/traffic.h"

static pexch_status finish(pexch_status status, pexch_request **request)
{
    return status == PEXCH_OK && request ? pexch_wait(request) : status;
}

/* 27 doubles fill a slot. */
static void sum(pexch_context *context, size_t count, int round, pexch_request **request)
{
    double values[28] = {0};
    for (size_t i = 0; i < count; i++)
        values[i] = (double)(test_rank + 1) * (round + (int)i);
    ASSERT_OK(
        finish(pexch_allreduce(context, values, values, count, PEXCH_DOUBLE, PEXCH_SUM, request),
               request));
    const int weight = test_size * (test_size + 1) / 2;
    for (size_t i = 0; i < count; i++)
        ASSERT(values[i] == weight * (round + (int)i), "sum %zu of round %d is wrong", i, round);
}

/* With a short header, without, too long for MPI to send at once, and too long for a first try. */
static void shift(pexch_context *context, int round, pexch_request **request)
{
    static const size_t sizes[] = {1, 16, 17, 63, 64, 5000, 8193};
    static char out[8193], in[8193];
    const size_t bytes = sizes[round % TEST_COUNT(sizes)];
    test_fill(out, bytes, test_seed(0, (uint64_t)round, (uint64_t)test_rank));
    ASSERT_OK(finish(pexch_exchange_buf(context, &(pexch_message){traffic_next(), out, bytes}, 1,
                                        &(pexch_slot){traffic_previous(), in, bytes}, 1, 1, round,
                                        request),
                     request));
    ASSERT(test_holds(in, bytes, test_seed(0, (uint64_t)round, (uint64_t)traffic_previous())),
           "wrong data in round %d", round);
}

START_TEST(blocking_and_nonblocking_ranks_meet)
{
    static const size_t counts[] = {1, 2, 27, 28};
    pexch_context *context =
        test_context("yield=%s,%s", test_size == 2 ? "auto" : "on", test_links[_i]);
    uint64_t own_dice = (uint64_t)test_rank;
    for (int round = 0; round < test_scaled(3000); round++) {
        pexch_request *handle, **request = test_below(&own_dice, 3) == 0 ? &handle : NULL;
        if (test_below(&own_dice, 30) == 0)
            test_sleep(1e-5);
        if (round % 5 == 4)
            ASSERT_OK(finish(pexch_barrier(context, request), request));
        else
            sum(context, counts[round % 5], round, request);
        shift(context, round, request);
    }
    pexch_context_destroy(context);
}
END_TEST

enum { BARRIER, SUM, MAXIMUM, SUM_OF_INTEGERS, LONGER_SUM, N_CALLS };

static pexch_status call(pexch_context *context, int which, pexch_request **request)
{
    static const double in[2] = {1, 2};
    double out[2];
    return finish(which == BARRIER
                      ? pexch_barrier(context, request)
                      : pexch_allreduce(context, in, out, which == LONGER_SUM ? 2 : 1,
                                        which == SUM_OF_INTEGERS ? PEXCH_INT64 : PEXCH_DOUBLE,
                                        which == MAXIMUM ? PEXCH_MAX : PEXCH_SUM, request),
                  request);
}

START_TEST(ranks_that_make_different_calls_are_all_told)
{
    pexch_context *context = test_context("%s", test_links[_i / 2]);
    for (int pair = 0; pair < N_CALLS * N_CALLS; pair++) {
        const int odd = pair / N_CALLS, usual = pair % N_CALLS;
        const bool is_odd = test_rank == pair % test_size;
        test_note("calls %d and %d", odd, usual);
        pexch_request *handle, **request = _i % 2 && is_odd ? &handle : NULL;
        const pexch_status status = call(context, is_odd ? odd : usual, request);
        if (odd == usual)
            ASSERT_OK(status);
        else
            ASSERT_ERROR(status, PEXCH_ERR_MISMATCH, "pexch_allreduce");
        sum(context, 1, pair, NULL);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_message_of_another_size_is_refused)
{
    pexch_context *context = test_context("ranks_per_node=1");
    static char out[70000], in[70000];
    static const size_t sizes[] = {8, 16, 8192, 20000, 70000};
    const int n_sizes = TEST_COUNT(sizes);
    for (int pair = 0; pair < n_sizes * n_sizes; pair++) {
        const size_t sent = sizes[pair / n_sizes], expected = sizes[pair % n_sizes];
        out[0] = 1, in[0] = 0;
        const pexch_status status =
            pexch_exchange_buf(context, &(pexch_message){traffic_next(), out, sent}, 1,
                               &(pexch_slot){traffic_previous(), in, expected}, 1, 1, 0, NULL);
        ck_assert_int_eq(status, sent == expected ? PEXCH_OK : PEXCH_ERR_MISMATCH);
        ck_assert_int_eq(in[0], sent == expected);
    }
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(blocking_and_nonblocking_ranks_meet, 1 + TEST_LINK_MPI);
    test_add_loop(ranks_that_make_different_calls_are_all_told, 2 * (1 + TEST_LINK_MPI));
    test_add(a_message_of_another_size_is_refused);
    return test_main(argc, argv, "2 3 4");
}
