/* MPI_Allreduce and MPI_Barrier on pexch. */
#include "dropin/collectives.h"
#include "dropin/comms.h"
#include "dropin/doubts.h"
#include "dropin/stats.h"

#include <stdlib.h>

enum {
    /* Above this, looking for doubtful values costs more than pexch gains. */
    MOST_EXTREME_BYTES = 256 * 1024,
    /* A trial needs two more arrays. */
    MOST_TRIED_BYTES = 16 * 1024 * 1024
};

static inline pexch_status run(const px_comm *state, const px_operands *how, const void *in,
                               void *out, size_t n_values)
{
    px_inside = true;
    const pexch_status status =
        pexch_allreduce(state->context, in, out, n_values, how->type, how->op, NULL);
    px_inside = false;
    return status;
}

/* MPI may yet be asked, so the input must survive: work takes the result, and is not in. */
PX_FOR_ONE_WIDTH px_verdict run_with_alarm(px_comm *state, const px_operands *how, const void *in,
                                           void *work, size_t count, size_t width, int *result)
{
    if (px_has_doubt(how->doubt, in, count, width)) {
        in = memcpy(work, in, count * width);
        px_set_alarm(how, work, width);
    }
    const pexch_status status = run(state, how, in, work, count);
    if (status == PEXCH_OK && px_has_alarm(how, work, width))
        return PX_DOUBTFUL_VALUE;
    *result = px_comm_end_call(state, PX_CALL_Allreduce, status);
    return PX_TAKEN_OVER;
}

PX_FOR_ONE_WIDTH px_verdict run_scalar(px_comm *state, const px_operands *how, const void *in,
                                       void *out, size_t width, int *result)
{
    uint64_t work;
    const px_verdict verdict = run_with_alarm(state, how, in, &work, 1, width, result);
    if (verdict == PX_TAKEN_OVER && *result == MPI_SUCCESS)
        memcpy(out, &work, width);
    return verdict;
}

__attribute__((noinline)) static px_verdict run_extremes(px_comm *state, const px_operands *how,
                                                         const void *in, void *out, size_t count,
                                                         int *result)
{
    double few[32];
    const size_t bytes = count * how->bytes;
    void *work = in != out ? out : bytes <= sizeof few ? few : malloc(bytes);
    /* Without memory it is pexch that fails the call, on all ranks. */
    if (!work) {
        *result = px_comm_raise(state, PX_CALL_Allreduce, run(state, how, in, NULL, count));
        return PX_TAKEN_OVER;
    }
    const px_verdict verdict = how->bytes == 8
                                   ? run_with_alarm(state, how, in, work, count, 8, result)
                                   : run_with_alarm(state, how, in, work, count, 4, result);
    if (work != out && verdict == PX_TAKEN_OVER && *result == MPI_SUCCESS)
        memcpy(out, work, bytes);
    if (work != out && work != few)
        free(work);
    return verdict;
}

/* Two ranks have only one order to add in. */
static inline bool needs_trial(const px_comm *state, const px_operands *how)
{
    return state->size > 2 && how->doubt == PX_DOUBTS_NAN;
}

static bool is_too_long(const px_comm *state, const px_operands *how, size_t count)
{
    const size_t bytes = count * how->bytes;
    if (px_job.takes_always)
        return false;
    return how->op == PEXCH_MIN || how->op == PEXCH_MAX
               ? bytes > MOST_EXTREME_BYTES
               : bytes > MOST_TRIED_BYTES && needs_trial(state, how);
}

__attribute__((noinline)) static px_verdict translate(MPI_Datatype type, MPI_Op op,
                                                      px_operands *operands)
{
    const px_verdict verdict = px_translate(type, op, operands);
    if (verdict == PX_OTHER_TYPE && px_job.has_stats)
        px_stats_add_other_type(type);
    return verdict;
}

px_verdict px_allreduce(const void *in, void *out, MPI_Count count, MPI_Datatype type, MPI_Op op,
                        MPI_Comm comm, int *result)
{
    static PX_THREAD_LOCAL px_operands latest;
    px_verdict verdict;
    px_comm *state = px_comm_for(PX_CALL_Allreduce, comm, &verdict);
    if (!state)
        return verdict;
    if ((type != latest.mpi_type || op != latest.mpi_op || latest.bytes == 0) &&
        (verdict = translate(type, op, &latest)) != PX_TAKEN_OVER)
        return verdict;
    if (count == 0)
        return PX_EMPTY;
    if (count < 0 || !in || !out || out == MPI_IN_PLACE || (in == out && count > PX_MOST_ALIASED))
        return PX_BAD_ARGUMENT;
    const size_t length = (size_t)count;
    if (length > 1 && is_too_long(state, &latest, length))
        return PX_OTHER_SIZE;
    if ((verdict = px_comm_count_call(state)) != PX_TAKEN_OVER)
        return verdict;
    if (needs_trial(state, &latest)) {
        const pexch_status status = px_try_order(state, &latest, length, &verdict);
        if (status != PEXCH_OK) {
            *result = px_comm_raise(state, PX_CALL_Allreduce, status);
            return PX_TAKEN_OVER;
        }
        if (verdict != PX_TAKEN_OVER)
            return verdict;
    }
    in = in == MPI_IN_PLACE ? out : in;
    const size_t n_values = length * latest.n_values;
    if (latest.doubt != PX_DOUBTS_NOTHING && n_values == 1)
        return latest.bytes == 8 ? run_scalar(state, &latest, in, out, 8, result)
                                 : run_scalar(state, &latest, in, out, 4, result);
    if (latest.doubt != PX_DOUBTS_NOTHING && latest.doubt != PX_DOUBTS_NAN)
        return run_extremes(state, &latest, in, out, length, result);
    *result = px_comm_end_call(state, PX_CALL_Allreduce, run(state, &latest, in, out, n_values));
    return PX_TAKEN_OVER;
}

px_verdict px_barrier(MPI_Comm comm, int *result)
{
    px_verdict verdict;
    px_comm *state = px_comm_for(PX_CALL_Barrier, comm, &verdict);
    if (!state || (verdict = px_comm_count_call(state)) != PX_TAKEN_OVER)
        return verdict;
    px_inside = true;
    const pexch_status status = pexch_barrier(state->context, NULL);
    px_inside = false;
    /* Programs use a barrier to order messages, which even an MPI_Cancel must then find. */
    px_poll_mpi();
    *result = px_comm_end_call(state, PX_CALL_Barrier, status);
    return PX_TAKEN_OVER;
}
