/* The innermost loops of pexch_plan_combine. A fold combines some entries of one array from left to
 * right, and writes the result to some entries of another array or the same. */
#ifndef PX_COPY_FOLDS_H
#define PX_COPY_FOLDS_H

#include "copy/move.h"

typedef struct px_fold_end {
    px_view view;
    const void *indices; /* those of the first fold, then those of the second, and so on */
    size_t width;        /* indices for each fold; at least 1 */
} px_fold_end;

/* Folds of one shape. If both ends are one array, they have the same indices. */
typedef struct px_folds {
    size_t count;
    bool is_wide; /* an index is a uint64_t, not a uint32_t */
    px_fold_end from, to;
} px_folds;

void px_folds_run(const px_folds *folds, pexch_type type, size_t components, pexch_op op);

#endif
