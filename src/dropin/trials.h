/* Whether MPI rounds a real sum or product as pexch does.
 *
 * MPI picks its order by the number of ranks, the count, the type and its own settings, but never
 * by the values. So one trial with values that round tells how all such calls will turn out. */
#ifndef PX_DROPIN_TRIALS_H
#define PX_DROPIN_TRIALS_H

#include "dropin/operands.h"

typedef struct px_trial {
    size_t count, n_values;
    pexch_type type;
    pexch_op op;
    px_verdict verdict;
} px_trial;

/* A program whose counts keep changing would otherwise pay for a trial in every call. */
enum { PX_MOST_TRIALS = 64 };

/* A communicator's, and the same on all its ranks. */
typedef struct px_trials {
    int count;
    px_trial held[PX_MOST_TRIALS];
} px_trials;

struct px_comm;

/* Collective, on a communicator with a context. Holds the trial unless there has been one. */
pexch_status px_try_order(struct px_comm *state, const px_operands *operands, size_t count,
                          px_verdict *verdict);

#endif
