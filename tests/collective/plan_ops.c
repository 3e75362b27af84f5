/* Plans take the same types and ops as reductions. */
#include "suite.h"

/* Every rank's entry 1 is a ghost of rank 0's entry 0, or else all entries share one id. */
static pexch_plan *make_plan(pexch_context *context, bool is_shared)
{
    pexch_plan *plan = NULL;
    const int64_t ids[] = {0, 0};
    ASSERT_OK(is_shared ? pexch_plan_create_shared(context, NULL, ids, 2, &plan)
                        : pexch_plan_create_ghosts(context, NULL, 1, ids, 1, &plan));
    return plan;
}

START_TEST(plans_multiply_and_combine_truth_values)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    pexch_plan *plan = make_plan(f.context, _i);
    pexch_status (*const combine)(pexch_plan *, const pexch_field *, size_t, pexch_op,
                                  pexch_request **) =
        _i ? pexch_plan_combine : pexch_plan_accumulate;
    const bool gets_result = _i || test_rank == 0, is_last = test_rank == test_size - 1;
    double factors[] = {1, test_rank + 2}, factorial = 1;
    for (int rank = 0; rank < test_size; rank++)
        factorial *= rank + 2;
    const pexch_field reals = {factors, PEXCH_DOUBLE, .components = 1};
    ASSERT_OK(combine(plan, &reals, 1, PEXCH_PROD, NULL));
    ASSERT(!gets_result || factors[0] == factorial, "the product is %g", factors[0]);
    /* The plan has just accepted this field, under another op. */
    ASSERT_ERROR(combine(plan, &reals, 1, PEXCH_LOR, NULL), PEXCH_ERR_ARGUMENT, "PEXCH_DOUBLE",
                 "PEXCH_LOR");

    bool flags[2][2];
    pexch_field truths = {flags, PEXCH_BOOL, .components = 2};
    for (pexch_op op = PEXCH_LAND; op <= PEXCH_LOR; op++) {
        /* One rank overturns the first component. */
        const bool neutral = op == PEXCH_LAND;
        flags[0][0] = flags[0][1] = flags[1][1] = neutral;
        flags[1][0] = neutral != is_last;
        ASSERT_OK(combine(plan, &truths, 1, op, NULL));
        ASSERT(!gets_result || (flags[0][0] != neutral && flags[0][1] == neutral), "op %d", op);
    }
    ASSERT_ERROR(combine(plan, &truths, 1, PEXCH_SUM, NULL), PEXCH_ERR_ARGUMENT, "PEXCH_BOOL",
                 "PEXCH_SUM");
    truths.flags = PEXCH_FIELD_ORIENTED;
    ASSERT_ERROR(combine(plan, &truths, 1, PEXCH_LOR, NULL), PEXCH_ERR_ARGUMENT, "oriented");
    pexch_plan_destroy(plan);
    fixture_close(&f);
}
END_TEST

void add_plan_op_tests(void)
{
    test_add_loop(plans_multiply_and_combine_truth_values, 2);
}
