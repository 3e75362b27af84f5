/* The device as the tests use it: the stand-in or a real one. */
#ifndef TEST_DEVICE_GPU_H
#define TEST_DEVICE_GPU_H

#include "double/double.h"
#include "support/support.h"
#include "tools/common/cuda_client.h"

#define TEST_CUDA_CALLS(CALL)                                                                      \
    CALL(cuCtxCreate_v2, px_cuda_context *, unsigned, int)                                         \
    CALL(cuCtxDestroy_v2, px_cuda_context)                                                         \
    CALL(cuDevicePrimaryCtxReset_v2, int)                                                          \
    CALL(cuMemAllocManaged, px_device_address *, size_t, unsigned)                                 \
    CALL(cuMemAllocAsync, px_device_address *, size_t, px_cuda_stream)

typedef struct test_driver {
    TEST_CUDA_CALLS(PX_CUDA_MEMBER)
    /* These are NULL on a real driver. */
    __typeof__(double_read_counts) *read_counts;
    __typeof__(double_fail) *plant_failure;
    __typeof__(double_has_failed) *has_failed;
    __typeof__(double_backing) *backing;
} test_driver;

extern px_cuda_client cuda;
extern test_driver driver;

#define ASSERT_CUDA(call) ASSERT((call) == 0, "%s failed", #call)

/* Loads the driver, and makes the first device's primary context current. */
void gpu_start(void);

static inline bool gpu_is_stand_in(void)
{
    return driver.read_counts != NULL;
}

double_counts gpu_counts(void);

typedef enum gpu_place { ON_HOST, ON_DEVICE, IN_MANAGED, IN_POOL } gpu_place;

/* Exactly that many bytes, so that the stand-in sees any overrun. NULL for none. */
void *gpu_alloc(gpu_place place, size_t bytes);
void gpu_free(gpu_place place, void *data);

/* Both have finished when they return. gpu_read waits for no other work. */
void gpu_write(gpu_place place, void *to, const void *from, size_t bytes);
void gpu_read(gpu_place place, void *to, const void *from, size_t bytes);

/* One that does not wait for the default stream. */
px_cuda_stream gpu_stream(void);

#endif
