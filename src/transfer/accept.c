/* What happens once a message has met its receive. Every check is made on the envelope, before a
 * byte is written, and a refused message is still taken off its sender's hands. */
#include "transfer/chunks.h"
#include "transfer/match.h"
#include "transfer/pace.h"

#include <inttypes.h>

px_error px_error_in(const px_buffer *buffer)
{
    px_error error = {.status = PEXCH_OK};
    memcpy(&error, buffer->body, PX_SLOT_BODY_BYTES);
    return error;
}

/* A rank's own error stands; of the others', the lowest rank's, whatever the order of arrival. */
PX_COLD static void adopt_failure(pexch_request *request, const px_buffer *buffer)
{
    const px_error error = px_error_in(buffer);
    if (!px_failed(request) ||
        (request->error.rank != request->engine->rank && error.rank < request->error.rank))
        request->error = error;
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
    if (envelope->form == PX_FORM_FAILURE) {
        adopt_failure(request, buffer);
    } else if (envelope->signature != px_stamp(request->signature)) {
        /* A consensus goes on, and then explains this better. */
        if ((envelope->key & ((1U << PX_LANE_BITS) - 1)) == PX_LANE_CONSENSUS) {
            request->disagreed = true;
            return;
        }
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

static inline bool is_welcome(pexch_request *request, const px_incoming *recv,
                              const px_buffer *buffer)
{
    const px_envelope *envelope = &buffer->envelope;
    if (recv->flags & PX_DISCARD)
        return false;
    if (envelope->form != PX_FORM_FAILURE && envelope->signature == px_stamp(request->signature) &&
        (envelope->elem_size == 0 || envelope->elem_size == px_elem_stamp(request)) &&
        (recv->bytes == PX_ANY_SIZE || recv->bytes == envelope->bytes))
        return true;
    refuse(request, recv, buffer);
    return false;
}

PX_COLD static void verify(pexch_request *request, const px_buffer *buffer, const void *payload)
{
    if (px_stamp(px_hash_bytes(payload, buffer->envelope.bytes)) != buffer->envelope.checksum)
        px_fail(request, PEXCH_ERR_MISMATCH,
                "the %" PRIu64 " bytes from rank %d changed on their way to rank %d",
                buffer->envelope.bytes, buffer->rank, request->engine->rank);
}

/* The payload is where the receive wants it. */
static inline void hand_over(pexch_request *request, const px_incoming *recv, px_buffer *buffer)
{
    if (request->engine->settings.check)
        verify(request, buffer, recv->data ? recv->data : buffer->data);
    buffer->next = NULL;
    if (!recv->data && recv->buffer)
        *recv->buffer = buffer;
    else if (!recv->data && buffer->bytes > 0)
        px_deliver(request, buffer);
    else
        px_buffer_release(request->engine, buffer);
}

/* Who has sent something must be known even so, or ranks would remember different partners. */
PX_ASIDE static void drop(pexch_request *request, const px_incoming *recv, px_buffer *buffer)
{
    if (!recv->data && !recv->buffer && !(recv->flags & PX_DISCARD) && buffer->envelope.bytes > 0) {
        buffer->bytes = 0;
        px_deliver(request, buffer);
    } else {
        px_buffer_release(request->engine, buffer);
    }
}

typedef struct inflow {
    px_flow flow;
    px_incoming recv;
} inflow;

static void on_all_received(px_flow *flow)
{
    const px_incoming *recv = &((inflow *)flow)->recv;
    (flow->draining ? drop : hand_over)(flow->request, recv, flow->buffer);
    px_request_resume(flow->request, !(recv->flags & PX_BACKGROUND));
    px_pool_give(flow);
}

/* Room for all of a chunked payload, or NULL if it must be refused after all. */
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

PX_ASIDE static void receive_chunks(pexch_request *request, const px_incoming *recv, px_peer *peer,
                                    px_buffer *head, bool welcome)
{
    px_engine *engine = request->engine;
    px_buffer *room = welcome ? room_for(request, recv, head) : NULL;
    const bool draining = !room;
    if (draining)
        room = px_buffer_new_vital(engine, px_chunk_bytes(engine, &head->envelope));
    inflow *in = px_engine_take(engine, sizeof *in);
    if (!room || !in)
        return;
    room->rank = head->rank;
    room->envelope = head->envelope;
    *in = (inflow){.flow = {.request = request,
                            .peer = peer,
                            .draining = draining,
                            .data = recv->data && !draining ? recv->data : room->data,
                            .buffer = room,
                            .ended = on_all_received},
                   .recv = *recv};
    memcpy(&in->flow.tag, head->body, sizeof in->flow.tag);
    px_buffer_release(engine, head);
    if (request->withholds)
        in->recv.flags |= PX_BACKGROUND;
    px_request_hold(request, !(in->recv.flags & PX_BACKGROUND));
    px_flow_start(&in->flow, &room->envelope);
}

void px_accept(pexch_request *request, const px_incoming *recv, px_peer *peer, px_buffer *buffer)
{
    request->flags |= (uint8_t)buffer->envelope.flags;
    if (px_is_paced(request->key) && peer->rank != request->engine->rank)
        px_pay_off(request->engine, peer, &buffer->envelope);
    const bool welcome = is_welcome(request, recv, buffer);
    if (buffer->envelope.form == PX_FORM_RENDEZVOUS) {
        receive_chunks(request, recv, peer, buffer, welcome);
    } else if (welcome) {
        /* A rank's message to itself may overlap its slot. */
        if (recv->data && buffer->bytes > 0)
            memmove(recv->data, buffer->data, buffer->bytes);
        hand_over(request, recv, buffer);
    } else {
        drop(request, recv, buffer);
    }
}
