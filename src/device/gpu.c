#include "device/gpu.h"

#include <fenv.h>
#include <stdlib.h>

/* purpose completes "CUDA could not". bytes is the size to show with it, or 0. */
static bool succeeded(pexch_request *request, px_cuda_result result, const char *purpose,
                      size_t bytes)
{
    const pexch_status status =
        result == PX_CUDA_ERROR_OUT_OF_MEMORY ? PEXCH_ERR_MEMORY : PEXCH_ERR_DEVICE;
    if (result != 0 && request && bytes > 0)
        px_fail(request, status, "CUDA could not %s (%zu bytes): %s", purpose, bytes,
                px_cuda_name(result));
    else if (result != 0 && request)
        px_fail(request, status, "CUDA could not %s: %s", purpose, px_cuda_name(result));
    return result == 0;
}

static bool enter(pexch_request *request, const px_gpu *gpu)
{
    return succeeded(request, px_cuda.cuCtxPushCurrent_v2(gpu->context),
                     "enter the fields' context", 0);
}

/* Passes on the result of what was done meanwhile. */
static px_cuda_result leave(px_cuda_result result)
{
    px_cuda_context left;
    px_cuda.cuCtxPopCurrent_v2(&left);
    return result;
}

#define CALL(request, gpu, purpose, bytes, call)                                                   \
    (enter(request, gpu) && succeeded(request, leave(px_cuda.call), purpose, bytes))

static bool is_alive(const px_gpu *gpu)
{
    px_device_range range;
    return px_device_range_of(gpu->witness, &range) == 0 && range.bytes > 0 &&
           range.id == gpu->witness_id;
}

px_cuda_context px_context_for(const px_device_range *range)
{
    px_cuda_context context = range->context;
    int device = -1;
    if (!context && px_cuda.cuCtxGetDevice(&device) == 0 && device == range->device)
        px_cuda.cuCtxGetCurrent(&context);
    return context;
}

static void unload(const px_gpu *gpu)
{
    (void)CALL(NULL, gpu, "", 0, cuModuleUnload(gpu->module));
}

static bool load(pexch_request *request, px_gpu *gpu)
{
    /* The driver compiles the kernel here, which must raise no floating-point flag or trap. */
    fenv_t hosts_environment;
    feholdexcept(&hosts_environment);
    const bool is_loaded =
        CALL(request, gpu, "load pexch's kernel", 0, cuModuleLoadData(&gpu->module, px_kernel_ptx));
    fesetenv(&hosts_environment);
    if (!is_loaded)
        return false;
    px_device_range range;
    if (CALL(request, gpu, "find pexch's kernel", 0,
             cuModuleGetFunction(&gpu->kernel, gpu->module, "px_run_tasks")) &&
        (gpu->witness = px_gpu_allocate(request, gpu, 1)) &&
        succeeded(request, px_device_range_of(gpu->witness, &range), "describe device memory", 0)) {
        gpu->witness_id = range.id;
        return true;
    }
    if (gpu->witness)
        (void)CALL(NULL, gpu, "", 0, cuMemFree_v2(gpu->witness));
    unload(gpu);
    return false;
}

px_gpu *px_gpu_open(pexch_request *request, px_gpu **list, px_cuda_context context)
{
    for (px_gpu *gpu = *list; gpu; gpu = gpu->next)
        if (gpu->context == context && is_alive(gpu))
            return gpu;
    px_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu) {
        px_fail(request, PEXCH_ERR_MEMORY, "no memory to note a CUDA context");
        return NULL;
    }
    *gpu = (px_gpu){.context = context, .next = *list};
    if (load(request, gpu))
        return *list = gpu;
    free(gpu);
    return NULL;
}

void px_gpu_close_all(px_gpu **list)
{
    for (px_gpu *gpu; (gpu = *list); free(gpu)) {
        *list = gpu->next;
        if (is_alive(gpu))
            unload(gpu);
        px_gpu_free(gpu, gpu->witness);
    }
}

px_device_address px_gpu_allocate(pexch_request *request, const px_gpu *gpu, size_t bytes)
{
    px_device_address address = 0;
    return CALL(request, gpu, "allocate device memory", bytes, cuMemAlloc_v2(&address, bytes))
               ? address
               : 0;
}

/* The copy may return before its data has arrived, and only the default stream would wait for
 * it. */
px_device_address px_gpu_upload(pexch_request *request, const px_gpu *gpu, const void *data,
                                size_t bytes)
{
    const px_device_address address = px_gpu_allocate(request, gpu, bytes);
    if (!address ||
        (CALL(request, gpu, "copy to the device", bytes, cuMemcpyHtoD_v2(address, data, bytes)) &&
         px_gpu_await_stream(request, gpu, NULL)))
        return address;
    px_gpu_free(gpu, address);
    return 0;
}

px_device_address px_gpu_pin(pexch_request *request, const px_gpu *gpu, void *data, size_t bytes)
{
    px_device_address address = 0;
    if (!CALL(request, gpu, "pin host memory", bytes,
              cuMemHostRegister_v2(data, bytes, PX_CU_MEMHOSTREGISTER_DEVICEMAP)))
        return 0;
    if (CALL(request, gpu, "map host memory", bytes,
             cuMemHostGetDevicePointer_v2(&address, data, 0)))
        return address;
    px_gpu_unpin(gpu, data);
    return 0;
}

static bool await_if_alive(const px_gpu *gpu)
{
    if (!is_alive(gpu))
        return false;
    px_gpu_await_all(NULL, gpu);
    return true;
}

void px_gpu_free(const px_gpu *gpu, px_device_address address)
{
    if (await_if_alive(gpu))
        (void)CALL(NULL, gpu, "", 0, cuMemFree_v2(address));
}

void px_gpu_unpin(const px_gpu *gpu, void *data)
{
    if (await_if_alive(gpu))
        (void)CALL(NULL, gpu, "", 0, cuMemHostUnregister(data));
}

bool px_gpu_launch(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream,
                   px_device_address image, px_device_address addresses, px_launch launch)
{
    /* More groups than a grid may have must be refused, and not wrap around. */
    const uint64_t wanted = (launch.n_threads + PX_THREADS_PER_GROUP - 1) / PX_THREADS_PER_GROUP;
    const unsigned n_groups = wanted < UINT32_MAX ? (unsigned)wanted : UINT32_MAX;
    void *arguments[] = {&image, &addresses, &launch};
    return CALL(request, gpu, "launch pexch's kernel", 0,
                cuLaunchKernel(gpu->kernel, n_groups, 1, 1, PX_THREADS_PER_GROUP, 1, 1, 0, stream,
                               arguments, NULL));
}

px_cuda_event px_gpu_new_event(pexch_request *request, const px_gpu *gpu)
{
    px_cuda_event event = NULL;
    return CALL(request, gpu, "create an event", 0,
                cuEventCreate(&event, PX_CU_EVENT_DISABLE_TIMING))
               ? event
               : NULL;
}

void px_gpu_free_event(const px_gpu *gpu, px_cuda_event event)
{
    if (is_alive(gpu))
        (void)CALL(NULL, gpu, "", 0, cuEventDestroy_v2(event));
}

bool px_gpu_mark(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream,
                 px_cuda_event event)
{
    return CALL(request, gpu, "record an event on the stream", 0, cuEventRecord(event, stream));
}

bool px_gpu_follow(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream,
                   px_cuda_event event)
{
    return CALL(request, gpu, "queue a wait on the stream", 0, cuStreamWaitEvent(stream, event, 0));
}

bool px_gpu_await_stream(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream)
{
    return CALL(request, gpu, "finish the work on the stream", 0, cuStreamSynchronize(stream));
}

bool px_gpu_await_all(pexch_request *request, const px_gpu *gpu)
{
    return CALL(request, gpu, "finish the work on the device", 0, cuCtxSynchronize());
}
