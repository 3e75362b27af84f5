/* A copy is a move that has been bound to a field's sizes: bytes, steps and the loop for them. */
#ifndef PX_COPY_KERNELS_H
#define PX_COPY_KERNELS_H

#include "base/arithmetic.h"
#include "copy/move.h"

typedef struct px_copy px_copy;

/* to and from are where the copy starts. What is read must not overlap what is written. */
typedef void px_kernel(const px_copy *copy, unsigned char *to, const unsigned char *from);

/* Walks a copy and the next one together. The end of an array's row shares its cache line with the
 * start of the next, so opposite faces then cost one pass over memory. */
typedef void px_twin_kernel(const px_copy *copies, unsigned char *to, const unsigned char *from,
                            unsigned char *twin_to, const unsigned char *twin_from);

typedef struct px_copy_end {
    size_t array, offset;
    const void *indices; /* along the only axis; or NULL */
} px_copy_end;

typedef struct px_axis {
    size_t count, to_step, from_step;
} px_axis;

struct px_copy {
    px_kernel *kernel;
    px_twin_kernel *twin_kernel; /* NULL unless the next copy is its twin */
    px_copy_end to, from;
    size_t bytes;               /* of a row, which is contiguous at both ends */
    px_axis axes[PX_MOVE_AXES]; /* from row to row, the fastest first; beyond n_axes, one row */
    int n_axes;
    px_action action;
    pexch_type type;
    pexch_op op;
    bool is_wide;
    size_t to_width, from_width; /* of a fold */
};

static inline size_t px_values_in_row(const px_copy *copy)
{
    const size_t value_bytes = px_type_size(copy->type);
    return value_bytes ? copy->bytes / value_bytes : 0;
}

static inline size_t px_index_at(const px_copy *copy, const void *indices, size_t position)
{
    return copy->is_wide ? (size_t)((const uint64_t *)indices)[position]
                         : ((const uint32_t *)indices)[position];
}

/* These take copies of at most two axes. */
px_kernel *px_assigning_kernel(const px_copy *copy);
px_kernel *px_arithmetic_kernel(const px_copy *copy);

/* NULL if walking the two together gains nothing. */
px_twin_kernel *px_twin_kernel_for(const px_copy *copy, const px_copy *twin);

/* For rows that follow each other along one axis at one end, and along the other at the other. */
px_kernel px_copy_crossed;

/* For a fold of one axis. */
px_kernel *px_folding_kernel(const px_copy *copy);

#endif
