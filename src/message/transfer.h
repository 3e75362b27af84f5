/* The core through which every payload moves: order, chunks and window, over any link.
 *
 * A send and a receive pair up, in order, if they have the same two ranks, request key and lane.
 * Every send must meet a receive, also on the way out of an error. Nothing here returns a status:
 * failures are recorded in the request, or break the context. */
#ifndef PX_MESSAGE_TRANSFER_H
#define PX_MESSAGE_TRANSFER_H

#include "base/sort.h"
#include "message/eager.h"

/* For zeroed peers. */
void px_peers_init(px_peers *peers);

extern const px_driver px_transfer_driver;

/* The general paths of px_send and px_receive, for when their first try fails. */
void px_send_any_way(pexch_request *request, uint64_t key, const px_outgoing *send);
void px_receive_any_way(pexch_request *request, uint64_t key, const px_incoming *recv);

/* Only a copy is passed on, so that the caller's struct can stay in registers. */
PX_INLINE void px_send(pexch_request *request, unsigned lane, const px_outgoing *send)
{
    if (PX_UNLIKELY(!px_try_send(request, request->key | lane, send))) {
        const px_outgoing copy = *send;
        px_send_any_way(request, request->key | lane, &copy);
    }
}

PX_INLINE void px_receive(pexch_request *request, unsigned lane, const px_incoming *recv)
{
    if (PX_UNLIKELY(!px_try_receive(request, request->key | lane, recv))) {
        const px_incoming copy = *recv;
        px_receive_any_way(request, request->key | lane, &copy);
    }
}

/* By PEXCH_SEND_ORDER. The default is shortest first, so that none waits behind a long one. */
void px_sort_sends(const px_engine *engine, px_outgoing *sends, size_t n_sends);
void px_sort_sends_by_rank(px_outgoing *sends, size_t n_sends);

/* Whether a list of sends or receives, sorted by rank, names one several times. */
static inline bool px_repeats_rank(const void *list, size_t count, size_t size)
{
    const unsigned char *entries = list;
    for (size_t i = 1; i < count; i++)
        if (!px_has_lower_rank(entries + (i - 1) * size, entries + i * size))
            return true;
    return false;
}

void px_exchange_lists(pexch_request *request, unsigned lane, px_outgoing *sends, size_t n_sends,
                       px_incoming *recvs, size_t n_recvs);

/* The same without sorting, for lists whose order decides which entries pair up. */
void px_exchange_in_order(pexch_request *request, unsigned lane, const px_outgoing *sends,
                          size_t n_sends, const px_incoming *recvs, size_t n_recvs);

/* Sorts both lists in place, and posts them. A message to this rank itself is copied last, while
 * the others travel. */
PX_INLINE void px_exchange_buf(pexch_request *request, unsigned lane, px_outgoing *sends,
                               size_t n_sends, px_incoming *recvs, size_t n_recvs)
{
    if (n_sends > 1 || n_recvs > 1 || (n_sends == 1 && sends->rank == request->engine->rank)) {
        px_exchange_lists(request, lane, sends, n_sends, recvs, n_recvs);
        return;
    }
    if (n_sends == 1)
        px_send(request, lane, sends);
    if (n_recvs == 1)
        px_receive(request, lane, recvs);
}

/* Posts the chunks of the request's PX_WITHHELD sends. Withholding lets all receives be posted
 * before this rank's own chunks, behind which MPI's handshakes would otherwise queue. */
void px_post_withheld(pexch_request *request);

/* Ends the request's PX_LISTEN receives. */
void px_stop_listening(pexch_request *request);

/* Fails the request for a message whose elements have another size than its own. */
PX_COLD void px_fail_elements(pexch_request *request, int source, size_t bytes, size_t elem_size);

/* Collective, for a request that is alone: it is over once this rank has taken in all that any
 * rank has ever sent it, so that nothing strays into a later communicator. */
void px_drain(pexch_request *request);

#endif
