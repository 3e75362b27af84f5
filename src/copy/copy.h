/* Binds moves to a field, and carries out lists of the copies that result. */
#ifndef PX_COPY_COPY_H
#define PX_COPY_COPY_H

#include "base/inline.h"
#include "copy/kernels.h"

typedef struct px_binding {
    px_side from;
    pexch_type type;
    pexch_op op;
    size_t entry_bytes;
    size_t entry_steps[2]; /* by side: the bytes from one entry of its array to the next */
} px_binding;

void px_copy_bind(px_copy *copy, const px_move *move, const px_binding *binding);

typedef struct px_copies {
    px_copy *first, *end;
} px_copies;

/* Makes twins of copies that follow each other and are alike. may_overwrite says that two may write
 * one entry, where the later must win. */
void px_copies_pair(px_copies copies, bool may_overwrite);

/* Leaves out the copies from or to an array that is NULL. */
PX_INLINE void px_copies_run(px_copies copies, unsigned char *const *arrays)
{
    for (const px_copy *copy = copies.first; copy != copies.end; copy++) {
        unsigned char *to = arrays[copy->to.array], *from = arrays[copy->from.array];
        if (!to || !from)
            continue;
        const px_copy *twin = copy + 1;
        if (PX_LIKELY(!copy->twin_kernel) || !arrays[twin->to.array] || !arrays[twin->from.array]) {
            copy->kernel(copy, to + copy->to.offset, from + copy->from.offset);
        } else {
            copy->twin_kernel(copy, to + copy->to.offset, from + copy->from.offset,
                              arrays[twin->to.array] + twin->to.offset,
                              arrays[twin->from.array] + twin->from.offset);
            copy++;
        }
    }
}

/* The same where no array is NULL, and no copy has a twin. */
PX_INLINE void px_copies_run_each(px_copies copies, unsigned char *const *arrays)
{
    for (const px_copy *copy = copies.first; copy != copies.end; copy++)
        copy->kernel(copy, arrays[copy->to.array] + copy->to.offset,
                     arrays[copy->from.array] + copy->from.offset);
}

/* The same as px_copies_run on up to that many threads. The copies must assign, and write no entry
 * twice. */
void px_copies_run_threaded(px_copies copies, unsigned char *const *arrays, int n_threads);

#endif
