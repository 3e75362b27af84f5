/* Streams. queue.c decides when their work runs. */
#include "driver.h"

typedef struct callback {
    work base;
    CUstreamCallback function;
    CUstream handle;
    void *data;
} callback;

static CUstream streams;

/* A pthread_t may be given again to a later thread, and this is not. */
static uint64_t thread_number(void)
{
    static uint64_t last;
    static _Thread_local uint64_t own;
    if (!own)
        own = ++last;
    return own;
}

static CUstream create(stream_kind kind, uint64_t thread)
{
    CUstream stream = allocate(sizeof *stream);
    *stream = (struct CUstream_st){
        .next = streams, .context = current_context(), .kind = kind, .thread = thread};
    streams = stream;
    return stream;
}

static bool is_default(CUstream stream)
{
    return stream->kind == STREAM_LEGACY || stream->kind == STREAM_PER_THREAD;
}

static bool is_default_of(CUstream s, stream_kind kind, uint64_t thread)
{
    return s->kind == kind && s->thread == thread && s->context == current_context();
}

static CUstream default_stream(stream_kind kind, uint64_t thread)
{
    /* The list keeps destroyed streams, and can grow long. */
    static CUstream latest;
    if (!latest || !is_default_of(latest, kind, thread))
        for (latest = streams; latest && !is_default_of(latest, kind, thread);)
            latest = latest->next;
    if (!latest)
        latest = create(kind, thread);
    return latest;
}

CUresult stream_resolve(CUstream *stream)
{
    if (!*stream || *stream == CU_STREAM_LEGACY) {
        *stream = default_stream(STREAM_LEGACY, 0);
        return CUDA_SUCCESS;
    }
    if (*stream == CU_STREAM_PER_THREAD) {
        *stream = default_stream(STREAM_PER_THREAD, thread_number());
        return CUDA_SUCCESS;
    }
    CUstream known = streams;
    while (known && known != *stream)
        known = known->next;
    if (!known)
        return CUDA_ERROR_INVALID_HANDLE;
    if (known->is_destroyed)
        fault("use of a destroyed stream, or of one of a destroyed context");
    return CUDA_SUCCESS;
}

static void destroy(CUstream stream)
{
    stream->is_destroyed = true;
    totals.live--;
}

void streams_release(CUcontext context)
{
    for (CUstream s = streams; s; s = s->next)
        if (s->context == context && !is_default(s) && !s->is_destroyed)
            destroy(s);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING);
    *stream = create(flags ? STREAM_NON_BLOCKING : STREAM_BLOCKING, 0);
    count_allocation();
    return CUDA_SUCCESS;
}

/* The stream's work stays queued. */
CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    if (is_default(stream))
        return CUDA_ERROR_INVALID_HANDLE;
    destroy(stream);
    return CUDA_SUCCESS;
}

/* Only work is documented to take turns with the legacy stream. A wait for an idle stream therefore
 * waits for no other. */
CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER(NEEDS_CONTEXT | WAITS);
    TRY(stream_resolve(&stream));
    queue_finish(queue_last_of(stream));
    return call_waited();
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(stream_resolve(&stream));
    return queue_poll(queue_last_of(stream));
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER((uintptr_t)stream <= API_PER_THREAD_STREAM ? NEEDS_CONTEXT : NEEDS_INIT);
    REQUIRE(context);
    TRY(stream_resolve(&stream));
    *context = stream->context;
    return CUDA_SUCCESS;
}

static void run_callback(work *self)
{
    const callback *c = (const callback *)self;
    in_callback = true;
    c->function(c->handle, CUDA_SUCCESS, c->data);
    in_callback = false;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *data, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(function && flags == 0);
    CUstream handle = stream;
    TRY(stream_resolve(&stream));
    callback *c = allocate(sizeof *c);
    *c = (callback){{.run = run_callback}, function, handle, data};
    queue_add(&c->base, stream);
    return CUDA_SUCCESS;
}
