/* Values for which only MPI knows its result, and how all ranks learn of them for free.
 *
 * A rank that holds one replaces its first value with an alarm, which wins the reduction. So every
 * rank finds the alarm in the result, and asks MPI. A result that merely equals it does no harm.
 * Values are read as bits, which raises no floating-point flag. Their width is 4 or 8 bytes. */
#ifndef PX_DROPIN_DOUBTS_H
#define PX_DROPIN_DOUBTS_H

#include "dropin/operands.h"

#include <string.h>

#define PX_TOP_BIT (UINT64_C(1) << 63)

/* Compiled anew for each width. */
#define PX_FOR_ONE_WIDTH __attribute__((always_inline)) static inline

/* With the sign in the top bit, whatever the width. */
PX_FOR_ONE_WIDTH uint64_t px_bits_at(const void *values, size_t index, size_t width)
{
    uint64_t wide;
    uint32_t narrow;
    const char *value = (const char *)values + index * width;
    if (width == sizeof wide) {
        memcpy(&wide, value, sizeof wide);
        return wide;
    }
    memcpy(&narrow, value, sizeof narrow);
    return (uint64_t)narrow << 32;
}

PX_FOR_ONE_WIDTH uint64_t px_least_normal(size_t width)
{
    return UINT64_C(1) << (width == sizeof(double) ? 52 : 55);
}

PX_FOR_ONE_WIDTH bool px_is_nan(uint64_t bits, size_t width)
{
    const uint64_t infinity = PX_TOP_BIT - px_least_normal(width);
    return (bits & ~PX_TOP_BIT) > infinity;
}

PX_FOR_ONE_WIDTH bool px_has_doubt(px_doubt doubt, const void *values, size_t count, size_t width)
{
    const uint64_t least_normal = px_least_normal(width), infinity = PX_TOP_BIT - least_normal;
    for (size_t i = 0; doubt == PX_DOUBTS_NAN_AND_ZERO && i < count; i++) {
        const uint64_t bits = px_bits_at(values, i, width);
        const bool is_normal_or_infinite =
            (bits & ~PX_TOP_BIT) - least_normal <= infinity - least_normal;
        if (!is_normal_or_infinite && bits != 0)
            return true;
    }
    for (size_t i = 0; doubt == PX_DOUBTS_TOP_BIT && i < count; i++)
        if (px_bits_at(values, i, width) & PX_TOP_BIT)
            return true;
    return false;
}

static inline bool px_is_real(const px_operands *how)
{
    return how->doubt == PX_DOUBTS_NAN || how->doubt == PX_DOUBTS_NAN_AND_ZERO;
}

/* The least or the largest integer. The largest is also a quiet NaN. */
PX_FOR_ONE_WIDTH uint64_t px_alarm(const px_operands *how, size_t width)
{
    const uint64_t lowest_bit = UINT64_C(1) << (64 - 8 * width);
    return how->op == PEXCH_MIN && !px_is_real(how) ? PX_TOP_BIT : PX_TOP_BIT - lowest_bit;
}

PX_FOR_ONE_WIDTH void px_set_alarm(const px_operands *how, void *values, size_t width)
{
    const uint64_t wide = px_alarm(how, width);
    const uint32_t narrow = (uint32_t)(wide >> 32);
    memcpy(values, width == sizeof wide ? (const void *)&wide : &narrow, width);
}

PX_FOR_ONE_WIDTH bool px_has_alarm(const px_operands *how, const void *values, size_t width)
{
    const uint64_t bits = px_bits_at(values, 0, width);
    return px_is_real(how) ? px_is_nan(bits, width) : bits == px_alarm(how, width);
}

#endif
