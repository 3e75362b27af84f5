/* A halo in which each rank's ghosts are all the entries of the rank before it. */
#ifndef TEST_PLAN_SHIFT_H
#define TEST_PLAN_SHIFT_H

#include "support/support.h"

typedef struct shift {
    pexch_plan *plan;
    size_t n_owned;

    /* Of the run that is open. */
    pexch_request *request;
    double *values;
    size_t components;
    bool accumulates;
    int round;
} shift;

/* Collective. */
shift shift_create(pexch_context *context, size_t n_owned);

/* Starts an update or a sum of the round's values. */
void shift_start(shift *self, size_t components, bool accumulates, int round);

/* Waits, and compares every value: after a failure, with what it was, though ghosts from a
 * neighbour that agreed may be new. Returns the run's status. */
pexch_status shift_finish(shift *self);

#endif
