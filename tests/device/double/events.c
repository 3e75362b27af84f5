/* Events, by which OpenACC orders its queues. They keep no time. */
#include "driver.h"

struct CUevent_st {
    CUevent next;
    CUcontext context;
    /* The number of the marker that was last recorded, or 0. */
    uint64_t marker;
    bool is_destroyed;
};

static CUevent events;

static CUresult check_handle(CUevent event)
{
    CUevent known = events;
    while (known && known != event)
        known = known->next;
    if (!known)
        return CUDA_ERROR_INVALID_HANDLE;
    if (known->is_destroyed)
        fault("use of a destroyed event, or of one of a destroyed context");
    return CUDA_SUCCESS;
}

void events_release(CUcontext context)
{
    for (CUevent e = events; e; e = e->next)
        if (e->context == context)
            e->is_destroyed = true;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT | MAY_FAIL);
    REQUIRE(event && flags < 8);
    *event = allocate(sizeof **event);
    **event = (struct CUevent_st){.next = events, .context = current_context()};
    events = *event;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_handle(event));
    event->is_destroyed = true;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_handle(event));
    TRY(stream_resolve(&stream));
    if (stream->context != event->context)
        return CUDA_ERROR_INVALID_HANDLE;
    queue_add(allocate(sizeof(work)), stream);
    event->marker = queue_last_number();
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER(NEEDS_CONTEXT);
    TRY(check_handle(event));
    return queue_poll(queue_numbered(event->marker));
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_CONTEXT | WAITS);
    TRY(check_handle(event));
    queue_finish(queue_numbered(event->marker));
    return call_waited();
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(flags == 0);
    TRY(check_handle(event));
    TRY(stream_resolve(&stream));
    work *wait = allocate(sizeof *wait);
    wait->awaited = event->marker;
    queue_add(wait, stream);
    return CUDA_SUCCESS;
}
