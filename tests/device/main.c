#include "suite.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    const bool has_stand_in = !getenv("TEST_REAL_DEVICE");
    if (argc == 1)
        gpu_start();
    test_use_threads();
    add_result_tests();
    add_ordering_tests();
    add_context_tests();
    add_mistake_tests(has_stand_in);
    add_aware_mpi_tests(has_stand_in);
    if (has_stand_in)
        add_cost_tests();
    return test_main(argc, argv, "1 2 5");
}
