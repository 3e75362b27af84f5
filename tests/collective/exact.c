/* Exact sums, against schoolbook addition in hexadecimal whose result strtod rounds. */
#include "suite.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

/* Digits count from 16^-POINT, which is below the last bit of any significand. */
enum { POINT = 300, N_DIGITS = 2 * POINT };

/* Returns the carry out of the top, which is -1 for a negative number. */
static int64_t write_digits(char *text, const int64_t *digits, int sign)
{
    int64_t carry = 0;
    for (int i = 0; i < N_DIGITS; i++) {
        const int64_t value = sign * digits[i] + carry;
        const int64_t digit = (value % 16 + 16) % 16;
        text[N_DIGITS - 1 - i] = "0123456789abcdef"[digit];
        carry = (value - digit) / 16;
    }
    return carry;
}

static double schoolbook_sum(const double *terms, size_t count)
{
    int64_t digits[N_DIGITS] = {0};
    for (size_t i = 0; i < count; i++) {
        int exponent = 0;
        const double fraction = frexp(terms[i], &exponent);
        const int position = exponent - DBL_MANT_DIG + 4 * POINT;
        int64_t rest = (int64_t)ldexp(fraction, DBL_MANT_DIG + position % 4);
        for (int k = position / 4; rest != 0; k++, rest /= 16)
            digits[k] += rest % 16;
    }
    char text[N_DIGITS + 16] = "+0x";
    if (write_digits(text + 3, digits, 1) < 0) {
        text[0] = '-';
        write_digits(text + 3, digits, -1);
    }
    (void)snprintf(text + 3 + N_DIGITS, 12, "p-%d", 4 * POINT);
    return strtod(text, NULL);
}

static void expect_double(double value, double expected)
{
    ASSERT(isnan(expected) ? isnan(value)
                           : value == expected && !signbit(value) == !signbit(expected),
           "%a, not %a", value, expected);
}

/* Every rank has all the terms, and gives a random share of them, which may be empty. */
static double shared_sum(pexch_context *context, const double *terms, size_t count, uint64_t *state)
{
    size_t start = 0;
    size_t own_start = 0;
    size_t own_count = 0;
    for (int rank = 0; rank < test_size; rank++) {
        const size_t rest = count - start;
        const size_t share = rank == test_size - 1 ? rest : test_below(state, rest + 1);
        if (rank == test_rank) {
            own_start = start;
            own_count = share;
        }
        start += share;
    }
    double sum = -1;
    ASSERT_OK(
        pexch_sum_exact(context, own_count ? terms + own_start : NULL, own_count, 1, &sum, NULL));
    return sum;
}

static const struct {
    double sum, terms[5];
} known[] = {
    {0, {-0.0, -0.0, -0.0, -0.0, -0.0}},
    {1, {1e16, 1, -1e16}},
    {0x1p-1074, {DBL_MAX, 0x1p-1074, -DBL_MAX}},
    {-0x3p-1074, {-0x1p-1074, -0x1p-1073}},
    {DBL_MIN, {DBL_MIN - 0x1p-1074, 0x1p-1074}},
    {0x1p-1021, {0x1p-1021, 0x1p-1074}},
    {DBL_MAX, {DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX}},
    {INFINITY, {DBL_MAX, 0x1p970}},
    {DBL_MAX, {DBL_MAX, 0x1p970, -0x1p-1074}},
    {-INFINITY, {-DBL_MAX, -DBL_MAX}},
    {1, {1, 0x1p-53}},
    {1 + 0x1p-51, {1, 0x1p-52, 0x1p-53}},
    {1 + 0x1p-52, {1, 0x1p-53, 0x1p-1074}},
    {-1 - 0x1p-52, {-1, -0x1p-53, -0x1p-100}},
    {2, {2, -0x1p-53}},
    {INFINITY, {-DBL_MAX, -DBL_MAX, INFINITY, INFINITY}},
    {-INFINITY, {1, -INFINITY}},
    {NAN, {INFINITY, 1, -INFINITY}},
    {NAN, {INFINITY, 1, -NAN}},
};

START_TEST(hard_cases_are_rounded_correctly)
{
    enum { N_TERMS = TEST_COUNT(known[0].terms), GAP = 3000 };
    fixture f = fixture_open(TEST_LINK_SHM);
    double *spread = test_alloc(N_TERMS * GAP, sizeof *spread);
    uint64_t state = 1;
    for (int i = 0; i < TEST_COUNT(known); i++) {
        test_note("case %d", i);
        ASSERT(fesetround(i % 2 ? FE_UPWARD : FE_TOWARDZERO) == 0, "no rounding modes");
        expect_double(shared_sum(f.context, known[i].terms, N_TERMS, &state), known[i].sum);
        /* The same among zeros, as long runs take another path. */
        for (size_t k = 0; k < N_TERMS; k++)
            spread[k * GAP] = known[i].terms[k];
        expect_double(shared_sum(f.context, spread, N_TERMS * GAP, &state), known[i].sum);
    }
    fesetround(FE_TONEAREST);
    /* So many that their significands add up to a multiple of 2^64. */
    for (size_t k = 0; k < 4096; k++)
        spread[k] = INFINITY;
    double sum = 0;
    ASSERT_OK(pexch_sum_exact(f.context, spread, 4096, 1, &sum, NULL));
    expect_double(sum, INFINITY);
    free(spread);
    fixture_close(&f);
}
END_TEST

/* Terms of one range of exponents, with either sign or one, and at times nearly cancelling. */
static void make_terms(double *terms, size_t count, uint64_t *state)
{
    const size_t width = 1 + (test_below(state, 2098) >> 4 * test_below(state, 4));
    const int lowest = -1074 + (int)test_below(state, 2099 - width);
    const size_t style = test_below(state, 4);
    for (size_t i = 0; i < count; i++) {
        const double fraction = 1 + ldexp((double)(test_random(state) >> 12), -52);
        const bool negative = style == 0 || (style > 1 && test_below(state, 2));
        terms[i] = ldexp(negative ? -fraction : fraction, lowest + (int)test_below(state, width));
    }
    for (size_t i = 1; style == 3 && i < count / 2; i++)
        terms[count - i] = -terms[i];
}

START_TEST(random_terms_give_the_same_sum_for_any_partition)
{
    enum { MOST = 40000 };
    fixture f = fixture_open(_i);
    double *terms = test_alloc(MOST, sizeof *terms);
    uint64_t state = (uint64_t)_i;
    for (int round = 0; round < test_scaled(320 / (test_size + 1)); round++) {
        test_note("round %d", round);
        const size_t count = test_below(&state, MOST) >> 4 * test_below(&state, 4);
        make_terms(terms, count, &state);
        expect_double(shared_sum(f.context, terms, count, &state), schoolbook_sum(terms, count));
    }
    free(terms);
    fixture_close(&f);
}
END_TEST

START_TEST(many_sums_are_one_call)
{
    fixture f = fixture_open(_i);
    const size_t batches[] = {0, 3, _i == TEST_LINK_TINY_CHUNKS ? 20 : 300};
    /* Rank r gives r + 1 terms to each sum. */
    const size_t count = (size_t)test_rank + 1;
    const size_t total = (size_t)(test_size * (test_size + 1) / 2);
    double *terms = test_alloc(total, sizeof *terms);
    for (int i = 0; i < TEST_COUNT(batches); i++) {
        const size_t n_sums = batches[i];
        double *values = test_alloc(n_sums * count + 1, sizeof *values);
        double *sums = test_alloc(2 * n_sums + 1, sizeof *sums);
        double *expected = sums + n_sums;
        uint64_t state = n_sums;
        for (size_t k = 0; k < n_sums; k++) {
            make_terms(terms, total, &state);
            memcpy(values + k * count, terms + count * (count - 1) / 2, count * sizeof *terms);
            expected[k] = schoolbook_sum(terms, total);
        }
        pexch_request *request = NULL;
        ASSERT_OK(pexch_sum_exact(f.context, values, count, n_sums, sums, &request));
        ASSERT_OK(pexch_wait(&request));
        for (size_t k = 0; k < n_sums; k++)
            expect_double(sums[k], expected[k]);
        free(values);
        free(sums);
    }
    free(terms);
    fixture_close(&f);
}
END_TEST

void add_exact_tests(void)
{
    test_add(hard_cases_are_rounded_correctly);
    test_add_loop(random_terms_give_the_same_sum_for_any_partition, TEST_LINK_NODES_OF_2 + 1);
    test_add_loop(many_sums_are_one_call, TEST_N_LINKS);
}
