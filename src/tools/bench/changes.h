#ifndef PX_TOOLS_CHANGES_H
#define PX_TOOLS_CHANGES_H

#include "tools/bench/bench.h"

/* Collective. Prints the bytes that pexch_allgather_changes saves on an iteration over a square
 * matrix, of which part holds this rank's rows. */
void px_report_changes(px_bench *bench, pexch_context *context, const pexch_csr *part);

#endif
