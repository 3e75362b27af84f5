/* Brings the ranks' records to rank 0, for the statistics and the trace. */
#ifndef PX_CONTEXT_COLLECT_H
#define PX_CONTEXT_COLLECT_H

#include "context/context.h"

/* Collective and blocking. On rank 0, *buffers gets a list of what each rank gave, to release.
 * Returns whether all went well. */
bool px_collect(pexch_context *context, const void *data, size_t bytes, px_buffer **buffers);

#endif
