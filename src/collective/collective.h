/* What the collectives share.
 *
 * Why none hangs: each starts with px_agree, whose shape depends on no argument, and goes on only
 * if all ranks are sound and agree on the terms. From there every choice follows from the terms,
 * the flags and the outcome. A rank that fails later still sends and receives every message, and
 * passes its failure on in place of data. */
#ifndef PX_COLLECTIVE_COLLECTIVE_H
#define PX_COLLECTIVE_COLLECTIVE_H

#include "channel/channel.h"
#include "context/arguments.h"

/* Each reads "on some rank". */
enum px_collective_flag {
    /* Its data is too large for its contribution, and follows the consensus. */
    PX_FLAG_FOLLOWS = PX_ROUND_FLAGS_END,
    PX_FLAG_BLANK = PX_FLAG_FOLLOWS << 1,     /* it has no replica for pexch_allgather_changes */
    PX_FLAG_DIFFERENCE = PX_FLAG_FOLLOWS << 2 /* what it sends makes sense only with one */
};
_Static_assert(PX_FLAG_DIFFERENCE < 1 << PX_FLAG_BITS, "an envelope has room for every flag");

/* The most data in a contribution. Up to here, copying it again costs less than a second trip. */
enum { PX_CONTRIBUTION_BYTES = 4096 };

static inline size_t px_smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline void px_term_root(pexch_request *request, int root)
{
    px_check_rank(request, "root", root);
    px_add_term(request, "root", root, NULL);
}

static inline void px_term_elem_size(pexch_request *request, size_t elem_size)
{
    px_check_elem_size(request, elem_size);
    px_add_term(request, "element size", (int64_t)elem_size, NULL);
}

/* Checks and borrows this rank's count elements, and lets go of the channel's earlier messages
 * unless the data lies in them. Returns its size in bytes, which is 0 after a failure. */
size_t px_borrow(pexch_request *request, const void *data, size_t count);

/* px_buffer_new for reader, or private if that is this rank. If NULL, the request has failed. */
px_buffer *px_buffer_for(pexch_request *request, int reader, size_t bytes);

/* Delivers a buffer, and the hold on it, as the message from source. Accepts NULL. */
static inline void px_deliver_from(pexch_request *request, int source, px_buffer *buffer)
{
    if (buffer)
        buffer->rank = source;
    px_deliver(request, buffer);
}

/* Sends lent bytes from data + offset, or the request's failure. */
void px_send_part(pexch_request *request, int rank, const void *data, size_t offset, size_t bytes);

/* Sends a buffer, on which the caller keeps its hold, or the request's failure. */
void px_send_buffer(pexch_request *request, int rank, px_buffer *buffer);

/* Receives into data + offset, or nowhere once the request has failed. */
void px_receive_part(pexch_request *request, int rank, void *data, size_t offset, size_t bytes);

/* Receives a message of any size, to be read in place: as *buffer, or else among the request's
 * arrived messages. */
static inline void px_receive_buffer(pexch_request *request, int rank, px_buffer **buffer)
{
    px_receive(request, 0, &(px_incoming){.rank = rank, .bytes = PX_ANY_SIZE, .buffer = buffer});
}

/* Releases *buffer, which may be NULL, and forgets it. */
static inline void px_drop(pexch_request *request, px_buffer **buffer)
{
    px_buffer_release(request->engine, *buffer);
    *buffer = NULL;
}

#endif
