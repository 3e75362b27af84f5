#include "progress/engine.h"

#include "progress/request.h"

void px_engine_break(px_engine *engine, pexch_status status, const char *format, ...)
{
    if (px_engine_broken(engine))
        return;
    va_list values;
    va_start(values, format);
    px_error_vset(&engine->failure, status, format, values);
    va_end(values);

    engine->no_fast_paths = true;
    engine->ready = NULL;
    if (engine->running)
        px_request_end_if_broken(engine->running);
    /* A time-out is not announced: the other ranks time out too, and each reports whom it waited
     * for. */
    if (engine->driver && status != PEXCH_ERR_TIMEOUT && engine->failure.rank == engine->rank)
        engine->driver->abandon(engine);
}

void px_engine_mpi_failed(px_engine *engine, int code, const char *function)
{
    char cause[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, cause, &length);
    px_engine_break(engine, PEXCH_ERR_MPI, "%s failed: %s", function, cause);
}

void px_engine_starved(px_engine *engine, size_t bytes)
{
    px_engine_break(engine, PEXCH_ERR_MEMORY, "out of memory for %zu bytes", bytes);
}

bool px_engine_reserve_watches(px_engine *engine)
{
    const size_t capacity = engine->watch_capacity ? 2 * (size_t)engine->watch_capacity : 32;
    MPI_Request *watched =
        px_pool_grow(&engine->pool, engine->watched, capacity * sizeof(MPI_Request));
    if (watched)
        engine->watched = watched;
    px_watch *watches = px_pool_grow(&engine->pool, engine->watches, capacity * sizeof *watches);
    if (watches)
        engine->watches = watches;
    void *results = px_pool_grow(&engine->pool, engine->test_results,
                                 capacity * (sizeof(MPI_Status) + sizeof(int)));
    if (results)
        engine->test_results = results;
    if (!watched || !watches || !results) {
        px_engine_starved(engine, capacity * sizeof *watches);
        return false;
    }
    engine->watch_capacity = (int)capacity;
    return true;
}

static void retire(px_engine *engine, int index)
{
    const px_watch watch = engine->watches[index];
    const int last = --engine->n_watched;
    engine->watches[index] = engine->watches[last];
    engine->watched[index] = engine->watched[last];
    watch.completed(engine, watch.subject, watch.cancelled);
}

static inline void note_outcome(px_watch *watch, const MPI_Status *status)
{
    int cancelled = 0;
    if (watch->cancelled)
        MPI_Test_cancelled(status, &cancelled);
    watch->cancelled = cancelled;
}

/* For a single operation, MPI_Test is quicker. */
static bool test_only(px_engine *engine)
{
    const int last = engine->n_watched - 1;
    int done = 0;
    MPI_Status status;
    px_watch *watch = &engine->watches[last];
    if (!PX_MPI(engine, MPI_Test, &engine->watched[last], &done,
                watch->cancelled ? &status : MPI_STATUS_IGNORE) ||
        !done)
        return false;
    note_outcome(watch, &status);
    engine->n_watched = last;
    watch->completed(engine, watch->subject, watch->cancelled);
    return true;
}

/* MPI_ERR_IN_STATUS only says where to look. */
PX_COLD static int cause_of(int code, const MPI_Status *statuses, int n_done)
{
    int error_class = MPI_SUCCESS;
    MPI_Error_class(code, &error_class);
    for (int i = 0; error_class == MPI_ERR_IN_STATUS && i < n_done; i++)
        if (statuses[i].MPI_ERROR != MPI_SUCCESS)
            return statuses[i].MPI_ERROR;
    return code;
}

bool px_engine_test_all(px_engine *engine)
{
    if (engine->n_watched == 1)
        return test_only(engine);
    MPI_Status *statuses = engine->test_results;
    int *indices = (int *)(statuses + engine->n_watched);
    int n_done = 0;
    const int code = MPI_Testsome(engine->n_watched, engine->watched, &n_done, indices, statuses);
    if (code != MPI_SUCCESS)
        px_engine_mpi_failed(engine, cause_of(code, statuses, n_done), "MPI_Testsome");
    if (code != MPI_SUCCESS || n_done == 0)
        return false;
    for (int i = 0; i < n_done; i++)
        note_outcome(&engine->watches[indices[i]], &statuses[i]);
    /* From the end, since removing an entry moves the last one, and its completion may post
     * more. */
    for (int i = engine->n_watched - 1; i >= 0 && !px_engine_broken(engine); i--)
        if (engine->watched[i] == MPI_REQUEST_NULL)
            retire(engine, i);
    return true;
}

void px_engine_cancel_receives(px_engine *engine, const void *subject)
{
    for (int i = 0; i < engine->n_watched; i++)
        if (engine->watches[i].subject == subject && engine->watched[i] != MPI_REQUEST_NULL)
            engine->watches[i].cancelled = PX_MPI(engine, MPI_Cancel, &engine->watched[i]);
}

static bool has_completed(MPI_Request *handle)
{
    int done = 0;
    return MPI_Test(handle, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done;
}

bool px_release_handle(MPI_Request *handle, bool receives)
{
    if (*handle != MPI_REQUEST_NULL && receives)
        MPI_Cancel(handle);
    if (has_completed(handle))
        return true;
    if (*handle != MPI_REQUEST_NULL)
        MPI_Request_free(handle);
    return false;
}

bool px_engine_release_all(px_engine *engine)
{
    while (engine->pollers)
        engine->pollers->kind->release(engine->pollers);
    bool released = !engine->mpi_holds_memory && engine->n_unwatched[true] == 0;
    for (int i = 0; i < engine->n_watched; i++) {
        const px_watch *watch = &engine->watches[i];
        /* A collective can be neither cancelled nor freed. */
        released &=
            watch->rank == PEXCH_ANY_RANK
                ? has_completed(&engine->watched[i])
                : px_release_handle(&engine->watched[i], watch->receives && !watch->cancelled);
    }
    engine->n_watched = 0;
    return released;
}

void px_note_awaited(px_awaited *awaited, int rank)
{
    for (size_t i = 0; i < awaited->count; i++)
        if (awaited->ranks[i] == rank)
            return;
    if (rank == PEXCH_ANY_RANK)
        awaited->anyone = true;
    else if (awaited->count < sizeof awaited->ranks / sizeof *awaited->ranks)
        awaited->ranks[awaited->count++] = rank;
    else
        awaited->more = true;
}
