/* MPI_Allreduce and MPI_Barrier on pexch. */
#include "dropin/collectives.h"
#include "dropin/comms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Above this, looking for a NaN in a minimum or maximum costs more than pexch gains. */
enum { MOST_EXTREME_BYTES = 256 * 1024 };

typedef enum family { SIGNED, UNSIGNED, FORTRAN_INTEGER, REAL, COMPLEX, BOOLEAN } family;

/* An MPI type and operation in pexch's terms. */
typedef struct reduction {
    MPI_Datatype mpi_type;
    MPI_Op mpi_op;
    pexch_type type;
    pexch_op op;
    bool minds_nan;         /* it is a minimum or maximum of reals */
    size_t n_values, bytes; /* of one element of the MPI type */
} reduction;

static bool find_op(MPI_Op mpi_op, pexch_op *op)
{
    const MPI_Op ops[] = {[PEXCH_SUM] = MPI_SUM,   [PEXCH_MIN] = MPI_MIN,   [PEXCH_MAX] = MPI_MAX,
                          [PEXCH_PROD] = MPI_PROD, [PEXCH_LAND] = MPI_LAND, [PEXCH_LOR] = MPI_LOR};
    for (*op = PEXCH_SUM; *op <= PEXCH_LOR; ++*op)
        if (ops[*op] == mpi_op)
            return true;
    return false;
}

static bool find_family(MPI_Datatype type, family *found)
{
    const struct {
        MPI_Datatype type;
        family family;
    } rows[] = {{MPI_DOUBLE, REAL},
                {MPI_FLOAT, REAL},
                {MPI_INT, SIGNED},
                {MPI_LONG, SIGNED},
                {MPI_LONG_LONG, SIGNED},
                {MPI_INT32_T, SIGNED},
                {MPI_INT64_T, SIGNED},
                {MPI_UNSIGNED_LONG, UNSIGNED},
                {MPI_UNSIGNED_LONG_LONG, UNSIGNED},
                {MPI_UINT64_T, UNSIGNED},
                {MPI_C_BOOL, BOOLEAN},
                {MPI_CXX_BOOL, BOOLEAN},
                {MPI_C_FLOAT_COMPLEX, COMPLEX},
                {MPI_C_DOUBLE_COMPLEX, COMPLEX},
                {MPI_CXX_FLOAT_COMPLEX, COMPLEX},
                {MPI_CXX_DOUBLE_COMPLEX, COMPLEX},
                {MPI_INTEGER, FORTRAN_INTEGER},
                {MPI_REAL, REAL},
                {MPI_DOUBLE_PRECISION, REAL},
                {MPI_COMPLEX, COMPLEX},
                {MPI_DOUBLE_COMPLEX, COMPLEX},
#ifdef MPI_REAL8 /* Open MPI has these only if it was built with Fortran. */
                {MPI_INTEGER4, FORTRAN_INTEGER},
                {MPI_INTEGER8, FORTRAN_INTEGER},
                {MPI_REAL4, REAL},
                {MPI_REAL8, REAL}
#endif
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        *found = rows[i].family;
        if (rows[i].type == type)
            return true;
    }
    return false;
}

static bool allows(family kind, pexch_op op)
{
    if (op == PEXCH_LAND || op == PEXCH_LOR)
        return kind == SIGNED || kind == UNSIGNED || kind == BOOLEAN;
    return kind != BOOLEAN && (kind != COMPLEX || op == PEXCH_SUM);
}

/* PEXCH_BYTE if pexch has none. */
static pexch_type type_of(family kind, size_t bytes)
{
    if (kind == BOOLEAN)
        return bytes == sizeof(bool) ? PEXCH_BOOL : PEXCH_BYTE;
    if (kind == REAL || kind == COMPLEX)
        return bytes == sizeof(float)    ? PEXCH_FLOAT
               : bytes == sizeof(double) ? PEXCH_DOUBLE
                                         : PEXCH_BYTE;
    if (kind == UNSIGNED)
        return bytes == 8 ? PEXCH_UINT64 : PEXCH_BYTE;
    return bytes == 4 ? PEXCH_INT32 : bytes == 8 ? PEXCH_INT64 : PEXCH_BYTE;
}

__attribute__((noinline)) static px_verdict translate(MPI_Datatype type, MPI_Op op,
                                                      reduction *known)
{
    reduction found = {.mpi_type = type, .mpi_op = op};
    family kind;
    int bytes = 0;
    if (!find_op(op, &found.op))
        return PX_OTHER_OPERATION;
    if (type == MPI_DATATYPE_NULL || !find_family(type, &kind) || !allows(kind, found.op))
        return PX_OTHER_TYPE;
    PMPI_Type_size(type, &bytes);
    found.bytes = (size_t)bytes;
    found.n_values = kind == COMPLEX ? 2 : 1;
    found.type = type_of(kind, found.bytes / found.n_values);
    if (found.type == PEXCH_BYTE)
        return PX_OTHER_TYPE;
    found.minds_nan = kind == REAL && (found.op == PEXCH_MIN || found.op == PEXCH_MAX);
    *known = found;
    return PX_TAKEN_OVER;
}

static inline int run(px_comm *state, const reduction *how, const void *in, void *out, size_t count)
{
    px_inside = true;
    const pexch_status status =
        pexch_allreduce(state->context, in, out, count * how->n_values, how->type, how->op, NULL);
    px_inside = false;
    return status == PEXCH_OK ? MPI_SUCCESS : px_comm_raise(state, PX_CALL_Allreduce, status);
}

static bool has_nan(pexch_type type, const void *values, size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= type == PEXCH_FLOAT ? isnan(((const float *)values)[i])
                                     : isnan(((const double *)values)[i]);
    return found;
}

/* In pexch a NaN wins a minimum or maximum, and in MPI it may lose. All ranks see it in the
 * result, and then ask MPI, so the input must still be there. */
__attribute__((noinline)) static px_verdict run_extreme(px_comm *state, const reduction *how,
                                                        const void *in, void *out, size_t count,
                                                        int *result)
{
    double few[32];
    const size_t bytes = count * how->bytes;
    void *extremes = in != out ? out : bytes <= sizeof few ? few : malloc(bytes);
    /* Without memory it is pexch that fails the call, on all ranks. */
    *result = run(state, how, in, extremes, count);
    const bool is_mpis =
        *result != MPI_SUCCESS || !extremes || !has_nan(how->type, extremes, count);
    if (is_mpis && *result == MPI_SUCCESS && extremes && extremes != out)
        memcpy(out, extremes, bytes);
    if (extremes != out && extremes != few)
        free(extremes);
    return is_mpis ? PX_TAKEN_OVER : PX_HAS_NAN;
}

px_verdict px_allreduce(const void *in, void *out, MPI_Count count, MPI_Datatype type, MPI_Op op,
                        MPI_Comm comm, int *result)
{
    static PX_THREAD_LOCAL reduction latest;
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
    if (latest.minds_nan && (size_t)count * latest.bytes > MOST_EXTREME_BYTES &&
        !px_job.takes_always)
        return PX_OTHER_SIZE;
    if ((verdict = px_comm_count_call(state)) != PX_TAKEN_OVER)
        return verdict;
    in = in == MPI_IN_PLACE ? out : in;
    if (latest.minds_nan)
        return run_extreme(state, &latest, in, out, (size_t)count, result);
    *result = run(state, &latest, in, out, (size_t)count);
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
    *result = status == PEXCH_OK ? MPI_SUCCESS : px_comm_raise(state, PX_CALL_Barrier, status);
    return PX_TAKEN_OVER;
}
