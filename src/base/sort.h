/* Sorting on the path of a message, where qsort will not do: it may allocate. */
#ifndef PX_BASE_SORT_H
#define PX_BASE_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

enum { PX_SORT_MAX_ITEM_BYTES = 64 };

/* The order of ranks, and of structs that start with one. */
static inline bool px_has_lower_rank(const void *first, const void *second)
{
    return *(const int *)first < *(const int *)second;
}

/* Shell's method: short, and quick on the few or nearly sorted items that it mostly gets. */
__attribute__((always_inline)) static inline void
px_sort(void *items, size_t count, size_t size, bool (*precedes)(const void *, const void *))
{
    if (count < 2)
        return;
    size_t gap = 1;
    while (gap < count / 3)
        gap = 3 * gap + 1;
    for (unsigned char *base = items; gap > 0; gap /= 3) {
        for (size_t i = gap; i < count; i++) {
            _Alignas(max_align_t) unsigned char item[PX_SORT_MAX_ITEM_BYTES];
            memcpy(item, base + i * size, size);
            size_t at = i;
            for (; at >= gap && precedes(item, base + (at - gap) * size); at -= gap)
                memcpy(base + at * size, base + (at - gap) * size, size);
            memcpy(base + at * size, item, size);
        }
    }
}

#endif
