/* Shared ids, against a serial computation. Every rank draws all ranks' ids and values. */
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RANKS = 64, MAX_FIELDS = 3 };

/* ---- Meshes ---- */

/* Ids are below n_ids, or -1. */
typedef struct mesh {
    size_t n_ids;
    size_t lengths[MAX_RANKS];
    int64_t *ids[MAX_RANKS];
} mesh;

/* Ranks may have no entries, and ids one copy or hundreds. */
static mesh random_mesh(uint64_t *dice, size_t scale)
{
    mesh self = {.n_ids = 1 + test_below(dice, scale * (size_t)test_size)};
    for (int rank = 0; rank < test_size; rank++) {
        self.lengths[rank] = test_below(dice, 6) ? 1 + test_below(dice, 2 * scale) : 0;
        self.ids[rank] = test_alloc(self.lengths[rank], sizeof(int64_t));
        for (size_t i = 0; i < self.lengths[rank]; i++) {
            const size_t sort = test_below(dice, 10);
            const size_t id = test_below(dice, sort == 1 && self.n_ids > 3 ? 3 : self.n_ids);
            self.ids[rank][i] = sort == 0 ? -1 : (int64_t)id;
        }
    }
    return self;
}

/* Each rank has a cube of 2 x 2 x 2 elements with side^3 nodes, and the cubes form a row. */
static mesh spectral_mesh(size_t side)
{
    const size_t nodes = side * side * side, step = side - 1, width = 2 * step + 1;
    mesh self = {.n_ids = width * width * (2 * step * (size_t)test_size + 1)};
    for (int rank = 0; rank < test_size; rank++) {
        self.lengths[rank] = 8 * nodes;
        self.ids[rank] = test_alloc(8 * nodes, sizeof(int64_t));
        for (size_t i = 0; i < 8 * nodes; i++) {
            const size_t element = i / nodes, node = i % nodes;
            const size_t x = element % 2 * step + node % side;
            const size_t y = element / 2 % 2 * step + node / side % side;
            const size_t z = (2 * (size_t)rank + element / 4) * step + node / side / side;
            self.ids[rank][i] = (int64_t)((z * width + y) * width + x);
        }
    }
    return self;
}

static void free_mesh(mesh *self)
{
    for (int rank = 0; rank < test_size; rank++)
        free(self->ids[rank]);
}

/* If far, the ids lie all over 63 bits, and the negative ones differ. */
static pexch_plan *plan_for(pexch_context *context, const mesh *self, bool far)
{
    const size_t length = self->lengths[test_rank];
    int64_t *ids = test_alloc(length, sizeof *ids);
    for (size_t i = 0; i < length; i++) {
        ids[i] = self->ids[test_rank][i];
        if (far && ids[i] < 0)
            ids[i] = INT64_MIN + (int64_t)(i % 3);
        else if (far)
            ids[i] = INT64_MAX - (int64_t)((uint64_t)ids[i] * 0x9e3779b97f4a7c15 & INT64_MAX);
    }
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_shared(context, "nodes", length ? ids : NULL, length, &plan));
    free(ids);
    return plan;
}

/* ---- Values of any type ---- */

/* The member that the type does not use is 0. */
typedef struct value {
    int64_t integer;
    long double real;
} value;

static const struct {
    pexch_type type;
    size_t bytes;
} types[] = {{PEXCH_DOUBLE, sizeof(double)},
             {PEXCH_FLOAT, sizeof(float)},
             {PEXCH_LONG_DOUBLE, sizeof(long double)},
             {PEXCH_INT32, sizeof(int32_t)},
             {PEXCH_INT64, sizeof(int64_t)},
             {PEXCH_UINT64, sizeof(uint64_t)},
             {PEXCH_BOOL, sizeof(bool)}};
enum { N_REAL_TYPES = 3 };

static bool is_logical(pexch_op op)
{
    return op == PEXCH_LAND || op == PEXCH_LOR;
}

static void store(void *array, size_t index, pexch_type type, value given)
{
    if (type == PEXCH_FLOAT)
        ((float *)array)[index] = (float)given.real;
    else if (type == PEXCH_DOUBLE)
        ((double *)array)[index] = (double)given.real;
    else if (type == PEXCH_LONG_DOUBLE)
        ((long double *)array)[index] = given.real;
    else if (type == PEXCH_BOOL)
        ((bool *)array)[index] = given.integer;
    else if (type == PEXCH_INT32)
        ((int32_t *)array)[index] = (int32_t)given.integer;
    else
        ((int64_t *)array)[index] = given.integer;
}

static value load(const void *array, size_t index, pexch_type type)
{
    if (type == PEXCH_FLOAT)
        return (value){.real = ((const float *)array)[index]};
    if (type == PEXCH_DOUBLE)
        return (value){.real = ((const double *)array)[index]};
    if (type == PEXCH_LONG_DOUBLE)
        return (value){.real = ((const long double *)array)[index]};
    if (type == PEXCH_BOOL)
        return (value){.integer = ((const bool *)array)[index]};
    if (type == PEXCH_INT32)
        return (value){.integer = ((const int32_t *)array)[index]};
    return (value){.integer = ((const int64_t *)array)[index]};
}

/* Reals use all their digits, so that the order of a sum shows. They stay near 1 or -1, and
 * integers are odd, so that long products stay finite and away from 0. */
static value draw_value(uint64_t seed, pexch_type type, pexch_op op)
{
    const int sign = seed & 1 ? -1 : 1;
    const long double real = sign * (0.9L + 0.2L * (long double)(seed >> 1) / 0x1p63L);
    const int64_t odd = sign * (int64_t)(seed >> 40 | 1);
    if (type == PEXCH_FLOAT || type == PEXCH_DOUBLE || type == PEXCH_LONG_DOUBLE)
        return (value){.real = type == PEXCH_FLOAT    ? (float)real
                               : type == PEXCH_DOUBLE ? (double)real
                                                      : real};
    if (is_logical(op) && (seed >> 8 & 3 ? PEXCH_LOR : PEXCH_LAND) == op)
        return (value){0};
    return (value){.integer = type == PEXCH_BOOL ? 1 : odd};
}

#define SUM_OR_PRODUCT(type, op, a, b)                                                             \
    (type)((op) == PEXCH_SUM ? (type)(a) + (type)(b) : (type)(a) * (type)(b))

static value combine(pexch_type type, pexch_op op, value a, value b)
{
    if (is_logical(op))
        return (value){.integer =
                           op == PEXCH_LAND ? a.integer && b.integer : a.integer || b.integer};
    if (op == PEXCH_MIN || op == PEXCH_MAX) {
        const bool is_less = type == PEXCH_UINT64 ? (uint64_t)a.integer < (uint64_t)b.integer
                                                  : a.integer < b.integer || a.real < b.real;
        return is_less == (op == PEXCH_MIN) ? a : b;
    }
    if (type == PEXCH_FLOAT)
        return (value){.real = SUM_OR_PRODUCT(float, op, a.real, b.real)};
    if (type == PEXCH_DOUBLE)
        return (value){.real = SUM_OR_PRODUCT(double, op, a.real, b.real)};
    if (type == PEXCH_LONG_DOUBLE)
        return (value){.real = SUM_OR_PRODUCT(long double, op, a.real, b.real)};
    const uint64_t wrapped = SUM_OR_PRODUCT(uint64_t, op, a.integer, b.integer);
    return (value){.integer = type == PEXCH_INT32 ? (int32_t)wrapped : (int64_t)wrapped};
}

/* ---- Runs ---- */

typedef struct sample {
    pexch_field field;
    pexch_op op;
    uint64_t seed;
    size_t entry_step, component_step, n_values;
} sample;

static value value_of(const sample *self, int rank, size_t entry, size_t component)
{
    const uint64_t seed = test_seed(self->seed + component, (uint64_t)rank, entry);
    return draw_value(seed, self->field.type, self->op);
}

/* Ranks agree on all but the gaps, which hold zeros. */
static sample make_sample(const mesh *on, pexch_op op, size_t type, size_t components, bool planar,
                          size_t gap, uint64_t seed)
{
    const size_t length = on->lengths[test_rank], stride = (planar ? length : components) + gap;
    sample self = {.field = {.type = types[type].type,
                             .components = components,
                             .stride = gap ? stride : 0,
                             .length = length,
                             .flags = planar ? PEXCH_FIELD_PLANAR : 0},
                   .op = op,
                   .seed = seed,
                   .entry_step = planar ? 1 : stride,
                   .component_step = planar ? stride : 1,
                   .n_values = stride * (planar ? components : length)};
    self.field.data = test_alloc(self.n_values, types[type].bytes);
    for (size_t i = 0; i < length; i++)
        for (size_t c = 0; c < components; c++)
            store(self.field.data, i * self.entry_step + c * self.component_step, self.field.type,
                  value_of(&self, test_rank, i, c));
    return self;
}

static sample random_sample(const mesh *on, pexch_op op, uint64_t *dice)
{
    const size_t type = is_logical(op)
                            ? N_REAL_TYPES + test_below(dice, TEST_COUNT(types) - N_REAL_TYPES)
                            : test_below(dice, TEST_COUNT(types) - 1);
    const size_t components = test_below(dice, 2) ? 1 : 1 + test_below(dice, 6);
    const bool planar = test_below(dice, 3) == 0;
    const uint64_t seed = test_random(dice);
    const size_t gap = test_seed(seed, (uint64_t)test_rank, 0) % 4 / 2 * 3;
    return make_sample(on, op, type, components, planar, gap, seed);
}

typedef struct total {
    bool is_set;
    value value;
} total;

static void add_to(total *sum, const sample *self, value term)
{
    *sum =
        (total){true, sum->is_set ? combine(self->field.type, self->op, sum->value, term) : term};
}

/* By id: each rank's copies by ascending index, and then those results by ascending rank. */
static total *serial_totals(const mesh *on, const sample *self, size_t component)
{
    total *totals = test_alloc(on->n_ids, sizeof *totals);
    for (int rank = 0; rank < test_size; rank++) {
        total *partials = test_alloc(on->n_ids, sizeof *partials);
        for (size_t i = 0; i < on->lengths[rank]; i++)
            if (on->ids[rank][i] >= 0)
                add_to(&partials[on->ids[rank][i]], self, value_of(self, rank, i, component));
        for (size_t id = 0; id < on->n_ids; id++)
            if (partials[id].is_set)
                add_to(&totals[id], self, partials[id].value);
        free(partials);
    }
    return totals;
}

static void check_and_free(const mesh *on, sample *self)
{
    value *expected = test_alloc(self->n_values, sizeof *expected);
    for (size_t c = 0; c < self->field.components; c++) {
        total *totals = serial_totals(on, self, c);
        for (size_t i = 0; i < on->lengths[test_rank]; i++) {
            const int64_t id = on->ids[test_rank][i];
            expected[i * self->entry_step + c * self->component_step] =
                id < 0 ? value_of(self, test_rank, i, c) : totals[id].value;
        }
        free(totals);
    }
    for (size_t i = 0; i < self->n_values; i++) {
        const value found = load(self->field.data, i, self->field.type);
        ASSERT(found.integer == expected[i].integer && found.real == expected[i].real,
               "value %zu of type %d under op %d is %lld or %La, not %lld or %La", i,
               self->field.type, self->op, (long long)found.integer, found.real,
               (long long)expected[i].integer, expected[i].real);
    }
    free(expected);
    free(self->field.data);
}

/* Each rank decides for itself whether it blocks. */
static void check_random_run(const mesh *on, pexch_plan *plan, uint64_t *dice)
{
    const pexch_op ops[] = {PEXCH_SUM, PEXCH_SUM,  PEXCH_SUM,  PEXCH_MIN,
                            PEXCH_MAX, PEXCH_PROD, PEXCH_LAND, PEXCH_LOR};
    const pexch_op op = ops[test_below(dice, TEST_COUNT(ops))];
    const size_t n_fields = test_below(dice, MAX_FIELDS + 1);
    sample samples[MAX_FIELDS];
    pexch_field fields[MAX_FIELDS] = {{0}};
    for (size_t i = 0; i < n_fields; i++) {
        samples[i] = random_sample(on, op, dice);
        fields[i] = samples[i].field;
    }
    pexch_request *request = NULL;
    const bool blocks = test_seed(*dice, (uint64_t)test_rank, 0) % 2;
    ASSERT_OK(pexch_plan_combine(plan, fields, n_fields, op, blocks ? NULL : &request));
    memset(fields, 0xff, sizeof fields);
    ASSERT_OK(pexch_wait(&request));
    for (size_t i = 0; i < n_fields; i++)
        check_and_free(on, &samples[i]);
}

static void check_plain_sum(const mesh *on, pexch_plan *plan, size_t type)
{
    sample plain = make_sample(on, PEXCH_SUM, type, 1, false, 0, on->n_ids);
    ASSERT_OK(pexch_plan_combine(plan, &plain.field, 1, PEXCH_SUM, NULL));
    check_and_free(on, &plain);
}

START_TEST(random_ids_match_a_serial_computation)
{
    const size_t scales[] = {2, 12, 150, 12, 2500};
    pexch_context *context = test_context("%s", test_links[_i]);
    for (int round = 0; round < TEST_COUNT(scales) - test_quick(); round++) {
        uint64_t dice = test_seed((uint64_t)_i, (uint64_t)round, (uint64_t)test_size);
        test_note("round %d", round);
        mesh on = random_mesh(&dice, scales[round]);
        pexch_plan *plan = plan_for(context, &on, test_below(&dice, 2));
        check_plain_sum(&on, plan, 0);
        for (int run = 0; run < (scales[round] > 1000 ? 1 : 8); run++)
            check_random_run(&on, plan, &dice);
        pexch_plan_destroy(plan);
        free_mesh(&on);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(spectral_elements_send_one_message_to_each_neighbor)
{
    enum { SIDE = 5, FACE = (2 * SIDE - 1) * (2 * SIDE - 1) };
    pexch_context *context = test_context("%s", _i ? "shm=off" : "");
    mesh on = spectral_mesh(SIDE);
    pexch_plan *plan = plan_for(context, &on, false);
    for (size_t type = 0; type < N_REAL_TYPES; type++)
        check_plain_sum(&on, plan, type);
    ASSERT_OK(pexch_context_reset_stats(context));
    size_t bytes = 0;
    for (size_t type = 0; type < N_REAL_TYPES; type++) {
        check_plain_sum(&on, plan, type);
        bytes += FACE * types[type].bytes;
    }
    pexch_stats stats;
    ASSERT_OK(pexch_plan_stats(plan, &stats));
    const size_t n_neighbors = (size_t)(test_rank > 0) + (test_rank < test_size - 1);
    ck_assert_uint_eq(stats.shm_messages + stats.mpi_messages, N_REAL_TYPES * n_neighbors);
    ck_assert_uint_eq(stats.shm_bytes + stats.mpi_bytes, bytes * n_neighbors);
    pexch_plan_destroy(plan);
    free_mesh(&on);
    pexch_context_destroy(context);
}
END_TEST

/* Which of two NaNs a sum keeps is up to the compiler. Each rank here takes another loop. */
START_TEST(copies_agree_on_a_nan)
{
    enum { MOST_COPIES = 5 };
    const int64_t ids[MOST_COPIES] = {0};
    pexch_context *context = test_context("%s", "");
    for (int round = 0; round < MOST_COPIES; round++) {
        const size_t n_copies = 1 + (size_t)(round + test_rank) % MOST_COPIES;
        uint64_t bits[MOST_COPIES], all[MAX_RANKS];
        double values[MOST_COPIES];
        for (size_t i = 0; i < MOST_COPIES; i++)
            bits[i] = UINT64_C(0x7ff8) << 48 | (uint64_t)test_rank << 8 | i;
        memcpy(values, bits, sizeof values);
        const pexch_field field = {.data = values, .type = PEXCH_DOUBLE, .components = 1};
        pexch_plan *plan;
        ASSERT_OK(pexch_plan_create_shared(context, NULL, ids, n_copies, &plan));
        ASSERT_OK(pexch_plan_combine(plan, &field, 1, PEXCH_SUM, NULL));
        memcpy(bits, values, sizeof bits);
        test_allgather(bits, sizeof *bits, all);
        for (size_t i = 0; i < n_copies; i++)
            ASSERT(isnan(values[i]) && bits[i] == all[0], "copy %zu of %zu differs", i, n_copies);
        pexch_plan_destroy(plan);
    }
    pexch_context_destroy(context);
}
END_TEST

/* ---- Refusals ---- */

START_TEST(one_rank_without_ids_fails_all)
{
    pexch_context *context = test_context("%s", "");
    const int64_t id = 4;
    pexch_plan *plan;
    ASSERT_ERROR(
        pexch_plan_create_shared(context, NULL, test_rank == test_size - 1 ? NULL : &id, 1, &plan),
        PEXCH_ERR_ARGUMENT, "ids", "NULL");
    ck_assert_ptr_null(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(the_wrong_kind_of_plan_is_refused)
{
    pexch_context *context = test_context("check=%s", _i ? "on" : "off");
    const int64_t id = 0;
    double values[] = {test_rank + 1, 0}, others[2];
    const pexch_field field = {.data = values, .type = PEXCH_DOUBLE, .components = 1};
    const pexch_field other = {.data = others, .type = PEXCH_DOUBLE, .components = 1};
    pexch_plan *shared, *halo;
    ASSERT_OK(pexch_plan_create_shared(context, NULL, &id, 1, &shared));
    ASSERT_OK(pexch_plan_create_ghosts(context, NULL, 1, &id, 1, &halo));
    ASSERT_ERROR(pexch_plan_combine(halo, &field, 1, PEXCH_SUM, NULL), PEXCH_ERR_ARGUMENT,
                 "wrong kind of plan", "pexch_plan_accumulate");
    ASSERT_ERROR(pexch_plan_update(shared, &field, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "wrong kind of plan", "pexch_plan_combine");
    ASSERT_ERROR(pexch_plan_accumulate(shared, &field, 1, PEXCH_SUM, NULL), PEXCH_ERR_ARGUMENT,
                 "wrong kind of plan");
    ASSERT_ERROR(pexch_plan_forward(shared, &field, &other, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "wrong kind of plan");
    ASSERT_OK(pexch_plan_update(halo, &field, 1, NULL));
    ASSERT_OK(pexch_plan_combine(shared, &field, 1, PEXCH_SUM, NULL));
    ASSERT(2 * values[0] == test_size * (test_size + 1) && values[1] == 1, "%g and %g", values[0],
           values[1]);
    pexch_plan_destroy(shared);
    pexch_plan_destroy(halo);
    pexch_context_destroy(context);
}
END_TEST

/* Rank 0 alone makes each mistake. All ranks share an id with it, so all hear of it. */
START_TEST(a_bad_run_fails_its_neighbors_and_spares_the_plan)
{
    const struct {
        pexch_field field;
        pexch_op op;
        const char *word;
    } mistakes[] = {
        {{.type = PEXCH_DOUBLE, .flags = PEXCH_FIELD_ORIENTED}, PEXCH_SUM, "oriented"},
        {{.type = PEXCH_DOUBLE, .flags = PEXCH_FIELD_STAGGERED(0)}, PEXCH_SUM, "STAGGERED"},
        {{.type = PEXCH_DOUBLE, .length = 1}, PEXCH_SUM, "length of 1"},
        {{.type = PEXCH_DOUBLE}, (pexch_op)99, "operation 99"},
        {{.type = PEXCH_DOUBLE}, PEXCH_LAND, "PEXCH_LAND"},
        {{.type = PEXCH_BOOL}, PEXCH_SUM, "PEXCH_BOOL"},
        {{.type = PEXCH_BYTE}, PEXCH_SUM, "PEXCH_BYTE"},
    };
    pexch_context *context = test_context("%s", "");
    const int64_t ids[] = {7, 7, 8 + test_rank, 8 + test_rank};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_shared(context, NULL, ids, 4, &plan));
    for (int i = 0; i < TEST_COUNT(mistakes); i++) {
        double values[] = {1, 2, 4, 8};
        const pexch_field good = {.data = values, .type = PEXCH_DOUBLE, .components = 1};
        pexch_field bad = mistakes[i].field;
        bad.data = values;
        bad.components = 1;
        if (test_rank == 0)
            ASSERT_ERROR(pexch_plan_combine(plan, &bad, 1, mistakes[i].op, NULL),
                         PEXCH_ERR_ARGUMENT, mistakes[i].word);
        else
            ASSERT_ERROR(pexch_plan_combine(plan, &good, 1, PEXCH_SUM, NULL), PEXCH_ERR_ARGUMENT,
                         "rank 0");
        ASSERT(values[2] == 4 && values[3] == 8, "a failed run summed this rank's own id");
        ASSERT_OK(pexch_plan_combine(plan, &good, 1, PEXCH_SUM, NULL));
        ASSERT(values[0] == 3 * test_size && values[1] == values[0], "%g after mistake %d",
               values[0], i);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(neighbors_with_different_operations_are_told)
{
    pexch_context *context = test_context("check=%s", _i ? "on" : "off");
    const int64_t id = 7;
    int32_t number = test_rank;
    const pexch_field field = {.data = &number, .type = PEXCH_INT32, .components = 1};
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_shared(context, NULL, &id, 1, &plan));
    const pexch_op op = test_rank == 0 ? PEXCH_MIN : PEXCH_MAX;
    if (test_size > 1)
        ASSERT_ERROR(pexch_plan_combine(plan, &field, 1, op, NULL), PEXCH_ERR_MISMATCH,
                     test_rank == 0 ? "PEXCH_MIN" : "PEXCH_MAX");
    ck_assert_int_eq(number, test_rank);
    ASSERT_OK(pexch_plan_combine(plan, &field, 1, PEXCH_MAX, NULL));
    ck_assert_int_eq(number, test_size - 1);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(random_ids_match_a_serial_computation, TEST_N_LINKS);
    test_add_loop(spectral_elements_send_one_message_to_each_neighbor, 2);
    test_add(copies_agree_on_a_nan);
    test_add(one_rank_without_ids_fails_all);
    test_add_loop(the_wrong_kind_of_plan_is_refused, 2);
    test_add(a_bad_run_fails_its_neighbors_and_spares_the_plan);
    test_add_loop(neighbors_with_different_operations_are_told, 2);
    return test_main(argc, argv, "1 2 3 5");
}
