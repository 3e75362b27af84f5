/* MPI may need a sender to finish a receive that has begun. That must hold up nobody else. */
#include "support/traffic.h"

#include <sched.h>

enum { SLOW_RANK = 2 };

static bool stalls;
static MPI_Request stalled = MPI_REQUEST_NULL;

/* The first receive that the slow rank has matched completes only when the test says so. */
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    MPI_Status seen;
    PMPI_Request_get_status(*request, flag, &seen);
    if (*flag && stalls && status != MPI_STATUS_IGNORE && seen.MPI_SOURCE == SLOW_RANK) {
        stalls = false;
        stalled = *request;
    }
    *flag = *flag && *request != stalled;
    return *flag ? PMPI_Test(request, flag, status) : MPI_SUCCESS;
}

static bool is_done(pexch_request **request)
{
    bool done = false;
    ASSERT_OK(pexch_test(request, &done));
    sched_yield();
    return done;
}

static int value_from(const pexch_channel *channel, int rank)
{
    return *(const int *)pexch_received_from(channel, rank).data;
}

START_TEST(a_stalled_message_is_overtaken_only_by_other_ranks)
{
    pexch_context *context = test_context("shm=off");
    pexch_channel *slow = traffic_channel(context, NULL), *quick = traffic_channel(context, NULL);
    pexch_request *request = NULL;
    stalls = test_rank == 0;
    for (int value = 1; value <= 2 && test_rank == SLOW_RANK; value++)
        ASSERT_OK(pexch_send(context, 0, &value, 1, sizeof value, 0, NULL));
    if (test_rank == 0)
        ASSERT_OK(pexch_recv(slow, SLOW_RANK, sizeof(int), 0, NULL, &request));
    while (stalls)
        ASSERT(!is_done(&request), "the message was not stalled");
    test_barrier();

    if (test_rank == 1)
        ASSERT_OK(pexch_send(context, 0, &(int){7}, 1, sizeof(int), 0, NULL));
    if (test_rank == 0) {
        ASSERT_OK(pexch_recv(quick, 1, sizeof(int), 0, NULL, NULL));
        ck_assert_int_eq(value_from(quick, 1), 7);
        for (int look = 0; look < 100; look++)
            ASSERT(!is_done(&request), "the second message overtook the first");
        stalled = MPI_REQUEST_NULL;
        ASSERT_OK(pexch_wait(&request));
        ck_assert_int_eq(value_from(slow, SLOW_RANK), 1);
        ASSERT_OK(pexch_recv(slow, SLOW_RANK, sizeof(int), 0, NULL, NULL));
        ck_assert_int_eq(value_from(slow, SLOW_RANK), 2);
    }
    pexch_channel_destroy(slow);
    pexch_channel_destroy(quick);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(a_stalled_message_is_overtaken_only_by_other_ranks);
    return test_main(argc, argv, "3");
}
