/* One envelope to one peer, in order: through a ring inside the node, and else over MPI. */
#ifndef PX_LINK_LINKS_H
#define PX_LINK_LINKS_H

#include "link/arena.h"
#include "link/parcel.h"
#include "progress/request.h"

#include "base/table.h"

/* MPI 3.1 promises tags up to 32767. */
enum { PX_TAG_ENVELOPE = 0, PX_FIRST_CHUNK_TAG = 1, PX_LAST_CHUNK_TAG = 32767 };

/* Made on first contact, so that a sparse exchange costs by its partners. */
typedef struct px_peer {
    int rank;
    bool wired;         /* an envelope has gone to it over MPI */
    px_ring_end ring;   /* to it; ring.ring is NULL if there is none */
    px_parcel *backlog; /* envelopes that wait for a slot */
    px_parcel *landing; /* envelopes from it that MPI is delivering, in order */
    struct px_peer *next_backlogged;

    /* For transfer/. */
    struct px_posting *postings; /* receives that wait for a message */
    px_parcel *early;            /* messages that wait for a receive */
    struct px_flow *outflows;
    int last_tag;
    uint16_t paced, confirmed, consumed;

    UT_hash_handle hh;
} px_peer;

/* A ring from another rank of the node. */
typedef struct px_inlet {
    px_ring_end ring;
    int rank; /* -1 if that rank has no shared memory */
    px_peer *peer;
} px_inlet;

/* The node's shared file. Each rank's part holds the rings to it, then its arena. */
typedef struct px_segment {
    int file;
    unsigned char *mapping; /* NULL without shared memory */
    size_t bytes, part_bytes, n_slots;
} px_segment;

typedef struct px_links {
    px_peer *peers; /* a table by rank */
    px_peer *recent;
    px_peer *backlogged;
    int n_inlets;
    px_inlet *inlets; /* by position on the node, without this rank's own */
    px_segment segment;
    px_arena arena;
    size_t n_landing;
    px_parcel *landed; /* envelopes that MPI has delivered, in order */

    /* For transfer/. */
    struct px_posting *wildcards;
    px_parcel *early; /* of all peers */
    struct px_flow *flows;
    struct px_posting *taking_in;
} px_links;

px_peer *px_peer_look_up(px_engine *engine, int rank);

/* If NULL, the context is broken. */
static inline px_peer *px_peer_of(px_engine *engine, int rank)
{
    px_peer *recent = engine->links->recent;
    return recent && recent->rank == rank ? recent : px_peer_look_up(engine, rank);
}

void px_peers_destroy(px_links *links);

/* Sends a parcel's envelope and body_bytes of its body, and takes over one hold on it. The request
 * is held until the link is done with it: awaited if the parcel is synchronous. */
void px_link_through_ring(pexch_request *request, px_peer *peer, px_parcel *parcel);
void px_link_through_mpi(pexch_request *request, px_peer *peer, px_parcel *parcel);

/* Moves envelopes into rings that have room again. Returns whether any moved. */
bool px_link_clear_backlog(px_engine *engine);

/* Starts to receive one envelope from MPI, if there is one. It will appear in links->landed. */
bool px_link_probe(px_engine *engine);

/* Tells every other rank that this one cannot go on. */
void px_link_abandon(px_engine *engine);

#endif
