/* The messages that a channel holds for its reader: how they come, are read, and go. */
#include "channel/channel.h"

#include "base/sort.h"

#include <stdlib.h>

void *px_channel_begin_collective(px_call *call, size_t size)
{
    const pexch_channel *channel = (const pexch_channel *)call->handle;
    if (channel && channel->history.neighbors_only) {
        if (call->request)
            *call->request = NULL;
        call->status = px_refuse(call->name, PEXCH_ERR_ARGUMENT,
                                 "\"%.200s\" is a neighbour channel, which has no collectives",
                                 channel->handle.name ? channel->handle.name : "");
        return NULL;
    }
    pexch_request *request = px_channel_begin(call, size);
    if (request)
        px_call_collective(request);
    return request;
}

PX_COLD static bool lengthen_list(pexch_request *request)
{
    pexch_channel *channel = px_channel_of(request);
    const size_t count = px_buffer_count(px_transfers_of(request)->arrived);
    pexch_message *messages =
        px_pool_grow(&request->engine->pool, channel->messages, count * sizeof *messages);
    if (!messages) {
        px_fail(request, PEXCH_ERR_MEMORY, "out of memory for a list of %zu messages", count);
        return false;
    }
    channel->messages = messages;
    channel->list_capacity = px_pool_capacity(messages) / sizeof *messages;
    return true;
}

PX_ASIDE static void sort_list(pexch_channel *channel)
{
    px_sort(channel->messages, channel->n_messages, sizeof(pexch_message), px_has_lower_rank);
}

PX_ASIDE static void release_earlier(pexch_channel *channel)
{
    px_buffer_release_list(&channel->handle.context->engine, &channel->buffers);
}

void px_channel_publish(pexch_request *request)
{
    pexch_channel *channel = px_channel_of(request);
    const size_t elem_size = request->elem_size;
    if (PX_UNLIKELY(channel->buffers))
        release_earlier(channel);
    if (px_failed(request))
        return;
    size_t count = 0;
    for (const px_buffer *buffer = px_transfers_of(request)->arrived; buffer;
         buffer = buffer->next) {
        if (buffer->bytes == 0)
            continue;
        if (count == channel->list_capacity && !lengthen_list(request))
            return;
        channel->messages[count++] =
            (pexch_message){buffer->rank, buffer->data, buffer->bytes / elem_size};
    }
    channel->n_messages = count;
    channel->elem_size = elem_size;
    channel->buffers = px_take_arrived(request);
    if (count > 1)
        sort_list(channel);
}

size_t pexch_received(const pexch_channel *channel, const pexch_message **messages)
{
    if (messages)
        *messages = channel ? channel->messages : NULL;
    return channel ? channel->n_messages : 0;
}

static int compare_with_message(const void *rank, const void *message)
{
    return *(const int *)rank - ((const pexch_message *)message)->rank;
}

pexch_message pexch_received_from(const pexch_channel *channel, int rank)
{
    const pexch_message *found = channel && channel->n_messages > 0 && rank >= 0
                                     ? bsearch(&rank, channel->messages, channel->n_messages,
                                               sizeof *found, compare_with_message)
                                     : NULL;
    while (found && found > channel->messages && found[-1].rank == rank)
        found--;
    return found ? *found : (pexch_message){.rank = rank};
}

pexch_status pexch_received_copy(const pexch_channel *channel, void *data, size_t capacity,
                                 size_t *count)
{
    if (!channel)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "the channel is NULL");
    size_t total = 0;
    for (size_t i = 0; i < channel->n_messages; i++)
        total += channel->messages[i].count;
    if (count)
        *count = total;
    if (total == 0 || (!data && capacity == 0))
        return PEXCH_OK;
    if (!data)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "data is NULL, but its capacity is %zu",
                         capacity);
    if (channel->elem_size == 0)
        return px_refuse(__func__, PEXCH_ERR_STATE,
                         "only sizes were exchanged, which have no data");
    if (capacity < total)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT,
                         "data has room for %zu elements, but %zu were received", capacity, total);
    unsigned char *at = data;
    for (size_t i = 0; i < channel->n_messages; i++) {
        const size_t bytes = channel->messages[i].count * channel->elem_size;
        memcpy(at, channel->messages[i].data, bytes);
        at += bytes;
    }
    return PEXCH_OK;
}
