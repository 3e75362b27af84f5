#ifndef PX_SCHEDULE_PROGRAMS_H
#define PX_SCHEDULE_PROGRAMS_H

#include "schedule/schedule.h"

/* Gives the schedule its parts and their programs. Returns whether there was memory for them. */
bool px_schedule_compile_programs(px_schedule *schedule);

#endif
