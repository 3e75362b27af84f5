#include "collective/reduction.h"

#include <string.h>

void *px_reduction_begin(px_call *call, size_t size)
{
    px_reduction *self = px_call_begin(call, size);
    if (self) {
        px_call_collective(&self->request);
        px_call_on_finish(&self->request, px_reduction_finish);
    }
    return self;
}

void px_reduction_choose(px_reduction *self, pexch_type type, pexch_op op)
{
    pexch_request *request = &self->request;
    if (!px_type_valid(type)) {
        px_fail(request, PEXCH_ERR_ARGUMENT, "type %d is not a pexch_type", (int)type);
    } else if (!px_type_has_arithmetic(type)) {
        px_fail(request, PEXCH_ERR_ARGUMENT, "type %s has no arithmetic", px_type_name(type));
    } else if (!px_op_valid(op)) {
        px_fail(request, PEXCH_ERR_ARGUMENT, "op %d is not a pexch_op", (int)op);
    } else {
        px_add_term(request, "type", type, px_type_name);
        px_add_term(request, "op", op, px_op_name);
        self->operate = px_operator_of(type, op);
        self->value_size = request->elem_size = px_type_size(type);
    }
}

inline bool px_reduction_check(px_reduction *self, const void *in, const void *out, size_t count)
{
    pexch_request *request = &self->request;
    if (px_failed(request) || !px_check_array(request, "in", in, count, self->value_size))
        return false;
    if (!px_reduction_gets_result(self) || in == out)
        return true;
    const size_t bytes = count * self->value_size;
    if (px_check_array(request, "out", out, count, self->value_size) &&
        ((uintptr_t)in - (uintptr_t)out < bytes || (uintptr_t)out - (uintptr_t)in < bytes))
        px_fail(request, PEXCH_ERR_ARGUMENT, "in and out overlap, but are not the same array");
    return !px_failed(request);
}

void px_reduction_borrow(px_reduction *self, const void *in, void *out, size_t count)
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

pexch_status px_reduction_run(px_call *call, px_reduction *self)
{
    pexch_request *request = &self->request;
    const size_t bytes = self->count * self->value_size;
    if (bytes == 0)
        px_agree(request, NULL, NULL);
    else if (bytes <= PX_CONTRIBUTION_BYTES)
        px_agree(request,
                 &(px_contribution){self->in, bytes, self->operate, self->count, self->out}, NULL);
    else
        px_agree(request, NULL, px_butterfly_start);
    return px_call_run(call, request, NULL);
}

void px_reduction_finish(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    if (self->incoming)
        px_drop(request, &self->incoming);
    if (self->staged)
        px_drop(request, &self->staged);
}
