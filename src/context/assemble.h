/* The collective steps that turn a communicator into a context. */
#ifndef PX_CONTEXT_ASSEMBLE_H
#define PX_CONTEXT_ASSEMBLE_H

#include "context/context.h"

/* Local: takes all the memory that the steps need, so that no rank drops out of them for lack of
 * it. Needs the context's two communicators. NULL if there is not enough. */
pexch_request *px_assembly_open(pexch_context *context);

/* Spreads rank 0's settings, maps the nodes, sets up shared memory and decides whether waits yield.
 * A failure breaks the context. */
void px_assembly_run(pexch_request *request);

#endif
