/* The innermost loops of a halo. They know bytes and steps, and nothing of plans. */
#ifndef PX_COPY_KERNELS_H
#define PX_COPY_KERNELS_H

#include "base/arithmetic.h"

/* A rectangle of rows: where it starts, and the bytes from row to row and from plane to plane. */
typedef struct px_slab {
    unsigned char *to;
    const unsigned char *from;
    size_t to_step[2], from_step[2];
} px_slab;

/* One or two slabs of one shape. Two are walked together, since the end of an array's row shares
 * its cache line with the start of the next: opposite faces then cost one pass over memory. */
typedef struct px_rows {
    size_t bytes; /* of a row */
    size_t count[2];
    int n_slabs;
    px_slab slabs[2];
} px_rows;

/* Entries picked by index on one end or both. NULL indices count from 0. */
typedef struct px_picks {
    size_t bytes; /* of an entry */
    size_t count;
    unsigned char *to;
    const unsigned char *from;
    size_t to_stride, from_stride;
    const uint32_t *to_indices, *from_indices;
} px_picks;

/* What is read must not overlap what is written. */
void px_copy_rows(const px_rows *rows);
void px_copy_picks(const px_picks *picks);

/* The same for short rows that follow each other at one end, where at the other end the planes do:
 * the transpose of a matrix. */
void px_copy_crossed(const px_rows *rows);

/* to = to op from, in order, so an index may repeat. */
void px_combine_rows(const px_rows *rows, px_operator *op, size_t value_bytes);
void px_combine_picks(const px_picks *picks, px_operator *op, size_t value_bytes);

#endif
