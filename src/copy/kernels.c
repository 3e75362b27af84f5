/* Each loop is written once, around a way to copy one row, and compiled for every class of row
 * size. A row between two powers of two is two moves of the smaller, which overlap. */
#include "copy/kernels.h"

#include "base/inline.h"

#include <string.h>

/* From here on the C library's memcpy repays its call. */
enum { LONG_ROW = 1024 };

/* Many short rows that lie far apart each miss the cache, so their lines are asked for early. */
enum { ROWS_AHEAD = 12, MOST_CACHED_ROWS = 512 };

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

/* Given a long copy, the C library may use the processor's string instruction. On AMD's Zen 3 that
 * is 13 times slower if the destination lies just after the source, modulo the page. */
static void copy_long_row(unsigned char *to, const unsigned char *from, size_t bytes)
{
    enum { PAGE = 4096, NEAR = 64, STRETCH = 1024 };
    const size_t distance = ((uintptr_t)to - (uintptr_t)from) % PAGE;
    /* volatile keeps the compiler from making a string instruction of a constant size. */
    const volatile size_t stretch = STRETCH;
    for (; distance > 0 && distance < NEAR && bytes > STRETCH; bytes -= STRETCH) {
        memcpy(to, from, stretch);
        to += STRETCH;
        from += STRETCH;
    }
    memcpy(to, from, bytes);
}

PX_INLINE void copy_row(row_class class, unsigned char *to, const unsigned char *from, size_t bytes)
{
    if (class.shape == ANY) {
        copy_long_row(to, from, bytes);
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

/* Where a walk has got to. It is kept by value, or every store would force the steps to be loaded
 * again. */
typedef struct walker {
    unsigned char *to;
    const unsigned char *from;
    px_axis rows, planes;
} walker;

PX_INLINE walker walker_of(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    return (walker){to, from, copy->axes[0], copy->axes[1]};
}

PX_INLINE void walk_rows(row_class class, size_t bytes, walker a, walker b, bool both,
                         bool prefetches)
{
    for (size_t plane = 0; plane < a.planes.count; plane++) {
        size_t a_to = plane * a.planes.to_step, a_from = plane * a.planes.from_step;
        size_t b_to = plane * b.planes.to_step, b_from = plane * b.planes.from_step;
#pragma GCC unroll 2
        for (size_t left = a.rows.count; left > 0; left--) {
            copy_row(class, a.to + a_to, a.from + a_from, bytes);
            a_to += a.rows.to_step;
            a_from += a.rows.from_step;
            if (prefetches) {
                __builtin_prefetch(a.to + a_to + ROWS_AHEAD * a.rows.to_step, 1);
                __builtin_prefetch(a.from + a_from + ROWS_AHEAD * a.rows.from_step);
            }
            if (both) {
                copy_row(class, b.to + b_to, b.from + b_from, bytes);
                b_to += b.rows.to_step;
                b_from += b.rows.from_step;
            }
        }
    }
}

PX_INLINE void walk_twins(row_class class, size_t bytes, walker a, walker b)
{
    if (a.rows.count * a.planes.count > MOST_CACHED_ROWS)
        walk_rows(class, bytes, a, b, true, true);
    else
        walk_rows(class, bytes, a, b, true, false);
}

PX_INLINE void walk_indices(row_class class, size_t bytes, walker at, const uint32_t *to_indices,
                            const uint32_t *from_indices)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < at.rows.count; i++)
        copy_row(class, at.to + (to_indices ? to_indices[i] : i) * at.rows.to_step,
                 at.from + (from_indices ? from_indices[i] : i) * at.rows.from_step, bytes);
}

PX_INLINE void walk_ends(row_class class, const px_copy *copy, walker at)
{
    const uint32_t *to = copy->to.indices, *from = copy->from.indices;
    if (to && from)
        walk_indices(class, copy->bytes, at, to, from);
    else if (to)
        walk_indices(class, copy->bytes, at, to, NULL);
    else if (from)
        walk_indices(class, copy->bytes, at, NULL, from);
}

PX_INLINE void walk_picks(row_class class, const px_copy *copy, walker at)
{
    if (class.shape == EXACT && at.rows.to_step == class.width &&
        at.rows.from_step == class.width) {
        /* A constant step is folded into the address. */
        at.rows.to_step = at.rows.from_step = class.width;
        walk_ends(class, copy, at);
    } else {
        walk_ends(class, copy, at);
    }
}

typedef struct kernels {
    px_kernel *rows, *picks;
    px_twin_kernel *twins;
} kernels;

/* NOLINTBEGIN(bugprone-macro-parentheses): attributes cannot stand in any */
#define DEFINE_KERNEL(name, shape, width, ATTRIBUTES)                                              \
    ATTRIBUTES static void name##_rows(const px_copy *copy, unsigned char *to,                     \
                                       const unsigned char *from)                                  \
    {                                                                                              \
        const walker at = walker_of(copy, to, from);                                               \
        walk_rows((row_class){shape, width}, copy->bytes, at, at, false, false);                   \
    }                                                                                              \
    ATTRIBUTES static void name##_picks(const px_copy *copy, unsigned char *to,                    \
                                        const unsigned char *from)                                 \
    {                                                                                              \
        walk_picks((row_class){shape, width}, copy, walker_of(copy, to, from));                    \
    }                                                                                              \
    static void name##_twins(const px_copy *copies, unsigned char *to, const unsigned char *from,  \
                             unsigned char *twin_to, const unsigned char *twin_from)               \
    {                                                                                              \
        walk_twins((row_class){shape, width}, copies->bytes, walker_of(copies, to, from),          \
                   walker_of(copies + 1, twin_to, twin_from));                                     \
    }                                                                                              \
    static const kernels name = {name##_rows, name##_picks, shape <= BETWEEN ? name##_twins : NULL};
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

static const kernels *kernels_for(size_t bytes)
{
    static const kernels *const short_rows[] = {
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

static void one_short_row(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    memcpy(to, from, copy->bytes);
}

static bool has_indices(const px_copy *copy)
{
    return copy->to.indices || copy->from.indices;
}

static bool is_crossed(const px_copy *copy)
{
    const px_axis *axes = copy->axes;
    const bool to_along_first = axes[0].to_step < axes[1].to_step;
    return copy->n_axes == 2 && copy->bytes <= 2 * sizeof(vector) &&
           to_along_first != (axes[0].from_step < axes[1].from_step);
}

px_kernel *px_assigning_kernel(const px_copy *copy)
{
    if (has_indices(copy))
        return kernels_for(copy->bytes)->picks;
    if (copy->n_axes == 0 && copy->bytes < LONG_ROW)
        return one_short_row;
    return is_crossed(copy) ? px_copy_crossed : kernels_for(copy->bytes)->rows;
}

px_twin_kernel *px_twin_kernel_for(const px_copy *copy, const px_copy *twin)
{
    const kernels *own = kernels_for(copy->bytes);
    const bool are_alike =
        copy->kernel == own->rows && twin->kernel == own->rows && copy->bytes == twin->bytes &&
        copy->axes[0].count == twin->axes[0].count && copy->axes[1].count == twin->axes[1].count;
    return are_alike ? own->twins : NULL;
}
