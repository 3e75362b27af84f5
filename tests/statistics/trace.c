/* PEXCH_TRACE records what was sent, in a form that the tools read back. */
#include "support/files.h"
#include "support/traffic.h"
#include "tools/common/pattern.h"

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

static void assert_named(const px_pattern *pattern, size_t round, px_pattern_kind kind,
                         const char *text)
{
    const px_pattern_name *name = &pattern->names[pattern->round_name[round]];
    ASSERT(name->kind == kind && strcmp(name->text, text) == 0, "round %zu is %s \"%s\"", round,
           px_pattern_kinds[name->kind], name->text);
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
        assert_named(&pattern, i, PX_KIND_CHANNEL, i % 2 ? "b\nc" : "a");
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
    assert_named(&pattern, 0, PX_KIND_NEIGHBORS, "");
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

/* Each rank owns four entries, and has ghosts of the next rank's first two. */
START_TEST(plans_are_recorded_but_not_their_making)
{
    files_enter_folder();
    pexch_context *context = test_context("trace=run.pattern,check=%s", _i ? "on" : "off");
    const int next = traffic_next(), previous = (test_rank + test_size - 1) % test_size;
    const int64_t own = test_rank, ahead = next, ghosts[] = {4 * ahead, 4 * ahead + 1};
    pexch_plan *halo, *shared, *moving;
    ASSERT_OK(pexch_plan_create_ghosts(context, "halo of p", 4, ghosts, 2, &halo));
    ASSERT_OK(pexch_plan_create_shared(context, "nodes", (int64_t[]){own, ahead}, 2, &shared));
    ASSERT_OK(pexch_plan_create_repartition(context, NULL, &own, 1, &ahead, 1, &moving));
    double p[18] = {0}, q[1];
    const pexch_field scalar = {.data = p, .type = PEXCH_DOUBLE, .components = 1};
    const pexch_field vector = {.data = p, .type = PEXCH_DOUBLE, .components = 3};
    const pexch_field other = {.data = q, .type = PEXCH_DOUBLE, .components = 1};
    ASSERT_OK(pexch_plan_update(halo, &scalar, 1, NULL));
    ASSERT_OK(pexch_plan_update(halo, &scalar, 1, NULL));
    ASSERT_OK(pexch_plan_accumulate(halo, &vector, 1, PEXCH_SUM, NULL));
    ASSERT_OK(pexch_plan_combine(shared, &scalar, 1, PEXCH_SUM, NULL));
    ASSERT_OK(pexch_plan_forward(moving, &scalar, &other, 1, NULL));
    ASSERT_OK(pexch_plan_backward(moving, &other, &scalar, 1, NULL));
    pexch_plan_destroy(halo);
    pexch_plan_destroy(shared);
    pexch_plan_destroy(moving);
    pexch_context_destroy(context);
    test_barrier();

    static const struct {
        const char *name;
        uint64_t to_previous, to_next;
    } rounds[] = {{"halo of p", 16, 0}, {"halo of p", 16, 0}, {"halo of p", 0, 48},
                  {"nodes", 8, 8},      {"", 8, 0},           {"", 0, 8}};
    px_pattern pattern = load("run.pattern", test_size, TEST_COUNT(rounds));
    for (int i = 0; i < TEST_COUNT(rounds); i++) {
        assert_named(&pattern, i, PX_KIND_PLAN, rounds[i].name);
        ck_assert_uint_eq(recorded(&pattern, i, test_rank, previous), rounds[i].to_previous);
        ck_assert_uint_eq(recorded(&pattern, i, test_rank, next), rounds[i].to_next);
    }
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

/* Rank 2 stays out of the first three calls, one of which is empty. */
START_TEST(calls_of_some_ranks_leave_the_rest_aligned)
{
    files_enter_folder();
    pexch_context *context = test_context("trace=run.pattern");
    const int other = 1 - test_rank;
    int32_t out[3] = {0}, in[3];
    for (size_t count = 0; test_rank < 2 && count < 3; count++)
        ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){other, out, count}, 1,
                                     &(pexch_slot){other, in, count}, 1, sizeof *in, 0, NULL));
    const pexch_message sends[] = {{0, NULL, 5}, {1, NULL, 7}, {0, NULL, 6}, {99, NULL, 0}};
    ASSERT_OK(pexch_context_record(context, "nothing", NULL, 0, true));
    ASSERT_OK(pexch_context_record(context, "MPI_Alltoallv", sends, 4, true));
    pexch_context_destroy(context);
    test_barrier();

    px_pattern pattern = load("run.pattern", test_size, 3);
    ck_assert_uint_eq(pattern.n_messages, 4 + 2 * test_size);
    for (size_t i = 0; i < 2; i++) {
        assert_named(&pattern, i, PX_KIND_KNOWN, "pexch_exchange_buf");
        ck_assert_uint_eq(recorded(&pattern, i, 1, 0), 4 * (i + 1));
    }
    assert_named(&pattern, 2, PX_KIND_KNOWN, "MPI_Alltoallv");
    ck_assert_uint_eq(recorded(&pattern, 2, test_rank, 0), 11);
    ck_assert_uint_eq(recorded(&pattern, 2, test_rank, 1), 7);
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

/* The ranks disagree on the number of rounds, their names, and which of them are everywhere. */
START_TEST(nothing_is_lost_where_ranks_differ)
{
    static const char *const names[] = {"MPI_Send", "MPI_Isend"};
    files_enter_folder();
    pexch_context *context = test_context("trace=run.pattern,%s", test_links[_i]);
    const size_t n_calls = 3000 + 4000 * (size_t)test_rank, period = 2500 + (size_t)test_rank;
    for (size_t i = 1; i <= n_calls; i++)
        ASSERT_OK(pexch_context_record(context, names[i % 3 == (size_t)test_rank],
                                       &(pexch_message){0, NULL, i}, 1, i % period == 0));
    pexch_context_destroy(context);
    test_barrier();

    px_pattern pattern;
    px_problem problem = {""};
    ASSERT(px_pattern_load(&pattern, "run.pattern", &problem), "%s", problem.text);
    size_t n_found = 0;
    for (size_t round = 0; round < pattern.n_rounds; round++) {
        const uint64_t bytes = recorded(&pattern, round, test_rank, 0);
        if (bytes > 0) {
            ASSERT(bytes == ++n_found, "call %zu is missing", n_found);
            assert_named(&pattern, round, PX_KIND_KNOWN, names[bytes % 3 == (size_t)test_rank]);
        }
    }
    ck_assert_uint_eq(n_found, n_calls);
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

START_TEST(any_name_survives)
{
    char bytes[256] = "", longest[1001] = "", too_long[2002] = "x", cut[1003];
    for (int i = 0; i < 255; i++)
        bytes[i] = (char)(i + 1);
    memset(longest, '#', sizeof longest - 1);
    for (size_t at = 1; at + 2 < sizeof too_long; at += 2)
        snprintf(too_long + at, 3, "\xc3\xa9");
    snprintf(cut, sizeof cut, "%.999s...", too_long);
    const char *names[] = {
        bytes, " a  b ", "\\x41 # no comment", "a\xc2\xa0", longest, "sixteen letters!", too_long};
    files_enter_folder();
    pexch_context *context = test_context("trace=run.pattern");
    for (int i = 0; i < TEST_COUNT(names); i++)
        ASSERT_OK(pexch_context_record(context, names[i], &(pexch_message){0, NULL, 1}, 1, true));
    pexch_context_destroy(context);
    test_barrier();
    px_pattern pattern = load("run.pattern", test_size, TEST_COUNT(names));
    for (int i = 0; i < TEST_COUNT(names); i++)
        assert_named(&pattern, i, PX_KIND_KNOWN, names[i] == too_long ? cut : names[i]);
    px_pattern_free(&pattern);
    files_leave_folder();
}
END_TEST

/* With or without a trace. The rounds that rank 0 has refused do not shift its last one. */
START_TEST(bad_records_are_refused)
{
    files_enter_folder();
    pexch_context *context = test_context("%s", _i ? "trace=run.pattern" : "");
    const pexch_message sends[] = {{0, NULL, 1}, {-1, NULL, 1}, {0, NULL, SIZE_MAX}};
    ASSERT_ERROR(pexch_context_record(NULL, "x", sends, 1, true), PEXCH_ERR_ARGUMENT, "NULL");
    if (test_rank == 0) {
        ASSERT_ERROR(pexch_context_record(context, "x", NULL, 1, true), PEXCH_ERR_ARGUMENT,
                     "sends is NULL");
        ASSERT_ERROR(pexch_context_record(context, "x", sends, 2, true), PEXCH_ERR_ARGUMENT,
                     "destination -1");
        ASSERT_ERROR(pexch_context_record(context, "x", sends + 2, 1, true), PEXCH_ERR_ARGUMENT,
                     "more than memory");
    }
    for (int i = 0; test_rank > 0 && i < 3; i++)
        ASSERT_OK(pexch_context_record(context, "x", NULL, 0, true));
    ASSERT_OK(pexch_context_record(context, NULL, sends, 1, true));
    pexch_context_destroy(context);
    test_barrier();
    if (_i) {
        px_pattern pattern = load("run.pattern", test_size, 1);
        ck_assert_uint_eq(pattern.n_messages, test_size);
        px_pattern_free(&pattern);
    }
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
    test_add_loop(plans_are_recorded_but_not_their_making, 2);
    test_add(calls_of_some_ranks_leave_the_rest_aligned);
    test_add_loop(nothing_is_lost_where_ranks_differ, 3);
    test_add(any_name_survives);
    test_add_loop(bad_records_are_refused, 2);
    test_add(an_unwritable_file_fails_at_creation);
    test_add(a_file_that_fills_up_gets_one_warning);
    test_add_loop(the_spool_lies_in_tmpdir, 2);
    return test_main(argc, argv, "3");
}
