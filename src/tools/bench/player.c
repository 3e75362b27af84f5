#include "tools/bench/player.h"

#include "tools/bench/handles.h"

#include <stdlib.h>
#include <string.h>

static void play_on_channel(px_player *player, const px_script_round *round, pexch_channel *channel)
{
    px_play *play = &player->play;
    if (player->in_place) {
        for (size_t i = 0; i < round->n_sends; i++) {
            const pexch_message *send = &round->sends[i];
            void *space = NULL;
            px_must(pexch_reserve(channel, send->rank, send->count, &space));
            px_play_write(play, send, space);
        }
        px_must(pexch_flush(channel, NULL));
    } else {
        px_play_write_outbox(play);
        px_must(pexch_exchange(channel, round->sends, round->n_sends, 1, NULL));
    }
    const pexch_message *received = NULL;
    size_t n_received = pexch_received(channel, &received);
    for (size_t i = 0; i < n_received; i++)
        px_play_read(play, received[i].rank, received[i].data, received[i].count);
}

static void play_known_sizes(px_player *player, const px_script_round *round)
{
    px_play_write_outbox(&player->play);
    if (round->kind == PX_KIND_PLAN) {
        const pexch_field field = {.data = player->play.script->outbox,
                                   .type = PEXCH_BYTE,
                                   .components = round->entry_bytes};
        px_must(pexch_plan_update(player->plans[round->handle], &field, 1, NULL));
    } else if (round->n_sends + round->n_arrivals > 0) {
        px_must(pexch_exchange_buf(player->context, round->sends, round->n_sends, round->recvs,
                                   round->n_arrivals, 1, 0, NULL));
    }
    px_play_read_recvs(&player->play);
}

static void play_round(px_player *player)
{
    const px_script_round *round = px_play_begin_round(&player->play);
    const size_t first =
        round->kind == PX_KIND_NEIGHBORS ? player->play.script->n_handles[PX_KIND_CHANNEL] : 0;
    if (px_sizes_are_known(round))
        play_known_sizes(player, round);
    else
        play_on_channel(player, round, player->channels[first + round->handle]);
    px_play_end_round(&player->play);
}

/* No algorithm's name is part of another's. */
static void add_algorithms(pexch_stats *sum, char *list)
{
    char *rest = NULL;
    for (char *word = strtok_r(list, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
        const size_t used = strlen(sum->algorithms);
        if (!strstr(sum->algorithms, word))
            snprintf(sum->algorithms + used, sizeof sum->algorithms - used, "%s%s",
                     used > 0 ? "," : "", word);
    }
}

static void note_first_play(px_player *player)
{
    pexch_stats *sum = &player->first_play;
    for (size_t i = 0; i < player->n_channels + player->n_plans; i++) {
        pexch_stats stats;
        px_must(i < player->n_channels
                    ? pexch_channel_stats(player->channels[i], &stats)
                    : pexch_plan_stats(player->plans[i - player->n_channels], &stats));
        sum->self_messages += stats.self_messages;
        sum->self_bytes += stats.self_bytes;
        sum->shm_messages += stats.shm_messages;
        sum->shm_bytes += stats.shm_bytes;
        sum->mpi_messages += stats.mpi_messages;
        sum->mpi_bytes += stats.mpi_bytes;
        add_algorithms(sum, stats.algorithms);
    }
}

static void run(void *state, size_t repeats)
{
    px_player *player = state;
    size_t n_rounds = player->play.script->n_rounds;
    for (size_t i = 0; i < repeats * n_rounds; i++)
        play_round(player);
    /* A benchmark starts with a single repeat. */
    if (player->play.serial == n_rounds)
        note_first_play(player);
}

static void make_handles(px_player *player, const px_script *script)
{
    const size_t n_any_to_any = script->n_handles[PX_KIND_CHANNEL];
    player->n_channels = n_any_to_any + script->n_handles[PX_KIND_NEIGHBORS];
    player->n_plans = script->n_handles[PX_KIND_PLAN];
    player->channels = px_bench_allocate(player->n_channels, sizeof(pexch_channel *));
    player->plans = px_bench_allocate(player->n_plans, sizeof(pexch_plan *));
    for (size_t i = 0; i < n_any_to_any; i++)
        px_must(pexch_channel_create(player->context, player->name, &player->channels[i]));
    for (size_t i = n_any_to_any; i < player->n_channels; i++)
        player->channels[i] =
            px_make_neighbor_channel(script, i - n_any_to_any, player->context, player->name);
    for (size_t i = 0; i < player->n_plans; i++)
        player->plans[i] = px_make_plan(script, i, player->context, player->name);
}

px_variant px_player_start(px_player *player, const px_script *script, pexch_context *context,
                           bool in_place)
{
    *player = (px_player){
        .play = {.script = script, .name = player->name}, .context = context, .in_place = in_place};
    snprintf(player->name, sizeof player->name, "pexch%s", in_place ? ", in place" : "");
    make_handles(player, script);
    return (px_variant){.name = player->name, .run = run, .state = player};
}

px_variant px_player_start_with(px_player *player, const px_script *script, px_bench *bench,
                                const char *options)
{
    /* Each of these contexts would record the same traffic again, over files of the user's. */
    unsetenv("PEXCH_TRACE");
    pexch_context *context = NULL;
    px_must(pexch_context_create(bench->comm, options, &context));
    px_variant variant = px_player_start(player, script, context, false);
    player->owns_context = true;
    snprintf(player->name, sizeof player->name, "pexch, %s", options);
    return variant;
}

void px_player_end(px_player *player)
{
    for (size_t i = 0; i < player->n_channels; i++)
        pexch_channel_destroy(player->channels[i]);
    for (size_t i = 0; i < player->n_plans; i++)
        pexch_plan_destroy(player->plans[i]);
    free(player->channels);
    free(player->plans);
    if (player->owns_context)
        pexch_context_destroy(player->context);
}
