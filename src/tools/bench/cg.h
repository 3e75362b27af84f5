/* Conjugate gradients on a matrix that is split by rows. Every way to communicate runs the same
 * compiled loops: an iteration has one halo and two sums of a double. */
#ifndef PX_TOOLS_CG_H
#define PX_TOOLS_CG_H

#include "tools/bench/bench.h"

/* A rank's share of A x = b, where b is made from a known solution. */
typedef struct px_cg {
    int64_t global_rows, first_row;
    size_t n_rows, n_ghosts;
    int64_t *ghost_ids; /* rising, so that those of one owner lie together */

    /* The matrix has first the n_inner rows that need no ghost. rows gives each one's index. */
    size_t n_inner;
    int *rows, *columns;
    size_t *row_start;
    double *values;

    double *known, *b, *x;
    double *residual, *product;
    double *direction; /* the owned entries, then the ghosts */
} px_cg;

/* The matrix has at most INT_MAX rows. */
px_cg px_cg_create(const pexch_csr *part);
void px_cg_free(px_cg *cg);

/* How a solve communicates. All are collective. */
typedef struct px_cg_way {
    const char *name;
    void (*start_halo)(void *state);  /* of the direction */
    void (*finish_halo)(void *state); /* after the inner rows; NULL if start_halo does it all */
    double (*sum)(void *state, double own);
    void *state;
} px_cg_way;

typedef enum px_cg_end { PX_CG_CONVERGED, PX_CG_INDEFINITE, PX_CG_STOPPED } px_cg_end;

typedef struct px_cg_outcome {
    px_cg_end end;
    size_t n_iterations;
    double error; /* the largest in this rank's x; the known values lie between 1 and 2 */
} px_cg_outcome;

/* Collective. Starts from x = 0, and converges when the residual has fallen to 1e-10 of b. */
px_cg_outcome px_cg_solve(const px_cg *cg, const px_cg_way *way, size_t most_iterations);

/* Plain MPI. It receives straight into the ghosts, and packs only what is not contiguous. */
typedef struct px_cg_plain px_cg_plain;

/* Collective. */
px_cg_plain *px_cg_plain_create(const px_bench *bench, const px_cg *cg);
void px_cg_plain_destroy(px_cg_plain *plain);
px_cg_way px_cg_plain_way(px_cg_plain *plain, bool overlaps);

#endif
