/* Hands one envelope to the link that leads to a peer. */
#ifndef PX_TRANSFER_POST_H
#define PX_TRANSFER_POST_H

#include "link/links.h"
#include "transfer/transfer.h"

static inline px_route px_route_to(const px_peer *peer, unsigned flags)
{
    return peer->ring.ring && !(flags & PX_THROUGH_MPI) ? PX_VIA_SHM : PX_VIA_MPI;
}

/* request may be NULL for an envelope that nothing waits for. flags are px_send_flags. */
static inline void px_post(px_engine *engine, pexch_request *request, px_peer *peer, unsigned flags,
                           const px_envelope *envelope, const void *body, size_t body_bytes)
{
    const bool through_ring = px_route_to(peer, flags) == PX_VIA_SHM;
    if (through_ring && !peer->backlog && px_ring_write(&peer->ring, envelope, body, body_bytes))
        return;
    px_buffer *buffer = px_link_wrap(engine, envelope, body, body_bytes);
    if (!buffer)
        return;
    px_link_adopt(buffer, request, flags & PX_SYNCHRONOUS);
    if (through_ring)
        px_rings_defer(engine, peer, buffer);
    else
        px_wire_send(engine, peer, buffer);
}

#endif
