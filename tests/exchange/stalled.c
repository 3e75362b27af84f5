/* MPI may need a sender to finish a receive that has begun. That must hold up nobody else. */
#include "traffic.h"

#include <sched.h>

enum { SLOW_RANK = 2 };

static bool stalls;
static MPI_Request stalled = MPI_REQUEST_NULL;

static int describe(void *state, MPI_Status *status)
{
    (void)state;
    return MPI_Status_set_cancelled(status, 0);
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)complete;
    return release(state);
}

/* One receive from the slow rank completes only when the test says so. */
int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (!stalls || source != SLOW_RANK)
        return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
    stalls = false;
    PMPI_Recv(buf, count, datatype, source, tag, comm, MPI_STATUS_IGNORE);
    MPI_Grequest_start(describe, release, cancel, NULL, &stalled);
    *request = stalled;
    return MPI_SUCCESS;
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
        MPI_Grequest_complete(stalled);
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
