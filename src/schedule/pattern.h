/* What a plan moves for one kind of field. Its arrays are numbered: first the blocks, then a run's
 * scratch array, and then a message for each neighbour. */
#ifndef PX_SCHEDULE_PATTERN_H
#define PX_SCHEDULE_PATTERN_H

#include "copy/move.h"

/* Beside the sides, whose moves lead from or to a message: those that stay on this rank. */
enum { PX_LOCAL = PX_GHOST + 1, PX_MOVE_LISTS };

typedef struct px_moves {
    px_move *list;
    size_t count, capacity;
    size_t entries; /* in all of them */
} px_moves;

/* A neighbour's part of one side. */
typedef struct px_portion {
    size_t entries;
    size_t first_move, n_moves; /* in the order of the message, unless the pattern is reordered */
} px_portion;

typedef struct px_pattern {
    px_moves moves[PX_MOVE_LISTS];
    /* The entries that change sign in an oriented field, once they have been packed. Both ends'
     * flips are merged, so only a sender negates, and what was received stays read-only. */
    px_moves flips[PX_MOVE_LISTS];
    px_portion (*portions)[2]; /* by neighbour and side */
    size_t *lengths;           /* by block: the entries that its array must have */
    size_t n_scratch;          /* the entries of the scratch array */
    bool is_reordered[PX_MOVE_LISTS];
    bool repeats[2];   /* by side: an entry may be in several moves */
    bool is_one_sided; /* ranks easily get that wrong, so a run writes nothing until it is sure */
    bool sides_meet;   /* in one array, an entry may be on both sides */
    unsigned flags;    /* of the fields that it is for */
    struct px_pattern *next;
} px_pattern;

static inline size_t px_scratch_array(size_t n_blocks)
{
    return n_blocks;
}

static inline size_t px_message_array(size_t n_blocks, size_t neighbor)
{
    return n_blocks + 1 + neighbor;
}

/* Fills in the portions, which must have room, once all moves are there. */
void px_pattern_apportion(px_pattern *pattern, size_t n_blocks, size_t n_neighbors);

void px_move_free_indices(const px_move *move);

/* Frees what it owns, but not itself. */
void px_pattern_clear(px_pattern *pattern);

#endif
