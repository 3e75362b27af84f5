/* The one description of a halo, whatever kind of plan it was made as. */
#ifndef PX_PLAN_PLAN_H
#define PX_PLAN_PLAN_H

#include "context/call.h"
#include "copy/move.h"
#include "message/tags.h"

typedef struct px_neighbor {
    int rank;        /* this rank itself, for index lists that cannot be copied directly */
    size_t count[2]; /* by side: entries here that it has as ghosts, and ghosts here that it owns */
    size_t bytes[2]; /* of the messages of the latest run, by the same sides */
    /* During a run: what is being packed for it, and then what it sent. That lies in the buffer, or
     * if it is short enough, in a cell. */
    px_buffer *buffer;
    alignas(max_align_t) unsigned char cells[2][PX_SLOT_BODY_BYTES + 8]; /* by side */
} px_neighbor;

typedef struct px_moves {
    px_move *list;
    size_t count, capacity;
    size_t entries; /* in all of them */
    bool are_lines; /* each has one axis */
} px_moves;

/* Entries of a message that change sign in an oriented field. Both ends' flips are merged when the
 * plan is made, so only a sender ever negates, and what was received stays read-only. */
typedef struct px_flip {
    size_t array, first, count;
} px_flip;

typedef struct px_flips {
    px_flip *list;
    size_t count, capacity;
} px_flips;

enum { PX_ALIGNMENTS = 5 }; /* 1 to 16 bytes */

/* By alignment, the bytes per entry that come before the next such field. */
typedef struct px_offsets {
    size_t next[PX_ALIGNMENTS];
} px_offsets;

/* The fields of a run; see fields.h. */
typedef struct px_fields {
    const pexch_field *list; /* count for each block; once checked, each plane is a field */
    size_t count;
    size_t n_blocks;       /* as the plan has them, unless lengths is set before the check */
    const size_t *lengths; /* by block */
    size_t entry_bytes;    /* of all together */
    px_offsets offsets;
    uint64_t layout;     /* a hash of what neighbours must agree on */
    bool is_plain;       /* one field of one block, without gaps or flags */
    bool has_grid_halos; /* some field is staggered or shallow; see grid_halos.h */
    uint8_t value_sizes; /* the sum of the different sizes of their types, each a power of two */
} px_fields;

/* What a plan was made for, which decides the calls that can run it. */
typedef enum px_purpose {
    PX_HALO,           /* update and accumulate */
    PX_INDEX_LISTS,    /* those, and forward and backward */
    PX_REDISTRIBUTION, /* forward and backward */
    PX_SHARED_IDS      /* combine */
} px_purpose;

struct pexch_plan {
    px_handle handle;
    px_purpose purpose;
    bool is_grid; /* its arrays are blocks, whose sizes it knows */
    void *own;    /* what only its kind of plan knows, or NULL */
    void (*free_own)(void *own);
    size_t n_blocks;
    size_t n_from_blocks;   /* of a redistribution: these come first, and are the side PX_OWNER */
    size_t most_entries;    /* of a redistribution: the most that any rank sends or receives */
    bool owners_repeat;     /* of a redistribution: some entry, on any rank, goes to several */
    size_t side_lengths[2]; /* of index lists: the entries that each side's array must have */
    size_t *lengths;        /* by block: the entries that its array must have */
    px_neighbor *neighbors;
    size_t n_neighbors, neighbor_capacity;
    px_moves remote[2]; /* by side: between this rank's entries of that side and the messages */
    px_moves local;
    px_flips flips[2];
    bool ghosts_repeat; /* an update writes some entry twice */
    int threads;
    size_t cell_bytes; /* the longest message in a cell */
    bool has_tags;     /* all but the plans past the first PX_TAG_SETS have */
    int tag_set;
    unsigned n_runs;

    /* The last single field that passed the checks; it has no components before that. */
    pexch_field known_field;
    px_fields known_fields;

    /* Room for the one run that may be under way. */
    size_t longest_message;
    size_t sized_for;   /* the size of an entry that the neighbours' bytes are for; else SIZE_MAX */
    px_view *views;     /* by array */
    px_outgoing *sends; /* by neighbour */
};

extern const px_handle_kind px_plan_kind;

void px_plan_size_messages(pexch_plan *plan, size_t entry_bytes);

/* For an oriented field that has just been packed, with the plan's views on its messages. */
void px_flip_signs(const pexch_plan *plan, px_side side, const pexch_field *field);

/* The same for one neighbour's message. */
void px_flip_signs_for(const pexch_plan *plan, px_side side, size_t neighbor,
                       const pexch_field *field, px_view message);

static inline size_t px_move_entries(const px_move *move)
{
    size_t entries = 1;
    for (int axis = 0; axis < move->dims; axis++)
        entries *= move->count[axis];
    return entries;
}

static inline int px_threads_for(const pexch_plan *plan, size_t bytes)
{
    /* Below this a thread's share does not repay waking it. */
    enum { BYTES_PER_THREAD = 128 * 1024 };
    const size_t useful = bytes / BYTES_PER_THREAD;
    return useful < (size_t)plan->threads ? (int)useful : plan->threads;
}

#endif
