/* One envelope to one peer, in order: through a ring inside the node, and else over MPI. */
#ifndef PX_LINK_LINKS_H
#define PX_LINK_LINKS_H

#include "link/buffer.h"
#include "link/shared.h"
#include "link/wire.h"
#include "progress/request.h"
#include "shm/segment.h"

#include "base/table.h"

/* Made on first contact, so that memory grows with a rank's partners and not with the job. */
typedef struct px_link {
    int rank;
    bool has_rung;       /* its doorbell has been rung because the ring to it is full */
    px_ring_end out, in; /* their ring is NULL without shared memory */
    px_buffer *backlog;  /* envelopes that wait for room */
    struct px_link *next_backlogged;
    px_wire_link wire;
    UT_hash_handle hh;
} px_link;

/* The ring from a rank of the node. */
typedef struct px_in_ring {
    px_ring *ring; /* NULL for this rank, and for one without shared memory */
    px_link *link; /* NULL until first contact */
} px_in_ring;

/* Hands the layer above an envelope and its body. These lie in buffer, whose hold it takes over, or
 * if that is NULL, in memory that is reused after the call. */
typedef void px_arrival(px_engine *engine, px_link *link, const px_envelope *envelope,
                        const void *body, px_buffer *buffer);

/* Enough for up to 128 consecutive ranks to have an entry each. */
enum { PX_CACHED_LINKS = 128 };

typedef struct px_links {
    px_link *cache[PX_CACHED_LINKS]; /* by the rank's low bits; never NULL */
    px_link *table;                  /* by rank */
    px_link *backlogged;
    bool holds_back; /* under PEXCH_CHECK: envelopes stay in the backlog until the next poll */
    size_t link_bytes;
    px_arrival *arrive;

    int n_in_rings;       /* those that exist */
    px_in_ring *in_rings; /* by position on the node */
    _Atomic uint64_t *doorbell;
    px_segment segment;
    px_arena arena;
    px_spares spares;
    px_wire wire;
    px_link nobody; /* fills the cache at the start */
} px_links;

/* ---- Links ---- */

/* For zeroed links. Each link is the start of link_bytes of zeroed memory, of which the layer above
 * has the rest. */
void px_links_init(px_links *links, size_t link_bytes, px_arrival *arrive);
void px_links_destroy(px_links *links);

/* The entry may be another rank's link: compare its rank. */
static inline px_link *px_link_cached(const px_links *links, int rank)
{
    return links->cache[(unsigned)rank % PX_CACHED_LINKS];
}

px_link *px_link_look_up(px_engine *engine, int rank);

/* If NULL, the context is broken. */
static inline px_link *px_link_to(px_engine *engine, int rank)
{
    px_link *link = px_link_cached(engine->links, rank);
    return PX_LIKELY(link->rank == rank) ? link : px_link_look_up(engine, rank);
}

static inline bool px_has_ring(const px_link *link)
{
    return link->out.ring != NULL;
}

static inline bool px_is_over_mpi(const px_engine *engine, const px_link *link)
{
    return !px_has_ring(link) && link->rank != engine->rank;
}

/* Whether some rank can be reached only over MPI. */
static inline bool px_links_need_mpi(const px_engine *engine)
{
    return engine->links->n_in_rings < engine->size - 1;
}

/* ---- Sending ---- */

enum px_link_flag {
    /* Awaited by the request's next stage, until the envelope is where px_links_take_in will find
     * it. Other envelopes leave in the background. */
    PX_SYNCHRONOUS = 1,
    PX_THROUGH_MPI = 2 /* even inside a node, where it may then overtake or be overtaken */
};

/* How an envelope is to leave. */
typedef struct px_path {
    px_link *link;
    pexch_request *request; /* is held until it has left; may be NULL */
    unsigned flags;
} px_path;

static inline bool px_leads_through_ring(const px_path *path)
{
    return px_has_ring(path->link) && !(path->flags & PX_THROUGH_MPI);
}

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

/* Sends a copy of the envelope and its body, which on a path through a ring must fit a slot. */
void px_link_post(px_engine *engine, const px_path *path, const px_envelope *envelope,
                  const void *body, size_t body_bytes);

/* The same for those of a private buffer, whose hold it takes over. */
void px_link_post_buffer(px_engine *engine, const px_path *path, px_buffer *buffer);

/* Sends on what has room again. Returns whether anything had. */
bool px_links_clear_backlog(px_engine *engine);

/* For a buffer that has left. */
static inline void px_link_sent(px_engine *engine, px_buffer *buffer)
{
    if (buffer->request)
        px_request_resume(buffer->request, buffer->synchronous);
    px_buffer_release(engine, buffer);
}

/* ---- Rings ---- */

/* Once the segment is mapped: sets up the rings from the ranks of the node that have joined, which
 * is given by position. in_rings has room for all of them. */
void px_rings_open(px_engine *engine, px_in_ring *in_rings, const int *joined);

PX_INLINE void px_link_publish(px_link *link, px_slot *slot)
{
    slot->envelope.sequence = (uint32_t)link->in.position;
    px_ring_publish(&link->out, slot);
}

PX_INLINE void px_link_consume(px_link *link, const px_slot *slot)
{
    link->out.acknowledged = slot->envelope.sequence;
    px_ring_consume(&link->in);
}

/* Whether the ring had room. */
bool px_link_write(px_engine *engine, px_link *link, bool synchronous, const px_envelope *envelope,
                   const void *body, size_t body_bytes);

/* Takes in one envelope from the link's ring. Returns whether there was one. */
PX_INLINE bool px_link_read(px_engine *engine, px_link *link)
{
    const px_slot *slot = px_ring_peek(&link->in);
    if (!slot)
        return false;
    engine->links->arrive(engine, link, &slot->envelope, slot->body, NULL);
    px_link_consume(link, slot);
    return true;
}

/* Takes in all that the ring held when the call began. */
void px_link_read_all(px_engine *engine, px_link *link);

/* Takes in one envelope from each ring of the node. Returns whether there was any. */
bool px_rings_read_each(px_engine *engine);

static inline bool px_doorbell_has_rung(const px_links *links)
{
    return links->doorbell && atomic_load_explicit(links->doorbell, memory_order_relaxed) != 0;
}

/* Takes in what the ranks that have rung have sent. */
void px_rings_answer_doorbell(px_engine *engine);

/* ---- Both links ---- */

/* The request's next stage runs once every synchronous envelope to this rank whose sender has seen
 * it complete has been handed to the layer above. */
void px_links_take_in(pexch_request *request);

#endif
