#include "context/call.h"

#include "context/deadlock.h"
#include "progress/wait.h"

typedef struct px_lent_data {
    int rank;
    const void *data;
    size_t bytes;
    uint64_t checksum;
    struct px_lent_data *next;
} px_lent_data;

pexch_status px_call_allowed(const pexch_context *context, const char *call)
{
    if (!context)
        return px_refuse(call, PEXCH_ERR_ARGUMENT, "the context, channel or plan is NULL");
    const px_error *failure = &context->engine.failure;
    if (px_engine_broken(&context->engine))
        return px_refuse(call, PEXCH_ERR_STATE, "the context is broken, since on rank %d: %s",
                         failure->rank, failure->text);
    if (context->closed)
        return px_refuse(call, PEXCH_ERR_STATE,
                         "the context has been destroyed, or MPI has been finalized");
    return PEXCH_OK;
}

pexch_status px_call_refusal(const char *name, const pexch_context *context,
                             const px_handle *handle)
{
    const pexch_status status = px_call_allowed(context, name);
    if (status != PEXCH_OK || !handle || !handle->busy)
        return status;
    return px_refuse(name, PEXCH_ERR_STATE,
                     "on rank %d the %s \"%.200s\" is busy: complete its request first",
                     context->engine.rank, handle->kind->noun ? handle->kind->noun : "handle",
                     handle->name ? handle->name : "");
}

void px_call_hash_name(pexch_context *context, const char *name)
{
    context->hashed_name = name;
    context->name_hash = px_hash_bytes(name, strlen(name));
}

void px_call_note_lent(pexch_request *request, int rank, const void *data, size_t bytes)
{
    px_lent_data *entry = px_scratch(request, 1, sizeof *entry);
    if (entry) {
        *entry = (px_lent_data){rank, data, bytes, px_hash_bytes(data, bytes), NULL};
        LL_PREPEND(px_frame_of(request)->lent, entry);
    }
}

PX_COLD static void inspect_lent(pexch_request *request)
{
    for (const px_lent_data *entry = px_frame_of(request)->lent; entry && !px_failed(request);
         entry = entry->next) {
        if (px_hash_bytes(entry->data, entry->bytes) == entry->checksum)
            continue;
        char receiver[32] = "";
        if (entry->rank >= 0)
            snprintf(receiver, sizeof receiver, " to rank %d", entry->rank);
        px_fail(request, PEXCH_ERR_ARGUMENT,
                "the %zu bytes that rank %d sent%s were changed while they were lent", entry->bytes,
                request->engine->rank, receiver);
    }
}

static inline void await(pexch_request *request)
{
    if (PX_UNLIKELY(request->engine->settings.check))
        px_wait_unless_deadlocked(request);
    else
        px_wait(request);
}

/* For a request that is over. */
PX_INLINE pexch_status conclude(pexch_request *request)
{
    const px_frame *frame = px_frame_of(request);
    px_enter_phase(request, PX_UNPACK);
    if (frame->lent)
        inspect_lent(request);
    if (frame->finish)
        frame->finish(request);
    px_leave_phase(request, NULL);
    if (px_transfers_of(request)->outcome)
        px_consensus_discard(request);
    return px_call_close(request);
}

pexch_status px_call_complete(pexch_request *request)
{
    px_request_advance(request);
    if (!request->over) {
        px_enter_phase(request, PX_WAIT);
        await(request);
    }
    return conclude(request);
}

pexch_status px_call_leave_open(pexch_request *request, pexch_request **result)
{
    pexch_context *context = px_context_of(request);
    px_frame *frame = px_frame_of(request);
    px_request_advance(request);
    px_leave_phase(request, NULL);
    context->peers.links.holds_back = false;
    context->holders++;
    context->engine.n_started++;
    if (frame->handle)
        frame->handle->busy = true;
    DL_APPEND(context->open, frame);
    *result = request;
    return PEXCH_OK;
}

/* For a request that was left open, and is over. */
static pexch_status conclude_open(pexch_request *request)
{
    pexch_context *context = px_context_of(request);
    px_frame *frame = px_frame_of(request);
    px_handle *handle = frame->handle;
    DL_DELETE(context->open, frame);
    context->engine.n_started--;
    const pexch_status status = conclude(request);
    if (handle) {
        handle->busy = false;
        if (handle->destroyed)
            px_handle_destroy(handle);
    }
    px_context_release(context);
    return status;
}

void px_call_await_open(pexch_context *context)
{
    for (px_frame *frame = context->open; frame; frame = frame->next)
        await((pexch_request *)(void *)((unsigned char *)frame + PX_HEADROOM));
}

pexch_status px_call_agree(pexch_context *context, const char *call, const char *label,
                           const px_error *error, const px_term *terms, size_t n_terms,
                           const px_contribution *contribution)
{
    px_call agreement = {.name = call, .context = context};
    pexch_request *request = px_call_begin_unlisted(&agreement, sizeof *request);
    if (!request) {
        const bool has_no_result = error && error->status == PEXCH_ERR_MEMORY;
        return agreement.status == PEXCH_OK && has_no_result
                   ? px_refuse(call, error->status, "%s", error->text)
                   : agreement.status;
    }
    request->label = label;
    px_call_collective(request);
    for (size_t i = 0; i < n_terms; i++)
        px_add_term(request, terms[i].label, terms[i].value, terms[i].name);
    if (error && error->status != PEXCH_OK)
        px_fail(request, error->status, "%s", error->text);
    px_agree(request, contribution, NULL);
    return px_call_run(&agreement, request, NULL);
}

void *px_call_begin_unlisted(px_call *call, size_t size)
{
    pexch_request *request = px_call_begin(call, size);
    if (request) {
        request->counters->calls--;
        request->counters = &px_context_of(request)->unlisted;
    }
    return request;
}

pexch_status pexch_wait(pexch_request **request)
{
    if (!request)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "request is NULL");
    pexch_request *open = *request;
    *request = NULL;
    if (!open)
        return PEXCH_OK;
    px_enter_phase(open, PX_WAIT);
    px_charge_growth(px_context_of(open), px_handle_of(open));
    await(open);
    return conclude_open(open);
}

pexch_status pexch_wait_any(pexch_request **requests, size_t n_requests, size_t *index)
{
    if (!index || (!requests && n_requests > 0))
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "%s is NULL", index ? "requests" : "index");
    /* Backwards, so that each context charges the time to its first request. */
    *index = n_requests;
    for (size_t i = n_requests; i-- > 0;) {
        if (requests[i]) {
            px_enter_phase(requests[i], PX_WAIT);
            *index = i;
        }
    }
    if (*index == n_requests)
        return PEXCH_OK;
    *index = px_wait_any(requests, n_requests);
    for (size_t i = 0; i < n_requests; i++)
        if (requests[i])
            px_leave_phase(requests[i], NULL);
    pexch_request *over = requests[*index];
    requests[*index] = NULL;
    return conclude_open(over);
}

pexch_status pexch_test(pexch_request **request, bool *done)
{
    if (!request || !done)
        return px_refuse(__func__, PEXCH_ERR_ARGUMENT, "%s is NULL", done ? "request" : "done");
    pexch_request *open = *request;
    if (open && !px_context_of(open)->closed) {
        px_enter_phase(open, PX_WAIT);
        px_charge_growth(px_context_of(open), px_handle_of(open));
        px_poll_once(open->engine, open);
        px_leave_phase(open, NULL);
    }
    if (open)
        px_request_end_if_broken(open);
    *done = !open || open->over;
    if (!open || !open->over)
        return PEXCH_OK;
    *request = NULL;
    return conclude_open(open);
}
