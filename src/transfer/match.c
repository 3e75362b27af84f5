#include "transfer/match.h"

static px_posted_receive *first_with_key(px_posted_receive *posted, uint64_t key)
{
    while (posted && !px_keys_pair(posted->key, key))
        posted = posted->next;
    return posted;
}

inline px_posted_receive *px_match_find(const px_links *links, const px_peer *peer, uint64_t key)
{
    px_posted_receive *named = first_with_key(peer->posted, key);
    px_posted_receive *wildcard = first_with_key(links->wildcards, key);
    return named && (!wildcard || named->serial < wildcard->serial) ? named : wildcard;
}

PX_INLINE void withdraw(px_engine *engine, px_posted_receive **list, px_posted_receive *posted)
{
    DL_DELETE(*list, posted); /* NOLINT(*NullDereference): it is in the list */
    engine->mpi_expected -= posted->expects_mpi;
    if (!(posted->recv.flags & PX_LISTEN))
        px_request_resume(posted->request, !(posted->recv.flags & PX_BACKGROUND));
    px_pool_give(posted);
}

void px_match_arrive(px_engine *engine, px_peer *peer, px_buffer *buffer)
{
    px_links *links = engine->links;
    px_posted_receive *posted = px_match_find(links, peer, buffer->envelope.key);
    if (!posted) {
        buffer->peer = peer;
        DL_APPEND(links->unexpected, buffer);
        DL_APPEND2(peer->unexpected, buffer, prev_of_peer, next_of_peer);
        return;
    }
    px_accept(posted->request, &posted->recv, peer, buffer);
    if (!(posted->recv.flags & PX_LISTEN))
        withdraw(engine, posted->recv.rank == PEXCH_ANY_RANK ? &links->wildcards : &peer->posted,
                 posted);
}

PX_ASIDE static void accept_unexpected(pexch_request *request, const px_incoming *recv,
                                       px_buffer *buffer)
{
    px_peer *peer = buffer->peer;
    DL_DELETE(request->engine->links->unexpected, buffer);
    DL_DELETE2(peer->unexpected, buffer, prev_of_peer, next_of_peer);
    px_accept(request, recv, peer, buffer);
}

PX_INLINE void enlist(pexch_request *request, px_posted_receive **list, uint64_t key,
                      const px_incoming *recv, bool expects_mpi)
{
    px_engine *engine = request->engine;
    px_posted_receive *posted = px_engine_take(engine, sizeof *posted);
    if (!posted)
        return;
    posted->request = request;
    posted->key = key;
    posted->serial = engine->links->n_posted_ever++;
    posted->recv.rank = recv->rank; /* one by one, or the load would stall on the caller's stores */
    posted->recv.flags = recv->flags;
    posted->recv.bytes = recv->bytes;
    posted->recv.data = recv->data;
    posted->recv.buffer = recv->buffer;
    posted->expects_mpi = expects_mpi;
    DL_APPEND(*list, posted);
    engine->mpi_expected += expects_mpi;
    if (!(recv->flags & PX_LISTEN))
        px_request_hold(request, !(recv->flags & PX_BACKGROUND));
}

PX_ASIDE static void receive_from_any(pexch_request *request, uint64_t key, const px_incoming *recv)
{
    px_links *links = request->engine->links;
    px_buffer *buffer = NULL;
    px_buffer *next = NULL;
    DL_FOREACH_SAFE (links->unexpected, buffer, next) {
        if (buffer->envelope.key != key)
            continue;
        accept_unexpected(request, recv, buffer);
        if (!(recv->flags & PX_LISTEN))
            return;
    }
    enlist(request, &links->wildcards, key, recv, links->n_in_rings < request->engine->size - 1);
}

void px_receive(pexch_request *request, unsigned lane, const px_incoming *recv)
{
    px_engine *engine = request->engine;
    const uint64_t key = request->key | lane;
    if (px_engine_broken(engine))
        return;
    if (recv->rank == PEXCH_ANY_RANK) {
        receive_from_any(request, key, recv);
        return;
    }
    px_peer *peer = px_peer_of(engine, recv->rank);
    if (!peer)
        return;
    px_buffer *buffer = peer->unexpected;
    while (buffer && !px_keys_pair(buffer->envelope.key, key))
        buffer = buffer->next_of_peer;
    if (buffer)
        accept_unexpected(request, recv, buffer);
    else
        enlist(request, &peer->posted, key, recv, !peer->ring.ring && peer->rank != engine->rank);
}

void px_stop_listening(pexch_request *request)
{
    px_links *links = request->engine->links;
    px_posted_receive *posted = NULL;
    px_posted_receive *next = NULL;
    DL_FOREACH_SAFE (links->wildcards, posted, next)
        if (posted->request == request && posted->recv.flags & PX_LISTEN)
            withdraw(request->engine, &links->wildcards, posted);
}
