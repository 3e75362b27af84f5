#include "model.h"

#ifdef _OPENMP
#include <omp.h>
#endif

int main(int argc, char **argv)
{
#ifdef _OPENMP
    omp_set_num_threads(3);
#endif
    add_grid_tests();
    add_staggered_tests();
    add_list_tests();
    add_csr_tests();
    add_run_tests();
    add_refusal_tests();
    return test_main(argc, argv, "1 2 3 5 8");
}
