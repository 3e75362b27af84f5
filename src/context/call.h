/* The way into and out of every public call that communicates:
 *
 *     px_call call = {.name = __func__, .context = context, .request = request};
 *     my_operation *operation = px_call_begin(&call, sizeof *operation);
 *     if (!operation)
 *         return call.status;
 *     px_call_collective(&operation->request);
 *     ... check the arguments, with px_fail; add terms; copy the lists to px_scratch ...
 *     return px_call_run(&call, &operation->request, first_stage);
 */
#ifndef PX_CONTEXT_CALL_H
#define PX_CONTEXT_CALL_H

#include "context/stats.h"
#include "message/swap.h"

typedef struct px_call {
    const char *name;
    pexch_context *context; /* or handle */
    px_handle *handle;      /* is busy until the request has been completed */
    pexch_request **request;
    pexch_status status; /* what to return if px_call_begin gave NULL */
} px_call;

/* This layer's state of a request, which lies before that of its transfers. */
typedef struct px_frame {
    alignas(max_align_t) px_handle *handle; /* or NULL */
    /* Runs once, inside the caller's own wait or test, whatever the outcome. May be NULL. */
    px_stage *finish;
    struct px_lent_data *lent;
    struct px_frame *prev, *next; /* among the context's open requests */
    bool is_kept;                 /* for its handle's next call; see px_call_keep */
} px_frame;

enum { PX_HEADROOM = sizeof(px_frame) + sizeof(px_transfers) };

static inline px_frame *px_frame_of(const pexch_request *request)
{
    return (px_frame *)(void *)px_transfers_of(request) - 1;
}

static inline px_handle *px_handle_of(const pexch_request *request)
{
    return px_frame_of(request)->handle;
}

static inline void px_call_on_finish(pexch_request *request, px_stage *finish)
{
    px_frame_of(request)->finish = finish;
}

/* PEXCH_OK if the context can communicate or is inert, and the handle (may be NULL) is not busy;
 * else reports why not. */
pexch_status px_call_refusal(const char *name, const pexch_context *context,
                             const px_handle *handle);

/* A zeroed operation whose request has an element size of 1. NULL if there is nothing to start: a
 * NULL or busy handle, a context that is broken or destroyed, or (with PEXCH_OK) an inert one. */
PX_INLINE void *px_call_begin(px_call *call, size_t size)
{
    px_handle *handle = call->handle;
    pexch_context *context = handle ? handle->context : call->context;
    if (call->request)
        *call->request = NULL;
    if (PX_UNLIKELY(!context || !context->active || px_engine_broken(&context->engine) ||
                    (handle && handle->busy))) {
        call->status = px_call_refusal(call->name, context, handle);
        return NULL;
    }
    const char *name = handle && handle->call ? handle->call : call->name;
    pexch_request *request = px_request_open_after(&context->engine, name, PX_HEADROOM, size);
    if (!request) {
        call->status = px_error_report(&context->engine.failure, name, NULL);
        return NULL;
    }
    request->counters = handle ? &handle->counters : &context->unlisted;
    request->counters->calls++;
    px_charge_growth(context, handle);
    if (handle) {
        px_frame_of(request)->handle = handle;
        request->label = handle->name;
    }
    /* Between nodes, a started call may need this rank to call pexch again before a peer can
     * finish. PEXCH_CHECK makes that so on one node too, to show a program that relies on luck. */
    if (call->request)
        context->peers.links.holds_back = context->engine.settings.check;
    else
        request->is_blocking = true;
    if (PX_UNLIKELY(context->is_observed))
        px_stats_begin_call(request, handle);
    return request;
}

/* Makes a request outlast its call. Its handle passes it to px_call_resume from then on, which
 * spares opening one, and at last to px_call_discard. */
static inline void px_call_keep(pexch_request *request)
{
    px_frame_of(request)->is_kept = true;
    request->inner_scratch_bytes = 0;
}

PX_INLINE bool px_call_may_resume(const px_handle *handle)
{
    return PX_LIKELY(handle->context->active && !px_engine_broken(&handle->context->engine) &&
                     !handle->busy);
}

/* As px_call_begin, but the operation's own state is as the last call left it. */
PX_INLINE void px_call_resume(const px_call *call, pexch_request *request)
{
    px_handle *handle = call->handle;
    request->call = handle->call ? handle->call : call->name;
    request->is_blocking = !call->request;
    request->engine->running = request;
    handle->counters.calls++;
    px_charge_growth(handle->context, handle);
}

static inline void px_call_discard(pexch_request *request)
{
    px_request_close_after(request, PX_HEADROOM);
}

/* The same as px_call_begin for the library's own work, which no statistics show. */
void *px_call_begin_unlisted(px_call *call, size_t size);

/* Gives the request the key of the context's next collective call. */
static inline void px_call_take_key(pexch_request *request)
{
    request->key = px_key(PX_KEY_CALL, ++px_context_of(request)->calls);
}

void px_call_hash_name(pexch_context *context, const char *name);

PX_INLINE uint64_t px_call_name_hash(pexch_context *context, const char *name)
{
    if (PX_UNLIKELY(context->hashed_name != name))
        px_call_hash_name(context, name);
    return context->name_hash;
}

/* That, and a signature of the call's name and the handle, to which terms can then be added. */
PX_INLINE void px_call_collective(pexch_request *request)
{
    px_call_take_key(request);
    request->signature = px_call_name_hash(px_context_of(request), request->call);
    if (px_handle_of(request))
        px_sign(request, px_handle_of(request)->id);
}

/* Whether a collective call on the context may start with px_call_try_swap. */
PX_INLINE bool px_call_may_swap(const pexch_context *context, pexch_request *const *request)
{
    return PX_LIKELY(!request && context && context->swaps && !context->engine.no_fast_paths);
}

/* The first try of a call that is one consensus. signature starts as px_call_name_hash, and has the
 * terms. Unless the call is then over, it goes on with px_call_begin and px_continue_swap. */
PX_INLINE px_swap_state px_call_try_swap(pexch_context *context, uint64_t signature,
                                         px_contribution contribution)
{
    const px_swap swap = {px_key(PX_KEY_CALL, context->calls + 1), signature, &context->unlisted,
                          contribution};
    const px_swap_state state = px_try_swap(&context->engine, &swap);
    if (PX_LIKELY(state == PX_SWAPPED))
        context->calls++;
    return state;
}

/* What to return if px_call_begin gave NULL after a first try, which may have broken the context.
 */
static inline pexch_status px_call_status(const px_call *call, px_swap_state state)
{
    return state == PX_SENT ? px_error_report(&call->context->engine.failure, call->name, NULL)
                            : call->status;
}

/* The two ends of px_call_run. */
pexch_status px_call_complete(pexch_request *request);
pexch_status px_call_leave_open(pexch_request *request, pexch_request **result);

/* Whether a request has no transfer, stage or check left, nor any time to book. */
PX_INLINE bool px_call_is_settled(const pexch_request *request)
{
    return !((uintptr_t)request->error | (uintptr_t)request->next_stage | request->awaited |
             request->background | (uintptr_t)request->prev_turn |
             (uintptr_t)px_frame_of(request)->lent |
             (uintptr_t)px_transfers_of(request)->outcome) &&
           !request->engine->stopwatch.enabled;
}

/* The last step for a request that is over and has been finished. */
PX_INLINE pexch_status px_call_close(pexch_request *request)
{
    const pexch_status status = px_failed(request)
                                    ? px_error_report(request->error, request->call, request->label)
                                    : PEXCH_OK;
    if (PX_UNLIKELY(px_transfers_of(request)->arrived))
        px_buffer_release_list(request->engine, &px_transfers_of(request)->arrived);
    if (px_frame_of(request)->is_kept)
        px_request_rewind(request);
    else
        px_request_close_after(request, PX_HEADROOM);
    return status;
}

/* px_call_run without a first stage, for a caller that knows the request's finish, which may be
 * NULL.
 */
PX_INLINE pexch_status px_call_run_to(px_call *call, pexch_request *request, px_stage *finish)
{
    if (call->request)
        return px_call_leave_open(request, call->request);
    if (!px_call_is_settled(request))
        return px_call_complete(request);
    if (finish)
        finish(request);
    return px_call_close(request);
}

/* Runs the first stage at once; then waits, or hands the request to the caller. first may be NULL
 * if the caller has already done its work, as by calling px_agree or px_exchange_buf. */
PX_INLINE pexch_status px_call_run(px_call *call, pexch_request *request, px_stage *first)
{
    if (first && !request->over)
        first(request);
    return px_call_run_to(call, request, px_frame_of(request)->finish);
}

/* Waits until all the context's open requests are over. They still have to be completed. */
void px_call_await_open(pexch_context *context);

/* PEXCH_OK if the context can communicate or is inert; else reports why not. */
pexch_status px_call_allowed(const pexch_context *context, const char *call);

static inline pexch_status px_call_check(const px_call *call)
{
    return px_call_refusal(call->name, call->handle ? call->handle->context : call->context,
                           call->handle);
}

/* Collective and blocking, for create calls: if error holds a failure on any rank, reports the
 * lowest such rank's on all. terms (at most PX_MAX_TERMS) must be equal everywhere. label and terms
 * may be NULL, as may a contribution to combine on the way. */
pexch_status px_call_agree(pexch_context *context, const char *call, const char *label,
                           const px_error *error, const px_term *terms, size_t n_terms,
                           const px_contribution *contribution);

void px_call_note_lent(pexch_request *request, int rank, const void *data, size_t bytes);

/* Under PEXCH_CHECK, fails the request if these bytes, meant for rank (-1 for no particular one),
 * have changed by the time it is completed. They are compared before its finish runs. */
static inline void px_call_lend(pexch_request *request, int rank, const void *data, size_t bytes)
{
    if (PX_UNLIKELY(request->engine->settings.check))
        px_call_note_lent(request, rank, data, bytes);
}

#endif
