/* The halo of an unstructured mesh on a ring of ranks: each holds ghosts of entries that lie
 * scattered over the next rank's array, or side by side in it. */
#ifndef PX_TOOLS_SCATTERED_H
#define PX_TOOLS_SCATTERED_H

#include "tools/bench/updater.h"

/* Owned entries for each ghost, if they are scattered. */
enum { PX_SCATTERED_SPACING = 8 };

typedef struct px_scattered {
    MPI_Comm comm;
    int rank, owner, reader; /* this rank, the next and the one before */
    bool is_contiguous;
    size_t n_owned, n_ghosts;
    int *shared;        /* the owned indices that the reader has ghosts of; alike on every rank */
    int64_t *ghost_ids; /* where global ids run through the ranks in order */
    double *values;     /* the owned entries, then the ghosts */
} px_scattered;

px_scattered px_scattered_create(const px_bench *bench, size_t n_ghosts, bool is_contiguous);
void px_scattered_free(px_scattered *mesh);

px_halo_case px_scattered_case(px_scattered *mesh);

/* Collective. */
pexch_plan *px_scattered_plan(const px_scattered *mesh, pexch_context *context);

/* Collective. pexch_plan_forward on index lists, with the owned entries and the ghosts as its two
 * arrays. */
px_updater px_scattered_forward(const px_scattered *mesh, pexch_context *context);

/* Plain MPI: receives straight into the ghosts, and gathers into a buffer unless the entries are
 * contiguous. The first uses Isend and Irecv. */
px_updater px_scattered_by_hand(const px_scattered *mesh);
px_updater px_scattered_persistent(const px_scattered *mesh);

#endif
