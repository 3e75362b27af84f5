/* pexch-bench spmv: the product y = A x of a matrix from a file, split by rows.
 *
 * A row's entries are added in the same order wherever it lives, and the sum over y is exact, so
 * the checksum is the same on any number of ranks. */
#include "tools/bench/changes.h"
#include "tools/bench/score.h"
#include "tools/common/matrix_market.h"

#include <stdlib.h>

typedef struct product {
    pexch_csr part;
    int64_t *local_columns;
    pexch_plan *plan;
    int64_t first_column;
    size_t n_owned, n_ghosts; /* in x */
    size_t *rows;             /* those that need no ghost, then those that do */
    size_t n_inner;
    double *x, *y;
    pexch_field field;
    double shift; /* x[i] is i + 1 + shift, so that each round has new values to move */
} product;

static bool needs_ghosts(const product *self, size_t row)
{
    for (int64_t k = self->part.row_start[row]; k < self->part.row_start[row + 1]; k++)
        if ((size_t)self->local_columns[k] >= self->n_owned)
            return true;
    return false;
}

static void order_rows(product *self)
{
    size_t n_rows = (size_t)self->part.n_rows;
    for (size_t row = 0; row < n_rows; row++)
        if (!needs_ghosts(self, row))
            self->rows[self->n_inner++] = row;
    for (size_t row = 0, next = self->n_inner; row < n_rows; row++)
        if (needs_ghosts(self, row))
            self->rows[next++] = row;
}

static void prepare(product *self, const px_bench *bench, pexch_context *context)
{
    const pexch_csr *part = &self->part;
    size_t n_rows = (size_t)part->n_rows;
    self->first_column = pexch_csr_first_row(part->global_columns, bench->n_ranks, bench->rank);
    int64_t end = pexch_csr_first_row(part->global_columns, bench->n_ranks, bench->rank + 1);
    self->n_owned = (size_t)(end - self->first_column);
    self->local_columns = px_bench_allocate((size_t)part->row_start[n_rows], sizeof(int64_t));
    px_must(pexch_plan_create_csr(context, "spmv", part, self->local_columns, &self->n_ghosts,
                                  &self->plan));
    self->x = px_bench_allocate(self->n_owned + self->n_ghosts, sizeof *self->x);
    self->y = px_bench_allocate(n_rows, sizeof *self->y);
    self->rows = px_bench_allocate(n_rows, sizeof *self->rows);
    self->field = (pexch_field){.data = self->x, .type = PEXCH_DOUBLE, .components = 1};
    order_rows(self);
}

static void release(product *self)
{
    pexch_plan_destroy(self->plan);
    pexch_csr_free(&self->part);
    free(self->local_columns);
    free(self->rows);
    free(self->x);
    free(self->y);
}

static void write_x(product *self, double shift)
{
    self->shift = shift;
    double first = (double)self->first_column + 1 + shift;
    for (int64_t i = 0; i < (int64_t)self->n_owned; i++)
        self->x[i] = first + (double)i;
}

static void multiply_rows(const product *self, size_t first, size_t end)
{
    const pexch_csr *part = &self->part;
    for (size_t i = first; i < end; i++) {
        size_t row = self->rows[i];
        double sum = 0;
        for (int64_t k = part->row_start[row]; k < part->row_start[row + 1]; k++)
            sum += part->values[k] * self->x[self->local_columns[k]];
        self->y[row] = sum;
    }
}

static void multiply_overlapped(const product *self)
{
    pexch_request *request = NULL;
    px_must(pexch_plan_update(self->plan, &self->field, 1, &request));
    multiply_rows(self, 0, self->n_inner);
    px_must(pexch_wait(&request));
    multiply_rows(self, self->n_inner, (size_t)self->part.n_rows);
}

/* The rows that need ghosts must have found them. */
static void verify_ghosts(const product *self)
{
    const pexch_csr *part = &self->part;
    for (size_t i = self->n_inner; i < (size_t)part->n_rows; i++)
        for (int64_t k = part->row_start[self->rows[i]]; k < part->row_start[self->rows[i] + 1];
             k++)
            if (self->x[self->local_columns[k]] != (double)part->columns[k] + 1 + self->shift)
                px_bench_abort("the halo left a wrong value for column %lld",
                               (long long)part->columns[k] + 1);
}

static void run_overlapped(void *state, size_t repeats)
{
    product *self = state;
    for (size_t i = 0; i < repeats; i++) {
        write_x(self, self->shift + 1);
        multiply_overlapped(self);
    }
    verify_ghosts(self);
}

static void run_halo_first(void *state, size_t repeats)
{
    product *self = state;
    for (size_t i = 0; i < repeats; i++) {
        write_x(self, self->shift + 1);
        px_must(pexch_plan_update(self->plan, &self->field, 1, NULL));
        multiply_rows(self, 0, (size_t)self->part.n_rows);
    }
    verify_ghosts(self);
}

/* What perfect overlap would cost. The ghosts are stale, so there is nothing to verify. */
static void run_without_halo(void *state, size_t repeats)
{
    product *self = state;
    for (size_t i = 0; i < repeats; i++) {
        write_x(self, self->shift + 1);
        multiply_rows(self, 0, (size_t)self->part.n_rows);
    }
}

static void time_products(product *self, px_bench *bench)
{
    static const px_column columns[] = {{"rows", "rows", 9},
                                        {"columns", "columns", 9},
                                        {"entries", "entries", 10},
                                        {"ghosts", "ghosts", 8},
                                        {"overlapped_us", "overlapped\nus", 10},
                                        {"halo_first_us", "halo first\nus", 10},
                                        {"no_halo_us", "no halo\nus", 10},
                                        {0}};
    px_variant results[] = {{.run = run_overlapped, .state = self},
                            {.run = run_halo_first, .state = self},
                            {.run = run_without_halo, .state = self}};
    px_benchmark(bench, "products", results, 3);
    uint64_t totals[] = {(uint64_t)self->part.row_start[self->part.n_rows], self->n_ghosts};
    px_bench_combine(bench, totals, 2, MPI_UINT64_T, MPI_SUM);
    px_sheet *sheet = &bench->sheet;
    px_sheet_table(sheet, "products", columns);
    px_sheet_integer(sheet, (uint64_t)self->part.global_rows);
    px_sheet_integer(sheet, (uint64_t)self->part.global_columns);
    px_sheet_integer(sheet, totals[0]);
    px_sheet_integer(sheet, totals[1]);
    px_score_times(sheet, results, 3);
}

static void print_checksum(product *self, px_sheet *sheet, pexch_context *context)
{
    write_x(self, 0);
    multiply_overlapped(self);
    verify_ghosts(self);
    double checksum = 0;
    px_must(pexch_sum_exact(context, self->y, (size_t)self->part.n_rows, 1, &checksum, NULL));
    px_sheet_note(sheet, "\nchecksum %.17g", checksum);
    px_sheet_real(px_sheet_fact(sheet, "checksum", NULL), checksum, 0);
}

static bool read_whole(px_bench *bench, pexch_csr *whole)
{
    px_lines lines;
    bool ok = px_lines_open(&lines, bench->arguments.operand, &bench->problem) &&
              px_matrix_read(whole, &lines);
    px_lines_close(&lines);
    if (ok && px_argument(&bench->arguments, "changes") &&
        whole->global_rows != whole->global_columns)
        return px_problem_set(&bench->problem, "%s: --changes needs a square matrix", lines.name);
    return ok;
}

/* Rank 0 reads the file, and every rank learns what is wrong with it. */
static bool load(px_bench *bench, pexch_context *context, pexch_csr *part)
{
    pexch_csr whole = {0};
    bool ok = px_bench_all(bench, bench->rank != 0 || read_whole(bench, &whole));
    if (ok)
        px_must(pexch_csr_scatter(context, 0, &whole, part));
    else
        px_bench_share(bench, &bench->problem, sizeof bench->problem);
    px_matrix_free(&whole);
    return ok;
}

static bool run(px_bench *bench)
{
    pexch_context *context = px_bench_context(bench, NULL);
    product self = {0};
    bool ok = context && load(bench, context, &self.part);
    if (ok) {
        px_bench_introduce(bench, context);
        px_sheet_text(px_sheet_fact(&bench->sheet, "file", "File"), bench->arguments.operand);
        prepare(&self, bench, context);
        time_products(&self, bench);
        print_checksum(&self, &bench->sheet, context);
        if (px_argument(&bench->arguments, "changes"))
            px_report_changes(bench, context, &self.part);
    }
    release(&self);
    pexch_context_destroy(context);
    return ok;
}

static const px_option options[] = {
    {"changes", NULL, "also count the bytes that pexch_allgather_changes saves"}, {0}};

const px_command px_spmv_command = {
    {"spmv", "FILE",
     "Time sparse matrix-vector products with the halo overlapped.\n"
     "FILE is a Matrix Market coordinate file, or - for standard input.\n"
     "The checksum is the sum of A x for x[i] = i + 1, on any number of ranks.",
     options},
    run};
