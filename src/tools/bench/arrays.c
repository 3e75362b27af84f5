/* pexch-bench transpose, shared, staggered and deposit: plans beside the best other way for the
 * same arrays. */
#include "tools/bench/deposit.h"
#include "tools/bench/elements.h"
#include "tools/bench/pencils.h"
#include "tools/bench/score.h"
#include "tools/bench/staggered.h"

typedef struct job {
    px_bench *bench;
    pexch_context *context;
    px_setup setup;
} job;

/* A command: one table, with a row for each side. */
typedef struct table {
    const px_column *columns;
    size_t most_side;
    px_sizes sides; /* the default */
    double targets[3];
    void (*time)(const job *self, size_t side, double target);
    const char *note;
} table;

/* target is the one for one node, and bytes the size of a message. */
static double target_here(const job *self, double target, size_t bytes)
{
    return self->setup == PX_ONE_NODE ? target : px_plan_over_mpi_target(self->setup, bytes);
}

static void time_transpose(const job *self, size_t side, double target)
{
    enum { ALLTOALLW, EXPERT, PEXCH, REORDERED, COUNT };
    const double reordering_limit = 2;
    px_pencils pencils = px_pencils_create(self->bench, side);
    px_updater updaters[PX_MOST_UPDATERS] = {px_pencils_alltoallw(&pencils),
                                             px_pencils_expert(&pencils)};
    updaters[PEXCH] = px_pencils_plan(&pencils, self->context, false);
    updaters[REORDERED] = px_pencils_plan(&pencils, self->context, true);
    px_halo_case work = px_pencils_case(&pencils);
    px_variant results[PX_MOST_UPDATERS];
    px_benchmark_updaters(self->bench, &work, updaters, COUNT, results);
    px_pencils_free(&pencils);

    px_sheet *sheet = &self->bench->sheet;
    target = target_here(self, target, side * side * side / 4 * sizeof(double));
    px_sheet_integer(sheet, side);
    px_score_times(sheet, results, COUNT);
    px_score_ratio(sheet, &results[EXPERT], &results[PEXCH], target);
    px_score_ratio(sheet, &results[REORDERED], &results[PEXCH], target > 0 ? reordering_limit : 0);
}

/* Times a pair of updaters, the expert's and then pexch's, and prints their row. */
static void time_pair(const job *self, const px_halo_case *work, px_updater *updaters, size_t side,
                      double target)
{
    px_variant results[PX_MOST_UPDATERS];
    px_benchmark_updaters(self->bench, work, updaters, 2, results);
    px_sheet *sheet = &self->bench->sheet;
    px_sheet_integer(sheet, side);
    px_score_times(sheet, results, 2);
    px_score_ratio(sheet, &results[0], &results[1], target);
}

static void time_shared(const job *self, size_t side, double target)
{
    px_elements mesh = px_elements_create(self->bench, side);
    px_updater updaters[PX_MOST_UPDATERS] = {px_elements_expert(&mesh),
                                             px_elements_plan(&mesh, self->context)};
    px_halo_case work = px_elements_case(&mesh);
    time_pair(self, &work, updaters, side, target_here(self, target, mesh.plane * sizeof(double)));
    px_elements_free(&mesh);
}

static void time_staggered(const job *self, size_t side, double target)
{
    px_staggered flow = px_staggered_create(self->bench, side);
    px_updater updaters[PX_MOST_UPDATERS] = {px_staggered_expert(&flow),
                                             px_staggered_plan(&flow, self->bench, self->context)};
    px_halo_case work = px_staggered_case(&flow);
    time_pair(self, &work, updaters, side,
              target_here(self, target, 2 * flow.n_end_values * sizeof(double)));
    px_staggered_free(&flow);
}

static void time_deposit(const job *self, size_t side, double target)
{
    px_deposit block = px_deposit_create(side);
    px_updater updaters[PX_MOST_UPDATERS] = {
        px_deposit_plan(&block, self->bench, self->context, false),
        px_deposit_plan(&block, self->bench, self->context, true)};
    px_halo_case work = px_deposit_case(&block);
    time_pair(self, &work, updaters, side, target);
    px_deposit_free(&block);
}

static double target_of(const table *kind, size_t side)
{
    for (size_t i = 0; i < kind->sides.count; i++)
        if (kind->sides.values[i] == side)
            return kind->targets[i];
    return 0;
}

static bool read_sides(px_bench *bench, const table *kind, size_t least, px_sizes *sides)
{
    *sides = kind->sides;
    if (!px_argument_sizes(&bench->arguments, "sides", kind->most_side, sides, &bench->problem))
        return false;
    for (size_t i = 0; i < sides->count; i++)
        if (sides->values[i] < least)
            return px_problem_set(&bench->problem, "--sides must be at least %zu here, not %zu",
                                  least, sides->values[i]);
    return true;
}

static bool run_table(px_bench *bench, const table *kind, size_t least_side)
{
    px_sizes sides;
    if (!read_sides(bench, kind, least_side, &sides))
        return px_bench_misuse(bench);
    job self = {.bench = bench, .context = px_bench_context(bench, NULL)};
    if (!self.context)
        return false;
    self.setup = px_bench_setup(bench, self.context);
    px_bench_introduce(bench, self.context);
    px_sheet_table(&bench->sheet, "sides", kind->columns);
    for (size_t i = 0; i < sides.count; i++)
        kind->time(&self, sides.values[i], target_of(kind, sides.values[i]));
    px_sheet_note(&bench->sheet, "%s", kind->note);
    pexch_context_destroy(self.context);
    return true;
}

static bool run_transpose(px_bench *bench)
{
    static const px_column columns[] = {{"side", "side", 5},
                                        {"alltoallw_us", "Alltoallw\nus", 9},
                                        {"expert_us", "expert\nus", 9},
                                        {"pexch_us", "pexch\nus", 9},
                                        {"reordered_us", "reordered\nus", 9},
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {"factor", "factor", 6},
                                        {"limit", "limit", 6},
                                        {0}};
    static const table kind = {
        .columns = columns,
        .most_side = 1024,
        .sides = {3, {24, 56, 120}},
        .targets = {1.8, 1.3, 1.3},
        .time = time_transpose,
        .note = "ratio: the expert's time over pexch's. factor: the cost of reordering the axes."};
    return run_table(bench, &kind, (size_t)px_pencils_row_size(bench->n_ranks));
}

static const px_column pair_columns[] = {
    {"side", "side", 5},   {"expert_us", "expert\nus", 8}, {"pexch_us", "pexch\nus", 8},
    {"ratio", "ratio", 6}, {"target", "target", 6},        {0}};

static bool run_shared(px_bench *bench)
{
    static const table kind = {.columns = pair_columns,
                               .most_side = 64,
                               .sides = {2, {4, 10}},
                               .targets = {1.25, 1.15},
                               .time = time_shared,
                               .note = "ratio: the expert's time over pexch's."};
    return run_table(bench, &kind, 2);
}

static bool run_staggered(px_bench *bench)
{
    static const table kind = {.columns = pair_columns,
                               .most_side = 512,
                               .sides = {1, {32}},
                               .targets = {1.5},
                               .time = time_staggered,
                               .note = "ratio: the expert's time over pexch's."};
    return run_table(bench, &kind, 2);
}

static bool run_deposit(px_bench *bench)
{
    static const px_column columns[] = {{"side", "side", 5},
                                        {"two_calls_us", "two calls\nus", 9},
                                        {"pexch_us", "combine\nus", 8},
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {0}};
    static const table kind = {
        .columns = columns,
        .most_side = 512,
        .sides = {3, {8, 32, 96}},
        .targets = {1, 1, 1},
        .time = time_deposit,
        .note = "ratio: the time of an accumulation and an update over that of a combination."};
    return run_table(bench, &kind, 2);
}

static const px_option deposit_options[] = {
    {"sides", "LIST", "cells along an edge of a rank's block (default 8,32,96)"}, {0}};
static const px_option transpose_options[] = {
    {"sides", "LIST", "cells along an edge of the whole grid (default 24,56,120)"}, {0}};
static const px_option shared_options[] = {
    {"sides", "LIST", "nodes along an edge of an element (default 4,10)"}, {0}};
static const px_option staggered_options[] = {
    {"sides", "LIST", "cells along an edge of a rank's block (default 32)"}, {0}};

const px_command px_transpose_command = {
    {"transpose", NULL, "Time transposes between pencils beside plain MPI.", transpose_options},
    run_transpose};
const px_command px_shared_command = {
    {"shared", NULL, "Time sums over the nodes that elements share beside plain MPI.",
     shared_options},
    run_shared};
const px_command px_staggered_command = {
    {"staggered", NULL, "Time the halo of five fields on a staggered grid beside plain MPI.",
     staggered_options},
    run_staggered};
const px_command px_deposit_command = {
    {"deposit", NULL, "Time a combination on a grid beside an accumulation and an update.",
     deposit_options},
    run_deposit};
