#include "model.h"

int main(int argc, char **argv)
{
    add_grid_tests();
    add_list_tests();
    add_csr_tests();
    add_run_tests();
    add_refusal_tests();
    return test_main(argc, argv, "1 2 3 5 8");
}
