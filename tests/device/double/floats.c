/* Instructions on floating-point numbers, rounded to nearest.
 *
 * A result that is NaN loses its sign and payload. For f32 a GPU does the same. For f64 PTX leaves
 * the bits open, and these differ from any host's, so that code which relies on them fails. */
#include "ptx.h"

#include <math.h>
#include <string.h>

#define NAN_32 UINT64_C(0x7fffffff)
#define NAN_64 UINT64_C(0x7fffffffffffffff)

static inline float flushed(float x, const instruction *in)
{
    return in->flushes && fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}

/* An f32 is widened. A double has so many more digits that rounding its sum, product, quotient or
 * root again gives the correctly rounded f32. */
static inline double value_of(uint64_t bits, type t, const instruction *in)
{
    if (t.bits == 64) {
        double x;
        memcpy(&x, &bits, sizeof x);
        return x;
    }
    const uint32_t low = (uint32_t)bits;
    float x;
    memcpy(&x, &low, sizeof x);
    return flushed(x, in);
}

static inline uint64_t bits_of(double x, const instruction *in)
{
    if (in->type.bits == 64) {
        uint64_t bits;
        memcpy(&bits, &x, sizeof bits);
        return isnan(x) ? NAN_64 : bits;
    }
    const float narrow = flushed((float)x, in);
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return isnan(x) ? NAN_32 : bits;
}

static inline double fused(double x, double y, double z, type t)
{
    return t.bits == 64 ? fma(x, y, z) : fmaf((float)x, (float)y, (float)z);
}

/* Unlike fmin, this must take -0 as less than +0. */
static inline double lesser(double x, double y)
{
    return isnan(y) || x < y || (x == y && signbit(x)) ? x : y;
}

/* An integer can have too many digits to go through a double on its way to an f32. */
static inline double from_integer(uint64_t a, const instruction *in)
{
    const uint64_t value = extend(a, in->source_type);
    if (in->source_type.kind == SIGNED)
        return in->type.bits == 64 ? (double)(int64_t)value : (float)(int64_t)value;
    return in->type.bits == 64 ? (double)value : (float)value;
}

/* Saturates. PTX gives NaN the top bit if either type has 64 bits, and otherwise 0. */
static inline uint64_t to_integer(double x, const instruction *in)
{
    const type t = in->type;
    const int digits = t.kind == SIGNED ? t.bits - 1 : t.bits;
    const uint64_t greatest = UINT64_MAX >> (64 - digits);
    if (isnan(x))
        return t.bits == 64 || in->source_type.bits == 64 ? extend(1ULL << (t.bits - 1), t) : 0;
    if (x >= ldexp(1, digits))
        return greatest;
    if (t.kind == SIGNED)
        return x <= -ldexp(1, digits) ? ~greatest : (uint64_t)(int64_t)x;
    return x <= 0 ? 0 : (uint64_t)x;
}

#define X value_of(a, t, in)
#define Y value_of(b, t, in)
#define Z value_of(c, t, in)

/* clang-format off */
LANEWISE(add, bits_of(X + Y, in))
LANEWISE(subtract, bits_of(X - Y, in))
LANEWISE(multiply, bits_of(X * Y, in))
LANEWISE(divide, bits_of(X / Y, in))
LANEWISE(reciprocal, bits_of(1 / X, in))
LANEWISE(root, bits_of(sqrt(X), in))
LANEWISE(multiply_add, bits_of(fused(X, Y, Z, t), in))
LANEWISE(negate, bits_of(-X, in))
LANEWISE(absolute, bits_of(fabs(X), in))
LANEWISE(copy_sign, b ^ ((a ^ b) & 1ULL << (t.bits - 1)))
LANEWISE(minimum, bits_of(lesser(X, Y), in))
LANEWISE(maximum, bits_of(-lesser(-X, -Y), in))
LANEWISE(convert_float, bits_of(value_of(a, in->source_type, in), in))
LANEWISE(convert_integer, bits_of(from_integer(a, in), in))
LANEWISE(truncate_float, to_integer(value_of(a, in->source_type, in), in))
/* clang-format on */

void compare_floats(instruction *in, warp *w, lane_mask active)
{
    lane_mask holds = 0;
    for (EACH_LANE(l, active)) {
        const double x = value_of(w->slots[in->operands[1]][l], in->type, in);
        const double y = value_of(w->slots[in->operands[2]][l], in->type, in);
        if (in->outcomes & (x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED))
            holds |= 1U << l;
    }
    set_predicate(in, w, active, holds);
}

/* The driver may fuse a mul and an add that both lack .rn. Here they stay apart. */
const form float_forms[] = {
    {"add", FLOAT, 0, "vvv", add},
    {"add.rn", FLOAT, 0, "vvv", add},
    {"sub", FLOAT, 0, "vvv", subtract},
    {"sub.rn", FLOAT, 0, "vvv", subtract},
    {"mul", FLOAT, 0, "vvv", multiply},
    {"mul.rn", FLOAT, 0, "vvv", multiply},
    {"div.rn", FLOAT, 0, "vvv", divide},
    {"rcp.rn", FLOAT, 0, "vv", reciprocal},
    {"sqrt.rn", FLOAT, 0, "vv", root},
    {"fma.rn", FLOAT, 0, "vvvv", multiply_add},
    {"mad.rn", FLOAT, 0, "vvvv", multiply_add},
    {"neg", FLOAT, 0, "vv", negate},
    {"abs", FLOAT, 0, "vv", absolute},
    {"copysign", FLOAT, 0, "vvv", copy_sign},
    {"min", FLOAT, 0, "vvv", minimum},
    {"max", FLOAT, 0, "vvv", maximum},
    {"cvt", FLOAT, FLOAT, "vv", convert_float},
    {"cvt.rn", FLOAT, FLOAT, "vv", convert_float},
    {"cvt.rn", FLOAT, UNSIGNED | SIGNED, "vv", convert_integer},
    {"cvt.rzi", UNSIGNED | SIGNED, FLOAT, "vv", truncate_float},
    {NULL, 0, 0, NULL, NULL},
};
