/* A solver without OpenMP gets no runtime, which would pin it under OMP_PROC_BIND. */
#include "calls.h"

#include <dlfcn.h>

static void assert_no_runtime(const char *call)
{
    ASSERT(!dlsym(RTLD_DEFAULT, "omp_get_max_threads"), "OpenMP is loaded after %s", call);
}

START_TEST(threads_that_are_asked_for_load_nothing)
{
    run_every_call(MPI_COMM_WORLD, "threads=2,timeout=60", assert_no_runtime);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(threads_that_are_asked_for_load_nothing);
    return test_main(argc, argv, "2");
}
