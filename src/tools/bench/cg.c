#include "tools/bench/cg.h"

#include <math.h>
#include <stdlib.h>

static const double tolerance = 1e-10;

/* Loops go in steps of this many entries, which compilers vectorise even at -O2. */
enum { LANES = 4 };

/* Irregular, so that a misplaced ghost shows, and the same on any number of ranks. */
static double known_value(int64_t row)
{
    uint64_t mixed = (uint64_t)row * UINT64_C(0x9E3779B97F4A7C15);
    mixed = (mixed ^ mixed >> 32U) * UINT64_C(0x9E3779B97F4A7C15);
    return 1 + ldexp((double)(mixed >> 32U), -32);
}

static bool is_owned(const px_cg *cg, int64_t column)
{
    return column >= cg->first_row && column < cg->first_row + (int64_t)cg->n_rows;
}

static int compare_ids(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static void find_ghosts(px_cg *cg, const int64_t *columns, size_t n_entries)
{
    int64_t *ids = cg->ghost_ids = px_bench_allocate(n_entries, sizeof *ids);
    size_t n_found = 0;
    for (size_t k = 0; k < n_entries; k++)
        if (!is_owned(cg, columns[k]))
            ids[n_found++] = columns[k];
    qsort(ids, n_found, sizeof *ids, compare_ids);
    for (size_t i = 0; i < n_found; i++)
        if (i == 0 || ids[i] != ids[cg->n_ghosts - 1])
            ids[cg->n_ghosts++] = ids[i];
}

static int local_column(const px_cg *cg, int64_t column)
{
    if (is_owned(cg, column))
        return (int)(column - cg->first_row);
    const int64_t *ghost =
        bsearch(&column, cg->ghost_ids, cg->n_ghosts, sizeof column, compare_ids);
    return (int)cg->n_rows + (int)(ghost - cg->ghost_ids);
}

static bool needs_ghosts(const px_cg *cg, const pexch_csr *part, size_t row)
{
    for (int64_t k = part->row_start[row]; k < part->row_start[row + 1]; k++)
        if (!is_owned(cg, part->columns[k]))
            return true;
    return false;
}

static void place_row(px_cg *cg, const pexch_csr *part, size_t row, size_t position)
{
    size_t end = cg->row_start[position];
    for (int64_t k = part->row_start[row]; k < part->row_start[row + 1]; k++, end++) {
        cg->columns[end] = local_column(cg, part->columns[k]);
        cg->values[end] = part->values[k];
        cg->b[row] += part->values[k] * known_value(part->columns[k]);
    }
    cg->rows[position] = (int)row;
    cg->row_start[position + 1] = end;
    cg->known[row] = known_value(cg->first_row + (int64_t)row);
}

px_cg px_cg_create(const pexch_csr *part)
{
    size_t n_rows = (size_t)part->n_rows;
    size_t n_entries = (size_t)part->row_start[n_rows];
    px_cg cg = {.global_rows = part->global_rows,
                .first_row = part->first_row,
                .n_rows = n_rows,
                .rows = px_bench_allocate(n_rows, sizeof(int)),
                .columns = px_bench_allocate(n_entries, sizeof(int)),
                .row_start = px_bench_allocate(n_rows + 1, sizeof(size_t)),
                .values = px_bench_allocate(n_entries, sizeof(double)),
                .known = px_bench_allocate(n_rows, sizeof(double)),
                .b = px_bench_allocate(n_rows, sizeof(double)),
                .x = px_bench_allocate(n_rows, sizeof(double)),
                .residual = px_bench_allocate(n_rows, sizeof(double)),
                .product = px_bench_allocate(n_rows, sizeof(double))};
    find_ghosts(&cg, part->columns, n_entries);
    cg.direction = px_bench_allocate(n_rows + cg.n_ghosts, sizeof(double));
    for (size_t row = 0; row < n_rows; row++)
        if (!needs_ghosts(&cg, part, row))
            place_row(&cg, part, row, cg.n_inner++);
    for (size_t row = 0, position = cg.n_inner; row < n_rows; row++)
        if (needs_ghosts(&cg, part, row))
            place_row(&cg, part, row, position++);
    return cg;
}

void px_cg_free(px_cg *cg)
{
    free(cg->ghost_ids);
    free(cg->rows);
    free(cg->columns);
    free(cg->row_start);
    free(cg->values);
    free(cg->known);
    free(cg->b);
    free(cg->x);
    free(cg->residual);
    free(cg->product);
    free(cg->direction);
}

/* These rows of product = A direction. Returns their share of direction . product. */
static double multiply(const px_cg *cg, size_t first, size_t end)
{
    double dot = 0;
    for (size_t i = first; i < end; i++) {
        double sum = 0;
        for (size_t k = cg->row_start[i]; k < cg->row_start[i + 1]; k++)
            sum += cg->values[k] * cg->direction[cg->columns[k]];
        cg->product[cg->rows[i]] = sum;
        dot += sum * cg->direction[cg->rows[i]];
    }
    return dot;
}

/* Returns this rank's share of the new residual's square. */
static double lower_residual(double *restrict residual, const double *restrict product,
                             size_t count, double step)
{
    double squares[LANES] = {0};
    for (; count >= LANES; count -= LANES, residual += LANES, product += LANES)
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++) {
            residual[i] -= step * product[i];
            squares[i] += residual[i] * residual[i];
        }
    double square = squares[0] + squares[1] + squares[2] + squares[3];
    for (size_t i = 0; i < count; i++) {
        residual[i] -= step * product[i];
        square += residual[i] * residual[i];
    }
    return square;
}

/* Moves x along the direction, and then turns the direction. */
static void advance(double *restrict x, double *restrict direction, const double *restrict residual,
                    size_t count, double step, double kept)
{
    for (; count >= LANES; count -= LANES, x += LANES, direction += LANES, residual += LANES)
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++) {
            x[i] += step * direction[i];
            direction[i] = residual[i] + kept * direction[i];
        }
    for (size_t i = 0; i < count; i++) {
        x[i] += step * direction[i];
        direction[i] = residual[i] + kept * direction[i];
    }
}

/* Returns this rank's share of the residual's square. */
static double start_from_zero(const px_cg *cg)
{
    double square = 0;
    for (size_t i = 0; i < cg->n_rows; i++) {
        cg->x[i] = 0;
        cg->residual[i] = cg->direction[i] = cg->b[i];
        square += cg->b[i] * cg->b[i];
    }
    return square;
}

static double largest_error(const px_cg *cg)
{
    double largest = 0;
    for (size_t i = 0; i < cg->n_rows; i++) {
        double error = fabs(cg->x[i] - cg->known[i]);
        if (isnan(error))
            return INFINITY;
        largest = error > largest ? error : largest;
    }
    return largest;
}

/* Sets product = A direction, and returns direction . product over all ranks. */
static double curvature_of(const px_cg *cg, const px_cg_way *way)
{
    way->start_halo(way->state);
    double inner = multiply(cg, 0, cg->n_inner);
    if (way->finish_halo)
        way->finish_halo(way->state);
    return way->sum(way->state, inner + multiply(cg, cg->n_inner, cg->n_rows));
}

px_cg_outcome px_cg_solve(const px_cg *cg, const px_cg_way *way, size_t most_iterations)
{
    double square = way->sum(way->state, start_from_zero(cg));
    double goal = tolerance * tolerance * square;
    px_cg_outcome outcome = {.end = PX_CG_STOPPED};
    while (outcome.end == PX_CG_STOPPED && outcome.n_iterations < most_iterations) {
        outcome.n_iterations++;
        double curvature = curvature_of(cg, way);
        if (!isfinite(curvature) || curvature <= 0) {
            outcome.end = PX_CG_INDEFINITE;
            break;
        }
        double step = square / curvature;
        double next =
            way->sum(way->state, lower_residual(cg->residual, cg->product, cg->n_rows, step));
        advance(cg->x, cg->direction, cg->residual, cg->n_rows, step, next / square);
        square = next;
        if (square <= goal)
            outcome.end = PX_CG_CONVERGED;
    }
    outcome.error = largest_error(cg);
    return outcome;
}
