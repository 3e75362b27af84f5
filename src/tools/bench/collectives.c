/* pexch-bench collectives: each collective beside MPI's, over a range of sizes. */
#include "tools/bench/collective_rounds.h"
#include "tools/bench/exact_sum.h"
#include "tools/bench/score.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

static const char exact_sum_name[] = "sum_exact";
static const char all_names[] = "allreduce, reduce, bcast, gather, allgather, scatter or sum_exact";
static const double least_target = 0.9, one_sum_target = 0.95;

typedef struct entrant {
    px_round *round;
    const char *collective, *name;
    bool (*play)(px_round *round);
} entrant;

/* The root moves on in each round. A fixed one would run ahead of the other ranks, and the time
 * would be that of a stream of calls, which a solver that needs each result never sees. */
static void play_rounds(void *state, size_t repeats)
{
    const entrant *self = state;
    px_round *round = self->round;
    for (size_t i = 0; i < repeats; i++) {
        round->stamp++;
        round->root = round->root + 1 < round->n_ranks ? round->root + 1 : 0;
        if (!self->play(round))
            px_bench_abort("%s of %zu doubles by %s gave a wrong result", self->collective,
                           round->count, self->name);
    }
}

static double target_of(const px_bench *bench, const px_round *round,
                        const px_collective *collective)
{
    size_t bytes = round->count * sizeof(double);
    px_setup setup = px_bench_setup(bench, round->context);
    if ((setup != PX_ONE_NODE && setup != PX_SHM_OFF) || bytes > 16 * MIB)
        return 0;
    if (setup == PX_SHM_OFF && strcmp(collective->name, "allreduce") == 0)
        return round->count == 1 ? one_sum_target : px_shm_off_target(bytes);
    if (setup == PX_SHM_OFF)
        return bytes >= 32 * KIB ? least_target : 0;
    return bytes == collective->showcase_bytes ? collective->showcase_target : least_target;
}

static void measure_and_print(px_bench *bench, px_round *round, const px_collective *collective)
{
    size_t bytes = round->count * sizeof(double);
    char title[64];
    snprintf(title, sizeof title, "%s of %s", collective->name, px_format_bytes(bytes).text);
    entrant by_mpi = {round, collective->name, "MPI", collective->by_mpi};
    entrant by_pexch = {round, collective->name, "pexch", collective->by_pexch};
    px_variant results[] = {{.run = play_rounds, .state = &by_mpi},
                            {.run = play_rounds, .state = &by_pexch}};
    px_benchmark(bench, title, results, 2);
    px_sheet_text(&bench->sheet, collective->name);
    px_sheet_bytes(&bench->sheet, bytes);
    px_score_times(&bench->sheet, results, 2);
    px_score_ratio(&bench->sheet, &results[0], &results[1], target_of(bench, round, collective));
}

static void time_collective(px_bench *bench, pexch_context *context,
                            const px_collective *collective, size_t count)
{
    size_t n_ranks = (size_t)bench->n_ranks;
    px_round round = {.comm = bench->comm,
                      .rank = bench->rank,
                      .n_ranks = bench->n_ranks,
                      .context = context,
                      .count = count,
                      .own = px_bench_allocate(count, sizeof(double)),
                      .all = px_bench_allocate(count * n_ranks, sizeof(double)),
                      .counts = px_bench_allocate(n_ranks, sizeof(int)),
                      .starts = px_bench_allocate(n_ranks, sizeof(int)),
                      .sends = px_bench_allocate(n_ranks, sizeof(pexch_message))};
    px_must(pexch_channel_create(context, collective->name, &round.channel));
    measure_and_print(bench, &round, collective);
    pexch_channel_destroy(round.channel);
    free(round.own);
    free(round.all);
    free(round.counts);
    free(round.starts);
    free(round.sends);
}

static bool is_chosen(const px_bench *bench, const char *name)
{
    const char *only = px_argument(&bench->arguments, "only");
    return !only || strcasecmp(only, name) == 0;
}

static bool is_any_chosen(const px_bench *bench)
{
    for (const px_collective *collective = px_collectives; collective->name; collective++)
        if (is_chosen(bench, collective->name))
            return true;
    return false;
}

static void time_collectives(px_bench *bench, pexch_context *context, const px_sizes *sizes)
{
    static const px_column columns[] = {{"collective", "collective", -10},
                                        {"bytes", "size\na rank", 8},
                                        {"mpi_us", "MPI\nus", 10},
                                        {"pexch_us", "pexch\nus", 10},
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {0}};
    px_sheet_table(&bench->sheet, "collectives", columns);
    for (const px_collective *collective = px_collectives; collective->name; collective++)
        for (size_t i = 0; i < sizes->count && is_chosen(bench, collective->name); i++)
            time_collective(bench, context, collective,
                            (sizes->values[i] + sizeof(double) - 1) / sizeof(double));
}

static bool read_options(px_bench *bench, px_sizes *sizes)
{
    static const px_sizes usual = {7, {8, 512, 4 * KIB, 32 * KIB, 256 * KIB, 2 * MIB, 16 * MIB}};
    static const px_sizes few = {3, {8, 512, 32 * KIB}};
    /* Every rank holds the data of all, which MPI counts in an int. */
    size_t most = (size_t)(INT_MAX / bench->n_ranks);
    *sizes = bench->quick ? few : usual;
    while (sizes->count > 1 && sizes->values[sizes->count - 1] > most)
        sizes->count--;
    if (!is_any_chosen(bench) && !is_chosen(bench, exact_sum_name))
        return px_problem_set(&bench->problem, "--only must be %s, not \"%s\"", all_names,
                              px_argument(&bench->arguments, "only"));
    return px_argument_sizes(&bench->arguments, "sizes", most, sizes, &bench->problem);
}

static bool run(px_bench *bench)
{
    px_sizes sizes;
    if (!read_options(bench, &sizes))
        return px_bench_misuse(bench);
    pexch_context *context = px_bench_context(bench, NULL);
    if (!context)
        return false;
    px_bench_introduce(bench, context);
    if (is_any_chosen(bench))
        time_collectives(bench, context, &sizes);
    if (is_chosen(bench, exact_sum_name))
        px_time_exact_sum(bench, context);
    pexch_context_destroy(context);
    return true;
}

static const px_option options[] = {
    {"sizes", "LIST", "bytes a rank, rounded up to doubles (default 8 B to 16 MiB)"},
    {"only", "NAME", all_names},
    {0}};

const px_command px_collectives_command = {
    {"collectives", NULL,
     "Time the collectives and the exact sum beside MPI's.\n"
     "Where only the sender knows the size, MPI sends the length and then the data.",
     options},
    run};
