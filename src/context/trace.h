/* The .pattern that PEXCH_TRACE asks for. Each rank spools its own sends to a temporary file, and
 * rank 0 merges them at the end, a few rounds at a time: tracing adds no message to the run, and
 * its memory does not grow with it.
 *
 * The ranks' parts of a round find each other by position. Its upper half counts the rounds that
 * every rank records, and its lower half the other rounds since the last of those. Parts with the
 * same position, kind and name become one round. So where ranks make different calls, or start
 * plans in different orders, a round may be split, but no message is lost or gets another name. */
#ifndef PX_CONTEXT_TRACE_H
#define PX_CONTEXT_TRACE_H

#include "context/context.h"

typedef enum px_trace_kind {
    PX_TRACE_CHANNEL,
    PX_TRACE_NEIGHBORS,
    PX_TRACE_PLAN,
    PX_TRACE_KNOWN
} px_trace_kind;

/* Local: on rank 0, opens the file. */
void px_trace_open(pexch_context *context, px_error *error);

static inline bool px_tracing(const pexch_context *context)
{
    return context->engine.settings.trace[0] != '\0' && !px_context_inert(context);
}

/* Starts this rank's part of the next round. name may be NULL. everywhere says that every rank
 * records it. */
void px_trace_round(pexch_context *context, px_trace_kind kind, const char *name, bool everywhere);

/* Adds a message to that round. Messages to one rank add up. */
void px_trace_send(pexch_context *context, int rank, size_t bytes);

/* Both, for a caller's list that has not been checked. A list with a fault counts as empty. */
PX_COLD void px_trace_known(pexch_context *context, const char *name, const pexch_message *sends,
                            size_t n_sends, size_t elem_size);

/* Collective. */
void px_trace_write(pexch_context *context);

#endif
