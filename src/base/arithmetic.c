#include "base/arithmetic.h"

#include <float.h>
#include <math.h>
#include <string.h>

const char *px_type_name(int64_t type)
{
    static const char *const names[] = {"PEXCH_BYTE",        "PEXCH_INT32", "PEXCH_INT64",
                                        "PEXCH_UINT64",      "PEXCH_FLOAT", "PEXCH_DOUBLE",
                                        "PEXCH_LONG_DOUBLE", "PEXCH_BOOL"};
    return px_type_valid((pexch_type)type) ? names[type - PEXCH_BYTE] : NULL;
}

const char *px_op_name(int64_t op)
{
    static const char *const names[] = {"PEXCH_SUM",  "PEXCH_MIN",  "PEXCH_MAX",
                                        "PEXCH_PROD", "PEXCH_LAND", "PEXCH_LOR"};
    return px_op_valid((pexch_op)op) ? names[op] : NULL;
}

#define INTEGER_SUM(a, b) ((a) + (b))
#define INTEGER_MIN(a, b) ((b) < (a) ? (b) : (a))
#define INTEGER_MAX(a, b) ((b) > (a) ? (b) : (a))
#define INTEGER_PRODUCT(a, b) ((a) * (b))
#define BOTH(a, b) (((a) != 0) & ((b) != 0))
#define EITHER(a, b) (((a) | (b)) != 0)
/* Of two NaNs a processor keeps the first, and a compiler is free to swap the operands. */
#define REAL_SUM(a, b) ((a) + (isnan(a) ? (a) : (b)))
#define REAL_PRODUCT(a, b) ((a) * (isnan(a) ? (a) : (b)))
#define NEGATIVE(a, b) ((void)(b), -(a))

#define DOUBLE_INFINITY (UINT64_C(0x7ff) << 52)
#define FLOAT_INFINITY (UINT32_C(0xff) << 23)

/* Reals are compared by their bits. That raises no flag, and puts -0 below +0. Each condition is
 * the top bit of a word, as SSE2 cannot compare 64-bit integers. */
#define DEFINE_EXTREMES(real, word, infinity)                                                      \
    static inline word real##_extreme(word a, word b, bool largest)                                \
    {                                                                                              \
        const word magnitude = (word)-1 >> 1, signs_differ = a ^ b;                                \
        const word a_is_nan = (infinity) - (a & magnitude),                                        \
                   b_is_nan = (infinity) - (b & magnitude);                                        \
        const word b_is_less = b ^ (~signs_differ & (b - a));                                      \
        const word b_wins = b_is_nan | (~a_is_nan & (largest ? ~b_is_less : b_is_less));           \
        return a ^ ((a ^ b) & -(b_wins >> (8 * sizeof(word) - 1)));                                \
    }

DEFINE_EXTREMES(float, uint32_t, FLOAT_INFINITY)
DEFINE_EXTREMES(double, uint64_t, DOUBLE_INFINITY)

#define FLOAT_MIN(a, b) float_extreme(a, b, false)
#define FLOAT_MAX(a, b) float_extreme(a, b, true)
#define DOUBLE_MIN(a, b) double_extreme(a, b, false)
#define DOUBLE_MAX(a, b) double_extreme(a, b, true)

/* A short group of fixed length, read whole before it is written, is vectorised even at -O2. */
#define DEFINE_OPERATOR(name, type, RESULT)                                                        \
    static void name(void *out, const void *left, const void *right, size_t count)                 \
    {                                                                                              \
        typedef type value __attribute__((may_alias));                                             \
        enum { GROUP = 32 / sizeof(value) };                                                       \
        const value *a = left, *b = right;                                                         \
        value *c = out;                                                                            \
        for (; count >= GROUP; count -= GROUP, a += GROUP, b += GROUP, c += GROUP) {               \
            value group[GROUP];                                                                    \
            _Pragma("GCC unroll 2") for (int i = 0; i < GROUP; i++)                                \
            {                                                                                      \
                const value x = a[i], y = b[i];                                                    \
                group[i] = RESULT(x, y);                                                           \
            }                                                                                      \
            memcpy(c, group, sizeof group);                                                        \
        }                                                                                          \
        for (size_t i = 0; i < count; i++)                                                         \
            c[i] = RESULT(a[i], b[i]);                                                             \
    }

/* The x87 format fills ten bytes, and a store leaves the others as they were. */
enum { LONG_DOUBLE_USED = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

/* The sign, the exponent, and then bits that are all 0 only if the fraction is. */
static inline uint64_t leading_bits(const long double *value)
{
    uint64_t words[2] = {0, 0};
    memcpy(words, value, LONG_DOUBLE_USED);
    if (LDBL_MANT_DIG == 64)
        return words[1] << 48 | (words[0] << 1 != 0);
    if (LDBL_MANT_DIG == 113) {
        const bool high = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
        return words[high] | (words[!high] != 0);
    }
    return words[0]; /* a double, or the larger of two */
}

static inline bool long_double_is_nan(const long double *value)
{
    const uint64_t infinity = LDBL_MAX_EXP > DBL_MAX_EXP ? UINT64_C(0x7fff) << 48 : DOUBLE_INFINITY;
    return (leading_bits(value) & INT64_MAX) > infinity;
}

static inline const long double *long_double_extreme(const long double *a, const long double *b,
                                                     bool largest)
{
    if (long_double_is_nan(b))
        return b;
    if (long_double_is_nan(a))
        return a;
    const uint64_t a_bits = leading_bits(a), b_bits = leading_bits(b);
    /* volatile keeps the comparison behind the tests for NaN. */
    const bool b_is_less = (a_bits ^ b_bits) >> 63 ? b_bits >> 63
                                                   : *(const volatile long double *)b <
                                                         *(const volatile long double *)a;
    return b_is_less != largest ? b : a;
}

#define LONG_DOUBLE_MIN(a, b) (*long_double_extreme(&(a), &(b), false))
#define LONG_DOUBLE_MAX(a, b) (*long_double_extreme(&(a), &(b), true))

#define DEFINE_PADDED_OPERATOR(name, RESULT)                                                       \
    static void name(void *out, const void *left, const void *right, size_t count)                 \
    {                                                                                              \
        const long double *a = left, *b = right;                                                   \
        unsigned char *c = out;                                                                    \
        for (size_t i = 0; i < count; i++, c += sizeof *a) {                                       \
            const long double result = RESULT(a[i], b[i]);                                         \
            memset(c, 0, sizeof result);                                                           \
            memcpy(c, &result, LONG_DOUBLE_USED);                                                  \
        }                                                                                          \
    }

/* Signed integers are added, multiplied and negated as unsigned ones, which wrap. */
DEFINE_OPERATOR(sum_32, uint32_t, INTEGER_SUM)
DEFINE_OPERATOR(min_int32, int32_t, INTEGER_MIN)
DEFINE_OPERATOR(max_int32, int32_t, INTEGER_MAX)
DEFINE_OPERATOR(product_32, uint32_t, INTEGER_PRODUCT)
DEFINE_OPERATOR(and_32, uint32_t, BOTH)
DEFINE_OPERATOR(or_32, uint32_t, EITHER)
DEFINE_OPERATOR(negate_32, uint32_t, NEGATIVE)
DEFINE_OPERATOR(sum_64, uint64_t, INTEGER_SUM)
DEFINE_OPERATOR(min_int64, int64_t, INTEGER_MIN)
DEFINE_OPERATOR(max_int64, int64_t, INTEGER_MAX)
DEFINE_OPERATOR(min_uint64, uint64_t, INTEGER_MIN)
DEFINE_OPERATOR(max_uint64, uint64_t, INTEGER_MAX)
DEFINE_OPERATOR(product_64, uint64_t, INTEGER_PRODUCT)
DEFINE_OPERATOR(and_64, uint64_t, BOTH)
DEFINE_OPERATOR(or_64, uint64_t, EITHER)
DEFINE_OPERATOR(negate_64, uint64_t, NEGATIVE)
DEFINE_OPERATOR(sum_float, float, REAL_SUM)
DEFINE_OPERATOR(min_float, uint32_t, FLOAT_MIN)
DEFINE_OPERATOR(max_float, uint32_t, FLOAT_MAX)
DEFINE_OPERATOR(product_float, float, REAL_PRODUCT)
DEFINE_OPERATOR(negate_float, float, NEGATIVE)
DEFINE_OPERATOR(sum_double, double, REAL_SUM)
DEFINE_OPERATOR(min_double, uint64_t, DOUBLE_MIN)
DEFINE_OPERATOR(max_double, uint64_t, DOUBLE_MAX)
DEFINE_OPERATOR(product_double, double, REAL_PRODUCT)
DEFINE_OPERATOR(negate_double, double, NEGATIVE)
DEFINE_PADDED_OPERATOR(sum_long_double, REAL_SUM)
DEFINE_PADDED_OPERATOR(min_long_double, LONG_DOUBLE_MIN)
DEFINE_PADDED_OPERATOR(max_long_double, LONG_DOUBLE_MAX)
DEFINE_PADDED_OPERATOR(product_long_double, REAL_PRODUCT)
DEFINE_PADDED_OPERATOR(negate_long_double, NEGATIVE)

/* Read as bytes, since some Fortran compilers store true as 255. */
_Static_assert(sizeof(bool) == 1, "a bool is one byte");
DEFINE_OPERATOR(and_bool, unsigned char, BOTH)
DEFINE_OPERATOR(or_bool, unsigned char, EITHER)

px_operator *const px_operators[][PX_NEGATION + 1] = {
    [PEXCH_INT32] = {sum_32, min_int32, max_int32, product_32, and_32, or_32, negate_32},
    [PEXCH_INT64] = {sum_64, min_int64, max_int64, product_64, and_64, or_64, negate_64},
    [PEXCH_UINT64] = {sum_64, min_uint64, max_uint64, product_64, and_64, or_64, negate_64},
    [PEXCH_FLOAT] = {sum_float, min_float, max_float, product_float, NULL, NULL, negate_float},
    [PEXCH_DOUBLE] = {sum_double, min_double, max_double, product_double, NULL, NULL,
                      negate_double},
    [PEXCH_LONG_DOUBLE] = {sum_long_double, min_long_double, max_long_double, product_long_double,
                           NULL, NULL, negate_long_double},
    [PEXCH_BOOL] = {[PEXCH_LAND] = and_bool, [PEXCH_LOR] = or_bool},
};

void px_negate(pexch_type type, void *out, const void *in, size_t count)
{
    px_operators[type][PX_NEGATION](out, in, in, count);
}

#define INTEGERS_TIE(a, b) ((a) == (b))
#define BITS_TIE(a, b, magnitude, infinity)                                                        \
    ((a) == (b) || (((a) & (magnitude)) > (infinity) && ((b) & (magnitude)) > (infinity)))
#define FLOATS_TIE(a, b) BITS_TIE(a, b, INT32_MAX, FLOAT_INFINITY)
#define DOUBLES_TIE(a, b) BITS_TIE(a, b, INT64_MAX, DOUBLE_INFINITY)
#define LONG_DOUBLES_TIE(a, b)                                                                     \
    (same_bytes(&(a), &(b), LONG_DOUBLE_USED) ||                                                   \
     (long_double_is_nan(&(a)) && long_double_is_nan(&(b))))

static inline bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) == 0;
}

static inline int64_t location_of(const unsigned char *located)
{
    int64_t location;
    memcpy(&location, located, sizeof location);
    return location;
}

#define DEFINE_LOCATED_OPERATOR(name, type, EXTREME, TIE)                                          \
    static void name(void *out, const void *left, const void *right, size_t count)                 \
    {                                                                                              \
        typedef type value;                                                                        \
        const size_t half = px_located_half(sizeof(value));                                        \
        const unsigned char *a = left, *b = right;                                                 \
        unsigned char *c = out;                                                                    \
        for (; count > 0; count--, a += 2 * half, b += 2 * half, c += 2 * half) {                  \
            value x, y;                                                                            \
            memcpy(&x, a + half, sizeof x);                                                        \
            memcpy(&y, b + half, sizeof y);                                                        \
            const value best = EXTREME(x, y);                                                      \
            const bool right_wins = TIE(x, y) ? location_of(b) < location_of(a) : TIE(best, y);    \
            memmove(c, right_wins ? b : a, 2 * half);                                              \
        }                                                                                          \
    }

DEFINE_LOCATED_OPERATOR(locate_min_int32, int32_t, INTEGER_MIN, INTEGERS_TIE)
DEFINE_LOCATED_OPERATOR(locate_max_int32, int32_t, INTEGER_MAX, INTEGERS_TIE)
DEFINE_LOCATED_OPERATOR(locate_min_int64, int64_t, INTEGER_MIN, INTEGERS_TIE)
DEFINE_LOCATED_OPERATOR(locate_max_int64, int64_t, INTEGER_MAX, INTEGERS_TIE)
DEFINE_LOCATED_OPERATOR(locate_min_uint64, uint64_t, INTEGER_MIN, INTEGERS_TIE)
DEFINE_LOCATED_OPERATOR(locate_max_uint64, uint64_t, INTEGER_MAX, INTEGERS_TIE)
DEFINE_LOCATED_OPERATOR(locate_min_float, uint32_t, FLOAT_MIN, FLOATS_TIE)
DEFINE_LOCATED_OPERATOR(locate_max_float, uint32_t, FLOAT_MAX, FLOATS_TIE)
DEFINE_LOCATED_OPERATOR(locate_min_double, uint64_t, DOUBLE_MIN, DOUBLES_TIE)
DEFINE_LOCATED_OPERATOR(locate_max_double, uint64_t, DOUBLE_MAX, DOUBLES_TIE)
DEFINE_LOCATED_OPERATOR(locate_min_long_double, long double, LONG_DOUBLE_MIN, LONG_DOUBLES_TIE)
DEFINE_LOCATED_OPERATOR(locate_max_long_double, long double, LONG_DOUBLE_MAX, LONG_DOUBLES_TIE)

px_operator *px_located_operator_of(pexch_type type, pexch_op op)
{
    static px_operator *const operators[][2] = {
        [PEXCH_INT32] = {locate_min_int32, locate_max_int32},
        [PEXCH_INT64] = {locate_min_int64, locate_max_int64},
        [PEXCH_UINT64] = {locate_min_uint64, locate_max_uint64},
        [PEXCH_FLOAT] = {locate_min_float, locate_max_float},
        [PEXCH_DOUBLE] = {locate_min_double, locate_max_double},
        [PEXCH_LONG_DOUBLE] = {locate_min_long_double, locate_max_long_double},
    };
    return operators[type][op == PEXCH_MAX];
}
