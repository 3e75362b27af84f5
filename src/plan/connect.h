#ifndef PX_PLAN_CONNECT_H
#define PX_PLAN_CONNECT_H

#include "channel/setup.h"
#include "plan/plan.h"

/* Collective, and a create call's last consensus: gives the plan its mailboxes, its tags and the
 * facts that all ranks must share. plan may be NULL if this rank has failed. */
void px_plan_connect(px_setup *setup, pexch_plan *plan);

#endif
