/* The errors and answers that the driver documents, and the calls of double.h. */
#include "suite.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define GIB ((size_t)1 << 30)

static double_counts counted(void)
{
    double_counts counts;
    double_read_counts(&counts);
    return counts;
}

static uint64_t attribute(CUpointer_attribute which, CUdeviceptr address)
{
    uint64_t value = 0;
    OK(cuPointerGetAttributes(1, &which, (void *[]){&value}, address));
    return value;
}

START_TEST(calls_need_a_driver_and_a_context)
{
    CUdeviceptr address;
    char name[64];
    int count;
    GIVES(cuDeviceGetCount(&count), CUDA_ERROR_NOT_INITIALIZED);
    GIVES(cuMemAlloc_v2(&address, 8), CUDA_ERROR_NOT_INITIALIZED);
    OK(cuInit(0));
    GIVES(cuMemAlloc_v2(&address, 8), CUDA_ERROR_INVALID_CONTEXT);
    GIVES(cuCtxPopCurrent_v2(NULL), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuDeviceGetCount(&count));
    OK(cuDeviceGetName(name, sizeof name, count - 1));
    ck_assert_ptr_nonnull(strstr(name, "stand-in"));
    GIVES(cuDeviceGetName(name, sizeof name, count), CUDA_ERROR_INVALID_DEVICE);
}
END_TEST

static void *work_in(void *context)
{
    GIVES(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT);
    OK(cuCtxSetCurrent(context));
    CUfunction copy = kernel(copy_words);
    for (uint32_t sent = 0, received; sent < 100; sent++) {
        const CUdeviceptr from = on_device(&sent, sizeof sent), to = on_device(NULL, sizeof sent);
        launch(copy, 1, CU_STREAM_PER_THREAD, to, from);
        OK(cuMemcpyDtoH_v2(&received, to, sizeof sent));
        ck_assert_uint_eq(received, sent);
        OK(cuMemFree_v2(from));
        OK(cuMemFree_v2(to));
    }
    return NULL;
}

START_TEST(each_thread_has_its_own_stack)
{
    CUcontext context = start();
    pthread_t threads[4];
    for (int i = 0; i < COUNT(threads); i++)
        ck_assert(pthread_create(&threads[i], NULL, work_in, context) == 0);
    for (int i = 0; i < COUNT(threads); i++)
        ck_assert(pthread_join(threads[i], NULL) == 0);
}
END_TEST

START_TEST(handles_belong_to_their_context)
{
    CUcontext other;
    start();
    CUfunction function = kernel("");
    CUstream stream = new_stream(0);
    OK(cuCtxCreate_v2(&other, 0, 1));
    GIVES(try_launch(function, 1, NULL, 0, 0), CUDA_ERROR_INVALID_HANDLE);
    GIVES(try_launch(kernel(""), 1, stream, 0, 0), CUDA_ERROR_INVALID_HANDLE);
    OK(cuCtxDestroy_v2(other));
    launch(function, 1, stream, 0, 0);
    GIVES(try_launch(function, 1025, stream, 0, 0), CUDA_ERROR_INVALID_VALUE);
}
END_TEST

START_TEST(the_end_of_a_context_frees_all_but_pooled_memory)
{
    CUcontext context = start(), again;
    CUdeviceptr pooled;
    char *host = host_pages(1);
    const CUdeviceptr address = on_device(NULL, 8);
    const uint64_t id = attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, address);
    OK(cuMemAllocAsync(&pooled, 8, new_stream(0)));
    OK(cuMemHostRegister_v2(host, 1, 0));
    kernel("");
    ck_assert_uint_eq(counted().live, 5);

    OK(_i ? cuDevicePrimaryCtxReset_v2(0) : cuDevicePrimaryCtxRelease_v2(0));
    ck_assert_uint_eq(counted().live, 1);
    ck_assert_uint_eq(attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, address), 0);
    GIVES(cuMemFree_v2(pooled), CUDA_ERROR_CONTEXT_IS_DESTROYED);
    OK(cuDevicePrimaryCtxRetain(&again, 0));
    ck_assert_ptr_eq(again, context);
    GIVES(cuMemHostUnregister(host), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    ck_assert_uint_gt(attribute(CU_POINTER_ATTRIBUTE_BUFFER_ID, on_device(NULL, 8)), id);
    OK(cuMemFree_v2(pooled));
}
END_TEST

START_TEST(registrations_may_not_share_a_page)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *host = host_pages(2 * page);
    CUdeviceptr address;
    start();
    OK(cuMemHostRegister_v2(host + 8, 8, CU_MEMHOSTREGISTER_DEVICEMAP));
    GIVES(cuMemHostRegister_v2(host + page - 1, 2, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    OK(cuMemHostRegister_v2(host + page, 2, 0));
    GIVES(cuMemHostGetDevicePointer_v2(&address, host + page, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemHostGetDevicePointer_v2(&address, host + 9, 0));
    ck_assert_uint_ne(address, (uintptr_t)host + 9);
    GIVES(cuMemcpyHtoD_v2(on_device(NULL, 9), host + 8, 9), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemHostUnregister(host + 9), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemHostUnregister(host + 8));
}
END_TEST

START_TEST(pointers_are_described_without_a_context)
{
    CUcontext context;
    CUdeviceptr managed, pooled;
    void *pinned;
    unsigned type;
    OK(cuInit(0));
    OK(cuCtxCreate_v2(&context, 0, 1));
    const CUdeviceptr plain = on_device(NULL, 100), pageable = (uintptr_t)&type;
    OK(cuMemAllocManaged(&managed, 8, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocAsync(&pooled, 8, NULL));
    OK(cuMemHostAlloc(&pinned, 8, 0));
    OK(cuCtxPopCurrent_v2(NULL));

    ck_assert_uint_eq(attribute(CU_POINTER_ATTRIBUTE_CONTEXT, plain), (uintptr_t)context);
    ck_assert_uint_eq(attribute(CU_POINTER_ATTRIBUTE_CONTEXT, pooled), 0);
    ck_assert_uint_eq(attribute(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pooled), 1);
    ck_assert_uint_eq(attribute(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, plain + 99), plain);
    ck_assert_uint_eq(attribute(CU_POINTER_ATTRIBUTE_RANGE_SIZE, plain + 99), 100);
    ck_assert(attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, managed));
    ck_assert(!attribute(CU_POINTER_ATTRIBUTE_IS_MANAGED, plain));
    const CUpointer_attribute which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    ck_assert_uint_eq(attribute(which, plain), CU_MEMORYTYPE_DEVICE);
    ck_assert_uint_eq(attribute(which, (uintptr_t)pinned), CU_MEMORYTYPE_HOST);
    ck_assert_uint_eq(attribute(which, pageable), 0);
    GIVES(cuPointerGetAttribute(&type, which, pageable), CUDA_ERROR_INVALID_VALUE);
    ck_assert_ptr_null(double_backing(pinned, 8));
    ck_assert_ptr_null(double_backing(&type, 1));
}
END_TEST

START_TEST(huge_memory_is_lazy_and_holds_garbage)
{
    const uint32_t word = 7;
    uint32_t words[3];
    CUdeviceptr more;
    start();
    const CUdeviceptr huge = on_device(NULL, 40 * GIB), far = huge + 39 * GIB;
    GIVES(cuMemAlloc_v2(&more, 40 * GIB + 1), CUDA_ERROR_OUT_OF_MEMORY);
    launch(kernel(copy_words), 1, NULL, far, on_device(&word, sizeof word));
    OK(cuMemcpyDtoH_v2(words, far - 4, sizeof words));
    ck_assert(words[0] != 0 && words[1] == word && words[2] != 0);
    GIVES(cuMemcpyDtoH_v2(words, huge + 40 * GIB - 1, 2), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemFree_v2(far), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemFree_v2(huge));
    OK(cuMemAlloc_v2(&more, 40 * GIB + 1));
}
END_TEST

START_TEST(a_planted_error_comes_once)
{
    CUdeviceptr address;
    CUdevice device;
    start();
    double_fail("cuMemAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemAlloc_v2(&address, 8));
    OK(cuMemAllocAsync(&address, 8, NULL));
    GIVES(cuMemAlloc_v2(&address, 8), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemAlloc_v2(&address, 8));
    ck_assert(double_has_failed());

    double_fail(NULL, 0, CUDA_ERROR_LAUNCH_FAILED);
    OK(cuCtxGetDevice(&device));
    OK(cuMemFree_v2(address));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_FAILED);

    double_fail(NULL, 0, CUDA_ERROR_LAUNCH_FAILED);
    ck_assert(!double_has_failed());
    OK(cuCtxSynchronize());
}
END_TEST

START_TEST(work_is_counted)
{
    static const uint32_t zeros[64];
    start();
    const CUdeviceptr from = on_device(zeros, sizeof zeros), to = on_device(NULL, 512);
    launch(kernel(copy_words), 64, NULL, to, from);
    launch(kernel("ld.u32 %r0, [%from]; mad.wide.u32 %d0, %i, 8, %to; st.u32 [%d0], %r0;"), 64,
           NULL, to, from);
    launch(kernel("mad.wide.u32 %d0, %i, 8, %to; ld.u32 %r0, [%d0];"), 5, NULL, to, from);
    OK(cuMemFree_v2(from));
    const double_counts counts = counted();
    ck_assert(counts.launches == 3 && counts.synchronizations == 1 && counts.copies == 1);
    ck_assert(counts.allocations == 5 && counts.live == 4);
    ck_assert(counts.stores == 4 * 31 && counts.scattered_stores == 2 * 31);
    ck_assert(counts.loads == 4 * 31 + 4 && counts.scattered_loads == 4);
}
END_TEST

void add_rules(TCase *tests)
{
    tcase_add_test(tests, calls_need_a_driver_and_a_context);
    tcase_add_test(tests, each_thread_has_its_own_stack);
    tcase_add_test(tests, handles_belong_to_their_context);
    tcase_add_loop_test(tests, the_end_of_a_context_frees_all_but_pooled_memory, 0, 2);
    tcase_add_test(tests, registrations_may_not_share_a_page);
    tcase_add_test(tests, pointers_are_described_without_a_context);
    tcase_add_test(tests, huge_memory_is_lazy_and_holds_garbage);
    tcase_add_test(tests, a_planted_error_comes_once);
    tcase_add_test(tests, work_is_counted);
}
