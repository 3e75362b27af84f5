/* The rendezvous in which MPI moves the payload, in chunks, straight from and to where it lies.
 *
 * Why it is correct: both ends derive the chunks from the envelope, and post them in order on the
 * tag that it names. The sends are synchronous, so once they are over nothing with that tag is
 * left, and only then is it used again. Each end always has a chunk under way, so no window can
 * stall another. */
#ifndef PX_MESSAGE_CHUNKS_H
#define PX_MESSAGE_CHUNKS_H

#include "message/departure.h"

/* For each peer, from PX_FIRST_FREE_TAG on. */
enum { PX_CHUNK_TAGS = 64 };

/* The size of all but the last chunk of a payload. elem_size may be 0, as in an envelope. */
size_t px_chunk_bytes(const px_engine *engine, size_t elem_size, size_t bytes);

/* Announces the message and starts its chunks, unless there is no free tag. */
bool px_chunks_send(px_departure *departure, const px_outgoing *send);

/* Takes over the announcement, and receives or drains its chunks. */
void px_chunks_receive(pexch_request *request, const px_incoming *recv, px_peer *peer,
                       px_buffer *head, bool welcome);

#endif
