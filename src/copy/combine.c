/* The loops that combine or negate. */
#include "base/inline.h"
#include "copy/kernels.h"

#include <math.h>

typedef enum row_job { OPERATE, SUM_DOUBLES, NEGATE } row_job;

PX_INLINE void do_row(row_job job, const px_copy *copy, void *to, const void *from, size_t count)
{
    if (job == OPERATE)
        px_operator_of(copy->type, copy->op)(to, to, from, count);
    else if (job == NEGATE)
        px_negate(copy->type, to, to, count);
    /* Of two NaNs this keeps the first, as px_operator does. */
    for (double *sum = to; job == SUM_DOUBLES && count > 0; count--, sum++) {
        *sum += isnan(*sum) ? *sum : *(const double *)from;
        from = (const double *)from + 1;
    }
}

PX_INLINE void walk(row_job job, const px_copy *copy, unsigned char *to, const unsigned char *from,
                    size_t count)
{
    const px_axis rows = copy->axes[0], planes = copy->axes[1];
    const uint32_t *to_indices = copy->to.indices, *from_indices = copy->from.indices;
    for (size_t plane = 0; plane < planes.count; plane++)
        for (size_t row = 0; row < rows.count; row++)
            do_row(job, copy,
                   to + plane * planes.to_step +
                       (to_indices ? to_indices[row] : row) * rows.to_step,
                   from + plane * planes.from_step +
                       (from_indices ? from_indices[row] : row) * rows.from_step,
                   count);
}

static void operate(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    walk(OPERATE, copy, to, from, px_values_in_row(copy));
}

static void sum_few_doubles(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    if (copy->bytes == sizeof(double))
        walk(SUM_DOUBLES, copy, to, from, 1);
    else
        walk(SUM_DOUBLES, copy, to, from, copy->bytes / sizeof(double));
}

static void negate(const px_copy *copy, unsigned char *to, const unsigned char *from)
{
    walk(NEGATE, copy, to, from, px_values_in_row(copy));
}

px_kernel *px_arithmetic_kernel(const px_copy *copy)
{
    /* Longer rows repay a call of the operator, which uses vectors. */
    enum { MOST_SUMMED_INLINE = 6 * sizeof(double) };
    if (copy->action == PX_NEGATE)
        return negate;
    return copy->type == PEXCH_DOUBLE && copy->op == PEXCH_SUM && copy->bytes <= MOST_SUMMED_INLINE
               ? sum_few_doubles
               : operate;
}
