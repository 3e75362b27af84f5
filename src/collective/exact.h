/* Sums of doubles without rounding. Every finite double is a whole multiple of 2^-1074, so their
 * sum is one long integer, and integers add up alike in any order. */
#ifndef PX_COLLECTIVE_EXACT_H
#define PX_COLLECTIVE_EXACT_H

#include <stddef.h>
#include <stdint.h>

/* 2098 bits span the doubles; the others hold the sign and the carries of 2^64 terms. */
enum { PX_EXACT_LIMBS = 34 };

typedef struct px_exact {
    uint64_t limbs[PX_EXACT_LIMBS]; /* in two's complement, the lowest first */
    uint64_t specials;              /* which kinds of term that are not finite it has met */
} px_exact;

void px_exact_sum(px_exact *sum, const double *terms, size_t count);

/* A px_operator on arrays of px_exact. */
void px_exact_add(void *out, const void *left, const void *right, size_t count);

/* To the nearest double, ties to even, whatever the rounding mode. Zero is positive. */
double px_exact_round(const px_exact *sum);

#endif
