/* Plans whose local array holds the owned entries and then the ghosts. */
#ifndef PX_PLAN_IDS_GHOSTS_H
#define PX_PLAN_IDS_GHOSTS_H

#include "plan/builder.h"

/* Where a ghost's value comes from. */
typedef struct px_origin {
    int rank;
    int64_t index;
} px_origin;

/* Checks the ghosts' array and sets the plan's length. */
void px_build_ghost_array(px_builder *builder, size_t n_owned, const int64_t *ghost_ids,
                          size_t n_ghosts);

/* Collective. Tells the owners what is wanted, and adds the moves of both sides. origins may be
 * NULL if this rank has failed. */
void px_build_origins(px_builder *builder, size_t first_ghost, const px_origin *origins,
                      size_t n_ghosts);

/* Collective. Finds the origins of ids that run through the ranks in order, and adds the moves. */
void px_build_ghosts(px_builder *builder, size_t n_owned, const int64_t *ghost_ids,
                     size_t n_ghosts);

#endif
