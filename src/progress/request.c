#include "progress/request.h"

#include "base/table.h"
#include "base/text.h"

#include <inttypes.h>

typedef struct px_scratch {
    alignas(max_align_t) struct px_scratch *next;
} scratch;

void px_request_free_scratch(pexch_request *request)
{
    while (request->scratch) {
        scratch *piece = request->scratch;
        request->scratch = piece->next;
        px_pool_give(piece);
    }
}

void *px_scratch_from_pool(pexch_request *request, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) ||
        __builtin_add_overflow(bytes, sizeof(scratch), &bytes))
        bytes = SIZE_MAX;
    scratch *piece = px_engine_take(request->engine, bytes);
    if (!piece)
        return NULL;
    LL_PREPEND(request->scratch, piece);
    return piece + 1;
}

static void resume(px_engine *engine, void *request, bool cancelled)
{
    (void)engine, (void)cancelled;
    px_request_resume(request, true);
}

MPI_Request *px_request_watch(pexch_request *request)
{
    px_request_hold(request, true);
    return px_engine_watch(request->engine,
                           (px_watch){resume, request, request, PEXCH_ANY_RANK, false, false});
}

void px_turn_reserve(pexch_request *request)
{
    DL_APPEND2(request->engine->turns, request, prev_turn, next_turn);
}

void px_turn_await(pexch_request *request, px_stage *stage)
{
    px_then(request, stage);
    request->awaits_turn = request->engine->turns != request;
    if (request->awaits_turn)
        px_request_hold(request, true);
}

void px_turn_pass(pexch_request *request)
{
    px_engine *engine = request->engine;
    DL_DELETE2(engine->turns, request, prev_turn, next_turn);
    request->prev_turn = NULL;
    if (engine->turns && engine->turns->awaits_turn) {
        engine->turns->awaits_turn = false;
        px_request_resume(engine->turns, true);
    }
}

void px_fail_with(pexch_request *request, const px_error *error)
{
    px_error *copy = px_scratch(request, 1, sizeof *copy);
    if (copy)
        *copy = *error;
    request->error = copy ? copy : &request->engine->failure;
}

void px_fail(pexch_request *request, pexch_status status, const char *format, ...)
{
    if (px_failed(request))
        return;
    px_error error = {.rank = request->engine->rank};
    va_list values;
    va_start(values, format);
    px_error_vset(&error, status, format, values);
    va_end(values);
    px_fail_with(request, &error);
}

void px_request_describe(const pexch_request *request, char *text, size_t capacity)
{
    snprintf(text, capacity, "%s", request->call);
    if (request->label)
        px_text_append(text, capacity, "(\"%.40s\")", request->label);
    for (unsigned i = 0; i < request->n_terms; i++) {
        const px_term *term = &request->terms[i];
        px_text_append(text, capacity, "%s %s ", i ? "," : " with", term->label);
        const char *word = term->name ? term->name(term->value) : NULL;
        if (word)
            px_text_append(text, capacity, "%s", word);
        else
            px_text_append(text, capacity, "%" PRId64, term->value);
    }
}
