/* Keeps a fast sender from flooding a slow receiver, where no reply does.
 *
 * A message that may arrive before its receive puts its sender in debt, and the receiver pays that
 * off in lumps once it has taken the messages. A sender that is too deep in debt sends in chunks,
 * which move only into a posted receive. So no rank ever waits for credit. */
#ifndef PX_TRANSFER_PACE_H
#define PX_TRANSFER_PACE_H

#include "transfer/post.h"

enum {
    PX_MOST_DEBT = 1024 * 1024,
    PX_CREDIT_LUMP = PX_MOST_DEBT / 4,
    PX_MOST_PACED = 1024,
    PX_ENVELOPE_COST = 256,
    PX_MOST_COST = PX_MOST_DEBT / 8
};

/* In the other key spaces each rank hears from its receivers before it is two operations ahead. */
static inline bool px_is_paced(uint64_t key)
{
    const uint64_t space = key >> PX_LANE_BITS & 15;
    return space == PX_KEY_TAG || space == PX_KEY_MESSAGE;
}

static inline size_t px_cost(const px_envelope *envelope)
{
    if (envelope->form == PX_FORM_RENDEZVOUS || !px_is_paced(envelope->key))
        return 0;
    return PX_ENVELOPE_COST + (envelope->bytes < PX_MOST_COST ? envelope->bytes : PX_MOST_COST);
}

/* A caller that has this many sends open at once is not paced into running out of tags. */
static inline bool px_has_credit(const px_peer *peer, uint64_t key)
{
    return peer->debt < PX_MOST_DEBT || !px_is_paced(key) || peer->n_outflows >= PX_MOST_PACED;
}

/* For the receiver of a message from another rank. */
static inline void px_pay_off(px_engine *engine, px_peer *peer, const px_envelope *envelope)
{
    peer->owed += px_cost(envelope);
    if (peer->owed >= PX_CREDIT_LUMP) {
        const px_envelope credit = {.form = PX_FORM_CREDIT, .bytes = peer->owed};
        peer->owed = 0;
        px_post(engine, NULL, peer, 0, &credit, NULL, 0);
    }
}

#endif
