#include "transfer/chunks.h"

#include "transfer/transfer.h"

#include <limits.h>

/* MPI searches its queues, so a window of many tiny chunks would only slow it. */
enum { MOST_CHUNKS_UNDER_WAY = 32 };

size_t px_chunk_bytes(const px_engine *engine, const px_envelope *envelope)
{
    const size_t limit = engine->settings.max_comms_size;
    const size_t element = envelope->elem_size ? envelope->elem_size : 1;
    size_t chunk = element < limit ? limit - limit % element : element;
    chunk = chunk < INT_MAX ? chunk : INT_MAX;
    return chunk < envelope->bytes ? chunk : envelope->bytes;
}

/* Each direction has half of the window, or the one posted first would take it all. */
static bool may_post(const px_flow *flow)
{
    const pexch_request *request = flow->request;
    if (flow->chunks_left == 0 || flow->under_way == 0)
        return flow->chunks_left > 0;
    return !flow->draining && flow->under_way < MOST_CHUNKS_UNDER_WAY &&
           request->bytes_in_flight[flow->sending] + flow->chunk <=
               request->engine->settings.max_in_flight / 2;
}

static void on_chunk_done(px_engine *engine, void *subject);

static bool post_chunk(px_engine *engine, px_flow *flow)
{
    const int rank = flow->peer->rank;
    MPI_Request *handle = px_engine_watch(
        engine, (px_watch){on_chunk_done, flow, flow->request, rank, !flow->sending});
    if (!handle)
        return false;
    const size_t bytes = flow->chunk < flow->bytes_left ? flow->chunk : flow->bytes_left;
    unsigned char *data = flow->data;
    if (!flow->draining && bytes > 0)
        flow->data += bytes;
    flow->bytes_left -= bytes;
    flow->chunks_left--;
    flow->under_way++;
    flow->request->bytes_in_flight[flow->sending] += flow->chunk;
    if (!flow->sending)
        return PX_MPI(engine, MPI_Irecv, data, (int)bytes, MPI_BYTE, rank, flow->tag, engine->comm,
                      handle);
    flow->request->counters->messages[PX_VIA_MPI]++;
    return PX_MPI(engine, MPI_Issend, data, (int)bytes, MPI_BYTE, rank, flow->tag, engine->comm,
                  handle);
}

static void fill_window(px_engine *engine, px_flow *flow)
{
    while (may_post(flow) && post_chunk(engine, flow))
        ;
}

static void on_chunk_done(px_engine *engine, void *subject)
{
    px_flow *flow = subject;
    flow->under_way--;
    flow->request->bytes_in_flight[flow->sending] -= flow->chunk;
    if (flow->under_way == 0 && flow->chunks_left == 0)
        flow->ended(flow);
    else
        fill_window(engine, flow);
}

void px_flow_start(px_flow *flow, const px_envelope *envelope)
{
    px_engine *engine = flow->request->engine;
    flow->chunk = px_chunk_bytes(engine, envelope);
    flow->bytes_left = envelope->bytes;
    flow->chunks_left = flow->chunk < envelope->bytes ? (envelope->bytes - 1) / flow->chunk + 1 : 1;
    if (flow->sending && flow->request->withholds)
        LL_PREPEND2(flow->request->withheld, flow, next_withheld);
    else
        fill_window(engine, flow);
}

void px_post_chunks(pexch_request *request)
{
    px_flow *in_order = NULL;
    for (px_flow *flow = NULL; (flow = request->withheld);) {
        request->withheld = flow->next_withheld;
        LL_PREPEND2(in_order, flow, next_withheld);
    }
    for (; in_order; in_order = in_order->next_withheld)
        fill_window(request->engine, in_order);
}

static void on_all_sent(px_flow *flow)
{
    DL_DELETE(flow->peer->outflows, flow);
    flow->peer->n_outflows--;
    px_request_resume(flow->request, false);
    px_buffer_release(flow->request->engine, flow->buffer);
    px_pool_give(flow);
}

/* Tags are dealt in a circle, so one can be taken only if the oldest flow is a whole lap behind. */
static bool deal_tag(px_flow *flow)
{
    px_peer *peer = flow->peer;
    for (int tries = 0; tries < PX_CHUNK_TAGS; tries++) {
        flow->serial = peer->n_outflows_ever++;
        flow->tag = 1 + (int)(flow->serial % PX_CHUNK_TAGS);
        const px_flow *older = peer->outflows;
        while (older && flow->serial - older->serial >= PX_CHUNK_TAGS && older->tag != flow->tag)
            older = older->next;
        if (!older || older->tag != flow->tag)
            return true;
    }
    return false;
}

px_flow *px_flow_to(pexch_request *request, px_peer *peer, const void *data, px_buffer *buffer)
{
    px_engine *engine = request->engine;
    px_flow *flow = px_engine_take(engine, sizeof *flow);
    if (!flow)
        return NULL;
    *flow = (px_flow){.request = request,
                      .peer = peer,
                      .sending = true,
                      .data = (unsigned char *)data,
                      .buffer = buffer,
                      .ended = on_all_sent};
    if (!deal_tag(flow)) {
        px_engine_break(engine, PEXCH_ERR_MPI,
                        "more than %d chunked messages are under way to rank %d", PX_CHUNK_TAGS,
                        peer->rank);
        return NULL;
    }
    DL_APPEND(peer->outflows, flow);
    peer->n_outflows++;
    px_request_hold(request, false);
    return flow;
}
