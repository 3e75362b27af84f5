/* Whether a run's arrays lie where their flags say. This is asked in every run with device fields:
 * an address may have been freed and given out again, and a kernel that faults ruins its
 * context. */
#ifndef PX_PLAN_PLACEMENT_H
#define PX_PLAN_PLACEMENT_H

#include "plan/plan.h"

/* Chooses the run's GPU, if it needs one. If false, the request has failed. */
bool px_check_placement(px_run *run, pexch_plan *plan, px_schedule *schedule);

#endif
