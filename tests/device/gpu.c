#include "gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

px_cuda_client cuda;
test_driver driver;

void gpu_start(void)
{
    if (cuda.library)
        return;
    ASSERT(px_cuda_client_load(&cuda), "%s", dlerror());
#define FIND(name, ...) *(void **)&driver.name = dlsym(cuda.library, #name);
    TEST_CUDA_CALLS(FIND)
    *(void **)&driver.read_counts = dlsym(cuda.library, "double_read_counts");
    *(void **)&driver.plant_failure = dlsym(cuda.library, "double_fail");
    *(void **)&driver.has_failed = dlsym(cuda.library, "double_has_failed");
    *(void **)&driver.backing = dlsym(cuda.library, "double_backing");
    ASSERT(gpu_is_stand_in() == !getenv("TEST_REAL_DEVICE"), "the wrong driver was loaded");
    px_cuda_context context;
    ASSERT_CUDA(cuda.cuInit(0));
    ASSERT_CUDA(cuda.cuDevicePrimaryCtxRetain(&context, 0));
    ASSERT_CUDA(cuda.cuCtxPushCurrent_v2(context));
}

double_counts gpu_counts(void)
{
    double_counts counts;
    driver.read_counts(&counts);
    return counts;
}

void *gpu_alloc(gpu_place place, size_t bytes)
{
    enum { CU_MEM_ATTACH_GLOBAL = 1 };
    px_device_address address = 0;
    if (bytes > 0 && place == ON_HOST)
        return test_alloc(bytes, 1);
    if (bytes > 0)
        ASSERT_CUDA(place == ON_DEVICE ? cuda.cuMemAlloc_v2(&address, bytes)
                    : place == IN_MANAGED
                        ? driver.cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                        : driver.cuMemAllocAsync(&address, bytes, NULL));
    if (place == IN_POOL)
        ASSERT_CUDA(cuda.cuStreamSynchronize(NULL));
    return (void *)(uintptr_t)address;
}

void gpu_free(gpu_place place, void *data)
{
    if (place == ON_HOST)
        free(data);
    else if (data)
        ASSERT_CUDA(cuda.cuMemFree_v2((uintptr_t)data));
}

void gpu_write(gpu_place place, void *to, const void *from, size_t bytes)
{
    if (bytes > 0 && place == ON_HOST) {
        memcpy(to, from, bytes);
    } else if (bytes > 0) {
        ASSERT_CUDA(cuda.cuMemcpyHtoD_v2((uintptr_t)to, from, bytes));
        ASSERT_CUDA(cuda.cuStreamSynchronize(NULL));
    }
}

void gpu_read(gpu_place place, void *to, const void *from, size_t bytes)
{
    /* A copy on the default stream would hide work that pexch has left unfinished there. */
    if (bytes > 0 && place == ON_HOST) {
        memcpy(to, from, bytes);
    } else if (bytes > 0) {
        px_cuda_stream apart = gpu_stream();
        ASSERT_CUDA(cuda.cuMemcpyDtoHAsync_v2(to, (uintptr_t)from, bytes, apart));
        ASSERT_CUDA(cuda.cuStreamSynchronize(apart));
        ASSERT_CUDA(cuda.cuStreamDestroy_v2(apart));
    }
}

px_cuda_stream gpu_stream(void)
{
    px_cuda_stream stream;
    ASSERT_CUDA(cuda.cuStreamCreate(&stream, PX_CU_STREAM_NON_BLOCKING));
    return stream;
}
