/* Reductions and prefix sums against plain MPI, on values whose sums need no rounding. */
#include "suite.h"

#include <math.h>

static const size_t type_sizes[] = {
    [PEXCH_BYTE] = 1, 4, 8, 8, sizeof(float), sizeof(double), sizeof(long double), sizeof(bool)};

enum { EVERYONE = -1, PREFIX = -2 };

typedef struct job {
    int root;
    size_t count;
    pexch_type type;
    pexch_op op;
    bool in_place;
} job;

static void *make_values(const job *self, uint64_t seed)
{
    void *values = test_alloc(self->count + 1, type_sizes[self->type]);
    uint64_t state = test_seed(seed, (uint64_t)test_rank, 0);
    for (size_t i = 0; i < self->count; i++) {
        const int64_t value = (int64_t)(test_random(&state) >> 48) - 30000;
        if (self->op == PEXCH_PROD) /* from -2 to 4, so that the product is exact */
            set_value(self->type, values, i,
                      (long double)(llabs(value) % 7 - (self->type == PEXCH_UINT64 ? 0 : 2)));
        else if (self->op > PEXCH_PROD) /* true about half the time once combined, and seldom 1 */
            set_value(self->type, values, i,
                      (value % (test_size + 1) == 0) == (self->op == PEXCH_LOR)
                          ? (long double)(llabs(value) + 1)
                          : 0);
        else if (self->type == PEXCH_INT32)
            ((int32_t *)values)[i] = (int32_t)value;
        else if (self->type == PEXCH_INT64)
            ((int64_t *)values)[i] = value * (INT64_C(1) << 40);
        else if (self->type == PEXCH_UINT64) /* MPICH 4.0 compares these as if they had a sign */
            ((uint64_t *)values)[i] = (uint64_t)llabs(value) << 40;
        else if (self->type == PEXCH_FLOAT)
            ((float *)values)[i] = (float)value / 4;
        else if (self->type == PEXCH_DOUBLE)
            ((double *)values)[i] = (double)value / 4;
        else
            ((long double *)values)[i] = (long double)value / 4;
    }
    return values;
}

static void *by_plain_mpi(const job *self, const void *in)
{
    MPI_Datatype types[] = {
        [PEXCH_BYTE] = MPI_BYTE, MPI_INT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE,
        MPI_LONG_DOUBLE,         MPI_C_BOOL};
    MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_PROD, MPI_LAND, MPI_LOR};
    void *out = test_alloc(self->count + 1, type_sizes[self->type]);
    MPI_Request request;
    if (self->root == PREFIX)
        MPI_Iexscan(in, out, (int)self->count, types[self->type], MPI_SUM, MPI_COMM_WORLD,
                    &request);
    else
        MPI_Iallreduce(in, out, (int)self->count, types[self->type], ops[self->op], MPI_COMM_WORLD,
                       &request);
    test_wait(&request);
    if (self->root == PREFIX && test_rank == 0)
        memset(out, 0, self->count * type_sizes[self->type]);
    /* On one rank, MPI only copies. */
    for (size_t i = 0; test_size == 1 && self->op > PEXCH_PROD && i < self->count; i++)
        set_value(self->type, out, i, value_at(self->type, out, i) != 0);
    return out;
}

static bool equal(const job *self, const void *a, const void *b)
{
    if (self->type != PEXCH_LONG_DOUBLE)
        return memcmp(a, b, self->count * type_sizes[self->type]) == 0;
    for (size_t i = 0; i < self->count; i++)
        if (((const long double *)a)[i] != ((const long double *)b)[i])
            return false;
    return true;
}

static pexch_status start(pexch_context *context, const job *self, const void *in, void *out,
                          pexch_request **request)
{
    if (self->root == PREFIX)
        return pexch_prefix_sum(context, in, out, self->count, self->type, request);
    if (self->root == EVERYONE)
        return pexch_allreduce(context, in, out, self->count, self->type, self->op, request);
    return pexch_reduce(context, self->root, in, out, self->count, self->type, self->op, request);
}

static void run(pexch_context *context, const job *self)
{
    test_note("root %d, count %zu, type %d, op %d, in place %d", self->root, self->count,
              self->type, self->op, self->in_place);
    void *in = make_values(self, 1);
    void *original = make_values(self, 1);
    void *out = self->in_place ? in : make_values(self, 2);
    void *expected = by_plain_mpi(self, in);
    const bool gets_result = self->root < 0 || self->root == test_rank;

    ASSERT_OK(start(context, self, in, gets_result || self->in_place ? out : NULL, NULL));
    ASSERT(!gets_result || equal(self, out, expected), "wrong result");
    ASSERT((gets_result && self->in_place) || equal(self, in, original), "the input changed");
    if (out != in)
        free(out);
    free(in);
    free(original);
    free(expected);
}

START_TEST(every_type_and_op_matches_mpi)
{
    static const size_t counts[] = {1, 1100, 19};
    fixture f = fixture_open(TEST_LINK_SHM);
    for (pexch_type type = PEXCH_INT32; type <= PEXCH_LONG_DOUBLE; type++) {
        for (int i = 0; i < TEST_COUNT(counts); i++) {
            for (pexch_op op = PEXCH_SUM; op <= PEXCH_PROD; op++) {
                run(f.context, &(job){EVERYONE, counts[i], type, op, i == 2});
                run(f.context, &(job){(int)op % test_size, counts[i], type, op, i == 0});
            }
            run(f.context, &(job){PREFIX, counts[i], type, PEXCH_SUM, i == 2});
        }
    }
    fixture_close(&f);
}
END_TEST

START_TEST(logical_ops_match_mpi)
{
    static const pexch_type types[] = {PEXCH_INT32, PEXCH_INT64, PEXCH_UINT64, PEXCH_BOOL};
    static const size_t counts[] = {1, 5001, 19};
    fixture f = fixture_open(TEST_LINK_SHM);
    for (int t = 0; t < TEST_COUNT(types); t++) {
        for (int i = 0; i < TEST_COUNT(counts); i++) {
            for (pexch_op op = PEXCH_LAND; op <= PEXCH_LOR; op++) {
                run(f.context, &(job){EVERYONE, counts[i], types[t], op, i == 2});
                run(f.context, &(job){t % test_size, counts[i], types[t], op, i == 0});
            }
        }
    }
    fixture_close(&f);
}
END_TEST

START_TEST(every_root_and_size_matches_mpi)
{
    fixture f = fixture_open(_i);
    /* Around a contribution, then halved once or twice, and last several pieces and a short one. */
    const size_t counts[] = {0, 512, 513, f.large / 256 + 1, f.large / 112, 2 * f.large / 8 + 3};
    for (int root = PREFIX; root < test_size; root += test_quick() && root >= 0 ? 3 : 1) {
        for (int i = 0; i < TEST_COUNT(counts); i++) {
            const bool is_longest = i == TEST_COUNT(counts) - 1;
            if (is_longest && (root - PREFIX) % TEST_N_LINKS != _i && test_size > 3)
                continue;
            run(f.context, &(job){root, counts[i], PEXCH_DOUBLE, PEXCH_SUM, (i + root + _i) % 2});
        }
    }
    fixture_close(&f);
}
END_TEST

START_TEST(a_nested_array_is_reduced_as_its_parts)
{
    enum { N = 5 };
    fixture f = fixture_open(_i);
    for (int round = 0; round < 4; round++) {
        const size_t counts[N] = {3, 0, round / 2 ? f.large / 64 : 17, 1, 0};
        const int root = round % 2 ? _i % test_size : EVERYONE;
        const bool gets_result = root == EVERYONE || root == test_rank;
        job whole = {root, 0, PEXCH_INT64, PEXCH_MAX, false};
        for (int i = 0; i < N; i++)
            whole.count += counts[i];
        int64_t *in = make_values(&whole, 3);
        int64_t *out = make_values(&whole, 4);
        int64_t *expected = by_plain_mpi(&whole, in);
        /* The parts lie in reverse, so that the list's order is not the memory's. */
        pexch_array arrays[N] = {0};
        for (size_t i = 0, end = whole.count; i < N; end -= counts[i++])
            if (counts[i] > 0)
                arrays[i] = (pexch_array){in + end - counts[i],
                                          gets_result ? out + end - counts[i] : NULL, counts[i]};

        pexch_request *request = NULL;
        ASSERT_OK(
            root == EVERYONE
                ? pexch_allreduce_nested(f.context, arrays, N, whole.type, whole.op, &request)
                : pexch_reduce_nested(f.context, root, arrays, N, whole.type, whole.op, &request));
        memset(arrays, 0, sizeof arrays);
        ASSERT_OK(pexch_wait(&request));
        ASSERT(!gets_result || equal(&whole, out, expected), "wrong result in round %d", round);
        free(in);
        free(out);
        free(expected);
    }
    ASSERT_OK(pexch_allreduce_nested(f.context, NULL, 0, PEXCH_FLOAT, PEXCH_SUM, NULL));
    fixture_close(&f);
}
END_TEST

static void expect_same_everywhere(const void *data, size_t bytes)
{
    void *first = test_alloc(bytes, 1);
    memcpy(first, data, bytes);
    test_bcast(first, bytes, 0);
    ASSERT(memcmp(first, data, bytes) == 0, "rank 0 has other bits");
    free(first);
}

START_TEST(rounded_sums_have_the_same_bits_on_every_rank_and_in_every_run)
{
    enum { N = 3, MOST = 9000 };
    fixture f = fixture_open(_i);
    const size_t counts[N] = {7, 600, _i == TEST_LINK_TINY_CHUNKS ? 700 : MOST};
    double *in = test_alloc(MOST, sizeof *in);
    double(*out)[N][MOST] = test_alloc(2, sizeof *out);
    uint64_t state = (uint64_t)test_rank;
    for (size_t i = 0; i < MOST; i++)
        in[i] = ldexp((double)test_random(&state) - 1e19, (int)test_below(&state, 40));
    in[2] = nan(test_rank % 2 ? "1" : "2");

    for (int round = 0; round < test_scaled(10); round++) {
        if (round % test_size == test_rank)
            test_sleep(0.001);
        pexch_request *requests[N];
        for (int i = 0; i < N; i++)
            ASSERT_OK(pexch_allreduce(f.context, in, out[round > 0][i], counts[i], PEXCH_DOUBLE,
                                      PEXCH_SUM, &requests[i]));
        for (int i = 0; i < N; i++)
            ASSERT_OK(pexch_wait(&requests[(i + test_rank) % N]));
        ASSERT(round == 0 || memcmp((void *)out[0], (void *)out[1], sizeof *out) == 0,
               "other bits in round %d", round);
    }
    expect_same_everywhere(out[0], sizeof *out);
    free(in);
    free(out);
    fixture_close(&f);
}
END_TEST

START_TEST(long_doubles_agree_in_their_padding)
{
    enum { MOST = 300 };
    fixture f = fixture_open(TEST_LINK_SHM);
    for (size_t count = 1; count <= MOST; count += MOST - 1) {
        long double *values = random_bytes(count * sizeof *values, (uint64_t)test_rank);
        for (size_t i = 0; i < count; i++)
            values[i] = 1.0L / (test_rank + 3);
        ASSERT_OK(
            pexch_allreduce(f.context, values, values, count, PEXCH_LONG_DOUBLE, PEXCH_MAX, NULL));
        ASSERT(values[count - 1] == 1.0L / 3, "the maximum is %Lg", values[count - 1]);
        expect_same_everywhere(values, count * sizeof *values);
        free(values);
    }
    fixture_close(&f);
}
END_TEST

static double rounding_term(int rank, size_t index)
{
    uint64_t state = test_seed(3, (uint64_t)rank, index);
    return (double)(test_random(&state) >> 11) / 3e15 - 1.5;
}

static double pairwise_sum(size_t index)
{
    double sums[MOST_RANKS] = {0};
    int width = 1;
    while (2 * width <= test_size)
        width *= 2;
    const int n_pairs = test_size - width;
    for (int rank = 0; rank < test_size; rank++)
        sums[rank < 2 * n_pairs ? rank / 2 : rank - n_pairs] += rounding_term(rank, index);
    for (int distance = 1; distance < width; distance *= 2)
        for (int i = 0; i < width; i += 2 * distance)
            sums[i] += sums[i + distance];
    return sums[0];
}

START_TEST(sums_follow_the_pairwise_tree)
{
    /* In a swap, in the consensus, and in the butterfly. */
    static const size_t counts[] = {25, 25, 500, 9000};
    static double values[9000];
    static const char *const layouts[] = {"", "shm=off", "ranks_per_node=1"};
    fixture f = fixture_open_with(layouts[_i]);
    for (int k = 0; k < TEST_COUNT(counts); k++) {
        for (size_t i = 0; i < counts[k]; i++)
            values[i] = rounding_term(test_rank, i);
        ASSERT_OK(
            pexch_allreduce(f.context, values, values, counts[k], PEXCH_DOUBLE, PEXCH_SUM, NULL));
        for (size_t i = 0; i < counts[k]; i++)
            ASSERT(values[i] == pairwise_sum(i), "sum %zu of %zu differs", i, counts[k]);
    }
    fixture_close(&f);
}
END_TEST

START_TEST(a_nan_wins_and_integers_wrap)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    for (pexch_op op = PEXCH_MIN; op <= PEXCH_MAX; op++) {
        double values[MOST_RANKS + 1] = {0};
        values[test_rank] = NAN;
        ASSERT_OK(pexch_allreduce(f.context, values, values, (size_t)test_size + 1, PEXCH_DOUBLE,
                                  op, NULL));
        for (int i = 0; i <= test_size; i++)
            ASSERT(!isnan(values[i]) == (i == test_size), "element %d is %g", i, values[i]);
    }
    int32_t sum = test_rank == 0 ? INT32_MAX : 1;
    ASSERT_OK(pexch_allreduce(f.context, &sum, &sum, 1, PEXCH_INT32, PEXCH_SUM, NULL));
    ASSERT(sum == (test_size == 1 ? INT32_MAX : INT32_MIN + (test_size - 2)), "the sum is %d", sum);
    int32_t product = test_rank == 0 ? INT32_MAX : -2;
    ASSERT_OK(pexch_allreduce(f.context, &product, &product, 1, PEXCH_INT32, PEXCH_PROD, NULL));
    uint32_t wrapped = INT32_MAX;
    for (int rank = 1; rank < test_size; rank++)
        wrapped *= (uint32_t)-2;
    ASSERT((uint32_t)product == wrapped, "the product is %d", product);
    uint64_t most = test_rank == 0 ? UINT64_MAX : 1;
    ASSERT_OK(pexch_allreduce(f.context, &most, &most, 1, PEXCH_UINT64, PEXCH_MAX, NULL));
    ASSERT(most == UINT64_MAX, "the largest unsigned value lost");
    fixture_close(&f);
}
END_TEST

void add_reduction_tests(void)
{
    test_add(every_type_and_op_matches_mpi);
    test_add(logical_ops_match_mpi);
    test_add_loop(every_root_and_size_matches_mpi, TEST_N_LINKS);
    test_add_loop(a_nested_array_is_reduced_as_its_parts, TEST_N_LINKS);
    test_add_loop(rounded_sums_have_the_same_bits_on_every_rank_and_in_every_run, TEST_N_LINKS);
    if (!getenv("MPIR_CVAR_NUM_CLIQUES"))
        test_add_loop(sums_follow_the_pairwise_tree, 3);
    test_add(long_doubles_agree_in_their_padding);
    test_add(a_nan_wins_and_integers_wrap);
}
