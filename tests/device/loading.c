/* When the driver is loaded, and what happens without one or without device fields. */
#include "device/cuda.h"
#include "support/support.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static pexch_plan *pair_plan(pexch_context *context)
{
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, "pair", 1, &(int64_t){1 - test_rank}, 1, &plan));
    return plan;
}

static bool is_driver_loaded(void)
{
    return dlopen(PX_CUDA_LIBRARY, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

/* Some MPIs load the driver themselves. */
START_TEST(only_a_device_field_loads_the_driver)
{
    const bool was_loaded = is_driver_loaded();
    pexch_context *context = test_context("check=on");
    pexch_plan *plan = pair_plan(context);
    pexch_field field = {(double[2]){0}, PEXCH_DOUBLE, 0, 1, 0, 2};
    ASSERT_OK(pexch_plan_set_stream(plan, NULL));
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    ck_assert(is_driver_loaded() == was_loaded);
    field.flags = PEXCH_FIELD_DEVICE;
    ASSERT_ERROR(pexch_plan_update(plan, &field, 1, NULL), PEXCH_ERR_ARGUMENT, "host memory");
    ck_assert_int_eq(pexch_query_device_support(), PEXCH_DEVICE_READY);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_device_field_is_refused_with_the_cause)
{
    const pexch_device_support support = pexch_query_device_support();
    ck_assert_int_ne(support, PEXCH_DEVICE_READY);
    const char *cause =
        support == PEXCH_DEVICE_NOT_BUILT ? "built without device fields" : "no CUDA driver";
    ck_assert_ptr_nonnull(strstr(pexch_last_error(), cause));
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = pair_plan(context);
    double values[2] = {test_rank, -1};
    pexch_field field = {values, PEXCH_DOUBLE, test_rank == 1 ? PEXCH_FIELD_DEVICE : 0, 1, 0, 2};
    ASSERT_ERROR(pexch_plan_update(plan, &field, 1, NULL), PEXCH_ERR_ARGUMENT, "rank 1",
                 "PEXCH_FIELD_DEVICE", cause);
    field.flags = 0;
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    ck_assert(values[1] == 1 - test_rank);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(getenv("TEST_WITH_DRIVER") ? only_a_device_field_loads_the_driver
                                        : a_device_field_is_refused_with_the_cause);
    return test_main(argc, argv, "2");
}
