/* pexch-bench exchange: each rank sends one message to the next, for a list of sizes. */
#include "tools/bench/plain.h"
#include "tools/bench/player.h"

#include <math.h>
#include <stdlib.h>

#define KIB ((size_t)1 << 10U)
#define MIB ((size_t)1 << 20U)

enum { COPIED, IN_PLACE, FIRST_PLAIN, N_VARIANTS = FIRST_PLAIN + PX_PLAIN_WAYS };

typedef struct target {
    px_setup job;
    size_t least, most;
    double copied, in_place;
} target;

/* The first row that fits holds. The last of PX_ONE_NODE is for what shared memory cannot hold. */
static const target targets[] = {
    {PX_ONE_NODE, 8, 8, 6, NAN},
    {PX_ONE_NODE, 512, 512, 3, NAN},
    {PX_ONE_NODE, 4 * KIB, 4 * KIB, 1.8, NAN},
    {PX_ONE_NODE, 32 * KIB, 32 * KIB, 1.6, NAN},
    {PX_ONE_NODE, 256 * KIB, 16 * MIB, 1.1, 1.6},
    {PX_ONE_NODE, 128 * MIB, SIZE_MAX, 0.9, NAN},
    {PX_SHM_OFF, 1, 512, 1.2, NAN},
    {PX_SHM_OFF, 1, SIZE_MAX, 0.9, NAN},
    {PX_TWO_NODES, 1, 512, 1.6, NAN},
    {PX_TWO_NODES, 4 * KIB, 4 * KIB, 1.3, NAN},
    {PX_TWO_NODES, 1, 4 * MIB, 0.9, NAN},
};

static const px_column columns[] = {{"bytes", "size", 7},
                                    {"alltoall_send_us", "Alltoall,\nthen send", 9},
                                    {"alltoall_alltoallv_us", "Alltoall,\nAlltoallv", 9},
                                    {"nbx_send_us", "NBX,\nthen send", 9},
                                    {"nbx_payload_us", "NBX with\npayload", 9},
                                    {"pexch_us", "pexch", 9},
                                    {"ratio", "ratio", 5},
                                    {"target", "target", 0},
                                    {"in_place_us", "pexch\nin place", 9},
                                    {"in_place_ratio", "ratio", 5},
                                    {"in_place_target", "target", 0},
                                    {0}};

static target find_target(px_setup job, size_t bytes)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (targets[i].job == job && targets[i].least <= bytes && bytes <= targets[i].most)
            return targets[i];
    return (target){.copied = NAN, .in_place = NAN};
}

static bool make_ring(px_script *script, px_bench *bench, size_t bytes)
{
    size_t n_ranks = (size_t)bench->n_ranks;
    px_pattern ring = {.n_ranks = bench->n_ranks,
                       .n_rounds = 1,
                       .n_messages = n_ranks,
                       .n_names = 1,
                       .names = &(px_pattern_name){.kind = PX_KIND_CHANNEL},
                       .round_name = (uint32_t[]){0},
                       .round_start = (size_t[]){0, n_ranks},
                       .messages = px_bench_allocate(n_ranks, sizeof *ring.messages)};
    for (int rank = 0; rank < bench->n_ranks; rank++)
        ring.messages[rank] = (px_pattern_message){rank, (rank + 1) % bench->n_ranks, bytes};
    bool ok = px_script_make(script, bench, &ring);
    free(ring.messages);
    return ok;
}

static void print_row(px_sheet *sheet, size_t bytes, const px_variant *variants, target goal)
{
    double plain = px_fastest(variants + FIRST_PLAIN, PX_PLAIN_WAYS)->seconds;
    px_sheet_bytes(sheet, bytes);
    for (int i = FIRST_PLAIN; i < N_VARIANTS; i++)
        px_sheet_real(sheet, variants[i].seconds * 1e6, 2);
    for (int i = COPIED; i <= IN_PLACE; i++) {
        px_sheet_real(sheet, variants[i].seconds * 1e6, 2);
        px_sheet_real(sheet, plain / variants[i].seconds, 2);
        px_sheet_real(sheet, i == COPIED ? goal.copied : goal.in_place, 1);
    }
}

static bool time_size(px_bench *bench, pexch_context *context, px_setup job, size_t bytes)
{
    px_script script;
    if (!make_ring(&script, bench, bytes))
        return false;
    px_variant variants[N_VARIANTS];
    px_plain *plain = px_plain_start(bench, &script, variants + FIRST_PLAIN);
    bool ok = plain != NULL;
    if (ok) {
        px_player players[FIRST_PLAIN];
        variants[COPIED] = px_player_start(&players[COPIED], &script, context, false);
        variants[IN_PLACE] = px_player_start(&players[IN_PLACE], &script, context, true);
        px_benchmark(bench, px_format_bytes(bytes).text, variants, N_VARIANTS);
        print_row(&bench->sheet, bytes, variants, find_target(job, bytes));
        px_player_end(&players[COPIED]);
        px_player_end(&players[IN_PLACE]);
    }
    px_plain_end(plain);
    px_script_free(&script);
    return ok;
}

static bool run(px_bench *bench)
{
    px_sizes sizes = {9, {8, 64, 512, 4 * KIB, 32 * KIB, 256 * KIB, 2 * MIB, 4 * MIB, 16 * MIB}};
    if (!px_argument_sizes(&bench->arguments, "sizes", 1024 * MIB, &sizes, &bench->problem))
        return px_bench_misuse(bench);
    pexch_context *context = px_bench_context(bench, NULL);
    if (!context)
        return false;
    px_setup job = px_bench_setup(bench, context);
    px_bench_introduce(bench, context);
    px_sheet_note(&bench->sheet,
                  "\nMicroseconds to write, exchange and check a message to the next rank.\n"
                  "A ratio is the fastest plain-MPI way's time over pexch's.");
    px_sheet_table(&bench->sheet, "sizes", columns);
    bool ok = true;
    for (size_t i = 0; ok && i < sizes.count; i++)
        ok = time_size(bench, context, job, sizes.values[i]);
    pexch_context_destroy(context);
    return ok;
}

static const px_option options[] = {
    {"sizes", "LIST", "message sizes in bytes, as 8,4k,16M (default: nine, up to 16 MiB)"}, {0}};

const px_command px_exchange_command = {
    {"exchange", NULL, "Time an exchange of unknown size, for a list of sizes.", options}, run};
