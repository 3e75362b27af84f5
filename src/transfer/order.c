/* The order in which messages are posted. */
#include "transfer/transfer.h"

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

void px_sort_receives_by_rank(px_incoming *recvs, size_t n_recvs)
{
    px_sort(recvs, n_recvs, sizeof *recvs, px_has_lower_rank);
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
        px_sort_receives_by_rank(recvs, n_recvs);
    else
        px_sort(recvs, n_recvs, sizeof *recvs, receive_is_shorter);
}

/* Sends come first: posting a receive moves no data, so the messages can travel meanwhile. */
void px_exchange_lists(pexch_request *request, unsigned lane, px_outgoing *sends, size_t n_sends,
                       px_incoming *recvs, size_t n_recvs)
{
    const px_engine *engine = request->engine;
    px_sort_sends(engine, sends, n_sends);
    const px_outgoing *to_self = NULL;
    for (size_t i = 0; i < n_sends; i++) {
        if (sends[i].rank == engine->rank && !to_self)
            to_self = &sends[i];
        else
            px_send(request, lane, &sends[i]);
    }
    sort_receives(engine, recvs, n_recvs);
    for (size_t i = 0; i < n_recvs; i++)
        px_receive(request, lane, &recvs[i]);
    if (to_self)
        px_send_any_way(request, request->key | lane, to_self);
}
