/* What every kind of plan is reduced to: moves of entries between two arrays. A message counts as
 * an array, so packing, unpacking and local copies are the same thing, in either direction. */
#ifndef PX_COPY_MOVE_H
#define PX_COPY_MOVE_H

#include "base/arithmetic.h"

/* An update goes from the first to the second, and an accumulation back. */
typedef enum px_side { PX_OWNER, PX_GHOST } px_side;

static inline px_side px_opposite(px_side side)
{
    return side == PX_OWNER ? PX_GHOST : PX_OWNER;
}

/* A move's first axis is contiguous at both ends. Between arrays that have no such axis in common
 * it has one entry, so a move may need one axis more than its grid. */
enum { PX_MOVE_AXES = PEXCH_MAX_DIMS + 1 };

/* One end of a move, counted in entries. */
typedef struct px_place {
    size_t array; /* a block's number, or the number of blocks plus a neighbour's */
    size_t first;
    uint32_t *indices;         /* after first, in a move of one axis; or NULL */
    size_t step[PX_MOVE_AXES]; /* the first is 1 */
} px_place;

typedef struct px_move {
    int dims;
    bool has_twin;              /* the next move has the same shape, and runs with this one */
    bool is_crossed;            /* one end is contiguous along axis 1, and the other along axis 2 */
    size_t count[PX_MOVE_AXES]; /* 1 beyond dims */
    px_place place[2];          /* by side */
} px_move;

/* Where an array's entries of one field lie during a run. */
typedef struct px_view {
    unsigned char *data;
    size_t stride; /* in bytes */
} px_view;

/* How to carry out moves for one field. */
typedef struct px_pass {
    const px_view *views; /* by array */
    px_side from;
    size_t entry_bytes, value_bytes;
    px_operator *op; /* NULL copies */
} px_pass;

/* More than one thread only if no entry is written twice. */
void px_moves_run(const px_pass *pass, const px_move *moves, size_t n_moves, int n_threads);

/* Joins axes that continue each other on both ends, and drops those of one entry. */
void px_move_simplify(px_move *move);

#endif
