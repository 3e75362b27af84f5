#include "message/match.h"

#include "message/accept.h"
#include "message/chunks.h"
#include "message/fragments.h"

static px_posted_receive *first_with_key(px_posted_receive *posted, uint64_t key)
{
    while (posted && !px_keys_pair(posted->key, key))
        posted = posted->next;
    return posted;
}

inline px_posted_receive *px_match_find(const px_engine *engine, const px_peer *peer, uint64_t key)
{
    px_posted_receive *named = first_with_key(peer->posted, key);
    px_posted_receive *wildcard = first_with_key(px_peers_of(engine)->wildcards, key);
    return named && (!wildcard || named->serial < wildcard->serial) ? named : wildcard;
}

PX_ASIDE static void withdraw_wildcard(px_engine *engine, px_posted_receive *posted)
{
    px_peers *peers = px_peers_of(engine);
    DL_DELETE(peers->wildcards, posted); /* NOLINT(*NullDereference): it is in the list */
    engine->mpi_expected -= px_links_need_mpi(engine);
    peers->n_from_anyone -= !(posted->recv.flags & PX_LISTEN);
}

/* For a receive that has got its message from the peer. */
PX_INLINE void fulfil(px_engine *engine, px_peer *peer, px_posted_receive *posted)
{
    if (posted->recv.flags & PX_LISTEN)
        return;
    if (posted->recv.rank == PEXCH_ANY_RANK) {
        withdraw_wildcard(engine, posted);
    } else {
        DL_DELETE(peer->posted, posted); /* NOLINT(*NullDereference): it is in the list */
        px_stop_awaiting(engine, peer);
    }
    px_request_resume(posted->request, !(posted->recv.flags & PX_BACKGROUND));
    px_pool_give(posted);
}

bool px_match_in_place(px_engine *engine, px_peer *peer, const px_envelope *envelope,
                       const void *body)
{
    px_posted_receive *posted = px_match_find(engine, peer, envelope->key);
    if (!posted || engine->no_fast_paths ||
        !px_try_accept(posted->request, &posted->recv, peer, envelope, body))
        return false;
    fulfil(engine, peer, posted);
    return true;
}

/* Takes over a buffer from px_open_envelope that has met its receive. */
static void accept_message(pexch_request *request, const px_incoming *recv, px_peer *peer,
                           px_buffer *buffer)
{
    request->flags |= px_flags_of(&buffer->envelope);
    const bool welcome = px_is_welcome(request, recv, buffer);
    if (px_form_of(&buffer->envelope) == PX_FORM_CHUNKED) {
        px_chunks_receive(request, recv, peer, buffer, welcome);
    } else if (px_form_of(&buffer->envelope) == PX_FORM_PULLED) {
        px_pull_start(request, recv, peer, buffer, welcome);
    } else {
        if (peer->link.rank != request->engine->rank)
            px_return_credit(request->engine, peer, request->key, buffer->envelope.bytes);
        px_accept_payload(request, recv, buffer, welcome);
    }
}

void px_match_arrive(px_engine *engine, px_peer *peer, px_buffer *buffer)
{
    px_posted_receive *posted = px_match_find(engine, peer, buffer->envelope.key);
    if (posted) {
        accept_message(posted->request, &posted->recv, peer, buffer);
        fulfil(engine, peer, posted);
    } else {
        buffer->link = &peer->link;
        DL_APPEND(px_peers_of(engine)->unexpected, buffer);
        DL_APPEND2(peer->unexpected, buffer, prev_of_peer, next_of_peer);
    }
}

PX_ASIDE static void accept_unexpected(pexch_request *request, const px_incoming *recv,
                                       px_buffer *buffer)
{
    px_peer *peer = (px_peer *)buffer->link;
    DL_DELETE(px_peers_of(request->engine)->unexpected, buffer);
    DL_DELETE2(peer->unexpected, buffer, prev_of_peer, next_of_peer);
    accept_message(request, recv, peer, buffer);
}

/* If NULL, the context is broken. */
PX_INLINE px_posted_receive *post(pexch_request *request, px_posted_receive **list, uint64_t key,
                                  const px_incoming *recv)
{
    px_posted_receive *posted = px_engine_take(request->engine, sizeof *posted);
    if (!posted)
        return NULL;
    posted->request = request;
    posted->key = key;
    posted->serial = px_peers_of(request->engine)->n_posted_ever++;
    posted->recv.rank = recv->rank; /* one by one, or the load would stall on the caller's stores */
    posted->recv.flags = recv->flags;
    posted->recv.bytes = recv->bytes;
    posted->recv.data = recv->data;
    posted->recv.buffer = recv->buffer;
    DL_APPEND(*list, posted);
    if (!(recv->flags & PX_LISTEN))
        px_request_hold(request, !(recv->flags & PX_BACKGROUND));
    return posted;
}

PX_ASIDE static void receive_from_any(pexch_request *request, uint64_t key, const px_incoming *recv)
{
    px_engine *engine = request->engine;
    px_peers *peers = px_peers_of(engine);
    px_buffer *buffer = NULL;
    px_buffer *next = NULL;
    DL_FOREACH_SAFE (peers->unexpected, buffer, next) {
        if (buffer->envelope.key != key)
            continue;
        accept_unexpected(request, recv, buffer);
        if (!(recv->flags & PX_LISTEN))
            return;
    }
    if (post(request, &peers->wildcards, key, recv)) {
        engine->mpi_expected += px_links_need_mpi(engine);
        peers->n_from_anyone += !(recv->flags & PX_LISTEN);
    }
}

/* For an envelope that has met its receive; the arguments are as for a px_arrival. */
PX_INLINE void take(pexch_request *request, const px_incoming *recv, px_peer *peer,
                    const px_envelope *envelope, const void *body, px_buffer *buffer)
{
    px_engine *engine = request->engine;
    if (!engine->no_fast_paths && (!buffer || recv->data) &&
        px_try_accept(request, recv, peer, envelope, body))
        px_buffer_release(engine, buffer);
    else if ((buffer = px_open_envelope(engine, peer, envelope, body, buffer)))
        accept_message(request, recv, peer, buffer);
}

/* A blocking call waits a little for one message at a time. Once that has been in vain, it leaves
 * its other receives to the wait loop. With statistics it always does, so that all waiting is
 * booked as such. */
static inline bool may_wait(const pexch_request *request)
{
    return request->is_blocking && request->awaited == 0 && !request->engine->crowded &&
           !request->engine->stopwatch.enabled;
}

/* These two return whether the message was the next to come. */
static inline bool take_from_ring(pexch_request *request, uint64_t key, const px_incoming *recv,
                                  px_peer *peer)
{
    px_engine *engine = request->engine;
    if (peer->posted || px_peers_of(engine)->wildcards)
        return false;
    const px_slot *slot =
        may_wait(request) ? px_await_slot(engine, &peer->link) : px_ring_peek(&peer->link.in);
    if (!slot || slot->envelope.key != key)
        return false;
    take(request, recv, peer, &slot->envelope, slot->body, NULL);
    px_link_consume(&peer->link, slot);
    return true;
}

PX_INLINE bool take_from_wire(pexch_request *request, uint64_t key, const px_incoming *recv,
                              px_peer *peer)
{
    px_engine *engine = request->engine;
    px_expect_bytes(engine, peer, recv->bytes);
    px_buffer *buffer = may_wait(request) && px_may_spin_for(engine, peer)
                            ? px_wire_spin(engine, &peer->link)
                            : NULL;
    if (!buffer)
        return false;
    if (PX_UNLIKELY(buffer->envelope.key != key || px_form_of(&buffer->envelope) >= PX_FORM_PULL)) {
        px_wire_deliver(engine, buffer);
        return false;
    }
    px_buffer *kept = px_wire_keep(buffer);
    take(request, recv, peer, &buffer->envelope, buffer->body, kept);
    if (!kept)
        px_pool_give(buffer);
    return true;
}

PX_ASIDE static void match_or_post(pexch_request *request, uint64_t key, const px_incoming *recv,
                                   px_peer *peer)
{
    px_engine *engine = request->engine;
    px_buffer *buffer = peer->unexpected;
    while (buffer && !px_keys_pair(buffer->envelope.key, key))
        buffer = buffer->next_of_peer;
    if (buffer) {
        accept_unexpected(request, recv, buffer);
        /* px_wire_spin may have left its receive posted. */
        if (peer->n_awaited == 0)
            px_wire_stop_awaiting(engine, &peer->link);
        return;
    }
    if (px_has_ring(&peer->link) && take_from_ring(request, key, recv, peer))
        return;
    if (post(request, &peer->posted, key, recv))
        px_start_awaiting(engine, peer);
}

void px_receive_any_way(pexch_request *request, uint64_t key, const px_incoming *recv)
{
    px_engine *engine = request->engine;
    if (px_engine_broken(engine))
        return;
    if (recv->rank == PEXCH_ANY_RANK) {
        receive_from_any(request, key, recv);
        return;
    }
    px_peer *peer = px_peer_of(engine, recv->rank);
    if (peer && !(px_is_over_mpi(engine, &peer->link) && take_from_wire(request, key, recv, peer)))
        match_or_post(request, key, recv, peer);
}

void px_stop_listening(pexch_request *request)
{
    px_posted_receive *posted = NULL;
    px_posted_receive *next = NULL;
    DL_FOREACH_SAFE (px_peers_of(request->engine)->wildcards, posted, next) {
        if (posted->request == request && posted->recv.flags & PX_LISTEN) {
            withdraw_wildcard(request->engine, posted);
            px_pool_give(posted);
        }
    }
}
