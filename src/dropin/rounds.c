#include "dropin/rounds.h"

#include "dropin/job.h"

#include <pthread.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pexch_context *recorder;

static struct {
    px_mpi_call call;
    pexch_message *sends;
    size_t n_sends;
    bool *has_send; /* by rank */
} round_open;

void px_rounds_start(void)
{
    int size;
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    px_inside = true;
    const pexch_status status = pexch_context_create(MPI_COMM_WORLD, "record=trace", &recorder);
    px_inside = false;
    round_open.sends = calloc((size_t)size, sizeof *round_open.sends);
    round_open.has_send = calloc((size_t)size, sizeof *round_open.has_send);
    if (!round_open.sends || !round_open.has_send)
        px_job_abort("out of memory for the trace");
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (status != PEXCH_OK && rank == 0)
        px_job_abort("%s", pexch_last_error());
    if (status != PEXCH_OK)
        PMPI_Barrier(MPI_COMM_WORLD); /* until rank 0 has aborted the job */
}

static void record(bool is_everywhere)
{
    if (round_open.n_sends > 0 || is_everywhere)
        pexch_context_record(recorder, px_call_names[round_open.call], round_open.sends,
                             round_open.n_sends, is_everywhere);
    for (; round_open.n_sends > 0; round_open.n_sends--)
        round_open.has_send[round_open.sends[round_open.n_sends - 1].rank] = false;
}

void px_rounds_add(px_mpi_call call, int world_rank, uint64_t bytes)
{
    pthread_mutex_lock(&lock);
    if (call != round_open.call || round_open.has_send[world_rank])
        record(false);
    round_open.call = call;
    round_open.has_send[world_rank] = true;
    round_open.sends[round_open.n_sends++] = (pexch_message){world_rank, NULL, bytes};
    pthread_mutex_unlock(&lock);
}

void px_rounds_close(px_mpi_call call, bool is_everywhere)
{
    pthread_mutex_lock(&lock);
    if (round_open.n_sends == 0)
        round_open.call = call;
    record(is_everywhere);
    pthread_mutex_unlock(&lock);
}

void px_rounds_end(void)
{
    record(false);
    px_inside = true;
    pexch_context_destroy(recorder);
    px_inside = false;
    free(round_open.sends);
    free(round_open.has_send);
}
