/* An operation is a chain of stages. Each stage posts transfers and names the next, which runs once
 * the awaited ones are done. After a stage that names none, and the last transfer, it is over.
 *
 * An operation's own state is a struct that starts with its pexch_request. */
#ifndef PX_PROGRESS_REQUEST_H
#define PX_PROGRESS_REQUEST_H

#include "base/hash.h"
#include "base/table.h"
#include "progress/engine.h"

typedef void px_stage(pexch_request *request);

/* An argument on which the ranks must agree. */
typedef struct px_term {
    const char *label;
    int64_t value;
    const char *word; /* shown in place of the value, if not NULL */
} px_term;

enum { PX_MAX_TERMS = 6 };

struct pexch_request {
    /* Only the error's status is cleared at the start. These come first, so that one memset clears
     * the rest of the request and the operation's own state. */
    px_error error;
    px_term terms[PX_MAX_TERMS];

    px_engine *engine;
    const char *call;
    const char *label; /* the handle's name, or NULL */
    struct px_handle *handle;
    px_counters *counters;

    px_stage *next_stage;
    /* Runs once, inside the caller's own wait or test, whatever the outcome. May be NULL. */
    px_stage *finish;
    unsigned awaited, background; /* transfers under way: the next stage needs only the first */
    bool needs_background, queued, over, awaits_turn;
    pexch_request *prev, *next, *next_ready, *prev_turn, *next_turn;

    /* Stamped on every message that the request sends. */
    uint64_t key;       /* only a request with the same key receives it */
    uint64_t signature; /* of the terms; a receiver with another fails with PEXCH_ERR_MISMATCH */
    size_t elem_size;   /* likewise, for messages that are not empty; chunks hold whole elements */
    uint8_t flags;      /* each receiver adds them to its own, by a bitwise or */

    bool disagreed;                 /* a message came with another signature */
    bool withholds;                 /* see px_post_chunks */
    struct px_flow *withheld;       /* the latest first */
    size_t bytes_in_flight[2];      /* coming and going, against the window */
    struct px_buffer *arrived;      /* released after finish, unless it takes them */
    struct px_consensus *consensus; /* the latest consensus */
    struct px_lent_data *lent;
    struct px_scratch *scratch;
    unsigned char *inner_scratch; /* scratch memory that came with the request */
    size_t inner_scratch_bytes;
    unsigned n_terms;
};

/* Enough for the lists of an operation with a few peers. */
enum { PX_INNER_SCRATCH_BYTES = 512 };

/* size is that of the operation's struct, which starts zeroed. NULL if the context is broken. */
static inline pexch_request *px_request_open(px_engine *engine, const char *call, size_t size)
{
    pexch_request *request = px_engine_take(engine, px_aligned(size) + PX_INNER_SCRATCH_BYTES);
    if (!request)
        return NULL;
    memset((char *)request + offsetof(pexch_request, engine), 0,
           size - offsetof(pexch_request, engine));
    request->engine = engine;
    request->call = call;
    request->elem_size = 1;
    request->queued = true; /* the caller advances it first */
    request->inner_scratch = (unsigned char *)request + px_aligned(size);
    request->inner_scratch_bytes = PX_INNER_SCRATCH_BYTES;
    request->error.status = PEXCH_OK;
    DL_APPEND(engine->open, request);
    return request;
}

/* Runs stages for as long as nothing has to be waited for. */
void px_request_advance(pexch_request *request);

void px_request_close(pexch_request *request);

static inline void px_then(pexch_request *request, px_stage *stage)
{
    request->next_stage = stage;
    request->needs_background = false;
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
    if (request->awaited == 0 && !request->queued) {
        request->queued = true;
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

/* MPI matches collectives by order alone. So a request that will post one reserves a place when its
 * call starts, runs the stage that posts it when its turn has come, and then passes the turn on. */
void px_turn_reserve(pexch_request *request);
void px_turn_await(pexch_request *request, px_stage *stage);
void px_turn_pass(pexch_request *request);

/* Records this rank's failure; the first is kept. The stages go on, since other ranks rely on
 * them. Write the cause alone: the call, the handle and this rank are added. */
PX_COLD PX_PRINTF(3) void px_fail(pexch_request *request, pexch_status status, const char *format,
                                  ...);

static inline bool px_failed(const pexch_request *request)
{
    return __builtin_expect(request->error.status != PEXCH_OK, 0);
}

/* Adds a term to the signature. Both texts must outlive the request; word may be NULL. */
static inline void px_add_term(pexch_request *request, const char *label, int64_t value,
                               const char *word)
{
    request->terms[request->n_terms++] = (px_term){label, value, word};
    request->signature = px_hash_add(request->signature, (uint64_t)value);
}

/* Writes the call and its terms, as in: pexch_bcast("mesh") with root 0, element size 8 */
PX_COLD void px_request_describe(const pexch_request *request, char *text, size_t capacity);

void *px_scratch_from_pool(pexch_request *request, size_t count, size_t size);

/* Uninitialised memory that lasts until the request is closed. If NULL, the context is broken and
 * the stage should just return. */
static inline void *px_scratch(pexch_request *request, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > request->inner_scratch_bytes)
        return px_scratch_from_pool(request, count, size);
    void *memory = request->inner_scratch;
    bytes = px_aligned(bytes);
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
