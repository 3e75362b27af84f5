/* What every kind of plan is reduced to: moves of entries between two arrays. A message counts as
 * an array, so packing, unpacking and local copies are the same thing, in either direction. */
#ifndef PX_COPY_MOVE_H
#define PX_COPY_MOVE_H

#include <pexch.h>

/* An update goes from the first to the second, and an accumulation back. */
typedef enum px_side { PX_OWNER, PX_GHOST } px_side;

static inline px_side px_opposite(px_side side)
{
    return side == PX_OWNER ? PX_GHOST : PX_OWNER;
}

/* A move's first axis is contiguous at both ends. Between arrays that have no such axis in common
 * it has one entry, so a move may need one axis more than its grid. */
enum { PX_MOVE_AXES = PEXCH_MAX_DIMS + 1 };

typedef enum px_action {
    PX_ASSIGN,  /* to = from */
    PX_COMBINE, /* to = to op from, in order, so an index may repeat */
    PX_PREPEND, /* to = from op to */
    /* Several entries of from are combined from left to right, and several of to get the result. */
    PX_FOLD,
    PX_NEGATE /* to = -to; both places are the same */
} px_action;

/* One end of a move, counted in entries. */
typedef struct px_place {
    size_t array, first;
    void *indices;             /* after first, in a move of one axis; or NULL */
    size_t width;              /* the indices for each fold */
    size_t step[PX_MOVE_AXES]; /* the first is 1 */
} px_place;

typedef struct px_move {
    px_action action;
    int dims;
    bool is_wide;               /* an index is a uint64_t, not a uint32_t; only in a fold */
    bool borrows_indices;       /* somebody else frees them */
    size_t span;                /* each index of a fold stands for this many consecutive entries */
    size_t count[PX_MOVE_AXES]; /* 1 beyond dims */
    px_place place[2];          /* by side */
} px_move;

static inline size_t px_move_entries(const px_move *move)
{
    size_t entries = 1;
    for (int axis = 0; axis < move->dims; axis++)
        entries *= move->count[axis];
    return entries;
}

/* Makes the move's place on side consecutive entries of an array. */
void px_move_pack_into(px_move *move, px_side side, size_t array, size_t first);

/* Joins axes that continue each other on both ends, and drops those of one entry. */
void px_move_simplify(px_move *move);

/* The largest box of a move that starts at its entry first, and has at most most entries. */
px_move px_move_cut(const px_move *move, size_t first, size_t most);

#endif
