/* The first try of a consensus that is one exchange inside a node. A blocking call sends and reads
 * the consensus's own messages here, and needs no request if they all come soon and as expected.
 * Otherwise it opens one, and the consensus goes on from there. */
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

/* Whether the consensus is a single step, and every rank has a ring to every other. */
static inline bool px_consensus_is_one_swap(const px_engine *engine)
{
    return engine->size > 1 && engine->size <= PX_MOST_OPERANDS && engine->nodes.count == 1 &&
           !px_links_need_mpi(engine);
}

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

/* For a context whose consensus is one swap, and whose engine is not careful. */
PX_INLINE px_swap_state px_try_swap(px_engine *engine, const px_swap *swap)
{
    return engine->size == 2 ? px_swap_among(engine, swap, 1)
                             : px_swap_among(engine, swap, engine->size - 1);
}

/* Tells the request's first consensus what the first try has done. */
static inline void px_continue_swap(pexch_request *request, px_swap_state state)
{
    px_transfers_of(request)->has_contributed = state == PX_SENT;
}

#endif
