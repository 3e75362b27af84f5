/* Pairs messages with receives, in the order of both, whichever comes first. */
#ifndef PX_TRANSFER_MATCH_H
#define PX_TRANSFER_MATCH_H

#include "link/links.h"
#include "transfer/transfer.h"

/* A receive that waits for its message. */
typedef struct px_posted_receive {
    pexch_request *request;
    uint64_t key, serial;
    px_incoming recv;
    bool expects_mpi;
    struct px_posted_receive *prev, *next;
} px_posted_receive;

/* The receive that the peer's next message with this key would meet, or NULL. */
px_posted_receive *px_match_find(const px_links *links, const px_peer *peer, uint64_t key);

/* Takes over a buffer that has an envelope, a source and, unless it is chunked, its payload. */
void px_match_arrive(px_engine *engine, px_peer *peer, px_buffer *buffer);

/* Checks such a buffer against the receive that it has met, and delivers or drops it. */
void px_accept(pexch_request *request, const px_incoming *recv, px_peer *peer, px_buffer *buffer);

/* The error in a failure's body. */
px_error px_error_in(const px_buffer *buffer);

static inline uint32_t px_stamp(uint64_t hash)
{
    return (uint32_t)hash;
}

static inline uint32_t px_elem_stamp(const pexch_request *request)
{
    return request->elem_size < UINT32_MAX ? (uint32_t)request->elem_size : UINT32_MAX;
}

#endif
