/* The order in which messages are posted. */
#include "message/transfer.h"

#include "base/sort.h"

static inline bool is_shorter(size_t bytes, int rank, size_t other_bytes, int other_rank)
{
    return bytes != other_bytes ? bytes < other_bytes : rank < other_rank;
}

static inline bool send_is_shorter(const void *first, const void *second)
{
    const px_outgoing *a = first, *b = second;
    return is_shorter(a->bytes, a->rank, b->bytes, b->rank);
}

static inline bool receive_is_shorter(const void *first, const void *second)
{
    const px_incoming *a = first, *b = second;
    return is_shorter(a->bytes, a->rank, b->bytes, b->rank);
}

void px_sort_sends_by_rank(px_outgoing *sends, size_t n_sends)
{
    px_sort(sends, n_sends, sizeof *sends, px_has_lower_rank);
}

void px_sort_sends(const px_engine *engine, px_outgoing *sends, size_t n_sends)
{
    if (engine->settings.send_order == PX_ORDER_RANK)
        px_sort_sends_by_rank(sends, n_sends);
    else
        px_sort(sends, n_sends, sizeof *sends, send_is_shorter);
}

static void sort_receives(const px_engine *engine, px_incoming *recvs, size_t n_recvs)
{
    if (engine->settings.send_order == PX_ORDER_RANK)
        px_sort(recvs, n_recvs, sizeof *recvs, px_has_lower_rank);
    else
        px_sort(recvs, n_recvs, sizeof *recvs, receive_is_shorter);
}

/* Returns how many are left: those to this rank itself. */
PX_INLINE size_t send_to_others(pexch_request *request, unsigned lane, const px_outgoing *sends,
                                size_t n_sends)
{
    const int me = request->engine->rank;
    size_t n_left = 0;
    for (size_t i = 0; i < n_sends; i++) {
        if (sends[i].rank == me)
            n_left++;
        else
            px_send(request, lane, &sends[i]);
    }
    return n_left;
}

PX_INLINE void send_to_self(pexch_request *request, unsigned lane, const px_outgoing *sends,
                            size_t n_left)
{
    for (; n_left > 0; sends++) {
        if (sends->rank == request->engine->rank) {
            px_send_any_way(request, request->key | lane, sends);
            n_left--;
        }
    }
}

/* Sends come first: posting a receive moves no data, so the messages can travel meanwhile. */
void px_exchange_lists(pexch_request *request, unsigned lane, px_outgoing *sends, size_t n_sends,
                       px_incoming *recvs, size_t n_recvs)
{
    px_sort_sends(request->engine, sends, n_sends);
    const size_t n_left = send_to_others(request, lane, sends, n_sends);
    sort_receives(request->engine, recvs, n_recvs);
    for (size_t i = 0; i < n_recvs; i++)
        px_receive(request, lane, &recvs[i]);
    send_to_self(request, lane, sends, n_left);
}

void px_exchange_in_order(pexch_request *request, unsigned lane, const px_outgoing *sends,
                          size_t n_sends, const px_incoming *recvs, size_t n_recvs)
{
    const size_t n_left = send_to_others(request, lane, sends, n_sends);
    for (size_t i = 0; i < n_recvs; i++)
        px_receive(request, lane, &recvs[i]);
    send_to_self(request, lane, sends, n_left);
}
