/* No rank learns a consensus's outcome before every rank has contributed. */
#include "context/call.h"

pexch_status pexch_barrier(pexch_context *context, pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    pexch_request *operation = px_call_begin(&call, sizeof *operation);
    if (!operation)
        return call.status;
    px_call_collective(operation);
    px_agree(operation, NULL, NULL);
    return px_call_run(&call, operation, NULL);
}
