/* The loops that combine or negate. */
#include "base/inline.h"
#include "copy/add.h"
#include "copy/kernels.h"

typedef enum row_job { OPERATE, SUM_DOUBLES, NEGATE } row_job;

PX_INLINE void do_row(row_job job, const px_copy *copy, bool prepends, void *to, const void *from,
                      size_t count)
{
    const void *left = prepends ? from : to, *right = prepends ? to : from;
    if (job == OPERATE)
        px_operator_of(copy->type, copy->op)(to, left, right, count);
    else if (job == NEGATE)
        px_negate(copy->type, to, to, count);
    size_t i = 0;
    for (; job == SUM_DOUBLES && i + PX_DOUBLES <= count; i += PX_DOUBLES) {
        px_doubles sum = *(const px_doubles *)((const double *)left + i);
        PX_ADD("pd", sum, *(const px_doubles *)((const double *)right + i));
        *(px_doubles *)((double *)to + i) = sum;
    }
    if (job == SUM_DOUBLES && i < count) {
        double sum = ((const double *)left)[i];
        PX_ADD("sd", sum, ((const double *)right)[i]);
        ((double *)to)[i] = sum;
    }
}

PX_INLINE void walk(row_job job, const px_copy *copy, bool prepends, unsigned char *to,
                    const unsigned char *from, size_t count)
{
    const px_axis rows = copy->axes[0], planes = copy->axes[1];
    const uint32_t *to_indices = copy->to.indices, *from_indices = copy->from.indices;
    for (size_t row = 0; (to_indices || from_indices) && row < rows.count; row++)
        do_row(job, copy, prepends, to + (to_indices ? to_indices[row] : row) * rows.to_step,
               from + (from_indices ? from_indices[row] : row) * rows.from_step, count);
    for (size_t plane = 0; !to_indices && !from_indices && plane < planes.count; plane++)
        for (size_t row = 0; row < rows.count; row++)
            do_row(job, copy, prepends, to + plane * planes.to_step + row * rows.to_step,
                   from + plane * planes.from_step + row * rows.from_step, count);
}

static void operate(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    walk(OPERATE, copy, copy->action == PX_PREPEND, to, from, px_values_in_row(copy));
}

/* The faces across the first axis have rows of a few values. */
PX_INLINE void sum_doubles(const px_copy *copy, bool prepends, unsigned char *to,
                           const unsigned char *from)
{
    const size_t count = copy->bytes / sizeof(double);
    if (count == 1)
        walk(SUM_DOUBLES, copy, prepends, to, from, 1);
    else if (count == 2)
        walk(SUM_DOUBLES, copy, prepends, to, from, 2);
    else
        walk(SUM_DOUBLES, copy, prepends, to, from, count);
}

static void append_doubles(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    sum_doubles(copy, false, to, from);
}

static void prepend_doubles(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    sum_doubles(copy, true, to, from);
}

static void negate(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    walk(NEGATE, copy, false, to, from, px_values_in_row(copy));
}

px_kernel *px_arithmetic_kernel(const px_copy *copy)
{
    if (copy->action == PX_NEGATE)
        return negate;
    if (copy->type != PEXCH_DOUBLE || copy->op != PEXCH_SUM)
        return operate;
    return copy->action == PX_PREPEND ? prepend_doubles : append_doubles;
}
