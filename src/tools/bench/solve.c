/* pexch-bench solve: a whole solve by conjugate gradients, on pexch and on plain MPI. */
#include "tools/bench/cg.h"
#include "tools/bench/definite.h"
#include "tools/bench/score.h"
#include "tools/common/matrix_market.h"

#include <limits.h>

enum { PLAIN, PLAIN_OVERLAPPED, PEXCH, PEXCH_OVERLAPPED, N_WAYS };
enum { MOST_ITERATIONS = 20000 };
static const double error_allowed = 1e-3;

typedef struct job {
    px_bench *bench;
    pexch_context *context;
    const char *file;
    pexch_csr whole; /* on rank 0, as is its kind */
    px_matrix_kind kind;
} job;

/* What is printed for one size of the matrix. */
typedef struct report {
    size_t rows_a_rank, n_iterations;
    uint64_t most_ghosts;
    double error;
    px_variant times[N_WAYS];
} report;

/* ---- The solver's communication on pexch ---- */

typedef struct planned {
    pexch_context *context;
    pexch_plan *plan;
    pexch_field direction;
    pexch_request *request;
} planned;

static void whole_halo(void *state)
{
    planned *self = state;
    px_must(pexch_plan_update(self->plan, &self->direction, 1, NULL));
}

static void start_halo(void *state)
{
    planned *self = state;
    px_must(pexch_plan_update(self->plan, &self->direction, 1, &self->request));
}

static void finish_halo(void *state)
{
    planned *self = state;
    px_must(pexch_wait(&self->request));
}

static double sum(void *state, double own)
{
    const planned *self = state;
    double total = 0;
    px_must(pexch_allreduce(self->context, &own, &total, 1, PEXCH_DOUBLE, PEXCH_SUM, NULL));
    return total;
}

/* ---- Checking and timing ---- */

static px_cg_outcome solve_fully(const job *self, const px_cg *cg, const px_cg_way *way)
{
    px_cg_outcome outcome = px_cg_solve(cg, way, MOST_ITERATIONS);
    px_bench_combine(self->bench, &outcome.error, 1, MPI_DOUBLE, MPI_MAX);
    return outcome;
}

/* What plain MPI cannot solve is the matrix's fault. */
static bool check_solvable(const job *self, const px_cg_outcome *plain)
{
    px_problem *problem = &self->bench->problem;
    if (plain->end == PX_CG_INDEFINITE)
        return px_problem_set(problem, "%s: the matrix is not definite, as iteration %zu shows",
                              self->file, plain->n_iterations);
    if (plain->end == PX_CG_STOPPED)
        return px_problem_set(problem, "%s: the solve has not converged after %zu iterations",
                              self->file, plain->n_iterations);
    if (plain->error > error_allowed)
        return px_problem_set(problem,
                              "%s: the matrix is singular, or nearly so: the solve converges, but "
                              "misses the known solution by %.2g",
                              self->file, plain->error);
    return true;
}

/* A sum of two terms has the same bits in any order. With more ranks pexch and MPI may round
 * differently, and so converge a little apart. Returns the count at which the first does. */
static size_t common_iterations(const job *self, const px_cg_outcome *plain,
                                const px_cg_outcome *pexch)
{
    bool is_sooner = pexch->n_iterations < plain->n_iterations;
    size_t fewer = is_sooner ? pexch->n_iterations : plain->n_iterations;
    size_t more = is_sooner ? plain->n_iterations : pexch->n_iterations;
    size_t slack = self->bench->n_ranks <= 2 ? 0 : 2 + fewer / 10;
    if (pexch->end != PX_CG_CONVERGED || more - fewer > slack)
        px_bench_abort("plain MPI converges in %zu iterations, but pexch ends after %zu",
                       plain->n_iterations, pexch->n_iterations);
    return fewer;
}

typedef struct runner {
    const px_cg *cg;
    const px_cg_way *way;
    size_t n_iterations;
} runner;

static void run_solves(void *state, size_t repeats)
{
    const runner *self = state;
    for (size_t i = 0; i < repeats; i++) {
        px_cg_outcome outcome = px_cg_solve(self->cg, self->way, self->n_iterations);
        /* With a margin for the way that is stopped just short of converging. */
        if (outcome.n_iterations != self->n_iterations || outcome.error > 10 * error_allowed)
            px_bench_abort("%s misses the known solution by %.2g, after %zu of %zu iterations",
                           self->way->name, outcome.error, outcome.n_iterations,
                           self->n_iterations);
    }
}

static bool time_ways(const job *self, const px_cg *cg, const px_cg_way *ways, report *result)
{
    px_cg_outcome plain = solve_fully(self, cg, &ways[PLAIN]);
    if (!check_solvable(self, &plain))
        return false;
    px_cg_outcome pexch = solve_fully(self, cg, &ways[PEXCH]);
    result->n_iterations = common_iterations(self, &plain, &pexch);
    result->error = pexch.error;
    runner runners[N_WAYS];
    for (size_t i = 0; i < N_WAYS; i++) {
        runners[i] = (runner){cg, &ways[i], result->n_iterations};
        result->times[i] = (px_variant){.run = run_solves, .state = &runners[i]};
    }
    px_benchmark(self->bench, "solves", result->times, N_WAYS);
    return true;
}

static px_cg scatter(const job *self, int64_t n_rows)
{
    pexch_csr resized = {0};
    pexch_csr part = {0};
    if (self->bench->rank == 0)
        resized = px_definite_resize(&self->whole, n_rows);
    px_must(pexch_csr_scatter(self->context, 0, &resized, &part));
    px_matrix_free(&resized);
    px_cg cg = px_cg_create(&part);
    pexch_csr_free(&part);
    return cg;
}

static bool time_size(const job *self, int64_t n_rows, report *result)
{
    px_cg cg = scatter(self, n_rows);
    result->rows_a_rank = (size_t)((n_rows + self->bench->n_ranks - 1) / self->bench->n_ranks);
    result->most_ghosts = cg.n_ghosts;
    px_bench_combine(self->bench, &result->most_ghosts, 1, MPI_UINT64_T, MPI_MAX);

    px_cg_plain *plain = px_cg_plain_create(self->bench, &cg);
    planned ours = {.context = self->context,
                    .direction = {.data = cg.direction, .type = PEXCH_DOUBLE, .components = 1}};
    px_must(pexch_plan_create_ghosts(self->context, "solve", cg.n_rows, cg.ghost_ids, cg.n_ghosts,
                                     &ours.plan));
    const px_cg_way ways[N_WAYS] = {px_cg_plain_way(plain, false),
                                    px_cg_plain_way(plain, true),
                                    {"pexch", whole_halo, NULL, sum, &ours},
                                    {"pexch with overlap", start_halo, finish_halo, sum, &ours}};
    bool ok = time_ways(self, &cg, ways, result);
    pexch_plan_destroy(ours.plan);
    px_cg_plain_destroy(plain);
    px_cg_free(&cg);
    return ok;
}

/* ---- The command ---- */

static double target_of(px_setup setup, size_t rows_a_rank)
{
    if (rows_a_rank < 400 || rows_a_rank > 600)
        return 0;
    return setup == PX_ONE_NODE ? 1.2 : setup == PX_SHM_OFF ? 0.97 : 0;
}

static void print_reports(const job *self, const report *results, size_t count)
{
    static const char *const kinds[] = {[PX_POSITIVE] = "positive definite",
                                        [PX_NEGATIVE] = "negative definite",
                                        [PX_GRAPH] = "the shifted Laplacian of a graph"};
    static const px_column columns[] = {{"rows_a_rank", "rows\na rank", 8},
                                        {"ghosts", "ghosts", 6},
                                        {"iterations", "iterations", 0},
                                        {"error", NULL, 0},
                                        {"mpi_us", "MPI\nus", 10},
                                        {"mpi_overlapped_us", "overlapped\nus", 10},
                                        {"pexch_us", "pexch\nus", 10},
                                        {"pexch_overlapped_us", "overlapped\nus", 10},
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {0}};
    px_setup setup = px_bench_setup(self->bench, self->context);
    px_sheet *sheet = &self->bench->sheet;
    px_bench_introduce(self->bench, self->context);
    px_sheet_text(px_sheet_fact(sheet, "file", "File"), self->bench->arguments.operand);
    px_sheet_text(px_sheet_fact(sheet, "matrix", "Matrix"), kinds[self->kind]);
    px_sheet_table(sheet, "solves", columns);
    for (const report *result = results; result < results + count; result++) {
        px_sheet_integer(sheet, result->rows_a_rank);
        px_sheet_integer(sheet, result->most_ghosts);
        px_sheet_integer(sheet, result->n_iterations);
        px_sheet_real(sheet, result->error, 0);
        px_score_times(sheet, result->times, N_WAYS);
        px_score_ratio(sheet, px_fastest(&result->times[PLAIN], 2),
                       px_fastest(&result->times[PEXCH], 2), target_of(setup, result->rows_a_rank));
    }
    px_sheet_note(sheet, "Every solve took the same iterations, and found the known solution.\n"
                         "ratio: plain MPI's faster way over pexch's faster way.");
}

static bool read_matrix(job *self)
{
    px_problem *problem = &self->bench->problem;
    px_lines lines;
    bool ok = px_lines_open(&lines, self->bench->arguments.operand, problem) &&
              px_matrix_read(&self->whole, &lines);
    px_lines_close(&lines);
    self->file = lines.name;
    if (ok && self->whole.global_rows > INT_MAX)
        return px_problem_set(problem, "%s: a solve takes at most %d rows", self->file, INT_MAX);
    return ok && px_definite_prepare(&self->whole, &self->kind, self->file, problem);
}

/* Nothing is printed until every size is known to be solvable. */
static bool time_sizes(const job *self, const px_sizes *rows_a_rank)
{
    int64_t n_rows = self->whole.global_rows;
    px_bench_share(self->bench, &n_rows, sizeof n_rows);
    report results[PX_MOST_SIZES];
    size_t count = rows_a_rank->count > 0 ? rows_a_rank->count : 1;
    for (size_t i = 0; i < count; i++) {
        if (rows_a_rank->count > 0)
            n_rows = (int64_t)rows_a_rank->values[i] * self->bench->n_ranks;
        if (!time_size(self, n_rows, &results[i]))
            return false;
    }
    print_reports(self, results, count);
    return true;
}

static bool run(px_bench *bench)
{
    px_sizes rows_a_rank = {0};
    if (!px_argument_sizes(&bench->arguments, "rows", (size_t)(INT_MAX / bench->n_ranks),
                           &rows_a_rank, &bench->problem))
        return px_bench_misuse(bench);
    job self = {
        .bench = bench, .context = px_bench_context(bench, NULL), .file = bench->arguments.operand};
    bool ok = self.context && px_bench_all(bench, bench->rank != 0 || read_matrix(&self)) &&
              time_sizes(&self, &rows_a_rank);
    px_matrix_free(&self.whole);
    pexch_context_destroy(self.context);
    return ok;
}

static const px_option options[] = {
    {"rows", "LIST", "rows a rank: cut the matrix short, or repeat it (default: as it is)"}, {0}};

const px_command px_solve_command = {
    {"solve", "FILE",
     "Time a whole conjugate-gradient solve beside plain MPI.\n"
     "FILE is a Matrix Market coordinate file, or - for standard input.\n"
     "It holds a symmetric definite matrix, or the pattern of a mesh.",
     options},
    run};
