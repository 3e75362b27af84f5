/* The .pattern that PEXCH_TRACE asks for. Each rank spools its own sends to a temporary file, and
 * rank 0 merges them at the end, a few rounds at a time: tracing adds no message to the run, and
 * its memory does not grow with it. */
#ifndef PX_CONTEXT_TRACE_H
#define PX_CONTEXT_TRACE_H

#include "context/context.h"
#include "transfer/transfer.h"

/* Local: on rank 0, opens the file. */
void px_trace_open(pexch_context *context, px_error *error);

static inline bool px_tracing(const pexch_context *context)
{
    return context->engine.settings.trace[0] != '\0' && !px_context_inert(context);
}

/* Records this rank's part of the next round. */
void px_trace_round(pexch_context *context, const px_outgoing *sends, size_t n_sends);

/* Collective. */
void px_trace_write(pexch_context *context);

#endif
