#include "collective/reduction.h"

#include "base/pairwise.h"
#include "collective/contribution.h"

#include <string.h>

void px_reduction_refuse(pexch_request *request, pexch_type type, pexch_op op)
{
    if (!px_type_valid(type))
        px_fail(request, PEXCH_ERR_ARGUMENT, "type %d is not a pexch_type", (int)type);
    else if (type == PEXCH_BYTE)
        px_fail(request, PEXCH_ERR_ARGUMENT, "type %s has no arithmetic", px_type_name(type));
    else if (!px_op_valid(op))
        px_fail(request, PEXCH_ERR_ARGUMENT, "op %d is not a pexch_op", (int)op);
    else
        px_fail(request, PEXCH_ERR_ARGUMENT, "type %s cannot be combined with %s",
                px_type_name(type), px_op_name(op));
}

void px_reduce_alone(pexch_request *request)
{
    const px_reduction *self = (const px_reduction *)request;
    if (self->is_logical) /* the result is 0 or 1 here too */
        self->operate(self->out, self->in, self->in, self->count);
    else if (self->out != self->in)
        memcpy(self->out, self->in, self->count * self->value_size);
}

static void combine_arrays(const void *reduction, void *out, const void *left, const void *right)
{
    const px_reduction *self = reduction;
    px_reduction_combine(self, out, left, right, self->count);
}

void px_reduce_records(px_reduction *self, int n_ranks)
{
    pexch_request *request = &self->request;
    /* Records come in any order. */
    const void **values = px_scratch(request, (size_t)request->engine->size, sizeof *values);
    if (!values)
        return;
    const px_buffer *outcome = px_outcome(request);
    for (const px_record *record = NULL; (record = px_record_next(outcome, record));)
        values[record->rank] = record + 1;

    const size_t bytes = self->count * self->value_size;
    if (n_ranks > 1 && n_ranks == request->engine->size) {
        unsigned char *scratch = px_scratch(request, (size_t)n_ranks / 2, px_aligned(bytes));
        if (scratch)
            px_pairwise_fold(combine_arrays, self, values, n_ranks, scratch, px_aligned(bytes),
                             self->out);
        return;
    }
    memcpy(self->out, values[0], bytes);
    for (int rank = 1; rank < n_ranks; rank++)
        px_reduction_combine(self, self->out, self->out, values[rank], self->count);
}

void *px_reduction_stage(px_reduction *self, size_t count)
{
    pexch_request *request = &self->request;
    if (px_failed(request) || count == 0)
        return NULL;
    if (count > PTRDIFF_MAX / self->value_size) {
        px_fail(request, PEXCH_ERR_ARGUMENT, "%zu values are more than memory can hold", count);
        return NULL;
    }
    self->staged = px_buffer_for(request, request->engine->rank, count * self->value_size);
    if (!self->staged)
        return NULL;
    self->in = self->out = self->staged->data;
    self->count = count;
    return self->out;
}

void px_reduction_finish(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    if (self->incoming)
        px_drop(request, &self->incoming);
    if (self->staged)
        px_drop(request, &self->staged);
}
