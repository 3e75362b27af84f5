/* A periodic 3-D grid of doubles with one cube on each rank, stacked along the slowest axis. */
#ifndef PX_TOOLS_CUBE_H
#define PX_TOOLS_CUBE_H

#include "tools/bench/updater.h"

typedef struct px_cube {
    MPI_Comm comm;
    int rank, n_ranks;
    size_t side, width; /* of the owned cells, and of the ghosts around them; width <= side */
    size_t pitch;       /* side + 2 width */
    double *cells;      /* pitch cubed, for free() */
} px_cube;

px_cube px_cube_create(const px_bench *bench, size_t side, size_t width);

/* The rank that lies step (-1, 0 or 1) cubes further along the slowest axis. */
static inline int px_cube_neighbor(const px_cube *cube, int step)
{
    return (cube->rank + cube->n_ranks + step) % cube->n_ranks;
}

/* Plane z of the array, ghosts included. */
static inline double *px_cube_plane(const px_cube *cube, size_t z)
{
    return cube->cells + z * cube->pitch * cube->pitch;
}

/* The values in the ghost planes at one end. */
static inline size_t px_cube_slab(const px_cube *cube)
{
    return cube->width * cube->pitch * cube->pitch;
}

px_halo_case px_cube_case(px_cube *cube);

/* Collective. Needs no cells. */
pexch_plan *px_cube_plan(const px_bench *bench, pexch_context *context, size_t side, size_t width);

/* The ways of plain MPI. The first two send one message in each of the 26 directions, as codes for
 * any split do. The expert knows this split: it sends one message to each neighbour and copies the
 * rest itself. */
px_updater px_cube_packing(const px_cube *cube);
px_updater px_cube_subarrays(const px_cube *cube);
px_updater px_cube_expert(const px_cube *cube);

#endif
