/* The work of making a grid plan, counted as the pairs of boxes that are tried. */
#include "plan/grid/grid.h"
#include "support/support.h"

#include <stdlib.h>

static int64_t tries;

// NOLINTBEGIN(*reserved-identifier,cert-dcl*): the linker's names
bool __real_px_find_images(const pexch_grid *, const px_box *, const px_box *, px_images *);

bool __wrap_px_find_images(const pexch_grid *grid, const px_box *owned, const px_box *wanted,
                           px_images *images)
{
    tries++;
    return __real_px_find_images(grid, owned, wanted, images);
}
// NOLINTEND(*reserved-identifier,cert-dcl*)

/* A mesh is cubes in a row, each cut into equal blocks. These are a block's sides, as powers of
 * the scale, in a cube of side scale^3. */
enum { N_CUBES = 3 };
static const int meshes[][N_CUBES][3] = {
    {{1, 1, 1}, {3, 3, 3}, {3, 3, 3}}, /* small blocks beside vast ones */
    {{1, 1, 1}, {2, 2, 2}, {3, 3, 3}}, /* levels of refinement */
    {{3, 0, 0}, {3, 3, 3}, {0, 3, 0}}, /* pencils in two directions */
};

static int64_t tries_per_block(const int (*mesh)[3], int64_t scale)
{
    const int64_t powers[] = {1, scale, scale * scale, scale * scale * scale}, side = powers[3];
    pexch_block *blocks = test_alloc((size_t)(N_CUBES * side * side), sizeof *blocks);
    size_t n_own = 0;
    int64_t n_all = 0;
    for (int cube = 0; cube < N_CUBES; cube++) {
        const int64_t x = powers[mesh[cube][0]], y = powers[mesh[cube][1]],
                      z = powers[mesh[cube][2]];
        const int64_t nx = side / x, ny = side / y, nz = side / z;
        for (int64_t i = 0; i < nx * ny * nz; i++)
            if (n_all++ % test_size == test_rank)
                blocks[n_own++] = (pexch_block){
                    .start = {cube * side + i % nx * x, i / nx % ny * y, i / nx / ny * z},
                    .extent = {x, y, z}};
    }
    const pexch_grid grid = {.dims = 3,
                             .extent = {N_CUBES * side, side, side},
                             .ghost_low = {1, 1, 1},
                             .ghost_high = {1, 1, 1},
                             .periodic = {false, true, true}};
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan;
    tries = 0;
    ASSERT_OK(pexch_plan_create_grid(context, NULL, &grid, blocks, n_own, &plan));
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    free(blocks);
    ASSERT(n_all > 0, "no blocks");
    return test_sum(tries) / n_all;
}

/* From about 729 blocks a cube to 4,096. Trying all pairs would give 5.6 times the work a block. */
START_TEST(work_is_near_linear_in_the_blocks)
{
    const int64_t few = tries_per_block(meshes[_i], 3), many = tries_per_block(meshes[_i], 4);
    ASSERT(few > 0 && 2 * many < 3 * few, "%lld tries a block, then %lld", (long long)few,
           (long long)many);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(work_is_near_linear_in_the_blocks, TEST_COUNT(meshes));
    return test_main(argc, argv, "1 2");
}
