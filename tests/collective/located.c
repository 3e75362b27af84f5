/* pexch_allreduce_located against a serial search of all ranks' values. */
#include "suite.h"

#include <math.h>

typedef struct entry {
    long double value;
    int64_t location;
} entry;

/* Few distinct values, so that ties are common. Locations do not follow the ranks. */
static entry entry_of(pexch_type type, int rank, size_t i)
{
    static const long double reals[] = {-0.0L, 0.0L, NAN, -1.5L, 2.25L, 2.25L, -INFINITY, -NAN};
    uint64_t state = test_seed(type, (uint64_t)rank, i);
    const size_t pick = test_below(&state, TEST_COUNT(reals));
    entry made = {reals[pick], (int64_t)test_random(&state)};
    if (type == PEXCH_UINT64)
        made.value = (long double)((uint64_t)(pick % 4) << 62);
    else if (type < PEXCH_FLOAT)
        made.value = ((int)pick % 4 - 2) * (type == PEXCH_INT32 ? 1.0L : 0x1p40L);
    return made;
}

static bool is_same(long double a, long double b)
{
    return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

static bool beats(entry a, entry b, pexch_op op)
{
    if (is_same(a.value, b.value))
        return a.location < b.location;
    if (isnan(a.value) || isnan(b.value))
        return isnan(a.value);
    const bool is_less = a.value == b.value ? signbit(a.value) != 0 : a.value < b.value;
    return is_less == (op == PEXCH_MIN);
}

static void run(pexch_context *context, pexch_type type, pexch_op op, size_t count, bool in_place)
{
    test_note("type %d, op %d, count %zu, in place %d", type, op, count, in_place);
    long double *values = test_alloc(2 * count + 1, sizeof *values);
    int64_t *locations = test_alloc(2 * count + 1, sizeof *locations);
    const size_t shift = in_place ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        set_value(type, values, i, entry_of(type, test_rank, i).value);
        locations[i] = entry_of(type, test_rank, i).location;
    }
    pexch_request *request = NULL;
    ASSERT_OK(pexch_allreduce_located(context, values, locations, values + shift, locations + shift,
                                      count, type, op, test_rank % 2 ? &request : NULL));
    ASSERT_OK(pexch_wait(&request));
    for (size_t i = 0; i < count; i++) {
        entry best = entry_of(type, 0, i);
        for (int rank = 1; rank < test_size; rank++)
            if (beats(entry_of(type, rank, i), best, op))
                best = entry_of(type, rank, i);
        ASSERT(is_same(value_at(type, values + shift, i), best.value), "value %zu is wrong", i);
        ASSERT(locations[shift + i] == best.location, "location %zu is wrong", i);
    }
    free(values);
    free(locations);
}

START_TEST(the_winner_comes_with_its_location)
{
    fixture f = fixture_open(_i);
    for (pexch_type type = PEXCH_INT32; type <= PEXCH_LONG_DOUBLE; type++) {
        for (pexch_op op = PEXCH_MIN; op <= PEXCH_MAX; op++) {
            run(f.context, type, op, 100, op == PEXCH_MIN);
            if ((int)type % TEST_N_LINKS == _i)
                run(f.context, type, op, f.large / 128 + 300, op == PEXCH_MAX);
        }
    }
    run(f.context, PEXCH_DOUBLE, PEXCH_MIN, 0, false);
    fixture_close(&f);
}
END_TEST

START_TEST(bad_locations_and_other_ops_are_refused)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    int64_t values[2] = {0}, at[3] = {0};
    const struct {
        int64_t *in, *out;
        pexch_op op;
        const char *words;
    } slips[] = {{NULL, at, PEXCH_MIN, "in_locations"},
                 {at, NULL, PEXCH_MIN, "out_locations"},
                 {at, at + 1, PEXCH_MIN, "not the same array"},
                 {at, values, PEXCH_MIN, "out and out_locations"},
                 {at, at, PEXCH_SUM, "PEXCH_SUM"}};
    for (int i = 0; i < TEST_COUNT(slips); i++) {
        const bool errs = test_rank == test_size - 1;
        ASSERT_ERROR(pexch_allreduce_located(f.context, values, errs ? slips[i].in : at, values,
                                             errs ? slips[i].out : at, 2, PEXCH_INT64,
                                             errs ? slips[i].op : PEXCH_MIN, NULL),
                     PEXCH_ERR_ARGUMENT, slips[i].words);
    }
    fixture_close(&f);
}
END_TEST

void add_located_tests(void)
{
    test_add_loop(the_winner_comes_with_its_location, TEST_N_LINKS);
    test_add(bad_locations_and_other_ops_are_refused);
}
