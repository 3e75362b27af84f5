/* The OpenFOAM recipes of doc/migration.md, against a serial model that every rank runs in full. */
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 8, OWNED = 5, MOST_ENTRIES = OWNED * MOST_RANKS };

/* In a map with flips, labels count from 1 and a negative one flips. */
typedef struct label_list {
    int count, labels[OWNED];
} label_list;

/* The subMap or the constructMap of all ranks: lists[rank][peer]. */
typedef struct map_side {
    bool has_flip;
    label_list lists[MOST_RANKS][MOST_RANKS];
} map_side;

typedef struct map {
    map_side sub, construct;
} map;

typedef struct world {
    double values[MOST_RANKS][MOST_ENTRIES];
} world;

/* ---- The model ---- */

typedef double combiner(double held, double incoming);

static double assign(double held, double incoming)
{
    (void)held;
    return incoming;
}

static double add(double held, double incoming)
{
    return held + incoming;
}

static double keep_least(double held, double incoming)
{
    return incoming < held ? incoming : held;
}

static double keep_most(double held, double incoming)
{
    return incoming > held ? incoming : held;
}

static const struct {
    combiner *combine;
    double neutral;
} operations[] = {[PEXCH_SUM] = {add, 0},
                  [PEXCH_MIN] = {keep_least, INFINITY},
                  [PEXCH_MAX] = {keep_most, -INFINITY}};

static int index_of(const map_side *side, int label)
{
    return side->has_flip ? abs(label) - 1 : label;
}

static void fill(double *values, int count, double value)
{
    for (int i = 0; i < count; i++)
        values[i] = value;
}

/* OpenFOAM starts a new list of null values, and combines into it what every rank sends, the own
 * rank included. */
static void model_distribute(const map_side *from, const map_side *to, const world *before,
                             double null_value, combiner *combine, double *after)
{
    fill(after, MOST_ENTRIES, null_value);
    for (int source = 0; source < test_size; source++) {
        const label_list *read = &from->lists[source][test_rank];
        const label_list *written = &to->lists[test_rank][source];
        for (int k = 0; k < read->count; k++) {
            const double value = before->values[source][index_of(from, read->labels[k])];
            const bool negated = (read->labels[k] < 0) != (written->labels[k] < 0);
            double *held = &after[index_of(to, written->labels[k])];
            *held = combine(*held, negated ? -value : value);
        }
    }
}

static world random_world(uint64_t seed)
{
    world made;
    for (int rank = 0; rank < MOST_RANKS; rank++)
        for (int i = 0; i < MOST_ENTRIES; i++)
            made.values[rank][i] = (double)test_below(&seed, 1999) - 999;
    return made;
}

static void add_label(map_side *side, int rank, int peer, int index, uint64_t *seed)
{
    label_list *list = &side->lists[rank][peer];
    const int sign = test_below(seed, 2) ? 1 : -1;
    list->labels[list->count++] = side->has_flip ? sign * (index + 1) : index;
}

/* The owned entries stay in front, and some of each other rank's follow. */
static map halo_map(uint64_t seed)
{
    map made = {0};
    for (int rank = 0; rank < test_size; rank++) {
        int next = OWNED;
        for (int source = 0; source < test_size; source++)
            for (int i = 0; i < OWNED; i++)
                if (source == rank || test_below(&seed, 2)) {
                    add_label(&made.sub, source, rank, i, &seed);
                    add_label(&made.construct, rank, source, source == rank ? i : next++, &seed);
                }
    }
    return made;
}

/* Each entry goes to up to n_copies ranks, perhaps its own, and lands anywhere in the new list. */
static map moving_map(uint64_t seed, int n_copies)
{
    map made = {.sub.has_flip = seed & 1, .construct.has_flip = seed & 2};
    int filled[MOST_RANKS] = {0};
    for (int source = 0; source < test_size; source++)
        for (int i = 0; i < OWNED; i++) {
            const int first = (int)test_below(&seed, test_size);
            const int copies = (int)test_below(&seed, n_copies + 1);
            for (int k = 0; k < copies && k < test_size; k++) {
                const int rank = (first + k) % test_size;
                add_label(&made.sub, source, rank, i, &seed);
                add_label(&made.construct, rank, source, 7 * filled[rank]++ % MOST_ENTRIES, &seed);
            }
        }
    return made;
}

/* ---- The recipes ---- */

typedef struct converted {
    pexch_index_list lists[MOST_RANKS];
    size_t count;
    int64_t indices[MOST_RANKS][OWNED];
    bool flips[MOST_RANKS][OWNED];
} converted;

static void convert(converted *out, const map_side *side, bool with_own_rank)
{
    out->count = 0;
    for (int peer = 0; peer < test_size; peer++) {
        const label_list *list = &side->lists[test_rank][peer];
        for (int k = 0; k < list->count; k++) {
            out->indices[peer][k] = index_of(side, list->labels[k]);
            out->flips[peer][k] = list->labels[k] < 0;
        }
        if (with_own_rank || peer != test_rank)
            out->lists[out->count++] = (pexch_index_list){
                peer, out->indices[peer], side->has_flip ? out->flips[peer] : NULL, list->count};
    }
}

typedef enum recipe { HALO, TWO_ARRAYS } recipe;

static pexch_plan *plan_of(pexch_context *context, const map *map, recipe recipe)
{
    converted sub, construct;
    convert(&sub, &map->sub, recipe != HALO);
    convert(&construct, &map->construct, recipe != HALO);
    pexch_plan *plan = NULL;
    ASSERT_OK(pexch_plan_create_lists(context, NULL, sub.lists, sub.count, construct.lists,
                                      construct.count, &plan));
    return plan;
}

static pexch_plan *plan_of_wanted_ids(pexch_context *context, const map *map)
{
    int64_t ids[MOST_ENTRIES];
    size_t count = 0;
    for (int source = 0; source < test_size; source++) {
        const label_list *wanted = &map->sub.lists[source][test_rank];
        for (int k = 0; source != test_rank && k < wanted->count; k++)
            ids[count++] = (int64_t)source * OWNED + wanted->labels[k];
    }
    pexch_plan *plan = NULL;
    ASSERT_OK(pexch_plan_create_ghosts(context, NULL, OWNED, ids, count, &plan));
    return plan;
}

#define FIELD(values)                                                                              \
    (&(pexch_field){                                                                               \
        .data = (values), .type = PEXCH_DOUBLE, .flags = PEXCH_FIELD_ORIENTED, .components = 1})

static void assert_same(const double *got, const double *expected, int count)
{
    for (int i = 0; i < count; i++)
        ASSERT(got[i] == expected[i], "entry %d is %g, not %g", i, got[i], expected[i]);
}

static pexch_context *small_context(void)
{
    ASSERT(test_size <= MOST_RANKS, "the model holds %d ranks", MOST_RANKS);
    return test_context("ranks_per_node=2");
}

START_TEST(the_example_sums_to_101_10)
{
    static map example;
    const int next = (test_rank + 1) % test_size, last = (test_rank + test_size - 1) % test_size;
    pexch_context *context = small_context();
    example.sub.lists[test_rank][next] = (label_list){1, {0}};
    example.construct.lists[test_rank][last] = (label_list){1, {2}};
    example.sub.lists[test_rank][test_rank] = (label_list){2, {0, 1}};
    example.construct.lists[test_rank][test_rank] = (label_list){2, {0, 1}};
    pexch_plan *plan = plan_of(context, &example, HALO);
    double values[] = {1, 10, 100};
    ASSERT_OK(pexch_plan_accumulate(plan, FIELD(values), 1, PEXCH_SUM, NULL));
    assert_same(values, (double[]){test_size > 1 ? 101 : 1, 10}, 2);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_halo_works_in_place)
{
    pexch_context *context = small_context();
    for (int seed = 0; seed < 12; seed++) {
        test_note("seed %d", seed);
        const map map = halo_map(seed);
        const world before = random_world(seed);
        pexch_plan *plan =
            seed % 2 ? plan_of(context, &map, HALO) : plan_of_wanted_ids(context, &map);
        double values[MOST_ENTRIES] = {0}, expected[MOST_ENTRIES];
        memcpy(values, before.values[test_rank], sizeof(double[OWNED]));
        ASSERT_OK(pexch_plan_update(plan, FIELD(values), 1, NULL));
        model_distribute(&map.sub, &map.construct, &before, 0, assign, expected);
        assert_same(values, expected, MOST_ENTRIES);

        const pexch_op op = (pexch_op)(seed % 3);
        memcpy(values, before.values[test_rank], sizeof values);
        ASSERT_OK(pexch_plan_accumulate(plan, FIELD(values), 1, op, NULL));
        model_distribute(&map.construct, &map.sub, &before, operations[op].neutral,
                         operations[op].combine, expected);
        assert_same(values, expected, OWNED);
        pexch_plan_destroy(plan);
    }
    pexch_context_destroy(context);
}
END_TEST

enum { NULL_VALUE = 42 };

START_TEST(any_map_goes_forward_and_accumulates)
{
    pexch_context *context = small_context();
    for (int seed = 0; seed < 24; seed++) {
        test_note("seed %d", seed);
        const map map = moving_map(seed, 3);
        const world before = random_world(seed);
        pexch_plan *plan = plan_of(context, &map, TWO_ARRAYS);
        double values[OWNED + MOST_ENTRIES], expected[MOST_ENTRIES];
        memcpy(values, before.values[test_rank], sizeof(double[OWNED]));
        fill(values + OWNED, MOST_ENTRIES, NULL_VALUE);
        ASSERT_OK(pexch_plan_forward(plan, FIELD(values), FIELD(values + OWNED), 1, NULL));
        model_distribute(&map.sub, &map.construct, &before, NULL_VALUE, assign, expected);
        assert_same(values + OWNED, expected, MOST_ENTRIES);

        const pexch_op op = (pexch_op)(seed % 3);
        fill(values, OWNED, NULL_VALUE);
        memcpy(values + OWNED, before.values[test_rank], sizeof expected);
        ASSERT_OK(pexch_plan_accumulate_backward(plan, FIELD(values + OWNED), FIELD(values), 1, op,
                                                 NULL));
        model_distribute(&map.construct, &map.sub, &before, NULL_VALUE, operations[op].combine,
                         expected);
        assert_same(values, expected, OWNED);
        pexch_plan_destroy(plan);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(reverse_distribute_goes_backward)
{
    pexch_context *context = small_context();
    for (int seed = 0; seed < 12; seed++) {
        test_note("seed %d", seed);
        const map map = moving_map(seed, 1);
        const world before = random_world(seed);
        pexch_plan *plan = plan_of(context, &map, TWO_ARRAYS);
        double values[OWNED + MOST_ENTRIES], expected[MOST_ENTRIES];
        fill(values, OWNED, NULL_VALUE);
        memcpy(values + OWNED, before.values[test_rank], sizeof expected);
        ASSERT_OK(pexch_plan_backward(plan, FIELD(values + OWNED), FIELD(values), 1, NULL));
        model_distribute(&map.construct, &map.sub, &before, NULL_VALUE, assign, expected);
        assert_same(values, expected, OWNED);
        pexch_plan_destroy(plan);
    }
    pexch_context_destroy(context);
}
END_TEST

/* Rank r holds r + 1 vectors (1, r), so it starts at r (r + 1) / 2. */
START_TEST(global_sums_and_starts)
{
    pexch_context *context = small_context();
    const int count = test_rank + 1, n = test_size;
    double components[2 * MOST_RANKS], sums[2];
    fill(components, count, 1);
    fill(components + count, count, test_rank);
    ASSERT_OK(pexch_sum_exact(context, components, count, 2, sums, NULL));
    assert_same(sums, (double[]){n * (n + 1) / 2.0, (n - 1) * n * (n + 1) / 3.0}, 2);

    int32_t start = count;
    ASSERT_OK(pexch_prefix_sum(context, &start, &start, 1, PEXCH_INT32, NULL));
    pexch_channel *channel = NULL;
    ASSERT_OK(pexch_channel_create(context, NULL, &channel));
    ASSERT_OK(pexch_allgather(channel, &start, 1, sizeof start, NULL));
    for (int rank = 0; rank < n; rank++)
        ck_assert_int_eq(*(const int32_t *)pexch_received_from(channel, rank).data,
                         rank * (rank + 1) / 2);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* As in OpenFOAM, a rank reaches itself without being its own neighbour. */
START_TEST(neighbour_sends_keep_the_own_rank_and_refuse_strangers)
{
    pexch_context *context = small_context();
    pexch_channel *channel = NULL;
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, NULL, 0, &channel));
    ASSERT_OK(pexch_append(channel, test_rank, "own", 4));
    ASSERT_OK(pexch_flush(channel, NULL));
    ck_assert_str_eq(pexch_received_from(channel, test_rank).data, "own");
    if (test_size > 1) {
        pexch_status status = pexch_append(channel, (test_rank + 1) % test_size, "far", 4);
        if (status == PEXCH_OK)
            status = pexch_flush(channel, NULL);
        ck_assert_int_eq(status, PEXCH_ERR_ARGUMENT);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(the_example_sums_to_101_10);
    test_add(a_halo_works_in_place);
    test_add(any_map_goes_forward_and_accumulates);
    test_add(reverse_distribute_goes_backward);
    test_add(global_sums_and_starts);
    test_add(neighbour_sends_keep_the_own_rank_and_refuse_strangers);
    return test_main(argc, argv, "1 2 5");
}
