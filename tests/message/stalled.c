/* MPI may need a sender to finish a receive that has begun. That must hold up nobody else. */
#include "support/traffic.h"

#include <sched.h>

enum { SLOW_RANK = 2 };

static bool stalls, slows_next_test;
static MPI_Request stalled = MPI_REQUEST_NULL;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */

/* The first receive from the slow rank completes only when the test says so. */
int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    const int code = PMPI_Irecv(data, count, type, source, tag, comm, request);
    if (stalls && source == SLOW_RANK) {
        stalls = false;
        stalled = *request;
    }
    return code;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    if (slows_next_test)
        test_sleep(0.02);
    slows_next_test = false;
    *flag = 0;
    return *request == stalled ? MPI_SUCCESS : PMPI_Test(request, flag, status);
}

int MPI_Testsome(int count, MPI_Request requests[], int *n_done, int indices[],
                 MPI_Status statuses[])
{
    *n_done = 0;
    for (int i = 0, done = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL)
            continue;
        MPI_Test(&requests[i], &done, &statuses[*n_done]);
        if (done)
            indices[(*n_done)++] = i;
    }
    return MPI_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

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
    test_barrier();
    for (int value = 1; value <= 2 && test_rank == SLOW_RANK; value++)
        ASSERT_OK(pexch_send(context, 0, &value, 1, sizeof value, 0, NULL));
    if (test_rank == 0)
        ASSERT_OK(pexch_recv(slow, SLOW_RANK, sizeof(int), 0, NULL, &request));
    ASSERT(!stalls, "no receive was stalled");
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

/* A rank that does not yield would first wait a little where it posts its receive. */
START_TEST(the_first_wait_of_a_blocking_call_is_booked_as_waiting)
{
    pexch_context *context = test_context("shm=off,yield=off,stats=/dev/null");
    pexch_channel *channel = traffic_channel(context, NULL);
    test_barrier();
    if (test_rank == 1)
        ASSERT_OK(pexch_send(context, 0, &(int){7}, 1, sizeof(int), 0, NULL));
    if (test_rank == 0) {
        pexch_stats stats;
        slows_next_test = true;
        ASSERT_OK(pexch_recv(channel, 1, sizeof(int), 0, NULL, NULL));
        ASSERT_OK(pexch_channel_stats(channel, &stats));
        ck_assert_double_ge(stats.wait_seconds, 0.019);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(a_stalled_message_is_overtaken_only_by_other_ranks);
    test_add(the_first_wait_of_a_blocking_call_is_booked_as_waiting);
    return test_main(argc, argv, "3");
}
