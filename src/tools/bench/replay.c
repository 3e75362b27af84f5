/* pexch-bench replay: plays a recorded pattern with pexch and with plain MPI. */
#include "tools/bench/candidates.h"
#include "tools/bench/plain.h"
#include "tools/bench/player.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { COPIED, IN_PLACE, FIRST_FORCED, MOST_PLAYERS = FIRST_FORCED + PX_MOST_CANDIDATES };

/* The variants are the players, then the plain ways. */
typedef struct lineup {
    px_player players[MOST_PLAYERS];
    px_variant variants[MOST_PLAYERS + PX_PLAIN_WAYS];
    size_t n_players, n_variants;
    px_plain *plain;
} lineup;

/* Speed targets, for the whole of a sample file on one node with default settings. */
static const struct {
    const char *file;
    bool cores_shared;
    double ratio;
} targets[] = {{"column-particles-2.pattern", false, 4.5},
               {"motorbike-meshing-2.pattern", false, 1.2},
               {"column-particles-8.pattern", true, 0.9}};

static double find_target(const px_bench *bench, const pexch_context *context)
{
    if (!px_bench_is_one_node(bench) || !px_bench_has_defaults(context, NULL) ||
        px_argument(&bench->arguments, "rounds"))
        return NAN;
    bool cores_shared = bench->n_ranks > sysconf(_SC_NPROCESSORS_ONLN);
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (strcmp(px_base_name(bench->arguments.operand), targets[i].file) == 0 &&
            cores_shared == targets[i].cores_shared)
            return targets[i].ratio;
    return NAN;
}

static bool line_up(lineup *all, px_bench *bench, pexch_context *context, const px_script *script)
{
    px_candidates forced = {0};
    if (px_argument(&bench->arguments, "algorithms") &&
        !px_candidates_add(&forced, bench, context, "algorithm", NULL))
        return px_problem_set(&bench->problem, "--algorithms needs PEXCH_ALGORITHM to be unset");
    if (forced.count > 0 && script->n_rounds_of[PX_KIND_CHANNEL] == 0)
        return px_problem_set(
            &bench->problem,
            "--algorithms needs rounds of an any-to-any channel, and there are none");
    /* Only a channel can be written in place. */
    all->n_players = px_script_has_channels(script) ? FIRST_FORCED + forced.count : 1;
    all->n_variants = all->n_players;
    if (!px_argument(&bench->arguments, "no-plain")) {
        all->plain = px_plain_start(bench, script, all->variants + all->n_players);
        if (!all->plain)
            return false;
        all->n_variants += px_plain_count_ways(script);
    }
    for (size_t i = 0; i < all->n_players; i++)
        all->variants[i] = i < FIRST_FORCED
                               ? px_player_start(&all->players[i], script, context, i == IN_PLACE)
                               : px_player_start_with(&all->players[i], script, bench,
                                                      forced.items[i - FIRST_FORCED].option);
    return true;
}

static double fastest_plain_seconds(const lineup *all)
{
    const size_t n_ways = all->n_variants - all->n_players;
    return all->plain ? px_fastest(all->variants + all->n_players, n_ways)->seconds : NAN;
}

static void print_times(px_sheet *sheet, const lineup *all, size_t n_rounds)
{
    static const px_column columns[] = {
        {"way", "way", -26},   {"total_ms", "ms in all", 10}, {"round_us", "us a round", 10},
        {"ratio", "ratio", 7}, {"batches", "batches", 0},     {0}};
    px_sheet_table(sheet, "ways", columns);
    for (size_t i = 0; i < all->n_variants; i++) {
        const px_variant *variant = &all->variants[i];
        px_sheet_text(sheet, variant->name);
        px_sheet_real(sheet, variant->seconds * 1e3, 2);
        px_sheet_real(sheet, variant->seconds * 1e6 / (double)n_rounds, 2);
        px_sheet_real(sheet, fastest_plain_seconds(all) / variant->seconds, 2);
        px_sheet_integer(sheet, variant->n_batches);
    }
}

/* Collective. */
static void print_links(px_bench *bench, const lineup *all)
{
    static const px_column columns[] = {{"way", "sent in one replay by", -26},
                                        {"self_messages", "messages\nto self", 0},
                                        {"self_bytes", NULL, 0},
                                        {"shm_messages", "by shared\nmemory", 0},
                                        {"shm_bytes", NULL, 0},
                                        {"mpi_messages", "by MPI", 8},
                                        {"mpi_bytes", NULL, 0},
                                        {"algorithms", "algorithms", -1},
                                        {0}};
    px_sheet_table(&bench->sheet, "links", columns);
    for (size_t i = 0; i < all->n_players; i++) {
        const pexch_stats *stats = &all->players[i].first_play;
        uint64_t sums[] = {stats->self_messages, stats->self_bytes,   stats->shm_messages,
                           stats->shm_bytes,     stats->mpi_messages, stats->mpi_bytes};
        int n_sums = sizeof sums / sizeof *sums;
        px_bench_combine(bench, sums, n_sums, MPI_UINT64_T, MPI_SUM);
        px_sheet_text(&bench->sheet, all->players[i].name);
        for (int k = 0; k < n_sums; k++)
            px_sheet_integer(&bench->sheet, sums[k]);
        px_sheet_text(&bench->sheet, stats->algorithms);
    }
}

static void print_verdict(px_sheet *sheet, const lineup *all, double target)
{
    double seconds = all->variants[COPIED].seconds;
    double ratio = fastest_plain_seconds(all) / seconds;
    px_sheet_real(px_sheet_fact(sheet, "ratio", NULL), ratio, 2);
    px_sheet_real(px_sheet_fact(sheet, "target", NULL), target, 1);
    px_sheet_note(sheet, "\nEvery byte arrived as it was sent.");
    if (all->plain) {
        px_short_text aside = {""};
        if (isfinite(target))
            snprintf(aside.text, sizeof aside.text, " (target %g)", target);
        px_sheet_note(sheet, "pexch is %.2f times as fast as the fastest plain-MPI way%s.", ratio,
                      aside.text);
    }
    if (all->n_players > FIRST_FORCED) {
        const px_variant *best =
            px_fastest(all->variants + FIRST_FORCED, all->n_players - FIRST_FORCED);
        px_sheet_real(px_sheet_fact(sheet, "auto_over_best", NULL), seconds / best->seconds, 2);
        px_sheet_note(sheet, "auto takes %.2f times as long as the best forced algorithm (%s).",
                      seconds / best->seconds, best->name);
    }
}

static bool replay(px_bench *bench, pexch_context *context, const px_script *script)
{
    lineup all = {0};
    if (!line_up(&all, bench, context, script))
        return false;
    px_bench_introduce(bench, context);
    px_script_describe(script, bench);
    px_benchmark(bench, "Replaying", all.variants, all.n_variants);
    print_times(&bench->sheet, &all, script->n_rounds);
    /* pexch_exchange_buf has no handle, and so no figures to read. */
    const size_t n_known = script->n_rounds_of[PX_KIND_KNOWN];
    if (n_known < script->n_rounds)
        print_links(bench, &all);
    if (n_known < script->n_rounds && n_known > 0)
        px_sheet_note(&bench->sheet, "These counts leave out the known rounds.");
    print_verdict(&bench->sheet, &all, find_target(bench, context));
    for (size_t i = 0; i < all.n_players; i++)
        px_player_end(&all.players[i]);
    px_plain_end(all.plain);
    return true;
}

static bool run(px_bench *bench)
{
    return px_script_run(bench, replay);
}

static const px_option options[] = {
    {"rounds", "N", "play only the first N rounds"},
    {"algorithms", NULL, "also time pexch under each forced algorithm"},
    {"no-plain", NULL, "leave out plain MPI, which may spin when ranks share cores"},
    {0}};

const px_command px_replay_command = {
    {"replay", "FILE", "Replay a .pattern file beside plain MPI, and check every byte.", options},
    run};
