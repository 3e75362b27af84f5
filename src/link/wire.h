/* The link over MPI. A short envelope lands in one of a few receives that are always posted. A long
 * or synchronous one has another tag, and is probed for.
 *
 * Why it is correct: a sender uses the first tag only for what fits those receives, and a message
 * that is probed for gets a buffer of its size, so nothing is ever truncated. Envelopes are
 * numbered for each pair of ranks, and are handed on in that order whichever lands first, without
 * waiting for any other sender. A synchronous envelope is matched only by its receiver's probe, so
 * once its send has completed, the receiver knows of it. */
#ifndef PX_LINK_WIRE_H
#define PX_LINK_WIRE_H

#include "link/buffer.h"

enum { PX_TAG_POSTED, PX_TAG_PROBED, PX_FIRST_FREE_TAG };

/* The longest body that a posted receive takes. */
enum { PX_POSTED_BODY_BYTES = 8 * 1024, PX_POSTED_RECEIVES = 3 };

/* The part of a px_link. */
typedef struct px_wire_link {
    uint32_t n_sent, n_received;
    unsigned under_way; /* sends that MPI has not completed */
    bool used;
    bool was_probed;       /* its last envelope was, so its next one will likely have to be */
    px_buffer *overtaking; /* envelopes that landed before their turn, in order */
} px_wire_link;

/* MPI tests its open requests one by one, so further envelopes wait in the link's backlog. */
static inline bool px_wire_has_room(const px_wire_link *link)
{
    return link->under_way < 64;
}

typedef struct px_landing {
    MPI_Request handle;
    px_envelope *envelope; /* followed by room for the body */
} px_landing;

typedef struct px_wire {
    px_landing landings[PX_POSTED_RECEIVES]; /* those that are posted first, in that order */
    int n_posted;
    bool only_probes; /* none is ever posted */
    unsigned polls;
    uint64_t n_tickets;  /* messages that have been probed for */
    size_t n_unredeemed; /* those of them that have not been handed on */
    size_t n_overtaking; /* of all links */
    struct px_fence *fences;
    struct {
        px_envelope envelope;
        unsigned char body[PX_SLOT_BODY_BYTES];
    } last_words; /* kept here, as there may be no memory when they are needed */
    bool last_words_pending;
} px_wire;

void px_wire_open(px_wire *wire, bool spans_hosts);

/* Takes over a buffer that has its link, request and synchronous set, and holds that request until
 * MPI has sent it. See px_path for the tag. */
void px_wire_send(px_engine *engine, px_buffer *buffer, int tag);

/* Posts a receive for one envelope, with at most PX_POSTED_BODY_BYTES, that the peer sends with
 * this tag. It is handed on as soon as it lands; or returned, if it lands during a short wait. */
px_buffer *px_wire_expect(px_engine *engine, struct px_link *link, int tag, bool may_wait);

/* Waits a little for the peer's next envelope. Unless that is NULL, the caller must take it in
 * before the next poll. Its body follows it. */
const px_envelope *px_wire_await(px_engine *engine, struct px_link *link);

/* Takes in what has landed. Returns whether anything had. */
bool px_wire_poll(px_engine *engine, px_effort effort);

/* Holds the request until every message that has been probed for so far has been handed on. */
void px_wire_take_in(pexch_request *request);

/* Tells every other rank that this one cannot go on. */
void px_wire_abandon(px_engine *engine);

/* Cancels the posted receives. Returns whether MPI has released all of the wire's memory. */
bool px_wire_close(px_engine *engine);

#endif
