/* Check under MPI. A whole test program:
 *
 *     #include "support/support.h"
 *
 *     START_TEST(barrier_completes)
 *     {
 *         pexch_context *context = test_context("%s", test_links[_i]);
 *         for (int round = 0; round < test_scaled(100); round++)
 *             ASSERT_OK(pexch_barrier(context, NULL));
 *         pexch_context_destroy(context);
 *     }
 *     END_TEST
 *
 *     int main(int argc, char **argv)
 *     {
 *         test_add_loop(barrier_completes, TEST_N_LINKS);
 *         return test_main(argc, argv, "1 2 3 8");
 *     }
 *
 * and its lines in a Makefile.inc:
 *
 *     check_PROGRAMS += tests/area/barrier
 *     TESTS += tests/area/barrier
 *
 * `make check TESTS=tests/area/barrier` launches it once for each rank count. CK_RUN_CASE=name
 * picks one test, and TEST_RANKS="2 5" other counts. A test whose name ends in .sh is run by sh,
 * with $srcdir set, and starts a job with `$LAUNCH RANKS PROGRAM ARGUMENTS...`.
 *
 * - A failed assertion names its rank and ends the job.
 * - Each ck_assert writes to a file even when it passes: in a loop, count mismatches and assert
 *   once. The ASSERT macros below are free when they pass.
 * - With more ranks than cores a blocking MPI call takes tens of milliseconds. Make contexts with
 *   test_context, and wait for nonblocking MPI calls with test_wait.
 * - The harness calls MPI by its PMPI names, so a test that interposes on MPI sees none of it.
 */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include <check.h>
#include <pexch.h>

#define TEST_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* ---- The program ---- */

/* This process in MPI_COMM_WORLD. */
extern int test_rank, test_size;

void test_add(const TTest *test);

/* Runs the test with _i from 0 to n - 1. */
void test_add_loop(const TTest *test, int n);

/* Makes test_main ask for MPI_THREAD_MULTIPLE. */
void test_use_threads(void);

/* Clears the PEXCH_ variables, starts MPI, runs the tests, and ends MPI unless the last test did.
 * launches lists rank counts, each with an optional variable: "2 8 8:MPIR_CVAR_NUM_CLIQUES=3". */
int test_main(int argc, char **argv, const char *launches);

/* Whether TEST_QUICK is set, and n or, if it is, a fifth of n but at least 1. */
bool test_quick(void);
int test_scaled(int n);

/* ---- Assertions ---- */

/* Sets a line that is printed with a failure of the current test, such as the seed and round. */
void test_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the job. Safe from any thread. */
_Noreturn void test_fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void test_assert_status(const char *file, int line, pexch_status status, pexch_status expected,
                        const char *const *words);

/* ASSERT(condition, format, ...) */
#define ASSERT(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))

#define ASSERT_OK(call) test_assert_status(__FILE__, __LINE__, (call), PEXCH_OK, NULL)

/* The call gives that status, and pexch_last_error holds each of the strings (one or more). */
#define ASSERT_ERROR(call, expected, ...)                                                          \
    test_assert_status(__FILE__, __LINE__, (call), (expected),                                     \
                       (const char *const[]){__VA_ARGS__, NULL})

/* ---- Contexts ---- */

/* Whether this build has shared memory. Without it, every link below leads through MPI. */
#ifdef PX_WITHOUT_SHM
#define TEST_SHARED_MEMORY false
#else
#define TEST_SHARED_MEMORY true
#endif

/* Options for each way that a message can take. */
enum {
    TEST_LINK_SHM,
    TEST_LINK_MPI,
    TEST_LINK_NODES_OF_2,
    TEST_LINK_NODES_OF_3,
    TEST_LINK_TINY_SHM,
    TEST_LINK_TINY_CHUNKS,
    TEST_N_LINKS
};
extern const char *const test_links[TEST_N_LINKS];

/* Collective. A context on MPI_COMM_WORLD with these options, and a time-out unless they set one.
 * The options are printed with a failure. */
pexch_context *test_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* pexch_context_destroy for a context that may be broken: what it then keeps is no leak. */
void test_destroy_broken(pexch_context *context);

/* ---- Plain MPI that yields the core while it waits ---- */

/* pexch_context_create on MPI_COMM_WORLD. */
pexch_status test_create_politely(const char *options, pexch_context **context);

void test_wait(MPI_Request *request);

/* These are collective over MPI_COMM_WORLD. */
void test_barrier(void);
int64_t test_sum(int64_t value);
int64_t test_max(int64_t value);
void test_bcast(void *data, size_t bytes, int root);
void test_allgather(const void *own, size_t bytes, void *all);

void test_sleep(double seconds);

/* ---- Data ---- */

/* SplitMix64: any value seeds *state, and the numbers are the same on every machine. */
uint64_t test_random(uint64_t *state);

/* From 0 to bound - 1. */
size_t test_below(uint64_t *state, size_t bound);

/* One seed from three numbers, such as a round, a source and a destination. */
uint64_t test_seed(uint64_t a, uint64_t b, uint64_t c);

/* Writes the seed's random bytes, and tells whether data holds them. */
void test_fill(void *data, size_t bytes, uint64_t seed);
bool test_holds(const void *data, size_t bytes, uint64_t seed);

/* Zeroed memory for free(); never NULL. */
void *test_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

#endif
