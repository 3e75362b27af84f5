/* The loops of PX_FOLD. A fold within one array has the same indices at both ends. */
#include "base/inline.h"
#include "copy/kernels.h"

#include <math.h>
#include <string.h>

typedef struct px_fold_end {
    unsigned char *data;
    size_t stride;
    const void *indices; /* those of the first fold, then those of the second, and so on */
    size_t width;
} px_fold_end;

typedef struct px_folds {
    size_t count;
    bool is_wide;
    px_fold_end from, to;
} px_folds;

static unsigned char *entry_at(const px_fold_end *end, bool is_wide, size_t fold, size_t k)
{
    const size_t position = fold * end->width + k;
    const size_t index = is_wide ? (size_t)((const uint64_t *)end->indices)[position]
                                 : ((const uint32_t *)end->indices)[position];
    return end->data + index * end->stride;
}

static void fold_any(const px_folds *folds, px_operator *op, size_t components, size_t entry_bytes)
{
    for (size_t i = 0; i < folds->count; i++) {
        unsigned char *result = entry_at(&folds->to, folds->is_wide, i, 0);
        const unsigned char *left = entry_at(&folds->from, folds->is_wide, i, 0);
        for (size_t k = 1; k < folds->from.width; k++, left = result)
            op(result, left, entry_at(&folds->from, folds->is_wide, i, k), components);
        if (left != result)
            memcpy(result, left, entry_bytes);
        for (size_t k = 1; k < folds->to.width; k++)
            memcpy(entry_at(&folds->to, folds->is_wide, i, k), result, entry_bytes);
    }
}

/* Sums one component, with 32-bit indices. Constant widths leave no inner loop, and constant steps
 * no multiplication. Of two NaNs the compiler would choose one, and differently in each loop. So a
 * sum that gives NaN is done again, and keeps its first as px_operator does. */
#define DEFINE_SUM(real)                                                                           \
    static PX_COLD real first_nan_##real(const real *from, const uint32_t *reads, size_t width,    \
                                         size_t step)                                              \
    {                                                                                              \
        real sum = from[reads[0] * step];                                                          \
        for (size_t k = 1; k < width; k++)                                                         \
            sum += isnan(sum) ? sum : from[reads[k] * step];                                       \
        return sum;                                                                                \
    }                                                                                              \
                                                                                                   \
    PX_INLINE void sum_##real(const px_folds *folds, size_t component, const size_t widths[2],     \
                              const size_t steps[2], bool in_place)                                \
    {                                                                                              \
        typedef real value;                                                                        \
        const value *from = (const value *)(const void *)folds->from.data + component;             \
        value *to = (value *)(void *)folds->to.data + component;                                   \
        const uint32_t *reads = folds->from.indices, *writes = folds->to.indices;                  \
        for (size_t left = folds->count; left > 0; left--) {                                       \
            value sum = from[reads[0] * steps[0]];                                                 \
            _Pragma("GCC unroll 8") for (size_t k = 1; k < widths[0]; k++)                         \
            {                                                                                      \
                sum += from[reads[k] * steps[0]];                                                  \
            }                                                                                      \
            if (PX_UNLIKELY(isnan(sum)))                                                           \
                sum = first_nan_##real(from, reads, widths[0], steps[0]);                          \
            _Pragma("GCC unroll 8") for (size_t k = 0; k < widths[1]; k++)                         \
            {                                                                                      \
                to[(in_place ? reads : writes)[k] * steps[1]] = sum;                               \
            }                                                                                      \
            reads += widths[0];                                                                    \
            writes += widths[1];                                                                   \
        }                                                                                          \
    }

DEFINE_SUM(float)
DEFINE_SUM(double)

PX_INLINE void sum(const px_folds *folds, size_t value_bytes, size_t component,
                   const size_t widths[2], const size_t steps[2], bool in_place)
{
    if (value_bytes == sizeof(double))
        sum_double(folds, component, widths, steps, in_place);
    else
        sum_float(folds, component, widths, steps, in_place);
}

/* Whether the folds have this shape, and so are done. */
PX_INLINE bool sum_shape(const px_folds *folds, size_t value_bytes, size_t from_width,
                         size_t to_width, bool in_place)
{
    if (folds->from.width != from_width || folds->to.width != to_width)
        return false;
    sum(folds, value_bytes, 0, (size_t[]){from_width, to_width}, (size_t[]){1, 1}, in_place);
    return true;
}

/* In a mesh of hexahedra, a node on a face, an edge or a vertex has 2, 4 or 8 copies. Most nodes on
 * a rank's boundary have half of theirs here, and half on one other rank. */
PX_INLINE bool sum_usual_shape(const px_folds *folds, size_t value_bytes)
{
    if (folds->from.indices == folds->to.indices)
        return sum_shape(folds, value_bytes, 2, 2, true) ||
               sum_shape(folds, value_bytes, 4, 4, true) ||
               sum_shape(folds, value_bytes, 8, 8, true);
    return sum_shape(folds, value_bytes, 1, 2, false) ||
           sum_shape(folds, value_bytes, 2, 1, false) ||
           sum_shape(folds, value_bytes, 2, 2, false) ||
           sum_shape(folds, value_bytes, 4, 2, false) || sum_shape(folds, value_bytes, 2, 4, false);
}

PX_ASIDE static void sum_any_shape(const px_folds *folds, size_t value_bytes, size_t components)
{
    const size_t widths[] = {folds->from.width, folds->to.width};
    const size_t steps[] = {folds->from.stride / value_bytes, folds->to.stride / value_bytes};
    for (size_t component = 0; component < components; component++)
        sum(folds, value_bytes, component, widths, steps, false);
}

PX_INLINE void sum_reals(const px_folds *folds, size_t value_bytes, size_t components)
{
    const bool is_dense = folds->from.stride == value_bytes && folds->to.stride == value_bytes;
    if (!is_dense || !sum_usual_shape(folds, value_bytes))
        sum_any_shape(folds, value_bytes, components);
}

void px_copy_folds(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    const px_axis axis = copy->axes[0];
    const px_folds *folds =
        &(px_folds){axis.count,
                    copy->is_wide,
                    {(unsigned char *)from, axis.from_step, copy->from.indices, copy->from_width},
                    {to, axis.to_step, copy->to.indices, copy->to_width}};
    const pexch_type type = copy->type;
    const pexch_op op = copy->op;
    const size_t components = copy->bytes >> __builtin_ctzll(px_type_size(type));
    /* Each component is a pass over the indices, so long entries are faster as a whole. */
    enum { MOST_PASSES = 4 };
    const bool is_short_sum = op == PEXCH_SUM && !folds->is_wide && components <= MOST_PASSES;
    if (is_short_sum && type == PEXCH_DOUBLE)
        sum_reals(folds, sizeof(double), components);
    else if (is_short_sum && type == PEXCH_FLOAT)
        sum_reals(folds, sizeof(float), components);
    else
        fold_any(folds, px_operator_of(type, op), components, copy->bytes);
}
