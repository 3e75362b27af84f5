#include "message/departure.h"

void px_notify(px_engine *engine, pexch_request *request, px_peer *peer, px_form form, uint64_t key,
               uint64_t amount)
{
    px_envelope envelope = {.key = key, .bytes = amount};
    px_set_form(&envelope, form);
    px_link_post(engine, &(px_path){.link = &peer->link, .request = request}, &envelope, NULL, 0);
}

/* Backwards, for a message larger than the cache: its writer has just touched the end, and its
 * reader will begin at the start. */
static inline void copy_from_the_end(unsigned char *to, const unsigned char *from, size_t bytes)
{
    enum { STEP = 128 * 1024 };
    for (; bytes > STEP; bytes -= STEP)
        memcpy(to + bytes - STEP, from + bytes - STEP, STEP);
    memcpy(to, from, bytes);
}

bool px_depart_shared(px_departure *departure, const px_outgoing *send)
{
    px_engine *engine = departure->path.request->engine;
    px_location location;
    if (send->buffer && px_is_shared(send->buffer)) {
        location = px_shared_lend(engine, send->buffer, send->data);
    } else {
        px_buffer *copy = px_shared_new(engine, send->bytes);
        if (!copy)
            return false;
        copy_from_the_end(copy->data, send->data, send->bytes);
        location = px_shared_lend(engine, copy, copy->data);
        px_buffer_release(engine, copy);
    }
    px_depart(departure, PX_FORM_SHARED, &location, sizeof location);
    px_shared_prepare(engine, send->bytes);
    return true;
}

void px_depart_over_mpi(px_departure *departure, const px_outgoing *send)
{
    px_engine *engine = departure->path.request->engine;
    px_buffer *buffer = NULL;
    if (px_has_room_for_envelope(send)) {
        buffer = px_buffer_retain(send->buffer);
        buffer->envelope = departure->envelope;
        buffer->bytes = send->bytes;
    } else {
        buffer = px_link_wrap(engine, &departure->envelope, send->data, send->bytes);
    }
    departure->path.flags |= PX_THROUGH_MPI;
    if (buffer)
        px_link_post_buffer(engine, &departure->path, buffer);
}

void px_depart_with(px_departure *departure, px_buffer *buffer)
{
    const px_outgoing send = px_outgoing_buffer(departure->path.link->rank, buffer);
    if (px_fits_slot(departure, send.bytes))
        px_depart(departure, PX_FORM_EAGER, send.data, send.bytes);
    else if (!px_is_shared(buffer) || !px_depart_shared(departure, &send))
        px_depart_over_mpi(departure, &send);
    px_buffer_release(departure->path.request->engine, buffer);
}
