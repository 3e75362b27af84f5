#ifndef PX_TOOLS_EXACT_SUM_H
#define PX_TOOLS_EXACT_SUM_H

#include "tools/bench/bench.h"

/* Collective. Prints the time of pexch_sum_exact beside a plain loop and MPI_Allreduce. */
void px_time_exact_sum(px_bench *bench, pexch_context *context);

#endif
