/* No receive is for any source: some MPIs lose those between hosts, and all match them slowly. */
#include "support/traffic.h"

static int n_named, n_wildcards;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */
int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    ++*(source == MPI_ANY_SOURCE ? &n_wildcards : &n_named);
    return PMPI_Irecv(data, count, type, source, tag, comm, request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The barrier makes MPI take in the messages before pexch has posted a receive. */
START_TEST(messages_that_come_before_their_receive_are_found)
{
    enum { N = 20 };
    pexch_context *context = test_context("shm=off,timeout=20");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < N; i++)
        ASSERT_OK(pexch_send(context, traffic_next(), &i, 1, sizeof i, 0, NULL));
    test_barrier();
    for (int i = 0; i < N; i++) {
        ASSERT_OK(pexch_recv(channel, traffic_previous(), sizeof i, 0, NULL, NULL));
        ck_assert_int_eq(*(const int *)pexch_received_from(channel, traffic_previous()).data, i);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(every_receive_names_its_source)
{
    traffic_script script = traffic_script_create(1, 40, 16384, NULL);
    n_named = n_wildcards = 0;
    pexch_context *context = test_context("shm=off");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < script.n_rounds; i++)
        traffic_run(channel, &script.rounds[i], TRAFFIC_SPARSE);
    ASSERT_OK(pexch_send(context, traffic_next(), &test_rank, 1, sizeof(int), 0, NULL));
    ASSERT_OK(pexch_recv(channel, PEXCH_ANY_RANK, sizeof(int), 0, NULL, NULL));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    ck_assert_int_gt(n_named, 0);
    ck_assert_int_eq(n_wildcards, 0);
    traffic_script_free(&script);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(messages_that_come_before_their_receive_are_found);
    test_add(every_receive_names_its_source);
    return test_main(argc, argv, "3 2:MPIR_CVAR_NUM_CLIQUES=2");
}
