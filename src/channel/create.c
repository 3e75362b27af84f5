/* The calls that create a channel. */
#include "channel/channel.h"
#include "channel/setup.h"

/* An inert context gets a channel too. NULL after a failure. */
static pexch_channel *new_channel(px_setup *setup, pexch_channel **result)
{
    if (result)
        *result = NULL;
    if (!px_setup_ok(setup) || !px_setup_present(setup, "channel", result, 1))
        return NULL;
    px_handle *handle = px_handle_create(setup->context, &px_users_channel, setup->label);
    if (!handle)
        px_error_set(&setup->error, PEXCH_ERR_MEMORY, "out of memory for the channel");
    return (pexch_channel *)handle;
}

static pexch_status hand_out(px_setup *setup, pexch_channel *channel, pexch_channel **result)
{
    const pexch_status status = px_setup_end(setup);
    if (status == PEXCH_OK && result)
        *result = channel;
    else
        pexch_channel_destroy(channel);
    return status;
}

pexch_status pexch_channel_create(pexch_context *context, const char *name, pexch_channel **channel)
{
    px_setup setup;
    const bool communicates = px_setup_init(&setup, context, __func__, name);
    pexch_channel *made = new_channel(&setup, channel);
    if (communicates)
        px_setup_agree(&setup, NULL, 0);
    return hand_out(&setup, made, channel);
}

/* From the pool, as a channel's history is. */
static int *take_ranks(px_setup *setup, size_t count)
{
    int *ranks = count <= SIZE_MAX / sizeof(int)
                     ? px_pool_take(&setup->context->engine.pool, count * sizeof(int))
                     : NULL;
    if (!ranks)
        px_error_set(&setup->error, PEXCH_ERR_MEMORY, "out of memory for %zu neighbours", count);
    return ranks;
}

static void declare(px_setup *setup, px_ranks *declared, const int *destinations, size_t count)
{
    if (!destinations && count > 0) {
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                     "destinations is NULL, but its count is %zu", count);
        return;
    }
    declared->ranks = take_ranks(setup, count);
    for (size_t i = 0; declared->ranks && i < count; i++) {
        if (destinations[i] < 0 || destinations[i] >= setup->size)
            px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                         "destination %d is not among the ranks 0 to %d", destinations[i],
                         setup->size - 1);
        declared->ranks[declared->count++] = destinations[i];
    }
    px_ranks_tidy(declared);
}

/* Collective. Each rank sends its destinations a byte, and so learns who its sources are. */
static void find_sources(px_setup *setup, px_history *history)
{
    const px_ranks declared = history->destinations;
    for (size_t i = 0; i < declared.count; i++)
        px_setup_post(setup, declared.ranks[i], "", 1);
    const pexch_message *messages;
    const size_t n_messages = px_setup_deliver(setup, &messages);
    px_ranks *sources = &history->sources;
    sources->ranks = take_ranks(setup, n_messages + declared.count);
    for (size_t i = 0; sources->ranks && i < n_messages; i++)
        sources->ranks[sources->count++] = messages[i].rank;
    for (size_t i = 0; sources->ranks && i < declared.count; i++)
        sources->ranks[sources->count++] = declared.ranks[i];
    px_ranks_tidy(sources);
    history->neighbors_only = true;
}

pexch_status pexch_channel_create_neighbors(pexch_context *context, const char *name,
                                            const int *destinations, size_t n_destinations,
                                            pexch_channel **channel)
{
    px_setup setup;
    const bool communicates = px_setup_init(&setup, context, __func__, name);
    pexch_channel *made = new_channel(&setup, channel);
    if (communicates && made)
        declare(&setup, &made->history.destinations, destinations, n_destinations);
    if (communicates && px_setup_agree(&setup, NULL, 0) && made && px_setup_open_channel(&setup)) {
        find_sources(&setup, &made->history);
        px_setup_agree(&setup, NULL, 0);
    }
    return hand_out(&setup, made, channel);
}
