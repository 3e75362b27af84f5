/* pexch_exchange_buf: the message layer's exchange, as a public call. */
#include "context/arguments.h"
#include "context/trace.h"

static const char call_name[] = "pexch_exchange_buf";

PX_ASIDE static void exchange_several(pexch_request *request, px_outgoing *sends, size_t n_sends,
                                      px_incoming *recvs, size_t n_recvs)
{
    px_order_sends(request, sends, n_sends);
    px_order_slots(request, recvs, n_recvs);
    if (px_repeats_rank(sends, n_sends, sizeof *sends) ||
        px_repeats_rank(recvs, n_recvs, sizeof *recvs))
        px_exchange_in_order(request, 0, sends, n_sends, recvs, n_recvs);
    else
        px_exchange_lists(request, 0, sends, n_sends, recvs, n_recvs);
}

static inline bool is_short(const void *data, size_t count, size_t elem_size)
{
    return data && count - 1 < PX_MEDIUM_BODY_BYTES && elem_size - 1 < PX_MEDIUM_BODY_BYTES;
}

/* The first try of one message each way over MPI. It leaves every fault to the request. */
PX_ASIDE static px_swap_state try_swap(pexch_context *context, const pexch_message *send,
                                       const pexch_slot *slot, size_t elem_size, int tag)
{
    px_engine *engine = &context->engine;
    if (!send || !slot || tag < 0 || engine->no_fast_paths || send->rank < 0 || slot->rank < 0 ||
        !is_short(send->data, send->count, elem_size) ||
        !is_short(slot->data, slot->count, elem_size))
        return PX_NOT_SENT;
    const px_envelope envelope = {.bytes = (uint64_t)send->count * elem_size,
                                  .key = px_key(PX_KEY_TAG, (uint64_t)tag),
                                  .elem_size = (uint32_t)elem_size};
    px_buffer *arrived = NULL;
    const px_swap_state state =
        px_swap_over_mpi(engine, &context->unlisted, envelope, send->rank, send->data, slot->rank,
                         slot->count * elem_size, &arrived);
    if (state == PX_SWAPPED) {
        px_copy_short(slot->data, arrived->body, arrived->envelope.bytes);
        px_pool_give(arrived);
    }
    return state;
}

PX_INLINE pexch_status exchange_with_request(pexch_context *context, const pexch_message *sends,
                                             size_t n_sends, const pexch_slot *recvs,
                                             size_t n_recvs, size_t elem_size, int tag,
                                             pexch_request **request, px_swap_state state)
{
    px_call call = {.name = call_name, .context = context, .request = request};
    pexch_request *exchange = px_call_begin(&call, sizeof *exchange);
    if (!exchange)
        return px_call_status(&call, state);
    if (state == PX_SENT) {
        px_wire_claim_send(exchange);
        n_sends = 0;
    }
    if (PX_UNLIKELY(context->is_observed))
        px_trace_known(context, call_name, sends, n_sends, elem_size);
    exchange->key = px_key(PX_KEY_TAG, px_check_tag(exchange, tag) ? (uint64_t)tag : PX_ANY_NUMBER);
    px_check_elem_size(exchange, elem_size);
    px_outgoing *outgoing = px_copy_sends(exchange, sends, &n_sends, PX_COPIED_OUT);
    px_incoming *incoming = px_copy_slots(exchange, recvs, &n_recvs);

    /* The peers are waiting, so send them the failure and discard their messages. */
    if (px_failed(exchange)) {
        for (size_t i = 0; i < n_sends; i++)
            outgoing[i].flags = PX_FAILURE;
        for (size_t i = 0; i < n_recvs; i++)
            incoming[i].flags = PX_DISCARD;
    }
    if (n_sends > 1 || n_recvs > 1)
        exchange_several(exchange, outgoing, n_sends, incoming, n_recvs);
    else
        px_exchange_buf(exchange, 0, outgoing, n_sends, incoming, n_recvs);
    return px_call_run_to(&call, exchange, NULL);
}

PX_ASIDE static pexch_status exchange_lists(pexch_context *context, const pexch_message *sends,
                                            size_t n_sends, const pexch_slot *recvs, size_t n_recvs,
                                            size_t elem_size, int tag, pexch_request **request)
{
    return exchange_with_request(context, sends, n_sends, recvs, n_recvs, elem_size, tag, request,
                                 PX_NOT_SENT);
}

pexch_status pexch_exchange_buf(pexch_context *context, const pexch_message *sends, size_t n_sends,
                                const pexch_slot *recvs, size_t n_recvs, size_t elem_size, int tag,
                                pexch_request **request)
{
    if (n_sends != 1 || n_recvs != 1)
        return exchange_lists(context, sends, n_sends, recvs, n_recvs, elem_size, tag, request);
    /* The same steps for one message each way, which need no loops. */
    const px_swap_state state = context && context->swaps_over_mpi && !request
                                    ? try_swap(context, sends, recvs, elem_size, tag)
                                    : PX_NOT_SENT;
    return state == PX_SWAPPED
               ? PEXCH_OK
               : exchange_with_request(context, sends, 1, recvs, 1, elem_size, tag, request, state);
}
