/* Contexts, and each thread's stack of them. */
#include "driver.h"

enum { MAX_DEPTH = 64 };

static CUcontext contexts, primaries[N_DEVICES];
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;

CUcontext current_context(void)
{
    return depth > 0 ? stack[depth - 1] : NULL;
}

static CUcontext create(CUdevice device)
{
    CUcontext context = allocate(sizeof *context);
    *context = (struct CUctx_st){.next = contexts, .device = device, .is_active = true};
    contexts = context;
    return context;
}

static void deactivate(CUcontext context)
{
    queue_finish_context(context);
    events_release(context);
    streams_release(context);
    modules_release(context);
    regions_release(context);
    context->is_active = false;
}

/* A primary context's handle outlives a reset: it can be made current, and calls in it fail. */
static CUresult check_handle(CUcontext context)
{
    CUcontext known = contexts;
    while (known && known != context)
        known = known->next;
    if (!known)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!known->is_active && !known->is_primary)
        fault("use of a destroyed context");
    return CUDA_SUCCESS;
}

static void push(CUcontext context)
{
    if (depth == MAX_DEPTH)
        fault("%d contexts are pushed and not popped", depth);
    stack[depth++] = context;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER(NEEDS_INIT | MAY_FAIL);
    REQUIRE(context);
    TRY(check_device(device));
    if (!primaries[device])
        primaries[device] = create(device);
    CUcontext primary = primaries[device];
    primary->is_primary = primary->is_active = true;
    primary->retained++;
    *context = primary;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER(NEEDS_INIT);
    TRY(check_device(device));
    CUcontext primary = primaries[device];
    if (!primary || primary->retained == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--primary->retained == 0)
        deactivate(primary);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER(NEEDS_INIT);
    TRY(check_device(device));
    if (primaries[device])
        deactivate(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER(NEEDS_INIT);
    REQUIRE(flags && active);
    TRY(check_device(device));
    *flags = 0;
    *active = primaries[device] && primaries[device]->is_active;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER(NEEDS_INIT | MAY_FAIL);
    REQUIRE(context && flags <= 0xff);
    TRY(check_device(device));
    *context = create(device);
    push(*context);
    return CUDA_SUCCESS;
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    TRY(check_handle(context));
    if (context->is_primary)
        return CUDA_ERROR_INVALID_CONTEXT;
    deactivate(context);
    if (current_context() == context)
        depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    *context = current_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER(NEEDS_INIT);
    if (context)
        TRY(check_handle(context));
    if (depth > 0)
        depth--;
    if (context)
        push(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    ENTER(NEEDS_INIT);
    REQUIRE(context);
    TRY(check_handle(context));
    push(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    ENTER(NEEDS_INIT);
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = current_context();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER(NEEDS_CONTEXT);
    REQUIRE(device);
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    ENTER(NEEDS_CONTEXT | WAITS);
    queue_finish_context(current_context());
    return call_waited();
}
