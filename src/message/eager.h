/* The first try of a send and of a receive: a short message goes straight into a ring's slot, and
 * straight out of it to where its receive wants it, with no record made of either. These functions
 * return false, and have then done nothing, if there is more to it than that. */
#ifndef PX_MESSAGE_EAGER_H
#define PX_MESSAGE_EAGER_H

#include "message/credits.h"
#include "progress/wait.h"

/* Whether link is the one to rank, and its next slot can be written at once. */
PX_INLINE bool px_slot_is_free(const px_link *link, int rank)
{
    return PX_LIKELY(link->rank == rank && px_ring_has_known_room(&link->out) && !link->backlog);
}

/* Whether peer is that rank, and its next envelope would be for a receive that starts now. */
PX_INLINE bool px_is_next_in_line(const px_peer *peer, int rank)
{
    return PX_LIKELY(peer->link.rank == rank && peer->link.in.slot && !peer->posted &&
                     !peer->unexpected);
}

PX_INLINE bool px_try_send(pexch_request *request, uint64_t key, const px_outgoing *send)
{
    px_engine *engine = request->engine;
    px_link *link = px_link_cached(engine->links, send->rank);
    const size_t bytes = send->bytes;
    if (PX_UNLIKELY(bytes > PX_SLOT_BODY_BYTES ||
                    send->flags & (PX_SYNCHRONOUS | PX_THROUGH_MPI | PX_FAILURE) ||
                    !px_slot_is_free(link, send->rank) || engine->no_fast_paths ||
                    !px_has_credit((px_peer *)link, key)))
        return false;
    px_use_credit((px_peer *)link, key, bytes);
    px_slot *slot = link->out.slot;
    px_fill_envelope(&slot->envelope, request, key, send);
    px_copy_short(slot->body, send->data, bytes);
    px_link_publish(link, slot);
    request->counters->messages[PX_VIA_SHM]++;
    request->counters->bytes[PX_VIA_SHM] += bytes;
    if (send->buffer)
        px_buffer_release(engine, send->buffer);
    return true;
}

/* How often a blocking call looks at a slot before it turns to the wait loop. That takes about two
 * microseconds, which is several times what a line takes from core to core. */
enum { PX_LOOKS_AT_SLOT = 128 };

PX_INLINE const px_slot *px_await_slot(const px_engine *engine, const px_link *link)
{
    const px_slot *slot = px_ring_peek(&link->in);
    for (int looks = 0; PX_UNLIKELY(!slot) && !engine->crowded && looks < PX_LOOKS_AT_SLOT;
         looks++) {
        px_relax();
        slot = px_ring_peek(&link->in);
    }
    return slot;
}

/* The most of a caller's data that is copied behind its envelope over MPI. A copy pays for as long
 * as it costs less than a second message. */
static inline size_t px_most_copied(const px_engine *engine, int rank)
{
    return engine->nodes.node_of[rank] == engine->nodes.mine ? PX_SHORT_BODY_BYTES
                                                             : PX_MEDIUM_BODY_BYTES;
}

PX_INLINE bool px_is_copied(const px_engine *engine, int rank, size_t bytes)
{
    return (bytes <= PX_SHORT_BODY_BYTES || bytes <= px_most_copied(engine, rank)) &&
           bytes + sizeof(px_envelope) <= engine->settings.max_comms_size;
}

/* Tells the wire on which tag a message of this size, which may be PX_ANY_SIZE, would come. */
PX_INLINE void px_expect_bytes(const px_engine *engine, px_peer *peer, size_t bytes)
{
    if (px_is_copied(engine, peer->link.rank, bytes))
        peer->link.wire.likely_tag = px_wire_tag_for(bytes);
}

/* Whether link is the one to rank over MPI, and such a message can leave at once, in one piece. */
PX_INLINE bool px_wire_is_free(const px_engine *engine, const px_link *link, int rank, uint64_t key,
                               size_t bytes)
{
    return link->rank == rank && px_is_over_mpi(engine, link) && !link->backlog &&
           px_wire_has_room(&link->wire) && px_is_copied(engine, rank, bytes) &&
           px_has_credit((const px_peer *)link, key);
}

/* Whether the peer's next envelope over MPI would be for a receive that starts now. */
PX_INLINE bool px_may_spin_for(const px_engine *engine, const px_peer *peer)
{
    return peer->n_awaited == 0 && !peer->unexpected && !px_peers_of(engine)->wildcards &&
           px_wire_may_receive(&engine->links->wire, &peer->link.wire);
}

/* Gives a receive that reads in place its buffer, and the hold on it. */
PX_INLINE void px_hand_over(pexch_request *request, const px_incoming *recv, px_buffer *buffer)
{
    if (recv->buffer) {
        buffer->next = NULL;
        *recv->buffer = buffer;
    } else {
        px_deliver(request, buffer);
    }
}

/* For an envelope that has met its receive. The engine must allow fast paths. */
PX_INLINE bool px_try_accept(pexch_request *request, const px_incoming *recv, px_peer *peer,
                             const px_envelope *envelope, const void *body)
{
    const size_t bytes = envelope->bytes;
    const uint16_t flags = envelope->form_and_flags;
    if (PX_UNLIKELY(px_form_of(envelope) != PX_FORM_EAGER ||
                    !px_is_as_expected(request, recv, envelope) || recv->flags & PX_DISCARD))
        return false;
    if (recv->data) {
        px_copy_short(recv->data, body, bytes);
    } else if (bytes > 0 || (recv->buffer && !(recv->flags & PX_UNLESS_EMPTY))) {
        px_buffer *buffer = px_buffer_new_short(request->engine, bytes);
        if (!buffer)
            return false;
        buffer->rank = peer->link.rank;
        buffer->envelope.form_and_flags = flags;
        px_copy_short(buffer->body, body, bytes);
        px_hand_over(request, recv, buffer);
    }
    request->flags |= flags;
    px_return_credit(request->engine, peer, request->key, bytes);
    return true;
}

PX_INLINE bool px_try_receive(pexch_request *request, uint64_t key, const px_incoming *recv)
{
    const px_engine *engine = request->engine;
    px_peer *peer = (px_peer *)px_link_cached(engine->links, recv->rank);
    if (PX_UNLIKELY(!px_is_next_in_line(peer, recv->rank) || px_peers_of(engine)->wildcards ||
                    engine->no_fast_paths))
        return false;
    const px_slot *slot = px_ring_peek(&peer->link.in);
    if (PX_UNLIKELY(!slot || slot->envelope.key != key ||
                    !px_try_accept(request, recv, peer, &slot->envelope, slot->body)))
        return false;
    px_link_consume(&peer->link, slot);
    return true;
}

#endif
