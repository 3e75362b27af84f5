/* A CUDA context that fields were found in, with the kernel loaded. Each call makes it current for
 * its own duration. A call that takes a request fails that if the driver does, unless it is NULL.
 *
 * The program may end its context at any time, and a new one may get the same handle. So a px_gpu
 * keeps a small allocation as a witness: while the driver knows that by its id, the context
 * lives. */
#ifndef PX_DEVICE_GPU_H
#define PX_DEVICE_GPU_H

#include "device/driver.h"
#include "device/task.h"
#include "progress/request.h"

typedef struct px_gpu {
    px_cuda_context context;
    px_cuda_module module;
    px_cuda_function kernel;
    px_device_address witness;
    unsigned long long witness_id;
    struct px_gpu *next;
} px_gpu;

/* The context in which to reach an allocation. If NULL, it has none that is current. */
px_cuda_context px_context_for(const px_device_range *range);

/* Finds the context in a list, or adds it. */
px_gpu *px_gpu_open(pexch_request *request, px_gpu **list, px_cuda_context context);
void px_gpu_close_all(px_gpu **list);

/* These give 0 if they fail. px_gpu_pin takes whole pages, and gives their address for kernels. */
px_device_address px_gpu_allocate(pexch_request *request, const px_gpu *gpu, size_t bytes);
px_device_address px_gpu_upload(pexch_request *request, const px_gpu *gpu, const void *data,
                                size_t bytes);
px_device_address px_gpu_pin(pexch_request *request, const px_gpu *gpu, void *data, size_t bytes);

/* These first wait for all work. If the context has ended, it has done their job. */
void px_gpu_free(const px_gpu *gpu, px_device_address address);
void px_gpu_unpin(const px_gpu *gpu, void *data);

bool px_gpu_launch(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream,
                   px_device_address image, px_device_address addresses, px_launch launch);

/* An event marks the work that is on a stream, so that another stream can follow it. */
px_cuda_event px_gpu_new_event(pexch_request *request, const px_gpu *gpu);
void px_gpu_free_event(const px_gpu *gpu, px_cuda_event event);
bool px_gpu_mark(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream,
                 px_cuda_event event);
bool px_gpu_follow(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream,
                   px_cuda_event event);

bool px_gpu_await_stream(pexch_request *request, const px_gpu *gpu, px_cuda_stream stream);
bool px_gpu_await_all(pexch_request *request, const px_gpu *gpu);

#endif
