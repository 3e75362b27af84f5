/* Random grids, cut into blocks that every rank knows. */
#ifndef TEST_PLAN_GRIDS_H
#define TEST_PLAN_GRIDS_H

#include "model.h"

enum { HOLE = -1 };

typedef struct layout {
    pexch_grid grid;
    int n_blocks;
    pexch_block blocks[MODEL_MAX_BLOCKS];
    int ranks[MODEL_MAX_BLOCKS]; /* or HOLE */
} layout;

layout layout_at_random(uint64_t *random);

/* Collective. */
pexch_plan *layout_plan(pexch_context *context, const layout *all);

/* The block with allocated and origin set on every axis. */
pexch_block layout_array(const pexch_grid *grid, const pexch_block *block);

/* The number of the block that fills or owns the cell at offset from block's first, and in cell
 * where it lies in the grid. HOLE if a field of this depth, 0 for all layers, leaves it alone. */
int layout_source(const layout *all, const pexch_block *block, const int64_t *offset, int depth,
                  int64_t *cell);

#endif
