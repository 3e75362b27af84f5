/* How a send and a receive are described, and what a request keeps of its transfers. */
#ifndef PX_MESSAGE_MESSAGE_H
#define PX_MESSAGE_MESSAGE_H

#include "link/links.h"

/* ---- Keys ---- */

/* Keys are never reused: 55 bits of number, the space that it counts in, and room for a lane. */
typedef enum px_key_space {
    PX_KEY_CALL,     /* the context's collective calls */
    PX_KEY_HANDLE,   /* plans and neighbour channels, whose runs pair up in order */
    PX_KEY_FRAGMENT, /* the parts of a pulled message */
    /* With this bit, a sender need never hear from its receivers, and so needs credit. */
    PX_KEY_ONE_WAY = 4,
    PX_KEY_TAG = PX_KEY_ONE_WAY, /* pexch_exchange_buf */
    PX_KEY_MESSAGE               /* pexch_send and pexch_recv */
} px_key_space;

/* An operation may use lanes 0 to PX_LANE_CONSENSUS - 1 to keep its kinds of message apart. */
enum { PX_LANE_CONSENSUS = 15, PX_LANE_BITS = 4 };

static inline uint64_t px_key(px_key_space space, uint64_t number)
{
    return number << 8 | (uint64_t)space << PX_LANE_BITS;
}

static inline px_key_space px_space_of(uint64_t key)
{
    return (px_key_space)((uint8_t)key >> PX_LANE_BITS);
}

static inline unsigned px_lane_of(uint64_t key)
{
    return key & ((1U << PX_LANE_BITS) - 1);
}

/* For a call that does not know its number: pairs with any key of its space and lane. */
#define PX_ANY_NUMBER (UINT64_C(1) << 55)

static inline bool px_keys_pair(uint64_t a, uint64_t b)
{
    return a == b || ((a | b) & PX_ANY_NUMBER << 8 && (uint8_t)a == (uint8_t)b);
}

/* ---- Flags ---- */

/* The bits of request->flags are shared out among the layers: this one says that a rank has failed
 * or made another call. A layer's first bit is the END of the layer below. */
enum { PX_FLAG_TROUBLE = 1, PX_TRANSFER_FLAGS_END = 2 };

/* ---- Sends and receives ---- */

/* Beside the px_link_flags. */
enum px_send_flag {
    /* The protocol's own data, which has no element size, and without which the receiver cannot
     * take part. */
    PX_RAW = 8,
    PX_FAILURE = 16,    /* carries the request's error, which becomes the receiver's */
    PX_COPIED_OUT = 32, /* the receiver will not read it in place */
    PX_WITHHELD = 64    /* its chunks, if any, wait for px_post_withheld */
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
    PX_BACKGROUND = 1,            /* not awaited by the next stage */
    PX_PAYLOAD_IN_BACKGROUND = 2, /* of a rendezvous, only the envelope is */
    PX_DISCARD = 4,               /* takes whatever comes, and drops it */
    /* With PEXCH_ANY_RANK: takes every synchronous message until px_stop_listening, without making
     * the request wait for one. */
    PX_LISTEN = 8,
    PX_UNLESS_EMPTY = 16 /* an empty message need not be stored in *buffer */
};

#define PX_ANY_SIZE SIZE_MAX

typedef struct px_incoming {
    int rank; /* or PEXCH_ANY_RANK */
    unsigned flags;
    size_t bytes; /* any other size is PEXCH_ERR_MISMATCH; or PX_ANY_SIZE */
    /* The message is copied to data, if that is not NULL. Else it is read in place, as a buffer:
     * stored in *buffer for the caller to release (empty ones too; left alone on a failure), or
     * if that is NULL as well, added to the request's arrived messages (one that is refused, as an
     * empty buffer; one that was sent empty, not). */
    void *data;
    px_buffer **buffer;
} px_incoming;

/* ---- A request's transfers ---- */

/* This layer's state of a request, which lies just before it. */
typedef struct px_transfers {
    /* Released at the end, unless the operation takes them. */
    alignas(max_align_t) px_buffer *arrived;
    struct px_consensus *consensus; /* the latest */
    px_buffer *outcome;             /* the contributions that it has joined */
    struct px_chunks *withheld;     /* the latest first */
    size_t bytes_in_flight[2];      /* coming and going, against the window */
    bool has_contributed;           /* to its next consensus; see swap.h */
} px_transfers;

static inline px_transfers *px_transfers_of(const pexch_request *request)
{
    return (px_transfers *)(void *)request - 1;
}

/* Adds a buffer, and the hold on it, to the request's arrived messages. Accepts NULL. */
static inline void px_deliver(pexch_request *request, px_buffer *buffer)
{
    if (buffer) {
        buffer->next = px_transfers_of(request)->arrived;
        px_transfers_of(request)->arrived = buffer;
    }
}

/* The list of them, and the holds on it. */
static inline px_buffer *px_take_arrived(pexch_request *request)
{
    px_buffer *arrived = px_transfers_of(request)->arrived;
    px_transfers_of(request)->arrived = NULL;
    return arrived;
}

static inline uint32_t px_elem_stamp(const pexch_request *request)
{
    return request->elem_size < UINT32_MAX ? (uint32_t)request->elem_size : UINT32_MAX;
}

/* For an eager message. Field by field, as a struct would be built on the stack and stall the copy
 * from there. */
PX_INLINE void px_fill_envelope(px_envelope *envelope, const pexch_request *request, uint64_t key,
                                const px_outgoing *send)
{
    const bool has_elements = send->bytes > 0 && !(send->flags & PX_RAW);
    envelope->key = key;
    envelope->bytes = send->bytes;
    envelope->elem_size = has_elements ? px_elem_stamp(request) : 0;
    envelope->signature = px_short_signature(request);
    envelope->checksum = 0;
    envelope->form_and_flags = request->flags;
}

/* Whether the sender made the same call, with the sizes that this receive expects. */
PX_INLINE bool px_is_as_expected(const pexch_request *request, const px_incoming *recv,
                                 const px_envelope *envelope)
{
    return envelope->signature == px_short_signature(request) &&
           (envelope->elem_size == 0 || envelope->elem_size == px_elem_stamp(request)) &&
           (recv->bytes == PX_ANY_SIZE || recv->bytes == envelope->bytes);
}

static inline uint16_t px_checksum(const void *data, size_t bytes)
{
    return (uint16_t)px_hash_bytes(data, bytes);
}

#endif
