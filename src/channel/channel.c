/* A channel as a handle. */
#include "channel/streams.h"

static void clear(px_handle *handle)
{
    pexch_channel *channel = (pexch_channel *)handle;
    px_engine *engine = &handle->context->engine;
    px_streams_destroy(channel);
    px_buffer_release_list(engine, &channel->buffers);
    px_buffer_release_list(engine, &channel->replica);
    px_pool_give(channel->messages);
    px_pool_give(channel->history.destinations.ranks);
    px_pool_give(channel->history.sources.ranks);
}

const px_handle_kind px_users_channel = {"channel", sizeof(pexch_channel), clear};
static const px_handle_kind own_channel = {NULL, sizeof(pexch_channel), clear};

pexch_channel *px_channel_open(pexch_context *context, const char *call)
{
    px_handle *handle = px_handle_create(context, &own_channel, NULL);
    if (handle)
        handle->call = call;
    else
        px_engine_starved(&context->engine, sizeof(pexch_channel));
    return (pexch_channel *)handle;
}

void pexch_channel_destroy(pexch_channel *channel)
{
    px_handle_destroy((px_handle *)channel);
}

const char *pexch_channel_algorithm(const pexch_channel *channel, const char **reason)
{
    const bool has_run = channel && channel->history.algorithm != PX_AUTO;
    if (reason)
        *reason = has_run ? channel->history.reason : "the channel has not exchanged anything yet";
    return has_run ? px_algorithm_names[channel->history.algorithm] : "none";
}

pexch_status pexch_channel_stats(const pexch_channel *channel, pexch_stats *stats)
{
    return px_handle_stats((const px_handle *)channel, __func__, stats);
}
