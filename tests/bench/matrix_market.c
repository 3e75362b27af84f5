/* Matrix Market files as people write them. */
#include "tools/common/matrix_market.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define BANNER(words) "%%MatrixMarket matrix coordinate " words "\n"
#define GENERAL BANNER("real general")

enum { ORDER = 3 };
typedef double dense[ORDER][ORDER];

static const dense symmetric = {{4, -1, 0}, {-1, 0, 25}, {0, 25, 7}};
static const dense skew = {{0, 1.5, 0}, {-1.5, 0, -2}, {0, 2, 0}};
static const dense ones = {{1, 1, 0}, {1, 0, 1}, {0, 1, 0}};
static const dense skew_ones = {{0, -1, 0}, {1, 0, 0}, {0, 0, 0}};
static const dense zero = {{0}};

static const struct {
    const dense *matrix;
    const char *text;
} good[] = {
    {&symmetric, GENERAL "3 3 6\n1 1 4\n1 2 -1\n2 1 -1\n2 3 25\n3 2 25\n3 3 7\n"},
    {&symmetric, GENERAL "3 3 6\n3 3 7\n3 2 25\n1 2 -1\n2 3 25\n2 1 -1\n1 1 4"},
    {&symmetric, GENERAL "3 3 7\n1 1 1\n1 2 -1\n2 1 -1\n2 3 25\n3 2 25\n3 3 7\n1 1 3\n"},
    {&symmetric, BANNER("real symmetric") "3 3 4\n1 1 4\n2 1 -1\n3 2 25\n3 3 7\n"},
    {&symmetric, BANNER("integer symmetric") "3 3 4\n1 1 4\n1 2 -1\n2 3 +25\n3 3 7\n"},
    {&symmetric, BANNER("double symmetric") "3 3 4\n1 1 4.\n2 1 -.1E1\n3 2 2.5D+01\n3 3 70d-1\n"},
    {&symmetric, "\n  %%matrixmarket  MATRIX\tCoordinate Real SYMMETRIC \r\n%\r\n\r\n  % note\r\n"
                 " 3\t3  4 \r\n\r\n1 1 4\r\n% more\r\n2 1 -1 % why\r\n3 2 25\r\n3 3 7\r\n\r\n"},
    {&symmetric, "\xEF\xBB\xBF% title\n%MatrixMarket matrix coordinate real symmetric\r"
                 "3 3 4\r1 1 4\r2 1 -1\r3 2 25\r03 03 7\r"},
    {&skew, BANNER("real skew-symmetric") "3 3 2\n2 1 -1.5\n3 2 2\n"},
    {&skew, BANNER("real Skew-Symmetric") "3 3 3\n1 2 1.5\n2 2 0\n3 2 2\n"},
    {&ones, BANNER("pattern symmetric") "3 3 3\n1 1\n2 1\n3 2\n"},
    {&ones, BANNER("pattern general") "3 3 5\n1 1\n2 1\n3 2\n1 2\n2 3\n"},
    {&skew_ones, BANNER("pattern skew-symmetric") "3 3 1\n2 1\n"},
    {&symmetric, BANNER("real hermitian") "3 3 4\n1 1 4\n2 1 -1\n3 2 25\n3 3 7\n"},
    {&ones, BANNER("unsigned-integer symmetric") "3 3 3\n1 1 1\n2 1 1\n3 2 1\n"},
    {&zero, GENERAL "3 3 0\n"},
};

static const struct {
    const char *text, *line, *cause;
} bad[] = {
    {"\n", "line 1:", "banner"},
    {"3 3 1\n1 1 1\n", "line 1:", "banner"},
    {"%%MatrixMarket matrix array real general\n1 1\n1\n", "line 1:", "coordinate, not \"array\""},
    {"%%MatrixMarket vector coordinate real general\n", "line 1:", "\"vector\""},
    {BANNER("complex general"), "line 1:", "\"complex\""},
    {BANNER("complex hermitian"), "line 1:", "\"complex\""},
    {BANNER("unsigned-integer general") "3 3 1\n1 1 -2\n", "line 3:", "unsigned-integer"},
    {BANNER("unsigned-integer general") "3 3 1\n1 1 2.5\n", "line 3:", "unsigned-integer"},
    {BANNER("real"), "line 1:", "symmetry"},
    {GENERAL "% nothing follows\n", "line 2:", "ends before"},
    {GENERAL "3 3\n", "line 2:", "the number of entries is missing"},
    {GENERAL "-3 3 1\n", "line 2:", "the number of rows"},
    {GENERAL "0 3 1\n1 1 1\n", "line 2:", "no entries"},
    {BANNER("real symmetric") "3 2 0\n", "line 2:", "square"},
    {GENERAL "3 3 3\n1 1 1\n\n2 2 2\n", "line 5:", "ends after 2 of its 3 entries"},
    {GENERAL "3 3 2\n1 1 1\n2 2", "line 4:", "the value is missing"},
    {GENERAL "3 3 2\n1 1 1\n2 2 1e", "line 4:", "\"1e\""},
    {GENERAL "3 3 1\n1 1 1\n2 2 2\n", "line 4:", "more entries than the 1"},
    {GENERAL "3 2 1\n0 1 1\n", "line 3:", "the row must be a whole number from 1 to 3"},
    {GENERAL "3 2 1\n1 3 1\n", "line 3:", "the column must be a whole number from 1 to 2"},
    {GENERAL "3 3 1\n1 1 1,5\n", "line 3:", "\"1,5\""},
    {GENERAL "3 3 1\n1 1 1 2\n", "line 3:", "unexpected \"2\""},
    {GENERAL "3 3 1\n1 1 1e999\n", "line 3:", "finite"},
    {GENERAL "3 3 1\n1 1 nan\n", "line 3:", "finite"},
    {BANNER("integer general") "3 3 1\n1 1 2.5\n", "line 3:", "integer"},
    {BANNER("pattern general") "3 3 1\n1 1 2\n", "line 3:", "unexpected \"2\""},
    {BANNER("real skew-symmetric") "3 3 1\n2 2 1\n", "line 3:", "diagonal"},
    {BANNER("real symmetric") "3 3 3\n2 1 5\n1 1 1\n1 2 5\n", "line 5:", "the one on line 3"},
    {"\x1F\x8B\x08", "line 1:", "compressed"},
    {GENERAL "4000000000 4000000000 1\n1 1 1\n", "line 2:", "too large"},
    {GENERAL "1 9223372036854775807 1\n1 1 1\n", "line 2:", "too large"},
    {GENERAL "10000003 1 1\n1 1 1\n", "line 2:", "the limit is 10000002"},
    {GENERAL "3 3 99999999999999999999\n", "line 2:", "the number of entries"},
    {GENERAL "400000000 400000000 900000000\n1 1 1\n", "line 3:", "ends after 1 of"},
};

static bool read_text(const char *text, pexch_csr *matrix, px_problem *problem)
{
    px_lines lines;
    px_lines_attach(&lines, fmemopen((void *)text, strlen(text), "r"), "a.mtx", problem);
    bool ok = px_matrix_read(matrix, &lines);
    px_lines_close(&lines);
    return ok;
}

START_TEST(every_spelling_gives_the_matrix)
{
    pexch_csr matrix;
    px_problem problem = {""};
    ASSERT(read_text(good[_i].text, &matrix, &problem), "%s", problem.text);
    ck_assert(matrix.global_rows == ORDER && matrix.global_columns == ORDER);
    ck_assert(matrix.first_row == 0 && matrix.n_rows == ORDER && matrix.row_start[0] == 0);
    for (int row = 0; row < ORDER; row++) {
        double sums[ORDER] = {0};
        for (int64_t k = matrix.row_start[row]; k < matrix.row_start[row + 1]; k++) {
            ck_assert(k == matrix.row_start[row] || matrix.columns[k - 1] <= matrix.columns[k]);
            sums[matrix.columns[k]] += matrix.values[k];
        }
        for (int column = 0; column < ORDER; column++)
            ck_assert_double_eq(sums[column], (*good[_i].matrix)[row][column]);
    }
    px_matrix_free(&matrix);
}
END_TEST

START_TEST(a_comment_may_be_of_any_length)
{
    static char text[4 * PX_LINE_BYTES];
    (void)snprintf(text, sizeof text, "%s%%%05000d\n1 1 1\n1 1 7 %%%05000d\n", GENERAL, 1, 2);
    pexch_csr matrix;
    px_problem problem = {""};
    ASSERT(read_text(text, &matrix, &problem), "%s", problem.text);
    ck_assert(matrix.n_rows == 1 && matrix.row_start[1] == 1 && matrix.values[0] == 7);
    px_matrix_free(&matrix);
}
END_TEST

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

START_TEST(a_bad_file_names_its_line_and_cause)
{
    pexch_csr matrix;
    px_problem problem = {""};
    long before = peak_kib();
    ASSERT(!read_text(bad[_i].text, &matrix, &problem), "accepted: %s", bad[_i].text);
    ASSERT(strstr(problem.text, "a.mtx: ") && strstr(problem.text, bad[_i].line) &&
               strstr(problem.text, bad[_i].cause),
           "\"%s\" lacks \"%s\" or \"%s\"", problem.text, bad[_i].line, bad[_i].cause);
    ck_assert_ptr_null(matrix.row_start);
    ck_assert_int_lt(peak_kib() - before, 16 * 1024);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(every_spelling_gives_the_matrix, TEST_COUNT(good));
    test_add_loop(a_bad_file_names_its_line_and_cause, TEST_COUNT(bad));
    test_add(a_comment_may_be_of_any_length);
    return test_main(argc, argv, "1");
}
