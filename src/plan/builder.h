/* Puts a plan together, for every kind of plan:
 *
 *     px_builder builder;
 *     if (px_build_begin(&builder, context, __func__, name, n_blocks, plan))
 *         ... check, find the neighbours through builder.setup, add their moves ...
 *     return px_build_end(&builder);
 */
#ifndef PX_PLAN_BUILDER_H
#define PX_PLAN_BUILDER_H

#include "channel/setup.h"
#include "plan/plan.h"

typedef struct px_builder {
    px_setup setup;
    pexch_plan *plan; /* to be used only while px_setup_ok */
    pexch_plan **result;
    size_t ghost_block; /* where index lists find their ghosts: 0, with the owners, unless set */
} px_builder;

/* Whether there is anything to do. The blocks' lengths start at 0. */
bool px_build_begin(px_builder *builder, pexch_context *context, const char *call, const char *name,
                    size_t n_blocks, pexch_plan **result);

/* Collective. Hands out the plan if every rank has succeeded. */
pexch_status px_build_end(px_builder *builder);

/* Collective, just before px_build_end. Makes the plan a redistribution from its first
 * n_from_blocks blocks to the others. owners_repeat says that some entry of this rank goes to
 * several. */
void px_build_redistribution(px_builder *builder, size_t n_from_blocks, bool owners_repeat);

/* Adds a move of which only the place on side is set: the other becomes the next part of the
 * message that this rank shares with rank. Both ranks must add their entries in the same order, and
 * all moves for one rank must follow each other. The plan takes the indices, even if this fails. */
void px_build_remote(px_builder *builder, int rank, px_side side, px_move *move);

/* The same for a move of which both places are this rank's. */
void px_build_local(px_builder *builder, px_move *move);

/* Marks an entry of side's message for the rank of the latest remote move. */
void px_build_flip(px_builder *builder, px_side side, size_t entry);

/* Adds checked index lists, given by side and by ascending rank. None is empty, and
 * the flips are those of both ends, merged. */
void px_build_lists(px_builder *builder, const pexch_index_list *const lists[2],
                    const size_t n_lists[2]);

/* Reorders the moves so that those which should run together are twins. */
void px_build_twins(px_builder *builder, px_moves *moves, px_side side);

#endif
