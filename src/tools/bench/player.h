/* pexch as a variant that plays a script. */
#ifndef PX_TOOLS_PLAYER_H
#define PX_TOOLS_PLAYER_H

#include "tools/bench/benchmark.h"
#include "tools/bench/script.h"

typedef struct px_player {
    px_play play;
    char name[96];
    pexch_context *context;
    bool owns_context;
    /* By the index of a round's handle. The neighbour channels follow the others. */
    pexch_channel **channels;
    pexch_plan **plans;
    size_t n_channels, n_plans;
    bool in_place;          /* by pexch_reserve and pexch_flush, not pexch_exchange */
    pexch_stats first_play; /* of this rank's handles, in its first time through the script */
} px_player;

/* Collective. The player must stay where it is until it is ended. */
px_variant px_player_start(px_player *player, const px_script *script, pexch_context *context,
                           bool in_place);

/* Collective. As px_player_start, on a context of its own with the options. */
px_variant px_player_start_with(px_player *player, const px_script *script, px_bench *bench,
                                const char *options);

/* Collective. Accepts a zeroed player. */
void px_player_end(px_player *player);

#endif
