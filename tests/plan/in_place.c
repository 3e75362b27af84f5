/* A blocking transpose in place takes one further copy of the rank's data, and pieces. */
#include "context/context.h"
#include "support/heap.h"
#include "support/support.h"

#include <stdlib.h>
#include <sys/stat.h>

static int64_t shared_bytes(const pexch_context *context)
{
    struct stat status = {0};
    test_barrier();
    if (context->peers.links.segment.file >= 0)
        ck_assert_int_eq(fstat(context->peers.links.segment.file, &status), 0);
    test_barrier();
    return status.st_blocks * 512 / test_size;
}

START_TEST(one_further_copy_is_enough)
{
    enum { SIDE = 1800 };
    const pexch_grid grid = {.dims = 2, .extent = {SIDE, SIDE}};
    pexch_block rows, columns;
    ASSERT_OK(pexch_grid_split_into(&grid, (int[]){1, 0}, test_size, test_rank, &rows));
    ASSERT_OK(pexch_grid_split_into(&grid, (int[]){0, 1}, test_size, test_rank, &columns));
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_transpose(context, NULL, &grid, &(pexch_layout){&rows, 1, {0}},
                                          &(pexch_layout){&columns, 1, {1, 0}}, &plan));
    const int64_t count = SIDE * rows.extent[1], before = shared_bytes(context);
    int64_t *cells = test_alloc((size_t)count, sizeof *cells);
    const pexch_field field = {cells, PEXCH_INT64, .components = 1};
    heap_reset();
    for (int round = 0; round < 3; round++) {
        int64_t n_wrong = 0;
        for (int64_t i = 0; i < count; i++)
            cells[i] = rows.start[1] * SIDE + i;
        ASSERT_OK(pexch_plan_forward(plan, &field, &field, 1, NULL));
        for (int64_t i = 0; i < count; i++)
            n_wrong += cells[i] != i % SIDE * SIDE + columns.start[0] + i / SIDE;
        ck_assert_int_eq(n_wrong, 0);
    }
    const int64_t taken = heap.peak_bytes + shared_bytes(context) - before,
                  copy = count * (int64_t)sizeof *cells;
    ck_assert_int_gt(taken, copy / 2);
    ck_assert_int_le(taken, copy + (int64_t)(test_size - 1) * 512 * KIB);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    free(cells);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(one_further_copy_is_enough, 2);
    return test_main(argc, argv, "2 3");
}
