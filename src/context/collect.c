#include "context/collect.h"

#include "context/call.h"

typedef struct collection {
    pexch_request request;
    px_outgoing send;
    px_buffer **buffers;
} collection;

static void move(pexch_request *request)
{
    collection *op = (collection *)request;
    for (int rank = 0; request->engine->rank == 0 && rank < request->engine->size; rank++)
        px_receive(request, 0, &(px_incoming){.rank = rank, .bytes = PX_ANY_SIZE});
    px_send(request, 0, &op->send);
}

static void keep(pexch_request *request)
{
    *((collection *)request)->buffers = px_take_arrived(request);
}

bool px_collect(pexch_context *context, const void *data, size_t bytes, px_buffer **buffers)
{
    *buffers = NULL;
    px_call call = {.name = "pexch_context_destroy", .context = context};
    collection *op = px_call_begin_unlisted(&call, sizeof *op);
    if (!op)
        return false;
    op->send = (px_outgoing){.rank = 0, .flags = PX_RAW, .data = data, .bytes = bytes};
    op->buffers = buffers;
    px_call_on_finish(&op->request, keep);
    px_call_collective(&op->request);
    /* The consensus also keeps the others from running ahead of rank 0's writing. */
    px_agree(&op->request, NULL, move);
    return px_call_run(&call, &op->request, NULL) == PEXCH_OK;
}
