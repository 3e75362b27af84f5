#include "plan/plan.h"

#include <stdlib.h>

static void free_moves(px_moves *moves)
{
    for (size_t i = 0; i < moves->count; i++) {
        free(moves->list[i].place[PX_OWNER].indices);
        free(moves->list[i].place[PX_GHOST].indices);
    }
    free(moves->list);
}

static void clear(px_handle *handle)
{
    pexch_plan *plan = (pexch_plan *)handle;
    for (int side = PX_OWNER; side <= PX_GHOST; side++) {
        free_moves(&plan->remote[side]);
        free(plan->flips[side].list);
    }
    if (plan->has_tags)
        px_toggle_tag_set(&handle->context->engine, plan->tag_set);
    free_moves(&plan->local);
    free(plan->lengths);
    free(plan->neighbors);
    free(plan->views);
    free(plan->sends);
}

const px_handle_kind px_plan_kind = {.noun = "plan", .size = sizeof(pexch_plan), .clear = clear};

void pexch_plan_destroy(pexch_plan *plan)
{
    px_handle_destroy((px_handle *)plan);
}

pexch_status pexch_plan_stats(const pexch_plan *plan, pexch_stats *stats)
{
    return px_handle_stats((const px_handle *)plan, __func__, stats);
}
