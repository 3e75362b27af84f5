/* An operation is a chain of stages. Each stage posts transfers and names the next, which runs once
 * the awaited ones are done. After a stage that names none, and the last transfer, it is over.
 *
 * An operation's own state is a struct that starts with its pexch_request. */
#ifndef PX_PROGRESS_REQUEST_H
#define PX_PROGRESS_REQUEST_H

#include "base/hash.h"
#include "progress/engine.h"

#include <string.h>

typedef void px_stage(pexch_request *request);

/* The word for a value, or NULL. */
typedef const char *px_namer(int64_t value);

/* An argument on which the ranks must agree. */
typedef struct px_term {
    const char *label;
    int64_t value;
    px_namer *name; /* NULL shows the number */
} px_term;

enum { PX_MAX_TERMS = 6 };

struct pexch_request {
    const px_error *error; /* NULL until it fails */
    px_stage *next_stage;
    unsigned awaited, background; /* transfers under way: the next stage needs only the first */
    bool needs_background, over, awaits_turn;
    bool suspended; /* nothing will advance it until a transfer ends */
    unsigned char n_terms;
    bool is_blocking; /* its caller is waiting for it */
    uint16_t flags;   /* ride on each of its messages; a receiver adds them to its own */
    struct px_scratch *scratch;
    pexch_request *prev_turn;
    const char *label;  /* the handle's name, or NULL */
    uint64_t key;       /* only a request with the same key receives its messages */
    uint64_t signature; /* of the terms; a receiver with another fails with PEXCH_ERR_MISMATCH */

    /* The members above start as 0. */
    px_engine *engine;
    const char *call;
    px_counters *counters;
    size_t elem_size;             /* as the signature, for messages that are not empty */
    unsigned char *inner_scratch; /* scratch memory that came with the request */
    size_t inner_scratch_bytes;
    pexch_request *next_ready, *next_turn;
    px_term terms[PX_MAX_TERMS];
};

/* What is left after the operation's struct holds the lists of a few peers. */
enum { PX_REQUEST_BYTES = 1024 };

/* memset for a size that is a small constant, which compilers would give to a slow string
 * instruction. */
PX_INLINE void px_clear(void *memory, size_t bytes)
{
    enum { STEP = 32 };
    unsigned char *at = memory;
#pragma GCC unroll 16
    for (size_t i = 0; i < bytes / STEP; i++)
        memset(at + i * STEP, 0, STEP);
    memset(at + bytes / STEP * STEP, 0, bytes % STEP);
}

/* size is that of the operation's struct, which starts zeroed. So do the headroom bytes before it,
 * in which the layers above keep their own state. NULL if the context is broken. */
PX_INLINE pexch_request *px_request_open_after(px_engine *engine, const char *call, size_t headroom,
                                               size_t size)
{
    const size_t used = headroom + px_aligned(size);
    const size_t bytes = used > PX_REQUEST_BYTES ? used : PX_REQUEST_BYTES;
    unsigned char *memory = px_engine_take(engine, bytes);
    if (!memory)
        return NULL;
    pexch_request *request = (pexch_request *)(void *)(memory + headroom);
    px_clear(memory, headroom + offsetof(pexch_request, engine));
    px_clear(request + 1, size - sizeof *request);
    request->engine = engine;
    request->call = call;
    request->elem_size = 1;
    request->inner_scratch = memory + used;
    request->inner_scratch_bytes = bytes - used;
    return engine->running = request;
}

void px_request_free_scratch(pexch_request *request);

PX_INLINE void px_request_close_after(pexch_request *request, size_t headroom)
{
    request->engine->running = NULL;
    /* After a break, MPI and the links may still point into it. */
    if (px_engine_broken(request->engine))
        return;
    if (request->scratch)
        px_request_free_scratch(request);
    px_pool_give((unsigned char *)request - headroom);
}

/* Readies a request that is over, and has no inner scratch, for another operation. */
PX_INLINE void px_request_rewind(pexch_request *request)
{
    if (PX_UNLIKELY(request->scratch) && !px_engine_broken(request->engine))
        px_request_free_scratch(request);
    request->engine->running = NULL;
    request->error = NULL;
    request->over = false;
}

static inline pexch_request *px_request_open(px_engine *engine, const char *call, size_t size)
{
    return px_request_open_after(engine, call, 0, size);
}

static inline void px_request_close(pexch_request *request)
{
    px_request_close_after(request, 0);
}

static inline void px_request_end_if_broken(pexch_request *request)
{
    if (px_engine_broken(request->engine) && !request->over) {
        request->error = &request->engine->failure;
        request->over = true;
    }
}

/* MPI matches collectives by order alone. So a request that will post one reserves a place when its
 * call starts, runs the stage that posts it when its turn has come, and then passes the turn on. */
void px_turn_reserve(pexch_request *request);
void px_turn_await(pexch_request *request, px_stage *stage);
void px_turn_pass(pexch_request *request);

/* Runs stages for as long as nothing has to be waited for. It must be the engine's running request.
 */
PX_INLINE void px_request_advance(pexch_request *request)
{
    while (!request->over) {
        px_stage *stage = request->next_stage;
        if (request->awaited > 0 ||
            (request->background > 0 && (!stage || request->needs_background))) {
            request->suspended = true;
            return;
        }
        if (!stage) {
            request->over = true;
            if (request->prev_turn)
                px_turn_pass(request);
            return;
        }
        request->next_stage = NULL;
        stage(request);
    }
}

static inline void px_then(pexch_request *request, px_stage *stage)
{
    request->next_stage = stage;
    request->needs_background = false;
}

/* Whether a stage may call the next one directly, in place of px_then. */
static inline bool px_may_go_on(const pexch_request *request)
{
    return PX_LIKELY(request->awaited == 0 && !request->over);
}

/* As px_then, but also after the transfers in the background, as when their data is reused. */
static inline void px_then_settled(pexch_request *request, px_stage *stage)
{
    request->next_stage = stage;
    request->needs_background = true;
}

/* Notes that a transfer has started. */
static inline void px_request_hold(pexch_request *request, bool awaited)
{
    ++*(awaited ? &request->awaited : &request->background);
}

/* Notes that it has ended. The stage runs later, so that no caller is re-entered. */
static inline void px_request_resume(pexch_request *request, bool awaited)
{
    --*(awaited ? &request->awaited : &request->background);
    if (request->awaited == 0 && request->suspended) {
        request->suspended = false;
        request->next_ready = request->engine->ready;
        request->engine->ready = request;
    }
}

/* Room for the handle of an MPI operation that the next stage needs; see px_engine_watch. */
MPI_Request *px_request_watch(pexch_request *request);

/* Posts a nonblocking MPI collective that the next stage needs. The handle is added. */
#define PX_COLLECTIVE(request, function, ...)                                                      \
    do {                                                                                           \
        MPI_Request *px_handle_ = px_request_watch(request);                                       \
        if (px_handle_)                                                                            \
            px_mpi_ok((request)->engine, function(__VA_ARGS__, px_handle_), #function);            \
    } while (0)

/* Records this rank's failure; the first is kept. The stages go on, since other ranks rely on
 * them. Write the cause alone: the call, the handle and this rank are added. */
PX_COLD PX_PRINTF(3) void px_fail(pexch_request *request, pexch_status status, const char *format,
                                  ...);

/* Makes this the request's failure, in place of any other. */
PX_COLD void px_fail_with(pexch_request *request, const px_error *error);

static inline bool px_failed(const pexch_request *request)
{
    return PX_UNLIKELY(request->error != NULL);
}

static inline uint64_t px_signed(uint64_t signature, uint64_t value)
{
    return (signature + value + 1) * PX_HASH_FACTOR;
}

static inline void px_sign(pexch_request *request, uint64_t value)
{
    request->signature = px_signed(request->signature, value);
}

/* What an envelope carries of a signature: the bits that depend on all the others. */
static inline uint32_t px_shortened(uint64_t signature)
{
    return (uint32_t)(signature >> 32);
}

static inline uint32_t px_short_signature(const pexch_request *request)
{
    return px_shortened(request->signature);
}

/* Adds a term to the signature. Its text is made only after a mismatch, from the label, which must
 * outlive the request, and from name, which may be NULL. */
static inline void px_add_term(pexch_request *request, const char *label, int64_t value,
                               px_namer *name)
{
    request->terms[request->n_terms++] = (px_term){label, value, name};
    px_sign(request, (uint64_t)value);
}

/* Writes the call and its terms, as in: pexch_bcast("mesh") with root 0, element size 8 */
PX_COLD void px_request_describe(const pexch_request *request, char *text, size_t capacity);

void *px_scratch_from_pool(pexch_request *request, size_t count, size_t size);

/* Uninitialised memory that lasts until the request is closed. If NULL, the context is broken and
 * the stage should just return. */
PX_INLINE void *px_scratch(pexch_request *request, size_t count, size_t size)
{
    if (PX_UNLIKELY(count > PX_REQUEST_BYTES || size > PX_REQUEST_BYTES ||
                    count * size > request->inner_scratch_bytes))
        return px_scratch_from_pool(request, count, size);
    void *memory = request->inner_scratch;
    const size_t bytes = px_aligned(count * size);
    request->inner_scratch += bytes;
    request->inner_scratch_bytes -= bytes;
    return memory;
}

/* Charges time to a phase until px_leave_phase is given the result. */
static inline double *px_enter_phase(pexch_request *request, px_phase phase)
{
    return px_stopwatch_switch(&request->engine->stopwatch, &request->counters->seconds[phase]);
}

static inline void px_leave_phase(pexch_request *request, double *previous)
{
    px_stopwatch_switch(&request->engine->stopwatch, previous);
}

#endif
