/* An allgather of encoded slices, which every rank applies to its replica of the vector.
 *
 * Why the replicas stay equal: a call that succeeds on a rank applies every slice, and one that
 * fails there drops the replica. If the next consensus shows both a rank without a replica and a
 * difference, all ranks start again with whole slices. */
#include "collective/allgather.h"
#include "collective/difference.h"

#include <string.h>

/* The last byte of an encoded slice, which leaves a whole one aligned. An empty slice has none. */
enum { WHOLE, DIFFERENCE };

typedef struct changes {
    px_allgather allgather;
    const void *slice;
    size_t slice_bytes;
    px_buffer *encoded;
    size_t *sent_bytes;
} changes;

static const px_buffer *find_slice(const px_buffer *replica, int rank)
{
    while (replica && replica->rank != rank)
        replica = replica->next;
    return replica;
}

static void encode(changes *self, const px_buffer *before)
{
    pexch_request *request = &self->allgather.request;
    unsigned char *out = self->encoded->data;
    size_t bytes = self->slice_bytes;
    if (before && before->bytes == bytes)
        bytes = px_difference_encode(out, before->data, self->slice, bytes, request->elem_size);
    if (bytes < self->slice_bytes) {
        out[bytes] = DIFFERENCE;
        request->flags |= PX_FLAG_DIFFERENCE;
    } else {
        bytes = self->slice_bytes;
        memcpy(out, self->slice, bytes);
        out[bytes] = WHOLE;
    }
    self->allgather.data = out;
    self->allgather.bytes = bytes + 1;
}

static void check_replicas(pexch_request *request)
{
    changes *self = (changes *)request;
    if (!(request->flags & PX_FLAG_BLANK) || !(request->flags & PX_FLAG_DIFFERENCE)) {
        px_allgather_move(request);
        return;
    }
    request->flags = 0;
    if (self->encoded)
        encode(self, NULL);
    px_allgather_agree(&self->allgather, px_allgather_move);
}

/* Takes over before, the source's previous slice or NULL, and returns its new one. */
static px_buffer *decode(pexch_request *request, const px_buffer *encoded, px_buffer *before)
{
    const size_t bytes = encoded->bytes - 1;
    if (encoded->data[bytes] == DIFFERENCE) {
        px_difference_apply(before->data, request->elem_size, encoded->data, bytes);
        return before;
    }
    px_buffer *after = before;
    if (!before || before->bytes != bytes) {
        px_drop(request, &before);
        after = px_buffer_for(request, request->engine->rank, bytes);
    }
    if (after)
        memcpy(after->data, encoded->data, bytes);
    return after;
}

/* Brings the replica up to date, and delivers its slices in place of the encoded ones. */
static void update_replica(pexch_request *request, px_buffer **replica)
{
    px_engine *engine = request->engine;
    px_buffer **before = px_scratch(request, (size_t)engine->size, sizeof(px_buffer *));
    if (!before)
        return;
    memset((void *)before, 0, (size_t)engine->size * sizeof(px_buffer *));
    for (; *replica; *replica = (*replica)->next)
        before[(*replica)->rank] = *replica;

    px_buffer *arrived = px_take_arrived(request);
    for (const px_buffer *encoded = arrived; encoded; encoded = encoded->next) {
        const int rank = encoded->rank;
        px_buffer *after = decode(request, encoded, before[rank]);
        before[rank] = NULL;
        if (!after)
            continue;
        after->rank = rank;
        after->next = *replica;
        *replica = after;
        px_deliver(request, px_buffer_slice(engine, after, rank, after->data, after->bytes));
    }
    px_buffer_release_list(engine, &arrived);
    for (int rank = 0; rank < engine->size; rank++)
        px_buffer_release(engine, before[rank]);
}

static void finish(pexch_request *request)
{
    changes *self = (changes *)request;
    px_buffer **replica = &px_channel_of(request)->replica;
    if (!px_failed(request))
        update_replica(request, replica);
    if (px_failed(request) || px_engine_broken(request->engine))
        px_buffer_release_list(request->engine, replica);
    else if (self->sent_bytes)
        *self->sent_bytes = self->allgather.bytes;
    px_drop(request, &self->encoded);
    px_drop(request, &self->allgather.buffer);
    px_channel_publish(request);
}

pexch_status pexch_allgather_changes(pexch_channel *channel, const void *data, size_t count,
                                     size_t elem_size, size_t *sent_bytes, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    changes *self = px_channel_begin_collective(&call, sizeof *self);
    if (!self) {
        if (call.status == PEXCH_OK && sent_bytes)
            *sent_bytes = 0;
        return call.status;
    }
    pexch_request *operation = &self->allgather.request;
    const int rank = operation->engine->rank;
    px_term_elem_size(operation, elem_size);
    self->slice = data;
    self->slice_bytes = px_borrow(operation, data, count);
    self->sent_bytes = sent_bytes;
    px_call_on_finish(operation, finish);

    if (self->slice_bytes > 0)
        self->encoded = px_buffer_for(operation, rank, self->slice_bytes + PX_DIFFERENCE_SLACK);
    if (self->encoded)
        encode(self, find_slice(channel->replica, rank));
    if (!channel->replica)
        operation->flags |= PX_FLAG_BLANK;
    px_allgather_agree(&self->allgather, check_replicas);
    return px_call_run(&call, operation, NULL);
}
