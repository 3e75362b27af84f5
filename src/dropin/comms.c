#include "dropin/comms.h"

#include "dropin/duplicates.h"
#include "dropin/loaded.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    /* Each takes one of MPI's communicators, and shared memory. */
    MOST_CONTEXTS = 16,
    CALLS_UNTIL_BUSY = 64,
    /* Each context that ends before it has repaid its creation doubles the calls until busy. */
    CALLS_TO_REPAY = 1 << 14,
    MOST_DOUBLINGS = 10,
    NANOSECONDS_FOR_OTHERS_TO_FREE = 2000000
};

PX_THREAD_LOCAL px_latest_comm px_latest;
atomic_uint_least64_t px_comms_generation = 1;

static int key = MPI_KEYVAL_INVALID;
static atomic_int n_contexts, n_unrepaid;
static PX_THREAD_LOCAL px_freeing *innermost_freeing;

/* No MPI call is made under the lock, as MPI may hold one of its own when it calls forget. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static px_comm *running, *retired; /* those with a context; retired ones have been freed */

/* MPICH delays a freed communicator's callbacks until its last request is gone, and nothing tells
 * when the last of them has run. So its state lingers until the handle turns up without this name.
 */
static px_comm *lingering;
static atomic_int n_lingering;
static const char lingering_name[] = "freed communicator (pexch)";

/* ---- The end ---- */

static void close_context(px_comm *state)
{
    pexch_context_destroy(state->context);
    free(state->sends);
    free(state->recvs);
    free(state->trials);
    state->context = NULL;
    state->trials = NULL;
    state->sends = NULL;
    state->recvs = NULL;
    n_contexts--;
}

/* For a state that no call can reach any more. */
static void retire(px_comm *state)
{
    if (!state->context) {
        free(state);
        return;
    }
    n_unrepaid += state->n_calls < CALLS_TO_REPAY && n_unrepaid < MOST_DOUBLINGS;
    pthread_mutex_lock(&lock);
    LL_DELETE(running, state);
    LL_PREPEND(retired, state);
    pthread_mutex_unlock(&lock);
}

static px_freeing *find_freeing(MPI_Comm comm)
{
    px_freeing *freeing = innermost_freeing;
    while (freeing && !(freeing->state && freeing->state->comm == comm))
        freeing = freeing->outer;
    return freeing;
}

/* MPI may call this from deep inside its progress engine, so it only takes a note. */
static int forget(MPI_Comm comm, int keyval, void *value, void *extra)
{
    (void)keyval;
    (void)extra;
    px_comm *state = value;
    px_comms_generation++;
    px_freeing *freeing = find_freeing(state->comm);
    if (freeing) {
        freeing->is_forgotten = true;
    } else if (state->is_freed && px_job.has_started) {
        PMPI_Comm_set_name(comm, lingering_name);
        pthread_mutex_lock(&lock);
        LL_PREPEND2(lingering, state, next_lingering);
        n_lingering++;
        pthread_mutex_unlock(&lock);
    } else {
        retire(state);
    }
    return MPI_SUCCESS;
}

static void stop_lingering(px_comm *state)
{
    pthread_mutex_lock(&lock);
    LL_DELETE2(lingering, state, next_lingering);
    n_lingering--;
    pthread_mutex_unlock(&lock);
    retire(state);
}

static px_comm *find_lingering(MPI_Comm comm)
{
    if (n_lingering == 0)
        return NULL;
    px_comm *state;
    pthread_mutex_lock(&lock);
    LL_SEARCH_SCALAR2(lingering, state, comm, comm, next_lingering);
    pthread_mutex_unlock(&lock);
    if (!state)
        return NULL;
    char name[MPI_MAX_OBJECT_NAME] = "";
    int length;
    PMPI_Comm_get_name(comm, name, &length);
    if (strcmp(name, lingering_name) == 0)
        return state;
    stop_lingering(state);
    return NULL;
}

/* Whether the context is gone. A broken one cannot be drained, and need not be. */
static bool try_to_close(px_comm *state)
{
    if (!state->is_draining)
        pexch_context_drain(state->context, &state->drain);
    state->is_draining = true;
    bool done = false;
    pexch_test(&state->drain, &done);
    if (done)
        close_context(state);
    return done;
}

/* Returns the states whose contexts are left. The others are freed, unless MPI still has them. */
static px_comm *close_some(px_comm *list, bool are_retired)
{
    px_comm *left = NULL, *state, *next;
    px_inside = true;
    LL_FOREACH_SAFE (list, state, next) {
        if (!try_to_close(state))
            LL_PREPEND(left, state);
        else if (are_retired)
            free(state);
    }
    px_inside = false;
    return left;
}

/* Ends the contexts of freed communicators. It waits only briefly: ranks that are not that far may
 * be waiting for this one. */
static void reap(void)
{
    if (px_inside)
        return;
    pthread_mutex_lock(&lock);
    px_comm *list = retired;
    retired = NULL;
    pthread_mutex_unlock(&lock);
    if (!list)
        return;
    const uint64_t deadline =
        px_nanoseconds() + (list->is_draining ? 0 : NANOSECONDS_FOR_OTHERS_TO_FREE);
    do
        list = close_some(list, true);
    while (list && px_nanoseconds() < deadline);
    pthread_mutex_lock(&lock);
    LL_CONCAT(retired, list);
    pthread_mutex_unlock(&lock);
}

void px_comm_begin_free(px_freeing *freeing, MPI_Comm comm)
{
    const bool may_have_state =
        px_job.taken_calls && !px_inside && comm != MPI_COMM_WORLD && comm != MPI_COMM_SELF;
    *freeing = (px_freeing){.state = may_have_state ? px_comm_find(comm) : NULL,
                            .outer = innermost_freeing};
    innermost_freeing = freeing;
    px_comms_generation++;
    if (freeing->state)
        freeing->state->is_freed = true;
}

void px_comm_end_free(const px_freeing *freeing)
{
    innermost_freeing = freeing->outer;
    if (freeing->is_forgotten)
        retire(freeing->state);
    reap();
}

void px_comms_end(void)
{
    while (lingering)
        stop_lingering(lingering);
    /* All drain at once, as the ranks may hold them in different orders. */
    while (running || retired) {
        running = close_some(running, false);
        retired = close_some(retired, true);
    }
    PMPI_Comm_free_keyval(&key);
}

/* ---- The beginning ---- */

static px_comm *describe(MPI_Comm comm)
{
    px_comm *state = calloc(1, sizeof *state);
    if (!state) {
        px_job_abort("out of memory for the state of a communicator");
        return NULL;
    }
    int is_inter = 0;
    state->comm = comm;
    px_duplicate_seen(comm);
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_rank(comm, &state->rank);
    PMPI_Comm_size(comm, &state->size);
    state->verdict = is_inter           ? PX_INTERCOMMUNICATOR
                     : state->size == 1 ? PX_ONE_RANK
                                        : PX_NOT_YET_BUSY;
    if (state->verdict == PX_NOT_YET_BUSY)
        state->next_look = px_job.takes_always ? 1 : CALLS_UNTIL_BUSY;
    PMPI_Comm_set_attr(comm, key, state);
    return state;
}

px_comm *px_comm_find(MPI_Comm comm)
{
    /* MPI_COMM_SELF gets no attribute, as it is used while MPI_Finalize deletes them. */
    static px_comm self = {.verdict = PX_ONE_RANK};
    if (comm == MPI_COMM_NULL)
        return NULL;
    const px_freeing *freeing = find_freeing(comm);
    px_comm *state = freeing ? freeing->state : find_lingering(comm);
    if (state)
        return state;
    const uint64_t generation = px_comms_generation;
    state = &self;
    int found = comm == MPI_COMM_SELF;
    if (!found && PMPI_Comm_get_attr(comm, key, &state, &found) != MPI_SUCCESS)
        return NULL;
    state = found ? state : describe(comm);
    if (state && !state->is_freed)
        px_latest = (px_latest_comm){comm, state, generation};
    return state;
}

/* Ranks of another job may lack the drop-in. If there is one, every rank sees a stranger. */
static bool spans_jobs(MPI_Comm comm)
{
    MPI_Group members, world, strangers;
    int n_strangers = 0;
    PMPI_Comm_group(comm, &members);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_difference(members, world, &strangers);
    PMPI_Group_size(strangers, &n_strangers);
    PMPI_Group_free(&members);
    PMPI_Group_free(&world);
    if (strangers != MPI_GROUP_EMPTY)
        PMPI_Group_free(&strangers);
    return n_strangers > 0;
}

static int32_t hash_host(void)
{
    char name[MPI_MAX_PROCESSOR_NAME];
    int length = 0;
    PMPI_Get_processor_name(name, &length);
    uint32_t hash = 0;
    for (int i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)name[i];
    return (int32_t)(hash & INT32_MAX);
}

/* Collective. Whether all ranks can have a context. If it is not yet time, sets next_look. */
static px_verdict agree_on_obstacles(px_comm *state, bool has_room)
{
    enum { GPU, FREED, DUPLICATING, NO_ROOM, DOUBLINGS, HOST, NEGATED_HOST, COUNT };
    int32_t most[COUNT] = {
        px_has_gpu_runtime(), state->is_freed, px_duplicate_may_be_pending(), !has_room, n_unrepaid,
        hash_host(),          -hash_host()};
    PMPI_Allreduce(MPI_IN_PLACE, most, COUNT, MPI_INT32_T, MPI_MAX, state->comm);
    const uint64_t busy = px_job.takes_always ? 0 : (uint64_t)CALLS_UNTIL_BUSY << most[DOUBLINGS];
    if (most[GPU])
        return PX_GPU;
    if (most[FREED])
        return PX_BEING_FREED;
    if (most[HOST] != -most[NEGATED_HOST] && !px_job.takes_always)
        return PX_SEVERAL_NODES;
    if (state->n_calls < busy) {
        state->next_look = busy;
        return PX_NOT_YET_BUSY;
    }
    if (most[NO_ROOM] || most[DUPLICATING]) {
        state->next_look = 2 * state->n_calls;
        return most[NO_ROOM] ? PX_NO_ROOM : PX_DUPLICATING;
    }
    return PX_TAKEN_OVER;
}

/* Collective. Ranks on one host still lack shared memory under some settings and in some
 * containers, which shows in how a first message travels. */
static bool shares_memory(pexch_context *context)
{
    pexch_channel *channel = NULL;
    pexch_stats stats = {.mpi_messages = 1};
    if (pexch_channel_create(context, NULL, &channel) == PEXCH_OK &&
        pexch_allgather(channel, "", 1, 1, NULL) == PEXCH_OK)
        pexch_channel_stats(channel, &stats);
    pexch_channel_destroy(channel);
    return pexch_allreduce(context, &stats.mpi_messages, &stats.mpi_messages, 1, PEXCH_UINT64,
                           PEXCH_MAX, NULL) == PEXCH_OK &&
           stats.mpi_messages == 0;
}

/* Collective. If MPI has no communicator to spare, the program must not hear of it. */
static px_verdict open_context(px_comm *state)
{
    MPI_Errhandler programs;
    PMPI_Comm_get_errhandler(state->comm, &programs);
    PMPI_Comm_set_errhandler(state->comm, MPI_ERRORS_RETURN);
    const pexch_status status = pexch_context_create(state->comm, "record=off", &state->context);
    PMPI_Comm_set_errhandler(state->comm, programs);
    PMPI_Errhandler_free(&programs);
    if (status != PEXCH_OK)
        return PX_NO_CONTEXT;
    return px_job.takes_always || shares_memory(state->context) ? PX_TAKEN_OVER : PX_SEVERAL_NODES;
}

void px_comm_decide(px_comm *state)
{
    state->next_look = 0;
    if (spans_jobs(state->comm)) {
        state->verdict = PX_SEVERAL_JOBS;
        return;
    }
    reap();
    state->sends = calloc((size_t)state->size, sizeof *state->sends);
    state->recvs = calloc((size_t)state->size, sizeof *state->recvs);
    state->trials = calloc(1, sizeof *state->trials);
    const bool has_room =
        n_contexts++ < MOST_CONTEXTS && state->sends && state->recvs && state->trials;
    px_inside = true;
    state->verdict = agree_on_obstacles(state, has_room);
    if (state->verdict == PX_TAKEN_OVER)
        state->verdict = open_context(state);
    if (state->verdict == PX_TAKEN_OVER) {
        pthread_mutex_lock(&lock);
        LL_PREPEND(running, state);
        pthread_mutex_unlock(&lock);
    } else {
        close_context(state);
    }
    px_inside = false;
}

void px_comms_start(void)
{
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
    /* Now, so that PEXCH_TIMEOUT holds for the first call too. */
    px_comm *world =
        px_job.takes_always && px_job.taken_calls ? px_comm_find(MPI_COMM_WORLD) : NULL;
    if (world && world->next_look)
        px_comm_count_call(world);
}

/* ---- Errors ---- */

int px_comm_raise(const px_comm *state, px_mpi_call call, pexch_status status)
{
    const int code = status == PEXCH_ERR_MISMATCH   ? MPI_ERR_TRUNCATE
                     : status == PEXCH_ERR_ARGUMENT ? MPI_ERR_ARG
                     : status == PEXCH_ERR_MEMORY   ? MPI_ERR_NO_MEM
                                                    : MPI_ERR_OTHER;
    fprintf(stderr, "pexch: %s failed: %s\n", px_call_names[call], pexch_last_error());
    PMPI_Comm_call_errhandler(state->comm, code);
    return code;
}
