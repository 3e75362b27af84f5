#include "solver.h"
#include "support/spinning.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rank, size;

void fail(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: on rank %d: not %s\n", file, line, rank, what);
    PMPI_Abort(MPI_COMM_WORLD, 3);
    abort();
}

void await(MPI_Request *request)
{
    for (int done = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        sched_yield();
}

void sum(MPI_Comm comm, int times)
{
    int n_ranks, total;
    MPI_Comm_size(comm, &n_ranks);
    for (int i = 0; i < times; i++)
        REQUIRE(MPI_Allreduce(&i, &total, 1, MPI_INT, MPI_SUM, comm) == MPI_SUCCESS &&
                total == i * n_ranks);
}

static void results(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    compare_reductions(MPI_COMM_WORLD);
    compare_alltoalls(reversed);
    MPI_Comm_free(&reversed);
}

static void busy(void)
{
    sum(MPI_COMM_WORLD, 100);
    for (int i = 0; i < 10; i++)
        MPI_Barrier(MPI_COMM_WORLD);
}

/* A rank leaves the barrier only after the last has sent its message. */
static void barrier(void)
{
    busy();
    const double start = MPI_Wtime();
    if (rank == 0)
        usleep(300000);
    MPI_Barrier(MPI_COMM_WORLD);
    REQUIRE(MPI_Wtime() - start > 0.15);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's type
static void add(void *in, void *sums, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)sums)[i] += ((int *)in)[i];
}

static void left_to_mpi(void)
{
    MPI_Comm alone, bridge;
    MPI_Op op;
    int total;
    MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &alone);
    MPI_Intercomm_create(alone, 0, MPI_COMM_WORLD, 1 - rank, 0, &bridge);
    sum(alone, 5);
    MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, bridge);
    REQUIRE(total == 1 - rank);
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(&size, &total, 1, MPI_INT, op, MPI_COMM_WORLD);
    REQUIRE(total == size * size);
    MPI_Op_free(&op);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&alone);
}

/* In the first 20 of 60 calls, rank 0 alone spreads its long blocks out. */
static void long_blocks(void)
{
    enum { LENGTH = 40000 };
    static int out[4 * LENGTH], in[2 * LENGTH];
    MPI_Datatype spread;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spread);
    MPI_Type_commit(&spread);
    busy();
    for (int call = 0; call < 60; call++) {
        const int step = rank == 0 && call < 20 ? 2 : 1;
        for (int i = 0; i < 2 * LENGTH; i++)
            out[(ptrdiff_t)i * step] = i + call;
        MPI_Alltoall(out, LENGTH, step == 2 ? spread : MPI_INT, in, LENGTH, MPI_INT,
                     MPI_COMM_WORLD);
        for (int i = 0; i < 2 * LENGTH; i++)
            REQUIRE(in[i] == rank * LENGTH + i % LENGTH + call);
    }
    MPI_Type_free(&spread);
}

static int count_open_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* More communicators than get a context, which the ranks free in opposite orders, each rank only
 * once the one before has finished. */
static void lifetimes(void)
{
    MPI_Comm comms[20];
    const int n_comms = sizeof comms / sizeof *comms, files_before = count_open_files();
    for (int i = 0; i < n_comms; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        sum(comms[i], 1);
    }
    MPI_Status status;
    if (rank == 1)
        PMPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &status);
    for (int i = 0; i < n_comms; i++)
        MPI_Comm_free(&comms[rank == 0 ? i : n_comms - 1 - i]);
    if (rank == 0)
        PMPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    PMPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 40; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, comms);
        MPI_Barrier(comms[0]);
        MPI_Comm_free(comms);
    }
    REQUIRE(count_open_files() < files_before + 8);
}

static void short_lives(void)
{
    for (int i = 0; i < 10; i++) {
        MPI_Comm comm;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        sum(comm, 200);
        MPI_Comm_free(&comm);
    }
}

static int sum_twice(MPI_Comm comm, int key, void *also, void *extra)
{
    (void)key;
    (void)extra;
    sum(comm, 2);
    if (also)
        sum(*(MPI_Comm *)also, 2);
    return MPI_SUCCESS;
}

/* Attributes' callbacks use the communicator that is being freed, whose handle then goes to one of
 * another size. In the end, rank 0 makes a call inside MPI_Finalize that the others make before. */
static void callbacks(void)
{
    static MPI_Comm world;
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, sum_twice, &key, NULL);
    if (rank == 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, key, &world);
    for (int i = 0; i < 6; i++) {
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, i % 2 ? rank : 0, 0, &comm);
        MPI_Comm_set_attr(comm, key, NULL);
        sum(comm, i == 0 ? 0 : i == 2 ? 63 : 100);
        (i == 2 ? MPI_Comm_disconnect : MPI_Comm_free)(&comm);
    }
    /* A request makes MPICH delay the callback. */
    for (int i = 0; i < 4; i++) {
        MPI_Comm comm;
        MPI_Request request;
        MPI_Comm_split(MPI_COMM_WORLD, i % 2 ? rank : 0, 0, &comm);
        MPI_Comm_set_attr(comm, key, NULL);
        sum(comm, i == 0 ? 0 : 100);
        MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, comm, &request);
        MPI_Comm_free(&comm);
        MPI_Request_free(&request);
    }
    world = MPI_COMM_WORLD;
    sum(world, 200);
    if (rank > 0)
        sum(world, 2);
    MPI_Comm_free_keyval(&key);
}

/* A type with gaps, of which one element has more bytes than an int can count. */
static void huge_type(void)
{
    const int none[2] = {0}, ones[2] = {1, 1}, places[2] = {0, 1};
    int in[2];
    MPI_Datatype huge;
    MPI_Type_vector(3, 1 << 28, 1 << 29, MPI_INT, &huge);
    MPI_Type_commit(&huge);
    busy();
    MPI_Alltoallv(places, ones, places, MPI_INT, in, ones, places, MPI_INT, MPI_COMM_WORLD);
    MPI_Alltoallv(places, none, none, huge, in, none, none, huge, MPI_COMM_WORLD);
    MPI_Type_free(&huge);
}

/* The program has taken every communicator that MPICH has. */
static void no_communicator_left(void)
{
    static MPI_Comm comms[3000];
    int count = 0;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    while (count < 3000 && MPI_Comm_dup(MPI_COMM_SELF, &comms[count]) == MPI_SUCCESS)
        count++;
    busy();
    while (count > 0)
        MPI_Comm_free(&comms[--count]);
}

static void *sum_on(void *comm)
{
    sum(*(MPI_Comm *)comm, 100);
    MPI_Comm_free(comm);
    return NULL;
}

static void threads(void)
{
    MPI_Comm comms[3];
    pthread_t workers[3];
    for (int i = 0; i < 3; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&workers[i], NULL, sum_on, &comms[i]) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(workers[i], NULL);
}

static int raised;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's type
static void note_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    MPI_Error_class(*code, &raised);
}

static MPI_Comm comm_with_handler(void)
{
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    sum(comm, 100);
    return comm;
}

static void errors(void)
{
    MPI_Comm comm = comm_with_handler();
    int out[4] = {0}, in[4];
    if (rank == 0) {
        /* What a negative count gives depends on how MPI was built. */
        PMPI_Alltoall(out, -1, MPI_INT, in, -1, MPI_INT, comm);
        const int expected = raised;
        raised = 0;
        MPI_Alltoall(out, -1, MPI_INT, in, -1, MPI_INT, comm);
        REQUIRE(raised == expected);
    }
    REQUIRE(MPI_Allreduce(out, in, 1 + rank, MPI_INT, MPI_SUM, comm) != MPI_SUCCESS);
    REQUIRE(raised == MPI_ERR_TRUNCATE);
    /* Only rank 0 receives more than it has room for. */
    raised = 0;
    MPI_Alltoall(out, 1 + rank, MPI_INT, in, 1 + rank, MPI_INT, comm);
    REQUIRE(rank == 1 || raised != 0);
    sum(comm, 3);
    MPI_Comm_free(&comm);
}

static void stall(void)
{
    MPI_Comm comm = comm_with_handler();
    if (rank == 0)
        REQUIRE(MPI_Barrier(comm) != MPI_SUCCESS && raised == MPI_ERR_OTHER);
    PMPI_Barrier(MPI_COMM_WORLD);
}

/* Rank 1 can reach the barrier only once rank 0, already in it, has moved a long message. */
static void progress(void)
{
    static char data[1 << 22];
    MPI_Request request;
    MPI_Status status;
    busy();
    if (rank == 0) {
        MPI_Irecv(data, sizeof data, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Wait(&request, &status);
    } else {
        usleep(50000);
        MPI_Ssend(data, sizeof data, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Ten steps, in which world rank r sends 8 (r + 1) bytes to the next, and 4 by a persistent
 * request; then one all-to-all of 12 bytes a pair. */
static void traffic(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    const int next = size - 1 - (rank + 1) % size, previous = size - 1 - (rank + size - 1) % size;
    double out[16] = {0}, in[16];
    MPI_Request requests[2], persistent[2];
    MPI_Status statuses[2];
    MPI_Send_init(out, 1, MPI_FLOAT, next, 1, reversed, &persistent[0]);
    MPI_Recv_init(in, 1, MPI_FLOAT, previous, 1, reversed, &persistent[1]);
    for (int step = 0; step < 10; step++) {
        MPI_Irecv(in, 16, MPI_DOUBLE, previous, 0, reversed, &requests[0]);
        MPI_Isend(out, rank + 1, MPI_DOUBLE, next, 0, reversed, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, reversed);
        MPI_Startall(2, persistent);
        MPI_Waitall(2, persistent,
                    statuses); // NOLINT(*MPI-Checker): it knows no persistent requests
        sum(MPI_COMM_WORLD, 1);
    }
    MPI_Alltoall(out, 3, MPI_INT, in, 3, MPI_INT, reversed);
    MPI_Request_free(&persistent[0]);
    MPI_Request_free(&persistent[1]);
    MPI_Comm_free(&reversed);
}

int main(int argc, char **argv)
{
#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(results),     SCENE(busy),           SCENE(barrier),
                  SCENE(left_to_mpi), SCENE(lifetimes),      SCENE(short_lives),
                  SCENE(callbacks),   SCENE(huge_type),      SCENE(no_communicator_left),
                  SCENE(threads),     SCENE(errors),         SCENE(stall),
                  SCENE(progress),    SCENE(traffic),        SCENE(long_blocks),
                  SCENE(rounding),    SCENE(special_values), SCENE(liberties)};
    const char *name = argc > 1 ? argv[1] : "";
    test_mpi_yields = true;
    int provided;
    if (strcmp(name, "threads") == 0)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    else if (strcmp(name, "bypass") == 0)
        return PMPI_Init(&argc, &argv) + MPI_Barrier(MPI_COMM_WORLD) + PMPI_Finalize();
    else
        MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    size_t i = 0;
    for (; strcmp(scenes[i].name, name) != 0; i++)
        REQUIRE(i + 1 < sizeof scenes / sizeof *scenes);
    scenes[i].play();
    return MPI_Finalize();
}
