/* One payload on its way over MPI, in chunks.
 *
 * Why it is correct: both ends derive the chunks from the envelope, and post them in order on a tag
 * that the sender chose. The sends are synchronous, so once they are over nothing with that tag is
 * left, and only then can it be chosen again. Every flow always has a chunk under way at both ends,
 * so no window can stall another. */
#ifndef PX_TRANSFER_CHUNKS_H
#define PX_TRANSFER_CHUNKS_H

#include "link/links.h"

typedef struct px_flow px_flow;

struct px_flow {
    pexch_request *request;
    px_peer *peer;
    int tag;
    bool sending;
    bool draining; /* every chunk is received into the start of data */
    unsigned char *data;
    px_buffer *buffer; /* that holds data, or NULL */
    void (*ended)(px_flow *flow);

    size_t chunk, bytes_left, chunks_left;
    unsigned under_way;
    uint64_t serial;
    px_flow *prev, *next, *next_withheld;
};

/* The size of all but the last chunk of a payload. */
size_t px_chunk_bytes(const px_engine *engine, const px_envelope *envelope);

/* A flow to the peer, on a tag that no other has. Its end releases the buffer. If NULL, the context
 * is broken. */
px_flow *px_flow_to(pexch_request *request, px_peer *peer, const void *data, px_buffer *buffer);

void px_flow_start(px_flow *flow, const px_envelope *envelope);

#endif
