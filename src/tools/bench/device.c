/* pexch-bench device: plans on a GPU beside an expert's staged code. */
#include "tools/bench/device_arrays.h"
#include "tools/bench/score.h"

#include <stdlib.h>

enum { MOST_BLOCK = 512, MOST_SIDE = 1024, MOST_WIDTH = 16, USUAL_WIDTH = 1 };

typedef struct job {
    px_bench *bench;
    pexch_context *context;
    px_card card;
    bool has_targets;
    px_sizes blocks, fields, sides;
    int64_t width;
} job;

static pexch_field field_of(px_view view, size_t index)
{
    uint64_t address = view.address + index * view.field_step * sizeof(double);
    return (pexch_field){.data = (void *)(uintptr_t)address,
                         .type = PEXCH_DOUBLE,
                         .flags = PEXCH_FIELD_DEVICE,
                         .components = 1,
                         .length = view.field_step};
}

static pexch_plan *on_stream(const job *self, pexch_plan *plan)
{
    px_must(pexch_plan_set_stream(plan, self->card.stream));
    return plan;
}

/* Times the two, and frees them and the arrays. */
static void time_pair(const job *self, px_device_arrays *arrays, px_updater expert,
                      px_updater pexch, px_variant results[PX_MOST_UPDATERS])
{
    px_updater updaters[PX_MOST_UPDATERS] = {expert, pexch};
    px_halo_case work = px_device_case(arrays);
    px_benchmark_updaters(self->bench, &work, updaters, 2, results);
    px_device_arrays_free(arrays);
}

static void score_pair(const job *self, const px_variant *results, double target)
{
    px_score_times(&self->bench->sheet, results, 2);
    px_score_ratio(&self->bench->sheet, &results[0], &results[1], self->has_targets ? target : 0);
}

static void time_halo(const job *self, size_t side, size_t n_fields)
{
    px_cube cube = px_cube_create(self->bench, side, (size_t)self->width);
    px_device_arrays arrays = px_device_cube(&self->card, &cube, n_fields);
    pexch_field fields[PX_MOST_FIELDS];
    for (size_t i = 0; i < n_fields; i++)
        fields[i] = field_of(arrays.to, i);
    pexch_plan *plan = on_stream(self, px_cube_plan(self->bench, self->context, side, cube.width));
    px_variant results[PX_MOST_UPDATERS];
    time_pair(self, &arrays, px_device_cube_expert(&arrays, &cube),
              px_fields_updater(plan, fields, n_fields), results);
    free(cube.cells);

    px_sheet_integer(&self->bench->sheet, side);
    px_sheet_integer(&self->bench->sheet, cube.width);
    px_sheet_integer(&self->bench->sheet, n_fields);
    score_pair(self, results, side == 64 && n_fields == 5 && cube.width == USUAL_WIDTH ? 3 : 1);
}

static void time_halos(const job *self)
{
    static const px_column columns[] = {
        {"side", "block\nside", 5},   {"width", "ghost\nwidth", 5},
        {"fields", "fields", 6},      {"expert_us", "expert\nus", 9},
        {"pexch_us", "pexch\nus", 9}, {"ratio", "ratio", 6},
        {"target", "target", 6},      {0}};
    px_sheet_note(&self->bench->sheet, "\nHalos:");
    px_sheet_table(&self->bench->sheet, "halos", columns);
    for (size_t i = 0; i < self->blocks.count; i++)
        for (size_t j = 0; j < self->fields.count; j++)
            time_halo(self, self->blocks.values[i], self->fields.values[j]);
}

typedef struct transpose {
    pexch_plan *plan;
    pexch_field from, to;
} transpose;

static void run_transpose(void *state)
{
    const transpose *self = state;
    px_must(pexch_plan_forward(self->plan, &self->from, &self->to, 1, NULL));
}

static void destroy_transpose(void *state)
{
    const transpose *self = state;
    pexch_plan_destroy(self->plan);
}

static void time_transpose(const job *self, size_t side)
{
    px_pencils pencils = px_pencils_create(self->bench, side);
    px_device_arrays arrays = px_device_pencils(&self->card, &pencils);
    transpose planned = {on_stream(self, px_pencils_create_plan(&pencils, self->context, false)),
                         field_of(arrays.from, 0), field_of(arrays.to, 0)};
    px_variant results[PX_MOST_UPDATERS];
    time_pair(self, &arrays, px_device_pencils_expert(&arrays, &pencils),
              (px_updater){"pexch", run_transpose, destroy_transpose, &planned}, results);
    px_pencils_free(&pencils);

    px_sheet_integer(&self->bench->sheet, side);
    score_pair(self, results, 1);
}

static void time_transposes(const job *self)
{
    static const px_column columns[] = {
        {"side", "side", 5},   {"expert_us", "expert\nus", 9}, {"pexch_us", "pexch\nus", 9},
        {"ratio", "ratio", 6}, {"target", "target", 6},        {0}};
    px_sheet_note(&self->bench->sheet, "\nTransposes:");
    px_sheet_table(&self->bench->sheet, "transposes", columns);
    for (size_t i = 0; i < self->sides.count; i++)
        time_transpose(self, self->sides.values[i]);
}

static bool are_at_least(const px_sizes *sizes, size_t least, const char *name, px_problem *problem)
{
    for (size_t i = 0; i < sizes->count; i++)
        if (sizes->values[i] < least)
            return px_problem_set(problem, "--%s must be at least %zu here, not %zu", name, least,
                                  sizes->values[i]);
    return true;
}

/* No two faces of a block overlap, and no pencil is empty. */
static size_t least_block(const job *self)
{
    return 2 * (size_t)self->width;
}

static size_t least_side(const job *self)
{
    return (size_t)px_pencils_row_size(self->bench->n_ranks);
}

static bool read_options(job *self)
{
    const px_arguments *arguments = &self->bench->arguments;
    px_problem *problem = &self->bench->problem;
    return px_argument_sizes(arguments, "blocks", MOST_BLOCK, &self->blocks, problem) &&
           px_argument_sizes(arguments, "fields", PX_MOST_FIELDS, &self->fields, problem) &&
           px_argument_integer(arguments, "width", 1, MOST_WIDTH, &self->width, problem) &&
           px_argument_sizes(arguments, "sides", MOST_SIDE, &self->sides, problem) &&
           are_at_least(&self->blocks, least_block(self), "blocks", problem) &&
           are_at_least(&self->sides, least_side(self), "sides", problem);
}

static px_sizes raised_to(size_t least, px_sizes sizes)
{
    for (size_t i = 0; i < sizes.count; i++)
        if (sizes.values[i] < least)
            sizes.values[i] = least;
    return sizes;
}

static void choose_sizes(job *self)
{
    if (self->blocks.count > 0 || self->sides.count > 0)
        return;
    bool is_small = self->bench->quick || self->card.is_stand_in;
    self->blocks = raised_to(least_block(self),
                             is_small ? (px_sizes){2, {4, 8}} : (px_sizes){4, {32, 64, 128, 256}});
    self->sides = raised_to(least_side(self),
                            is_small ? (px_sizes){2, {8, 16}} : (px_sizes){3, {64, 128, 256}});
}

static void introduce(const job *self)
{
    px_sheet *sheet = &self->bench->sheet;
    px_bench_introduce(self->bench, self->context);
    px_sheet_text(px_sheet_fact(sheet, "gpu", "GPU"), self->card.name);
    px_sheet_integer(px_sheet_fact(sheet, "ranks_a_gpu", "Ranks a GPU"),
                     (uint64_t)self->card.most_sharers);
    if (self->card.is_stand_in)
        px_sheet_text(px_sheet_fact(sheet, "warning", "Warning"),
                      "this is a stand-in and no GPU, so the times mean nothing");
}

static bool run_on_card(job *self)
{
    self->context = px_bench_context(self->bench, NULL);
    if (!self->context)
        return false;
    self->has_targets =
        !self->card.is_stand_in && px_bench_has_defaults(self->context, "gpu_aware_mpi");
    choose_sizes(self);
    introduce(self);
    if (self->blocks.count > 0)
        time_halos(self);
    if (self->sides.count > 0)
        time_transposes(self);
    px_sheet_note(&self->bench->sheet, "ratio: the expert's time over pexch's.");
    pexch_context_destroy(self->context);
    return true;
}

static bool run(px_bench *bench)
{
    job self = {.bench = bench, .fields = {2, {1, 5}}, .width = USUAL_WIDTH};
    if (!read_options(&self))
        return px_bench_misuse(bench);
    if (!px_card_open(&self.card, bench))
        return false;
    bool ok = run_on_card(&self);
    px_card_close(&self.card);
    return ok;
}

static const px_option options[] = {
    {"blocks", "LIST", "halos: sides of periodic 3-D blocks (default 32,64,128,256)"},
    {"fields", "LIST", "their numbers of fields, up to 5 (default 1,5)"},
    {"width", "N", "their ghost width (default 1)"},
    {"sides", "LIST", "transposes: cells along an edge of the whole grid (default 64,128,256)"},
    {0}};

const px_command px_device_command = {
    {"device", NULL,
     "Time halos and transposes on a GPU beside hand-written staged code.\n"
     "With --blocks or --sides, only those parts run.",
     options},
    run};
