/* Arithmetic on arrays of a pexch_type. A result's bits follow from its operands and their order
 * alone, not from the position in the array, so ranks that combine alike end alike. */
#ifndef PX_BASE_ARITHMETIC_H
#define PX_BASE_ARITHMETIC_H

#include <pexch.h>

#if defined __FAST_MATH__ || __FINITE_MATH_ONLY__
#error "pexch needs IEEE arithmetic: compile it with -fno-fast-math as the last flag"
#endif

static inline bool px_type_valid(pexch_type type)
{
    return (unsigned)type - PEXCH_BYTE <= PEXCH_BOOL - PEXCH_BYTE;
}

static inline bool px_op_valid(pexch_op op)
{
    return (unsigned)op <= PEXCH_LOR;
}

static inline bool px_op_is_logical(pexch_op op)
{
    return op == PEXCH_LAND || op == PEXCH_LOR;
}

/* 0 if the type is not valid. */
static inline size_t px_type_size(pexch_type type)
{
    static const unsigned char sizes[] = {
        [PEXCH_BYTE] = 1,
        [PEXCH_INT32] = sizeof(int32_t),
        [PEXCH_INT64] = sizeof(int64_t),
        [PEXCH_UINT64] = sizeof(uint64_t),
        [PEXCH_FLOAT] = sizeof(float),
        [PEXCH_DOUBLE] = sizeof(double),
        [PEXCH_LONG_DOUBLE] = sizeof(long double),
        [PEXCH_BOOL] = sizeof(bool),
    };
    return px_type_valid(type) ? sizes[type] : 0;
}

/* As spelt in pexch.h; NULL if not valid. */
const char *px_type_name(int64_t type);
const char *px_op_name(int64_t op);

/* out[i] = left[i] op right[i]. out may be left or right, but must not overlap them otherwise.
 * Integer sums and products wrap, and a long double's padding becomes zero. In a minimum or maximum
 * a NaN wins, -0 is less than +0, and no floating-point flag is raised. */
typedef void px_operator(void *out, const void *left, const void *right, size_t count);

enum { PX_NEGATION = PEXCH_LOR + 1 };
extern px_operator *const px_operators[][PX_NEGATION + 1];

/* Both must be valid. NULL if the op does not take the type. */
static inline px_operator *px_operator_of(pexch_type type, pexch_op op)
{
    return px_operators[type][op];
}

/* Whether both are valid, and go together. */
static inline bool px_op_takes(pexch_op op, pexch_type type)
{
    return px_type_valid(type) && px_op_valid(op) && px_operator_of(type, op);
}

/* out[i] = -in[i], for a type that PEXCH_SUM takes. out may be in. Integers wrap. */
void px_negate(pexch_type type, void *out, const void *in, size_t count);

/* A located value is two halves of this size. An int64_t location starts the first, and the value
 * starts the second. */
static inline size_t px_located_half(size_t value_size)
{
    return value_size <= sizeof(int64_t) ? sizeof(int64_t) : 2 * sizeof(int64_t);
}

/* For PEXCH_MIN or PEXCH_MAX, and a type that it takes. The operator keeps the located value that
 * wins. Of equal values or two NaNs it keeps the one at the lower location, and else the left. */
px_operator *px_located_operator_of(pexch_type type, pexch_op op);

#endif
