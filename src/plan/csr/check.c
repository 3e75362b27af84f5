#include "plan/csr/check.h"

#include "collective/numbering.h"

#include <inttypes.h>

static bool check_shape(px_setup *setup, const pexch_csr *matrix)
{
    if (matrix->global_rows < 0 || matrix->global_columns < 0)
        return PX_REJECT(setup, "the matrix has %" PRId64 " rows and %" PRId64 " columns",
                         matrix->global_rows, matrix->global_columns);
    if (matrix->first_row < 0 || matrix->n_rows < 0 ||
        matrix->first_row > matrix->global_rows - matrix->n_rows)
        return PX_REJECT(
            setup, "%" PRId64 " rows from row %" PRId64 " are not among the matrix's %" PRId64,
            matrix->n_rows, matrix->first_row, matrix->global_rows);
    return true;
}

static bool check_row_starts(px_setup *setup, const pexch_csr *matrix)
{
    const int64_t *start = matrix->row_start;
    if (!px_setup_present(setup, "row_start", start, (size_t)matrix->n_rows))
        return false;
    if (matrix->n_rows > 0 && start[0] != 0)
        return PX_REJECT(setup, "row_start begins with %" PRId64 ", not 0", start[0]);
    for (int64_t row = 0; row < matrix->n_rows; row++)
        if (start[row + 1] < start[row])
            return PX_REJECT(setup,
                             "row_start falls from %" PRId64 " to %" PRId64 " in row %" PRId64,
                             start[row], start[row + 1], matrix->first_row + row);
    if (px_csr_entries(matrix) > PTRDIFF_MAX / sizeof *matrix->columns)
        return PX_REJECT(setup, "row_start claims %zu entries", px_csr_entries(matrix));
    return true;
}

static bool check_columns(px_setup *setup, const pexch_csr *matrix)
{
    if (!px_setup_present(setup, "columns", matrix->columns, px_csr_entries(matrix)))
        return false;
    for (int64_t row = 0; row < matrix->n_rows; row++)
        for (int64_t i = matrix->row_start[row]; i < matrix->row_start[row + 1]; i++)
            if (matrix->columns[i] < 0 || matrix->columns[i] >= matrix->global_columns)
                return PX_REJECT(setup,
                                 "row %" PRId64 " has an entry in column %" PRId64
                                 ", but the matrix has %" PRId64 " columns",
                                 matrix->first_row + row, matrix->columns[i],
                                 matrix->global_columns);
    return true;
}

bool px_csr_check(px_setup *setup, const char *what, const pexch_csr *matrix, bool needs_values)
{
    return px_setup_present(setup, what, matrix, 1) && check_shape(setup, matrix) &&
           check_row_starts(setup, matrix) && check_columns(setup, matrix) &&
           (!needs_values ||
            px_setup_present(setup, "values", matrix->values, px_csr_entries(matrix)));
}

bool px_csr_check_parts(px_setup *setup, const pexch_csr *part, int root)
{
    const pexch_csr none = {0};
    if (!px_setup_ok(setup))
        part = &none;
    const px_term terms[] = {{"global_rows", part->global_rows, NULL},
                             {"global_columns", part->global_columns, NULL},
                             {"root", root, NULL}};
    int64_t first, total;
    if (!px_setup_agree(setup, terms, root < 0 ? 2 : 3) ||
        !px_setup_number(setup, "rows", (uint64_t)part->n_rows, &first, &total))
        return false;
    if (part->n_rows > 0 && part->first_row != first)
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                     "first_row is %" PRId64 ", but the lower ranks have %" PRId64 " rows",
                     part->first_row, first);
    if (total != part->global_rows)
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                     "the ranks have %" PRId64 " rows in all, but global_rows is %" PRId64, total,
                     part->global_rows);
    return px_setup_agree(setup, NULL, 0);
}
