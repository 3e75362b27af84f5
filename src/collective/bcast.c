/* A small message is the root's contribution. For a large one the contribution is the size, and the
 * data flows down a binary tree of domains, in each of which one rank, the head, shares it with the
 * rest. */
#include "collective/pipeline.h"

#include <string.h>

typedef struct broadcast {
    pexch_request request;
    int root;
    const void *data;
    px_buffer *message;
    px_pipeline *pipeline;
} broadcast;

static int head_of(const broadcast *self, int domain)
{
    const px_engine *engine = self->request.engine;
    return domain == px_domain_of(engine, self->root) ? self->root
                                                      : px_domain_member(engine, domain, 0);
}

/* Places in the tree count from the root's domain; place p has the children 2p + 1 and 2p + 2. */
static void join_tree(broadcast *self, size_t bytes)
{
    const px_engine *engine = self->request.engine;
    const int64_t count = px_domain_count(engine);
    const int64_t top = px_domain_of(engine, self->root);
    const int64_t place = (px_domain_of(engine, engine->rank) - top + count) % count;
    px_pipeline *pipeline = self->pipeline;

    if (place > 0)
        pipeline->inlets[pipeline->n_inlets++] =
            (px_leg){head_of(self, (int)((top + (place - 1) / 2) % count)), 0, bytes};
    for (int64_t child = 2 * place + 1; child <= 2 * place + 2 && child < count; child++)
        pipeline->outlets[pipeline->n_outlets++] =
            (px_leg){head_of(self, (int)((top + child) % count)), 0, bytes};
}

static void relay(pexch_request *request)
{
    broadcast *self = (broadcast *)request;
    if (px_pipeline_advance(request, self->pipeline, self->message))
        px_then(request, relay);
    else
        px_domain_share(request, self->message, NULL);
}

static void move_large(broadcast *self, size_t bytes)
{
    pexch_request *request = &self->request;
    const px_engine *engine = request->engine;
    const int head = head_of(self, px_domain_of(engine, engine->rank));
    if (engine->rank != head) {
        px_receive_buffer(request, head, &self->message);
        return;
    }
    self->pipeline = px_pipeline_new(request);
    if (!self->pipeline)
        return;
    join_tree(self, bytes);
    if (engine->rank == self->root) {
        px_pipeline_feed(request, self->pipeline, self->data, bytes);
        px_domain_share(request, self->message, self->data);
    } else {
        self->message = px_domain_buffer(request, bytes);
        relay(request);
    }
}

static void read_outcome(pexch_request *request)
{
    broadcast *self = (broadcast *)request;
    px_buffer *outcome = px_outcome(request);
    if (request->flags & PX_FLAG_FOLLOWS) {
        size_t bytes = 0;
        memcpy(&bytes, outcome->data, sizeof bytes);
        move_large(self, bytes);
    } else if (outcome) {
        self->message =
            px_buffer_slice(request->engine, outcome, self->root, outcome->data, outcome->bytes);
    }
}

static void finish(pexch_request *request)
{
    broadcast *self = (broadcast *)request;
    px_deliver_from(request, self->root, self->message);
    px_channel_publish(request);
}

pexch_status pexch_bcast(pexch_channel *channel, int root, const void *data, size_t count,
                         size_t elem_size, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    broadcast *self = px_channel_begin_collective(&call, sizeof *self);
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    px_term_root(operation, root);
    px_term_elem_size(operation, elem_size);
    const size_t bytes = px_borrow(operation, data, operation->engine->rank == root ? count : 0);
    self->root = root;
    self->data = data;
    px_call_on_finish(operation, finish);

    px_contribution contribution = {.data = data, .bytes = bytes};
    if (bytes > PX_CONTRIBUTION_BYTES) {
        operation->flags |= PX_FLAG_FOLLOWS;
        contribution = (px_contribution){.data = &bytes, .bytes = sizeof bytes};
        self->message = px_domain_buffer(operation, bytes);
    }
    px_agree(operation, &contribution, read_outcome);
    return px_call_run(&call, operation, NULL);
}
