/* A reduction by the caller's function, in rank order. The consensus's tree does not keep that
 * order, so it only joins the ranks' values if they fit, and each rank then combines them all.
 * Otherwise the butterfly combines them. */
#include "collective/contribution.h"
#include "collective/reduction.h"

static void combine_records(pexch_request *request)
{
    px_reduce_records((px_reduction *)request, request->engine->size);
}

pexch_status pexch_allreduce_with(pexch_context *context, const void *in, void *out, size_t count,
                                  size_t elem_size, pexch_combiner *combine, void *user,
                                  pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    px_reduction *self = px_reduction_begin(&call, sizeof *self);
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    px_term_elem_size(operation, elem_size);
    if (!combine)
        px_fail(operation, PEXCH_ERR_ARGUMENT, "combine is NULL");
    self->combiner = combine;
    self->user = user;
    self->value_size = elem_size;
    px_reduction_borrow(self, in, out, count);

    const size_t bytes = self->count * elem_size;
    if (bytes == 0)
        px_agree(operation, NULL, NULL);
    else if (operation->engine->size == 1)
        px_agree(operation, NULL, px_reduce_alone);
    else if (px_record_fits(operation->engine, bytes))
        px_agree_on_record(operation, in, bytes, false, combine_records);
    else
        px_agree(operation, NULL, px_butterfly_start);
    return px_call_run(&call, operation, NULL);
}
