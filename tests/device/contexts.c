/* Fields of any CUDA context and any size, and contexts that end before pexch's objects do. */
#include "ring.h"
#include "suite.h"

enum { COUNT = 300 };

static px_cuda_context current_context(void)
{
    px_cuda_context context;
    ASSERT_CUDA(cuda.cuCtxGetCurrent(&context));
    return context;
}

START_TEST(the_context_is_taken_from_the_fields)
{
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = ring_plan(context, COUNT);
    px_cuda_context primary = current_context(), other;
    pexch_field fields[2] = {ring_field(ON_DEVICE, COUNT)};
    ring_round(plan, fields[0], 0);
    ASSERT_CUDA(driver.cuCtxCreate_v2(&other, 0, 0));
    fields[1] = ring_field(ON_DEVICE, COUNT);
    ring_fill(fields[1], 1);
    ASSERT_CUDA(cuda.cuCtxPopCurrent_v2(&other));
    ASSERT_OK(pexch_plan_update(plan, &fields[1], 1, NULL));
    ck_assert_ptr_eq(current_context(), primary);
    ASSERT_CUDA(cuda.cuCtxPushCurrent_v2(other));
    ck_assert_uint_eq(ring_count_wrong(fields[1], 1), 0);
    ASSERT_CUDA(cuda.cuCtxPopCurrent_v2(&other));
    ASSERT_ERROR(pexch_plan_update(plan, fields, 2, NULL), PEXCH_ERR_ARGUMENT,
                 "field 1 is in another CUDA context");

    ASSERT_CUDA(driver.cuCtxDestroy_v2(other));
    if (_i)
        ring_round(plan, fields[0], 2);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ring_field_free(fields[0]);
}
END_TEST

/* As after cudaDeviceReset: the handle is the same, and all that it held is gone. */
START_TEST(a_plan_outlives_a_reset)
{
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = ring_plan(context, COUNT);
    for (int round = 0; round < 2; round++) {
        px_cuda_context primary;
        ring_round(plan, ring_field(ON_DEVICE, COUNT), round);
        ASSERT_CUDA(driver.cuDevicePrimaryCtxReset_v2(0));
        ASSERT_CUDA(cuda.cuDevicePrimaryCtxRetain(&primary, 0));
    }
    pexch_context_destroy(context);
    pexch_plan_destroy(plan);
}
END_TEST

/* Bytes, so that 4 GiB are enough. Rows and indices both cross 2^32. */
START_TEST(an_array_may_pass_2_to_the_32_entries)
{
    const int64_t far = (INT64_C(1) << 32) + 5;
    pexch_context *context = test_context("%s", "");
    const int64_t sent[] = {far + 3, 1, far + 1}, filled[] = {0, far + 4, far + 2};
    const int next = (test_rank + 1) % test_size,
              previous = (test_rank + test_size - 1) % test_size;
    const pexch_grid grid = {2, 0, {1, test_size}, {0, 1}, {0, 1}, {false, true}};
    const pexch_block block = {{0, test_rank}, {1, 1}, {far / 2 + 1, 3}, {0, 1}};
    pexch_plan *lists, *rows;
    ASSERT_OK(pexch_plan_create_lists(context, "far", &(pexch_index_list){next, sent, NULL, 3}, 1,
                                      &(pexch_index_list){previous, filled, NULL, 3}, 1, &lists));
    ASSERT_OK(pexch_plan_create_grid(context, "wide", &grid, &block, 1, &rows));
    unsigned char *data = gpu_alloc(ON_DEVICE, (size_t)far + 5), found;
    const pexch_field field = {data, PEXCH_BYTE, PEXCH_FIELD_DEVICE, 1, 0, 0};
    for (int i = 0; i < 3; i++)
        gpu_write(ON_DEVICE, data + sent[i], &(unsigned char){(unsigned char)(10 * test_rank + i)},
                  1);
    ASSERT_OK(pexch_plan_update(lists, &field, 1, NULL));
    for (int i = 0; i < 3; i++) {
        gpu_read(ON_DEVICE, &found, data + filled[i], 1);
        ck_assert_int_eq(found, 10 * previous + i);
    }
    gpu_write(ON_DEVICE, data + block.allocated[0],
              &(unsigned char){(unsigned char)(100 + test_rank)}, 1);
    ASSERT_OK(pexch_plan_update(rows, &field, 1, NULL));
    gpu_read(ON_DEVICE, &found, data + 2 * block.allocated[0], 1);
    ck_assert_int_eq(found, 100 + next);
    gpu_free(ON_DEVICE, data);
    pexch_plan_destroy(lists);
    pexch_plan_destroy(rows);
    pexch_context_destroy(context);
}
END_TEST

void add_context_tests(void)
{
    test_add_loop(the_context_is_taken_from_the_fields, 2);
    test_add(a_plan_outlives_a_reset);
    test_add(an_array_may_pass_2_to_the_32_entries);
}
