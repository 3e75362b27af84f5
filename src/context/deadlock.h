/* Under PEXCH_CHECK, finds ranks that wait for each other in different calls. */
#ifndef PX_CONTEXT_DEADLOCK_H
#define PX_CONTEXT_DEADLOCK_H

#include "context/context.h"

/* As px_wait, but a deadlock breaks the context with PEXCH_ERR_MISMATCH. */
PX_COLD void px_wait_unless_deadlocked(pexch_request *request);

/* Notes that this rank has started another run of the plan whose key the request has. */
void px_deadlock_count_run(pexch_request *request);
void px_deadlock_forget_runs(pexch_context *context);

#endif
