/* A stable sort whose time is linear in the items. */
#ifndef PX_PLAN_SORT_H
#define PX_PLAN_SORT_H

#include "channel/setup.h"

typedef struct px_pair {
    uint64_t key, value;
} px_pair;

/* By ascending key. False if this rank has failed, now or before; pairs may then be NULL. */
bool px_sort_pairs(px_setup *setup, px_pair *pairs, size_t count);

/* Where the pairs end that share the key of the one at start. */
static inline size_t px_group_end(const px_pair *pairs, size_t count, size_t start)
{
    size_t end = start + 1;
    while (end < count && pairs[end].key == pairs[start].key)
        end++;
    return end;
}

#endif
