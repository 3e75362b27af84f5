#include "plan/sort.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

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

bool px_sort(px_setup *setup, px_pair *pairs, size_t count)
{
    if (!px_setup_ok(setup))
        return false;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= pairs[i].key ^ pairs[0].key;
        sorted &= pairs[i - 1].key <= pairs[i].key;
    }
    if (sorted)
        return true;
    px_pair *spare = px_setup_take(setup, count, sizeof *spare);
    if (!spare)
        return false;
    px_pair *from = pairs, *to = spare;
    while (varying) {
        const int shift = __builtin_ctzll(varying);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        sort_by_digit(to, from, count, shift);
        to = from;
        from = to == pairs ? spare : pairs;
    }
    if (from != pairs)
        memcpy(pairs, from, count * sizeof *pairs);
    free(spare);
    return true;
}
