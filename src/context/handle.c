#include "context/handle.h"

#include "context/deadlock.h"
#include "context/stats.h"

void px_context_free(pexch_context *context)
{
    px_deadlock_forget_runs(context);
    px_devices_close(&context->engine, &context->devices);
    px_links_destroy(context->engine.links);
    if (context->mpi_writes)
        return;
    px_segment_close(&context->engine.links->segment);
    px_pool_destroy(&context->engine.pool);
    free(context);
}

/* Trimming also frees memory that other handles would reuse, so only a large handle does it. */
static void trim_memory(const px_handle *handle)
{
    enum { LEAST_GROWTH = 256 * 1024 };
    px_engine *engine = &handle->context->engine;
    engine->pool.growth = NULL;
    if (px_engine_broken(engine) || handle->growth < LEAST_GROWTH)
        return;
    px_shared_trim(engine);
    px_pool_trim(&engine->pool);
}

px_handle *px_handle_create(pexch_context *context, const px_handle_kind *kind, const char *name)
{
    /* The count of calls stays equal even where ranks made different ones. Between two of them
     * comes at most one handle of the user's, and one of the library's. */
    const uint64_t id = 2 * context->calls + (kind->noun != NULL);
    const size_t name_bytes = name ? strlen(name) + 1 : 0;
    px_handle *handle = px_pool_take(&context->engine.pool, kind->size + name_bytes);
    if (!handle)
        return NULL;
    memset(handle, 0, kind->size);
    handle->context = context;
    handle->kind = kind;
    handle->id = id;
    if (name)
        handle->name = memcpy((char *)handle + kind->size, name, name_bytes);
    DL_APPEND(context->handles, handle);
    context->holders++;
    return handle;
}

void px_handle_destroy(px_handle *handle)
{
    if (!handle)
        return;
    handle->destroyed = true;
    if (handle->busy)
        return;
    pexch_context *context = handle->context;
    if (!context->closed)
        px_stats_book(handle);
    if (handle->kind->clear)
        handle->kind->clear(handle);
    DL_DELETE(context->handles, handle);
    trim_memory(handle);
    px_pool_give(handle);
    px_context_release(context);
}

pexch_status px_handle_stats(const px_handle *handle, const char *call, pexch_stats *stats)
{
    if (!handle || !stats)
        return px_refuse(call, PEXCH_ERR_ARGUMENT, "%s is NULL",
                         stats ? "the channel or plan" : "stats");
    *stats = px_counters_publish(&handle->counters);
    return PEXCH_OK;
}
