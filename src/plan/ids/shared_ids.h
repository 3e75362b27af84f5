/* What a plan of shared ids knows beyond its neighbours.
 *
 * A holder of an id is a rank with copies of it. An id with several holders has one partial result
 * for each. A run keeps them in an array ordered by holder and then by id, so that the part for a
 * neighbour is the message to it and from it. */
#ifndef PX_PLAN_IDS_SHARED_IDS_H
#define PX_PLAN_IDS_SHARED_IDS_H

#include <pexch.h>

/* Ids with the same numbers of copies here and of holders. */
typedef struct px_id_group {
    size_t n_ids;
    size_t n_copies, n_partials; /* of each id; no partials if only this rank holds it */
    const void *copies;          /* for each id, its indices in the field, ascending */
    const void *partials;        /* for each id, its indices in the partials, by ascending rank */
} px_id_group;

typedef struct px_shared_ids {
    px_id_group *groups; /* those without partials first; an id's only copy is in none */
    size_t n_groups, n_local_groups;
    size_t n_partials, n_own_partials;
    bool is_wide;  /* an index is a uint64_t, not a uint32_t */
    void *indices; /* of all groups */
} px_shared_ids;

#endif
