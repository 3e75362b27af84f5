/* The one executor of all plans: a run packs, sends, receives, polls and unpacks. */
#ifndef PX_SCHEDULE_RUN_H
#define PX_SCHEDULE_RUN_H

#include "schedule/notice.h"

/* The run has its neighbourhood. schedule is NULL if the request has failed; the neighbours
 * still get their message. A blocking run may have all its messages when this returns. */
void px_run_start(px_run *run, px_schedule *schedule, bool is_with_all, bool may_settle);

/* The same for a schedule that is steady and located. Returns whether the run has also
 * finished, and left its request as it was. */
bool px_run_repeat(px_run *run, px_schedule *schedule);

/* The request's finish. It writes nothing more if the run has failed. */
void px_run_finish(pexch_request *request);

#endif
