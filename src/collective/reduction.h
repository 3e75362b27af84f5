/* One array of values to combine across the ranks: what every kind of reduction comes down to. */
#ifndef PX_COLLECTIVE_REDUCTION_H
#define PX_COLLECTIVE_REDUCTION_H

#include "base/arithmetic.h"
#include "collective/collective.h"

typedef struct px_reduction {
    pexch_request request;
    px_operator *operate;
    pexch_combiner *combiner; /* takes the place of operate, and needs the ranks in order */
    void *user;
    const unsigned char *in;
    unsigned char *out; /* may be in; NULL on a rank that does not get the result */
    size_t count, value_size;
    bool is_logical, rooted;
    int root;

    px_buffer *incoming; /* a partner's values */
    px_buffer *staged;   /* the array, where the caller's values are not one */
    struct px_butterfly *butterfly;
} px_reduction;

/* The finish that px_reduction_begin sets. An operation with one of its own calls this last. */
void px_reduction_finish(pexch_request *request);

/* The stage that reduces an array too large for a contribution, among several ranks. */
void px_butterfly_start(pexch_request *request);

/* The stage that reduces on a context of one rank. */
void px_reduce_alone(pexch_request *request);

/* After a consensus in which each rank's values were a record: combines those of the lowest
 * n_ranks, at least one, into out in rank order. All ranks are combined pairwise, and a prefix one
 * by one, so that each prefix continues the last. */
void px_reduce_records(px_reduction *self, int n_ranks);

/* Fails the request for a type and op that px_op_takes refuses. */
PX_COLD void px_reduction_refuse(pexch_request *request, pexch_type type, pexch_op op);

/* Makes a new array the one to reduce in place. NULL if it is empty or the request has failed. */
void *px_reduction_stage(px_reduction *self, size_t count);

static inline bool px_reduction_gets_result(const px_reduction *self)
{
    return !self->rooted || self->root == self->request.engine->rank;
}

static inline void px_reduction_combine(const px_reduction *self, void *out, const void *left,
                                        const void *right, size_t count)
{
    if (!self->combiner) {
        self->operate(out, left, right, count);
        return;
    }
    self->request.engine->is_in_callback = true;
    self->combiner(left, right, out, count, self->user);
    self->request.engine->is_in_callback = false;
}

static inline bool px_overlap_partly(const void *in, const void *out, size_t bytes)
{
    return in != out &&
           ((uintptr_t)in - (uintptr_t)out < bytes || (uintptr_t)out - (uintptr_t)in < bytes);
}

/* px_call_begin for a collective whose struct starts with a px_reduction. */
PX_INLINE void *px_reduction_begin(px_call *call, size_t size)
{
    px_reduction *self = px_call_begin(call, size);
    if (self) {
        px_call_collective(&self->request);
        px_call_on_finish(&self->request, px_reduction_finish);
    }
    return self;
}

/* Checks the type and op, makes them terms, and sets operate and value_size. */
PX_INLINE void px_reduction_choose(px_reduction *self, pexch_type type, pexch_op op)
{
    pexch_request *request = &self->request;
    if (!px_op_takes(op, type)) {
        px_reduction_refuse(request, type, op);
        return;
    }
    px_add_term(request, "type", type, px_type_name);
    px_add_term(request, "op", op, px_op_name);
    self->operate = px_operator_of(type, op);
    self->is_logical = px_op_is_logical(op);
    self->value_size = request->elem_size = px_type_size(type);
}

/* Checks the caller's arrays of count values; out only if this rank gets the result. */
PX_INLINE bool px_reduction_check(px_reduction *self, const void *in, const void *out, size_t count)
{
    pexch_request *request = &self->request;
    if (px_failed(request) || !px_check_array(request, "in", in, count, self->value_size))
        return false;
    if (!px_reduction_gets_result(self) || in == out)
        return true;
    const size_t bytes = count * self->value_size;
    if (px_check_array(request, "out", out, count, self->value_size) &&
        px_overlap_partly(in, out, bytes))
        px_fail(request, PEXCH_ERR_ARGUMENT, "in and out overlap, but are not the same array");
    return !px_failed(request);
}

/* Checks the caller's arrays, and makes them those to reduce and count a term. */
PX_INLINE void px_reduction_borrow(px_reduction *self, const void *in, void *out, size_t count)
{
    px_add_term(&self->request, "count", (int64_t)count, NULL);
    if (!px_reduction_check(self, in, out, count))
        return;
    self->in = in;
    self->out = px_reduction_gets_result(self) ? out : NULL;
    self->count = count;
    if (self->in != self->out)
        px_call_lend(&self->request, -1, in, count * self->value_size);
}

/* Runs the consensus, reduces and ends the call. */
PX_INLINE pexch_status px_reduction_run(px_call *call, px_reduction *self)
{
    pexch_request *request = &self->request;
    const size_t bytes = self->count * self->value_size;
    if (bytes == 0)
        px_agree(request, NULL, NULL);
    else if (request->engine->size == 1)
        px_agree(request, NULL, px_reduce_alone);
    else if (bytes <= PX_CONTRIBUTION_BYTES)
        px_agree(request,
                 &(px_contribution){self->in, bytes, self->operate, self->count, self->out}, NULL);
    else
        px_agree(request, NULL, px_butterfly_start);
    return px_call_run(call, request, NULL);
}

#endif
