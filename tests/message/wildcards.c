/* Receives from any source, which some MPIs lose between hosts. */
#include "support/traffic.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct disguise {
    const char *library;
    int version, subversion;
    bool spans_hosts, loses_wildcards;
} disguise;

static const disguise disguises[] = {
    {"MPICH Version: 5.0.2\nMPICH Device: ch4:ucx ofi\n", 5, 0, true, true},
    {"MPICH Version: 4.3.2\nMPICH Device: ch4:ucx\n", 4, 1, true, true},
    {"MPICH Version: 4.3.2\nMPICH Device: ch4:ucx\n", 4, 1, false, false},
    {"MPICH Version: 4.3.2\nMPICH Device: ch4:ofi\n", 4, 1, true, false},
    {"MPICH Version: 4.0.2\nMPICH Device: ch4:ucx\n", 4, 0, true, false},
    {"Open MPI v5.0.11", 3, 1, true, false}};

static const disguise *worn;
static int n_wildcards;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */
int MPI_Get_library_version(char *library, int *length)
{
    if (!worn)
        return PMPI_Get_library_version(library, length);
    *length = snprintf(library, MPI_MAX_LIBRARY_VERSION_STRING, "%s", worn->library);
    return MPI_SUCCESS;
}

int MPI_Get_version(int *version, int *subversion)
{
    if (!worn)
        return PMPI_Get_version(version, subversion);
    *version = worn->version;
    *subversion = worn->subversion;
    return MPI_SUCCESS;
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *host)
{
    return worn ? PMPI_Comm_split(comm, worn->spans_hosts ? test_rank : 0, key, host)
                : PMPI_Comm_split_type(comm, type, key, info, host);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    n_wildcards += source == MPI_ANY_SOURCE;
    return PMPI_Irecv(data, count, type, source, tag, comm, request);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* The barrier makes MPI take in more messages than pexch has receives posted for. */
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

START_TEST(only_an_mpi_that_loses_them_gets_none)
{
    traffic_script script = traffic_script_create(1, 40, 16384, NULL);
    worn = &disguises[_i];
    n_wildcards = 0;
    pexch_context *context = test_context("shm=off");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < script.n_rounds; i++)
        traffic_run(channel, &script.rounds[i], TRAFFIC_SPARSE);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    ck_assert_int_eq(n_wildcards == 0, worn->loses_wildcards);
    worn = NULL;
    traffic_script_free(&script);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(messages_that_come_before_their_receive_are_found);
    /* A disguise must not hide the real MPI's fault from the library. */
    if (!getenv("MPIR_CVAR_NUM_CLIQUES"))
        test_add_loop(only_an_mpi_that_loses_them_gets_none, TEST_COUNT(disguises));
    return test_main(argc, argv, "3 2:MPIR_CVAR_NUM_CLIQUES=2");
}
