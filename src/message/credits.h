/* Flow control: keeps a fast sender from flooding a slow receiver, where no reply does.
 *
 * A message that may arrive before its receive uses up credit, and the receiver gives that back in
 * lumps once it has taken the messages. Without credit a sender only announces its message, and
 * keeps it until the receive has started. So no rank ever waits for credit. */
#ifndef PX_MESSAGE_CREDITS_H
#define PX_MESSAGE_CREDITS_H

#include "message/peer.h"

enum {
    PX_CREDIT = 1024 * 1024, /* for each pair of ranks */
    PX_CREDIT_LUMP = PX_CREDIT / 4,
    PX_ENVELOPE_COST = 256,
    PX_MOST_COST = PX_CREDIT / 8
};

/* Under other keys, each rank hears from its receivers before it is two operations ahead. */
PX_INLINE bool px_needs_credit(uint64_t key)
{
    return key & PX_KEY_ONE_WAY << PX_LANE_BITS;
}

PX_INLINE bool px_has_credit(const px_peer *peer, uint64_t key)
{
    return !px_needs_credit(key) || peer->credit_used < PX_CREDIT;
}

PX_INLINE uint32_t px_cost(uint64_t bytes)
{
    return PX_ENVELOPE_COST + (bytes < PX_MOST_COST ? (uint32_t)bytes : PX_MOST_COST);
}

/* These two are for each message between two ranks that is no rendezvous. */
PX_INLINE void px_use_credit(px_peer *peer, uint64_t key, uint64_t bytes)
{
    if (px_needs_credit(key))
        peer->credit_used += px_cost(bytes);
}

PX_INLINE void px_return_credit(px_engine *engine, px_peer *peer, uint64_t key, uint64_t bytes)
{
    if (!px_needs_credit(key))
        return;
    peer->credit_owed += px_cost(bytes);
    if (PX_UNLIKELY(peer->credit_owed >= PX_CREDIT_LUMP)) {
        px_notify(engine, NULL, peer, PX_FORM_CREDIT, 0, peer->credit_owed);
        peer->credit_owed = 0;
    }
}

#endif
