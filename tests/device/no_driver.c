/* A machine without a driver, or a build without device fields. */
#include "support/support.h"

#include <string.h>

START_TEST(a_device_field_is_refused_with_the_cause)
{
    const pexch_device_support support = pexch_query_device_support();
    ck_assert_int_ne(support, PEXCH_DEVICE_READY);
    const char *cause =
        support == PEXCH_DEVICE_NOT_BUILT ? "built without device fields" : "no CUDA driver";
    ck_assert_ptr_nonnull(strstr(pexch_last_error(), cause));
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, "pair", 1, &(int64_t){1 - test_rank}, 1, &plan));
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
    test_add(a_device_field_is_refused_with_the_cause);
    return test_main(argc, argv, "2");
}
