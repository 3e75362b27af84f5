/* Single messages of unknown size. A send with a bad argument passes its error on, if it names a
 * receive. A receive with one consumes nothing, so the message is still there for the next. */
#include "collective/collective.h"

typedef struct receipt {
    pexch_request request;
    px_buffer *message;
    int *source;
} receipt;

/* Returns whether the tag is one that another rank can name. */
static bool address(pexch_request *request, size_t elem_size, int tag)
{
    px_check_elem_size(request, elem_size);
    if (px_check_tag(request, tag))
        request->key = px_key(PX_KEY_MESSAGE, (uint64_t)tag);
    return tag >= 0;
}

pexch_status pexch_send(pexch_context *context, int rank, const void *data, size_t count,
                        size_t elem_size, int tag, pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    pexch_request *operation = px_call_begin(&call, sizeof *operation);
    if (!operation)
        return call.status;
    const bool has_rank = px_check_rank(operation, "destination", rank);
    const bool has_tag = address(operation, elem_size, tag);
    if (!px_failed(operation) && px_check_array(operation, "data", data, count, elem_size))
        px_call_lend(operation, rank, data, count * elem_size);
    if (has_rank && has_tag)
        px_send_part(operation, rank, data, 0, count * elem_size);
    return px_call_run(&call, operation, NULL);
}

static void finish_receipt(pexch_request *request)
{
    const receipt *self = (const receipt *)request;
    if (self->message && self->source)
        *self->source = self->message->rank;
    px_deliver(request, self->message);
    px_channel_publish(request);
}

pexch_status pexch_recv(pexch_channel *channel, int rank, size_t elem_size, int tag, int *source,
                        pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    receipt *self = px_channel_begin(&call, sizeof *self);
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    if (rank != PEXCH_ANY_RANK)
        px_check_rank(operation, "source", rank);
    address(operation, elem_size, tag);
    self->source = source;
    px_call_on_finish(operation, finish_receipt);
    px_channel_make_room(channel, NULL, 0);
    if (!px_failed(operation))
        px_receive_buffer(operation, rank, &self->message);
    return px_call_run(&call, operation, NULL);
}
