/* Consensus of all ranks in the steps of steps.h. Its shape depends on no argument, so it completes
 * whatever mistake a rank has made. Among a few ranks it is one exchange. */
#ifndef PX_MESSAGE_CONSENSUS_H
#define PX_MESSAGE_CONSENSUS_H

#include "base/arithmetic.h"
#include "message/transfer.h"

typedef struct px_contribution {
    const void *data; /* copied by the call; meant for a few KiB at most */
    size_t bytes;
    /* NULL joins the contributions, in no particular order and without padding, and lets their
     * sizes differ; px_outcome has the result. Else they are combined, in an order that is fixed by
     * the ranks and nodes, and the terms must imply that their sizes are equal. */
    px_operator *combine;
    size_t count; /* for combine */
    void *result; /* of combine, written only if there is no trouble; may be NULL, or data */
} px_contribution;

/* Gives every rank the same outcome of the contributions (NULL for none), and the same
 * request->flags. These hold PX_FLAG_TROUBLE if the signatures differ, or if a rank has put it
 * there, and then on_trouble follows in place of then. Either may be NULL. */
void px_consensus_start(pexch_request *request, const px_contribution *contribution, px_stage *then,
                        px_stage *on_trouble);

static inline void px_consensus_on_flags(pexch_request *request,
                                         const px_contribution *contribution, px_stage *then)
{
    px_consensus_start(request, contribution, then, then);
}

/* For all ranks, once they know of trouble: ends the request with the error of the lowest rank that
 * failed, or with a mismatch that names two ranks and their terms. A rank's own error stands. */
void px_explain(pexch_request *request);

/* A consensus in which a rank's failure is trouble. Then px_explain if there is any, and else the
 * stage, which may be NULL. */
static inline void px_agree(pexch_request *request, const px_contribution *contribution,
                            px_stage *then)
{
    if (px_failed(request))
        request->flags |= PX_FLAG_TROUBLE;
    px_consensus_start(request, px_failed(request) ? NULL : contribution, then, px_explain);
}

/* The latest consensus's joined contributions, valid until the next consensus or the request's end,
 * unless retained or sliced. NULL if they are empty. */
px_buffer *px_outcome(const pexch_request *request);

/* Releases them. */
void px_consensus_discard(pexch_request *request);

/* The result of the latest consensus, which combined; NULL if there was trouble. */
const void *px_combined(const pexch_request *request);

#endif
