#include "collective/reduction.h"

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
