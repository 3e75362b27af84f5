/* Random distributions of a grid, and where their cells lie, worked out without pexch. */
#ifndef TEST_LAYOUT_H
#define TEST_LAYOUT_H

#include "support/support.h"

enum { MOST_LAYOUT_BLOCKS = 24 };

typedef struct test_layout {
    const pexch_grid *grid;
    pexch_block all[MOST_LAYOUT_BLOCKS], own[MOST_LAYOUT_BLOCKS]; /* every rank's, and this one's */
    size_t n_all;
    pexch_layout layout; /* points into this struct */
} test_layout;

/* Of 1 to 6 axes, and at most that many cells. */
pexch_grid test_random_grid(uint64_t *dice, size_t most_cells);

/* Every rank passes the same dice. Some cells belong to no block, and each rank has its own order
 * of axes and its own padding. */
void test_random_layout(uint64_t *dice, const pexch_grid *grid, test_layout *layout);

size_t test_array_length(const test_layout *layout, size_t block);

/* The number in the grid of the cell at this entry of an own block's array; -1 for padding and
 * ghosts, and for a cell that other, unless it is NULL, does not hold. */
int64_t test_cell_at(const test_layout *layout, size_t block, size_t entry,
                     const test_layout *other);

#endif
