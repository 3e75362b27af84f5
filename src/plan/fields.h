/* The checks of a run's fields. */
#ifndef PX_PLAN_FIELDS_H
#define PX_PLAN_FIELDS_H

#include "plan/plan.h"

/* For a new schedule whose arrays have their fields: fills in the rest of them, its signature and
 * its text; or fails the request. */
bool px_fields_check(pexch_request *request, pexch_plan *plan, px_schedule *schedule);

/* Whether an array of the first n_from blocks overlaps one of the others. */
bool px_fields_overlap(pexch_request *request, const px_schedule *schedule, size_t n_from);

#endif
