/* Under PEXCH_CHECK, a program that may hang between nodes hangs on one node too. */
#include "context/context.h"
#include "support/traffic.h"

enum { EXCHANGE, ALLREDUCE, EXCHANGE_BUF, N_CALLS };

/* Lent for good once a context has broken. */
static char sent[1025], received[sizeof sent];
static double sum;

static pexch_status call(int which, pexch_context *context, pexch_channel *channel,
                         pexch_request **request)
{
    const pexch_message send = {1 - test_rank, sent, 8};
    static const double one = 1;
    if (which == EXCHANGE)
        return pexch_exchange(channel, &send, 1, 1, request);
    if (which == ALLREDUCE)
        return pexch_allreduce(context, &one, &sum, 1, PEXCH_DOUBLE, PEXCH_SUM, request);
    return pexch_exchange_buf(context, &send, 1, &(pexch_slot){1 - test_rank, received, 8}, 1, 1, 0,
                              request);
}

/* The short limit starts once the context stands. */
static void expect_a_hang_soon(pexch_context *context)
{
    context->engine.settings.timeout = 0.05;
}

/* Without the check, the same program gets through. */
START_TEST(blocking_in_mpi_with_a_request_open_hangs)
{
    const bool checks = _i % 2;
    pexch_context *context = test_context("check=%d", checks);
    pexch_channel *channel = traffic_channel(context, NULL);
    if (checks)
        expect_a_hang_soon(context);
    pexch_request *request = NULL;
    if (test_rank == 0)
        ASSERT_OK(call(_i / 2, context, channel, &request));
    test_barrier();
    if (test_rank == 1 && checks)
        ASSERT_ERROR(call(_i / 2, context, channel, NULL), PEXCH_ERR_TIMEOUT, "rank 0");
    else if (test_rank == 1)
        ASSERT_OK(call(_i / 2, context, channel, NULL));
    test_barrier();
    const pexch_status status = pexch_wait(&request);
    ASSERT(status == PEXCH_OK || (checks && status == PEXCH_ERR_TIMEOUT), "status %d", status);
    /* Breaks the other rank's context too, so that destroying it does not wait. */
    if (checks && test_rank == 0 && status == PEXCH_OK)
        ASSERT_ERROR(pexch_barrier(context, NULL), PEXCH_ERR_TIMEOUT, "rank 1");
    pexch_channel_destroy(channel);
    test_destroy_broken(context);
}
END_TEST

START_TEST(head_to_head_sends_above_a_kibibyte_hang)
{
    pexch_context *context = test_context("check=on,%s", test_links[_i % 2]);
    pexch_channel *channel = traffic_channel(context, NULL);
    const int peer = 1 - test_rank;
    ASSERT_OK(pexch_send(context, peer, sent, sizeof sent - 1, 1, 0, NULL));
    ASSERT_OK(pexch_recv(channel, peer, 1, 0, NULL, NULL));
    test_barrier();
    expect_a_hang_soon(context);
    ASSERT_ERROR(_i / 2 ? pexch_send(context, peer, sent, sizeof sent, 1, 0, NULL)
                        : pexch_exchange_buf(context, &(pexch_message){peer, sent, sizeof sent}, 1,
                                             NULL, 0, 1, 0, NULL),
                 PEXCH_ERR_TIMEOUT, peer ? "rank 1" : "rank 0");
    pexch_channel_destroy(channel);
    test_destroy_broken(context);
}
END_TEST

int main(int argc, char **argv)
{
    if (TEST_SHARED_MEMORY)
        test_add_loop(blocking_in_mpi_with_a_request_open_hangs, 2 * N_CALLS);
    test_add_loop(head_to_head_sends_above_a_kibibyte_hang, 4);
    return test_main(argc, argv, "2");
}
