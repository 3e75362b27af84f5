/* Each scene runs twice, in a child: as a correct program, which must pass in silence, and with one
 * mistake planted, which must end it with the expected words. */
#include "suite.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS = 128, BYTES = 4 * WORDS };

static uint32_t data[WORDS];
static CUdeviceptr source, target;
static CUfunction copy;

static void set_up(void)
{
    for (uint32_t i = 0; i < WORDS; i++)
        data[i] = 1000 + i;
    start();
    source = on_device(data, BYTES);
    target = on_device(NULL, BYTES);
    copy = kernel(copy_words);
}

static _Noreturn void die(const char *words)
{
    _Exit(write(STDERR_FILENO, words, strlen(words)) < 0 ? 2 : 1);
}

static void expect_data(const void *host)
{
    if (memcmp(host, data, BYTES) != 0)
        die("wrong data");
}

static void expect_data_in_target(void)
{
    uint32_t host[WORDS];
    OK(cuMemcpyDtoH_v2(host, target, BYTES));
    expect_data(host);
}

static void *pinned(void)
{
    void *host;
    OK(cuMemAllocHost_v2(&host, BYTES));
    return host;
}

static CUdeviceptr registered(void *host)
{
    CUdeviceptr address;
    OK(cuMemHostRegister_v2(host, BYTES, CU_MEMHOSTREGISTER_DEVICEMAP));
    OK(cuMemHostGetDevicePointer_v2(&address, host, 0));
    return address;
}

static void run(const char *body, unsigned threads)
{
    launch(kernel(body), threads, NULL, target, source);
}

/* ---- Order ---- */

static void missing_synchronization(bool planted)
{
    void *host = pinned();
    launch(copy, WORDS, NULL, (uintptr_t)host, source);
    if (!planted)
        OK(cuStreamSynchronize(NULL));
    expect_data(host);
}

static void legacy_after_non_blocking(bool planted)
{
    launch(copy, WORDS, new_stream(planted ? CU_STREAM_NON_BLOCKING : 0), target, source);
    expect_data_in_target();
}

static void non_blocking_after_upload(bool planted)
{
    CUstream stream = new_stream(planted ? CU_STREAM_NON_BLOCKING : 0);
    const CUdeviceptr uploaded = on_device(NULL, BYTES);
    OK(cuMemcpyHtoD_v2(uploaded, data, BYTES));
    launch(copy, WORDS, stream, target, uploaded);
    OK(cuCtxSynchronize());
    expect_data_in_target();
}

static void per_thread_beside_blocking(bool planted)
{
    const CUdeviceptr middle = on_device(NULL, BYTES);
    launch(copy, WORDS, planted ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY, middle, source);
    launch(copy, WORDS, new_stream(0), target, middle);
    expect_data_in_target();
}

static void missing_event(bool planted)
{
    CUstream first = new_stream(0), second = new_stream(0);
    const CUdeviceptr middle = on_device(NULL, BYTES);
    CUevent event;
    OK(cuEventCreate(&event, 0));
    launch(copy, WORDS, first, middle, source);
    OK(cuEventRecord(event, first));
    if (!planted)
        OK(cuStreamWaitEvent(second, event, 0));
    launch(copy, WORDS, second, target, middle);
    expect_data_in_target();
}

static void source_reused_early(bool planted)
{
    void *host = memcpy(pinned(), data, BYTES);
    OK(planted ? cuMemcpyHtoDAsync_v2(target, host, BYTES, NULL)
               : cuMemcpyHtoD_v2(target, host, BYTES));
    memset(host, 0, BYTES);
    expect_data_in_target();
}

static void sent_before_device_copy(bool planted)
{
    OK(cuMemcpyDtoD_v2(target, source, BYTES));
    if (!planted)
        while (cuStreamQuery(NULL) == CUDA_ERROR_NOT_READY)
            continue;
    expect_data(double_backing((void *)(uintptr_t)target, BYTES));
}

/* ---- Addresses ---- */

static void on_segmentation_fault(int number)
{
    (void)number;
    _Exit(write(STDERR_FILENO, "SIGSEGV", 7) < 0 ? 2 : 1);
}

static void host_read(bool planted)
{
    CUdeviceptr address = target;
    if (!planted)
        OK(cuMemAllocManaged(&address, BYTES, CU_MEM_ATTACH_GLOBAL));
    launch(copy, WORDS, NULL, address, source);
    OK(cuCtxSynchronize());
    ck_assert(signal(SIGSEGV, on_segmentation_fault) != SIG_ERR);
    expect_data((void *)(uintptr_t)address);
}

static void store_overrun(bool planted)
{
    launch(copy, WORDS, NULL, on_device(NULL, planted ? BYTES - 1 : BYTES), source);
}

static void load_overrun(bool planted)
{
    run(planted ? "ld.u8 %h0, [%from+512];" : "ld.u8 %h0, [%from+511];", 1);
}

static void underrun(bool planted)
{
    run(planted ? "ld.u8 %h0, [%from+-1];" : "ld.u8 %h0, [%from];", 32);
}

static void misaligned_word(bool planted)
{
    launch(copy, 4, NULL, target + (planted ? 2 : 4), source);
}

static void misaligned_vector(bool planted)
{
    launch(kernel("ld.global.v2.u64 {%d0, %d1}, [%from];"), 1, NULL, 0,
           source + (planted ? 8 : 16));
}

static void unpinned_buffer(bool planted)
{
    char *host = host_pages(BYTES);
    launch(copy, WORDS, NULL, planted ? (uintptr_t)host : registered(host), source);
    OK(cuCtxSynchronize());
    expect_data(host);
}

static void host_pointer_of_registered(bool planted)
{
    char *host = host_pages(BYTES);
    const CUdeviceptr address = registered(host);
    launch(copy, WORDS, NULL, planted ? (uintptr_t)host : address, source);
}

static void memory_of_another_context(bool planted)
{
    CUcontext other;
    OK(cuCtxCreate_v2(&other, 0, 0));
    const CUdeviceptr own = on_device(data, BYTES);
    launch(kernel(copy_words), WORDS, NULL, own, planted ? source : own);
}

/* ---- Threads ---- */

static void two_writers(bool planted)
{
    /* Neighbours share a word but no byte, unless the last thread wraps round to the first. */
    run(planted ? "rem.u32 %r0, %i, 127; mad.wide.u32 %d0, %r0, 1, %to; st.u8 [%d0], 1;"
                : "rem.u32 %r0, %i, 128; mad.wide.u32 %d0, %r0, 1, %to; st.u8 [%d0], 1;",
        128);
}

static void byte_inside_a_word(bool planted)
{
    run(planted ? "setp.eq.u32 %p0, %i, 0; @%p0 st.u64 [%to], 1; @!%p0 st.u8 [%to+7], 1;"
                : "setp.eq.u32 %p0, %i, 0; @%p0 st.u64 [%to], 1; @!%p0 st.u8 [%to+8], 1;",
        2);
}

static void write_after_read(bool planted)
{
    launch(copy, 2, NULL, planted ? source + 4 : source, source);
}

static void read_after_write(bool planted)
{
    run(planted ? "setp.eq.u32 %p0, %i, 127; @%p0 st.u32 [%to], 1; ld.u32 %r0, [%to];"
                : "setp.eq.u32 %p0, %i, 127; @%p0 st.u32 [%to], 1; @%p0 ld.u32 %r0, [%to];",
        128);
}

static void write_after_uniform_read(bool planted)
{
    run(planted ? "ld.u32 %r0, [%to]; setp.eq.u32 %p0, %i, 0; @%p0 st.u32 [%to], 1;"
                : "ld.u32 %r0, [%to]; setp.eq.u32 %p0, %i, 0; @%p0 st.u32 [%to+4], 1;",
        32);
}

/* The records of the first warp must outlive the growth of their table. */
static void distant_writers(bool planted)
{
    target = on_device(NULL, 4096 * 256);
    run(planted ? "rem.u32 %r0, %i, 4095; mad.wide.u32 %d0, %r0, 256, %to; st.u32 [%d0], 1;"
                : "rem.u32 %r0, %i, 4096; mad.wide.u32 %d0, %r0, 256, %to; st.u32 [%d0], 1;",
        4096);
}

static void stale_cache(bool planted)
{
    run(planted ? "st.u32 [%to], 1; ld.global.nc.u32 %r0, [%to];"
                : "st.u32 [%to], 1; ld.global.u32 %r0, [%to];",
        1);
}

/* ---- Code ---- */

static void changed_opcode(bool planted)
{
    char body[128];
    (void)snprintf(body, sizeof body,
                   "%s.u32 %%r0, %%i, 1000; mad.wide.u32 %%d0, %%i, 4, %%to; st.u32 [%%d0], %%r0;",
                   planted ? "sub" : "add");
    run(body, WORDS);
    expect_data_in_target();
}

static void load_or_end(const char *body)
{
    CUmodule module;
    if (try_kernel(body, &module) == CUDA_ERROR_INVALID_PTX)
        _Exit(EXIT_FAILURE);
}

static void unknown_opcode(bool planted)
{
    load_or_end(planted ? "atom.global.add.u32 %r0, [%to], 1;" : "add.u32 %r0, %r0, 1;");
}

static void unknown_modifier(bool planted)
{
    load_or_end(planted ? "add.rz.f32 %r0, %r0, %r0;" : "add.rn.f32 %r0, %r0, %r0;");
}

static void unknown_register(bool planted)
{
    load_or_end(planted ? "mov.u32 %r0, %r8;" : "mov.u32 %r0, %r7;");
}

static void division_by_zero(bool planted)
{
    run(planted ? "div.u32 %r0, 7, %i;" : "setp.ne.u32 %p0, %i, 0; @%p0 div.u32 %r0, 7, %i;", 32);
}

/* ---- Lifetimes ---- */

static void destroyed_context(bool planted)
{
    CUcontext context;
    OK(cuCtxCreate_v2(&context, 0, 0));
    OK(planted ? cuCtxDestroy_v2(context) : cuCtxPopCurrent_v2(NULL));
    OK(cuCtxPushCurrent_v2(context));
}

static void destroyed_stream(bool planted)
{
    CUstream stream = new_stream(0);
    launch(copy, WORDS, stream, target, source);
    OK(cuStreamDestroy_v2(stream));
    if (planted)
        OK(cuStreamSynchronize(stream));
    expect_data_in_target();
}

static void kernel_after_reset(bool planted)
{
    CUcontext context;
    OK(cuDevicePrimaryCtxReset_v2(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    const CUdeviceptr fresh = on_device(NULL, BYTES);
    launch(planted ? copy : kernel(copy_words), WORDS, NULL, fresh, fresh);
}

static void unregistered_early(bool planted)
{
    char *host = host_pages(BYTES);
    launch(copy, WORDS, NULL, registered(host), source);
    if (!planted)
        OK(cuCtxSynchronize());
    OK(cuMemHostUnregister(host));
    /* Even if this gives the same address again. */
    registered(host);
}

static void freed_during_copy(bool planted)
{
    void *host = pinned();
    OK(cuMemcpyDtoHAsync_v2(host, source, BYTES, NULL));
    if (!planted)
        OK(cuCtxSynchronize());
    OK(cuMemFreeHost(host));
}

static void pooled_freed_early(bool planted)
{
    if (planted)
        OK(cuMemAllocAsync(&target, BYTES, NULL));
    launch(copy, WORDS, NULL, target, source);
    OK(cuMemFree_v2(target));
}

static void unloaded_early(bool planted)
{
    CUmodule module;
    OK(try_kernel(copy_words, &module));
    OK(cuModuleGetFunction(&copy, module, "k"));
    launch(copy, WORDS, NULL, target, source);
    if (!planted)
        OK(cuCtxSynchronize());
    OK(cuModuleUnload(module));
}

static const struct {
    void (*play)(bool planted);
    const char *words;
} scenes[] = {
    {missing_synchronization, "wrong data"},
    {legacy_after_non_blocking, "wrong data"},
    {non_blocking_after_upload, "wrong data"},
    {per_thread_beside_blocking, "wrong data"},
    {missing_event, "wrong data"},
    {source_reused_early, "wrong data"},
    {sent_before_device_copy, "wrong data"},
    {host_read, "SIGSEGV"},
    {store_overrun, "out of bounds"},
    {load_overrun, "out of bounds"},
    {underrun, "out of bounds"},
    {misaligned_word, "misaligned"},
    {misaligned_vector, "misaligned"},
    {unpinned_buffer, "not pinned"},
    {host_pointer_of_registered, "the host's pointer"},
    {memory_of_another_context, "not mapped in this context"},
    {two_writers, "another thread writes there too"},
    {byte_inside_a_word, "another thread writes there too"},
    {write_after_read, "another thread reads there"},
    {read_after_write, "another thread writes there"},
    {write_after_uniform_read, "another thread reads there"},
    {distant_writers, "another thread writes there too"},
    {stale_cache, "ld.global.nc"},
    {changed_opcode, "wrong data"},
    {unknown_opcode, "unknown instruction 'atom.global.add.u32'"},
    {unknown_modifier, "unknown instruction 'add.rz.f32'"},
    {unknown_register, "unknown operand '%r8'"},
    {division_by_zero, "division by zero"},
    {destroyed_context, "destroyed context"},
    {destroyed_stream, "destroyed stream"},
    {kernel_after_reset, "unloaded module"},
    {unregistered_early, "freed"},
    {freed_during_copy, "a queued copy needs memory"},
    {pooled_freed_early, "freed"},
    {unloaded_early, "a queued launch needs the module"},
};

/* Gives the child's status, and what it wrote to stderr. */
static int play(int scene, bool planted, char *output, size_t size)
{
    FILE *log = tmpfile();
    ck_assert_ptr_nonnull(log);
    const pid_t child = fork();
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        set_up();
        scenes[scene].play(planted);
        OK(cuCtxSynchronize());
        _Exit(EXIT_SUCCESS);
    }
    int status;
    ck_assert(child > 0 && waitpid(child, &status, 0) == child);
    rewind(log);
    output[fread(output, 1, size - 1, log)] = '\0';
    (void)fclose(log);
    return status;
}

START_TEST(correct_form_passes)
{
    char output[1024];
    const int status = play(_i, false, output, sizeof output);
    ck_assert_msg(status == 0 && !output[0], "status %d: %s", status, output);
}
END_TEST

START_TEST(planted_fault_is_caught)
{
    char output[1024];
    const int status = play(_i, true, output, sizeof output);
    ck_assert_msg(status != 0 && strstr(output, scenes[_i].words),
                  "status %d, and no \"%s\" in: %s", status, scenes[_i].words, output);
}
END_TEST

void add_faults(TCase *tests)
{
    tcase_add_loop_test(tests, correct_form_passes, 0, COUNT(scenes));
    tcase_add_loop_test(tests, planted_fault_is_caught, 0, COUNT(scenes));
}
