/* Repartitions, and index lists run forward and backward. An entry's value follows from its id. */
#include "support/support.h"

#include <stdlib.h>

typedef struct side {
    int64_t *ids, *values;
    size_t count;
} side;

static side new_side(size_t capacity)
{
    return (side){test_alloc(capacity, sizeof(int64_t)), test_alloc(capacity, sizeof(int64_t)), 0};
}

static pexch_field field_of(const side *entries)
{
    return (pexch_field){
        .data = entries->values, .type = PEXCH_INT64, .components = 1, .length = entries->count};
}

static int64_t id_of(size_t number)
{
    return (int64_t)number * 77 - 5000;
}

/* Stretches of ids go to random ranks, each copies times on average. wanted counts them. */
static side deal(uint64_t *dice, size_t n_ids, size_t most_copies, unsigned char *wanted)
{
    side own = new_side(n_ids * (most_copies + 1));
    const size_t longest = test_below(dice, 2) ? 2 : 200;
    for (size_t first = 0, end; first < n_ids; first = end) {
        end = first + 1 + test_below(dice, longest);
        end = end < n_ids ? end : n_ids;
        for (size_t copies = wanted ? test_below(dice, most_copies + 1) : 1; copies > 0; copies--) {
            const bool is_mine = (int)test_below(dice, (size_t)test_size) == test_rank;
            for (size_t i = first; i < end; i++) {
                if (is_mine)
                    own.ids[own.count++] = id_of(n_ids - 1 - i);
                if (wanted)
                    wanted[n_ids - 1 - i]++;
            }
        }
    }
    return own;
}

static void repartition_randomly(pexch_context *context, uint64_t seed, size_t n_ids)
{
    test_note("seed %llu, %zu ids", (unsigned long long)seed, n_ids);
    uint64_t dice = seed;
    unsigned char *wanted = test_alloc(n_ids, 1);
    side from = deal(&dice, n_ids, 1, NULL), to = deal(&dice, n_ids, 1 + seed % 2, wanted);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_repartition(context, "cells", from.ids, from.count, to.ids,
                                            to.count, &plan));
    const pexch_field old = field_of(&from), new = field_of(&to);
    for (size_t i = 0; i < from.count; i++)
        from.values[i] = 3 * from.ids[i];
    pexch_request *request = NULL;
    ASSERT_OK(pexch_plan_forward(plan, &old, &new, 1,
                                 (seed / 2 + (uint64_t)test_rank) % 2 ? &request : NULL));
    ASSERT_OK(pexch_wait(&request));
    for (size_t i = 0; i < to.count; i++) {
        ASSERT(to.values[i] == 3 * to.ids[i], "new entry %zu is wrong", i);
        to.values[i] = 100 * to.ids[i] + test_rank;
    }
    /* Which copy comes back is left open, but it is the same each time. */
    int64_t *before = test_alloc(from.count, sizeof *before);
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(pexch_plan_backward(plan, &new, &old, 1, NULL));
        for (size_t i = 0; i < from.count; i++) {
            const int64_t id = from.ids[i], rank = from.values[i] - 100 * id;
            ASSERT(wanted[(id - id_of(0)) / 77] ? rank >= 0 && rank < test_size
                                                : from.values[i] == 3 * id,
                   "old entry %zu is wrong", i);
            ASSERT(run == 0 || before[i] == from.values[i], "old entry %zu got another copy", i);
            before[i] = from.values[i];
        }
    }
    pexch_plan_destroy(plan);
    void *const memory[] = {before, wanted, from.ids, from.values, to.ids, to.values};
    for (int i = 0; i < TEST_COUNT(memory); i++)
        free(memory[i]);
}

START_TEST(entries_follow_their_ids)
{
    pexch_context *context = test_context("%s,max_in_flight=64k", test_links[_i]);
    for (uint64_t round = 0; round < (uint64_t)test_scaled(12); round++)
        repartition_randomly(context, round + 100 * (uint64_t)_i, round % 3 ? 30 * round : 40000);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_missing_or_double_id_is_an_error_on_all)
{
    pexch_context *context = test_context("%s", "");
    const int64_t own[] = {test_rank, 0}, wanted[] = {0, 99};
    const size_t count = test_rank == test_size - 1 ? 2 : 1;
    pexch_plan *plan;
    ASSERT_ERROR(pexch_plan_create_repartition(context, "r", own, 1, wanted, count, &plan),
                 PEXCH_ERR_ARGUMENT, "to_ids[1]", "is 99", "from_ids");
    ASSERT_ERROR(pexch_plan_create_repartition(context, "r", own, count, NULL, 0, &plan),
                 PEXCH_ERR_ARGUMENT, "id 0 is in from_ids twice");
    ASSERT_ERROR(pexch_plan_create_repartition(context, "r", own, 1, NULL, count - 1, &plan),
                 PEXCH_ERR_ARGUMENT, "to_ids");
    pexch_context_destroy(context);
}
END_TEST

START_TEST(index_lists_run_between_two_arrays)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    const int left = (test_rank + test_size - 1) % test_size, right = (test_rank + 1) % test_size;
    const pexch_index_list send = {right, (int64_t[]){2, 0}, NULL, 2};
    const pexch_index_list recv = {left, (int64_t[]){0, 1}, NULL, 2};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_lists(context, "lists", &send, 1, &recv, 1, &plan));
    int64_t old[] = {10 + test_rank, -1, 20 + test_rank}, new[] = {0, 0};
    const pexch_field from = field_of(&(side){NULL, old, 3}), to = field_of(&(side){NULL, new, 2});
    ASSERT_OK(pexch_plan_forward(plan, &from, &to, 1, NULL));
    ASSERT(new[0] == 20 + left &&new[1] == 10 + left, "forward gave the wrong entries");
    new[0] = 30 + test_rank;
    new[1] = 40 + test_rank;
    ASSERT_OK(pexch_plan_backward(plan, &to, &from, 1, NULL));
    ASSERT(old[0] == 40 + right && old[1] == -1 && old[2] == 30 + right,
           "backward gave the wrong entries");
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(entries_follow_their_ids, TEST_N_LINKS);
    test_add(a_missing_or_double_id_is_an_error_on_all);
    test_add_loop(index_lists_run_between_two_arrays, TEST_N_LINKS);
    return test_main(argc, argv, "1 2 5");
}
