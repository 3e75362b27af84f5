#include "channel/streams.h"

#include "base/table.h"

typedef struct px_stream {
    int rank;
    px_buffer *buffer; /* NULL until the first write after a flush */
    size_t capacity;
    bool in_pieces; /* it has been written to more than once */
    size_t hint;    /* its last size, if it came in pieces: starting there spares the copies */
    struct px_stream *next_open;
    UT_hash_handle hh;
} px_stream;

PX_COLD static pexch_status refuse(const pexch_channel *channel, const char *call, px_error *error)
{
    error->rank = channel->handle.context->engine.rank;
    return px_error_report(error, call, channel->handle.name);
}

PX_COLD static void check_destination(const pexch_channel *channel, int rank, px_error *error)
{
    const pexch_context *context = channel->handle.context;
    if (px_context_inert(context))
        return;
    if (rank < 0 || rank >= context->engine.size)
        px_error_set(error, PEXCH_ERR_ARGUMENT, "destination %d is not among the ranks 0 to %d",
                     rank, context->engine.size - 1);
    else if (!px_channel_may_send(channel, rank))
        px_error_set(error, PEXCH_ERR_ARGUMENT, PX_UNDECLARED, rank);
}

static px_stream *new_stream(pexch_channel *channel, int rank, px_error *error)
{
    check_destination(channel, rank, error);
    if (error->status != PEXCH_OK)
        return NULL;
    px_pool *pool = &channel->handle.context->engine.pool;
    px_stream *stream = px_pool_take(pool, sizeof *stream);
    if (stream) {
        *stream = (px_stream){.rank = rank};
        PX_ADD_RANK(channel->streams, stream);
        if (stream->hh.tbl)
            return stream;
    }
    px_pool_give(stream);
    px_error_set(error, PEXCH_ERR_MEMORY, "out of memory for a stream to rank %d", rank);
    return NULL;
}

static inline px_stream *stream_to(pexch_channel *channel, int rank, px_error *error)
{
    px_stream *stream = channel->last_stream;
    if (stream && stream->rank == rank)
        return stream;
    PX_FIND_RANK(channel->streams, rank, stream);
    return channel->last_stream = stream ? stream : new_stream(channel, rank, error);
}

/* Moves the stream to a buffer with room for more bytes. */
static bool grow(pexch_channel *channel, px_stream *stream, size_t more)
{
    px_engine *engine = &channel->handle.context->engine;
    px_buffer *old = stream->buffer;
    const size_t used = old ? old->bytes : 0;
    if (more > PTRDIFF_MAX - used)
        return false;
    /* Even where memory is short it grows by an eighth, or the copies would take quadratic time. */
    const size_t least = used + (more > used / 8 ? more : used / 8);
    const size_t ample = old ? 2 * stream->capacity : stream->hint;
    px_charge_growth(channel->handle.context, &channel->handle);
    px_buffer *buffer = ample > least ? px_buffer_new(engine, stream->rank, ample) : NULL;
    if (!buffer && !(buffer = px_buffer_new(engine, stream->rank, least)))
        return false;
    stream->capacity = px_buffer_capacity(buffer);
    stream->buffer = buffer;
    buffer->bytes = used;
    if (old) {
        memcpy(buffer->data, old->data, used);
        px_buffer_release(engine, old);
    } else {
        LL_PREPEND2(channel->open_streams, stream, next_open);
    }
    return true;
}

/* pointer is the argument called what, which must not be NULL. */
static inline pexch_status extend(pexch_channel *channel, const char *call, int rank, size_t bytes,
                                  const char *what, const void *pointer, void **space)
{
    const pexch_context *context = channel ? channel->handle.context : NULL;
    if (!context || context->closed || px_engine_broken(&context->engine))
        return px_call_allowed(context, call);
    px_error error;
    error.status = PEXCH_OK;
    px_stream *stream = stream_to(channel, rank, &error);
    if (!pointer)
        px_error_set(&error, PEXCH_ERR_ARGUMENT, "%s is NULL", what);
    if (!stream || !pointer)
        return refuse(channel, call, &error);

    stream->in_pieces = stream->buffer != NULL;
    if ((!stream->buffer || bytes > stream->capacity - stream->buffer->bytes) &&
        !grow(channel, stream, bytes)) {
        px_error_set(&error, PEXCH_ERR_MEMORY, "out of memory for %zu more bytes to rank %d", bytes,
                     rank);
        return refuse(channel, call, &error);
    }
    *space = stream->buffer->data + stream->buffer->bytes;
    stream->buffer->bytes += bytes;
    return PEXCH_OK;
}

pexch_status pexch_reserve(pexch_channel *channel, int rank, size_t bytes, void **space)
{
    return extend(channel, __func__, rank, bytes, "space", space, space);
}

pexch_status pexch_append(pexch_channel *channel, int rank, const void *data, size_t bytes)
{
    void *space = NULL;
    const pexch_status status =
        extend(channel, __func__, rank, bytes, "data", bytes > 0 ? data : "", &space);
    if (space && bytes > 0)
        memcpy(space, data, bytes);
    return status;
}

pexch_status pexch_unreserve(pexch_channel *channel, int rank, size_t bytes)
{
    const pexch_status status = px_call_allowed(channel ? channel->handle.context : NULL, __func__);
    if (!channel || status != PEXCH_OK)
        return status;
    px_error error;
    error.status = PEXCH_OK;
    const px_stream *stream = stream_to(channel, rank, &error);
    if (!stream)
        return refuse(channel, __func__, &error);
    const size_t held = stream->buffer ? stream->buffer->bytes : 0;
    if (bytes > held) {
        px_error_set(&error, PEXCH_ERR_ARGUMENT,
                     "%zu bytes are given back, but the stream to rank %d holds %zu", bytes, rank,
                     held);
        return refuse(channel, __func__, &error);
    }
    if (stream->buffer)
        stream->buffer->bytes -= bytes;
    return PEXCH_OK;
}

px_outgoing *px_streams_take(pexch_request *request, size_t *n_sends)
{
    pexch_channel *channel = px_channel_of(request);
    px_stream *stream = NULL;
    size_t n_open = 0;
    LL_COUNT2(channel->open_streams, stream, n_open, next_open);
    px_outgoing *sends = px_scratch(request, n_open, sizeof *sends);
    *n_sends = 0;
    if (!sends)
        return NULL;
    LL_FOREACH2(channel->open_streams, stream, next_open)
    {
        px_buffer *buffer = stream->buffer;
        stream->buffer = NULL;
        stream->hint = stream->in_pieces ? buffer->bytes : 0;
        if (buffer->bytes > 0)
            sends[(*n_sends)++] = px_outgoing_buffer(stream->rank, buffer);
        else
            px_buffer_release(request->engine, buffer);
    }
    channel->open_streams = NULL;
    if (*n_sends > 1)
        px_sort_sends_by_rank(sends, *n_sends);
    return sends;
}

void px_streams_destroy(pexch_channel *channel)
{
    px_engine *engine = &channel->handle.context->engine;
    px_stream *stream = channel->streams;
    HASH_CLEAR(hh, channel->streams);
    while (stream) {
        px_stream *next = stream->hh.next;
        px_buffer_release(engine, stream->buffer);
        px_pool_give(stream);
        stream = next;
    }
    channel->last_stream = channel->open_streams = NULL;
}
