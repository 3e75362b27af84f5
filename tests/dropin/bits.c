/* Reductions whose bits depend on how they are computed, beside MPI's own blocking call. */
#include "solver.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { MOST_BYTES = 40000 };

static void compare_bits(const void *in, int count, MPI_Datatype type, MPI_Op op)
{
    static double out[MOST_BYTES / sizeof(double)], expected[MOST_BYTES / sizeof(double)];
    int width;
    MPI_Type_size(type, &width);
    const size_t bytes = (size_t)count * (size_t)width;
    PMPI_Allreduce(in, expected, count, type, op, MPI_COMM_WORLD);
    MPI_Allreduce(in, out, count, type, op, MPI_COMM_WORLD);
    REQUIRE(memcmp(out, expected, bytes) == 0);
    memcpy(out, in, bytes);
    memcpy(expected, in, bytes);
    PMPI_Allreduce(MPI_IN_PLACE, expected, count, type, op, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, out, count, type, op, MPI_COMM_WORLD);
    REQUIRE(memcmp(out, expected, bytes) == 0);
}

/* 20 calls on one double, and 6 on arrays, for which MPIs have other algorithms. */
void rounding(void)
{
    static double terms[MOST_BYTES / sizeof(double)];
    for (int i = 0; i < COUNT(terms); i++)
        terms[i] = (rank % 2 ? -1.0 : 1.0) * (i + 3) / (7 * rank + 3 + i % 11);
    for (int i = 0; i < 10; i++)
        compare_bits(&terms[i], 1, MPI_DOUBLE, MPI_SUM);
    compare_bits(terms, 100, MPI_DOUBLE, MPI_PROD);
    compare_bits(terms, 300, MPI_C_DOUBLE_COMPLEX, MPI_SUM);
    compare_bits(terms, COUNT(terms), MPI_DOUBLE, MPI_SUM);
}

/* Each pair of values meets alone and, unless they are added, at the end of an array. */
static void compare_pairs(const void *values, int n_values, MPI_Datatype type, MPI_Op op)
{
    enum { LENGTH = 19 };
    int width;
    MPI_Type_size(type, &width);
    for (int pair = 0; pair < n_values * n_values; pair++) {
        uint64_t array[LENGTH] = {0};
        const size_t own = (size_t)(rank == 0 ? pair / n_values : pair % n_values);
        char *last = (char *)array + (LENGTH - 1) * (size_t)width;
        memcpy(last, (const char *)values + own * (size_t)width, (size_t)width);
        compare_bits(last, 1, type, op);
        if (op != MPI_SUM)
            compare_bits(array, LENGTH, type, op);
    }
}

void special_values(void)
{
    const double doubles[] = {1, 0.0, -0.0, NAN, -NAN, -INFINITY, DBL_TRUE_MIN};
    const float floats[] = {1, 0.0F, -0.0F, NAN, -NAN, -INFINITY, FLT_TRUE_MIN};
    const uint64_t longs[] = {5, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN};
    const uint32_t ints[] = {5, UINT32_MAX, INT32_MAX, (uint32_t)INT32_MIN};
    const unsigned char flags[] = {0, 1, 2};
    const MPI_Op ops[] = {MPI_MIN, MPI_MAX, MPI_SUM};
    for (int i = 0; i < COUNT(ops); i++) {
        compare_pairs(doubles, COUNT(doubles), MPI_DOUBLE, ops[i]);
        compare_pairs(floats, COUNT(floats), MPI_FLOAT, ops[i]);
        compare_pairs(longs, COUNT(longs), MPI_UINT64_T, ops[i]);
        compare_pairs(longs, COUNT(longs), MPI_INT64_T, ops[i]);
        compare_pairs(ints, COUNT(ints), MPI_UNSIGNED, ops[i]);
        compare_pairs(ints, COUNT(ints), MPI_INT, ops[i]);
    }
    compare_pairs(flags, COUNT(flags), MPI_UNSIGNED_CHAR, MPI_LAND);
    compare_pairs(flags, COUNT(flags), MPI_UNSIGNED_CHAR, MPI_LOR);
}
