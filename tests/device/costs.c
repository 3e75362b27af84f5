/* What a steady run asks of the driver, as the stand-in counts it. */
#include "suite.h"
#include "support/heap.h"

enum { N_FIELDS = 5 };

static double_counts since(double_counts before)
{
    double_counts now = gpu_counts();
    now.launches -= before.launches;
    now.synchronizations -= before.synchronizations;
    now.allocations -= before.allocations;
    now.copies -= before.copies;
    now.loads -= before.loads;
    now.scattered_loads -= before.scattered_loads;
    now.stores -= before.stores;
    now.scattered_stores -= before.scattered_stores;
    now.store_sectors -= before.store_sectors;
    return now;
}

/* Two sets of arrays take turns, as a solver's old and new ones do. */
static void count_call(const random_plan *plan, plan_call call, px_cuda_stream stream)
{
    static pexch_field fields[2][2][N_FIELDS * MOST_BLOCKS];
    const int n_sides = 1 + (call >= FORWARD);
    for (int i = 0; i < 2 * n_sides; i++)
        for (size_t k = 0; k < N_FIELDS * plan->n_blocks[i / 2]; k++)
            fields[i % 2][i / 2][k] = (pexch_field){
                gpu_alloc(ON_DEVICE, plan->lengths[i / 2][k / N_FIELDS] * sizeof(double)),
                k % N_FIELDS % 2 ? PEXCH_FLOAT : PEXCH_DOUBLE,
                PEXCH_FIELD_DEVICE | (plan->has_signs ? PEXCH_FIELD_ORIENTED : 0),
                1,
                0,
                0};
    for (int round = 0; round < 4; round++) {
        const double_counts before = gpu_counts();
        heap_reset();
        ASSERT_OK(call_plan(plan->plan, call, fields[round % 2][0], fields[round % 2][1], N_FIELDS,
                            PEXCH_SUM, NULL));
        const double_counts cost = since(before);
        /* The pool may still grow by the record of a message, when more are under way than
         * before. */
        ASSERT(round == 0 || heap.peak_bytes <= KIB * test_size,
               "call %d has allocated on the host", call);
        ASSERT(cost.launches <= 3, "call %d took %d launches", call, (int)cost.launches);
        ASSERT(round == 0 || cost.allocations + cost.copies == 0,
               "run %d of call %d made %d allocations and %d copies", round, call,
               (int)cost.allocations, (int)cost.copies);
        ASSERT(round == 0 || cost.synchronizations <= (stream ? 1 : 3), "call %d waited %d times",
               call, (int)cost.synchronizations);
    }
    ASSERT_CUDA(cuda.cuCtxSynchronize());
    for (int i = 0; i < 2 * n_sides; i++)
        for (size_t k = 0; k < N_FIELDS * plan->n_blocks[i / 2]; k++)
            gpu_free(ON_DEVICE, fields[i % 2][i / 2][k].data);
}

START_TEST(a_steady_run_only_launches_and_all_is_given_back)
{
    const double_counts start = gpu_counts();
    pexch_context *context = test_context("%s", test_links[_i % 2 ? TEST_LINK_MPI : TEST_LINK_SHM]);
    px_cuda_stream stream = _i / 2 ? gpu_stream() : NULL;
    for (plan_kind kind = GRID; kind < N_PLAN_KINDS; kind++) {
        uint64_t seed = test_seed((uint64_t)_i, kind, 2);
        test_note("plan kind %d", kind);
        const random_plan plan = make_random_plan(context, kind, 60, &seed);
        ASSERT_OK(pexch_plan_set_stream(plan.plan, stream));
        for (plan_call call = UPDATE; call < N_PLAN_CALLS; call++)
            if (plan.calls >> call & 1)
                count_call(&plan, call, stream);
        pexch_plan_destroy(plan.plan);
    }
    pexch_context_destroy(context);
    if (stream)
        ASSERT_CUDA(cuda.cuStreamDestroy_v2(stream));
    ck_assert_uint_gt(since(start).launches, 0);
    ck_assert_uint_eq(gpu_counts().live, start.live);
}
END_TEST

/* Rows of 64 that are cut across the last axis: nearly every access follows that of the thread
 * before. */
START_TEST(a_halo_is_two_launches_on_neighbouring_addresses)
{
    pexch_context *context = test_context("%s", "");
    const pexch_grid grid = {3,         0,         {64, 4, 2 * test_size},
                             {0, 0, 1}, {0, 0, 1}, {false, false, true}};
    pexch_block block;
    pexch_plan *plan;
    ASSERT_OK(pexch_grid_split_into(&grid, (const int[]){1, 1, 0}, test_size, test_rank, &block));
    block.allocated[0] = 65;
    ASSERT_OK(pexch_plan_create_grid(context, "slab", &grid, &block, 1, &plan));
    pexch_field fields[N_FIELDS];
    for (int i = 0; i < N_FIELDS; i++)
        fields[i] = (pexch_field){gpu_alloc(ON_DEVICE, sizeof(double[4][4][65])),
                                  PEXCH_DOUBLE,
                                  PEXCH_FIELD_DEVICE,
                                  1,
                                  0,
                                  0};
    const double_counts before = gpu_counts();
    ASSERT_OK(pexch_plan_update(plan, fields, N_FIELDS, NULL));
    const double_counts cost = since(before);
    ck_assert_uint_eq(cost.launches, test_size == 1 ? 1 : 2);
    ck_assert_uint_gt(cost.stores, 2000);
    ck_assert_uint_le(cost.scattered_stores, cost.stores / 50);
    ck_assert_uint_le(cost.scattered_loads, cost.loads / 50);
    for (int i = 0; i < N_FIELDS; i++)
        gpu_free(ON_DEVICE, fields[i].data);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* Row by row, every store would go to a sector of its own. */
START_TEST(a_local_reordering_goes_by_tiles)
{
    enum { NX = 35, NY = 21, NZ = 2 };
    pexch_context *context = test_context("%s", "");
    const pexch_grid grid = {3, 0, {NX, NY, NZ * test_size}, {0}, {0}, {false}};
    const pexch_block block = {.start = {0, 0, NZ * test_rank}, .extent = {NX, NY, NZ}};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_transpose(context, "turn", &grid,
                                          &(pexch_layout){&block, 1, {0, 1, 2}},
                                          &(pexch_layout){&block, 1, {1, 0, 2}}, &plan));
    int64_t before[NZ][NY][NX], after[NZ][NX][NY];
    test_fill(before, sizeof before, 1);
    pexch_field from =
                    {gpu_alloc(ON_DEVICE, sizeof before), PEXCH_INT64, PEXCH_FIELD_DEVICE, 1, 0, 0},
                to = from;
    to.data = gpu_alloc(ON_DEVICE, sizeof after);
    gpu_write(ON_DEVICE, from.data, before, sizeof before);
    const double_counts start = gpu_counts();
    ASSERT_OK(pexch_plan_forward(plan, &from, &to, 1, NULL));
    ck_assert_uint_lt(since(start).store_sectors, NX * NY * NZ * 2 / 3);
    gpu_read(ON_DEVICE, after, to.data, sizeof after);
    for (int i = 0; i < NX * NY * NZ; i++) {
        const int x = i % NX, y = i / NX % NY, z = i / NX / NY;
        ASSERT(after[z][x][y] == before[z][y][x], "cell %d, %d, %d is wrong", x, y, z);
    }
    gpu_free(ON_DEVICE, from.data);
    gpu_free(ON_DEVICE, to.data);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

void add_cost_tests(void)
{
    test_add_loop(a_steady_run_only_launches_and_all_is_given_back, 4);
    test_add(a_local_reordering_goes_by_tiles);
    test_add(a_halo_is_two_launches_on_neighbouring_addresses);
}
