#include "plan/run.h"

#include "context/trace.h"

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
    if (plan->own)
        plan->free_own(plan->own);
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

static void negate(const px_flip *flip, const pexch_field *field, px_view message)
{
    void *values = message.data + flip->first * message.stride;
    px_negate(field->type, values, values, flip->count * field->components);
}

void px_flip_signs(const pexch_plan *plan, px_side side, const pexch_field *field)
{
    const px_flips *flips = &plan->flips[side];
    for (size_t i = 0; i < flips->count; i++)
        negate(&flips->list[i], field, plan->views[flips->list[i].array]);
}

void px_flip_signs_for(const pexch_plan *plan, px_side side, size_t neighbor,
                       const pexch_field *field, px_view message)
{
    const px_flips *flips = &plan->flips[side];
    for (size_t i = 0; i < flips->count; i++)
        if (flips->list[i].array == plan->n_blocks + neighbor)
            negate(&flips->list[i], field, message);
}

void px_plan_size_messages(pexch_plan *plan, size_t entry_bytes)
{
    plan->sized_for = entry_bytes;
    plan->longest_message = 0;
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        for (int side = PX_OWNER; side <= PX_GHOST; side++) {
            const size_t bytes = plan->neighbors[i].bytes[side] =
                plan->neighbors[i].count[side] * entry_bytes;
            plan->longest_message = bytes > plan->longest_message ? bytes : plan->longest_message;
        }
    }
}

void px_run_trace(const px_run *run)
{
    pexch_plan *plan = px_plan_of(run);
    pexch_context *context = plan->handle.context;
    if (!px_tracing(context))
        return;
    plan->sized_for = SIZE_MAX;
    px_trace_round(context, PX_TRACE_PLAN, plan->handle.name, true);
    for (size_t i = 0; i < plan->n_neighbors && !px_failed(&run->request); i++)
        px_trace_send(context, plan->neighbors[i].rank, plan->neighbors[i].bytes[run->from]);
}

void px_run_refuse_purpose(px_run *run)
{
    static const char *const uses[] = {
        [PX_HALO] = "a halo, for pexch_plan_update and pexch_plan_accumulate",
        [PX_INDEX_LISTS] = ("made of index lists, for pexch_plan_update, pexch_plan_accumulate, "
                            "pexch_plan_forward and pexch_plan_backward"),
        [PX_REDISTRIBUTION] =
            "a transpose or repartition, for pexch_plan_forward and pexch_plan_backward",
        [PX_SHARED_IDS] = "made of shared ids, for pexch_plan_combine"};
    px_fail(&run->request, PEXCH_ERR_ARGUMENT, "this is the wrong kind of plan: it is %s",
            uses[px_plan_of(run)->purpose]);
}
