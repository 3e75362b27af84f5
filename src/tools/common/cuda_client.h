/* The CUDA driver as a program with device arrays uses it, for the benchmark and the tests. */
#ifndef PX_TOOLS_COMMON_CUDA_CLIENT_H
#define PX_TOOLS_COMMON_CUDA_CLIENT_H

#include "device/cuda.h"

#include <stdbool.h>

#define PX_CUDA_CLIENT_CALLS(CALL)                                                                 \
    PX_CUDA_CALLS(CALL)                                                                            \
    CALL(cuDeviceGetCount, int *)                                                                  \
    CALL(cuDeviceGetName, char *, int, int)                                                        \
    CALL(cuDevicePrimaryCtxRetain, px_cuda_context *, int)                                         \
    CALL(cuDevicePrimaryCtxRelease_v2, int)                                                        \
    CALL(cuStreamCreate, px_cuda_stream *, unsigned)                                               \
    CALL(cuStreamDestroy_v2, px_cuda_stream)                                                       \
    CALL(cuMemAllocHost_v2, void **, size_t)                                                       \
    CALL(cuMemFreeHost, void *)                                                                    \
    CALL(cuMemcpyDtoH_v2, void *, px_device_address, size_t)                                       \
    CALL(cuMemcpyDtoHAsync_v2, void *, px_device_address, size_t, px_cuda_stream)                  \
    CALL(cuMemcpyHtoDAsync_v2, px_device_address, const void *, size_t, px_cuda_stream)

#define PX_CUDA_CLIENT_CONSTANTS(CONSTANT) CONSTANT(CU_STREAM_NON_BLOCKING, 1)
enum { PX_CUDA_CLIENT_CONSTANTS(PX_CUDA_DEFINE) };

typedef struct px_cuda_client {
    void *library;
    PX_CUDA_CLIENT_CALLS(PX_CUDA_MEMBER)
} px_cuda_client;

/* If false, dlerror says why. */
bool px_cuda_client_load(px_cuda_client *cuda);

#endif
