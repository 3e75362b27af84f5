/* Special values and the order of sums, in the usual build and under -ffast-math. */
#include "base/arithmetic.h"
#include "collective/exact.h"
#include "copy/kernels.h"
#include "support/support.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* Numbers in ascending order, and then NaNs. */
enum { N_NUMBERS = 12, N_VALUES = N_NUMBERS + 3, N_PAIRS = N_VALUES * N_VALUES };

#define VALUES(PREFIX, signalling)                                                                 \
    {                                                                                              \
        -INFINITY, -PREFIX##_MAX, -1 - PREFIX##_EPSILON, -1, -PREFIX##_TRUE_MIN, -0.0F, 0,         \
            PREFIX##_TRUE_MIN, 1, 1 + PREFIX##_EPSILON, PREFIX##_MAX, INFINITY, NAN, -NAN,         \
            signalling                                                                             \
    }

static const float floats[N_VALUES] = VALUES(FLT, __builtin_nansf(""));
static const double doubles[N_VALUES] = VALUES(DBL, __builtin_nans(""));
static const long double long_doubles[N_VALUES] = VALUES(LDBL, __builtin_nansl(""));

static int winner(pexch_op op, int left, int right)
{
    if (right >= N_NUMBERS)
        return right;
    if (left >= N_NUMBERS)
        return left;
    return (right < left) == (op == PEXCH_MIN) ? right : left;
}

START_TEST(every_pair_has_its_winner_and_raises_nothing)
{
    const pexch_type type = (pexch_type)(PEXCH_FLOAT + _i / 2);
    const pexch_op op = _i % 2 ? PEXCH_MAX : PEXCH_MIN;
    const void *const tables[] = {floats, doubles, long_doubles};
    const char *values = tables[_i / 2];
    const size_t size = px_type_size(type);
    long double storage[4][N_PAIRS];
    char *left = (char *)storage[0], *right = (char *)storage[1];
    char *together = (char *)storage[2], *singly = (char *)storage[3];
    for (size_t i = 0; i < N_PAIRS; i++) {
        memcpy(left + i * size, values + i / N_VALUES * size, size);
        memcpy(right + i * size, values + i % N_VALUES * size, size);
    }

    feclearexcept(FE_ALL_EXCEPT);
    px_operator_of(type, op)(together, left, right, N_PAIRS);
    for (size_t at = 0; at < N_PAIRS * size; at += size)
        px_operator_of(type, op)(singly + at, left + at, right + at, 1);
    ASSERT(!fetestexcept(FE_ALL_EXCEPT), "flags %#x", fetestexcept(FE_ALL_EXCEPT));

    for (int i = 0; i < N_PAIRS; i++) {
        const char *expected = values + (size_t)winner(op, i / N_VALUES, i % N_VALUES) * size;
        ASSERT(!memcmp(together + (size_t)i * size, expected, size) &&
                   !memcmp(singly + (size_t)i * size, expected, size),
               "values %d and %d", i / N_VALUES, i % N_VALUES);
    }
}
END_TEST

static double exact_sum(double a, double b)
{
    px_exact sum;
    px_exact_sum(&sum, (double[]){a, b}, 2);
    return px_exact_round(&sum);
}

START_TEST(exact_sums_keep_special_values)
{
    ASSERT(isnan(exact_sum(1, NAN)), "a NaN");
    ASSERT(isnan(exact_sum(INFINITY, -INFINITY)), "both infinities");
    ASSERT(exact_sum(1, -INFINITY) == -INFINITY, "an infinity");
    ASSERT(exact_sum(DBL_MAX, DBL_MAX) == INFINITY, "overflow");
}
END_TEST

enum { MOST_COPIES = 9 };

/* Sums the copies of one id, in place or into another array. */
static uint64_t bits_of_fold(double *copies, size_t width, bool in_place)
{
    static uint32_t reads[MOST_COPIES] = {0, 1, 2, 3, 4, 5, 6, 7, 8}, writes[] = {0, 1};
    double apart[2];
    const px_copy copy = {.to.indices = in_place ? reads : writes,
                          .from.indices = reads,
                          .bytes = sizeof(double),
                          .axes = {{1, sizeof(double), sizeof(double)}},
                          .type = PEXCH_DOUBLE,
                          .op = PEXCH_SUM,
                          .to_width = in_place ? width : 2,
                          .from_width = width};
    px_folding_kernel (&copy)(&copy, (void *)(in_place ? copies : apart), (void *)copies);
    uint64_t bits;
    memcpy(&bits, in_place ? copies : apart, sizeof bits);
    return bits;
}

/* 2^53 + 1 rounds to 2^53, so only a sum from left to right loses every 1. */
START_TEST(copies_are_summed_from_left_to_right)
{
    for (size_t width = 2; width <= MOST_COPIES; width++) {
        double copies[MOST_COPIES] = {0x1p53, 1, 1, 1, 1, 1, 1, 1, 1};
        ASSERT(bits_of_fold(copies, width, _i) == UINT64_C(0x4340000000000000), "%zu copies",
               width);
    }
}
END_TEST

START_TEST(a_sum_keeps_its_first_nan)
{
    const uint64_t nans[] = {UINT64_C(0x7ff8000000000001), UINT64_C(0x7ff8000000000002)};
    for (size_t width = 2; width <= MOST_COPIES; width++)
        for (size_t first = 0; first + 1 < width; first++) {
            double copies[MOST_COPIES] = {0}, sum;
            memcpy(&copies[first], nans, sizeof nans);
            px_operator_of(PEXCH_DOUBLE, PEXCH_SUM)(&sum, &copies[first], &copies[first + 1], 1);
            uint64_t bits;
            memcpy(&bits, &sum, sizeof bits);
            ASSERT(bits == nans[0], "the operator gives the second NaN");
            ASSERT(bits_of_fold(copies, width, _i) == nans[0], "copy %zu of %zu", first, width);
        }
}
END_TEST

START_TEST(loading_the_library_keeps_subnormals)
{
    volatile double tiny = DBL_MIN;
    tiny /= 4;
    ASSERT(tiny * 4 == DBL_MIN, "subnormals are flushed to zero");
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(every_pair_has_its_winner_and_raises_nothing, 6);
    test_add(exact_sums_keep_special_values);
    test_add_loop(copies_are_summed_from_left_to_right, 2);
    test_add_loop(a_sum_keeps_its_first_nan, 2);
    test_add(loading_the_library_keeps_subnormals);
    return test_main(argc, argv, "1");
}
