/* Terms are added to digits of 32 bits that have 64 bits of room, so that carries can wait until
 * the end. A long run first goes through one bin for each sign and exponent, where a term costs one
 * addition and no shift. */
#include "collective/exact.h"

#include "base/inline.h"

#include <stdbool.h>
#include <string.h>

enum {
    FRACTION_BITS = 52,
    SPECIAL_EXPONENT = 0x7ff, /* also the mask of the exponent */
    SIGN_OF_BIN = 0x800,
    N_BINS = 2 * SIGN_OF_BIN,
    DIGIT_BITS = 32,
    N_DIGITS = 2 * PX_EXACT_LIMBS,
    /* Clearing and reading the bins costs more than they save on a shorter run. A digit has room
     * for twice as many terms. */
    LONG_RUN = 1024
};

/* A NaN counts as infinities of both signs, whose sum it is. */
enum { MET_PLUS_INFINITY = 1, MET_MINUS_INFINITY = 2, MET_NAN = 3 };

static const uint64_t hidden_bit = UINT64_C(1) << FRACTION_BITS;
static const uint64_t infinity_bits = (uint64_t)SPECIAL_EXPONENT << FRACTION_BITS;

typedef struct accumulator {
    int64_t digits[N_DIGITS];
    unsigned specials; /* by sign alone; if there are any, the digits mean nothing */
} accumulator;

static inline uint64_t bits_of(const double *term)
{
    uint64_t bits = 0;
    memcpy(&bits, term, sizeof bits);
    return bits;
}

static inline uint64_t significand_of(uint64_t bits)
{
    const uint64_t is_normal = (bits & infinity_bits) != 0;
    return (bits & (hidden_bit - 1)) | is_normal << FRACTION_BITS;
}

/* Adds value * 2^raised, in the units and with the sign of a bin. value has at most 53 bits. */
static inline void add(accumulator *sum, unsigned bin, uint64_t value, unsigned raised)
{
    const unsigned exponent = bin & SPECIAL_EXPONENT;
    const unsigned position = exponent - (exponent != 0) + raised;
    const unsigned shift = position % DIGIT_BITS;
    const int64_t sign = 1 - 2 * (int64_t)(bin / SIGN_OF_BIN);
    int64_t *digit = &sum->digits[position / DIGIT_BITS];
    digit[0] += sign * (int64_t)(uint32_t)(value << shift);
    digit[1] += sign * (int64_t)(value >> (DIGIT_BITS - shift));
    if (PX_UNLIKELY(exponent == SPECIAL_EXPONENT))
        sum->specials |= sign > 0 ? MET_PLUS_INFINITY : MET_MINUS_INFINITY;
}

static void add_short_run(accumulator *sum, const double *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = bits_of(&terms[i]);
        add(sum, (unsigned)(bits >> FRACTION_BITS), significand_of(bits), 0);
    }
}

static __attribute__((noinline)) void carry_out_of_bin(accumulator *sum, unsigned bin)
{
    add(sum, bin, 1, 2 * DIGIT_BITS);
}

static void empty_bins(accumulator *sum, const uint64_t *bins)
{
    enum { GROUP = 8 };
    for (unsigned first = 0; first < N_BINS; first += GROUP) {
        uint64_t any = 0;
#pragma GCC unroll 8
        for (unsigned i = 0; i < GROUP; i++)
            any |= bins[(size_t)first + i];
        for (unsigned bin = first; any && bin < first + GROUP; bin++) {
            if (bins[bin] == 0)
                continue;
            add(sum, bin, (uint32_t)bins[bin], 0);
            add(sum, bin, bins[bin] >> DIGIT_BITS, DIGIT_BITS);
        }
    }
}

/* Not inlined, so that a short run does not pay for the bins' stack. */
static __attribute__((noinline)) void add_long_run(accumulator *sum, const double *terms,
                                                   size_t count)
{
    uint64_t bins[N_BINS] = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = bits_of(&terms[i]);
        const size_t bin = bits >> FRACTION_BITS;
        if (PX_UNLIKELY(__builtin_add_overflow(bins[bin], significand_of(bits), &bins[bin])))
            carry_out_of_bin(sum, (unsigned)bin);
    }
    empty_bins(sum, bins);
}

/* Without its sign, a NaN's bits exceed those of infinity. The loop has no branch to mispredict. */
static bool holds_nan(const double *terms, size_t count)
{
    uint64_t borrows = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        borrows |= infinity_bits - (bits_of(&terms[i]) & INT64_MAX);
    return borrows >> 63;
}

void px_exact_sum(px_exact *sum, const double *terms, size_t count)
{
    accumulator partial = {.specials = 0};
    if (count < LONG_RUN)
        add_short_run(&partial, terms, count);
    else
        add_long_run(&partial, terms, count);
    sum->specials = partial.specials && holds_nan(terms, count) ? MET_NAN : partial.specials;

    int64_t carry = 0;
    for (size_t i = 0; i < PX_EXACT_LIMBS; i++) {
        const int64_t low = partial.digits[2 * i] + carry;
        const int64_t high = partial.digits[2 * i + 1] + (low >> DIGIT_BITS);
        sum->limbs[i] = (uint32_t)low | (uint64_t)high << DIGIT_BITS;
        carry = high >> DIGIT_BITS;
    }
}

void px_exact_add(void *out, const void *left, const void *right, size_t count)
{
    px_exact *sum = out;
    const px_exact *a = left;
    const px_exact *b = right;
    for (size_t k = 0; k < count; k++) {
        uint64_t carry = 0;
        for (size_t i = 0; i < PX_EXACT_LIMBS; i++) {
            const uint64_t partial = a[k].limbs[i] + carry;
            const uint64_t total = partial + b[k].limbs[i];
            carry = (uint64_t)(partial < carry) + (total < partial);
            sum[k].limbs[i] = total;
        }
        sum[k].specials = a[k].specials | b[k].specials;
    }
}

static void negate(uint64_t *negated, const uint64_t *limbs)
{
    bool carry = true;
    for (size_t i = 0; i < PX_EXACT_LIMBS; i++) {
        negated[i] = ~limbs[i] + carry;
        carry &= limbs[i] == 0;
    }
}

/* The bits of the double that is nearest to a magnitude. */
static uint64_t round_magnitude(const uint64_t *limbs)
{
    enum { SPARE_BITS = 63 - FRACTION_BITS, HALF = 1 << (SPARE_BITS - 1) };
    unsigned top = PX_EXACT_LIMBS - 1;
    while (top > 0 && limbs[top] == 0)
        top--;
    if (top == 0 && limbs[0] < 2 * hidden_bit)
        return limbs[0];

    /* The leading 64 bits, the last of which also stands for all that follow. */
    const unsigned zeros = (unsigned)__builtin_clzll(limbs[top]);
    const uint64_t below = top > 0 ? limbs[top - 1] : 0;
    uint64_t rest = below << zeros;
    for (unsigned i = 0; i + 1 < top; i++)
        rest |= limbs[i];
    const uint64_t leading = limbs[top] << zeros | below >> 1 >> (63 - zeros) | (rest != 0);

    /* The hidden bit adds one to the exponent, and so does a rounding that overflows into it. */
    const uint64_t exponent = 64 * top + SPARE_BITS - zeros;
    uint64_t bits = (exponent << FRACTION_BITS) + (leading >> SPARE_BITS);
    bits += leading % (2 * (uint64_t)HALF) + bits % 2 > HALF;
    return bits < infinity_bits ? bits : infinity_bits;
}

static uint64_t rounded_bits(const px_exact *sum)
{
    if (sum->specials == MET_PLUS_INFINITY)
        return infinity_bits;
    if (sum->specials == MET_MINUS_INFINITY)
        return infinity_bits | UINT64_C(1) << 63;
    if (sum->specials)
        return infinity_bits | hidden_bit >> 1;

    const uint64_t sign = sum->limbs[PX_EXACT_LIMBS - 1] >> 63;
    uint64_t negated[PX_EXACT_LIMBS];
    if (sign)
        negate(negated, sum->limbs);
    return round_magnitude(sign ? negated : sum->limbs) | sign << 63;
}

double px_exact_round(const px_exact *sum)
{
    const uint64_t bits = rounded_bits(sum);
    double rounded = 0;
    memcpy(&rounded, &bits, sizeof rounded);
    return rounded;
}
