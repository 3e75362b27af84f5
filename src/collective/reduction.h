/* One array of values to combine across the ranks: what every kind of reduction comes down to. */
#ifndef PX_COLLECTIVE_REDUCTION_H
#define PX_COLLECTIVE_REDUCTION_H

#include "base/arithmetic.h"
#include "collective/collective.h"

typedef struct px_reduction {
    pexch_request request;
    px_operator *operate;
    const unsigned char *in;
    unsigned char *out; /* may be in; NULL on a rank that does not get the result */
    size_t count, value_size;
    bool rooted;
    int root;

    px_buffer *incoming; /* a partner's values */
    px_buffer *staged;   /* the array, where the caller's values are not one */
    struct px_butterfly *butterfly;
} px_reduction;

/* px_call_begin for a collective whose struct starts with a px_reduction. */
void *px_reduction_begin(px_call *call, size_t size);

/* Checks the type and op, makes them terms, and sets operate and value_size. */
void px_reduction_choose(px_reduction *self, pexch_type type, pexch_op op);

/* Checks the caller's arrays of count values; out only if this rank gets the result. */
bool px_reduction_check(px_reduction *self, const void *in, const void *out, size_t count);

/* Checks the caller's arrays, and makes them those to reduce and count a term. */
void px_reduction_borrow(px_reduction *self, const void *in, void *out, size_t count);

/* Makes a new array the one to reduce in place. NULL if it is empty or the request has failed. */
void *px_reduction_stage(px_reduction *self, size_t count);

static inline bool px_reduction_gets_result(const px_reduction *self)
{
    return !self->rooted || self->root == self->request.engine->rank;
}

/* Finds a consensus, reduces and ends the call. */
pexch_status px_reduction_run(px_call *call, px_reduction *self);

/* The finish that px_reduction_begin sets. An operation with one of its own calls this last. */
void px_reduction_finish(pexch_request *request);

/* The stage that reduces an array too large for a contribution. */
void px_butterfly_start(pexch_request *request);

#endif
