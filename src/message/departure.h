/* A send whose envelope is ready to be handed to its link. */
#ifndef PX_MESSAGE_DEPARTURE_H
#define PX_MESSAGE_DEPARTURE_H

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

/* Sends data in a block of shared memory, unless none is free. */
bool px_depart_shared(px_departure *departure, const px_outgoing *send);

/* Sends data behind its envelope over MPI. */
void px_depart_over_mpi(px_departure *departure, const px_outgoing *send);

static inline bool px_fits_slot(const px_departure *departure, size_t bytes)
{
    return bytes <= PX_SLOT_BODY_BYTES && px_leads_through_ring(&departure->path);
}

/* Whether MPI can send the envelope from the buffer's own head. */
static inline bool px_has_room_for_envelope(const px_outgoing *send)
{
    return send->buffer && send->buffer->holders == 1 && send->data == send->buffer->body;
}

#endif
