/* What drives a context's requests: its memory, its failure, and the MPI operations under way. */
#ifndef PX_PROGRESS_ENGINE_H
#define PX_PROGRESS_ENGINE_H

#include "base/counters.h"
#include "base/nodes.h"
#include "base/pool.h"
#include "base/settings.h"

typedef struct px_engine px_engine;

typedef void px_completion(px_engine *engine, void *subject, bool cancelled);

/* An MPI operation under way, and what to do when it completes. */
typedef struct px_watch {
    px_completion *completed;
    void *subject;
    const pexch_request *request; /* that waits for it, or NULL */
    int rank;                     /* its peer, or PEXCH_ANY_RANK for a collective */
    bool receives;
    bool cancelled; /* until it completes: whether that has been asked for */
} px_watch;

/* The first few of the ranks that a request waits for. */
typedef struct px_awaited {
    const pexch_request *request;
    int ranks[12];
    size_t count;
    bool more, anyone, in_collective;
} px_awaited;

void px_note_awaited(px_awaited *awaited, int rank);

/* Where a poll looks. */
typedef enum px_effort {
    PX_POLL_AWAITED, /* where this rank's requests expect something */
    PX_POLL_MPI,     /* in MPI too */
    PX_POLL_ALL      /* also for what is rare, such as another rank giving up */
} px_effort;

/* The engine drives the layers that move messages without knowing them. */
typedef struct px_driver {
    /* Takes in what has arrived. Returns whether anything had. */
    bool (*poll)(px_engine *engine, px_effort effort);
    /* Adds the ranks that a request waits for outside MPI. */
    void (*list_awaited)(px_engine *engine, px_awaited *awaited);
    /* Tells the other ranks that this one cannot go on. */
    void (*abandon)(px_engine *engine);
} px_driver;

typedef struct px_poller px_poller;

typedef struct px_poller_kind {
    /* Returns whether anything has moved. It may take the poller off the engine's list. */
    bool (*poll)(px_poller *poller, px_effort effort);
    void (*list_awaited)(const px_poller *poller, px_awaited *awaited);
    /* After a break: lets go of its MPI operations, and takes the poller off the list. */
    void (*release)(px_poller *poller);
} px_poller_kind;

/* An operation that looks after its own messages. */
struct px_poller {
    const px_poller_kind *kind;
    const pexch_request *request;
    px_poller *prev, *next; /* prev is NULL while it is in no list */
};

/* How long this rank has been looking for progress in vain. */
typedef struct px_stall {
    double last_look; /* 0 before the first */
    double seconds;
    unsigned long_gaps;
} px_stall;

struct px_engine {
    MPI_Comm comm;
    int rank, size;          /* size is 0 for MPI_COMM_NULL */
    const px_driver *driver; /* NULL until the links are ready */
    struct px_links *links;
    bool no_fast_paths; /* PEXCH_CHECK is on or the context is broken, so no step may be left out */
    px_pool pool;
    px_stopwatch stopwatch;

    pexch_request *running; /* whose stage runs, or ran last; may be NULL */
    pexch_request *ready;   /* those that may be able to advance */
    pexch_request *turns;   /* those that have an MPI collective still to post, in order */

    int n_watched, watch_capacity;
    MPI_Request *watched;
    px_watch *watches;
    void *test_results; /* room for what MPI_Testsome insists on writing */
    px_poller *pollers;
    unsigned n_mpi_pollers; /* those of them that test MPI operations in every poll */
    size_t n_unwatched[2];  /* the pollers' chunks under way: receives, and sends */
    bool mpi_holds_memory;  /* of an operation that has been released */
    unsigned mpi_expected;  /* receives that only asking MPI can serve */

    unsigned polls; /* since the last with PX_POLL_ALL */
    unsigned spins; /* since the last progress or yield */
    bool crowded;   /* other ranks of the job need this core, so waits yield it */
    px_stall stall;

    size_t n_started;       /* requests that the caller has yet to complete */
    bool is_in_callback;    /* a stage has called the solver, which may wait on another engine */
    px_engine *prev, *next; /* among those that advance each other; prev is NULL otherwise */

    px_nodes nodes;
    px_settings settings;
    px_error failure; /* what broke the context */
};

static inline bool px_engine_broken(const px_engine *engine)
{
    return PX_UNLIKELY(engine->failure.status != PEXCH_OK);
}

/* No stage runs afterwards, and every request that is not over ends with this error. */
PX_COLD PX_PRINTF(3) void px_engine_break(px_engine *engine, pexch_status status,
                                          const char *format, ...);

PX_COLD void px_engine_mpi_failed(px_engine *engine, int code, const char *function);

/* Whether an MPI function succeeded. If not, the context is broken. */
static inline bool px_mpi_ok(px_engine *engine, int code, const char *function)
{
    if (code != MPI_SUCCESS)
        px_engine_mpi_failed(engine, code, function);
    return code == MPI_SUCCESS;
}

#define PX_MPI(engine, function, ...) px_mpi_ok(engine, function(__VA_ARGS__), #function)

PX_COLD void px_engine_starved(px_engine *engine, size_t bytes);

/* Memory without which this rank cannot take part. If NULL, the context is broken. */
PX_INLINE void *px_engine_take(px_engine *engine, size_t bytes)
{
    void *memory = px_pool_take(&engine->pool, bytes);
    if (!memory)
        px_engine_starved(engine, bytes);
    return memory;
}

/* Makes room for more MPI operations. If false, the context is broken. */
bool px_engine_reserve_watches(px_engine *engine);

/* Whether an MPI operation may be posted, and there is room to watch it. If not, the context is
 * broken. */
PX_INLINE bool px_engine_may_post(px_engine *engine)
{
    return !px_engine_broken(engine) && (PX_LIKELY(engine->n_watched < engine->watch_capacity) ||
                                         px_engine_reserve_watches(engine));
}

/* For an operation that px_engine_may_post has allowed. Returns where its handle is kept. */
PX_INLINE MPI_Request *px_engine_watch_posted(px_engine *engine, px_watch watch, MPI_Request handle)
{
    const int index = engine->n_watched++;
    engine->watches[index] = watch;
    engine->watched[index] = handle;
    return &engine->watched[index];
}

/* Room for the handle of an MPI operation that is about to be posted. NULL if the context is
 * broken, and then nothing may be posted. */
static inline MPI_Request *px_engine_watch(px_engine *engine, px_watch watch)
{
    return px_engine_may_post(engine) ? px_engine_watch_posted(engine, watch, MPI_REQUEST_NULL)
                                      : NULL;
}

/* Tests the operations under way. Returns whether any had completed. */
bool px_engine_test_all(px_engine *engine);

/* Asks MPI to cancel the subject's receives. Their completions say whether it did. */
void px_engine_cancel_receives(px_engine *engine, const void *subject);

/* Lets go of a send or receive without waiting. Returns whether MPI has released its buffer. */
bool px_release_handle(MPI_Request *handle, bool receives);

/* The same for all operations under way. */
bool px_engine_release_all(px_engine *engine);

#endif
