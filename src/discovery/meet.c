#include "discovery/meet.h"

#include "base/sort.h"

#include <stdlib.h>

static int compare_ranks(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

bool px_ranks_contain(px_ranks set, int rank)
{
    if (!set.ranks)
        return rank >= 0 && (size_t)rank < set.count;
    return bsearch(&rank, set.ranks, set.count, sizeof(int), compare_ranks);
}

void px_ranks_tidy(px_ranks *list)
{
    px_sort(list->ranks, list->count, sizeof(int), px_has_lower_rank);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || list->ranks[i] != list->ranks[kept - 1])
            list->ranks[kept++] = list->ranks[i];
    list->count = kept;
}
