/* A brick of 2 x 2 x 4 spectral elements on each rank, stacked along z. Every element holds all its
 * nodes, so one on a face, edge or corner has up to 8 copies, which are to be summed. */
#ifndef PX_TOOLS_ELEMENTS_H
#define PX_TOOLS_ELEMENTS_H

#include "tools/bench/updater.h"

enum { PX_ELEMENTS_ACROSS = 2, PX_ELEMENTS_HIGH = 4 };

typedef struct px_elements {
    MPI_Comm comm;
    int rank, n_ranks;
    size_t side;          /* nodes along an element's edge, at least 2 */
    size_t plane, height; /* the brick's distinct nodes in a plane of z, and its planes */
    size_t n_values;
    int64_t *ids; /* plane after plane through all bricks */
    double *values;
    /* The entries on the brick's lowest and highest planes, and how many copies each has. */
    size_t n_outer;
    int *outer;
    double *outer_copies;
} px_elements;

px_elements px_elements_create(const px_bench *bench, size_t side);
void px_elements_free(px_elements *mesh);

/* The entry's node, counted from the brick's first. */
static inline size_t px_elements_node(const px_elements *mesh, size_t entry)
{
    return (size_t)(mesh->ids[entry] - mesh->ids[0]);
}

px_halo_case px_elements_case(px_elements *mesh);

/* Index lists, one message to each neighbour, and the local sums while those travel. */
px_updater px_elements_expert(const px_elements *mesh);
/* Collective. */
px_updater px_elements_plan(const px_elements *mesh, pexch_context *context);

#endif
