/* A channel's beginning and end. */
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

static const px_handle_kind users_channel = {"channel", sizeof(pexch_channel), clear};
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

/* A create call under way. */
typedef struct creation {
    pexch_context *context;
    const char *call, *name;
    pexch_channel *channel;
    px_error error;
} creation;

static void begin(creation *making, pexch_channel **result)
{
    making->channel =
        (pexch_channel *)px_handle_create(making->context, &users_channel, making->name);
    if (!result)
        px_error_set(&making->error, PEXCH_ERR_ARGUMENT, "channel is NULL");
    if (!making->channel)
        px_error_set(&making->error, PEXCH_ERR_MEMORY, "out of memory for the channel");
}

static pexch_status agree(const creation *making)
{
    if (px_context_inert(making->context) && making->error.status != PEXCH_OK)
        return px_error_report(&making->error, making->call, making->name);
    return px_call_agree(making->context, making->call, making->name, &making->error, NULL, 0,
                         NULL);
}

static pexch_status end(const creation *making, pexch_status status, pexch_channel **result)
{
    if (status == PEXCH_OK && result)
        *result = making->channel;
    else
        pexch_channel_destroy(making->channel);
    return status;
}

pexch_status pexch_channel_create(pexch_context *context, const char *name, pexch_channel **channel)
{
    if (channel)
        *channel = NULL;
    const pexch_status allowed = px_call_allowed(context, __func__);
    if (allowed != PEXCH_OK)
        return allowed;
    creation making = {.context = context, .call = __func__, .name = name};
    begin(&making, channel);
    return end(&making, agree(&making), channel);
}

static void *take(creation *making, size_t count, size_t size)
{
    void *memory =
        count <= SIZE_MAX / size ? px_pool_take(&making->context->engine.pool, count * size) : NULL;
    if (!memory)
        px_error_set(&making->error, PEXCH_ERR_MEMORY, "out of memory for %zu neighbours", count);
    return memory;
}

static void declare(creation *making, const int *destinations, size_t count)
{
    const int size = making->context->engine.size;
    if (!destinations && count > 0)
        px_error_set(&making->error, PEXCH_ERR_ARGUMENT,
                     "destinations is NULL, but its count is %zu", count);
    if (making->error.status != PEXCH_OK)
        return;
    px_ranks *declared = &making->channel->history.destinations;
    declared->ranks = take(making, count, sizeof(int));
    for (size_t i = 0; destinations && declared->ranks && i < count; i++) {
        if (destinations[i] < 0 || destinations[i] >= size)
            px_error_set(&making->error, PEXCH_ERR_ARGUMENT,
                         "destination %d is not among the ranks 0 to %d", destinations[i],
                         size - 1);
        declared->ranks[declared->count++] = destinations[i];
    }
    px_ranks_tidy(declared);
}

static void note_sources(creation *making, const pexch_channel *scout)
{
    px_history *history = &making->channel->history;
    px_ranks *heard = &history->sources;
    heard->ranks = take(making, scout->n_messages + history->destinations.count, sizeof(int));
    for (size_t i = 0; heard->ranks && i < scout->n_messages; i++)
        heard->ranks[heard->count++] = scout->messages[i].rank;
    for (size_t i = 0; heard->ranks && i < history->destinations.count; i++)
        heard->ranks[heard->count++] = history->destinations.ranks[i];
    px_ranks_tidy(heard);
    history->neighbors_only = true;
}

/* Each rank greets its destinations on a channel that any rank may use. */
static void find_sources(creation *making)
{
    const px_ranks declared = making->channel->history.destinations;
    pexch_channel *scout = px_channel_open(making->context, making->call);
    pexch_status status = PEXCH_OK;
    for (size_t i = 0; scout && i < declared.count && status == PEXCH_OK; i++)
        status = pexch_append(scout, declared.ranks[i], "", 1);
    const pexch_status flushed = scout ? pexch_flush(scout, NULL) : PEXCH_ERR_MEMORY;
    if (status == PEXCH_OK && flushed == PEXCH_OK)
        note_sources(making, scout);
    else
        px_error_set(&making->error, flushed ? flushed : status, "%s", pexch_last_error());
    pexch_channel_destroy(scout);
}

pexch_status pexch_channel_create_neighbors(pexch_context *context, const char *name,
                                            const int *destinations, size_t n_destinations,
                                            pexch_channel **channel)
{
    if (channel)
        *channel = NULL;
    pexch_status status = px_call_allowed(context, __func__);
    if (status != PEXCH_OK)
        return status;
    creation making = {.context = context, .call = __func__, .name = name};
    begin(&making, channel);
    if (px_context_inert(context))
        return end(&making, agree(&making), channel);
    declare(&making, destinations, n_destinations);
    status = agree(&making);
    if (status == PEXCH_OK) {
        find_sources(&making);
        status = px_engine_broken(&context->engine)
                     ? px_error_report(&context->engine.failure, __func__, name)
                     : agree(&making);
    }
    return end(&making, status, channel);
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
