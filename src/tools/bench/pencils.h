/* A cube of doubles in pencils along x, and the ways to move it into pencils along y. The ranks
 * form rows: a row shares a range of z, and its members split y before the transpose and x after
 * it. */
#ifndef PX_TOOLS_PENCILS_H
#define PX_TOOLS_PENCILS_H

#include "tools/bench/updater.h"

typedef struct px_pencils {
    MPI_Comm row;
    int member, n_members; /* this rank's place in its row, and the row's size */
    size_t side;
    size_t first_z, depth; /* the row's range of z */
    size_t first, share;   /* this rank's range of y in from, and of x in to */
    double *from, *to;
    bool is_reordered; /* the last transpose left y contiguous in to, not x */
} px_pencils;

/* The ranks in a row, which is the least side that leaves no pencil empty. */
int px_pencils_row_size(int n_ranks);

/* Both are collective. */
px_pencils px_pencils_create(const px_bench *bench, size_t side);
void px_pencils_free(px_pencils *pencils);

px_halo_case px_pencils_case(px_pencils *pencils);

/* Packs only what leaves, and copies its own share while that travels. */
px_updater px_pencils_expert(px_pencils *pencils);
/* MPI_Alltoallw on subarray types. */
px_updater px_pencils_alltoallw(px_pencils *pencils);
/* Both are collective. */
pexch_plan *px_pencils_create_plan(const px_pencils *pencils, pexch_context *context,
                                   bool reorders);
px_updater px_pencils_plan(px_pencils *pencils, pexch_context *context, bool reorders);

/* Where part `part` of n_parts starts along an axis, and its length. */
static inline size_t px_part_start(size_t side, int part, int n_parts)
{
    return side * (size_t)part / (size_t)n_parts;
}

static inline size_t px_part_length(size_t side, int part, int n_parts)
{
    return px_part_start(side, part + 1, n_parts) - px_part_start(side, part, n_parts);
}

#endif
