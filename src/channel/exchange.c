/* The four forms of an exchange. Each makes a list of sends, and hands it to a round. */
#include "channel/streams.h"
#include "context/arguments.h"
#include "context/trace.h"
#include "discovery/direct.h"

static void finish_flush(pexch_request *request)
{
    const px_round *round = (px_round *)request;
    for (size_t i = 0; !round->started && i < round->n_sends; i++)
        px_buffer_release(request->engine, round->sends[i].buffer);
    px_channel_publish(request);
}

static void finish_sizes(pexch_request *request)
{
    pexch_channel *channel = px_channel_of(request);
    px_channel_publish(request);
    channel->elem_size = 0;
    for (size_t i = 0; i < channel->n_messages; i++) {
        pexch_message *message = &channel->messages[i];
        *message = (pexch_message){message->rank, NULL, *(const uint64_t *)message->data};
    }
}

static void judge_call(pexch_request *request)
{
    if (request->flags & PX_FLAG_TROUBLE)
        px_explain(request);
    else
        px_round_run(request);
}

/* A consensus has one shape whatever the call, so it completes even where the algorithms would not.
 */
PX_COLD static void compare_calls(pexch_request *request)
{
    px_call_collective(request);
    if (!((px_round *)request)->sizes_only)
        px_add_term(request, "element size", (int64_t)request->elem_size, NULL);
    px_consensus_on_flags(request, NULL, judge_call);
}

PX_ASIDE static void check_destinations(px_round *round)
{
    const pexch_channel *channel = px_channel_of(&round->request);
    for (size_t i = 0; i < round->n_sends; i++)
        if (!px_channel_may_send(channel, round->sends[i].rank))
            px_fail(&round->request, PEXCH_ERR_ARGUMENT, PX_UNDECLARED, round->sends[i].rank);
}

PX_COLD static void trace(const px_round *round)
{
    const pexch_channel *channel = px_channel_of(&round->request);
    pexch_context *context = channel->handle.context;
    if (!px_tracing(context) || round->sizes_only || !channel->handle.kind->noun)
        return;
    px_trace_round(context, channel->history.neighbors_only ? PX_TRACE_NEIGHBORS : PX_TRACE_CHANNEL,
                   channel->handle.name, true);
    for (size_t i = 0; i < round->n_sends && !px_failed(&round->request); i++)
        px_trace_send(context, round->sends[i].rank, round->sends[i].bytes);
}

/* All that comes before the round's first stage, apart from its key and signature. */
PX_INLINE void prepare(pexch_channel *channel, px_round *round, const px_outgoing *sends,
                       size_t n_sends)
{
    if (channel->history.neighbors_only)
        check_destinations(round);
    if (PX_UNLIKELY(channel->handle.context->is_observed))
        trace(round);
    px_round_prepare(round, &channel->history);
    px_channel_make_room(channel, sends, n_sends);
}

/* The forms that move data pair up with each other, so the call's name is left out. */
PX_INLINE void address(const pexch_channel *channel, pexch_request *request, bool sizes_only)
{
    request->signature = px_signed(2 * channel->handle.id, sizes_only);
    if (channel->history.neighbors_only)
        request->key = px_key(PX_KEY_HANDLE, channel->handle.id);
    else
        px_call_take_key(request);
}

PX_ASIDE static pexch_status run(pexch_request **result, px_round *round)
{
    pexch_request *request = &round->request;
    pexch_channel *channel = px_channel_of(request);
    px_call call = {.request = result};
    prepare(channel, round, round->sends, round->n_sends);
    if (request->engine->settings.check)
        return px_call_run(&call, request, compare_calls);
    address(channel, request, round->sizes_only);
    if (px_failed(request))
        return px_call_run(&call, request, px_round_run);
    px_round_run_inline(round, round->sends, round->n_sends);
    return px_call_run(&call, request, NULL);
}

PX_ASIDE static pexch_status exchange_list(pexch_request **result, px_round *round,
                                           const pexch_message *sends, size_t n_sends)
{
    pexch_request *request = &round->request;
    if (px_channel_of(request)->history.neighbors_only) {
        round->sends = px_copy_sends(request, sends, &n_sends, 0);
        px_order_sends(request, round->sends, n_sends);
    } else {
        round->sends = px_check_sends(request, sends, &n_sends, 0);
    }
    round->n_sends = n_sends;
    return run(result, round);
}

pexch_status pexch_exchange(pexch_channel *channel, const pexch_message *sends, size_t n_sends,
                            size_t elem_size, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    px_round *round = px_channel_begin(&call, sizeof *round);
    if (!round)
        return call.status;
    pexch_request *operation = &round->request;
    if (!px_check_elem_size(operation, elem_size) || n_sends != 1 ||
        !px_is_sound(operation, sends) || operation->engine->no_fast_paths)
        return exchange_list(request, round, sends, n_sends);

    /* The same steps for a single message, which need no loops. */
    const px_outgoing send = {sends->rank, 0, sends->data, sends->count * elem_size, NULL};
    round->only_send = send;
    round->sends = &round->only_send;
    round->n_sends = 1;
    prepare(channel, round, &send, 1);
    address(channel, operation, false);
    if (px_failed(operation))
        return px_call_run(&call, operation, px_round_run);
    px_round_run_inline(round, &send, 1);
    return px_call_run_to(&call, operation, px_channel_publish_inline);
}

/* Returns how many of the counts are not 0, or 0 after a failure. */
static size_t check_dense(pexch_request *request, const void *data, const size_t *counts)
{
    const size_t n_ranks = (size_t)request->engine->size;
    if (px_failed(request) || !px_check_array(request, "counts", counts, n_ranks, sizeof *counts))
        return 0;
    size_t total = 0;
    size_t n_parts = 0;
    for (size_t rank = 0; rank < n_ranks; rank++) {
        if (__builtin_add_overflow(total, counts[rank], &total))
            total = SIZE_MAX;
        n_parts += counts[rank] > 0;
    }
    return px_check_array(request, "data", data, total, request->elem_size) ? n_parts : 0;
}

pexch_status pexch_exchange_dense(pexch_channel *channel, const void *data, const size_t *counts,
                                  size_t elem_size, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    px_round *round = px_channel_begin(&call, sizeof *round);
    if (!round)
        return call.status;
    px_check_elem_size(&round->request, elem_size);
    const size_t n_parts = check_dense(&round->request, data, counts);
    round->sends = px_scratch(&round->request, n_parts, sizeof *round->sends);
    const unsigned char *part = data;
    size_t n_sends = 0;
    for (int rank = 0; round->sends && n_sends < n_parts; rank++) {
        const size_t bytes = counts[rank] * elem_size;
        if (bytes == 0)
            continue;
        round->sends[n_sends++] = (px_outgoing){.rank = rank, .data = part, .bytes = bytes};
        px_call_lend(&round->request, rank, part, bytes);
        part += bytes;
    }
    round->n_sends = n_sends;
    return run(request, round);
}

/* Messages whose payload is the count of the given ones. NULL after a failure. */
static pexch_message *list_counts(pexch_request *request, const pexch_message *sends,
                                  size_t n_sends)
{
    if (!px_check_array(request, "sends", sends, n_sends, sizeof *sends))
        return NULL;
    pexch_message *listed = px_scratch(request, n_sends, sizeof *listed);
    uint64_t *counts = px_scratch(request, n_sends, sizeof *counts);
    if (!listed || !counts)
        return NULL;
    for (size_t i = 0; i < n_sends; i++) {
        counts[i] = sends[i].count;
        listed[i] = (pexch_message){sends[i].rank, &counts[i], counts[i] > 0};
    }
    return listed;
}

pexch_status pexch_exchange_sizes(pexch_channel *channel, const pexch_message *sends,
                                  size_t n_sends, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    px_round *round = px_channel_begin(&call, sizeof *round);
    if (!round)
        return call.status;
    px_call_on_finish(&round->request, finish_sizes);
    round->sizes_only = true;
    round->request.elem_size = sizeof(uint64_t);
    const pexch_message *counts = list_counts(&round->request, sends, n_sends);
    return exchange_list(request, round, counts, counts ? n_sends : 0);
}

pexch_status pexch_flush(pexch_channel *channel, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    px_round *round = px_channel_begin(&call, sizeof *round);
    if (!round && call.status == PEXCH_OK)
        px_streams_destroy(channel);
    if (!round)
        return call.status;
    px_call_on_finish(&round->request, finish_flush);
    round->sends = px_streams_take(&round->request, &round->n_sends);
    return run(request, round);
}

static void note_flags(pexch_request *request)
{
    px_history *history = &px_channel_of(request)->history;
    history->flags = request->flags;
    history->needs_consensus = false;
}

pexch_status pexch_any_sent(pexch_channel *channel, bool *any)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel};
    if (!channel)
        return px_call_check(&call);
    if (channel->history.neighbors_only)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT,
                         "\"%.200s\" is a neighbour channel, whose ranks do not hear of all others",
                         channel->handle.name ? channel->handle.name : "");
    pexch_status status = px_call_check(&call);
    if (status == PEXCH_OK && channel->history.needs_consensus) {
        pexch_request *consensus = px_call_begin_unlisted(&call, sizeof *consensus);
        if (!consensus)
            return call.status;
        px_call_collective(consensus);
        consensus->flags = channel->history.flags;
        px_agree(consensus, NULL, note_flags);
        status = px_call_run(&call, consensus, NULL);
    }
    if (status != PEXCH_OK)
        return status;
    if (!any)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "any is NULL");
    *any = channel->history.flags & PX_FLAG_SENT;
    return PEXCH_OK;
}
