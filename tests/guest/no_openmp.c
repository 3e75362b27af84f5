/* A solver without OpenMP gets no runtime, which would pin it under OMP_PROC_BIND. */
#include "calls.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool has_libgomp(void)
{
    return dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void assert_no_runtime(const char *call)
{
    ASSERT(!dlsym(RTLD_DEFAULT, "omp_get_max_threads") && !has_libgomp(),
           "OpenMP is loaded after %s", call);
}

START_TEST(by_default_nothing_is_loaded)
{
    ck_assert_int_eq(setenv("OMP_NUM_THREADS", "2", 1), 0);
    run_every_call(MPI_COMM_WORLD, "timeout=60", assert_no_runtime);
}
END_TEST

static void go_on(const char *call)
{
    (void)call;
}

START_TEST(threads_that_are_asked_for_load_a_runtime)
{
    run_every_call(MPI_COMM_WORLD, "threads=2,timeout=60", go_on);
    const bool loaded = has_libgomp();
#if defined(__ELF__) && !defined(PX_WITHOUT_OPENMP)
    ck_assert(loaded == (dlopen("libgomp.so.1", RTLD_NOW) != NULL));
#else
    ck_assert(!loaded);
#endif
}
END_TEST

int main(int argc, char **argv)
{
    test_add(by_default_nothing_is_loaded);
    test_add(threads_that_are_asked_for_load_a_runtime);
    return test_main(argc, argv, "2");
}
