/* The state that a solver owns is the same after every kind of call as before it. */
#include "calls.h"

#include <fenv.h>
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum { N_COMMS = 3, MOST_FACTS = 512 };

typedef struct snapshot {
    struct {
        const char *name;
        int index;
        uintptr_t value;
    } facts[MOST_FACTS];
    int count;
} snapshot;

static MPI_Comm comms[N_COMMS];
static int keyval, callbacks, watched_flags;
static snapshot before;

static void note(snapshot *state, const char *name, int index, uintptr_t value)
{
    ASSERT(state->count < MOST_FACTS, "too many facts");
    state->facts[state->count].name = name;
    state->facts[state->count].index = index;
    state->facts[state->count++].value = value;
}

static uintptr_t digest(const void *data, size_t bytes)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < bytes; i++)
        hash = test_seed(hash, ((const unsigned char *)data)[i], i);
    return (uintptr_t)hash;
}

static void note_floating_point(snapshot *state)
{
    note(state, "floating-point flags", 0, (uintptr_t)fetestexcept(watched_flags));
    note(state, "rounding", 0, (uintptr_t)fegetround());
#ifdef __GLIBC__
    note(state, "floating-point traps", 0, (uintptr_t)fegetexcept());
#endif
#ifdef __SSE__
    note(state, "MXCSR without its flags", 0, __builtin_ia32_stmxcsr() >> 6);
#endif
}

static void note_process(snapshot *state)
{
#ifdef __linux__
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    note(state, "affinity", 0, digest(&cores, sizeof cores));
#endif
#ifdef _OPENMP
    note(state, "OpenMP's team size", 0, (uintptr_t)omp_get_max_threads());
    note(state, "OpenMP's dynamic teams", 0, (uintptr_t)omp_get_dynamic());
    note(state, "OpenMP's nesting", 0, (uintptr_t)omp_get_max_active_levels());
#endif
    const char *locale = setlocale(LC_ALL, NULL);
    note(state, "locale", 0, digest(locale, strlen(locale)));
    note(state, "thread's locale", 0, (uintptr_t)uselocale((locale_t)0));
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = {.sa_flags = 0};
        sigaction(signal, NULL, &action);
        note(state, "handler of signal", signal, (uintptr_t)action.sa_handler);
        note(state, "flags of signal", signal, (uintptr_t)action.sa_flags);
        note(state, "mask of signal", signal, (uintptr_t)sigismember(&mask, signal));
    }
}

static void note_mpi(snapshot *state)
{
    note(state, "attribute callbacks", 0, (uintptr_t)callbacks);
    for (int i = 0; i < N_COMMS; i++) {
        MPI_Errhandler handler;
        MPI_Comm_get_errhandler(comms[i], &handler);
        note(state, "error handler of communicator", i, (uintptr_t)handler);
        MPI_Errhandler_free(&handler);
        void *value = NULL;
        MPI_Comm_get_attr(comms[i], keyval, (void *)&value, &(int){0});
        note(state, "attribute of communicator", i, (uintptr_t)value);
    }
}

static void take(snapshot *state)
{
    state->count = 0;
    note_floating_point(state);
    note_process(state);
    note_mpi(state);
}

static void assert_unchanged(const char *call)
{
    snapshot now;
    take(&now);
    for (int i = 0; i < now.count; i++)
        ASSERT(now.facts[i].value == before.facts[i].value, "%s (%d) went from %#jx to %#jx in %s",
               now.facts[i].name, now.facts[i].index, (uintmax_t)before.facts[i].value,
               (uintmax_t)now.facts[i].value, call);
}

static int on_copy(MPI_Comm comm, int key, void *extra, void *in, void *out, int *copied)
{
    (void)comm, (void)key, (void)extra;
    callbacks++;
    *(void **)out = in;
    *copied = 1;
    return MPI_SUCCESS;
}

static int on_delete(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)key, (void)value, (void)extra;
    callbacks++;
    return MPI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    test_fail(__FILE__, __LINE__, "the solver's error handler got %d", *code);
}

static void set_up_solver(void)
{
    comms[0] = MPI_COMM_WORLD;
    comms[1] = MPI_COMM_SELF;
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[2]);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_create_keyval(on_copy, on_delete, &keyval, NULL);
    for (int i = 0; i < N_COMMS; i++) {
        MPI_Comm_set_errhandler(comms[i], handler);
        MPI_Comm_set_attr(comms[i], keyval, &comms[i]);
    }
    MPI_Errhandler_free(&handler);
    (void)setlocale(LC_ALL, "C.UTF-8");
#ifdef _OPENMP
    omp_set_num_threads(3);
    /* The C library installs handlers of its own with a process's first thread. */
    int team = 0;
#pragma omp parallel reduction(+ : team)
    team++;
    ASSERT(team > 1, "no threads");
#endif
}

static void tear_down_solver(void)
{
    for (int i = 0; i < N_COMMS; i++)
        MPI_Comm_delete_attr(comms[i], keyval);
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free(&comms[2]);
}

static const char *const settings[] = {"shm=auto", "shm=off", "ranks_per_node=2,check=on",
                                       "stats=/dev/null,max_comms_size=64K"};

static void watch_every_call(const char *options, int raised, int watched)
{
    test_note("%s; flags %#x of %#x", options, raised, watched);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feraiseexcept(raised);
#ifdef __GLIBC__
    feenableexcept((FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) & ~raised);
#endif
    watched_flags = watched;
    take(&before);
    run_every_call(comms[2], options, assert_unchanged);
    fesetenv(FE_DFL_ENV);
}

START_TEST(no_call_changes_the_solvers_state)
{
    char options[128];
    (void)snprintf(options, sizeof options, "threads=2,timeout=60.1,%s", settings[_i]);
    set_up_solver();
    /* UCX, under MPI, raises FE_INEXACT when it first connects two ranks. */
    watch_every_call(options, 0, FE_ALL_EXCEPT & ~FE_INEXACT);
    watch_every_call(options, 0, FE_ALL_EXCEPT);
    watch_every_call(options, FE_ALL_EXCEPT, FE_ALL_EXCEPT);
    tear_down_solver();
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(no_call_changes_the_solvers_state, TEST_COUNT(settings));
    return test_main(argc, argv, "1 3");
}
