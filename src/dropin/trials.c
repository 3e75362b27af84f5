#include "dropin/trials.h"

#include "dropin/comms.h"

#include <fenv.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Another order changes at least a fifth of the results, so all of these agree once in 10^12. */
enum { LEAST_RESULTS = 128 };

static uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (*state ^ *state >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Both signs and full fractions. Their geometric mean is 1, so that a product stays finite. */
static void fill(void *values, size_t count, pexch_type type, uint64_t *random)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = next_random(random);
        const double above_one = 1 + (double)(bits >> 12) * 0x1p-52;
        const double size = bits & 1U << 10 ? above_one : 1 / above_one;
        const double value = bits & 1U << 11 ? size : -size;
        if (type == PEXCH_FLOAT)
            ((float *)values)[i] = (float)value;
        else
            ((double *)values)[i] = value;
    }
}

static pexch_status agree(const px_comm *state, bool *holds)
{
    return pexch_allreduce(state->context, holds, holds, 1, PEXCH_BOOL, PEXCH_LAND, NULL);
}

/* room holds two arrays. */
static pexch_status compare(const px_comm *state, const px_operands *how, size_t count, char *room,
                            bool *is_alike)
{
    const size_t n_values = count * how->n_values, bytes = count * how->bytes;
    uint64_t random = ((uint64_t)state->rank + 1) * UINT64_C(0x9e3779b97f4a7c15);
    pexch_status status = PEXCH_OK;
    for (size_t done = 0; done < LEAST_RESULTS && status == PEXCH_OK; done += n_values) {
        fill(room, n_values, how->type, &random);
        *is_alike &= PMPI_Allreduce(room, room + bytes, (int)count, how->mpi_type, how->mpi_op,
                                    state->comm) == MPI_SUCCESS;
        status = pexch_allreduce(state->context, room, room, n_values, how->type, how->op, NULL);
        *is_alike &= memcmp(room, room + bytes, bytes) == 0;
    }
    return status == PEXCH_OK ? agree(state, is_alike) : status;
}

static pexch_status hold_trial(const px_comm *state, const px_operands *how, size_t count,
                               px_verdict *verdict)
{
    char *room = count <= INT_MAX ? calloc(2 * count, how->bytes) : NULL;
    bool has_room = room, is_alike = true;
    fenv_t programs_environment;
    feholdexcept(&programs_environment);
    px_inside = true;
    pexch_status status = agree(state, &has_room);
    if (status == PEXCH_OK && has_room && room)
        status = compare(state, how, count, room, &is_alike);
    px_inside = false;
    fesetenv(&programs_environment);
    free(room);
    *verdict = !has_room ? PX_UNTRIED : is_alike ? PX_TAKEN_OVER : PX_OTHER_ORDER;
    return status;
}

pexch_status px_try_order(px_comm *state, const px_operands *operands, size_t count,
                          px_verdict *verdict)
{
    px_trials *trials = state->trials;
    for (const px_trial *trial = trials->held; trial < trials->held + trials->count; trial++) {
        if (trial->count == count && trial->type == operands->type && trial->op == operands->op &&
            trial->n_values == operands->n_values) {
            *verdict = trial->verdict;
            return PEXCH_OK;
        }
    }
    *verdict = PX_UNTRIED;
    if (trials->count == PX_MOST_TRIALS)
        return PEXCH_OK;
    const pexch_status status = hold_trial(state, operands, count, verdict);
    if (status == PEXCH_OK)
        trials->held[trials->count++] =
            (px_trial){count, operands->n_values, operands->type, operands->op, *verdict};
    return status;
}
