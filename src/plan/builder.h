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
    pexch_plan *plan;    /* to be used only while px_setup_ok */
    px_pattern *pattern; /* that gets the moves */
    pexch_plan **result;
    size_t neighbor, neighbor_capacity;
    size_t filled[2]; /* by side: the entries of that neighbour's messages so far */
} px_builder;

/* Whether there is anything to do. The blocks' lengths start at 0. */
bool px_build_begin(px_builder *builder, pexch_context *context, const char *call, const char *name,
                    size_t n_blocks, pexch_plan **result);

/* Collective. Hands out the plan if every rank has succeeded. */
pexch_status px_build_end(px_builder *builder);

/* For a plan that is no PX_HALO. n_from_blocks is as in the plan. */
void px_build_purpose(px_builder *builder, px_purpose purpose, size_t n_from_blocks);

/* Makes rank the builder's neighbour, and the plan's if it is new. Ranks must come in ascending
 * order. Returns whether there was memory. */
bool px_build_neighbor(px_builder *builder, int rank);

/* Adds a move of which only the place on side is set: the other becomes the next part of the
 * message that this rank shares with rank. Both ranks must add their entries in the same order, and
 * ranks must come in ascending order. The plan takes the indices, even if this fails. */
void px_build_remote(px_builder *builder, int rank, px_side side, px_move *move);

/* The same for a move of which both places are set. */
void px_build_move(px_builder *builder, px_moves *moves, px_move *move);

/* Adds checked index lists, given by side and by ascending rank. None is empty, and
 * the flips are those of both ends, merged. In a plan of two blocks, each side has its own. */
void px_build_lists(px_builder *builder, const pexch_index_list *const lists[2],
                    const size_t n_lists[2]);

/* Reorders a list of the pattern's moves, so that those which should run as twins follow each
 * other. */
void px_build_twins(px_builder *builder, int list);

/* Once the pattern has all its moves. */
void px_build_portions(px_builder *builder);

#endif
