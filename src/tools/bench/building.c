#include "tools/bench/building.h"

#include "tools/bench/cube.h"
#include "tools/bench/scattered.h"
#include "tools/bench/score.h"

#include <math.h>
#include <stdlib.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static const double growth_limit = 12;

/* One scattered halo, described in the way of each kind of plan. */
typedef struct problem {
    const px_bench *bench;
    pexch_context *context;
    pexch_plan *(*build)(const struct problem *self);
    px_scattered mesh;
    int64_t *mixed_owned_ids, *mixed_ghost_ids;
    int64_t *sent, *received;
    pexch_csr rows;
    int64_t *local_columns;
} problem;

/* Distinct ids stay distinct, and lose their order, as after repartitioning. */
static int64_t mix(int64_t id)
{
    return (int64_t)((uint64_t)id * UINT64_C(0x9E3779B97F4A7C15) % (UINT64_C(1) << 48));
}

static int64_t *new_ids(size_t count)
{
    return px_bench_allocate(count, sizeof(int64_t));
}

/* Each row has its diagonal, and the first of each run of rows also has a ghost. */
static pexch_csr make_rows(const px_scattered *mesh, int n_ranks)
{
    int64_t n_rows = (int64_t)mesh->n_owned;
    size_t n_entries = mesh->n_owned + mesh->n_ghosts;
    pexch_csr rows = {.global_rows = n_rows * n_ranks,
                      .global_columns = n_rows * n_ranks,
                      .first_row = n_rows * mesh->rank,
                      .n_rows = n_rows,
                      .row_start = new_ids(mesh->n_owned + 1),
                      .columns = new_ids(n_entries),
                      .values = px_bench_allocate(n_entries, sizeof(double))};
    int64_t k = 0;
    for (int64_t row = 0; row < n_rows; row++) {
        rows.columns[k++] = rows.first_row + row;
        if (row % PX_SCATTERED_SPACING == 0)
            rows.columns[k++] = mesh->ghost_ids[row / PX_SCATTERED_SPACING];
        rows.row_start[row + 1] = k;
    }
    return rows;
}

static problem make_problem(const px_bench *bench, pexch_context *context, size_t n_ghosts)
{
    px_scattered mesh = px_scattered_create(bench, n_ghosts, false);
    problem self = {.bench = bench,
                    .context = context,
                    .mesh = mesh,
                    .mixed_owned_ids = new_ids(mesh.n_owned),
                    .mixed_ghost_ids = new_ids(n_ghosts),
                    .sent = new_ids(n_ghosts),
                    .received = new_ids(n_ghosts),
                    .rows = make_rows(&mesh, bench->n_ranks),
                    .local_columns = new_ids(mesh.n_owned + n_ghosts)};
    for (size_t i = 0; i < mesh.n_owned; i++)
        self.mixed_owned_ids[i] = mix(self.rows.first_row + (int64_t)i);
    for (size_t i = 0; i < n_ghosts; i++) {
        self.mixed_ghost_ids[i] = mix(mesh.ghost_ids[i]);
        self.sent[i] = mesh.shared[i];
        self.received[i] = (int64_t)(mesh.n_owned + i);
    }
    return self;
}

static void free_problem(problem *self)
{
    px_scattered_free(&self->mesh);
    free(self->mixed_owned_ids);
    free(self->mixed_ghost_ids);
    free(self->sent);
    free(self->received);
    free(self->rows.row_start);
    free(self->rows.columns);
    free(self->rows.values);
    free(self->local_columns);
}

/* A cube whose six faces have about as many cells as the mesh has ghosts. */
static pexch_plan *build_grid(const problem *self)
{
    size_t side = (size_t)ceil(sqrt((double)self->mesh.n_ghosts / 6));
    return px_cube_plan(self->bench, self->context, side, 1);
}

static pexch_plan *build_ghosts(const problem *self)
{
    return px_scattered_plan(&self->mesh, self->context);
}

static pexch_plan *build_ids(const problem *self)
{
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_ids(self->context, "ids", self->mixed_owned_ids, self->mesh.n_owned,
                                  self->mixed_ghost_ids, self->mesh.n_ghosts, &plan));
    return plan;
}

static pexch_plan *build_lists(const problem *self)
{
    const px_scattered *mesh = &self->mesh;
    pexch_index_list send = {mesh->reader, self->sent, NULL, mesh->n_ghosts};
    pexch_index_list recv = {mesh->owner, self->received, NULL, mesh->n_ghosts};
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_lists(self->context, "lists", &send, 1, &recv, 1, &plan));
    return plan;
}

static pexch_plan *build_csr(const problem *self)
{
    size_t n_ghosts = 0;
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_csr(self->context, "csr", &self->rows, self->local_columns, &n_ghosts,
                                  &plan));
    return plan;
}

static const struct {
    const char *name;
    pexch_plan *(*build)(const problem *self);
} kinds[] = {{"grid", build_grid},
             {"ghosts", build_ghosts},
             {"ids", build_ids},
             {"lists", build_lists},
             {"csr", build_csr}};

static void build_repeatedly(void *state, size_t repeats)
{
    const problem *self = state;
    for (size_t i = 0; i < repeats; i++)
        pexch_plan_destroy(self->build(self));
}

void px_time_building(px_bench *bench, pexch_context *context, size_t n_ghosts)
{
    static const px_column columns[] = {{"plan", "plan", -6},
                                        {"ghosts", "ghosts", 7},
                                        {"build_us", "to build\nus", 10},
                                        {"tenfold_us", "ten times\nthe ghosts", 10},
                                        {"factor", "factor", 6},
                                        {"limit", "limit", 6},
                                        {0}};
    px_sheet *sheet = &bench->sheet;
#ifdef __GLIBC__
    /* Both sizes reuse their pages. Left to adapt, malloc lets only the smaller do so, and the
     * factor would be that of page faults. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
#endif
    problem few = make_problem(bench, context, n_ghosts);
    problem many = make_problem(bench, context, 10 * n_ghosts);
    px_sheet_table(sheet, "building", columns);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        few.build = many.build = kinds[i].build;
        px_variant results[] = {{.run = build_repeatedly, .state = &few},
                                {.run = build_repeatedly, .state = &many}};
        px_benchmark(bench, kinds[i].name, results, 2);
        px_sheet_text(sheet, kinds[i].name);
        px_sheet_integer(sheet, n_ghosts);
        px_score_times(sheet, results, 2);
        px_score_ratio(sheet, &results[1], &results[0], growth_limit);
    }
    free_problem(&few);
    free_problem(&many);
}
