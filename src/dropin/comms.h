/* The drop-in's state of each communicator, and the decision to give it a context.
 *
 * Why it is correct: all ranks make the same collective calls on a communicator, in the same order.
 * Each counts those that pexch could run, so all reach a given count in the same call, and there
 * agree on what only some of them know. */
#ifndef PX_DROPIN_COMMS_H
#define PX_DROPIN_COMMS_H

#include "dropin/job.h"
#include "dropin/progress.h"
#include "dropin/trials.h"

#include <stdatomic.h>

typedef struct px_comm {
    MPI_Comm comm;
    int rank, size;
    px_verdict verdict;
    uint64_t n_calls;   /* that pexch ran, or could have */
    uint64_t next_look; /* the count at which the ranks decide, if they have not for good */
    bool is_freed;      /* by the program, whose callbacks may still use it */
    pexch_context *context;
    pexch_message *sends; /* room for one to each rank, with a context */
    pexch_slot *recvs;
    px_trials *trials;
    px_pace pace;
    bool has_roomy_blocks; /* a regular collective has had unequal counts */
    pexch_request *drain;  /* once the communicator has been freed */
    bool is_draining;
    struct px_comm *next, *next_lingering;
} px_comm;

/* A thread's latest communicator. It is valid until any is freed, as MPI reuses handles. */
typedef struct px_latest_comm {
    MPI_Comm comm;
    px_comm *state;
    uint64_t generation;
} px_latest_comm;

extern PX_THREAD_LOCAL px_latest_comm px_latest;
extern atomic_uint_least64_t px_comms_generation;

px_comm *px_comm_find(MPI_Comm comm);
void px_comm_decide(px_comm *state);

static inline bool px_comm_is_latest(MPI_Comm comm)
{
    return px_latest.comm == comm &&
           px_latest.generation == atomic_load_explicit(&px_comms_generation, memory_order_relaxed);
}

static inline bool px_comm_may_run(const px_comm *state)
{
    return state->context || state->next_look;
}

/* Whether it is known, without asking MPI, that this call will be passed on. */
static inline bool px_comm_is_left_alone(px_mpi_call call, MPI_Comm comm)
{
    return !(px_job.taken_calls >> call & 1) ||
           (px_comm_is_latest(comm) && !px_comm_may_run(px_latest.state));
}

/* The communicator's state, or NULL with the reason why this call on it goes to MPI. */
static inline px_comm *px_comm_for(px_mpi_call call, MPI_Comm comm, px_verdict *verdict)
{
    *verdict = PX_NOT_CHOSEN;
    if (!(px_job.taken_calls >> call & 1) || px_inside)
        return NULL;
    px_comm *state = px_comm_is_latest(comm) ? px_latest.state : px_comm_find(comm);
    *verdict = state ? state->verdict : PX_BAD_ARGUMENT;
    return state && px_comm_may_run(state) ? state : NULL;
}

/* Collective, for a call that pexch could run. Whether it does. */
static inline px_verdict px_comm_count_call(px_comm *state)
{
    if (++state->n_calls == state->next_look)
        px_comm_decide(state);
    return state->verdict;
}

/* Takes the status of a pexch call to the communicator's error handler. Returns MPI's code. */
int px_comm_raise(const px_comm *state, px_mpi_call call, pexch_status status);

/* After the pexch call that has run one of MPI's. Returns MPI's code. */
static inline int px_comm_end_call(px_comm *state, px_mpi_call call, pexch_status status)
{
    if (status != PEXCH_OK)
        return px_comm_raise(state, call, status);
    px_keep_mpi_moving(&state->pace);
    return MPI_SUCCESS;
}

/* Collective over MPI_COMM_WORLD, at MPI's start and end. */
void px_comms_start(void);
void px_comms_end(void);

/* These two enclose a call that frees a communicator. Its attributes' callbacks may make calls that
 * other ranks make elsewhere, so its state must outlast them all. */
typedef struct px_freeing {
    px_comm *state;           /* NULL if it has none */
    bool is_forgotten;        /* MPI has deleted the state's attribute */
    struct px_freeing *outer; /* whose callback frees this one */
} px_freeing;

void px_comm_begin_free(px_freeing *freeing, MPI_Comm comm);
void px_comm_end_free(const px_freeing *freeing);

#endif
