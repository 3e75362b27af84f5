/* The first try of a blocking call that is one exchange of short messages. It sends and reads the
 * same messages as a request would, and needs none if they all come soon and as expected. Otherwise
 * it opens one, which goes on from there. */
#ifndef PX_MESSAGE_SWAP_H
#define PX_MESSAGE_SWAP_H

#include "base/pairwise.h"
#include "message/consensus.h"

/* What a request would put on its messages. */
typedef struct px_swap {
    uint64_t key, signature;
    px_counters *counters;
    px_contribution contribution; /* to combine, with a result; or empty */
} px_swap;

typedef enum px_swap_state { PX_NOT_SENT, PX_SENT, PX_SWAPPED } px_swap_state;

/* The longest contribution. Its values must need no more alignment than a slot's body has. */
enum { PX_MOST_SWAPPED = PX_SLOT_BODY_BYTES, PX_SWAPPED_ALIGNMENT = 8 };

/* Whether the consensus is a single step: through rings, or with the only other rank. */
static inline bool px_consensus_is_one_swap(const px_engine *engine)
{
    return engine->size == 2 ||
           (engine->size > 1 && engine->size <= PX_MOST_OPERANDS && !px_links_need_mpi(engine));
}

/* ---- Over MPI ---- */

/* Sends data to one rank behind this envelope, and awaits its like, with so many bytes, from
 * another or the same. If PX_SWAPPED, *arrived is that message, for px_pool_give. */
PX_INLINE px_swap_state px_swap_over_mpi(px_engine *engine, px_counters *counters,
                                         px_envelope envelope, int destination, const void *data,
                                         int source, size_t bytes, px_buffer **arrived)
{
    px_link *link = px_link_cached(engine->links, destination);
    px_peer *peer = (px_peer *)px_link_cached(engine->links, source);
    if (!px_wire_is_free(engine, link, destination, envelope.key, envelope.bytes) ||
        peer->link.rank != source || !px_is_over_mpi(engine, &peer->link) ||
        !px_is_copied(engine, source, bytes))
        return PX_NOT_SENT;
    peer->link.wire.likely_tag = px_wire_tag_for(bytes);
    px_buffer *buffer =
        px_may_spin_for(engine, peer) ? px_buffer_new_short(engine, envelope.bytes) : NULL;
    if (!buffer)
        return PX_NOT_SENT;
    buffer->link = link;
    buffer->envelope = envelope;
    px_copy_short(buffer->body, data, envelope.bytes);
    px_use_credit((px_peer *)link, envelope.key, envelope.bytes);
    counters->messages[PX_VIA_MPI]++;
    counters->bytes[PX_VIA_MPI] += envelope.bytes;
    if (!(buffer = *arrived = px_wire_swap(engine, buffer, &peer->link)))
        return PX_SENT;
    if (PX_UNLIKELY(buffer->envelope.key != envelope.key || buffer->envelope.bytes != bytes ||
                    buffer->envelope.elem_size != envelope.elem_size ||
                    buffer->envelope.signature != envelope.signature ||
                    buffer->envelope.form_and_flags != 0)) {
        px_wire_deliver(engine, buffer);
        return PX_SENT;
    }
    px_return_credit(engine, peer, envelope.key, bytes);
    return PX_SWAPPED;
}

/* px_try_swap between two ranks that have no ring. */
px_swap_state px_swap_with_other(px_engine *engine, const px_swap *swap);

/* ---- Through rings ---- */

PX_INLINE void px_swap_write(px_link *link, const px_swap *swap)
{
    px_slot *slot = link->out.slot;
    slot->envelope.key = swap->key | PX_LANE_CONSENSUS;
    slot->envelope.bytes = swap->contribution.bytes;
    slot->envelope.elem_size = 0;
    slot->envelope.signature = px_shortened(swap->signature);
    slot->envelope.checksum = slot->envelope.form_and_flags = 0;
    px_copy_short(slot->body, swap->contribution.data, swap->contribution.bytes);
    px_link_publish(link, slot);
}

/* The peer's contribution, or NULL if it has not come or needs the general path. */
PX_INLINE const px_slot *px_swap_read(const px_engine *engine, const px_peer *peer,
                                      const px_swap *swap)
{
    const px_slot *slot = peer->unexpected ? NULL : px_await_slot(engine, &peer->link);
    return PX_LIKELY(slot && slot->envelope.key == (swap->key | PX_LANE_CONSENSUS) &&
                     slot->envelope.signature == px_shortened(swap->signature) &&
                     slot->envelope.bytes == swap->contribution.bytes &&
                     slot->envelope.form_and_flags == 0)
               ? slot
               : NULL;
}

PX_INLINE void px_swap_combine(const void *contribution, void *out, const void *left,
                               const void *right)
{
    const px_contribution *own = contribution;
    own->combine(out, left, right, own->count);
}

/* Compiled for two ranks, and for any number. */
PX_INLINE px_swap_state px_swap_among(px_engine *engine, const px_swap *swap, int n_others)
{
    const px_contribution *own = &swap->contribution;
    const int me = engine->rank;
    px_peer *others[PX_MOST_OPERANDS - 1];
    for (int i = 0; i < n_others; i++) {
        const int rank = i + (i >= me);
        others[i] = (px_peer *)px_link_cached(engine->links, rank);
        if (PX_UNLIKELY(others[i]->link.rank != rank || others[i]->link.backlog ||
                        !px_ring_claim(&others[i]->link.out)))
            return PX_NOT_SENT;
    }
    for (int i = 0; i < n_others; i++)
        px_swap_write(&others[i]->link, swap);
    swap->counters->messages[PX_VIA_SHM] += (uint64_t)n_others;
    swap->counters->bytes[PX_VIA_SHM] += (uint64_t)n_others * own->bytes;

    for (int i = 0; i < n_others; i++)
        if (PX_UNLIKELY(!px_swap_read(engine, others[i], swap)))
            return PX_SENT;
    if (own->bytes > 0) {
        uint64_t partial[PX_MOST_OPERANDS / 2][PX_MOST_SWAPPED / sizeof(uint64_t)];
        const void *operands[PX_MOST_OPERANDS];
        for (int i = 0; i < n_others; i++)
            operands[i + (i >= me)] = others[i]->link.in.slot->body;
        operands[me] = own->data;
        px_pairwise_fold(px_swap_combine, own, operands, n_others + 1, (unsigned char *)partial,
                         sizeof *partial, own->result);
    }
    for (int i = 0; i < n_others; i++)
        px_link_consume(&others[i]->link, others[i]->link.in.slot);
    return PX_SWAPPED;
}

/* For a context whose consensus is one swap, and whose engine allows fast paths. */
PX_INLINE px_swap_state px_try_swap(px_engine *engine, const px_swap *swap)
{
    if (PX_LIKELY(engine->links->n_in_rings == 1))
        return px_swap_among(engine, swap, 1);
    if (engine->size > 2)
        return px_swap_among(engine, swap, engine->size - 1);
    const px_swap copy = *swap; /* so that the original can stay in registers */
    return px_swap_with_other(engine, &copy);
}

/* Tells the request's first consensus what the first try has done. */
static inline void px_continue_swap(pexch_request *request, px_swap_state state)
{
    px_transfers_of(request)->has_contributed = state == PX_SENT;
    if (state == PX_SENT)
        px_wire_claim_send(request);
}

#endif
