/* The part of CUDA's driver API that pexch calls, so that building needs no toolkit. A test
 * compares it with cuda.h. */
#ifndef PX_DEVICE_CUDA_H
#define PX_DEVICE_CUDA_H

#include <stddef.h>

#define PX_CUDA_LIBRARY "libcuda.so.1"

typedef unsigned px_cuda_result; /* 0 is success */
typedef unsigned long long px_device_address;
typedef struct CUctx_st *px_cuda_context;
typedef struct CUmod_st *px_cuda_module;
typedef struct CUfunc_st *px_cuda_function;
typedef struct CUstream_st *px_cuda_stream;
typedef struct CUevent_st *px_cuda_event;

/* Each is cuda.h's constant of that name, without the prefix. */
#define PX_CUDA_CONSTANTS(CONSTANT)                                                                \
    CONSTANT(CUDA_ERROR_INVALID_VALUE, 1)                                                          \
    CONSTANT(CUDA_ERROR_OUT_OF_MEMORY, 2)                                                          \
    CONSTANT(CUDA_ERROR_NOT_INITIALIZED, 3)                                                        \
    CONSTANT(CU_EVENT_DISABLE_TIMING, 2)                                                           \
    CONSTANT(CU_MEMORYTYPE_DEVICE, 2)                                                              \
    CONSTANT(CU_MEMHOSTREGISTER_DEVICEMAP, 2)                                                      \
    CONSTANT(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                                                      \
    CONSTANT(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                                  \
    CONSTANT(CU_POINTER_ATTRIBUTE_BUFFER_ID, 7)                                                    \
    CONSTANT(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)                                                   \
    CONSTANT(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                               \
    CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                            \
    CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)

#define PX_CUDA_DEFINE(name, value) PX_##name = (value),
enum { PX_CUDA_CONSTANTS(PX_CUDA_DEFINE) };

#define PX_CUDA_CALLS(CALL)                                                                        \
    CALL(cuInit, unsigned)                                                                         \
    CALL(cuGetErrorName, px_cuda_result, const char **)                                            \
    CALL(cuPointerGetAttributes, unsigned, unsigned *, void **, px_device_address)                 \
    CALL(cuCtxGetCurrent, px_cuda_context *)                                                       \
    CALL(cuCtxGetDevice, int *)                                                                    \
    CALL(cuCtxPushCurrent_v2, px_cuda_context)                                                     \
    CALL(cuCtxPopCurrent_v2, px_cuda_context *)                                                    \
    CALL(cuCtxSynchronize, void)                                                                   \
    CALL(cuStreamSynchronize, px_cuda_stream)                                                      \
    CALL(cuStreamWaitEvent, px_cuda_stream, px_cuda_event, unsigned)                               \
    CALL(cuEventCreate, px_cuda_event *, unsigned)                                                 \
    CALL(cuEventRecord, px_cuda_event, px_cuda_stream)                                             \
    CALL(cuEventDestroy_v2, px_cuda_event)                                                         \
    CALL(cuModuleLoadData, px_cuda_module *, const void *)                                         \
    CALL(cuModuleGetFunction, px_cuda_function *, px_cuda_module, const char *)                    \
    CALL(cuModuleUnload, px_cuda_module)                                                           \
    CALL(cuMemAlloc_v2, px_device_address *, size_t)                                               \
    CALL(cuMemFree_v2, px_device_address)                                                          \
    CALL(cuMemcpyHtoD_v2, px_device_address, const void *, size_t)                                 \
    CALL(cuMemHostRegister_v2, void *, size_t, unsigned)                                           \
    CALL(cuMemHostGetDevicePointer_v2, px_device_address *, void *, unsigned)                      \
    CALL(cuMemHostUnregister, void *)                                                              \
    CALL(cuLaunchKernel, px_cuda_function, unsigned, unsigned, unsigned, unsigned, unsigned,       \
         unsigned, unsigned, px_cuda_stream, void **, void **)

/* Makes a list of calls the members of a struct. */
#define PX_CUDA_MEMBER(name, ...) px_cuda_result (*name)(__VA_ARGS__); /* NOLINT(*parentheses) */

#endif
