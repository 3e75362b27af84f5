/* Takes envelopes off the links, and hands each to whom it concerns. */
#include "message/accept.h"
#include "message/fragments.h"
#include "message/match.h"

PX_COLD static void adopt_abort(px_engine *engine, const void *body)
{
    const px_error error = px_error_in(body);
    if (!px_engine_broken(engine))
        engine->failure.rank = error.rank;
    px_engine_break(engine, error.status, "%s", error.text);
}

PX_COLD static void note_blockage(px_engine *engine, px_peer *peer, const px_envelope *envelope,
                                  const void *body)
{
    px_buffer_release(engine, peer->blockage);
    peer->blockage = px_link_wrap(engine, envelope, body, sizeof(px_blockage));
}

PX_ASIDE static void take_notice(px_engine *engine, px_peer *peer, const px_envelope *envelope,
                                 const void *body)
{
    if (px_form_of(envelope) == PX_FORM_PULL)
        px_offer_pulled(engine, peer, envelope);
    else if (px_form_of(envelope) == PX_FORM_CREDIT)
        peer->credit_used -= (uint32_t)envelope->bytes;
    else if (px_form_of(envelope) == PX_FORM_BLOCKED)
        note_blockage(engine, peer, envelope, body);
    else
        adopt_abort(engine, body);
}

static void arrive(px_engine *engine, px_link *link, const px_envelope *envelope, const void *body,
                   px_buffer *buffer)
{
    px_peer *peer = (px_peer *)link;
    if (px_form_of(envelope) >= PX_FORM_PULL) {
        take_notice(engine, peer, envelope, body);
        px_buffer_release(engine, buffer);
        return;
    }
    if (!buffer && px_match_in_place(engine, peer, envelope, body))
        return;
    buffer = px_open_envelope(engine, peer, envelope, body, buffer);
    if (buffer && px_space_of(buffer->envelope.key) == PX_KEY_FRAGMENT)
        px_pull_arrive(engine, peer, buffer);
    else if (buffer)
        px_match_arrive(engine, peer, buffer);
}

void px_peers_init(px_peers *peers)
{
    px_links_init(&peers->links, sizeof(px_peer), arrive);
}

/* One slot from each: looking at the next would fetch a line that its writer is about to need. */
static inline bool read_awaited_rings(px_engine *engine)
{
    px_peers *peers = px_peers_of(engine);
    for (px_peer **at = &peers->polled; *at;) {
        px_peer *peer = *at;
        peer->is_polled = peer->n_awaited > 0;
        if (peer->is_polled)
            at = &peer->next_polled;
        else
            *at = peer->next_polled;
    }
    bool moved = false;
    for (px_peer *peer = peers->polled; peer && !px_engine_broken(engine); peer = peer->next_polled)
        moved |= px_link_read(engine, &peer->link);
    return moved;
}

static bool poll(px_engine *engine, px_effort effort)
{
    px_peers *peers = px_peers_of(engine);
    bool moved = peers->n_from_anyone > 0 ? px_rings_read_each(engine) : read_awaited_rings(engine);
    if (px_doorbell_has_rung(&peers->links)) {
        px_rings_answer_doorbell(engine);
        moved = true;
    }
    if (peers->links.backlogged)
        moved |= px_links_clear_backlog(engine);
    /* Synchronous messages are probed for, and their senders wait. */
    if (peers->wildcards && effort == PX_POLL_AWAITED &&
        (engine->mpi_expected > 0 || engine->n_watched > 0))
        effort = PX_POLL_MPI;
    if (effort > PX_POLL_AWAITED || engine->mpi_expected > 0)
        moved |= px_wire_poll(engine, effort, peers->n_from_anyone > 0);
    return moved;
}

static void list_posted(const px_posted_receive *posted, px_awaited *awaited)
{
    for (; posted; posted = posted->next)
        if (posted->request == awaited->request && !(posted->recv.flags & PX_LISTEN))
            px_note_awaited(awaited, posted->recv.rank);
}

static void list_awaited(px_engine *engine, px_awaited *awaited)
{
    list_posted(px_peers_of(engine)->wildcards, awaited);
    for (const px_link *link = engine->links->table; link; link = link->hh.next) {
        const px_peer *peer = (const px_peer *)link;
        list_posted(peer->posted, awaited);
        if (px_fragments_await(peer, awaited->request))
            px_note_awaited(awaited, link->rank);
        for (const px_buffer *buffer = link->backlog; buffer; buffer = buffer->next)
            if (buffer->request == awaited->request)
                px_note_awaited(awaited, link->rank);
    }
}

const px_driver px_transfer_driver = {poll, list_awaited, px_wire_abandon};
