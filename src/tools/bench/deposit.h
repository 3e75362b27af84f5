/* A periodic block of doubles with one layer of ghosts, on which particles deposit. The ranks'
 * blocks lie on top of each other. */
#ifndef PX_TOOLS_DEPOSIT_H
#define PX_TOOLS_DEPOSIT_H

#include "tools/bench/updater.h"

typedef struct px_deposit {
    size_t side;
    double *values;
} px_deposit;

px_deposit px_deposit_create(size_t side);
void px_deposit_free(px_deposit *block);

px_halo_case px_deposit_case(px_deposit *block);

/* Collective. Sums all copies of each cell: by one combination, or by an accumulation and an
 * update. */
px_updater px_deposit_plan(const px_deposit *block, const px_bench *bench, pexch_context *context,
                           bool combines);

#endif
