#include "ring.h"
#include "suite.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool is_driver_loaded(void)
{
    return dlopen(PX_CUDA_LIBRARY, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

/* This comes first. Some MPIs load the driver themselves. */
START_TEST(only_a_device_field_loads_the_driver)
{
    const bool was_loaded = is_driver_loaded();
    pexch_context *context = test_context("check=on");
    pexch_plan *plan = ring_plan(context, 10);
    pexch_field field = ring_field(ON_HOST, 10);
    ASSERT_OK(pexch_plan_set_stream(plan, NULL));
    ring_round(plan, field, 0);
    ck_assert(is_driver_loaded() == was_loaded);
    field.flags = PEXCH_FIELD_DEVICE;
    ASSERT_ERROR(pexch_plan_update(plan, &field, 1, NULL), PEXCH_ERR_ARGUMENT, "host memory");
    ck_assert_int_eq(pexch_query_device_support(), PEXCH_DEVICE_READY);
    free(field.data);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(the_driver_starts)
{
    gpu_start();
}
END_TEST

int main(int argc, char **argv)
{
    const bool has_stand_in = !getenv("TEST_REAL_DEVICE");
    test_add(only_a_device_field_loads_the_driver);
    test_add(the_driver_starts);
    add_result_tests();
    add_ordering_tests();
    add_context_tests();
    add_mistake_tests(has_stand_in);
    add_aware_mpi_tests(has_stand_in);
    if (has_stand_in)
        add_cost_tests();
    return test_main(argc, argv, "1 2 5");
}
