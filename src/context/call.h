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

#include "context/handle.h"
#include "transfer/consensus.h"

typedef struct px_call {
    const char *name;
    pexch_context *context; /* or handle */
    px_handle *handle;      /* is busy until the request has been completed */
    pexch_request **request;
    pexch_status status; /* what to return if px_call_begin gave NULL */
} px_call;

/* A zeroed operation whose request has an element size of 1. NULL if there is nothing to start: a
 * NULL or busy handle, a context that is broken or destroyed, or (with PEXCH_OK) an inert one. */
void *px_call_begin(px_call *call, size_t size);

/* The same for the library's own work, which no statistics show. */
void *px_call_begin_unlisted(px_call *call, size_t size);

/* Gives the request the key of the context's next collective call. */
static inline void px_call_take_key(pexch_request *request)
{
    request->key = px_key(PX_KEY_CALL, ++px_context_of(request)->calls);
}

/* That, and a signature of the call's name and the handle, to which terms can then be added. */
void px_call_collective(pexch_request *request);

/* Runs the first stage at once; then waits, or hands the request to the caller. first may be NULL
 * if the caller has already done its work, as by calling px_agree or px_exchange_buf. */
pexch_status px_call_run(px_call *call, pexch_request *request, px_stage *first);

/* PEXCH_OK if the context can communicate or is inert; else reports why not. */
pexch_status px_call_allowed(const pexch_context *context, const char *call);

/* The same, and that the call's handle is not busy. */
pexch_status px_call_check(const px_call *call);

/* Collective and blocking, for create calls: if error holds a failure on any rank, reports the
 * lowest such rank's on all. terms (at most PX_MAX_TERMS) must be equal everywhere. label and terms
 * may be NULL. */
pexch_status px_call_agree(pexch_context *context, const char *call, const char *label,
                           const px_error *error, const px_term *terms, size_t n_terms);

void px_call_note_lent(pexch_request *request, int rank, const void *data, size_t bytes);

/* Under PEXCH_CHECK, fails the request if these bytes, meant for rank (-1 for no particular one),
 * have changed by the time it is completed. They are compared before its finish runs. */
static inline void px_call_lend(pexch_request *request, int rank, const void *data, size_t bytes)
{
    if (request->engine->settings.check)
        px_call_note_lent(request, rank, data, bytes);
}

#endif
