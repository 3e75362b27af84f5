/* Each call for memory and each call to MPI fails in turn, while a program runs every kind of
 * operation. Whatever then returns PEXCH_OK must be right, and no rank may hang.
 *
 * A broken context keeps its communicator, and MPICH has 2,048. So one launch tries only some of
 * the MPI calls, unless STRESS_SETTING gives it a single one of the settings, counted from 0. */
#include "program.h"
#include "shim.h"

#include <stdio.h>
#include <string.h>

enum { EVERY_RANK = -1, MOST_TRIALS = 4096 };

static const char *const settings[] = {
    "algorithm=auto",
    "algorithm=nbx,shm=off,max_comms_size=2k",
    "algorithm=aggregate,ranks_per_node=2,check=on",
    "algorithm=alltoall,shm_size=256k",
    "algorithm=crystal,ranks_per_node=1",
    "algorithm=repeat,shm=off,stats=/dev/null,trace=/dev/null",
};

static const char *const calls_in_use[] = {
    "MPI_Isend", "MPI_Issend",   "MPI_Irecv",    "MPI_Iprobe",    "MPI_Get_count",
    "MPI_Test",  "MPI_Testsome", "MPI_Ibarrier", "MPI_Ialltoall", "MPI_Cancel",
};

/* Up to the last call that blocks in MPI these fail on every rank: nothing could free the others.
 */
static const struct {
    const char *name;
    int victim;
} calls_in_setup[] = {
    {"MPI_Comm_test_inter", EVERY_RANK},
    {"MPI_Comm_rank", EVERY_RANK},
    {"MPI_Comm_size", EVERY_RANK},
    {"MPI_Comm_group", EVERY_RANK},
    {"MPI_Comm_create", EVERY_RANK},
    {"MPI_Comm_set_errhandler", EVERY_RANK},
    {"MPI_Comm_split_type", EVERY_RANK},
    {"MPI_Allreduce", EVERY_RANK},
    {"MPI_Ibcast", 0},
    {"MPI_Iallgather", 0},
    {"MPI_Igather", 0},
    {"MPI_Ireduce", 0},
    {"MPI_Testsome", 0},
    {"MPI_Comm_free", 0},
};

typedef struct trial {
    const char *call;
    int nth, victim, setting;
} trial;

/* Once the context is broken, calls are refused, and handles that were not made are NULL. */
static const unsigned aftermath = STATUS_BIT(PEXCH_ERR_STATE) | STATUS_BIT(PEXCH_ERR_ARGUMENT);

/* LeakSanitizer's, if it is there. A context that breaks while it is made leaves no handle. */
void __lsan_disable(void) __attribute__((weak));
void __lsan_enable(void) __attribute__((weak));

static void arm(const trial *attempt)
{
    test_note("call %d of %s fails on rank %d, with %s", attempt->nth, attempt->call,
              attempt->victim, settings[attempt->setting]);
    const bool is_victim = attempt->victim == EVERY_RANK || attempt->victim == test_rank;
    shim_arm(is_victim ? attempt->call : NULL, attempt->nth);
}

static pexch_status create(const trial *attempt, const char *further, pexch_context **context)
{
    char options[128];
    (void)snprintf(options, sizeof options, "%s,%s", settings[attempt->setting], further);
    return pexch_context_create(MPI_COMM_WORLD, options, context);
}

/* A trial returns whether the victim came as far as the failure. */
static bool run_program(const trial *attempt)
{
    const bool of_memory = strcmp(attempt->call, SHIM_MEMORY) == 0;
    const unsigned cause = STATUS_BIT(of_memory ? PEXCH_ERR_MEMORY : PEXCH_ERR_MPI);
    program run = {.seed = (uint64_t)attempt->setting * 5, .largest = 5000};
    run.tolerated = cause | aftermath;
    program_begin(&run);
    if (of_memory)
        arm(attempt);
    /* Two ranks in shared memory would make no call to MPI that could fail. */
    const char *further = of_memory ? "timeout=30" : "timeout=30,shm=off";
    if (program_accept(&run, create(attempt, further, &run.context))) {
        if (!of_memory)
            arm(attempt);
        program_run_each_kind(&run);
        /* Reports a failure that came in the background. */
        program_accept(&run, pexch_barrier(run.context, NULL));
    }
    program_end(&run);
    /* Memory that fails may be done without. */
    ASSERT(of_memory || !shim_fired() || run.seen, "no call reported the error");
    test_destroy_broken(run.context);
    shim_disarm();

    const bool fired = test_max(shim_fired());
    ASSERT(fired || !run.seen, "an error without a cause: %s", pexch_last_error());
    return fired;
}

/* Until the context stands, only time tells the others of a rank that has given up. */
static bool run_setup(const trial *attempt)
{
    if (__lsan_disable)
        __lsan_disable();
    pexch_context *context;
    pexch_status status;
    bool fired;
    do {
        arm(attempt);
        status = create(attempt, "timeout=0.2", &context);
        ASSERT((status == PEXCH_OK) == (context != NULL), "status %d and the context differ",
               status);
        ASSERT(status != PEXCH_OK || !shim_fired(), "the error was not reported");
        pexch_context_destroy(context);
        shim_disarm();
        fired = test_max(shim_fired());
    } while (!fired && test_max(status == PEXCH_ERR_TIMEOUT));
    ASSERT(fired || status == PEXCH_OK, "%s", pexch_last_error());
    if (__lsan_enable)
        __lsan_enable();
    return fired;
}

/* Returns the number of failures. The first few calls are never left out. */
static int sweep(bool (*run)(const trial *), trial attempt, int stride)
{
    int count = 0;
    for (attempt.nth = 1; run(&attempt); attempt.nth += count < 3 ? 1 : stride)
        ASSERT(++count < MOST_TRIALS, "the calls have no end");
    return count;
}

static void report(int count, const char *what, int setting)
{
    ASSERT(count > 0, "the shim is not between the library and %s", what);
    if (test_rank == 0)
        printf("%d calls to %s failed in turn, with %s\n", count, what, settings[setting]);
}

static bool is_thorough(void)
{
    return number_from("STRESS_SETTING", UINT64_MAX) != UINT64_MAX;
}

static int setting_of(int loop)
{
    return (int)(number_from("STRESS_SETTING", (uint64_t)loop) % TEST_COUNT(settings));
}

START_TEST(each_allocation_fails)
{
    const trial attempt = {SHIM_MEMORY, .victim = setting_of(_i) % test_size, setting_of(_i)};
    report(sweep(run_program, attempt, test_quick() ? 5 : 1), "the allocator", attempt.setting);
}
END_TEST

START_TEST(each_mpi_call_fails)
{
    const int stride = is_thorough() ? 1 : test_quick() ? 50 : 10;
    int count = 0;
    for (int i = 0; i < TEST_COUNT(calls_in_use); i++) {
        const trial attempt = {calls_in_use[i], .victim = i % test_size, setting_of(_i)};
        count += sweep(run_program, attempt, stride);
    }
    report(count, "MPI", setting_of(_i));
}
END_TEST

START_TEST(each_mpi_call_of_a_context_fails)
{
    for (int i = 0; i < TEST_COUNT(calls_in_setup); i++) {
        const trial attempt = {calls_in_setup[i].name, .victim = calls_in_setup[i].victim};
        ASSERT(sweep(run_setup, attempt, is_thorough() ? 1 : 100) > 0, "%s is not called",
               attempt.call);
    }
}
END_TEST

/* Only a process's first context makes these calls, and only until they have succeeded. */
START_TEST(watching_for_mpi_finalize_fails)
{
    static const char *const calls[] = {"MPI_Comm_create_keyval", "MPI_Comm_set_attr",
                                        "MPI_Comm_free_keyval"};
    for (int i = 0; i < TEST_COUNT(calls); i++)
        ASSERT(run_setup(&(trial){calls[i], 1, EVERY_RANK, 0}), "%s is not called", calls[i]);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(watching_for_mpi_finalize_fails);
    test_add_loop(each_allocation_fails, is_thorough() ? 1 : 3);
    test_add_loop(each_mpi_call_fails, is_thorough() ? 1 : 2);
    test_add(each_mpi_call_of_a_context_fails);
    return test_main(argc, argv, "2");
}
