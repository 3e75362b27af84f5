/* A send whose envelope is ready to be handed to its link. */
#ifndef PX_MESSAGE_SEND_H
#define PX_MESSAGE_SEND_H

#include "message/peer.h"

typedef struct px_departure {
    px_path path;
    px_envelope envelope;
} px_departure;

static inline void px_depart(px_departure *departure, px_form form, const void *body,
                             size_t body_bytes)
{
    px_set_form(&departure->envelope, form);
    px_link_post(departure->path.request->engine, &departure->path, &departure->envelope, body,
                 body_bytes);
}

/* Sends a buffer, with the hold on it, without a rendezvous: it has no more than 256 KiB. */
void px_depart_with(px_departure *departure, px_buffer *buffer);

/* Whether a PX_AT_ONCE send with reserved tags comes in chunks, unless it finds shared memory. Both
 * ends can tell. */
bool px_needs_reserved_chunks(const px_engine *engine, const px_peer *peer, size_t bytes);

#endif
