/* What a file claims costs the readers neither memory nor time. */
#include "support/support.h"
#include "tools/common/matrix_market.h"
#include "tools/common/pattern.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define BANNER "%%MatrixMarket matrix coordinate real general\n"

static const struct {
    const char *text, *cause;
} claims[] = {
    {"ranks 2000000000\nround\n", "line 1: the number of ranks"},
    {"ranks 99999999999999999999999999\n", "line 1: the number of ranks"},
    {"ranks 16777216\nround\n0 16777215 68719476736\n0 1 68719476737\n", "line 4: the number of"},
    {"ranks 2\nround\n0 1 18446744073709551615\n", "line 3: the number of bytes"},
    {BANNER "3 3 1000000000000\n1 1 1\n", "line 3: the file ends after 1 of"},
    {BANNER "3 3 9223372036854775807\n", "line 2: the number of entries"},
    {BANNER "2000000000 2000000000 1\n1 1 1\n", "line 2: 2000000000 x 2000000000 is too large"},
    {BANNER "1 9223372036854775807 1\n1 1 1\n", "too large"},
    {BANNER "2000000000 2000000000 2000000000\n1 1 1\n", "line 3: the file ends after 1 of"},
};

/* On top of what is mapped now, since MPI and the sanitizers reserve a great deal. */
static struct rlimit cap_memory(rlim_t more_bytes)
{
    px_problem problem = {""};
    px_lines lines;
    int64_t pages = 0;
    ASSERT(px_lines_open(&lines, "/proc/self/statm", &problem) && px_lines_next(&lines) &&
               px_lines_integer(&lines, "the size", 1, INT64_MAX, &pages),
           "%s", problem.text);
    px_lines_close(&lines);
    struct rlimit before;
    getrlimit(RLIMIT_AS, &before);
    struct rlimit cap = {(rlim_t)(pages * sysconf(_SC_PAGESIZE)) + more_bytes, before.rlim_max};
    ASSERT(setrlimit(RLIMIT_AS, &cap) == 0, "the cap was refused");
    return before;
}

static double processor_seconds(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static void assert_refused(FILE *file, bool as_matrix, const char *cause)
{
    px_problem problem = {""};
    px_lines lines;
    px_pattern pattern;
    pexch_csr matrix;
    ASSERT(file, "the input did not open");
    px_lines_attach(&lines, file, "input", &problem);
    struct rlimit before = cap_memory(32 * 1024 * 1024);
    double start = processor_seconds();
    bool ok = as_matrix ? px_matrix_read(&matrix, &lines) : px_pattern_read(&pattern, &lines);
    double seconds = processor_seconds() - start;
    setrlimit(RLIMIT_AS, &before);
    px_lines_close(&lines);
    ASSERT(!ok && strstr(problem.text, cause), "wanted \"%s\", got \"%s\"", cause, problem.text);
    ASSERT(seconds < 1, "the refusal took %g s of processor time", seconds);
}

START_TEST(huge_claims_are_refused)
{
    const char *text = claims[_i].text;
    assert_refused(fmemopen((void *)text, strlen(text), "r"), text[0] == '%', claims[_i].cause);
}
END_TEST

static ssize_t read_digits(void *cookie, char *data, size_t bytes)
{
    (void)cookie;
    memset(data, '1', bytes);
    return (ssize_t)bytes;
}

START_TEST(endless_input_is_refused)
{
    assert_refused(fopen("/dev/zero", "r"), _i, "line 1: this is not plain text");
    assert_refused(fopencookie(NULL, "r", (cookie_io_functions_t){.read = read_digits}), _i,
                   "line 1: the line is longer than 4096 bytes");
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(huge_claims_are_refused, TEST_COUNT(claims));
    test_add_loop(endless_input_is_refused, 2);
    return test_main(argc, argv, "1");
}
