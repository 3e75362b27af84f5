/* Small data travels in the contributions. Within a single domain, each rank shares the rest with
 * the others. Among several, each domain's leader collects it in one buffer, completes that with
 * the other leaders by Bruck's doubling, and shares it.
 *
 * A buffer starts with its own domain and goes round from there. What a leader sends at distance d,
 * its first d domains, is thus a prefix, and extends the receiver's buffer at its end. */
#include "collective/allgather.h"

#include "collective/contribution.h"

/* The domain that lies this far round from this rank's. */
static int domain_at(const px_engine *engine, int64_t distance)
{
    const int64_t count = px_domain_count(engine);
    return (int)((px_domain_of(engine, engine->rank) + distance + count) % count);
}

static int leader_at(const px_engine *engine, int64_t distance)
{
    return px_domain_member(engine, domain_at(engine, distance), 0);
}

typedef void part_visitor(px_allgather *self, int rank, size_t offset);

/* Goes through the parts of the buffer's first n_domains that are not empty; visit may be NULL.
 * Returns where the last one ends. */
static size_t walk(px_allgather *self, int64_t n_domains, part_visitor *visit)
{
    const px_engine *engine = self->request.engine;
    size_t end = 0;
    for (int64_t distance = 0; distance < n_domains; distance++) {
        const int domain = domain_at(engine, distance);
        for (int i = 0; i < px_domain_size(engine, domain); i++) {
            const int rank = px_domain_member(engine, domain, i);
            if (self->sizes[rank] == 0)
                continue;
            if (visit)
                visit(self, rank, px_aligned(end));
            end = px_aligned(end) + self->sizes[rank];
        }
    }
    return end;
}

static void deliver_part(px_allgather *self, int rank, size_t offset)
{
    px_deliver(&self->request, px_buffer_slice(self->request.engine, self->buffer, rank,
                                               self->buffer->data + offset, self->sizes[rank]));
}

static void deliver_parts(pexch_request *request)
{
    if (!px_failed(request))
        walk((px_allgather *)request, px_domain_count(request->engine), deliver_part);
}

static void relay(pexch_request *request)
{
    px_allgather *self = (px_allgather *)request;
    if (px_pipeline_advance(request, self->pipeline, self->buffer)) {
        px_then(request, relay);
        return;
    }
    px_domain_share(request, self->buffer, NULL);
    deliver_parts(request);
}

static void join_leaders(px_allgather *self)
{
    const px_engine *engine = self->request.engine;
    const int64_t count = px_domain_count(engine);
    px_pipeline *pipeline = self->pipeline;
    for (int64_t distance = 1; distance < count; distance *= 2) {
        const int64_t moved = distance < count - distance ? distance : count - distance;
        pipeline->outlets[pipeline->n_outlets++] =
            (px_leg){leader_at(engine, -distance), 0, walk(self, moved, NULL)};
        pipeline->inlets[pipeline->n_inlets++] =
            (px_leg){leader_at(engine, distance), px_aligned(walk(self, distance, NULL)),
                     walk(self, distance + moved, NULL)};
    }
}

/* Padding travels with the parts, and must not carry what the memory held before. */
static void clear_padding(px_allgather *self, int rank, size_t offset)
{
    const size_t bytes = self->sizes[rank];
    memset(self->buffer->data + offset + bytes, 0, px_aligned(bytes) - bytes);
}

static void collect_part(px_allgather *self, int rank, size_t offset)
{
    pexch_request *request = &self->request;
    unsigned char *data = self->buffer ? self->buffer->data : NULL;
    if (rank != request->engine->rank)
        px_receive_part(request, rank, data, offset, self->sizes[rank]);
    else if (data)
        memcpy(data + offset, self->data, self->bytes);
}

static void lead_domain(px_allgather *self)
{
    pexch_request *request = &self->request;
    const int n_domains = px_domain_count(request->engine);
    self->pipeline = px_pipeline_new(request);
    if (!self->pipeline)
        return;
    join_leaders(self);
    /* The leader's part comes first, and can be under way while it is copied. */
    px_pipeline_feed(request, self->pipeline, self->data, self->sizes[request->engine->rank]);
    self->buffer = px_domain_buffer(request, px_aligned(walk(self, n_domains, NULL)));
    if (self->buffer)
        walk(self, n_domains, clear_padding);
    self->pipeline->filled = walk(self, 1, collect_part);
    px_then(request, relay);
}

static void follow_leader(px_allgather *self, int leader)
{
    pexch_request *request = &self->request;
    if (self->sizes[request->engine->rank] > 0)
        px_send_part(request, leader, self->data, 0, self->bytes);
    px_receive_buffer(request, leader, &self->buffer);
    px_then(request, deliver_parts);
}

static void share_within_domain(px_allgather *self)
{
    pexch_request *request = &self->request;
    const px_engine *engine = request->engine;
    if (self->sizes[engine->rank] > 0) {
        px_buffer *own = px_domain_buffer(request, self->bytes);
        px_domain_share(request, own, self->data);
        px_deliver_from(request, engine->rank, own);
    }
    for (int rank = 0; rank < engine->size; rank++)
        if (rank != engine->rank && self->sizes[rank] > 0)
            px_receive_buffer(request, rank, NULL);
}

static void move_large(px_allgather *self, const px_buffer *outcome)
{
    const px_engine *engine = self->request.engine;
    self->sizes = px_scratch(&self->request, (size_t)engine->size, sizeof *self->sizes);
    if (!self->sizes)
        return;
    for (const px_record *record = NULL; (record = px_record_next(outcome, record));)
        self->sizes[record->rank] = record->bytes_to_follow;

    const int leader = leader_at(engine, 0);
    if (px_domain_count(engine) == 1)
        share_within_domain(self);
    else if (engine->rank == leader)
        lead_domain(self);
    else
        follow_leader(self, leader);
}

void px_allgather_move(pexch_request *request)
{
    px_buffer *outcome = px_outcome(request);
    for (const px_record *record = NULL; (record = px_record_next(outcome, record));)
        px_record_deliver(request, outcome, record, record->rank);
    if (request->flags & PX_FLAG_FOLLOWS)
        move_large((px_allgather *)request, outcome);
}

void px_allgather_agree(px_allgather *self, px_stage *then)
{
    pexch_request *request = &self->request;
    /* Data no larger than its header always goes in the record: it at most doubles the outcome. */
    const bool follows =
        self->bytes > sizeof(px_record) && !px_record_fits(request->engine, self->bytes);
    if (follows)
        request->flags |= PX_FLAG_FOLLOWS;
    px_agree_on_record(request, self->data, self->bytes, follows, then);
}

static void finish(pexch_request *request)
{
    px_drop(request, &((px_allgather *)request)->buffer);
    px_channel_publish(request);
}

pexch_status pexch_allgather(pexch_channel *channel, const void *data, size_t count,
                             size_t elem_size, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    px_allgather *self = px_channel_begin_collective(&call, sizeof *self);
    if (!self)
        return call.status;
    px_term_elem_size(&self->request, elem_size);
    self->data = data;
    self->bytes = px_borrow(&self->request, data, count);
    px_call_on_finish(&self->request, finish);
    px_allgather_agree(self, px_allgather_move);
    return px_call_run(&call, &self->request, NULL);
}
