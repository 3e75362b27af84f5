/* One envelope to one peer, in order: through a ring inside the node, and else over MPI. */
#ifndef PX_LINK_LINKS_H
#define PX_LINK_LINKS_H

#include "link/buffer.h"
#include "link/segment.h"
#include "link/shared.h"
#include "progress/request.h"

#include "base/table.h"

/* Chunks take the tags from 1 up to the last that every MPI has. */
enum { PX_TAG_ENVELOPE = 0, PX_CHUNK_TAGS = 32767 };

/* Made on first contact, so that a sparse exchange costs by its partners. */
typedef struct px_peer {
    int rank;
    bool wired;         /* an envelope has gone to it over MPI */
    px_ring_end ring;   /* to it; ring.ring is NULL if there is none */
    px_buffer *backlog; /* envelopes that wait for a slot */
    struct px_peer *next_backlogged;
    uint64_t stalled_in; /* the latest scan that found an envelope from it still on its way */

    /* For transfer/. */
    struct px_posted_receive *posted; /* receives that wait for a message */
    px_buffer *unexpected;            /* messages that wait for a receive */
    struct px_flow *outflows;         /* oldest first */
    uint64_t n_outflows, n_outflows_ever;
    size_t debt, owed; /* see transfer/pace.h */

    UT_hash_handle hh;
} px_peer;

/* A ring from another rank of the node. */
typedef struct px_in_ring {
    px_ring_end ring;
    int rank;
    px_peer *peer; /* NULL until the first message */
} px_in_ring;

typedef struct px_links {
    px_peer *peers; /* a table by rank */
    px_peer *recent;
    px_peer *backlogged;
    int n_in_rings;
    px_in_ring *in_rings; /* by ascending rank */
    px_segment segment;
    px_arena arena;
    px_spares spares;

    px_buffer *landing; /* envelopes that MPI is delivering, in order */
    uint64_t n_scans;   /* of that list */
    struct {
        px_envelope envelope;
        unsigned char body[PX_SLOT_BODY_BYTES];
    } last_words; /* kept here, as there may be no memory when they are needed */
    bool last_words_pending;

    /* For transfer/. */
    struct px_posted_receive *wildcards;
    px_buffer *unexpected; /* of all peers */
    uint64_t n_posted_ever;
    struct px_intake *intakes;
} px_links;

/* ---- Peers ---- */

px_peer *px_peer_look_up(px_engine *engine, int rank);

/* If NULL, the context is broken. */
static inline px_peer *px_peer_of(px_engine *engine, int rank)
{
    px_peer *recent = engine->links->recent;
    return __builtin_expect(recent && recent->rank == rank, 1) ? recent
                                                               : px_peer_look_up(engine, rank);
}

void px_peers_destroy(px_links *links);

/* ---- Envelopes that wait ---- */

/* A buffer with a copy of an envelope and its body. If NULL, the context is broken. */
PX_INLINE px_buffer *px_link_wrap(px_engine *engine, const px_envelope *envelope, const void *body,
                                  size_t body_bytes)
{
    px_buffer *buffer = px_buffer_new_vital(engine, body_bytes);
    if (buffer) {
        buffer->envelope = *envelope;
        px_copy_short(buffer->body, body, body_bytes);
    }
    return buffer;
}

/* Both links take over such a buffer, and hold the request (which may be NULL) until they are done
 * with it: awaited if it is synchronous. */
static inline void px_link_adopt(px_buffer *buffer, pexch_request *request, bool synchronous)
{
    buffer->request = request;
    buffer->synchronous = synchronous;
    if (request)
        px_request_hold(request, synchronous);
}

static inline void px_link_sent(px_engine *engine, px_buffer *buffer)
{
    if (buffer->request)
        px_request_resume(buffer->request, buffer->synchronous);
    px_buffer_release(engine, buffer);
}

/* ---- Through shared memory ---- */

/* Once the segment is mapped: sets up the rings from the ranks of the node that have
 * joined, which is given by position. in_rings has room for all of them. */
void px_rings_open(px_engine *engine, px_in_ring *in_rings, const int *joined);

static inline bool px_ring_write(px_ring_end *ring, const px_envelope *envelope, const void *body,
                                 size_t body_bytes)
{
    px_slot *slot = px_ring_claim(ring);
    if (!slot)
        return false;
    px_copy_short(slot->body, body, body_bytes);
    slot->envelope = *envelope;
    px_ring_publish(ring, slot);
    return true;
}

/* For an adopted buffer that found the ring full. */
void px_rings_defer(px_engine *engine, px_peer *peer, px_buffer *buffer);

/* Moves envelopes into rings that have room again. Returns whether any moved. */
bool px_rings_clear_backlog(px_engine *engine);

/* ---- Over MPI ---- */

void px_wire_send(px_engine *engine, px_peer *peer, px_buffer *buffer);

/* Starts to receive one envelope, if there is one. */
bool px_wire_probe(px_engine *engine);

/* The first in links->landing that has been received and is its sender's next, or NULL. */
px_buffer *px_wire_next(px_links *links);

/* Tells every other rank that this one cannot go on. */
void px_wire_abandon(px_engine *engine);

#endif
