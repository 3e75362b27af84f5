/* A blocking transpose takes no second copy of itself. It has 512 MiB, and 2 GiB under make
 * check-large. */
#include "support/support.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static long peak_mebibytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

static void check_columns(const pexch_block *block, int64_t edge, const int64_t *columns)
{
    size_t wrong = 0;
    for (int64_t x = block->start[0]; x < block->start[0] + block->extent[0]; x++)
        for (int64_t y = 0; y < edge; y++)
            wrong += *columns++ != y * edge + x;
    ASSERT(wrong == 0, "%zu cells are wrong", wrong);
}

START_TEST(working_memory_does_not_follow_the_array)
{
    const int64_t edge = getenv("TEST_LARGE") ? 16384 : 8192;
    const pexch_grid grid = {.dims = 2, .extent = {edge, edge}};
    pexch_block blocks[2];
    ASSERT_OK(pexch_grid_split_into(&grid, (int[]){1, 0}, test_size, test_rank, &blocks[0]));
    ASSERT_OK(pexch_grid_split_into(&grid, (int[]){0, 1}, test_size, test_rank, &blocks[1]));
    const size_t count = (size_t)(edge * blocks[0].extent[1]);
    int64_t *rows = test_alloc(count, sizeof *rows), *columns = test_alloc(count, sizeof *columns);
    for (size_t i = 0; i < count; i++)
        rows[i] = columns[i] = blocks[0].start[1] * edge + (int64_t)i;
    const pexch_field from = {.data = rows, .type = PEXCH_INT64, .components = 1};
    const pexch_field to = {.data = columns, .type = PEXCH_INT64, .components = 1};
    const long before = peak_mebibytes();
    for (int run = 0; run < 2; run++) {
        pexch_context *context =
            test_context("%s", test_links[run == 0 ? TEST_LINK_SHM : TEST_LINK_MPI]);
        pexch_plan *plan;
        ASSERT_OK(pexch_plan_create_transpose(context, "large", &grid,
                                              &(pexch_layout){&blocks[0], 1, {0}},
                                              &(pexch_layout){&blocks[1], 1, {1, 0}}, &plan));
        memset(columns, 0, count * sizeof *columns);
        for (int repeat = 0; repeat < 2; repeat++)
            ASSERT_OK(pexch_plan_forward(plan, &from, &to, 1, NULL));
        check_columns(&blocks[1], edge, columns);
        pexch_plan_destroy(plan);
        pexch_context_destroy(context);
    }
    /* Half of what leaves this rank. */
    const long limit = (long)(count * sizeof *rows >> 20) / 4, grown = peak_mebibytes() - before;
    ASSERT(grown < limit, "the transposes took %ld MiB", grown);
    free(rows);
    free(columns);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(working_memory_does_not_follow_the_array);
    return test_main(argc, argv, "2");
}
