/* A rank whose data is small puts it in its contribution. The root awaits a message from each rank
 * that has no record in the outcome, so ranks of either kind can meet in one call. */
#include "collective/contribution.h"

typedef struct gather {
    pexch_request request;
    int root;
    const void *data;
    size_t bytes;
} gather;

static void take_unrecorded(pexch_request *request)
{
    const px_engine *engine = request->engine;
    bool *recorded = px_scratch(request, (size_t)engine->size, sizeof *recorded);
    if (!recorded)
        return;
    memset(recorded, 0, (size_t)engine->size * sizeof *recorded);
    const px_buffer *outcome = px_outcome(request);
    for (const px_record *record = NULL; (record = px_record_next(outcome, record));)
        recorded[record->rank] = true;
    for (int rank = 0; rank < engine->size; rank++)
        if (!recorded[rank] && rank != engine->rank)
            px_receive_buffer(request, rank, NULL);
}

static void collect(pexch_request *request)
{
    px_buffer *outcome = px_outcome(request);
    for (const px_record *record = NULL; (record = px_record_next(outcome, record));)
        px_record_deliver(request, outcome, record, record->rank);
    if (request->flags & PX_FLAG_FOLLOWS)
        take_unrecorded(request);
}

static void send_to_root(pexch_request *request)
{
    const gather *self = (const gather *)request;
    px_send_part(request, self->root, self->data, 0, self->bytes);
}

static void start_on_root(gather *self)
{
    pexch_request *request = &self->request;
    px_buffer *own = self->bytes > 0 ? px_buffer_for(request, self->root, self->bytes) : NULL;
    px_deliver_from(request, self->root, own);
    px_agree(request, NULL, collect);
    /* While the contributions travel. */
    if (own)
        memcpy(own->data, self->data, self->bytes);
}

pexch_status pexch_gather(pexch_channel *channel, int root, const void *data, size_t count,
                          size_t elem_size, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    gather *self = px_channel_begin_collective(&call, sizeof *self);
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    px_term_root(operation, root);
    px_term_elem_size(operation, elem_size);
    self->root = root;
    self->data = data;
    self->bytes = px_borrow(operation, data, count);

    if (operation->engine->rank == root) {
        start_on_root(self);
    } else if (px_record_fits(operation->engine, self->bytes)) {
        px_agree_on_record(operation, data, self->bytes, false, NULL);
    } else {
        operation->flags |= PX_FLAG_FOLLOWS;
        px_agree(operation, NULL, send_to_root);
    }
    return px_call_run(&call, operation, NULL);
}
