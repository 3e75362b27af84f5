/* No rank learns a consensus's outcome before every rank has contributed. */
#include "context/call.h"

pexch_status pexch_barrier(pexch_context *context, pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    const px_swap_state state =
        px_call_may_swap(context, request)
            ? px_call_try_swap(context, px_call_name_hash(context, __func__), (px_contribution){0})
            : PX_NOT_SENT;
    if (state == PX_SWAPPED)
        return PEXCH_OK;
    pexch_request *operation = px_call_begin(&call, sizeof *operation);
    if (!operation)
        return px_call_status(&call, state);
    px_call_collective(operation);
    px_continue_swap(operation, state);
    px_agree(operation, NULL, NULL);
    return px_call_run(&call, operation, NULL);
}
