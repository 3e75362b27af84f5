/* Each loop is written once, around a way to copy one row, and compiled for every class of row
 * size. A row between two powers of two is two moves of the smaller, which overlap. */
#include "copy/kernels.h"

#include "base/inline.h"

#include <string.h>

/* From here on the C library's memcpy repays its call. */
enum { LONG_ROW = 1024 };

typedef unsigned char vector __attribute__((vector_size(32), aligned(1), may_alias));

typedef enum row_shape {
    EXACT,   /* width bytes */
    BETWEEN, /* from width to twice that */
    VECTORS, /* more than two */
    ANY
} row_shape;

typedef struct row_class {
    row_shape shape;
    size_t width;
} row_class;

PX_INLINE void copy_row(row_class class, unsigned char *to, const unsigned char *from, size_t bytes)
{
    if (class.shape == ANY) {
        memcpy(to, from, bytes);
    } else if (class.shape == VECTORS) {
        const size_t last = bytes - 2 * sizeof(vector);
        for (size_t at = 0; at < last; at += 2 * sizeof(vector)) {
            ((vector *)(to + at))[0] = ((const vector *)(from + at))[0];
            ((vector *)(to + at))[1] = ((const vector *)(from + at))[1];
        }
        ((vector *)(to + last))[0] = ((const vector *)(from + last))[0];
        ((vector *)(to + last))[1] = ((const vector *)(from + last))[1];
    } else {
        memcpy(to, from, class.width);
        if (class.shape == BETWEEN)
            memcpy(to + bytes - class.width, from + bytes - class.width, class.width);
    }
}

/* The slabs are taken by value, or every store would force their steps to be loaded again. */
PX_INLINE void walk_slabs(row_class class, const px_rows *rows, px_slab a, px_slab b, bool both)
{
    const size_t bytes = rows->bytes, n_rows = rows->count[0], n_planes = rows->count[1];
    for (size_t plane = 0; plane < n_planes; plane++) {
        size_t a_to = plane * a.to_step[1], a_from = plane * a.from_step[1];
        size_t b_to = plane * b.to_step[1], b_from = plane * b.from_step[1];
        for (size_t left = n_rows; left > 0; left--) {
            copy_row(class, a.to + a_to, a.from + a_from, bytes);
            a_to += a.to_step[0];
            a_from += a.from_step[0];
            if (both) {
                copy_row(class, b.to + b_to, b.from + b_from, bytes);
                b_to += b.to_step[0];
                b_from += b.from_step[0];
            }
        }
    }
}

PX_INLINE void walk_rows(row_class class, const px_rows *rows)
{
    if (class.shape <= BETWEEN && rows->n_slabs == 2) {
        walk_slabs(class, rows, rows->slabs[0], rows->slabs[1], true);
        return;
    }
    for (int i = 0; i < rows->n_slabs; i++)
        walk_slabs(class, rows, rows->slabs[i], rows->slabs[i], false);
}

PX_INLINE void walk_indices(row_class class, px_picks picks, bool pick_to, bool pick_from)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < picks.count; i++) {
        const size_t to = pick_to ? picks.to_indices[i] : i;
        const size_t from = pick_from ? picks.from_indices[i] : i;
        copy_row(class, picks.to + to * picks.to_stride, picks.from + from * picks.from_stride,
                 picks.bytes);
    }
}

PX_INLINE void walk_ends(row_class class, px_picks picks)
{
    if (!picks.to_indices)
        walk_indices(class, picks, false, true);
    else if (!picks.from_indices)
        walk_indices(class, picks, true, false);
    else
        walk_indices(class, picks, true, true);
}

PX_INLINE void walk_picks(row_class class, const px_picks *picks)
{
    if (class.shape == EXACT && picks->to_stride == class.width &&
        picks->from_stride == class.width) {
        /* A constant stride is folded into the address. */
        px_picks dense = *picks;
        dense.to_stride = dense.from_stride = class.width;
        walk_ends(class, dense);
    } else {
        walk_ends(class, *picks);
    }
}

typedef struct kernel {
    void (*rows)(const px_rows *rows);
    void (*picks)(const px_picks *picks);
} kernel;

/* NOLINTBEGIN(bugprone-macro-parentheses): attributes cannot stand in any */
#define DEFINE_KERNEL(name, shape, width, ATTRIBUTES)                                              \
    ATTRIBUTES static void name##_rows(const px_rows *rows)                                        \
    {                                                                                              \
        walk_rows((row_class){shape, width}, rows);                                                \
    }                                                                                              \
    ATTRIBUTES static void name##_picks(const px_picks *picks)                                     \
    {                                                                                              \
        walk_picks((row_class){shape, width}, picks);                                              \
    }                                                                                              \
    static const kernel name = {name##_rows, name##_picks};
/* NOLINTEND(bugprone-macro-parentheses) */

#define PORTABLE
DEFINE_KERNEL(exactly_1, EXACT, 1, PORTABLE)
DEFINE_KERNEL(exactly_4, EXACT, 4, PORTABLE)
DEFINE_KERNEL(exactly_8, EXACT, 8, PORTABLE)
DEFINE_KERNEL(exactly_16, EXACT, 16, PORTABLE)
DEFINE_KERNEL(from_2, BETWEEN, 2, PORTABLE)
DEFINE_KERNEL(from_4, BETWEEN, 4, PORTABLE)
DEFINE_KERNEL(from_8, BETWEEN, 8, PORTABLE)
DEFINE_KERNEL(from_16, BETWEEN, 16, PORTABLE)
DEFINE_KERNEL(from_32, BETWEEN, 32, PORTABLE)
DEFINE_KERNEL(vectors, VECTORS, 0, PORTABLE)
DEFINE_KERNEL(any_size, ANY, 0, PORTABLE)

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))
DEFINE_KERNEL(wide_vectors, VECTORS, 0, AVX2)
#endif

PX_INLINE const kernel *kernel_for(size_t bytes)
{
    static const kernel *const short_rows[] = {
        NULL,    &exactly_1, &from_2, &from_2, &exactly_4, &from_4, &from_4, &from_4,    &exactly_8,
        &from_8, &from_8,    &from_8, &from_8, &from_8,    &from_8, &from_8, &exactly_16};
    if (bytes <= 16)
        return short_rows[bytes];
    if (bytes <= 64)
        return bytes <= 32 ? &from_16 : &from_32;
    if (bytes >= LONG_ROW)
        return &any_size;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return &wide_vectors;
#endif
    return &vectors;
}

void px_copy_rows(const px_rows *rows)
{
    kernel_for(rows->bytes)->rows(rows);
}

void px_copy_picks(const px_picks *picks)
{
    kernel_for(picks->bytes)->picks(picks);
}

void px_combine_rows(const px_rows *rows, px_operator *op, size_t value_bytes)
{
    const size_t values = rows->bytes / value_bytes;
    for (const px_slab *slab = rows->slabs; slab < rows->slabs + rows->n_slabs; slab++)
        for (size_t plane = 0; plane < rows->count[1]; plane++)
            for (size_t row = 0; row < rows->count[0]; row++) {
                void *to = slab->to + plane * slab->to_step[1] + row * slab->to_step[0];
                op(to, to, slab->from + plane * slab->from_step[1] + row * slab->from_step[0],
                   values);
            }
}

void px_combine_picks(const px_picks *picks, px_operator *op, size_t value_bytes)
{
    const size_t values = picks->bytes / value_bytes;
    for (size_t i = 0; i < picks->count; i++) {
        void *to = picks->to + (picks->to_indices ? picks->to_indices[i] : i) * picks->to_stride;
        const size_t from = picks->from_indices ? picks->from_indices[i] : i;
        op(to, to, picks->from + from * picks->from_stride, values);
    }
}
