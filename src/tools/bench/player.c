#include "tools/bench/player.h"

#include <stdlib.h>

static void play_round(px_player *player)
{
    px_play *play = &player->play;
    const px_script_round *round = px_play_begin_round(play);
    if (player->in_place) {
        for (size_t i = 0; i < round->n_sends; i++) {
            const pexch_message *send = &round->sends[i];
            void *space = NULL;
            px_must(pexch_reserve(player->channel, send->rank, send->count, &space));
            px_play_write(play, send, space);
        }
        px_must(pexch_flush(player->channel, NULL));
    } else {
        px_play_write_outbox(play);
        px_must(pexch_exchange(player->channel, round->sends, round->n_sends, 1, NULL));
    }
    const pexch_message *received = NULL;
    size_t n_received = pexch_received(player->channel, &received);
    for (size_t i = 0; i < n_received; i++)
        px_play_read(play, received[i].rank, received[i].data, received[i].count);
    px_play_end_round(play);
}

static void run(void *state, size_t repeats)
{
    px_player *player = state;
    size_t n_rounds = player->play.script->n_rounds;
    for (size_t i = 0; i < repeats * n_rounds; i++)
        play_round(player);
    /* A benchmark starts with a single repeat. */
    if (player->play.serial == n_rounds)
        px_must(pexch_channel_stats(player->channel, &player->first_play));
}

px_variant px_player_start(px_player *player, const px_script *script, pexch_context *context,
                           bool in_place)
{
    *player = (px_player){.play = {.script = script, .name = player->name}, .in_place = in_place};
    snprintf(player->name, sizeof player->name, "pexch%s", in_place ? ", in place" : "");
    px_must(pexch_channel_create(context, player->name, &player->channel));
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
    player->own_context = context;
    snprintf(player->name, sizeof player->name, "pexch, %s", options);
    return variant;
}

void px_player_end(px_player *player)
{
    pexch_channel_destroy(player->channel);
    pexch_context_destroy(player->own_context);
}
