#include "tools/bench/definite.h"

#include "tools/bench/bench.h"
#include "tools/common/matrix_market.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* A Laplacian alone is singular. With this on its diagonal it is an implicit step of diffusion,
 * which takes about as many iterations on a mesh of any size. */
static const double laplacian_shift = 0.125;
/* Of the scaled matrix. A program that assembles both triangles may round them differently. */
static const double asymmetry_allowed = 1e-12;

static pexch_csr create_square(int64_t n_rows, int64_t most_entries)
{
    return (pexch_csr){.global_rows = n_rows,
                       .global_columns = n_rows,
                       .n_rows = n_rows,
                       .row_start = px_bench_allocate((size_t)n_rows + 1, sizeof(int64_t)),
                       .columns = px_bench_allocate((size_t)most_entries, sizeof(int64_t)),
                       .values = px_bench_allocate((size_t)most_entries, sizeof(double))};
}

/* Rows are filled in order, each by rising column, after a call of this. */
static void open_row(pexch_csr *matrix, int64_t row)
{
    matrix->row_start[row + 1] = matrix->row_start[row];
}

static void add_entry(pexch_csr *matrix, int64_t row, int64_t column, double value)
{
    int64_t *end = &matrix->row_start[row + 1];
    if (*end == matrix->row_start[row] || matrix->columns[*end - 1] != column)
        matrix->columns[(*end)++] = column;
    matrix->values[*end - 1] += value;
}

static int compare_columns(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static double entry_at(const pexch_csr *matrix, int64_t row, int64_t column)
{
    int64_t start = matrix->row_start[row];
    const int64_t *found =
        bsearch(&column, matrix->columns + start, (size_t)(matrix->row_start[row + 1] - start),
                sizeof column, compare_columns);
    return found ? matrix->values[found - matrix->columns] : 0;
}

static bool is_graph(const pexch_csr *matrix)
{
    int64_t n_entries = matrix->row_start[matrix->n_rows];
    for (int64_t k = 0; k < n_entries; k++)
        if (matrix->values[k] != 1)
            return false;
    return n_entries > 0;
}

static pexch_csr laplacian_of(const pexch_csr *graph)
{
    const int64_t *start = graph->row_start;
    pexch_csr matrix = create_square(graph->n_rows, start[graph->n_rows] + graph->n_rows);
    for (int64_t row = 0; row < graph->n_rows; row++) {
        open_row(&matrix, row);
        int64_t k = start[row];
        for (; k < start[row + 1] && graph->columns[k] < row; k++)
            add_entry(&matrix, row, graph->columns[k], -1);
        add_entry(&matrix, row, row, (double)(start[row + 1] - start[row]) + laplacian_shift);
        for (; k < start[row + 1]; k++)
            add_entry(&matrix, row, graph->columns[k], -1);
    }
    return matrix;
}

static pexch_csr without_repeats(const pexch_csr *read)
{
    pexch_csr matrix = create_square(read->n_rows, read->row_start[read->n_rows]);
    for (int64_t row = 0; row < read->n_rows; row++) {
        open_row(&matrix, row);
        for (int64_t k = read->row_start[row]; k < read->row_start[row + 1]; k++)
            add_entry(&matrix, row, read->columns[k], read->values[k]);
    }
    return matrix;
}

static bool check_diagonal(const pexch_csr *matrix, double sign, const char *name,
                           px_problem *problem)
{
    for (int64_t row = 0; row < matrix->n_rows; row++) {
        double value = entry_at(matrix, row, row);
        if (value == 0 || isinf(value))
            return px_problem_set(
                problem, "%s: the matrix is not definite: its diagonal is %g in row %" PRId64, name,
                value, row + 1);
        if (sign * value < 0)
            return px_problem_set(problem,
                                  "%s: the matrix is not definite: its diagonal changes sign in "
                                  "row %" PRId64,
                                  name, row + 1);
    }
    return true;
}

static void scale(pexch_csr *matrix, double sign)
{
    double *roots = px_bench_allocate((size_t)matrix->n_rows, sizeof *roots);
    for (int64_t row = 0; row < matrix->n_rows; row++)
        roots[row] = sqrt(sign * entry_at(matrix, row, row));
    for (int64_t row = 0; row < matrix->n_rows; row++)
        for (int64_t k = matrix->row_start[row]; k < matrix->row_start[row + 1]; k++)
            matrix->values[k] /= sign * roots[row] * roots[matrix->columns[k]];
    free(roots);
}

static bool check_symmetry(const pexch_csr *matrix, const char *name, px_problem *problem)
{
    for (int64_t i = 0; i < matrix->n_rows; i++)
        for (int64_t k = matrix->row_start[i]; k < matrix->row_start[i + 1]; k++) {
            int64_t j = matrix->columns[k];
            if (fabs(matrix->values[k] - entry_at(matrix, j, i)) > asymmetry_allowed)
                return px_problem_set(problem,
                                      "%s: the matrix is not symmetric: entry (%" PRId64
                                      ", %" PRId64 ") differs from (%" PRId64 ", %" PRId64 ")",
                                      name, i + 1, j + 1, j + 1, i + 1);
        }
    return true;
}

bool px_definite_prepare(pexch_csr *matrix, px_matrix_kind *kind, const char *name,
                         px_problem *problem)
{
    if (matrix->global_rows != matrix->global_columns || matrix->global_rows == 0)
        return px_problem_set(
            problem, "%s: the matrix must be square and not empty, but is %" PRId64 " x %" PRId64,
            name, matrix->global_rows, matrix->global_columns);
    pexch_csr read = *matrix;
    bool has_values = !is_graph(&read);
    *matrix = has_values ? without_repeats(&read) : laplacian_of(&read);
    px_matrix_free(&read);
    double sign = entry_at(matrix, 0, 0) < 0 ? -1 : 1;
    *kind = !has_values ? PX_GRAPH : sign < 0 ? PX_NEGATIVE : PX_POSITIVE;
    if (!check_diagonal(matrix, sign, name, problem))
        return false;
    scale(matrix, sign);
    return check_symmetry(matrix, name, problem);
}

pexch_csr px_definite_resize(const pexch_csr *matrix, int64_t n_rows)
{
    const int64_t *start = matrix->row_start;
    int64_t period = matrix->n_rows;
    pexch_csr resized =
        create_square(n_rows, n_rows / period * start[period] + start[n_rows % period]);
    for (int64_t row = 0; row < n_rows; row++) {
        open_row(&resized, row);
        int64_t original = row % period;
        for (int64_t k = start[original]; k < start[original + 1]; k++) {
            int64_t column = row - original + matrix->columns[k];
            if (column < n_rows)
                add_entry(&resized, row, column, matrix->values[k]);
        }
    }
    return resized;
}
