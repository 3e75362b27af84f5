/* The checks of a run's fields. */
#ifndef PX_PLAN_FIELDS_H
#define PX_PLAN_FIELDS_H

#include "plan/plan.h"

typedef struct px_inspection {
    pexch_request *request;
    pexch_plan *plan;
    px_schedule *schedule;
    size_t number, block; /* of the field at hand */
} px_inspection;

/* Fails the request with a sentence about that field. Returns false. */
PX_COLD PX_PRINTF(2) bool px_refuse_field(const px_inspection *self, const char *format, ...);

/* For a new schedule whose arrays have their fields: fills in the rest of them, its signature and
 * its text; or fails the request. */
bool px_fields_check(pexch_request *request, pexch_plan *plan, px_schedule *schedule);

/* Whether an array of the first n_from blocks overlaps one of the others. */
bool px_fields_overlap(pexch_request *request, const px_schedule *schedule, size_t n_from);

#endif
