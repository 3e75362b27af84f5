/* Chooses how one message travels: with its envelope, in shared memory, or in chunks. */
#include "transfer/chunks.h"
#include "transfer/match.h"
#include "transfer/pace.h"

enum {
    /* Up to here a copy behind the envelope costs less than a second MPI message: on this rank's
     * node, and to another. */
    MOST_COPIED_NEAR = 8 * 1024,
    MOST_COPIED_FAR = 64 * 1024,
    /* A buffer needs no such copy, but its receiver must hold it even before it wants it. */
    MOST_UNANNOUNCED = 256 * 1024,
    /* Above this, MPI's one copy into a slot beats two through shared memory. */
    MOST_COPIED_TWICE = 64 * 1024
};

typedef struct letter {
    pexch_request *request;
    px_peer *peer;
    unsigned flags;
    px_envelope envelope;
} letter;

static inline void post(letter *letter, px_form form, const void *body, size_t body_bytes)
{
    pexch_request *request = letter->request;
    letter->envelope.form = (uint16_t)form;
    px_post(request->engine, request, letter->peer, letter->flags, &letter->envelope, body,
            body_bytes);
}

/* The error as it is sent: cut to what a ring's slot holds. */
PX_COLD static void send_failure(letter *letter)
{
    pexch_request *request = letter->request;
    letter->envelope.bytes = 0;
    if (letter->peer->rank != request->engine->rank) {
        post(letter, PX_FORM_FAILURE, &request->error, PX_SLOT_BODY_BYTES);
        return;
    }
    letter->envelope.form = PX_FORM_FAILURE;
    px_buffer *buffer =
        px_link_wrap(request->engine, &letter->envelope, &request->error, PX_SLOT_BODY_BYTES);
    if (buffer)
        px_match_arrive(request->engine, letter->peer, buffer);
}

static void send_to_self(letter *letter, const px_outgoing *send)
{
    px_engine *engine = letter->request->engine;
    const px_posted_receive *posted =
        px_match_find(engine->links, letter->peer, letter->envelope.key);
    px_buffer *buffer = NULL;
    if (send->buffer || (posted && posted->recv.data)) {
        buffer = px_buffer_slice(engine, send->buffer, engine->rank, send->data, send->bytes);
    } else {
        buffer = px_buffer_new_private(engine, send->bytes);
        if (buffer && send->bytes > 0)
            memcpy(buffer->data, send->data, send->bytes);
    }
    if (buffer) {
        buffer->envelope = letter->envelope;
        px_match_arrive(engine, letter->peer, buffer);
    } else {
        px_fail(letter->request, PEXCH_ERR_MEMORY, "out of memory for %zu bytes", send->bytes);
        send_failure(letter);
    }
}

/* Of a message too large for the cache, the end is what its writer has left there, and the start is
 * what its reader will want first. */
static inline void copy_from_the_end(unsigned char *to, const unsigned char *from, size_t bytes)
{
    enum { STEP = 128 * 1024 };
    for (; bytes > STEP; bytes -= STEP)
        memcpy(to + bytes - STEP, from + bytes - STEP, STEP);
    memcpy(to, from, bytes);
}

static inline bool send_shared(letter *letter, const px_outgoing *send)
{
    px_engine *engine = letter->request->engine;
    px_location location;
    if (send->buffer && px_is_shared(send->buffer)) {
        location = px_shared_lend(engine, send->buffer, send->data);
    } else {
        px_buffer *copy = send->flags & PX_TO_SLOT && send->bytes > MOST_COPIED_TWICE
                              ? NULL
                              : px_shared_new(engine, send->bytes);
        if (!copy)
            return false;
        copy_from_the_end(copy->data, send->data, send->bytes);
        location = px_shared_lend(engine, copy, copy->data);
        px_buffer_release(engine, copy);
    }
    post(letter, PX_FORM_SHARED, &location, sizeof location);
    px_shared_prepare(engine, send->bytes);
    return true;
}

static bool fits_one_message(const px_engine *engine, size_t bytes, size_t most)
{
    return bytes == 0 ||
           (bytes <= most && bytes + sizeof(px_envelope) <= engine->settings.max_comms_size);
}

static bool send_with_envelope(letter *letter, const px_outgoing *send)
{
    px_engine *engine = letter->request->engine;
    px_buffer *buffer = send->buffer;
    if (buffer && buffer->holders == 1 && send->data == buffer->body &&
        fits_one_message(engine, send->bytes, MOST_UNANNOUNCED)) {
        buffer->envelope = letter->envelope;
        buffer->bytes = send->bytes;
        px_link_adopt(px_buffer_retain(buffer), letter->request, send->flags & PX_SYNCHRONOUS);
        px_wire_send(engine, letter->peer, buffer);
        return true;
    }
    const bool near = engine->nodes.node_of[send->rank] == engine->nodes.mine;
    if (!fits_one_message(engine, send->bytes, near ? MOST_COPIED_NEAR : MOST_COPIED_FAR))
        return false;
    post(letter, PX_FORM_EAGER, send->data, send->bytes);
    return true;
}

static void send_chunks(letter *letter, const px_outgoing *send)
{
    px_flow *flow = px_flow_to(letter->request, letter->peer, send->data,
                               send->buffer ? px_buffer_retain(send->buffer) : NULL);
    if (flow) {
        post(letter, PX_FORM_RENDEZVOUS, &flow->tag, sizeof flow->tag);
        px_flow_start(flow, &letter->envelope);
    }
}

/* Returns the route of the payload. */
static inline px_route send_payload(letter *letter, const px_outgoing *send, px_route route)
{
    if (px_has_credit(letter->peer, letter->envelope.key)) {
        if (route == PX_VIA_SHM && send->bytes <= PX_SLOT_BODY_BYTES) {
            post(letter, PX_FORM_EAGER, send->data, send->bytes);
            return PX_VIA_SHM;
        }
        if (letter->peer->ring.ring && send->bytes > PX_SLOT_BODY_BYTES &&
            send_shared(letter, send))
            return PX_VIA_SHM;
        if (route == PX_VIA_MPI && send_with_envelope(letter, send))
            return PX_VIA_MPI;
    }
    send_chunks(letter, send);
    return PX_VIA_MPI;
}

/* Field by field, as a struct would be built on the stack and stall the copy from there. */
PX_INLINE void address(px_envelope *envelope, const pexch_request *request, unsigned lane,
                       const px_outgoing *send)
{
    const bool has_elements = send->bytes > 0 && !(send->flags & PX_RAW);
    envelope->key = request->key | lane;
    envelope->bytes = send->bytes;
    envelope->elem_size = has_elements ? px_elem_stamp(request) : 0;
    envelope->signature = px_stamp(request->signature);
    envelope->checksum = 0;
    envelope->flags = request->flags;
    envelope->form = PX_FORM_EAGER;
}

PX_ASIDE static void send_any_way(pexch_request *request, unsigned lane, const px_outgoing *send)
{
    px_engine *engine = request->engine;
    px_peer *peer = px_engine_broken(engine) ? NULL : px_peer_of(engine, send->rank);
    if (!peer)
        return;
    letter letter = {.request = request, .peer = peer, .flags = send->flags};
    address(&letter.envelope, request, lane, send);
    if (engine->settings.check && !(send->flags & PX_FAILURE))
        letter.envelope.checksum = px_stamp(px_hash_bytes(send->data, send->bytes));

    const px_route route =
        send->rank == engine->rank ? PX_VIA_SELF : px_route_to(peer, send->flags);
    px_counters *counters = request->counters;
    if (send->flags & PX_FAILURE) {
        send_failure(&letter);
    } else if (route == PX_VIA_SELF) {
        send_to_self(&letter, send);
        counters->bytes[route] += send->bytes;
    } else {
        counters->bytes[send_payload(&letter, send, route)] += send->bytes;
    }
    counters->messages[route]++;
    peer->debt += px_cost(&letter.envelope);
    px_buffer_release(engine, send->buffer);
}

/* Where the whole message can go if nothing about it is special; else NULL. */
static inline px_slot *slot_for(const pexch_request *request, px_peer *peer,
                                const px_outgoing *send)
{
    const px_engine *engine = request->engine;
    if (send->bytes > PX_SLOT_BODY_BYTES || send->flags & (PX_FAILURE | PX_THROUGH_MPI) ||
        px_is_paced(request->key) || engine->settings.check || px_engine_broken(engine))
        return NULL;
    return peer && peer->ring.ring && !peer->backlog ? px_ring_claim(&peer->ring) : NULL;
}

void px_send(pexch_request *request, unsigned lane, const px_outgoing *send)
{
    px_peer *peer = px_peer_of(request->engine, send->rank);
    px_slot *slot = slot_for(request, peer, send);
    if (!slot) {
        send_any_way(request, lane, send);
        return;
    }
    px_copy_short(slot->body, send->data, send->bytes);
    address(&slot->envelope, request, lane, send);
    px_ring_publish(&peer->ring, slot);
    request->counters->messages[PX_VIA_SHM]++;
    request->counters->bytes[PX_VIA_SHM] += send->bytes;
    px_buffer_release(request->engine, send->buffer);
}
