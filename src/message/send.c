/* Chooses how one message travels: with its envelope, in shared memory, or by a rendezvous. */
#include "message/send.h"

#include "message/chunks.h"
#include "message/fragments.h"
#include "message/match.h"

enum {
    /* A buffer is sent as it is, but its receiver must hold it even before it wants it. */
    MOST_UNANNOUNCED = 256 * 1024,
    /* Above this, a copy to a slot through one block would not stay in the cache. */
    MOST_THROUGH_ONE_BLOCK = 64 * 1024,
    /* Under PEXCH_CHECK, what some MPI might not send eagerly waits for its receive on every link.
     */
    MOST_EAGER_UNDER_CHECK = 1024
};

/* The longest payload that goes behind its envelope over MPI. */
typedef enum source { CALLERS_DATA, OWN_BUFFER, PREPOSTED, N_SOURCES } source;
typedef enum distance { THROUGH_RING, SAME_NODE, OTHER_NODE, N_DISTANCES } distance;

static const size_t most_with_envelope[N_DISTANCES][N_SOURCES] = {
    /* Only once shared memory is full. */
    [THROUGH_RING] = {0, 0, MOST_UNANNOUNCED},
    /* A copy behind the envelope pays for as long as it costs less than a second MPI message. */
    [SAME_NODE] = {PX_SHORT_BODY_BYTES, MOST_UNANNOUNCED, PX_SHORT_BODY_BYTES},
    [OTHER_NODE] = {PX_MEDIUM_BODY_BYTES, MOST_UNANNOUNCED, PX_SHORT_BODY_BYTES}};

static inline bool fits_with_envelope(const px_engine *engine, const px_path *path, source source,
                                      size_t bytes)
{
    const px_nodes *nodes = &engine->nodes;
    const distance distance = px_leads_through_ring(path)                       ? THROUGH_RING
                              : nodes->node_of[path->link->rank] == nodes->mine ? SAME_NODE
                                                                                : OTHER_NODE;
    return bytes == 0 || (bytes <= most_with_envelope[distance][source] &&
                          bytes + sizeof(px_envelope) <= engine->settings.max_comms_size);
}

bool px_needs_reserved_chunks(const px_engine *engine, const px_peer *peer, size_t bytes)
{
    const px_path path = {.link = (px_link *)&peer->link};
    return !(px_has_ring(&peer->link) && bytes <= PX_SLOT_BODY_BYTES) &&
           !fits_with_envelope(engine, &path, PREPOSTED, bytes);
}

void px_notify(px_engine *engine, pexch_request *request, px_peer *peer, px_form form, uint64_t key,
               uint64_t amount)
{
    px_envelope envelope = {.key = key, .bytes = amount};
    px_set_form(&envelope, form);
    px_link_post(engine, &(px_path){.link = &peer->link, .request = request}, &envelope, NULL, 0);
}

static px_peer *peer_of(const px_departure *departure)
{
    return (px_peer *)departure->path.link;
}

/* The error as it is sent: cut to what a ring's slot holds. */
PX_COLD static void send_failure(px_departure *departure)
{
    pexch_request *request = departure->path.request;
    px_peer *peer = peer_of(departure);
    departure->envelope.bytes = 0;
    if (peer->link.rank != request->engine->rank) {
        px_use_credit(peer, departure->envelope.key, 0);
        px_depart(departure, PX_FORM_FAILURE, request->error, PX_SLOT_BODY_BYTES);
        return;
    }
    px_set_form(&departure->envelope, PX_FORM_FAILURE);
    px_buffer *buffer =
        px_link_wrap(request->engine, &departure->envelope, request->error, PX_SLOT_BODY_BYTES);
    if (buffer)
        px_match_arrive(request->engine, peer, buffer);
}

PX_ASIDE static void send_to_self(px_departure *departure, const px_outgoing *send)
{
    pexch_request *request = departure->path.request;
    px_engine *engine = request->engine;
    const px_posted_receive *posted =
        px_match_find(engine, peer_of(departure), departure->envelope.key);
    px_buffer *buffer = NULL;
    if (send->buffer || (posted && posted->recv.data)) {
        buffer = px_buffer_slice(engine, send->buffer, engine->rank, send->data, send->bytes);
    } else {
        buffer = px_buffer_new_private(engine, send->bytes);
        if (buffer && send->bytes > 0)
            memcpy(buffer->data, send->data, send->bytes);
    }
    if (buffer) {
        buffer->envelope = departure->envelope;
        px_match_arrive(engine, peer_of(departure), buffer);
    } else {
        px_fail(request, PEXCH_ERR_MEMORY, "out of memory for %zu bytes", send->bytes);
        send_failure(departure);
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

static inline bool send_shared(px_departure *departure, const px_outgoing *send)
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

/* Whether MPI can send the envelope from the buffer's own head. */
static inline bool has_room_for_envelope(const px_outgoing *send)
{
    return send->buffer && send->buffer->holders == 1 && send->data == send->buffer->body;
}

static inline void send_over_mpi(px_departure *departure, const px_outgoing *send)
{
    px_engine *engine = departure->path.request->engine;
    px_buffer *buffer = NULL;
    if (has_room_for_envelope(send)) {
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

static inline bool fits_slot(const px_departure *departure, size_t bytes)
{
    return bytes <= PX_SLOT_BODY_BYTES && px_leads_through_ring(&departure->path);
}

void px_depart_with(px_departure *departure, px_buffer *buffer)
{
    const px_outgoing send = px_outgoing_buffer(departure->path.link->rank, buffer);
    if (fits_slot(departure, send.bytes))
        px_depart(departure, PX_FORM_EAGER, send.data, send.bytes);
    else if (!px_is_shared(buffer) || !send_shared(departure, &send))
        send_over_mpi(departure, &send);
    px_buffer_release(departure->path.request->engine, buffer);
}

static bool is_preposted(const px_departure *departure)
{
    return departure->path.flags & PX_AT_ONCE &&
           px_transfers_of(departure->path.request)->reserved_tags != 0;
}

/* Returns the route of the payload, or PX_ROUTE_COUNT if it needs a rendezvous. */
static inline px_route send_unannounced(px_departure *departure, const px_outgoing *send)
{
    if (fits_slot(departure, send->bytes)) {
        px_depart(departure, PX_FORM_EAGER, send->data, send->bytes);
        return PX_VIA_SHM;
    }
    const bool ring = px_has_ring(departure->path.link);
    if (ring && send->bytes > PX_SLOT_BODY_BYTES &&
        !(send->flags & PX_TO_SLOT && send->bytes > MOST_THROUGH_ONE_BLOCK) &&
        send_shared(departure, send))
        return PX_VIA_SHM;
    const source source = is_preposted(departure) || (ring && send->flags & PX_AT_ONCE) ? PREPOSTED
                          : has_room_for_envelope(send)                                 ? OWN_BUFFER
                                                        : CALLERS_DATA;
    if (!fits_with_envelope(departure->path.request->engine, &departure->path, source, send->bytes))
        return PX_ROUTE_COUNT;
    send_over_mpi(departure, send);
    return PX_VIA_MPI;
}

/* Credit that has been given back may lie unread, as nothing has been awaited from the peer. */
PX_ASIDE static bool look_for_credit(px_engine *engine, px_peer *peer, uint64_t key)
{
    if (px_has_ring(&peer->link))
        px_link_read_all(engine, &peer->link);
    else
        px_wire_poll(engine, PX_POLL_ALL, false);
    return px_has_credit(peer, key);
}

static inline bool may_go_unannounced(px_engine *engine, px_peer *peer, uint64_t key, size_t bytes)
{
    if (!px_needs_credit(key))
        return true;
    if (engine->settings.check && bytes > MOST_EAGER_UNDER_CHECK)
        return false;
    return px_has_credit(peer, key) || look_for_credit(engine, peer, key);
}

/* Fragments need the sender's attention, which only a blocking call is sure to give. Chunks need a
 * tag, and MPI would hold short ones at their receiver whether it wants them or not. */
PX_ASIDE static px_route announce(px_departure *departure, const px_outgoing *send, bool is_short)
{
    const bool ring = px_leads_through_ring(&departure->path);
    if (ring && !is_short && send->flags & PX_TO_SLOT && departure->path.request->blocks &&
        px_offer_through_shared_memory(departure, send))
        return PX_VIA_SHM;
    if (!is_short && px_chunks_send(departure, send))
        return PX_VIA_MPI;
    px_offer(departure, send);
    return ring ? PX_VIA_SHM : PX_VIA_MPI;
}

static inline px_route send_payload(px_engine *engine, px_departure *departure,
                                    const px_outgoing *send)
{
    px_peer *peer = peer_of(departure);
    const uint64_t key = departure->envelope.key;
    if (send->flags & PX_STREAMED) {
        px_offer_stream(departure, send);
        return px_has_ring(&peer->link) ? PX_VIA_SHM : PX_VIA_MPI;
    }
    if (!may_go_unannounced(engine, peer, key, send->bytes))
        return announce(departure, send, send->bytes <= MOST_THROUGH_ONE_BLOCK);
    const px_route route = send_unannounced(departure, send);
    if (route == PX_ROUTE_COUNT)
        return announce(departure, send, false);
    px_use_credit(peer, key, send->bytes);
    return route;
}

PX_ASIDE static void choose_and_send(pexch_request *request, uint64_t key, const px_outgoing *send)
{
    px_engine *engine = request->engine;
    px_link *link = px_engine_broken(engine) ? NULL : px_link_to(engine, send->rank);
    if (!link)
        return;
    px_departure departure;
    departure.path = (px_path){link, request, send->flags, 0};
    if (send->flags & PX_AT_ONCE && !px_has_ring(link))
        departure.path.tag = px_transfers_of(request)->reserved_tags;
    px_fill_envelope(&departure.envelope, request, key, send);
    departure.envelope.sequence = 0;
    peer_of(&departure)->n_tagged_sent += px_needs_credit(key);
    if (engine->settings.check && !(send->flags & (PX_FAILURE | PX_STREAMED)))
        departure.envelope.checksum = px_checksum(send->data, send->bytes);

    const px_route route = send->rank == engine->rank               ? PX_VIA_SELF
                           : px_leads_through_ring(&departure.path) ? PX_VIA_SHM
                                                                    : PX_VIA_MPI;
    px_counters *counters = request->counters;
    if (send->flags & PX_FAILURE) {
        send_failure(&departure);
    } else if (route == PX_VIA_SELF) {
        send_to_self(&departure, send);
        counters->bytes[route] += send->bytes;
    } else {
        counters->bytes[send_payload(engine, &departure, send)] += send->bytes;
    }
    counters->messages[route]++;
    px_buffer_release(engine, send->buffer);
}

/* The first try over MPI, as px_try_send is for a ring. */
PX_INLINE bool try_wire(pexch_request *request, uint64_t key, const px_outgoing *send)
{
    px_engine *engine = request->engine;
    px_link *link = px_link_cached(engine->links, send->rank);
    const size_t bytes = send->bytes;
    if (!px_wire_is_free(engine, link, send->rank, key, bytes) || (bytes > PX_SHORT_BODY_BYTES && send->flags & PX_AT_ONCE) ||
        send->flags & (PX_SYNCHRONOUS | PX_FAILURE | PX_STREAMED) || engine->careful)
        return false;
    px_buffer *buffer = send->buffer;
    if (!has_room_for_envelope(send)) {
        if (!(buffer = px_buffer_new_short(engine, bytes)))
            return false;
        px_copy_short(buffer->body, send->data, bytes);
        px_buffer_release(engine, send->buffer);
    }
    px_fill_envelope(&buffer->envelope, request, key, send);
    buffer->envelope.sequence = 0;
    buffer->bytes = bytes;
    buffer->link = link;
    buffer->request = request;
    buffer->synchronous = false;
    px_wire_send(engine, buffer,
                 send->flags & PX_AT_ONCE ? px_transfers_of(request)->reserved_tags : 0);
    px_use_credit((px_peer *)link, key, bytes);
    request->counters->messages[PX_VIA_MPI]++;
    request->counters->bytes[PX_VIA_MPI] += bytes;
    return true;
}

void px_send_any_way(pexch_request *request, uint64_t key, const px_outgoing *send)
{
    if (!try_wire(request, key, send))
        choose_and_send(request, key, send);
}
