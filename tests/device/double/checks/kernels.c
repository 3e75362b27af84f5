/* Whole kernels: branches, the grid, parameters and local memory. */
#include "suite.h"

#include <fenv.h>

static uint32_t collatz_steps(uint32_t n)
{
    uint32_t steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

START_TEST(lanes_part_and_meet_again)
{
    uint32_t steps[100] = {0};
    start();
    const CUdeviceptr to = on_device(steps, sizeof steps);
    launch(kernel("      setp.eq.u32 %p0, %i, 0; @%p0 ret;"
                  "      mov.u32 %r0, %i; mov.u32 %r1, 0; bra.uni TEST;"
                  "DONE: mad.wide.u32 %d0, %i, 4, %to; st.u32 [%d0], %r1; ret;"
                  "STEP: and.b32 %r2, %r0, 1; setp.eq.b32 %p1, %r2, 1; @%p1 bra ODD;"
                  "      shr.u32 %r0, %r0, 1; bra.uni NEXT;"
                  "ODD:  mad.lo.u32 %r0, %r0, 3, 1;"
                  "NEXT: add.u32 %r1, %r1, 1;"
                  "TEST: setp.eq.u32 %p0, %r0, 1; @!%p0 bra STEP; bra.uni DONE;"),
           COUNT(steps), NULL, to, 0);
    OK(cuMemcpyDtoH_v2(steps, to, sizeof steps));
    for (uint32_t n = 0; n < COUNT(steps); n++)
        ck_assert_uint_eq(steps[n], n ? collatz_steps(n) : 0);
}
END_TEST

START_TEST(every_thread_of_a_grid_runs_once)
{
    enum { THREADS = 2 * 3 * 4 * 5 * 3 * 7 };
    static uint32_t numbers[THREADS];
    start();
    CUdeviceptr to = on_device(NULL, sizeof numbers);
    CUfunction number =
        kernel(".reg .b32 %n, %a, %b; mov.u32 %n, %ctaid.z;"
               "mov.u32 %a, %nctaid.y; mov.u32 %b, %ctaid.y; mad.lo.u32 %n, %n, %a, %b;"
               "mov.u32 %a, %nctaid.x; mov.u32 %b, %ctaid.x; mad.lo.u32 %n, %n, %a, %b;"
               "mov.u32 %a, %ntid.z; mov.u32 %b, %tid.z; mad.lo.u32 %n, %n, %a, %b;"
               "mov.u32 %a, %ntid.y; mov.u32 %b, %tid.y; mad.lo.u32 %n, %n, %a, %b;"
               "mov.u32 %a, %ntid.x; mov.u32 %b, %tid.x; mad.lo.u32 %n, %n, %a, %b;"
               "mov.u32 %a, %nctaid.z; add.u32 %a, %a, %n;"
               "mad.wide.u32 %d0, %n, 4, %to; st.u32 [%d0], %a;");
    OK(cuLaunchKernel(number, 2, 3, 4, 5, 3, 7, 0, NULL, (void *[]){&to, &to}, NULL));
    OK(cuMemcpyDtoH_v2(numbers, to, sizeof numbers));
    int wrong = 0;
    for (uint32_t n = 0; n < THREADS; n++)
        wrong += numbers[n] != n + 4;
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(parameters_are_laid_out_and_taken_at_the_launch)
{
    static const char text[] =
        ".version 6.0\n.target sm_60\n.address_size 64\n"
        ".visible .entry first() { trap; } // a comment\n"
        ".visible .entry second(.param .u8 small, .param .align 8 .b8 pair[16]) {\n"
        "  .local .align 8 .b8 depot[8]; .reg .b32 %r<4>; .reg .b64 %d<3>;\n"
        "  ld.param.s8 %r0, [small]; ld.param.u64 %d0, [pair];\n"
        "  mov.b64 %d1, pair; ld.param.v2.u32 {%r1, %r2}, [%d1+8];\n"
        "  mov.u64 %d2, depot; st.local.u32 [%d2+4], %r2;\n"
        "  cvta.local.u64 %d2, %d2; ld.u32 %r3, [%d2+4];\n"
        "  st.global.v4.u32 [%d0], {%r0, %r1, %r2, %r3}; ret;\n"
        "}\n";
    int32_t got[4];
    CUmodule module;
    CUfunction second;
    start();
    int8_t small = -5;
    struct {
        CUdeviceptr to;
        int32_t a, b;
    } pair = {on_device(NULL, sizeof got), 11, 12};
    OK(cuModuleLoadData(&module, text));
    GIVES(cuModuleGetFunction(&second, module, "third"), CUDA_ERROR_NOT_FOUND);
    OK(cuModuleGetFunction(&second, module, "second"));
    OK(cuLaunchKernel(second, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&small, &pair}, NULL));
    pair.a = 0;
    OK(cuMemcpyDtoH_v2(got, pair.to, sizeof got));
    ck_assert(got[0] == -5 && got[1] == 11 && got[2] == 12 && got[3] == 12);
}
END_TEST

START_TEST(the_hosts_rounding_does_not_reach_a_kernel)
{
    double values[2] = {1, 0x1p-60};
    start();
    const CUdeviceptr both = on_device(values, sizeof values);
    launch(kernel("ld.v2.f64 {%d0, %d1}, [%to]; add.rn.f64 %d0, %d0, %d1; st.f64 [%to], %d0;"), 1,
           NULL, both, 0);
    ck_assert(fesetround(FE_UPWARD) == 0);
    OK(cuMemcpyDtoH_v2(values, both, sizeof values));
    ck_assert(values[0] == 1 && fegetround() == FE_UPWARD);
}
END_TEST

void add_kernels(TCase *tests)
{
    tcase_add_test(tests, lanes_part_and_meet_again);
    tcase_add_test(tests, every_thread_of_a_grid_runs_once);
    tcase_add_test(tests, parameters_are_laid_out_and_taken_at_the_launch);
    tcase_add_test(tests, the_hosts_rounding_does_not_reach_a_kernel);
}
