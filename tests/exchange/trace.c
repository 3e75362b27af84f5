/* PEXCH_TRACE records what was sent, in a form that the tools read back. */
#include "files.h"
#include "tools/common/pattern.h"
#include "traffic.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

static px_pattern load(const char *path, int n_ranks, size_t n_rounds)
{
    px_pattern pattern;
    px_problem problem = {""};
    ASSERT(px_pattern_load(&pattern, path, &problem), "%s", problem.text);
    ASSERT(pattern.n_ranks == n_ranks && pattern.n_rounds == n_rounds,
           "%s has %d ranks, %zu rounds", path, pattern.n_ranks, pattern.n_rounds);
    return pattern;
}

static uint64_t recorded(const px_pattern *pattern, size_t round, int source, int destination)
{
    for (size_t i = pattern->round_start[round]; i < pattern->round_start[round + 1]; i++)
        if (pattern->messages[i].source == source &&
            pattern->messages[i].destination == destination)
            return pattern->messages[i].bytes;
    return 0;
}

/* Long enough to pass through any buffer several times. Two channels are in flight at once. */
START_TEST(every_round_is_recorded)
{
    static const traffic_form forms[] = {TRAFFIC_SPARSE, TRAFFIC_DENSE, TRAFFIC_STREAMS};
    const int n_rounds = _i ? 60 : 2 * test_scaled(20000);
    files_enter_folder();
    traffic_script script = traffic_script_create(9, 31, 3000, NULL);
    pexch_context *context = test_context("trace=Run.pattern,%s", test_links[_i]);
    pexch_channel *channels[] = {traffic_channel(context, "a"), traffic_channel(context, "b\nc")};
    for (int i = 0; i < n_rounds; i += 2) {
        traffic_flight flights[2];
        for (int k = 0; k < 2; k++)
            flights[k] = traffic_start(channels[k], &script.rounds[(i + k) % script.n_rounds],
                                       forms[(i + k) % 3], false);
        traffic_finish(&flights[test_rank % 2]);
        traffic_finish(&flights[1 - test_rank % 2]);
    }
    pexch_channel_destroy(channels[0]);
    pexch_context_destroy(context);
    pexch_channel_destroy(channels[1]);
    test_barrier();

    px_pattern pattern = load("Run.pattern", test_size, n_rounds);
    for (int i = 0; i < n_rounds; i++) {
        const traffic_round *round = &script.rounds[i % script.n_rounds];
        for (int rank = 0; rank < test_size; rank++)
            ASSERT(recorded(&pattern, i, test_rank, rank) ==
                       round->sent.counts[rank] * round->elem_size,
                   "round %d has the wrong size for rank %d", i, rank);
    }
    px_pattern_free(&pattern);
    traffic_script_free(&script);
    files_leave_folder();
}
END_TEST

static pexch_context *traced_rounds(MPI_Comm comm, int n_rounds)
{
    pexch_context *context;
    ASSERT_OK(pexch_context_create(comm, "trace=run.pattern,timeout=60", &context));
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int round = 0; round < n_rounds; round++)
        ASSERT_OK(pexch_exchange(channel, &(pexch_message){0, "x", 1}, 1, 1, NULL));
    pexch_channel_destroy(channel);
    return context;
}

/* Two at once, then one after them, then one whose first rank is another process. */
START_TEST(contexts_do_not_overwrite_each_other)
{
    static const char *const paths[] = {"run.pattern", "run.2.pattern", "run.3.pattern",
                                        "run.4.pattern"};
    files_enter_folder();
    pexch_context *first = traced_rounds(MPI_COMM_WORLD, 1);
    pexch_context_destroy(traced_rounds(MPI_COMM_WORLD, 2));
    pexch_context_destroy(first);
    pexch_context_destroy(traced_rounds(MPI_COMM_WORLD, 3));
    test_barrier();
    if (test_rank == 1)
        pexch_context_destroy(traced_rounds(MPI_COMM_SELF, 4));
    test_barrier();
    for (int k = 0; k < TEST_COUNT(paths); k++) {
        px_pattern pattern = load(paths[k], k < 3 ? test_size : 1, k + 1);
        px_pattern_free(&pattern);
    }
    files_leave_folder();
}
END_TEST

START_TEST(messages_to_one_neighbor_are_added_up)
{
    files_enter_folder();
    pexch_context *context = test_context("trace=run.pattern");
    pexch_channel *channel = NULL;
    const int next = traffic_next();
    const pexch_message sends[] = {{next, "abc", 3}, {test_rank, "d", 1}, {next, "ef", 2}};
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &next, 1, &channel));
    ASSERT_OK(pexch_exchange(channel, sends, 3, 1, NULL));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    test_barrier();
    px_pattern pattern = load("run.pattern", test_size, 1);
    ck_assert_uint_eq(recorded(&pattern, 0, test_rank, next), 5);
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

START_TEST(an_unwritable_file_fails_at_creation)
{
    pexch_context *context = NULL;
    ASSERT_ERROR(pexch_context_create(MPI_COMM_WORLD, "trace=missing/run.pattern", &context),
                 PEXCH_ERR_CONFIG, "missing/run.pattern", "No such file");
    ASSERT_ERROR(pexch_context_create(MPI_COMM_WORLD, "trace=/dev/full", &context),
                 PEXCH_ERR_CONFIG, "/dev/full", "No space");
    ck_assert_ptr_null(context);
}
END_TEST

START_TEST(a_file_that_fills_up_gets_one_warning)
{
    files_enter_folder();
    pexch_context *context = traced_rounds(MPI_COMM_WORLD, 1000);
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    (void)signal(SIGXFSZ, SIG_IGN);
    files_capture_begin();
    if (test_rank == 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    pexch_context_destroy(context);
    setrlimit(RLIMIT_FSIZE, &before);
    char *text = files_capture_end();
    ASSERT(test_sum(files_count(text, "run.pattern")) == 1, "this rank printed: %s", text);
    free(text);
    files_leave_folder();
}
END_TEST

/* The spool has no name, but making it shows in the folder's time of change. */
START_TEST(the_spool_lies_in_tmpdir)
{
    files_enter_folder();
    char folder[] = "spool.XXXXXX";
    ck_assert(mkdtemp(folder) && utime(folder, &(struct utimbuf){0, 0}) == 0);
    setenv("TMPDIR", _i ? "missing" : folder, 1);
    pexch_context *context = traced_rounds(MPI_COMM_WORLD, 2);
    unsetenv("TMPDIR");
    struct stat status;
    ck_assert(stat(folder, &status) == 0 && (status.st_mtime == 0) == _i);
    ASSERT(rmdir(folder) == 0, "the spool has left a file");
    pexch_context_destroy(context);
    test_barrier();
    px_pattern pattern = load("run.pattern", test_size, 2);
    ck_assert_uint_eq(recorded(&pattern, 1, test_rank, 0), 1);
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(every_round_is_recorded, 3);
    test_add(contexts_do_not_overwrite_each_other);
    test_add(messages_to_one_neighbor_are_added_up);
    test_add(an_unwritable_file_fails_at_creation);
    test_add(a_file_that_fills_up_gets_one_warning);
    test_add_loop(the_spool_lies_in_tmpdir, 2);
    return test_main(argc, argv, "3");
}
