#include "plan/sort.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, MOST_IN_CACHE = 1 << 16 };

static void sort_by_digit(px_pair *to, const px_pair *from, size_t count, int shift)
{
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[from[i].key >> shift & (DIGITS - 1)]++;
    for (size_t digit = DIGITS, end = count; digit-- > 0;)
        end = next[digit] = end - next[digit];
    for (size_t i = 0; i < count; i++)
        to[next[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

/* The bits in which the keys differ; 0 if they are in order already. */
static uint64_t bits_to_sort(const px_pair *pairs, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= pairs[i].key ^ pairs[0].key;
        sorted &= pairs[i - 1].key <= pairs[i].key;
    }
    return sorted ? 0 : varying;
}

/* Sorts from one array into the other, or the same, from the lowest digit up. */
static void sort_run(px_pair *result, px_pair *from, px_pair *scratch, size_t count)
{
    for (uint64_t varying = bits_to_sort(from, count); varying;) {
        const int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        sort_by_digit(scratch, from, count, shift);
        px_pair *sorted = scratch;
        scratch = from;
        from = sorted;
    }
    if (from != result)
        memcpy(result, from, count * sizeof *result);
}

/* One pass on the highest digit leaves runs whose further passes stay in the cache. */
static void sort_in_runs(px_pair *pairs, px_pair *scratch, size_t count, uint64_t varying)
{
    const int top = 64 - __builtin_clzll(varying);
    const int shift = top > DIGIT_BITS ? top - DIGIT_BITS : 0;
    sort_by_digit(scratch, pairs, count, shift);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && scratch[end].key >> shift == scratch[start].key >> shift)
            end++;
        sort_run(pairs + start, scratch + start, pairs + start, end - start);
    }
}

bool px_sort_pairs(px_setup *setup, px_pair *pairs, size_t count)
{
    const uint64_t varying = px_setup_ok(setup) ? bits_to_sort(pairs, count) : 0;
    px_pair *scratch = varying ? px_setup_take(setup, count, sizeof *scratch) : NULL;
    if (scratch && count > MOST_IN_CACHE)
        sort_in_runs(pairs, scratch, count, varying);
    else if (scratch)
        sort_run(pairs, pairs, scratch, count);
    free(scratch);
    return px_setup_ok(setup);
}
