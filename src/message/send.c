/* Chooses how one message travels: with its envelope, in shared memory, or by a rendezvous. */
#include "message/chunks.h"
#include "message/fragments.h"
#include "message/match.h"

enum {
    /* Sending a buffer costs no copy, but a receiver that is not ready must store the message. */
    MOST_UNANNOUNCED = 256 * 1024,
    /* Above this, a message that is copied into one block and out again would not stay in the
       cache. */
    MOST_THROUGH_ONE_BLOCK = 64 * 1024,
    /* Under PEXCH_CHECK a longer message waits for its receive, as it would under some MPI. */
    MOST_EAGER_UNDER_CHECK = 1024
};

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

static inline bool fits_with_envelope(const px_departure *departure, const px_outgoing *send)
{
    const px_engine *engine = departure->path.request->engine;
    if (send->bytes == 0 || px_leads_through_ring(&departure->path))
        return send->bytes == 0;
    return px_has_room_for_envelope(send)
               ? send->bytes <= MOST_UNANNOUNCED &&
                     send->bytes + sizeof(px_envelope) <= engine->settings.max_comms_size
               : px_is_copied(engine, send->rank, send->bytes);
}

/* Returns the route of the payload, or PX_ROUTE_COUNT if it needs a rendezvous. */
static inline px_route send_unannounced(px_departure *departure, const px_outgoing *send)
{
    if (px_fits_slot(departure, send->bytes)) {
        px_depart(departure, PX_FORM_EAGER, send->data, send->bytes);
        return PX_VIA_SHM;
    }
    const bool ring = px_has_ring(departure->path.link);
    if (ring && send->bytes > PX_SLOT_BODY_BYTES &&
        !(send->flags & PX_COPIED_OUT && send->bytes > MOST_THROUGH_ONE_BLOCK) &&
        px_depart_shared(departure, send))
        return PX_VIA_SHM;
    if (!fits_with_envelope(departure, send))
        return PX_ROUTE_COUNT;
    px_depart_over_mpi(departure, send);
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

/* Fragments move only while the sender is in pexch, so they suit a blocking call. A short message
 * without credit is pulled too: as a chunk, MPI would store it at the receiver in any case. */
PX_ASIDE static px_route announce(px_departure *departure, const px_outgoing *send, bool is_short)
{
    const bool ring = px_leads_through_ring(&departure->path);
    if (ring && !is_short && send->flags & PX_COPIED_OUT && departure->path.request->is_blocking &&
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
    departure.path = (px_path){link, request, send->flags};
    px_fill_envelope(&departure.envelope, request, key, send);
    departure.envelope.sequence = 0;
    peer_of(&departure)->n_tagged_sent += px_needs_credit(key);
    if (engine->settings.check && !(send->flags & PX_FAILURE))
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
    if (!px_wire_is_free(engine, link, send->rank, key, bytes) ||
        send->flags & (PX_SYNCHRONOUS | PX_FAILURE) || engine->no_fast_paths)
        return false;
    px_buffer *buffer = send->buffer;
    if (!px_has_room_for_envelope(send)) {
        if (!(buffer = px_buffer_new_short(engine, bytes)))
            return false;
        px_copy_short(buffer->body, send->data, bytes);
        px_buffer_release(engine, send->buffer);
    }
    px_fill_envelope(&buffer->envelope, request, key, send);
    buffer->bytes = bytes;
    buffer->link = link;
    buffer->request = request;
    buffer->synchronous = false;
    px_wire_send(engine, buffer);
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
