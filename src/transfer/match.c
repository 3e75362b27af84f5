#include "transfer/match.h"

static px_posting *first_with_key(px_posting *posting, uint64_t key)
{
    while (posting && !px_keys_pair(posting->key, key))
        posting = posting->next;
    return posting;
}

inline px_posting *px_match_find(const px_links *links, const px_peer *peer, uint64_t key)
{
    px_posting *named = first_with_key(peer->postings, key);
    px_posting *wildcard = first_with_key(links->wildcards, key);
    return named && (!wildcard || named->serial < wildcard->serial) ? named : wildcard;
}

PX_INLINE void withdraw(px_engine *engine, px_posting **list, px_posting *posting)
{
    DL_DELETE(*list, posting); /* NOLINT(*NullDereference): it is in the list */
    engine->mpi_expected -= posting->expects_mpi;
    if (!(posting->recv.flags & PX_LISTEN))
        px_request_resume(posting->request, !(posting->recv.flags & PX_BACKGROUND));
    px_pool_give(posting);
}

void px_match_arrive(px_engine *engine, px_peer *peer, px_buffer *buffer)
{
    px_links *links = engine->links;
    px_posting *posting = px_match_find(links, peer, buffer->envelope.key);
    if (!posting) {
        buffer->peer = peer;
        DL_APPEND(links->early, buffer);
        DL_APPEND2(peer->early, buffer, prev_of_peer, next_of_peer);
        return;
    }
    px_accept(posting->request, &posting->recv, peer, buffer);
    if (!(posting->recv.flags & PX_LISTEN))
        withdraw(engine, posting->recv.rank == PEXCH_ANY_RANK ? &links->wildcards : &peer->postings,
                 posting);
}

PX_ASIDE static void accept_early(pexch_request *request, const px_incoming *recv,
                                  px_buffer *buffer)
{
    px_peer *peer = buffer->peer;
    DL_DELETE(request->engine->links->early, buffer);
    DL_DELETE2(peer->early, buffer, prev_of_peer, next_of_peer);
    px_accept(request, recv, peer, buffer);
}

PX_INLINE void enlist(pexch_request *request, px_posting **list, uint64_t key,
                      const px_incoming *recv, bool expects_mpi)
{
    px_engine *engine = request->engine;
    px_posting *posting = px_engine_take(engine, sizeof *posting);
    if (!posting)
        return;
    posting->request = request;
    posting->key = key;
    posting->serial = engine->links->n_postings_ever++;
    posting->recv.rank =
        recv->rank; /* one by one, or the load would stall on the caller's stores */
    posting->recv.flags = recv->flags;
    posting->recv.bytes = recv->bytes;
    posting->recv.data = recv->data;
    posting->recv.buffer = recv->buffer;
    posting->expects_mpi = expects_mpi;
    DL_APPEND(*list, posting);
    engine->mpi_expected += expects_mpi;
    if (!(recv->flags & PX_LISTEN))
        px_request_hold(request, !(recv->flags & PX_BACKGROUND));
}

PX_ASIDE static void receive_from_any(pexch_request *request, uint64_t key, const px_incoming *recv)
{
    px_links *links = request->engine->links;
    px_buffer *buffer = NULL;
    px_buffer *next = NULL;
    DL_FOREACH_SAFE (links->early, buffer, next) {
        if (buffer->envelope.key != key)
            continue;
        accept_early(request, recv, buffer);
        if (!(recv->flags & PX_LISTEN))
            return;
    }
    enlist(request, &links->wildcards, key, recv, links->n_inlets < request->engine->size - 1);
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
    px_buffer *buffer = peer->early;
    while (buffer && !px_keys_pair(buffer->envelope.key, key))
        buffer = buffer->next_of_peer;
    if (buffer)
        accept_early(request, recv, buffer);
    else
        enlist(request, &peer->postings, key, recv, !peer->ring.ring && peer->rank != engine->rank);
}

void px_stop_listening(pexch_request *request)
{
    px_links *links = request->engine->links;
    px_posting *posting = NULL;
    px_posting *next = NULL;
    DL_FOREACH_SAFE (links->wildcards, posting, next)
        if (posting->request == request && posting->recv.flags & PX_LISTEN)
            withdraw(request->engine, &links->wildcards, posting);
}
