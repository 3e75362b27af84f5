/* A channel, and how an operation on it begins and ends. */
#ifndef PX_CHANNEL_CHANNEL_H
#define PX_CHANNEL_CHANNEL_H

#include "context/call.h"
#include "discovery/round.h"

struct pexch_channel {
    px_handle handle;
    px_history history;

    px_buffer *buffers;      /* hold the received messages */
    pexch_message *messages; /* from the pool */
    size_t n_messages, list_capacity;
    size_t elem_size; /* of the messages; 0 if they are sizes alone */

    struct px_stream *streams;      /* a table by destination */
    struct px_stream *last_stream;  /* most appends go where the one before went */
    struct px_stream *open_streams; /* those written to since the last flush */

    /* For pexch_allgather_changes: a list of buffers that lasts from call to call. */
    px_buffer *replica;
};

static inline pexch_channel *px_channel_of(const pexch_request *request)
{
    return (pexch_channel *)px_handle_of(request);
}

static inline bool px_channel_may_send(const pexch_channel *channel, int rank)
{
    return !channel->history.neighbors_only || rank == channel->handle.context->engine.rank ||
           px_ranks_contain(channel->history.destinations, rank);
}

#define PX_UNDECLARED "destination %d is not among the neighbours that this rank declared"

/* Makes the request's arrived messages what pexch_received returns, counted in the request's
 * element size. If a source has several, the list must be in its final order. Empty ones are left
 * out, and all if the request has failed. An operation with a finish of its own calls this last. */
void px_channel_publish(pexch_request *request);

/* The same, with the case of one message compiled into the caller. */
static inline void px_channel_publish_inline(pexch_request *request)
{
    pexch_channel *channel = px_channel_of(request);
    const px_buffer *only = px_transfers_of(request)->arrived;
    if (!only || only->next || channel->buffers || channel->list_capacity == 0 ||
        px_failed(request)) {
        px_channel_publish(request);
        return;
    }
    channel->messages[0] =
        (pexch_message){only->rank, only->data, only->bytes / request->elem_size};
    channel->n_messages = only->bytes > 0;
    channel->elem_size = request->elem_size;
    channel->buffers = px_take_arrived(request);
}

/* px_call_begin for an operation that delivers to the channel call->handle. It hides the messages
 * received before, but keeps their memory until the end, since the operation may send them on. Its
 * finish is px_channel_publish. */
PX_INLINE void *px_channel_begin(px_call *call, size_t size)
{
    pexch_request *request = px_call_begin(call, size);
    if (request) {
        px_channel_of(request)->n_messages = 0;
        px_call_on_finish(request, px_channel_publish);
    }
    return request;
}

/* The same for a collective of unknown size, with px_call_collective. A neighbour channel is
 * refused with PEXCH_ERR_ARGUMENT. */
void *px_channel_begin_collective(px_call *call, size_t size);

static inline bool px_sends_read(const px_buffer *buffer, const px_outgoing *sends, size_t n_sends)
{
    /* Among many sends, keeping a small buffer a little longer costs less than the search. */
    if (n_sends > 16 && n_sends > buffer->bytes / 16)
        return true;
    for (size_t i = 0; i < n_sends; i++)
        if ((uintptr_t)sends[i].data - (uintptr_t)buffer->data < buffer->bytes)
            return true;
    return false;
}

/* Releases the messages received before, apart from those that these sends read, so that their
 * memory can take the new ones. */
PX_INLINE void px_channel_make_room(pexch_channel *channel, const px_outgoing *sends,
                                    size_t n_sends)
{
    for (px_buffer **at = &channel->buffers; *at;) {
        px_buffer *buffer = *at;
        if (px_sends_read(buffer, sends, n_sends)) {
            at = &buffer->next;
        } else {
            *at = buffer->next;
            px_buffer_release(&channel->handle.context->engine, buffer);
        }
    }
}

/* An any-to-any channel for the library's own use, to be given to the public calls: its errors
 * name call, and no table or trace shows it. Made as by px_handle_create, without communication. If
 * NULL, the context is broken. */
pexch_channel *px_channel_open(pexch_context *context, const char *call);

extern const px_handle_kind px_users_channel;

#endif
