/* The loops of PX_FOLD. A fold within one array has the same indices at both ends. */
#include "base/inline.h"
#include "copy/add.h"
#include "copy/kernels.h"

#include <string.h>

static void fold_any(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    px_operator *op = px_operator_of(copy->type, copy->op);
    const px_axis axis = copy->axes[0];
    const size_t count = px_values_in_row(copy);
    for (size_t i = 0, read = 0, written = 0; i < axis.count; i++) {
        unsigned char *result = to + px_index_at(copy, copy->to.indices, written++) * axis.to_step;
        const unsigned char *left =
            from + px_index_at(copy, copy->from.indices, read++) * axis.from_step;
        for (size_t k = 1; k < copy->from_width; k++, left = result)
            op(result, left, from + px_index_at(copy, copy->from.indices, read++) * axis.from_step,
               count);
        if (left != result)
            memcpy(result, left, copy->bytes);
        for (size_t k = 1; k < copy->to_width; k++)
            memcpy(to + px_index_at(copy, copy->to.indices, written++) * axis.to_step, result,
                   copy->bytes);
    }
}

typedef struct shape {
    size_t from_width, to_width; /* 0 for those of the copy */
    bool is_in_place;
} shape;

/* One fold of one value or vector. */
#define DEFINE_SUM(unit, suffix)                                                                   \
    PX_INLINE void sum_##unit(shape of, px_axis steps, unsigned char *to,                          \
                              const unsigned char *from, const uint32_t *writes,                   \
                              const uint32_t *reads)                                               \
    {                                                                                              \
        typedef unit value;                                                                        \
        value sum = *(const value *)(from + reads[0] * steps.from_step);                           \
        _Pragma("GCC unroll 8") for (size_t k = 1; k < of.from_width; k++)                         \
            PX_ADD(suffix, sum, *(const value *)(from + reads[k] * steps.from_step));              \
        _Pragma("GCC unroll 8") for (size_t k = 0; k < of.to_width; k++) *                         \
            (value *)(to + (of.is_in_place ? reads : writes)[k] * steps.to_step) = sum;            \
    }

DEFINE_SUM(float, "ss")
DEFINE_SUM(px_floats, "ps")
DEFINE_SUM(double, "sd")
DEFINE_SUM(px_doubles, "pd")

PX_INLINE void sum_unit(bool is_double, bool is_vector, shape of, px_axis steps, unsigned char *to,
                        const unsigned char *from, const uint32_t *writes, const uint32_t *reads)
{
    if (is_double && is_vector)
        sum_px_doubles(of, steps, to, from, writes, reads);
    else if (is_double)
        sum_double(of, steps, to, from, writes, reads);
    else if (is_vector)
        sum_px_floats(of, steps, to, from, writes, reads);
    else
        sum_float(of, steps, to, from, writes, reads);
}

enum { UNROLLED_BYTES = 64 };

/* Constant widths leave no inner loop, and constant steps no multiplication. */
PX_INLINE void sum_rows(shape of, size_t value_bytes, bool is_plain, const px_copy *copy,
                        unsigned char *to, const unsigned char *from)
{
    const bool is_double = value_bytes == sizeof(double);
    const size_t bytes = is_plain ? value_bytes : copy->bytes,
                 vector_bytes = is_double ? sizeof(px_doubles) : sizeof(px_floats);
    px_axis steps = is_plain ? (px_axis){copy->axes[0].count, bytes, bytes} : copy->axes[0];
    steps.from_step = of.is_in_place ? steps.to_step : steps.from_step;
    const uint32_t *reads = copy->from.indices, *writes = copy->to.indices;
    if (of.from_width == 0)
        of = (shape){copy->from_width, copy->to_width, false};
#pragma GCC unroll 2
    for (size_t left = steps.count; left > 0;
         left--, reads += of.from_width, writes += of.to_width) {
        size_t at = 0;
        for (; !is_plain && at + UNROLLED_BYTES <= bytes; at += UNROLLED_BYTES) {
#pragma GCC unroll 16
            for (size_t k = 0; k < UNROLLED_BYTES; k += vector_bytes)
                sum_unit(is_double, true, of, steps, to + at + k, from + at + k, writes, reads);
        }
        for (; !is_plain && at + vector_bytes <= bytes; at += vector_bytes)
            sum_unit(is_double, true, of, steps, to + at, from + at, writes, reads);
        for (; at < bytes; at += value_bytes)
            sum_unit(is_double, false, of, steps, to + at, from + at, writes, reads);
    }
}

#define DEFINE_KERNEL(name, real, is_plain, ...)                                                   \
    static void name(const px_copy *copy, unsigned char *to, const unsigned char *from)            \
    {                                                                                              \
        const shape of = {__VA_ARGS__};                                                            \
        sum_rows(of, sizeof(real), is_plain, copy, to, of.is_in_place ? to : from);                \
    }

/* In a mesh of hexahedra, a node on a face, an edge or a vertex has 2, 4 or 8 copies. Most nodes on
 * a rank's boundary have half of theirs here, and half on one other rank. */
#define EACH_SHAPE(DO)                                                                             \
    DO(2, 2, 1)                                                                                    \
    DO(4, 4, 1) DO(8, 8, 1) DO(1, 2, 0) DO(2, 1, 0) DO(2, 2, 0) DO(4, 2, 0) DO(2, 4, 0) DO(0, 0, 0)

#define DEFINE_SHAPE(from, to, in_place)                                                           \
    DEFINE_KERNEL(floats_##from##to##in_place, float, false, from, to, in_place)                   \
    DEFINE_KERNEL(float_##from##to##in_place, float, true, from, to, in_place)                     \
    DEFINE_KERNEL(doubles_##from##to##in_place, double, false, from, to, in_place)                 \
    DEFINE_KERNEL(double_##from##to##in_place, double, true, from, to, in_place)

EACH_SHAPE(DEFINE_SHAPE)

#define LIST_SHAPE(from, to, in_place)                                                             \
    {{from, to, in_place},                                                                         \
     {{floats_##from##to##in_place, float_##from##to##in_place},                                   \
      {doubles_##from##to##in_place, double_##from##to##in_place}}},

px_kernel *px_folding_kernel(const px_copy *copy)
{
    static const struct sums {
        shape of;
        px_kernel *kernels[2][2]; /* by whether of doubles, and whether plain */
    } all[] = {EACH_SHAPE(LIST_SHAPE)};
    if (copy->op != PEXCH_SUM || copy->is_wide ||
        (copy->type != PEXCH_DOUBLE && copy->type != PEXCH_FLOAT))
        return fold_any;
    const struct sums *sums = all;
    while (sums->of.from_width > 0 &&
           (sums->of.from_width != copy->from_width || sums->of.to_width != copy->to_width ||
            sums->of.is_in_place != (copy->to.indices == copy->from.indices)))
        sums++;
    const size_t bytes = px_type_size(copy->type);
    return sums->kernels[copy->type == PEXCH_DOUBLE][copy->bytes == bytes &&
                                                     copy->axes[0].to_step == bytes &&
                                                     copy->axes[0].from_step == bytes];
}
