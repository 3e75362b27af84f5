#include "base/arithmetic.h"

#include <float.h>
#include <math.h>
#include <string.h>

const char *px_type_name(pexch_type type)
{
    static const char *const names[] = {"PEXCH_BYTE",       "PEXCH_INT32", "PEXCH_INT64",
                                        "PEXCH_UINT64",     "PEXCH_FLOAT", "PEXCH_DOUBLE",
                                        "PEXCH_LONG_DOUBLE"};
    return px_type_valid(type) ? names[type] : NULL;
}

const char *px_op_name(pexch_op op)
{
    static const char *const names[] = {"PEXCH_SUM", "PEXCH_MIN", "PEXCH_MAX"};
    return px_op_valid(op) ? names[op] : NULL;
}

#define INTEGER_SUM(a, b) ((a) + (b))
#define INTEGER_MIN(a, b) ((b) < (a) ? (b) : (a))
#define INTEGER_MAX(a, b) ((b) > (a) ? (b) : (a))
/* Of two NaNs a processor keeps the first, and a compiler is free to swap the terms of a sum. */
#define REAL_SUM(a, b) ((a) + (isnan(a) ? (a) : (b)))
#define REAL_MIN(a, b) (isnan(b) ? (b) : INTEGER_MIN(a, b))
#define REAL_MAX(a, b) (isnan(b) ? (b) : INTEGER_MAX(a, b))
#define NEGATIVE(a, b) ((void)(b), -(a))

/* A short group of fixed length, read whole before it is written, is vectorised even at -O2. */
#define DEFINE_OPERATOR(name, type, RESULT)                                                        \
    static void name(void *out, const void *left, const void *right, size_t count)                 \
    {                                                                                              \
        typedef type value;                                                                        \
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

/* Signed integers are added and negated as unsigned ones, which wrap. */
DEFINE_OPERATOR(sum_32, uint32_t, INTEGER_SUM)
DEFINE_OPERATOR(min_int32, int32_t, INTEGER_MIN)
DEFINE_OPERATOR(max_int32, int32_t, INTEGER_MAX)
DEFINE_OPERATOR(negate_32, uint32_t, NEGATIVE)
DEFINE_OPERATOR(sum_64, uint64_t, INTEGER_SUM)
DEFINE_OPERATOR(min_int64, int64_t, INTEGER_MIN)
DEFINE_OPERATOR(max_int64, int64_t, INTEGER_MAX)
DEFINE_OPERATOR(min_uint64, uint64_t, INTEGER_MIN)
DEFINE_OPERATOR(max_uint64, uint64_t, INTEGER_MAX)
DEFINE_OPERATOR(negate_64, uint64_t, NEGATIVE)
DEFINE_OPERATOR(sum_float, float, REAL_SUM)
DEFINE_OPERATOR(min_float, float, REAL_MIN)
DEFINE_OPERATOR(max_float, float, REAL_MAX)
DEFINE_OPERATOR(negate_float, float, NEGATIVE)
DEFINE_OPERATOR(sum_double, double, REAL_SUM)
DEFINE_OPERATOR(min_double, double, REAL_MIN)
DEFINE_OPERATOR(max_double, double, REAL_MAX)
DEFINE_OPERATOR(negate_double, double, NEGATIVE)
DEFINE_PADDED_OPERATOR(sum_long_double, REAL_SUM)
DEFINE_PADDED_OPERATOR(min_long_double, REAL_MIN)
DEFINE_PADDED_OPERATOR(max_long_double, REAL_MAX)
DEFINE_PADDED_OPERATOR(negate_long_double, NEGATIVE)

enum { NEGATION = PEXCH_MAX + 1 };

static px_operator *const operators[][NEGATION + 1] = {
    [PEXCH_INT32] = {sum_32, min_int32, max_int32, negate_32},
    [PEXCH_INT64] = {sum_64, min_int64, max_int64, negate_64},
    [PEXCH_UINT64] = {sum_64, min_uint64, max_uint64, negate_64},
    [PEXCH_FLOAT] = {sum_float, min_float, max_float, negate_float},
    [PEXCH_DOUBLE] = {sum_double, min_double, max_double, negate_double},
    [PEXCH_LONG_DOUBLE] = {sum_long_double, min_long_double, max_long_double, negate_long_double},
};

px_operator *px_operator_of(pexch_type type, pexch_op op)
{
    return operators[type][op];
}

void px_negate(pexch_type type, void *out, const void *in, size_t count)
{
    operators[type][NEGATION](out, in, in, count);
}
