#include "suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

const char copy_words[] = "mad.wide.u32 %d0, %i, 4, %from; mad.wide.u32 %d1, %i, 4, %to;"
                          "ld.global.u32 %r0, [%d0]; st.global.u32 [%d1], %r0;";

CUcontext start(void)
{
    CUcontext context;
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxPushCurrent_v2(context));
    return context;
}

CUresult try_kernel(const char *body, CUmodule *module)
{
    static const char opening[] =
        ".version 6.0\n.target sm_60\n.address_size 64\n"
        ".visible .entry k(.param .u64 to, .param .u64 from) {\n"
        ".reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %i, %r<8>; .reg .b64 %to, %from, %d<8>;\n"
        "ld.param.u64 %to, [to]; ld.param.u64 %from, [from];\n"
        "mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x;\n"
        "mad.lo.u32 %i, %r0, %r1, %r2;\n";
    char text[4096];
    ck_assert_int_lt(snprintf(text, sizeof text, "%s%s\nret;\n}\n", opening, body), sizeof text);
    return cuModuleLoadData(module, text);
}

CUfunction kernel(const char *body)
{
    CUmodule module;
    CUfunction function;
    OK(try_kernel(body, &module));
    OK(cuModuleGetFunction(&function, module, "k"));
    return function;
}

CUresult try_launch(CUfunction function, unsigned threads, CUstream stream, CUdeviceptr to,
                    CUdeviceptr from)
{
    const unsigned block = threads % 64 == 0 ? 64 : threads;
    return cuLaunchKernel(function, threads / block, 1, 1, block, 1, 1, 0, stream,
                          (void *[]){&to, &from}, NULL);
}

CUdeviceptr on_device(const void *data, size_t bytes)
{
    CUdeviceptr address;
    OK(cuMemAlloc_v2(&address, bytes));
    if (data) {
        OK(cuMemcpyHtoD_v2(address, data, bytes));
        OK(cuStreamSynchronize(NULL));
    }
    return address;
}

CUstream new_stream(unsigned flags)
{
    CUstream stream;
    OK(cuStreamCreate(&stream, flags));
    return stream;
}

char *host_pages(size_t bytes)
{
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(pages != MAP_FAILED);
    return pages;
}

int main(void)
{
    Suite *suite = suite_create("the stand-in");
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 60);
    add_faults(tests);
    add_rules(tests);
    add_kernels(tests);
    add_arithmetic(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    const bool has_passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
