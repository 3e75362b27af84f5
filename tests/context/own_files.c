/* pexch's files stay its own when the program closes a standard stream, or forks. */
#include "support/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N_STANDARD = 3 };

static const char options[] = "trace=run.pattern,stats=run.txt";

static void record_round(pexch_context *context)
{
    const pexch_message send = {.rank = 0, .count = 7};
    ASSERT_OK(pexch_context_record(context, "mark", &send, 1, true));
}

/* One stream at a time, and then all three. */
START_TEST(no_file_takes_a_standard_descriptor)
{
    const int first = _i % N_STANDARD, last = _i < N_STANDARD ? _i : N_STANDARD - 1;
    files_enter_folder();
    /* MPI may open files of its own for a first communicator, or a first message. */
    pexch_context_destroy(test_context("%s", "record=off"));
    int saved[N_STANDARD];
    for (int stream = first; stream <= last; stream++) {
        saved[stream] = fcntl(stream, F_DUPFD, N_STANDARD);
        close(stream);
    }
    pexch_context *context = test_context("%s", options);
    record_round(context);
    int n_taken = 0;
    for (int stream = first; stream <= last; stream++) {
        n_taken += fcntl(stream, F_GETFD) >= 0;
        dup2(saved[stream], stream);
        close(saved[stream]);
    }
    ASSERT(n_taken == 0, "%d standard descriptors were taken", n_taken);
    pexch_context_destroy(context);
    files_leave_folder();
}
END_TEST

/* Does to stdio what exit does, but runs no handler of MPI's or of a sanitizer's. */
static void fork_and_flush(void)
{
    ASSERT(fflush(stdout) == 0, "cannot flush");
    const pid_t child = fork();
    if (child == 0)
        _exit(fflush(NULL));
    ASSERT(child > 0 && waitpid(child, NULL, 0) == child, "cannot fork");
}

static void assert_holds(const char *path, const char *words, int expected)
{
    char *text = files_read(path);
    ASSERT(files_count(text, words) == expected, "%s has \"%s\" %d times, not %d", path, words,
           files_count(text, words), expected);
    free(text);
}

START_TEST(a_forked_child_writes_nothing)
{
    const int n_rounds = _i ? 1000 : 3;
    files_enter_folder();
    pexch_context *context = test_context("%s", options);
    for (int round = 0; round < n_rounds; round++)
        record_round(context);
    ASSERT_OK(pexch_barrier(context, NULL));
    fork_and_flush();
    pexch_context_destroy(context);
    test_barrier();
    assert_holds("run.pattern", "\nversion 2\n", 1);
    assert_holds("run.pattern", "round known mark\n", n_rounds);
    assert_holds("run.pattern", " 0 7\n", n_rounds * test_size);
    assert_holds("run.txt", "# pexch statistics", 1);
    assert_holds("run.txt", "pexch_barrier: 1 call\n", 1);
    files_leave_folder();
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(no_file_takes_a_standard_descriptor, N_STANDARD + 1);
    test_add_loop(a_forked_child_writes_nothing, 2);
    return test_main(argc, argv, "2");
}
