/* Bad input and a failing driver give a clear error, hang no rank, and leave the plan usable. */
#include "ring.h"
#include "suite.h"
#include "support/heap.h"

#include <stdlib.h>

enum { COUNT = 300 };

/* Rank 0 gives the bad field. It and the rank that needs its entries fail. */
static void refuse(pexch_plan *plan, pexch_field good, pexch_field bad, const char *cause)
{
    ring_round(plan, good, 1);
    ring_fill(good, 2);
    const pexch_status status = pexch_plan_update(plan, test_rank == 0 ? &bad : &good, 1, NULL);
    if (test_rank == 0 || test_rank == test_size - 1)
        ASSERT_ERROR(status, PEXCH_ERR_ARGUMENT, "field 0", cause);
    else
        ASSERT_OK(status);
    ring_round(plan, good, 3);
}

static pexch_field with_data(pexch_field field, void *data)
{
    field.data = data;
    return field;
}

START_TEST(a_bad_device_field_is_refused)
{
    pexch_context *context = test_context("%s", test_links[_i ? TEST_LINK_MPI : TEST_LINK_SHM]);
    pexch_plan *plan = ring_plan(context, COUNT);
    const pexch_field good = ring_field(ON_DEVICE, COUNT);
    const size_t bytes = good.length * sizeof(double);
    void *host = gpu_alloc(ON_HOST, bytes), *pinned;
    char *roomy = gpu_alloc(ON_DEVICE, bytes + 8), *freed = gpu_alloc(ON_DEVICE, 64 << 20);
    ASSERT_CUDA(cuda.cuMemAllocHost_v2(&pinned, bytes));
    refuse(plan, good, with_data(good, host), "host memory");
    refuse(plan, good, with_data(good, pinned), "host memory");
    refuse(plan, good, with_data(good, roomy + 16),
           "ends after 4792 bytes, where the plan needs 4800");
    refuse(plan, good, with_data(good, roomy + 4), "not aligned");
    gpu_free(ON_DEVICE, freed);
    refuse(plan, good, with_data(good, freed), "freed");
    refuse(
        plan, good,
        (pexch_field){roomy, PEXCH_LONG_DOUBLE, PEXCH_FIELD_DEVICE | PEXCH_FIELD_ORIENTED, 1, 0, 0},
        "not combine or negate");
    ASSERT_ERROR(pexch_plan_accumulate(
                     plan, &(pexch_field){roomy, PEXCH_LONG_DOUBLE, PEXCH_FIELD_DEVICE, 1, 0, 0}, 1,
                     PEXCH_SUM, NULL),
                 PEXCH_ERR_ARGUMENT, "not combine");
    ASSERT_ERROR(pexch_plan_accumulate(plan, (pexch_field[]){good, good}, 2, PEXCH_SUM, NULL),
                 PEXCH_ERR_ARGUMENT, "field 1 is the same device array as field 0");
    ASSERT_ERROR(pexch_plan_set_stream(NULL, NULL), PEXCH_ERR_ARGUMENT, "plan is NULL");
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ASSERT_CUDA(cuda.cuMemFreeHost(pinned));
    gpu_free(ON_HOST, host);
    gpu_free(ON_DEVICE, roomy);
    ring_field_free(good);
}
END_TEST

START_TEST(check_finds_a_missing_flag)
{
    pexch_context *context = test_context("check=on");
    pexch_plan *plan = ring_plan(context, COUNT);
    const pexch_field good = ring_field(ON_DEVICE, COUNT), host = ring_field(ON_HOST, COUNT);
    refuse(plan, good, with_data(host, good.data), "lacks PEXCH_FIELD_DEVICE");
    /* A schedule that has run on the host is checked as well. */
    refuse(plan, host, with_data(host, good.data), "lacks PEXCH_FIELD_DEVICE");
    void *managed = gpu_alloc(IN_MANAGED, host.length * sizeof(double));
    ring_round(plan, with_data(host, managed), 4);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    gpu_free(IN_MANAGED, managed);
    ring_field_free(good);
    ring_field_free(host);
}
END_TEST

START_TEST(the_blocks_of_a_field_lie_alike)
{
    pexch_context *context = test_context("%s", "");
    const pexch_grid grid = {1, 0, {8 * test_size}, {1}, {1}, {true}};
    const pexch_block blocks[] = {{.start = {8 * test_rank}, .extent = {4}},
                                  {.start = {8 * test_rank + 4}, .extent = {4}}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_grid(context, "line", &grid, blocks, 2, &plan));
    const pexch_field fields[] = {ring_field(ON_DEVICE, 3), ring_field(ON_HOST, 3)};
    ASSERT_ERROR(pexch_plan_update(plan, fields, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "block 1 differs from that of block 0 in PEXCH_FIELD_DEVICE");
    ring_field_free(fields[0]);
    ring_field_free(fields[1]);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* A rank's result is either right or an error. Returns whether the planted error has struck. */
static bool run_with_failure(pexch_plan *plan, pexch_field field, int round, int after, int error)
{
    ring_fill(field, round);
    if (test_rank == 0)
        driver.plant_failure(NULL, after, error);
    const pexch_status status = pexch_plan_update(plan, &field, 1, NULL);
    const bool has_struck = test_max(test_rank == 0 && driver.has_failed());
    if (status == PEXCH_OK)
        ck_assert_uint_eq(ring_count_wrong(field, round), 0);
    else
        ASSERT_ERROR(status,
                     !has_struck                            ? PEXCH_OK
                     : error == PX_CUDA_ERROR_OUT_OF_MEMORY ? PEXCH_ERR_MEMORY
                                                            : PEXCH_ERR_DEVICE,
                     "CUDA could not", "CUDA_ERROR_");
    ASSERT_CUDA(cuda.cuCtxSynchronize());
    return has_struck;
}

/* Every call of a first run and of a steady one fails in turn. */
START_TEST(any_call_of_the_driver_may_fail)
{
    enum { CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701 };
    const pexch_field field = ring_field(ON_DEVICE, COUNT);
    const uint64_t live = gpu_counts().live;
    int after = 0;
    for (bool has_struck = true; has_struck; after++) {
        const int error =
            (after + _i) % 2 ? PX_CUDA_ERROR_OUT_OF_MEMORY : CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
        pexch_context *context = test_context("%s", test_links[_i ? TEST_LINK_MPI : TEST_LINK_SHM]);
        pexch_plan *plan = ring_plan(context, COUNT);
        has_struck = run_with_failure(plan, field, 0, after, error);
        ring_round(plan, field, 1);
        run_with_failure(plan, field, 2, after, error);
        ring_round(plan, field, 3);
        pexch_plan_destroy(plan);
        pexch_context_destroy(context);
        ck_assert_uint_eq(gpu_counts().live, live);
    }
    ck_assert_int_gt(after, 6);
    ring_field_free(field);
}
END_TEST

/* An accumulation, whose moves become chains. Each owner gets its ghost of -1, or stays as it
 * was. */
START_TEST(any_allocation_on_the_host_may_fail)
{
    const pexch_field field = ring_field(ON_DEVICE, COUNT);
    double *before = ring_values(COUNT, 0), after[COUNT];
    int n_failures = 0;
    for (int64_t failing = 1, has_struck = 1; has_struck; failing++) {
        pexch_context *context = test_context("%s", "");
        pexch_plan *plan = ring_plan(context, COUNT);
        ring_fill(field, 0);
        heap = (heap_record){.failing = test_rank == 0 ? failing : 0};
        const pexch_status status = pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, NULL);
        has_struck = test_rank == 0 && heap.n_allocations >= failing;
        heap_reset();
        if (status != PEXCH_OK)
            ASSERT_ERROR(status, PEXCH_ERR_MEMORY, "memory");
        n_failures += status != PEXCH_OK;
        gpu_read(ON_DEVICE, after, field.data, sizeof after);
        for (int i = 0; i < COUNT; i++)
            ASSERT(after[i] == before[i] - (status == PEXCH_OK), "entry %d is wrong", i);
        has_struck = test_max(has_struck);
        pexch_plan_destroy(plan);
        test_destroy_broken(context);
    }
    ck_assert(test_rank > 0 || n_failures > 10);
    free(before);
    ring_field_free(field);
}
END_TEST

START_TEST(a_failed_launch_reaches_the_neighbour)
{
    enum { CUDA_ERROR_LAUNCH_FAILED = 719 };
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = ring_plan(context, COUNT);
    const pexch_field field = ring_field(ON_DEVICE, COUNT);
    if (test_rank == 0)
        driver.plant_failure("cuLaunchKernel", 0, CUDA_ERROR_LAUNCH_FAILED);
    const pexch_status status = pexch_plan_update(plan, &field, 1, NULL);
    if (test_rank == 0 || test_rank == test_size - 1)
        ASSERT_ERROR(status, PEXCH_ERR_DEVICE, "rank 0", "launch", "CUDA_ERROR_LAUNCH_FAILED");
    driver.has_failed();
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ring_field_free(field);
}
END_TEST

void add_mistake_tests(bool has_stand_in)
{
    test_add_loop(a_bad_device_field_is_refused, 2);
    test_add(check_finds_a_missing_flag);
    test_add(the_blocks_of_a_field_lie_alike);
    test_add(any_allocation_on_the_host_may_fail);
    if (has_stand_in) {
        test_add_loop(any_call_of_the_driver_may_fail, 2);
        test_add(a_failed_launch_reaches_the_neighbour);
    }
}
