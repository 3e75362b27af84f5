/* Scatter, gather and products of sparse matrices, against the serial matrix. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

/* The same on every rank. Rows may be empty, and columns repeat and come in any order. */
static pexch_csr random_matrix(int64_t rows, int64_t columns, uint64_t seed)
{
    enum { LONGEST_ROW = 6 };
    pexch_csr matrix = {rows, columns, 0, rows, NULL, NULL, NULL};
    matrix.row_start = test_alloc((size_t)rows + 1, sizeof(int64_t));
    matrix.columns = test_alloc((size_t)rows * LONGEST_ROW, sizeof(int64_t));
    matrix.values = test_alloc((size_t)rows * LONGEST_ROW, sizeof(double));
    for (int64_t row = 0, next = 0; row < rows; matrix.row_start[++row] = next)
        for (size_t left = columns ? test_below(&seed, LONGEST_ROW) : 0; left > 0; left--, next++) {
            matrix.columns[next] = (int64_t)test_below(&seed, (size_t)columns);
            matrix.values[next] = (double)test_below(&seed, 1000) - 500;
        }
    return matrix;
}

static void free_matrix(pexch_csr *matrix)
{
    free(matrix->row_start);
    free(matrix->columns);
    free(matrix->values);
}

static void assert_rows_of(const pexch_csr *whole, int64_t first, int64_t end,
                           const pexch_csr *part)
{
    ASSERT(part->global_rows == whole->global_rows &&
               part->global_columns == whole->global_columns && part->first_row == first &&
               part->n_rows == end - first,
           "the shape differs");
    const int64_t base = whole->row_start[first];
    for (int64_t row = 0; row <= part->n_rows; row++)
        ASSERT(part->row_start[row] == whole->row_start[first + row] - base, "row_start differs");
    for (int64_t i = 0; i < part->row_start[part->n_rows]; i++)
        ASSERT(part->columns[i] == whole->columns[base + i] &&
                   part->values[i] == whole->values[base + i],
               "entry %lld differs", (long long)i);
}

/* x[i] = i + 1, and the part's own columns are overwritten. */
static void assert_product(pexch_context *context, const pexch_csr *whole, pexch_csr *part)
{
    const bool square = whole->global_rows == whole->global_columns;
    const int64_t columns = whole->global_columns;
    const int64_t first = square ? part->first_row : columns * test_rank / test_size;
    const int64_t n_owned = square ? part->n_rows : columns * (test_rank + 1) / test_size - first;
    bool *wanted = test_alloc((size_t)columns, sizeof *wanted);
    size_t n_ghosts = 0, n_wanted = 0;
    for (int64_t i = 0; i < part->row_start[part->n_rows]; i++)
        wanted[part->columns[i]] = true;
    for (int64_t column = 0; column < columns; column++)
        n_wanted += wanted[column] && (column < first || column >= first + n_owned);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_csr(context, "product", part, part->columns, &n_ghosts, &plan));
    ASSERT(n_ghosts == n_wanted, "%zu ghosts, not %zu", n_ghosts, n_wanted);
    double *x = test_alloc((size_t)n_owned + n_ghosts, sizeof *x);
    for (int64_t i = 0; i < n_owned; i++)
        x[i] = (double)(first + i + 1);
    const pexch_field field = model_doubles(x);
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    for (int64_t row = 0; row < part->n_rows; row++) {
        const int64_t *start = &whole->row_start[part->first_row + row];
        double y = 0, serial = 0;
        for (int64_t i = part->row_start[row]; i < part->row_start[row + 1]; i++)
            y += part->values[i] * x[part->columns[i]];
        for (int64_t i = start[0]; i < start[1]; i++)
            serial += whole->values[i] * (double)(whole->columns[i] + 1);
        ASSERT(y == serial, "row %lld gives %g, not %g", (long long)row, y, serial);
    }
    pexch_plan_destroy(plan);
    free(x);
    free(wanted);
}

START_TEST(scatter_multiply_and_gather)
{
    static const int64_t shapes[][2] = {{3, 3},     {8, 1},    {0, 0},    {4, 0},
                                        {500, 500}, {90, 700}, {700, 90}, {1, 9}};
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int i = 0; i < (test_quick() ? 2 : TEST_COUNT(shapes)); i++) {
        const int64_t rows = shapes[i][0];
        const int root = i % test_size, gatherer = (i + _i) % test_size;
        test_note("shape %d", i);
        pexch_csr whole = random_matrix(rows, shapes[i][1], (uint64_t)i + (uint64_t)_i);
        pexch_csr part = {0}, back = {0};
        ASSERT_OK(pexch_csr_scatter(context, root, test_rank == root ? &whole : NULL, &part));
        assert_rows_of(&whole, rows * test_rank / test_size, rows * (test_rank + 1) / test_size,
                       &part);
        ASSERT_OK(pexch_csr_gather(context, gatherer, &part, test_rank == gatherer ? &back : NULL));
        if (test_rank == gatherer) {
            assert_rows_of(&whole, 0, rows, &back);
            pexch_csr_free(&back);
        }
        assert_product(context, &whole, &part);
        pexch_csr_free(&part);
        ASSERT(!part.row_start && part.n_rows == 0, "not zeroed");
        free_matrix(&whole);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_square_matrix_keeps_its_own_split)
{
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    const int64_t rows = (int64_t)test_size * test_size * 3;
    pexch_csr whole = random_matrix(rows, rows, 5), part = random_matrix(rows, rows, 5);
    part.first_row = (int64_t)test_rank * test_rank * 3;
    part.n_rows = (2 * (int64_t)test_rank + 1) * 3;
    const int64_t base = whole.row_start[part.first_row];
    for (int64_t row = 0; row <= part.n_rows; row++)
        part.row_start[row] = whole.row_start[part.first_row + row] - base;
    memcpy(part.columns, whole.columns + base, (size_t)part.row_start[part.n_rows] * 8);
    memcpy(part.values, whole.values + base, (size_t)part.row_start[part.n_rows] * 8);
    assert_product(context, &whole, &part);
    free_matrix(&part);
    free_matrix(&whole);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(the_row_split_does_not_overflow)
{
    __extension__ typedef __int128 wide;
    uint64_t random = 1;
    for (int round = 0; round < 1000; round++) {
        const int64_t rows = INT64_MAX >> round % 64;
        const int n_ranks = 1 + (int)test_below(&random, INT32_MAX);
        const int rank = round % 7 ? (int)test_below(&random, (size_t)n_ranks) : n_ranks;
        ASSERT(pexch_csr_first_row(rows, n_ranks, rank) == (wide)rows * rank / n_ranks, "round %d",
               round);
    }
    ck_assert_int_eq(pexch_csr_first_row(-1, 2, 1), -1);
    ck_assert_int_eq(pexch_csr_first_row(5, 0, 0), -1);
    ck_assert_int_eq(pexch_csr_first_row(5, 2, 3), -1);
    ck_assert_int_eq(pexch_csr_first_row(5, 2, -1), -1);
}
END_TEST

/* Spoils a matrix of at least two rows and entries, and returns a part of the error's text. */
static const char *spoil(pexch_csr *matrix, int fault)
{
    switch (fault) {
    case 0:
        matrix->row_start[0] = 1;
        return "row_start begins with 1";
    case 1:
        matrix->row_start[1] = 3;
        return "row_start falls from 3 to 2";
    case 2:
        matrix->columns[1] = matrix->global_columns;
        return "has an entry in column";
    case 3:
        matrix->columns[0] = -1;
        return "in column -1";
    case 4:
        matrix->columns = NULL;
        return "columns is NULL";
    case 5:
        matrix->row_start = NULL;
        return "row_start is NULL";
    case 6:
        matrix->n_rows = -2;
        return "-2 rows";
    default:
        matrix->row_start[2] = INT64_MAX;
        return "row_start claims";
    }
}

START_TEST(a_malformed_matrix_fails_everywhere)
{
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    const int last = test_size - 1;
    const int64_t rows = 2 * (int64_t)test_size;
    for (int fault = 0; fault < 8; fault++) {
        int64_t starts[2][3] = {{0, 1, 2}, {0, 1, 2}}, columns[2][2] = {{0, 1}, {0, 1}};
        double values[] = {1, 2};
        pexch_csr good = {rows, rows, 2 * (int64_t)test_rank, 2, starts[0], columns[0], values};
        pexch_csr bad = {rows, rows, 2 * (int64_t)test_rank, 2, starts[1], columns[1], values}, out;
        const char *cause = spoil(&bad, fault);
        pexch_csr *part = test_rank == last ? &bad : &good;
        pexch_plan *plan;
        size_t n_ghosts;
        ASSERT_ERROR(pexch_csr_scatter(context, last, &bad, &out), PEXCH_ERR_ARGUMENT, cause);
        ASSERT_ERROR(pexch_csr_gather(context, 0, part, &out), PEXCH_ERR_ARGUMENT, cause);
        ASSERT_ERROR(pexch_plan_create_csr(context, NULL, part, columns[0], &n_ghosts, &plan),
                     PEXCH_ERR_ARGUMENT, "pexch_plan_create_csr", cause);
        ASSERT(columns[0][0] == 0 && columns[0][1] == 1, "a failure changed the columns");
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(parts_must_make_up_one_matrix)
{
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    int64_t starts[] = {0, 0};
    pexch_csr part = {test_size + 1, 4, test_rank, 1, starts, NULL, NULL}, out;
    ASSERT_ERROR(pexch_csr_gather(context, 0, &part, &out), PEXCH_ERR_ARGUMENT, "rows in all");
    ASSERT_ERROR(pexch_csr_scatter(context, 0, &part, &out), PEXCH_ERR_ARGUMENT, "only 1 of its");
    part.global_rows = test_size;
    ASSERT_ERROR(pexch_csr_gather(context, test_size, &part, &out), PEXCH_ERR_ARGUMENT, "root");
    ASSERT_ERROR(pexch_csr_scatter(context, -1, &part, &out), PEXCH_ERR_ARGUMENT, "root -1");
    ASSERT_ERROR(pexch_csr_gather(context, 0, &part, NULL), PEXCH_ERR_ARGUMENT, "whole is NULL");
    if (test_size > 1) {
        ASSERT_ERROR(pexch_csr_gather(context, test_rank, &part, &out), PEXCH_ERR_MISMATCH, "root");
        part.first_row = 0;
        ASSERT_ERROR(pexch_csr_gather(context, 0, &part, &out), PEXCH_ERR_ARGUMENT,
                     "first_row is 0");
        part.global_columns += test_rank;
        ASSERT_ERROR(pexch_csr_gather(context, 0, &part, &out), PEXCH_ERR_MISMATCH,
                     "global_columns 4");
    }
    pexch_context_destroy(context);
}
END_TEST

void add_csr_tests(void)
{
    test_add_loop(scatter_multiply_and_gather, TEST_N_LINKS);
    test_add(a_square_matrix_keeps_its_own_split);
    test_add(the_row_split_does_not_overflow);
    test_add(a_malformed_matrix_fails_everywhere);
    test_add(parts_must_make_up_one_matrix);
}
