/* pexch-bench halo: plans beside the halo exchanges that solvers write by hand. */
#include "tools/bench/building.h"
#include "tools/bench/cube.h"
#include "tools/bench/scattered.h"
#include "tools/bench/score.h"

#include <stdlib.h>

enum { MOST_SIDE = 512, MOST_WIDTH = 16, MOST_GHOSTS = 1 << 24, MOST_BUILT = MOST_GHOSTS / 10 };

typedef struct halo {
    px_bench *bench;
    pexch_context *context;
    px_setup setup;
    px_sizes sides, ghosts;
    int64_t width;   /* 0 for the usual one of each side */
    int64_t n_built; /* 0 to build none */
} halo;

/* Scattered ghosts have width 0. */
static const struct {
    size_t size, width;
    double ratio;
} targets[] = {{16, 1, 4},   {32, 1, 4},    {64, 2, 2.3},   {128, 2, 2},
               {16, 0, 1.8}, {128, 0, 1.5}, {1024, 0, 1.5}, {8192, 0, 1.2}};

/* Up to this many ghosts, a forward should cost about as much as an update. */
enum { FEW_GHOSTS = 128 };
static const double forward_limit = 1.15;

static double target_of(const halo *self, size_t size, size_t width)
{
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (self->setup == PX_ONE_NODE && targets[i].size == size && targets[i].width == width)
            return targets[i].ratio;
    return 0;
}

static double mesh_target(const halo *self, size_t n_ghosts, bool is_contiguous)
{
    size_t bytes = n_ghosts * sizeof(double);
    if (self->setup != PX_ONE_NODE)
        return px_plan_over_mpi_target(self->setup, bytes);
    if (is_contiguous && bytes == (size_t)2 << 20U)
        return 0.95;
    /* With so few ghosts, the call's own cost decides, and not their layout. */
    return !is_contiguous || n_ghosts <= 16 ? target_of(self, n_ghosts, 0) : 0;
}

static size_t width_of(const halo *self, size_t side)
{
    if (self->width > 0)
        return (size_t)self->width;
    return side < 64 ? 1 : 2;
}

static void time_cube(const halo *self, size_t side)
{
    enum { PACKING, SUBARRAYS, EXPERT, PEXCH, COUNT };
    px_bench *bench = self->bench;
    px_cube cube = px_cube_create(bench, side, width_of(self, side));
    px_updater updaters[PX_MOST_UPDATERS] = {px_cube_packing(&cube), px_cube_subarrays(&cube),
                                             px_cube_expert(&cube)};
    updaters[PEXCH] =
        px_plan_updater(px_cube_plan(bench, self->context, side, cube.width), cube.cells);
    px_halo_case work = px_cube_case(&cube);
    px_variant results[PX_MOST_UPDATERS];
    size_t count = px_benchmark_updaters(bench, &work, updaters, COUNT, results);
    free(cube.cells);

    px_sheet *sheet = &bench->sheet;
    double target = target_of(self, side, cube.width);
    double expert_target = side <= 16 ? 1.05 : 1.15;
    px_sheet_integer(sheet, side);
    px_sheet_integer(sheet, cube.width);
    px_score_times(sheet, results, count);
    px_score_ratio(sheet, px_fastest(results, EXPERT), &results[PEXCH], target);
    px_score_ratio(sheet, &results[EXPERT], &results[PEXCH], target > 0 ? expert_target : 0);
}

static void time_cubes(const halo *self)
{
    static const px_column columns[] = {{"side", "block\nside", 5},
                                        {"width", "ghost\nwidth", 5},
                                        {"packing_us", "pack 26\nus", 8},
                                        {"subarrays_us", "subarrays\nus", 8},
                                        {"expert_us", "expert\nus", 8},
                                        {"pexch_us", "pexch\nus", 8},
#ifdef HAVE_PETSC
                                        {"petsc_us", "PETSc\nus", 8},
#endif
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {"expert_ratio", "over\nexpert", 6},
                                        {"expert_target", "target", 6},
                                        {0}};
    px_sheet *sheet = &self->bench->sheet;
    px_sheet_table(sheet, "blocks", columns);
    for (size_t i = 0; i < self->sides.count; i++)
        time_cube(self, self->sides.values[i]);
    px_sheet_note(sheet, "ratio: the faster of packing and subarrays, over pexch.");
}

static void time_mesh(const halo *self, size_t n_ghosts, bool is_contiguous)
{
    enum { BY_HAND, PERSISTENT, PEXCH, FORWARD, COUNT };
    px_bench *bench = self->bench;
    px_scattered mesh = px_scattered_create(bench, n_ghosts, is_contiguous);
    px_updater updaters[PX_MOST_UPDATERS] = {px_scattered_by_hand(&mesh),
                                             px_scattered_persistent(&mesh)};
    updaters[PEXCH] = px_plan_updater(px_scattered_plan(&mesh, self->context), mesh.values);
    updaters[FORWARD] = px_scattered_forward(&mesh, self->context);
    px_halo_case work = px_scattered_case(&mesh);
    px_variant results[PX_MOST_UPDATERS];
    size_t count = px_benchmark_updaters(bench, &work, updaters, COUNT, results);
    px_scattered_free(&mesh);

    px_sheet *sheet = &bench->sheet;
    const px_variant *plain = px_fastest(results, PEXCH);
    px_sheet_integer(sheet, n_ghosts);
    px_score_times(sheet, results, FORWARD);
    px_score_times(sheet, &results[COUNT], count - COUNT); /* PETSc's */
    px_score_ratio(sheet, plain, &results[PEXCH], mesh_target(self, n_ghosts, is_contiguous));
    px_score_times(sheet, &results[FORWARD], 1);
    px_score_ratio(sheet, plain, &results[FORWARD],
                   px_plan_over_mpi_target(self->setup, n_ghosts * sizeof(double)));
    px_score_ratio(sheet, &results[FORWARD], &results[PEXCH],
                   self->setup == PX_ONE_NODE && n_ghosts <= FEW_GHOSTS ? forward_limit : 0);
}

static void time_meshes(const halo *self, bool is_contiguous)
{
    static const px_column columns[] = {{"ghosts", "ghosts", 9},
                                        {"by_hand_us", "Isend, Irecv\nus", 8},
                                        {"persistent_us", "persistent\nus", 8},
                                        {"pexch_us", "pexch\nus", 8},
#ifdef HAVE_PETSC
                                        {"petsc_us", "PETSc\nus", 8},
#endif
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {"forward_us", "forward\nus", 8},
                                        {"forward_ratio", "ratio", 6},
                                        {"forward_target", "target", 6},
                                        {"factor", "factor", 6},
                                        {"limit", "limit", 5},
                                        {0}};
    const char *layout = is_contiguous ? "contiguous" : "scattered";
    px_sheet_note(&self->bench->sheet, "\nGhosts of %s entries:", layout);
    px_sheet_table(&self->bench->sheet, layout, columns);
    for (size_t i = 0; i < self->ghosts.count; i++)
        time_mesh(self, self->ghosts.values[i], is_contiguous);
}

static bool read_options(halo *self)
{
    const px_arguments *arguments = &self->bench->arguments;
    px_problem *problem = &self->bench->problem;
    if (!px_argument_sizes(arguments, "blocks", MOST_SIDE, &self->sides, problem) ||
        !px_argument_integer(arguments, "width", 1, MOST_WIDTH, &self->width, problem) ||
        !px_argument_sizes(arguments, "ghosts", MOST_GHOSTS, &self->ghosts, problem) ||
        !px_argument_integer(arguments, "building", 1, MOST_BUILT, &self->n_built, problem))
        return false;
    if (self->sides.count == 0 && self->ghosts.count == 0 && self->n_built == 0) {
        bool quick = self->bench->quick;
        self->sides = (px_sizes){quick ? 2 : 4, {16, 32, 64, 128}};
        self->ghosts = (px_sizes){quick ? 4 : 5, {16, 128, 1024, 8192, 262144}};
        self->n_built = quick ? 100 : 10000;
    }
    for (size_t i = 0; i < self->sides.count; i++)
        if ((size_t)self->width > self->sides.values[i])
            return px_problem_set(problem, "--width %d is more than the side of a block, %zu",
                                  (int)self->width, self->sides.values[i]);
    return true;
}

static bool run(px_bench *bench)
{
    halo self = {.bench = bench};
    if (!read_options(&self))
        return px_bench_misuse(bench);
    self.context = px_bench_context(bench, NULL);
    if (!self.context)
        return false;
    self.setup = px_bench_setup(bench, self.context);
    px_bench_introduce(bench, self.context);
    if (self.sides.count > 0)
        time_cubes(&self);
    if (self.ghosts.count > 0) {
        time_meshes(&self, false);
        time_meshes(&self, true);
        px_sheet_note(&bench->sheet,
                      "factor: the time of pexch's forward over that of its update.");
    }
    if (self.n_built > 0)
        px_time_building(bench, self.context, (size_t)self.n_built);
    pexch_context_destroy(self.context);
    return true;
}

static const px_option options[] = {
    {"blocks", "LIST", "sides of periodic 3-D blocks (default 16,32,64,128)"},
    {"width", "N", "their ghost width (default 1, and 2 from side 64)"},
    {"ghosts", "LIST", "numbers of ghosts, scattered and contiguous (default 16 to 262144)"},
    {"building", "N", "build each kind of plan for N and 10 N ghosts (default 10000)"},
    {0}};

const px_command px_halo_command = {
    {"halo", NULL,
     "Time halo plans beside hand-written exchanges.\n"
     "With any of --blocks, --ghosts and --building, only those parts run.",
     options},
    run};
