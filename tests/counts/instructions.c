/* Makes the calls whose instructions run.sh counts. Rank 0 runs under callgrind, and leaves a
 * profile for each case, named "CASE CALLS". With the argument "mpi", all messages go through MPI.
 */
#include "support/support.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

enum { WARM_UP_CALLS = 64, COUNTED_CALLS = 256, IDLE_POLLS = 8192, MOST_GHOSTS = 26 };

static struct {
    int rank, n_ranks;
    bool is_over_mpi;
    pthread_barrier_t *barrier;
    pexch_context *context;
    pexch_channel *channel;
    pexch_plan *plan;
    size_t n_ghosts;
    int64_t owners[MOST_GHOSTS];
    double values[1 + MOST_GHOSTS]; /* this rank's own, and then those that it receives */
    pexch_message send;
    pexch_slot slot;
    pexch_field field;
} job;

static void require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "rank %d: %s\n", job.rank, otherwise);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void must(pexch_status status)
{
    require(status == PEXCH_OK, pexch_last_error());
}

/* Ranks sleep in this barrier, unlike in MPI's, and so leave the cores to callgrind. */
static void create_barrier(void)
{
    char path[] = "/dev/shm/pexch-counts-XXXXXX";
    int file = job.rank == 0 ? mkstemp(path) : -1;
    test_bcast(path, sizeof path, 0);
    if (job.rank != 0)
        file = open(path, O_RDWR);
    require(file >= 0 && ftruncate(file, sizeof *job.barrier) == 0, "no file in /dev/shm");
    job.barrier = mmap(NULL, sizeof *job.barrier, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(job.barrier != MAP_FAILED, "mmap failed");
    close(file);
    test_barrier();
    if (job.rank == 0) {
        unlink(path);
        pthread_barrierattr_t shared;
        pthread_barrierattr_init(&shared);
        pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
        pthread_barrier_init(job.barrier, &shared, (unsigned)job.n_ranks);
        pthread_barrierattr_destroy(&shared);
    }
    test_barrier();
}

static void save_profile(const char *name, int n_calls)
{
    char title[64];
    snprintf(title, sizeof title, "%s %d", name, n_calls);
    CALLGRIND_DUMP_STATS_AT(title);
}

static pexch_status allreduce(pexch_request **request)
{
    return pexch_allreduce(job.context, &job.values[0], &job.values[1], 1, PEXCH_DOUBLE, PEXCH_SUM,
                           request);
}

static pexch_status exchange(pexch_request **request)
{
    return pexch_exchange(job.channel, &job.send, 1, sizeof(double), request);
}

static pexch_status exchange_buf(pexch_request **request)
{
    return pexch_exchange_buf(job.context, &job.send, 1, &job.slot, 1, sizeof(double), 0, request);
}

static pexch_status update(pexch_request **request)
{
    return pexch_plan_update(job.plan, &job.field, 1, request);
}

/* In each round, rank r gives round + r. */
static bool has_sum(double round)
{
    return job.values[1] == 2 * round + 1;
}

static bool has_message(double round)
{
    pexch_message message = pexch_received_from(job.channel, job.send.rank);
    return message.count == 1 && *(const double *)message.data == round + job.send.rank;
}

static bool has_ghosts(double round)
{
    for (size_t i = 0; i < job.n_ghosts; i++)
        if (job.values[1 + i] != round + (double)job.owners[i])
            return false;
    return true;
}

/* MPI takes in only so many messages in one call, and a further poll would count as work. */
static void let_mpi_take_in_messages(void)
{
    for (size_t i = 0; i <= job.n_ghosts; i++) {
        int found = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

/* Rank 0 makes its blocking call once all others have started theirs, so it never waits. */
static void count_call(const char *name, pexch_status (*call)(pexch_request **request),
                       bool (*has_result)(double round))
{
    for (int round = 0; round < WARM_UP_CALLS + COUNTED_CALLS; round++) {
        if (round == WARM_UP_CALLS)
            CALLGRIND_ZERO_STATS;
        job.values[0] = round + job.rank;
        pexch_request *request = NULL;
        pthread_barrier_wait(job.barrier);
        if (job.rank != 0)
            must(call(&request));
        pthread_barrier_wait(job.barrier);
        if (job.rank == 0 && job.is_over_mpi)
            let_mpi_take_in_messages();
        CALLGRIND_TOGGLE_COLLECT;
        pexch_status status = job.rank == 0 ? call(NULL) : pexch_wait(&request);
        CALLGRIND_TOGGLE_COLLECT;
        must(status);
        require(has_result(round), "the result is wrong");
    }
    save_profile(name, COUNTED_CALLS);
}

/* Rank 0 waits for rank 1, which sends only after the polls. */
static void count_idle_poll(void)
{
    pexch_request *request = NULL;
    pthread_barrier_wait(job.barrier);
    if (job.rank == 0) {
        pexch_slot slot = {1, &job.values[1], 1};
        must(pexch_exchange_buf(job.context, NULL, 0, &slot, 1, sizeof(double), 0, &request));
        CALLGRIND_TOGGLE_COLLECT;
        for (int i = 0; i < IDLE_POLLS; i++) {
            bool done = false;
            require(pexch_test(&request, &done) == PEXCH_OK && !done, "the poll was not idle");
        }
        CALLGRIND_TOGGLE_COLLECT;
        save_profile("poll", IDLE_POLLS);
    }
    pthread_barrier_wait(job.barrier);
    if (job.rank == 1) {
        pexch_message send = {0, &job.values[0], 1};
        must(pexch_exchange_buf(job.context, &send, 1, NULL, 0, sizeof(double), 0, &request));
    }
    must(pexch_wait(&request));
}

/* Each rank owns one entry, whose id is its rank. */
static void create_plan(void)
{
    job.field = (pexch_field){.data = job.values, .type = PEXCH_DOUBLE, .components = 1};
    must(pexch_plan_create_ghosts(job.context, "halo", 1, job.owners, job.n_ghosts, &job.plan));
}

static void count_pair(void)
{
    int peer = 1 - job.rank;
    job.send = (pexch_message){peer, &job.values[0], 1};
    job.slot = (pexch_slot){peer, &job.values[1], 1};
    job.owners[job.n_ghosts++] = peer;
    create_plan();
    must(pexch_channel_create(job.context, "pair", &job.channel));
    CALLGRIND_START_INSTRUMENTATION;
    count_call("allreduce", allreduce, has_sum);
    count_call("exchange", exchange, has_message);
    count_call("exchange_buf", exchange_buf, has_ghosts);
    count_call("plan", update, has_ghosts);
    pexch_channel_destroy(job.channel);
}

/* As in a grid, some neighbours have near ranks and some have distant ones. */
static void count_node(void)
{
    const int strides[] = {1, job.n_ranks / 4, 3 * job.n_ranks / 8};
    for (size_t axis = 0; axis < sizeof strides / sizeof *strides; axis++) {
        job.owners[job.n_ghosts++] = (job.rank + strides[axis]) % job.n_ranks;
        job.owners[job.n_ghosts++] = (job.rank + job.n_ranks - strides[axis]) % job.n_ranks;
    }
    create_plan();
    CALLGRIND_START_INSTRUMENTATION;
    count_call("halo", update, has_ghosts);
    count_idle_poll();
}

/* Rank 0 has the next n_neighbors ranks as neighbours, and they have no other. */
static void count_star(int n_neighbors)
{
    job.n_ghosts = 0;
    for (int rank = 1; rank <= n_neighbors; rank++)
        if (job.rank == 0 || job.rank == rank)
            job.owners[job.n_ghosts++] = job.rank == 0 ? rank : 0;
    pexch_plan_destroy(job.plan);
    create_plan();
    char name[32];
    snprintf(name, sizeof name, "star-%d", n_neighbors);
    count_call(name, update, has_ghosts);
}

static void count_over_mpi(void)
{
    require(job.n_ranks > MOST_GHOSTS, "the job needs 27 ranks");
    CALLGRIND_START_INSTRUMENTATION;
    count_star(1);
    count_star(2);
    count_star(MOST_GHOSTS);
}

int main(int argc, char **argv)
{
    job.is_over_mpi = argc > 1 && strcmp(argv[1], "mpi") == 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.n_ranks);
    require(job.n_ranks == 2 || job.n_ranks >= 8, "the job needs 2 ranks, or at least 8");
    create_barrier();
    must(test_create_politely(job.is_over_mpi ? "shm=off" : NULL, &job.context));
    if (job.is_over_mpi)
        count_over_mpi();
    else if (job.n_ranks == 2)
        count_pair();
    else
        count_node();
    CALLGRIND_STOP_INSTRUMENTATION;
    pexch_plan_destroy(job.plan);
    pexch_context_destroy(job.context);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
