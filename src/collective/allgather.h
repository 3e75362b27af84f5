/* The allgather, as pexch_allgather_changes builds on it. */
#ifndef PX_COLLECTIVE_ALLGATHER_H
#define PX_COLLECTIVE_ALLGATHER_H

#include "collective/pipeline.h"

typedef struct px_allgather {
    pexch_request request;
    const void *data; /* this rank's */
    size_t bytes;

    size_t *sizes;     /* by rank, of the data that follows the consensus */
    px_buffer *buffer; /* all of that data, if there are several domains; for finish to release */
    px_pipeline *pipeline;
} px_allgather;

/* The consensus, which tells every rank every size. */
void px_allgather_agree(px_allgather *self, px_stage *then);

/* The stage after it, which leaves every rank's data among the request's arrived messages. */
void px_allgather_move(pexch_request *request);

#endif
