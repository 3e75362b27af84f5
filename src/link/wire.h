/* The link over MPI. An envelope's tag says how long it may be. While a peer is awaited, one
 * receive from it is posted, on the likeliest tag. All else is found by probing, so no receive is
 * ever posted for any rank.
 *
 * Why it is correct: a posted receive has room for the longest message of its tag, and one that is
 * probed for gets a buffer of its size, so nothing is truncated. Envelopes are numbered for each
 * pair of ranks, and are delivered in that order whichever comes first, without waiting for any
 * other sender. A synchronous envelope is matched only after its receiver's probe, so once its send
 * has completed, the receiver knows of it. */
#ifndef PX_LINK_WIRE_H
#define PX_LINK_WIRE_H

#include "link/buffer.h"

/* The third is for all that is longer or synchronous, or goes to a rank that has a ring. */
enum { PX_TAG_SHORT, PX_TAG_MEDIUM, PX_TAG_PROBED, PX_FIRST_FREE_TAG };
enum { PX_SHORT_BODY_BYTES = 8 * 1024, PX_MEDIUM_BODY_BYTES = 64 * 1024 };

static inline int px_wire_tag_for(size_t body_bytes)
{
    return body_bytes <= PX_SHORT_BODY_BYTES    ? PX_TAG_SHORT
           : body_bytes <= PX_MEDIUM_BODY_BYTES ? PX_TAG_MEDIUM
                                                : PX_TAG_PROBED;
}

/* The part of a px_link. */
typedef struct px_wire_link {
    uint32_t n_sent, n_received;
    unsigned under_way; /* sends that MPI has not completed */
    int likely_tag;     /* of the next envelope: that of the last, unless a receive knows better */
    bool used, is_awaited;
    px_buffer *receiving;  /* the buffer of the posted receive, or NULL */
    px_buffer *overtaking; /* envelopes that came before their turn, in order */
} px_wire_link;

/* MPI tests its open requests one by one, so further envelopes wait in the link's backlog. */
static inline bool px_wire_has_room(const px_wire_link *link)
{
    return link->under_way < 64;
}

typedef struct px_wire {
    unsigned n_awaited, n_receiving; /* links */
    size_t n_overtaking;             /* envelopes, of all links */
    unsigned polls;
    bool has_just_received; /* a posted receive has completed since the last poll */
    uint64_t n_probed;      /* messages that have ever been found by probing */
    size_t n_undelivered;   /* of those */
    struct px_fence *fences;
    struct {
        px_envelope envelope;
        unsigned char body[PX_SLOT_BODY_BYTES];
    } abort_notice;          /* kept here, as there may be no memory when it is needed */
    bool has_unclaimed_send; /* see px_wire_swap */
} px_wire;

/* Whether a receive from the peer may be posted. Their number is bounded, for the sake of memory;
 * the 26 neighbours of a block in a grid fit. */
static inline bool px_wire_may_receive(const px_wire *wire, const px_wire_link *link)
{
    return !link->receiving && !link->overtaking && link->likely_tag != PX_TAG_PROBED &&
           wire->n_receiving < 32;
}

/* Takes over a buffer that has its link, request and synchronous set, and holds that request until
 * MPI has sent it. */
void px_wire_send(px_engine *engine, px_buffer *buffer);

/* From the first of these to the second, envelopes from the peer are taken in promptly. */
void px_wire_start_awaiting(px_engine *engine, struct px_link *link);
void px_wire_stop_awaiting(px_engine *engine, struct px_link *link);

/* Waits a little for the next envelope of a peer that is not awaited, if px_wire_may_receive.
 * Returns it in a buffer to release, or NULL, and then the caller must start or stop awaiting. */
px_buffer *px_wire_spin(px_engine *engine, struct px_link *link);

/* The same for a call without a request, after sending a private buffer that has its link set. If
 * NULL, the call must open one and claim the send, which may be under way, before it polls. */
px_buffer *px_wire_swap(px_engine *engine, px_buffer *outgoing, struct px_link *source);
void px_wire_claim_send(pexch_request *request);

/* The buffer in which an envelope came; or NULL if that may be far too large to keep, so that what
 * it holds should be copied. */
static inline px_buffer *px_wire_keep(px_buffer *buffer)
{
    return buffer->probe_number || buffer->bytes > PX_SHORT_BODY_BYTES ? buffer : NULL;
}

/* Hands such a buffer to the layer above after all. */
void px_wire_deliver(px_engine *engine, px_buffer *buffer);

/* Probes for envelopes; in every call if one from any rank is awaited. Returns whether it found
 * any. */
bool px_wire_poll(px_engine *engine, px_effort effort, bool awaits_anyone);

/* Holds the request until every message that has been probed for so far has been delivered. */
void px_wire_take_in(pexch_request *request);

/* Tells every other rank that this one cannot go on. */
void px_wire_abandon(px_engine *engine);

#endif
