/* The core through which every payload moves: order, chunks and window, over any link.
 *
 * A send and a receive pair up, in order, if they have the same two ranks, request key and lane.
 * Every send must meet a receive, also on the way out of an error. Nothing here returns a status:
 * failures are recorded in the request, or break the context. */
#ifndef PX_TRANSFER_TRANSFER_H
#define PX_TRANSFER_TRANSFER_H

#include "link/buffer.h"
#include "progress/request.h"

/* Keys are never reused: 55 bits of number, the space that it counts in, and room for a lane. */
typedef enum px_key_space {
    PX_KEY_CALL,   /* the context's collective calls */
    PX_KEY_HANDLE, /* plans and neighbour channels, whose runs pair up in order */
    PX_KEY_TAG,    /* pexch_exchange_buf */
    PX_KEY_MESSAGE /* pexch_send and pexch_recv */
} px_key_space;

/* An operation may use lanes 0 to PX_LANE_CONSENSUS - 1 to keep its kinds of message apart. */
enum { PX_LANE_CONSENSUS = 15, PX_LANE_BITS = 4 };

static inline uint64_t px_key(px_key_space space, uint64_t number)
{
    return number << 8 | (uint64_t)space << PX_LANE_BITS;
}

/* For a call that does not know its number: pairs with any key of its space and lane. */
#define PX_ANY_NUMBER (UINT64_C(1) << 55)

static inline bool px_keys_pair(uint64_t a, uint64_t b)
{
    return a == b || ((a | b) & PX_ANY_NUMBER << 8 && (uint8_t)a == (uint8_t)b);
}

enum px_send_flag {
    /* Awaited by the next stage, until the envelope is where px_take_in will find it. Other sends
     * go on in the background. */
    PX_SYNCHRONOUS = 1,
    PX_THROUGH_MPI = 2, /* the envelope, even inside a node */
    /* The protocol's own data, which has no element size, and without which the receiver cannot
     * take part. */
    PX_RAW = 4,
    PX_FAILURE = 8, /* carries the request's error, which becomes the receiver's */
    PX_TO_SLOT = 16 /* the receiver will not read it in place */
};

typedef struct px_outgoing {
    int rank;
    unsigned flags;
    const void *data; /* lent until the background is settled */
    size_t bytes;     /* may be 0: an empty message is still a message here */
    /* NULL, or the buffer that holds data. The send takes over one hold on it. */
    px_buffer *buffer;
} px_outgoing;

static inline px_outgoing px_outgoing_buffer(int rank, px_buffer *buffer)
{
    return (px_outgoing){
        .rank = rank, .data = buffer->data, .bytes = buffer->bytes, .buffer = buffer};
}

enum px_receive_flag {
    PX_BACKGROUND = 1, /* not awaited by the next stage */
    PX_DISCARD = 2,    /* takes whatever comes, and drops it */
    /* With PEXCH_ANY_RANK: takes every message until px_stop_listening, and awaits none. */
    PX_LISTEN = 4
};

#define PX_ANY_SIZE SIZE_MAX

typedef struct px_incoming {
    int rank; /* or PEXCH_ANY_RANK */
    unsigned flags;
    size_t bytes; /* any other size is PEXCH_ERR_MISMATCH; or PX_ANY_SIZE */
    /* The message is copied to data, if that is not NULL. Else it is read in place, as a buffer:
     * stored in *buffer for the caller to release (empty ones too; left alone on a failure), or
     * if that is NULL as well, added to request->arrived (one that is refused, as an empty buffer;
     * one that was sent empty, not). */
    void *data;
    px_buffer **buffer;
} px_incoming;

/* Sorts both lists in place, shortest first and then by rank, and posts them. A message to this
 * rank itself is copied last, while the others travel. */
void px_exchange_buf(pexch_request *request, unsigned lane, px_outgoing *sends, size_t n_sends,
                     px_incoming *recvs, size_t n_recvs);

/* Its parts, for single messages and for orders that an algorithm dictates. */
void px_sort_sends(const px_engine *engine, px_outgoing *sends, size_t n_sends);
void px_sort_sends_by_rank(px_outgoing *sends, size_t n_sends);
void px_sort_receives_by_rank(px_incoming *recvs, size_t n_recvs);
void px_send(pexch_request *request, unsigned lane, const px_outgoing *send);
void px_receive(pexch_request *request, unsigned lane, const px_incoming *recv);

/* While request->withholds is set, only the envelope of a chunked message is sent, and only that is
 * awaited. So all receives can be posted before this rank's own chunks, behind which MPI's
 * handshakes would otherwise queue. This posts the chunks in request->withheld. */
void px_post_chunks(pexch_request *request);

/* The next stage runs once every synchronous send to this rank that has completed, anywhere, has
 * been matched or set aside here. */
void px_take_in(pexch_request *request);
void px_stop_listening(pexch_request *request);

/* Adds a buffer, and the hold on it, to request->arrived. Accepts NULL. */
static inline void px_deliver(pexch_request *request, px_buffer *buffer)
{
    if (buffer) {
        buffer->next = request->arrived;
        request->arrived = buffer;
    }
}

/* Fails the request for a message whose elements have another size than its own. */
PX_COLD void px_fail_elements(pexch_request *request, int source, size_t bytes, size_t elem_size);

/* Collective, for a request that is alone: it is over once this rank has taken in all that any
 * rank has ever sent it, so that nothing strays into a later communicator. */
void px_drain(pexch_request *request);

extern const px_driver px_transfer_driver;

#endif
