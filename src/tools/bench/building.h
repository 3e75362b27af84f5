#ifndef PX_TOOLS_BUILDING_H
#define PX_TOOLS_BUILDING_H

#include "tools/bench/bench.h"

/* Collective. Prints the time to build each kind of plan for n_ghosts, and for ten times as many.
 */
void px_time_building(px_bench *bench, pexch_context *context, size_t n_ghosts);

#endif
