#include "collective/collective.h"

size_t px_borrow(pexch_request *request, const void *data, size_t count)
{
    if (px_failed(request) || !px_check_array(request, "data", data, count, request->elem_size))
        return 0;
    const px_outgoing lent = {.data = data, .bytes = count * request->elem_size};
    px_call_lend(request, -1, data, lent.bytes);
    px_channel_make_room(px_channel_of(request), &lent, lent.bytes > 0);
    return lent.bytes;
}

px_buffer *px_buffer_for(pexch_request *request, int reader, size_t bytes)
{
    px_engine *engine = request->engine;
    px_buffer *buffer = reader == engine->rank ? px_buffer_new_private(engine, bytes)
                                               : px_buffer_new(engine, reader, bytes);
    if (!buffer)
        px_fail(request, PEXCH_ERR_MEMORY, "no memory for %zu bytes", bytes);
    return buffer;
}

void px_send_part(pexch_request *request, int rank, const void *data, size_t offset, size_t bytes)
{
    px_outgoing send = {.rank = rank};
    if (px_failed(request)) {
        send.flags = PX_FAILURE;
    } else if (bytes > 0) {
        send.data = (const unsigned char *)data + offset;
        send.bytes = bytes;
    }
    px_send(request, 0, &send);
}

void px_send_buffer(pexch_request *request, int rank, px_buffer *buffer)
{
    const px_outgoing send = px_failed(request)
                                 ? (px_outgoing){.rank = rank, .flags = PX_FAILURE}
                                 : px_outgoing_buffer(rank, px_buffer_retain(buffer));
    px_send(request, 0, &send);
}

void px_receive_part(pexch_request *request, int rank, void *data, size_t offset, size_t bytes)
{
    px_incoming recv = {.rank = rank, .bytes = bytes};
    if (px_failed(request))
        recv.flags = PX_DISCARD;
    else
        recv.data = (unsigned char *)data + offset;
    px_receive(request, 0, &recv);
}
