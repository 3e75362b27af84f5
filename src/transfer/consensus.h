/* Consensus of all ranks over the context's tree. Its shape depends on no argument, so it completes
 * whatever mistake a rank has made. Among a few ranks it is one exchange. */
#ifndef PX_TRANSFER_CONSENSUS_H
#define PX_TRANSFER_CONSENSUS_H

#include "transfer/transfer.h"

/* The one flag that belongs to this layer; operations may define the other seven. */
enum { PX_FLAG_TROUBLE = 0x80 };

/* Makes one contribution of two; out may be left. They meet in an order that is fixed by the ranks
 * and nodes. */
typedef void px_combine(pexch_request *request, void *out, const void *left, const void *right);

typedef struct px_contribution {
    const void *data; /* copied by the call; meant for a few KiB at most */
    size_t bytes;
    /* NULL joins the contributions, in no particular order and without padding, and lets their
     * sizes differ. Else the terms must imply that the sizes are equal. */
    px_combine *combine;
} px_contribution;

/* Gives every rank the same outcome of the contributions (NULL for none), and the same
 * request->flags. These hold PX_FLAG_TROUBLE if a rank had failed or the signatures differ. */
void px_consensus_start(pexch_request *request, const px_contribution *contribution,
                        px_stage *then);

/* The same, but a rank's failure counts only if it has put PX_FLAG_TROUBLE among its flags. */
void px_consensus_on_flags(pexch_request *request, const px_contribution *contribution,
                           px_stage *then);

/* For all ranks, once they know of trouble: ends the request with the error of the lowest rank that
 * failed, or with a mismatch that names two ranks and their terms. A rank's own error stands. */
void px_explain(pexch_request *request);

/* px_consensus_start, and then px_explain if there is trouble, and else the stage (may be NULL). */
void px_agree(pexch_request *request, const px_contribution *contribution, px_stage *then);

/* The latest consensus's outcome, valid until the next consensus or the request's end, unless
 * retained or sliced. NULL if it is empty. */
px_buffer *px_outcome(const pexch_request *request);

/* Releases what the latest consensus holds. */
void px_consensus_discard(pexch_request *request);

#endif
