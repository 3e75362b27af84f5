/* The fields of a flow on a staggered grid: a velocity on the faces across each axis, and two
 * scalars in the cells. The grid is that of cube.h, with one layer of ghosts. */
#ifndef PX_TOOLS_STAGGERED_H
#define PX_TOOLS_STAGGERED_H

#include "tools/bench/updater.h"

enum { PX_STAGGERED_FIELDS = 5 };

typedef struct px_staggered_field {
    size_t size[3]; /* side + 2, and one more along the staggered axis */
    double *values;
} px_staggered_field;

typedef struct px_staggered {
    MPI_Comm comm;
    int rank, n_ranks;
    size_t side;
    size_t n_end_values; /* in one plane of each field */
    px_staggered_field fields[PX_STAGGERED_FIELDS];
} px_staggered;

px_staggered px_staggered_create(const px_bench *bench, size_t side);
void px_staggered_free(px_staggered *flow);

px_halo_case px_staggered_case(px_staggered *flow);

/* One packed message to each neighbour, and local copies while it travels. */
px_updater px_staggered_expert(const px_staggered *flow);
/* Collective. */
px_updater px_staggered_plan(const px_staggered *flow, const px_bench *bench,
                             pexch_context *context);

#endif
