/* What MPICH and Open MPI let a program on two ranks do, whether or not the standard does. */
#include "solver.h"

#include <stdint.h>
#include <string.h>
#include <unistd.h>

/* MPICH waits for a block that is expected, even if nothing is sent. */
#ifdef OPEN_MPI
enum { LEAST_SENT = 0 };
#else
enum { LEAST_SENT = 1 };
#endif

static MPI_Comm busy_comm(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    /* Enough even after several communicators were freed early. */
    sum(comm, 1100);
    return comm;
}

static void name_types_differently(MPI_Comm comm)
{
    const MPI_Datatype names[][2] = {{MPI_INT, MPI_UNSIGNED},
                                     {MPI_UINT32_T, MPI_INT32_T},
                                     {MPI_INT64_T, MPI_UINT64_T},
                                     {MPI_LONG, MPI_AINT},
                                     {MPI_OFFSET, MPI_LONG_LONG}};
    const MPI_Op ops[] = {MPI_MAX, MPI_MIN, MPI_SUM};
    for (int i = 0; i < COUNT(names); i++)
        for (int op = 0; op < COUNT(ops); op++) {
            int64_t own = 2 + rank, result = 0, expected = 0;
            PMPI_Allreduce(&own, &expected, 1, names[i][rank], ops[op], comm);
            MPI_Allreduce(&own, &result, 1, names[i][rank], ops[op], comm);
            REQUIRE(result == expected);
        }
    bool any = rank;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, rank ? MPI_C_BOOL : MPI_UNSIGNED_CHAR, MPI_LOR, comm);
    REQUIRE(any);
}

/* Rank 1 alone has room to spare, for a block that may be empty. */
static void receive_listed_with_room(MPI_Comm comm, int sent)
{
    const int out[2] = {10 + rank, 20 + rank}, out_counts[2] = {1, rank == 0 ? sent : 1};
    int in[8] = {0};
    MPI_Alltoallv(out, out_counts, (int[]){0, 1}, MPI_INT, in, (int[]){rank == 1 ? 4 : 1, 1},
                  (int[]){0, 4}, MPI_INT, comm);
    const int expected[8] = {rank == 0 ? 10 : 20 * sent, [4] = rank == 0 ? 11 : 21};
    REQUIRE(memcmp(in, expected, sizeof in) == 0);
}

/* Rank 0 fills its block, so it sees nothing amiss in its own arguments. */
static void gather_with_room(MPI_Comm comm)
{
    const int out[4] = {10 + rank, 1, 2, 3};
    int in[8] = {0};
    MPI_Allgather(out, rank == 0 ? 4 : 1, MPI_INT, in, 4, MPI_INT, comm);
    REQUIRE(in[0] == 10 && in[3] == 3 && in[4] == 11);
}

/* Inside a node, what was sent before a collective is there after it. */
static void probe_after_collectives(MPI_Comm comm)
{
#if defined(OPEN_MPI) || MPICH_NUMVERSION < 50000000
    for (int step = 0; step < 40; step++) {
        int found, n_found = 0, value;
        for (int i = 0; i <= step; i++)
            MPI_Send(&i, 1, MPI_INT, 1 - rank, step, comm);
        if (step % 2)
            MPI_Barrier(comm);
        else
            sum(comm, 1);
        for (; MPI_Iprobe(1 - rank, step, comm, &found, MPI_STATUS_IGNORE), found; n_found++)
            MPI_Recv(&value, 1, MPI_INT, 1 - rank, step, comm, MPI_STATUS_IGNORE);
        REQUIRE(n_found == step + 1);
    }
#else
    (void)comm;
#endif
}

/* Rank 0 never waits in the sum, which is its only call while a message needs its help. */
static void arrive_last(MPI_Comm comm)
{
    enum { LENGTH = 1 << 15, MOST_ROUNDS = 500 };
    static double data[2 * LENGTH];
    MPI_Datatype strided;
    MPI_Request request;
    MPI_Type_vector(LENGTH, 1, 2, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    if (rank == 0)
        MPI_Isend(data, 1, strided, 1, 0, comm, &request);
    else
        MPI_Irecv(data, LENGTH, MPI_DOUBLE, 0, 0, comm, &request);
    int done = rank == 0, all_done = 0;
    for (int round = 0; !all_done && round < MOST_ROUNDS; round++) {
        if (rank == 0)
            usleep(5000);
        else
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Allreduce(&done, &all_done, 1, MPI_INT, MPI_LAND, comm);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(all_done);
    MPI_Type_free(&strided);
}

/* The communicator turns busy while only rank 0 has started to duplicate another. */
static void duplicate_meanwhile(void)
{
    MPI_Comm comm, copy;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    if (rank == 0)
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    sum(comm, 100);
    if (rank == 1)
        MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    await(&request);
    MPI_Comm_free(&copy);
    sum(comm, 100);
    MPI_Comm_free(&comm);
}

static int sum_in_callback(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)key;
    (void)value;
    (void)extra;
    sum(comm, 70);
    return MPI_SUCCESS;
}

/* Rank 1 runs the callback in MPI_Comm_free. Rank 0 runs it before, or under MPICH after. */
static void run_callback_elsewhere(bool is_delayed)
{
    int key;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm comm = busy_comm();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_in_callback, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    if (rank == 0 && is_delayed)
        MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, comm, &request);
    else if (rank == 0)
        MPI_Comm_delete_attr(comm, key);
    MPI_Comm_free(&comm);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    MPI_Comm_free_keyval(&key);
}

void liberties(void)
{
    duplicate_meanwhile();
    MPI_Comm comm = busy_comm();
    name_types_differently(comm);
    for (int i = 0; i < 2; i++) {
        receive_listed_with_room(comm, i == 0 ? LEAST_SENT : 1);
        gather_with_room(comm);
    }
    probe_after_collectives(comm);
    arrive_last(comm);
    MPI_Comm_free(&comm);
    run_callback_elsewhere(false);
    run_callback_elsewhere(true);
}
