/* Moves data between domains for a broadcast or an allgather. A buffer fills from front to back
 * through its inlets, and each outlet gets a prefix of it, a segment as soon as that is there. */
#ifndef PX_COLLECTIVE_PIPELINE_H
#define PX_COLLECTIVE_PIPELINE_H

#include "collective/domain.h"

#include <limits.h>

/* What is left to move from or to one rank: the bytes from start to end of the buffer. */
typedef struct px_leg {
    int rank;
    size_t start, end;
} px_leg;

/* One for each doubling of the number of ranks. */
enum { PX_MAX_LEGS = sizeof(int) * CHAR_BIT };

typedef struct px_pipeline {
    size_t segment_bytes;
    size_t filled;
    int n_inlets, n_outlets;
    px_leg inlets[PX_MAX_LEGS], outlets[PX_MAX_LEGS]; /* the inlets in the buffer's order */
} px_pipeline;

/* One without legs, which lasts as long as the request. If NULL, the context is broken. */
px_pipeline *px_pipeline_new(pexch_request *request);

/* Sends the segments that lie within the first bytes of the buffer, reading them at source. */
void px_pipeline_feed(pexch_request *request, px_pipeline *pipeline, const void *source,
                      size_t bytes);

/* Forwards what the buffer holds and asks for the next segment, after whose arrival it must be
 * called again. Returns false once the buffer is full. That may be NULL after a failure. */
bool px_pipeline_advance(pexch_request *request, px_pipeline *pipeline, px_buffer *buffer);

#endif
