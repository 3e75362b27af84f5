/* The rendezvous in which MPI moves the payload, in chunks, straight from and to where it lies.
 *
 * Why it is correct: both ends derive the chunks from the envelope, and post them in order on the
 * tag that it names. On a dealt tag the sends are synchronous, so once they are over nothing with
 * that tag is left, and only then is it dealt again. Each end always has a chunk under way, so no
 * window can stall another.
 *
 * On a reserved tag the receives are posted before the envelope has come, for the size that is
 * expected; tags.h says why nothing else can overrun them. If the envelope says otherwise, they are
 * cancelled, and then as many chunks are drained as were announced and not taken. */
#ifndef PX_MESSAGE_CHUNKS_H
#define PX_MESSAGE_CHUNKS_H

#include "message/send.h"

typedef struct px_chunk_receipt px_chunk_receipt;

/* The size of all but the last chunk of a payload. elem_size may be 0, as in an envelope. */
size_t px_chunk_bytes(const px_engine *engine, size_t elem_size, size_t bytes);

/* Announces the message and starts its chunks, unless there is no free tag. */
bool px_chunks_send(px_departure *departure, const px_outgoing *send);

/* For a PX_PREPOSTED receive. NULL if there is no memory, and it has to wait for its envelope. */
px_chunk_receipt *px_chunks_prepost(pexch_request *request, uint64_t key, const px_incoming *recv,
                                    px_peer *peer);

/* For such a receive whose message has come in another way. */
void px_chunks_withdraw(px_chunk_receipt *preposted);

/* Takes over the announcement, and receives or drains its chunks. preposted may be NULL. */
void px_chunks_receive(pexch_request *request, const px_incoming *recv, px_peer *peer,
                       px_buffer *head, bool welcome, px_chunk_receipt *preposted);

#endif
