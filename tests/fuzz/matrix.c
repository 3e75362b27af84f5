/* Whatever the Matrix Market reader accepts is a well-formed matrix. */
#include "fuzz.h"

#include "tools/common/matrix_market.h"

#include <math.h>

static void check_row(const pexch_csr *matrix, int64_t first, int64_t end)
{
    REQUIRE(first <= end);
    for (int64_t k = first; k < end; k++) {
        REQUIRE(matrix->columns[k] >= (k > first ? matrix->columns[k - 1] : 0));
        REQUIRE(matrix->columns[k] < matrix->global_columns);
        REQUIRE(isfinite(matrix->values[k]));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    px_problem problem = {""};
    px_lines lines;
    pexch_csr matrix;
    fuzz_open(&lines, data, size, &problem);
    bool ok = px_matrix_read(&matrix, &lines);
    fuzz_close(&lines, ok);
    if (!ok)
        return 0;
    REQUIRE(matrix.first_row == 0 && matrix.n_rows == matrix.global_rows);
    REQUIRE(matrix.row_start[0] == 0);
    for (int64_t row = 0; row < matrix.n_rows; row++)
        check_row(&matrix, matrix.row_start[row], matrix.row_start[row + 1]);
    px_matrix_free(&matrix);
    return 0;
}
