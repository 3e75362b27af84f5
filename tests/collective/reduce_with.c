/* pexch_allreduce_with against a serial loop, with a function that does not commute. */
#include "suite.h"

/* x -> scale * x + shift, modulo 2^32. An element is a row of these. */
typedef struct map {
    uint32_t scale, shift;
} map;

static void compose(const void *left, const void *right, void *out, size_t count, void *maps_each)
{
    for (size_t i = 0; i < count * *(const size_t *)maps_each; i++) {
        const map first = ((const map *)left)[i], then = ((const map *)right)[i];
        ((map *)out)[i] = (map){then.scale * first.scale, then.scale * first.shift + then.shift};
    }
}

static map *maps_of(int rank, size_t count)
{
    map *maps = random_bytes((count + 1) * sizeof *maps, test_seed(count, (uint64_t)rank, 0));
    for (size_t i = 0; i < count; i++)
        maps[i].scale |= 1; /* so that no rank's map is lost in a product */
    return maps;
}

static void run(pexch_context *context, size_t count, size_t maps_each, bool in_place)
{
    test_note("%zu elements of %zu maps, in place %d", count, maps_each, in_place);
    const size_t total = count * maps_each;
    map *in = maps_of(test_rank, total), *out = in_place ? in : maps_of(test_size, total);
    map *expected = maps_of(0, total);
    for (int rank = 1; rank < test_size; rank++) {
        map *next = maps_of(rank, total);
        compose(expected, next, expected, count, &maps_each);
        free(next);
    }
    pexch_request *request = NULL;
    ASSERT_OK(pexch_allreduce_with(context, in, out, count, maps_each * sizeof(map), compose,
                                   &maps_each, test_rank % 2 ? &request : NULL));
    ASSERT_OK(pexch_wait(&request));
    ASSERT(memcmp(out, expected, total * sizeof(map)) == 0, "wrong result");
    if (out != in)
        free(out);
    free(in);
    free(expected);
}

START_TEST(a_callers_function_combines_in_rank_order)
{
    fixture f = fixture_open(_i);
    /* Around what a consensus carries; halved; then elements too large to halve or fit a piece. */
    const size_t many = f.large / sizeof(map);
    const size_t shapes[][2] = {{0, 1},   {1, 1},         {5, 3},         {512, 1},
                                {513, 1}, {many / 15, 3}, {3, many / 16}, {2, many}};
    for (int i = 0; i < TEST_COUNT(shapes); i++)
        run(f.context, shapes[i][0], shapes[i][1], (i + _i) % 2);
    fixture_close(&f);
}
END_TEST

START_TEST(a_missing_function_reaches_all)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    map value = {1, 0};
    size_t one = 1;
    ASSERT_ERROR(pexch_allreduce_with(f.context, &value, &value, 1, sizeof value,
                                      test_rank == 0 ? NULL : compose, &one, NULL),
                 PEXCH_ERR_ARGUMENT, "combine is NULL");
    fixture_close(&f);
}
END_TEST

void add_reduce_with_tests(void)
{
    test_add_loop(a_callers_function_combines_in_rank_order, TEST_N_LINKS);
    test_add(a_missing_function_reaches_all);
}
