#include "message/accept.h"

#include "message/transfer.h"

#include <inttypes.h>

static inline size_t body_bytes(const px_envelope *envelope)
{
    switch (px_form_of(envelope)) {
    case PX_FORM_EAGER:
        return envelope->bytes;
    case PX_FORM_FAILURE:
        return PX_SLOT_BODY_BYTES;
    default:
        return sizeof(px_location); /* the longest of the others */
    }
}

px_buffer *px_open_envelope(px_engine *engine, px_peer *peer, const px_envelope *envelope,
                            const void *body, px_buffer *buffer)
{
    if (!buffer && !(buffer = px_link_wrap(engine, envelope, body, body_bytes(envelope))))
        return NULL;
    peer->n_tagged_arrived += px_needs_credit(envelope->key);
    buffer->rank = peer->link.rank;
    buffer->bytes = envelope->bytes;
    if (px_form_of(envelope) == PX_FORM_SHARED)
        px_shared_open(engine, buffer);
    return px_engine_broken(engine) ? NULL : buffer;
}

px_error px_error_in(const void *body)
{
    px_error error = {.status = PEXCH_OK};
    memcpy(&error, body, PX_SLOT_BODY_BYTES);
    return error;
}

/* A rank's own error stands; of the others', the lowest rank's, whatever the order of arrival. */
PX_COLD static void adopt_failure(pexch_request *request, const px_buffer *buffer)
{
    const px_error error = px_error_in(buffer->body);
    if (!px_failed(request) ||
        (request->error->rank != request->engine->rank && error.rank < request->error->rank))
        px_fail_with(request, &error);
}

void px_fail_elements(pexch_request *request, int source, size_t bytes, size_t elem_size)
{
    px_fail(request, PEXCH_ERR_MISMATCH,
            "rank %d sent %zu bytes in elements of %zu bytes, but rank %d expects elements of %zu "
            "bytes",
            source, bytes, elem_size, request->engine->rank, request->elem_size);
}

PX_COLD static void refuse(pexch_request *request, const px_incoming *recv, const px_buffer *buffer)
{
    const px_envelope *envelope = &buffer->envelope;
    const int me = request->engine->rank;
    if (px_form_of(envelope) == PX_FORM_FAILURE) {
        adopt_failure(request, buffer);
    } else if (px_lane_of(envelope->key) == PX_LANE_CONSENSUS) {
        /* A consensus goes on, and then explains this better. */
        request->flags |= PX_FLAG_TROUBLE;
    } else if (envelope->signature != px_short_signature(request)) {
        char call[PX_SENTENCE_BYTES / 2];
        px_request_describe(request, call, sizeof call);
        px_fail(request, PEXCH_ERR_MISMATCH,
                "rank %d called %s, but rank %d made another call or gave other arguments", me,
                call, buffer->rank);
    } else if (envelope->elem_size != 0 && envelope->elem_size != px_elem_stamp(request)) {
        px_fail_elements(request, buffer->rank, envelope->bytes, envelope->elem_size);
    } else {
        const size_t element = envelope->elem_size ? request->elem_size : 1;
        px_fail(request, PEXCH_ERR_MISMATCH,
                "rank %d sent %" PRIu64 " elements (%" PRIu64
                " bytes), but rank %d expects %zu (%zu bytes)",
                buffer->rank, envelope->bytes / element, envelope->bytes, me, recv->bytes / element,
                recv->bytes);
    }
}

bool px_is_welcome(pexch_request *request, const px_incoming *recv, const px_buffer *buffer)
{
    if (recv->flags & PX_DISCARD)
        return false;
    if (px_form_of(&buffer->envelope) != PX_FORM_FAILURE &&
        px_is_as_expected(request, recv, &buffer->envelope))
        return true;
    refuse(request, recv, buffer);
    return false;
}

PX_COLD static void verify(pexch_request *request, const px_buffer *buffer, const void *payload)
{
    if (px_checksum(payload, buffer->envelope.bytes) != buffer->envelope.checksum)
        px_fail(request, PEXCH_ERR_MISMATCH,
                "the %" PRIu64 " bytes from rank %d changed on their way to rank %d",
                buffer->envelope.bytes, buffer->rank, request->engine->rank);
}

/* The payload is where the receive wants it. */
static inline void deliver(pexch_request *request, const px_incoming *recv, px_buffer *buffer)
{
    if (request->engine->settings.check)
        verify(request, buffer, recv->data ? recv->data : buffer->data);
    if (!recv->data && (recv->buffer || buffer->bytes > 0))
        px_hand_over(request, recv, buffer);
    else
        px_buffer_release(request->engine, buffer);
}

/* Drops a refused message but still notes its source, so that both ends remember the same
 * partners. */
PX_ASIDE static void drop(pexch_request *request, const px_incoming *recv, px_buffer *buffer)
{
    if (!recv->data && !recv->buffer && !(recv->flags & PX_DISCARD) && buffer->envelope.bytes > 0) {
        buffer->bytes = 0;
        px_deliver(request, buffer);
    } else {
        px_buffer_release(request->engine, buffer);
    }
}

/* Room for all of an announced payload, or NULL if it must be refused after all. */
static px_buffer *room_for(pexch_request *request, const px_incoming *recv, const px_buffer *head)
{
    const size_t bytes = recv->data ? 0 : head->envelope.bytes;
    if (head->envelope.elem_size == 0)
        return px_buffer_new_vital(request->engine, bytes);
    px_buffer *room = px_buffer_new_private(request->engine, bytes);
    if (!room)
        px_fail(request, PEXCH_ERR_MEMORY, "out of memory for the %" PRIu64 " bytes from rank %d",
                head->envelope.bytes, head->rank);
    return room;
}

static bool is_awaited(const px_receipt *receipt)
{
    return !(receipt->recv.flags & (PX_BACKGROUND | PX_PAYLOAD_IN_BACKGROUND));
}

bool px_receipt_open(px_receipt *receipt, pexch_request *request, const px_incoming *recv,
                     const px_buffer *head, bool welcome)
{
    px_buffer *room = welcome ? room_for(request, recv, head) : NULL;
    *receipt = (px_receipt){request, *recv, room, NULL};
    if (room)
        receipt->data = recv->data ? recv->data : room->data;
    else if (!(receipt->room = px_buffer_new_vital(request->engine, 0)))
        return false;
    receipt->room->rank = head->rank;
    receipt->room->envelope = head->envelope;
    receipt->room->bytes = head->envelope.bytes;
    px_request_hold(request, is_awaited(receipt));
    return true;
}

void px_receipt_close(px_receipt *receipt)
{
    (receipt->data ? deliver : drop)(receipt->request, &receipt->recv, receipt->room);
    px_request_resume(receipt->request, is_awaited(receipt));
}

void px_accept_payload(pexch_request *request, const px_incoming *recv, px_buffer *buffer,
                       bool welcome)
{
    /* A rank's message to itself may overlap its destination. */
    if (welcome && recv->data && buffer->bytes > 0)
        memmove(recv->data, buffer->data, buffer->bytes);
    (welcome ? deliver : drop)(request, recv, buffer);
}
