#include "plan/grid/halos.h"

#include <stdlib.h>

static void clear(px_handle *handle)
{
    pexch_plan *plan = (pexch_plan *)handle;
    if (plan->run)
        px_call_discard((pexch_request *)plan->run);
    for (px_schedule *schedule = plan->schedules, *next; schedule; schedule = next) {
        next = schedule->next;
        px_schedule_free(schedule, &handle->context->engine);
    }
    px_device_clear(&plan->device, &handle->context->engine);
    for (px_pattern *pattern = plan->pattern.next, *next; pattern; pattern = next) {
        next = pattern->next;
        px_pattern_clear(pattern);
        free(pattern);
    }
    px_pattern_clear(&plan->pattern);
    px_neighborhood_clear(&plan->neighborhood);
    if (plan->halos) {
        free(plan->halos->blocks);
        free(plan->halos->contacts);
        free(plan->halos);
    }
}

const px_handle_kind px_plan_kind = {.noun = "plan", .size = sizeof(pexch_plan), .clear = clear};

void pexch_plan_destroy(pexch_plan *plan)
{
    px_handle_destroy((px_handle *)plan);
}

pexch_status pexch_plan_set_stream(pexch_plan *plan, void *stream)
{
    if (!plan)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "plan is NULL");
    if (plan->handle.busy)
        return px_call_refusal(__func__, plan->handle.context, &plan->handle);
    plan->device.stream = stream;
    return PEXCH_OK;
}

pexch_status pexch_plan_stats(const pexch_plan *plan, pexch_stats *stats)
{
    return px_handle_stats((const px_handle *)plan, __func__, stats);
}
