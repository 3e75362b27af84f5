/* The order in which reductions combine the ranks' values, as MPICH and Open MPI do for short
 * arrays. The first operands pair up until a power of two is left, and then all do, again and
 * again: ((a + b) + c) + (d + e). A subtree is the pairwise tree of its own operands. */
#ifndef PX_BASE_PAIRWISE_H
#define PX_BASE_PAIRWISE_H

#include <stddef.h>

/* The largest power of two that is at most count, which is positive. */
static inline int px_pairwise_width(int count)
{
    return 1 << (31 - __builtin_clz((unsigned)count));
}

/* The first of count operands under one of the px_pairwise_width(count) subtrees. */
static inline int px_pairwise_first(int count, int subtree)
{
    const int n_pairs = count - px_pairwise_width(count);
    return subtree + (subtree < n_pairs ? subtree : n_pairs);
}

typedef void px_pairwise_step(const void *user, void *out, const void *left, const void *right);

/* Combines two or more operands into out, which is written last. It overwrites the list, and
 * count / 2 values in scratch, stride bytes apart. Operand i may lie where value i does. */
__attribute__((always_inline)) static inline void
px_pairwise_fold(px_pairwise_step *step, const void *user, const void **operands, int count,
                 unsigned char *scratch, size_t stride, void *out)
{
    while (count > 2) {
        const int n_results = px_pairwise_width(count - 1), n_pairs = count - n_results;
        for (int i = 0, next = 0; i < n_results; i++, next++) {
            const void *result = operands[next];
            if (i < n_pairs) {
                unsigned char *partial = scratch + (size_t)i * stride;
                step(user, partial, result, operands[++next]);
                result = partial;
            }
            operands[i] = result;
        }
        count = n_results;
    }
    step(user, out, operands[0], operands[1]);
}

#endif
