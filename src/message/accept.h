/* What happens once a message has met its receive. Every check is made on the envelope, before a
 * byte is written, and a refused message is still received, so that its sender can go on. */
#ifndef PX_MESSAGE_ACCEPT_H
#define PX_MESSAGE_ACCEPT_H

#include "message/peer.h"

/* A buffer with the envelope, its source and, unless it announces it, its payload. The arguments
 * are those of a px_arrival. If NULL, the context is broken. */
px_buffer *px_open_envelope(px_engine *engine, px_peer *peer, const px_envelope *envelope,
                            const void *body, px_buffer *buffer);

/* Checks such a buffer against its receive. If false, the request has failed or discards it. */
bool px_is_welcome(pexch_request *request, const px_incoming *recv, const px_buffer *buffer);

/* Takes over one that has its payload, and delivers or drops it. */
void px_accept_payload(pexch_request *request, const px_incoming *recv, px_buffer *buffer,
                       bool welcome);

/* The error in a failure's body. */
px_error px_error_in(const void *body);

/* The receiving end of a rendezvous. */
typedef struct px_receipt {
    pexch_request *request;
    px_incoming recv;
    px_buffer *room; /* has the envelope and source, and the payload unless recv.data gets that */
    unsigned char *data; /* where the payload goes; NULL if it is refused */
} px_receipt;

/* Holds the request. head is the announcement. If false, the context is broken. */
bool px_receipt_open(px_receipt *receipt, pexch_request *request, const px_incoming *recv,
                     const px_buffer *head, bool welcome);

/* Once the payload is there: delivers or drops it, and lets the request go on. */
void px_receipt_close(px_receipt *receipt);

#endif
