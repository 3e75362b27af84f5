/* Runs Check's tests in every rank, and ends the job at the first failure. */
#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern char **environ;

int test_rank, test_size;

const char *const test_links[TEST_N_LINKS] = {
    [TEST_LINK_SHM] = "shm=auto",
    [TEST_LINK_MPI] = "shm=off",
    [TEST_LINK_NODES_OF_2] = "ranks_per_node=2",
    [TEST_LINK_NODES_OF_3] = "ranks_per_node=3,aggregate=on",
    [TEST_LINK_TINY_SHM] = "shm_size=256k",
    [TEST_LINK_TINY_CHUNKS] = "shm=off,max_comms_size=64,max_in_flight=1k",
};

static Suite *suite;
static SRunner *runner;
static int thread_level = MPI_THREAD_FUNNELED;
static char note[256], options[512];

static bool mpi_is_over(void)
{
    int over;
    PMPI_Finalized(&over);
    return over;
}

static _Noreturn void end_job(const char *file, int line, const char *test, const char *message)
{
    (void)fprintf(stderr, "%s:%d: %s FAILED on rank %d of %d: %s\n    options: %s\n    note: %s\n",
                  file, line, test, test_rank, test_size, message, options, note);
    /* A launcher drops the output that it has not forwarded when the job is aborted. */
    test_sleep(0.1);
    if (!mpi_is_over())
        PMPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _Exit(EXIT_FAILURE);
}

/* Check goes on to the next test after a failure, while the other ranks wait in the last one. */
static void stop_if_failed(void)
{
    if (srunner_ntests_failed(runner) > 0) {
        TestResult *failure = srunner_failures(runner)[0];
        end_job(tr_lfile(failure), tr_lno(failure), tr_tcname(failure), tr_msg(failure));
    }
    note[0] = options[0] = '\0';
}

void test_add_loop(const TTest *test, int n)
{
    if (!suite)
        suite = suite_create(test->file);
    TCase *tcase = tcase_create(test->name);
    tcase_add_checked_fixture(tcase, stop_if_failed, NULL);
    tcase_add_loop_test(tcase, test, 0, n);
    suite_add_tcase(suite, tcase);
}

void test_add(const TTest *test)
{
    test_add_loop(test, 1);
}

void test_use_threads(void)
{
    thread_level = MPI_THREAD_MULTIPLE;
}

static void clear_settings(void)
{
    for (size_t i = 0; environ[i];) {
        if (strncmp(environ[i], "PEXCH_", strlen("PEXCH_")) != 0) {
            i++;
            continue;
        }
        char *name = strndup(environ[i], strcspn(environ[i], "="));
        ASSERT(name && unsetenv(name) == 0, "cannot unset %s", environ[i]);
        free(name);
    }
}

static void start_mpi(int *argc, char ***argv)
{
    int provided;
    MPI_Init_thread(argc, argv, thread_level, &provided);
    PMPI_Comm_rank(MPI_COMM_WORLD, &test_rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &test_size);
    ASSERT(provided >= thread_level, "this MPI lacks thread level %d", thread_level);

    /* Another MPI's launcher starts many jobs of one rank, in which every test would pass. */
    const char *promised = getenv("TEST_PROMISED_SIZE");
    ASSERT(!promised || strtol(promised, NULL, 10) == test_size,
           "launched as %s ranks: does the launcher belong to this MPI?", promised);
}

int test_main(int argc, char **argv, const char *launches)
{
    if (argc == 2 && strcmp(argv[1], "--launches") == 0)
        return puts(launches) == EOF;

    clear_settings();
    start_mpi(&argc, &argv);
    runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    stop_if_failed();
    ASSERT(srunner_ntests_run(runner) > 0, "no test ran");
    if (!mpi_is_over()) {
        test_barrier();
        MPI_Finalize();
    }
    if (test_rank == 0)
        printf("%d tests passed on %d ranks\n", srunner_ntests_run(runner), test_size);
    srunner_free(runner);
    return EXIT_SUCCESS;
}

bool test_quick(void)
{
    const char *quick = getenv("TEST_QUICK");
    return quick && *quick && strcmp(quick, "0") != 0;
}

int test_scaled(int n)
{
    return test_quick() ? (n + 4) / 5 : n;
}

void test_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
}

void test_fail(const char *file, int line, const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    end_job(file, line, runner ? tcase_name() : "start", message);
}

void test_assert_status(const char *file, int line, pexch_status status, pexch_status expected,
                        const char *const *words)
{
    if (status != expected)
        test_fail(file, line, "status %d, not %d; the last error is: %s", status, expected,
                  pexch_last_error());
    for (; words && *words; words++)
        if (!strstr(pexch_last_error(), *words))
            test_fail(file, line, "\"%s\" is not in: %s", *words, pexch_last_error());
}

pexch_context *test_context(const char *format, ...)
{
    char own[sizeof options / 2];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(own, sizeof own, format, arguments);
    va_end(arguments);
    const char *timeout = strstr(own, "timeout") ? "" : "timeout=60";
    (void)snprintf(options, sizeof options, "%s%s%s", own, *own && *timeout ? "," : "", timeout);

    pexch_context *context = NULL;
    ASSERT_OK(test_create_politely(options, &context));
    return context;
}
