/* Pairs messages with receives, in the order of both, whichever comes first. */
#ifndef PX_MESSAGE_MATCH_H
#define PX_MESSAGE_MATCH_H

#include "message/transfer.h"

/* A receive that waits for its message. */
typedef struct px_posted_receive {
    pexch_request *request;
    uint64_t key, serial;
    px_incoming recv;
    struct px_posted_receive *prev, *next;
} px_posted_receive;

/* The receive that the peer's next message with this key would meet, or NULL. */
px_posted_receive *px_match_find(const px_engine *engine, const px_peer *peer, uint64_t key);

/* Takes over a buffer that has an envelope, a source and, unless it announces it, its payload. */
void px_match_arrive(px_engine *engine, px_peer *peer, px_buffer *buffer);

/* Delivers a message from where its link has it, if its receive is waiting and px_try_accept can.
 */
bool px_match_in_place(px_engine *engine, px_peer *peer, const px_envelope *envelope,
                       const void *body);

#endif
