/* Instructions against C, on every triple of some awkward values. */
#include "suite.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Each is an integer, a double, and in its low half a float. */
static const uint64_t values[] = {0,
                                  1,
                                  7,
                                  31,
                                  32,
                                  64,
                                  0x80,
                                  0xfffe,
                                  UINT64_MAX,
                                  0x8000000000000000,
                                  0x7fffffffffffffff,
                                  0x0000000080000000,
                                  0x3ff0000000000001,
                                  0xbff00000bf800000,
                                  0x3ff800003f800001,
                                  0x7ff000007f800000,
                                  0xfff00000ff800000,
                                  0x0010000000800000,
                                  0x41dfffff4f000000,
                                  0x9e3779b97f4a7c15,
                                  0xc00921fbc0490fdb};

enum { N = COUNT(values), THREADS = (N * N * N + 63) / 64 * 64 };

static float f32(uint64_t bits)
{
    float x;
    memcpy(&x, &(uint32_t){(uint32_t)bits}, sizeof x);
    return x;
}

static double f64(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static uint32_t bits32(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof x);
    return isnan(x) ? INT32_MAX : bits;
}

static uint64_t bits64(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof x);
    return isnan(x) ? INT64_MAX : bits;
}

static float flush(float x)
{
    return fabsf(x) < 0x1p-126F ? x * 0 : x;
}

static uint32_t bit_field(uint32_t a, uint8_t position, uint8_t length, bool is_signed)
{
    const int last = position + length - 1;
    const uint32_t sign = is_signed && length > 0 ? a >> (last < 31 ? last : 31) & 1 : 0;
    uint32_t result = 0;
    for (int i = 0; i < 32; i++)
        result |= (i < length && position + i < 32 ? a >> (position + i) & 1 : sign) << i;
    return result;
}

#define U32(x) ((uint32_t)(x))
#define S32(x) ((int32_t)(x))
#define S64(x) ((int64_t)(x))

/* The sources a, b and c are in %d1 to %d3, and their low parts in %r1 to %r3 and %h1 to %h3. The
 * result is in %d0, %r0, %h0 or %p0, as the first column says. */
/* clang-format off */
#define CASES(X) \
    X(r, add32, "add.s32 %r0, %r1, %r2;", a + b) \
    X(d, sub64, "sub.s64 %d0, %d1, %d2;", a - b) \
    X(d, mad64, "mad.lo.s64 %d0, %d1, %d2, %d3;", a * b + c) \
    X(h, mul16, "mul.lo.s16 %h0, %h1, -3;", a * -3ULL) \
    X(d, wide_s, "mul.wide.s32 %d0, %r1, %r2;", S64(S32(a)) * S32(b)) \
    X(d, wide_u, "mad.wide.u32 %d0, %r1, %r2, %d3;", (uint64_t)U32(a) * U32(b) + c) \
    X(r, high_s32, "mul.hi.s32 %r0, %r1, %r2;", S64(S32(a)) * S32(b) >> 32) \
    X(d, high_u64, "mul.hi.u64 %d0, %d1, %d2;", (unsigned __int128)a * b >> 64) \
    X(d, high_s64, "mul.hi.s64 %d0, %d1, %d2;", (__int128)S64(a) * S64(b) >> 64) \
    X(d, div_u64, "or.b64 %d2, %d2, 1; div.u64 %d0, %d1, %d2;", a / (b | 1)) \
    X(d, div_s64, "or.b64 %d2, %d2, 1; div.s64 %d0, %d1, %d2;", (__int128)S64(a) / S64(b | 1)) \
    X(r, rem_s32, "or.b32 %r2, %r2, 1; rem.s32 %r0, %r1, %r2;", S64(S32(a)) % S32(b | 1)) \
    X(r, carry, "add.u32 %r0, %r1, %r2; rem.u32 %r0, %r0, 7;", U32(a + b) % 7) \
    X(r, min_s32, "min.s32 %r0, %r1, %r2;", S32(a) < S32(b) ? a : b) \
    X(d, max_u64, "max.u64 %d0, %d1, %d2;", a > b ? a : b) \
    X(d, neg64, "neg.s64 %d0, %d1;", -a) \
    X(r, abs32, "abs.s32 %r0, %r1;", S32(a) < 0 ? -a : a) \
    X(d, logic, "not.b64 %d0, %d1; and.b64 %d0, %d0, %d2; xor.b64 %d0, %d0, %d3;", (~a & b) ^ c) \
    X(r, shl32, "shl.b32 %r0, %r1, %r2;", U32(b) > 31 ? 0 : a << U32(b)) \
    X(r, shr_u32, "not.b32 %r0, %r1; shr.u32 %r0, %r0, %r2;", U32(b) > 31 ? 0 : U32(~a) >> U32(b)) \
    X(d, shr_s64, "shr.s64 %d0, %d1, %r2;", S64(a) >> (U32(b) > 63 ? 63 : U32(b))) \
    X(r, rotate, "shf.l.wrap.b32 %r0, %r1, %r1, %r2;", U32(a) << (b & 31) | U32(a) >> (-b & 31)) \
    X(r, bfe_u32, "bfe.u32 %r0, %r1, %r2, %r3;", bit_field(U32(a), (uint8_t)b, (uint8_t)c, false)) \
    X(r, bfe_s32, "bfe.s32 %r0, %r1, %r2, %r3;", bit_field(U32(a), (uint8_t)b, (uint8_t)c, true)) \
    X(r, bfi32, "bfi.b32 %r0, %r1, %r2, 8, 4;", (b & ~0xf00ULL) | (a & 15) << 8) \
    X(r, swap, "prmt.b32 %r0, %r1, %r2, 0x4567;", __builtin_bswap32(U32(b))) \
    X(r, popc64, "popc.b64 %r0, %d1;", __builtin_popcountll(a)) \
    X(r, clz32, "clz.b32 %r0, %r1;", U32(a) ? __builtin_clz(U32(a)) : 32) \
    X(d, widen_s, "cvt.s64.s8 %d0, %d1;", S64((a & 0xff) ^ 0x80) - 0x80) \
    X(d, widen_u, "neg.s32 %r0, %r1; cvt.u64.u32 %d0, %r0;", U32(-a)) \
    X(d, load_s16, "ld.global.s16 %d0, [%from];", (int16_t)a) \
    X(d, join, "mov.b64 %d0, {%r1, %r2};", U32(a) | b << 32) \
    X(r, split, "{ .reg .b32 low; mov.b64 {low, %r0}, %d1; }", a >> 32) \
    X(d, choose, "setp.gt.s64 %p1, %d1, -1; selp.f64 %d0, %d2, %d3, %p1;", S64(a) >= 0 ? b : c) \
    X(d, jump, "and.b32 %r0, %r1, 1; LIST: .branchtargets EVEN, ODD; brx.idx %r0, LIST;" \
      "ODD: mov.u64 %d3, %d2; EVEN: mov.u64 %d0, %d3;", a % 2 ? b : c) \
    X(p, lt_s16, "setp.lt.s16 %p0, %h1, %h2;", (int16_t)a < (int16_t)b) \
    X(p, ge_u32, "setp.ge.u32 %p0, %r1, %r2;", U32(a) >= U32(b)) \
    X(p, le_s64, "setp.le.s64 %p0, %d1, %d2;", S64(a) <= S64(b)) \
    X(p, predicates, "setp.ne.b64 %p1, %d1, %d2; setp.lo.u64 %p2, %d2, %d3; mov.pred %p3, -1;" \
      "xor.pred %p2, %p2, %p3; and.pred %p0, %p1, %p2;", a != b && b >= c) \
    X(p, guarded, "setp.eq.u64 %p1, %d1, 1; not.pred %p0, %p1; @%p0 setp.hi.u64 %p0, %d2, %d3;" \
      "or.pred %p0, %p0, %p1;", a == 1 || b > c) \
    X(p, lt_f32, "setp.lt.f32 %p0, %r1, %r2;", f32(a) < f32(b)) \
    X(p, ne_f64, "setp.ne.f64 %p0, %d1, %d2;", islessgreater(f64(a), f64(b))) \
    X(p, geu_f64, "setp.geu.f64 %p0, %d1, %d2;", !(f64(a) < f64(b))) \
    X(p, nan_f32, "setp.nan.f32 %p0, %r1, %r2;", isunordered(f32(a), f32(b))) \
    X(p, eq_ftz, "setp.eq.ftz.f32 %p0, %r1, 0f00000000;", flush(f32(a)) == 0) \
    X(r, add_f32, "add.rn.f32 %r0, %r1, %r2;", bits32(f32(a) + f32(b))) \
    X(r, mul_f32, "mul.rn.f32 %r0, %r1, %r2;", bits32(f32(a) * f32(b))) \
    X(r, div_f32, "div.rn.f32 %r0, %r1, %r2;", bits32(f32(a) / f32(b))) \
    X(r, fma_f32, "fma.rn.f32 %r0, %r1, %r2, %r3;", bits32(fmaf(f32(a), f32(b), f32(c)))) \
    X(r, sub_ftz, "sub.rn.ftz.f32 %r0, %r1, %r2;", bits32(flush(flush(f32(a)) - flush(f32(b))))) \
    X(r, mul_ftz, "mul.rn.ftz.f32 %r0, %r1, 0f3F000000;", bits32(flush(flush(f32(a)) / 2))) \
    X(d, sub_f64, "sub.rn.f64 %d0, %d1, %d2;", bits64(f64(a) - f64(b))) \
    X(d, unfused, "mul.rn.f64 %d0, %d1, %d2; add.rn.f64 %d0, %d0, %d3;", \
      bits64(f64(a) * f64(b) + f64(c))) \
    X(d, fma_f64, "fma.rn.f64 %d0, %d1, %d2, %d3;", bits64(fma(f64(a), f64(b), f64(c)))) \
    X(r, rcp_f32, "rcp.rn.f32 %r0, %r1;", bits32(1 / f32(a))) \
    X(d, sign_f64, "copysign.f64 %d0, %d1, %d2;", (b << 1 >> 1) | (a >> 63 << 63)) \
    X(d, neg_f64, "neg.f64 %d0, %d1;", bits64(-f64(a))) \
    X(d, max_f64, "max.f64 %d0, %d1, %d2;", \
      f64(a) == f64(b) ? a & b : bits64(isnan(f64(a)) || f64(a) < f64(b) ? f64(b) : f64(a))) \
    X(r, narrow, "cvt.rn.f32.f64 %r0, %d1;", bits32((float)f64(a))) \
    X(r, to_f32, "cvt.rn.f32.s64 %r0, %d1;", bits32((float)S64(a))) \
    X(r, to_s32, "cvt.rzi.s32.f32 %r0, %r1;", \
      isnan(f32(a)) ? 0 : S32(fmax(fmin(f32(a), INT32_MAX), INT32_MIN)))
/* clang-format on */

#define MASK_d UINT64_MAX
#define MASK_r UINT32_MAX
#define MASK_h UINT16_MAX
#define MASK_p 1
#define WIDEN_d ""
#define WIDEN_r "cvt.u64.u32 %d0, %r0;"
#define WIDEN_h "cvt.u64.u16 %d0, %h0;"
#define WIDEN_p "selp.u64 %d0, 1, 0, %p0;"

#define FUNCTION(result, name, ptx, expression)                                                    \
    static uint64_t name(uint64_t a, uint64_t b, uint64_t c)                                       \
    {                                                                                              \
        (void)a, (void)b, (void)c;                                                                 \
        return MASK_##result & (uint64_t)(expression);                                             \
    }
CASES(FUNCTION)

#define ROW(result, name, ptx, expression) {ptx WIDEN_##result, name},
static const struct {
    const char *ptx;
    uint64_t (*expected)(uint64_t a, uint64_t b, uint64_t c);
} cases[] = {CASES(ROW)};

static CUfunction kernel_around(const char *ptx)
{
    static const char before[] =
        "mad.wide.u32 %from, %i, 24, %from; mad.wide.u32 %to, %i, 8, %to;"
        "ld.u64 %d1, [%from]; ld.u64 %d2, [%from+8]; ld.u64 %d3, [%from+16];"
        "cvt.u32.u64 %r1, %d1; cvt.u32.u64 %r2, %d2; cvt.u32.u64 %r3, %d3;"
        "cvt.u16.u64 %h1, %d1; cvt.u16.u64 %h2, %d2; cvt.u16.u64 %h3, %d3;";
    char body[1024];
    (void)snprintf(body, sizeof body, "%s\n%s\nst.u64 [%%to], %%d0;", before, ptx);
    return kernel(body);
}

START_TEST(instruction_agrees_with_c)
{
    static uint64_t sources[THREADS][3], results[THREADS];
    for (int i = 0; i < THREADS; i++)
        for (int k = 0, rest = i; k < 3; k++, rest /= N)
            sources[i][k] = values[rest % N];
    start();
    CUfunction function = kernel_around(cases[_i].ptx);
    CUdeviceptr from = on_device(sources, sizeof sources);

    /* Full warps and half warps take different paths. */
    for (unsigned block = 16; block <= 32; block += 16) {
        CUdeviceptr to = on_device(NULL, sizeof results);
        OK(cuLaunchKernel(function, THREADS / block, 1, 1, block, 1, 1, 0, NULL,
                          (void *[]){&to, &from}, NULL));
        OK(cuMemcpyDtoH_v2(results, to, sizeof results));
        for (int i = 0; i < THREADS; i++) {
            const uint64_t *s = sources[i], expected = cases[_i].expected(s[0], s[1], s[2]);
            if (results[i] != expected)
                ck_abort_msg("%s of %" PRIx64 ", %" PRIx64 ", %" PRIx64 " gives %" PRIx64
                             ", not %" PRIx64,
                             cases[_i].ptx, s[0], s[1], s[2], results[i], expected);
        }
    }
}
END_TEST

void add_arithmetic(TCase *tests)
{
    tcase_add_loop_test(tests, instruction_agrees_with_c, 0, COUNT(cases));
}
