/* The rendezvous in which the receiver pulls the payload in fragments, each an eager message of its
 * own. It takes no tag and nothing of MPI before its receive has started, so any number can wait.
 * Inside a node, a large message passes through a few blocks that stay in the cache.
 *
 * Why it is correct: the sender sends a fragment only when it is asked, and the receiver asks for
 * each exactly once, so nothing arrives for a message that has ended. A fragment names its
 * place, and may overtake others. It goes over MPI if shared memory is full, so none waits for
 * room.
 */
#ifndef PX_MESSAGE_FRAGMENTS_H
#define PX_MESSAGE_FRAGMENTS_H

#include "message/departure.h"

/* Announces the message, and keeps it until it has been pulled. */
void px_offer(px_departure *departure, const px_outgoing *send);

/* The same, unless shared memory has no room for a fragment. */
bool px_offer_through_shared_memory(px_departure *departure, const px_outgoing *send);

/* For a PX_FORM_PULL. */
void px_offer_pulled(px_engine *engine, px_peer *peer, const px_envelope *envelope);

/* Takes over the announcement, and pulls or declines its payload. */
void px_pull_start(pexch_request *request, const px_incoming *recv, px_peer *peer, px_buffer *head,
                   bool welcome);

/* Takes over a message whose key is of PX_KEY_FRAGMENT. */
void px_pull_arrive(px_engine *engine, px_peer *peer, px_buffer *fragment);

/* Whether the request has a message that it offers to the peer, or pulls from it. */
bool px_fragments_await(const px_peer *peer, const pexch_request *request);

#endif
