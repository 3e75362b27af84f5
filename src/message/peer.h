/* What this layer keeps for each peer, and for all of them. Both start with the link's state. */
#ifndef PX_MESSAGE_PEER_H
#define PX_MESSAGE_PEER_H

#include "message/message.h"
#include "message/steps.h"

/* Under PEXCH_CHECK, what a rank that is blocked tells those that it waits for. */
typedef struct px_blockage {
    uint64_t key, number; /* it needs the run or the tagged message with this number, from 1 */
    /* Of the ranks that wait for the sender, directly or not, and the sender itself: */
    uint64_t fewest_calls; /* the fewest collective calls that one has started */
    int32_t laggard;       /* that one */
    int32_t chain;         /* the most that wait for each other in a row */
    char laggards_call[96];
} px_blockage;

typedef struct px_peer {
    px_link link;
    struct px_posted_receive *posted; /* receives that wait for a message */
    px_buffer *unexpected;            /* messages that wait for a receive */
    uint32_t credit_used, credit_owed;
    unsigned n_awaited; /* envelopes, or runs of them, that requests expect from it */
    bool is_polled;
    struct px_peer *next_polled;
    uint64_t chunk_tags;       /* a bit for each that is in use */
    struct px_offered *offers; /* messages that it is to pull, oldest first */
    struct px_pull *pulls;     /* those that are being pulled from it */
    /* Under PEXCH_CHECK. */
    uint64_t n_tagged_sent, n_tagged_arrived; /* messages with a PX_KEY_ONE_WAY key */
    uint64_t last_report_hash;                /* of the latest blockage that was sent to it */
    px_buffer *blockage;                      /* the latest that came from it, or NULL */
} px_peer;

typedef struct px_peers {
    px_links links;
    px_peer *polled; /* those with a ring and something awaited, and some that had */
    struct px_posted_receive *wildcards;
    unsigned n_from_anyone; /* those of them that any envelope may meet */
    px_buffer *unexpected;  /* of all peers */
    uint64_t n_posted_ever, n_offers_ever;
    px_steps steps;
} px_peers;

static inline px_peers *px_peers_of(const px_engine *engine)
{
    return (px_peers *)engine->links;
}

/* If NULL, the context is broken. */
static inline px_peer *px_peer_of(px_engine *engine, int rank)
{
    return (px_peer *)px_link_to(engine, rank);
}

/* Makes polls look for envelopes from the peer, until px_stop_awaiting has been called as often. */
static inline void px_start_awaiting(px_engine *engine, px_peer *peer)
{
    peer->n_awaited++;
    if (px_is_over_mpi(engine, &peer->link)) {
        engine->mpi_expected++;
        px_wire_start_awaiting(engine, &peer->link);
    } else if (px_has_ring(&peer->link) && !peer->is_polled) {
        peer->is_polled = true;
        LL_PREPEND2(px_peers_of(engine)->polled, peer, next_polled);
    }
}

static inline void px_stop_awaiting(px_engine *engine, px_peer *peer)
{
    peer->n_awaited--;
    if (!px_is_over_mpi(engine, &peer->link))
        return;
    engine->mpi_expected--;
    if (peer->n_awaited == 0)
        px_wire_stop_awaiting(engine, &peer->link);
}

/* Sends an envelope that has no body and is for no receive. request may be NULL. */
void px_notify(px_engine *engine, pexch_request *request, px_peer *peer, px_form form, uint64_t key,
               uint64_t amount);

#endif
