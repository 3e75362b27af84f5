/* Device fields get the bits that host fields do, and nothing else of their arrays changes. The
 * host's results are checked against models in tests/plan. */
#include "suite.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 3, MOST_ARRAYS = MOST_FIELDS * MOST_BLOCKS };

typedef struct array {
    size_t bytes;
    gpu_place place;
    unsigned char *expected, *data;
    bool is_borrowed; /* from the other side, for a call in place */
} array;

typedef struct trial {
    const random_plan *plan;
    plan_call call;
    pexch_op op;
    size_t n_fields, counts[2];
    pexch_field fields[2][MOST_ARRAYS];
    array arrays[2][MOST_ARRAYS];
    px_cuda_stream stream;
} trial;

static const size_t sizes[] = {[PEXCH_BYTE] = 1,
                               [PEXCH_INT32] = 4,
                               [PEXCH_INT64] = 8,
                               [PEXCH_UINT64] = 8,
                               [PEXCH_FLOAT] = 4,
                               [PEXCH_DOUBLE] = 8,
                               [PEXCH_LONG_DOUBLE] = sizeof(long double),
                               [PEXCH_BOOL] = 1};

static bool has_op(plan_call call)
{
    return call == ACCUMULATE || call == COMBINE || call == ACCUMULATE_BACKWARD;
}

/* ---- Values ---- */

/* Mostly numbers whose sums round, so that another order shows. The rest are zeros, subnormals,
 * infinities, and NaNs with any payload. */
static uint64_t random_real(uint64_t *seed, int fraction_bits, int exponent_bits)
{
    const uint64_t bits = test_random(seed), top = (UINT64_C(1) << exponent_bits) - 1;
    const size_t kind = test_below(seed, 24);
    const uint64_t exponent = kind < 3 ? 0 : kind < 6 ? top : top / 2 - 4 + test_below(seed, 9);
    const uint64_t fraction =
        kind == 0 || kind == 3 || kind == 4 ? 0 : bits >> (64 - fraction_bits);
    return ((bits & 1) << exponent_bits | exponent) << fraction_bits | fraction;
}

static void fill(unsigned char *data, size_t bytes, pexch_type type, uint64_t *seed)
{
    const size_t size = sizes[type] < 8 ? sizes[type] : 8;
    for (size_t at = 0; at < bytes; at += size) {
        const uint64_t wide = type == PEXCH_DOUBLE  ? random_real(seed, 52, 11)
                              : type == PEXCH_FLOAT ? random_real(seed, 23, 8)
                              : test_below(seed, 4) ? test_random(seed)
                                                    : 0;
        const uint32_t narrow = (uint32_t)wide;
        memcpy(data + at, size == 8 ? (const void *)&wide : (const void *)&narrow, size);
    }
}

/* ---- Fields ---- */

static pexch_type random_type(const trial *self, uint64_t *seed)
{
    static const pexch_type numbers[] = {PEXCH_DOUBLE, PEXCH_DOUBLE, PEXCH_FLOAT, PEXCH_INT32,
                                         PEXCH_INT64,  PEXCH_UINT64, PEXCH_BOOL};
    if (!has_op(self->call))
        return (pexch_type)(PEXCH_BYTE + test_below(seed, PEXCH_BOOL));
    return self->op >= PEXCH_LAND ? numbers[3 + test_below(seed, 4)] : numbers[test_below(seed, 6)];
}

static pexch_field random_field(const trial *self, uint64_t *seed)
{
    pexch_field field = {.type = random_type(self, seed),
                         .components = 1 + test_below(seed, 2) * test_below(seed, 3)};
    if (test_below(seed, 4) == 0)
        field.flags |= PEXCH_FIELD_PLANAR;
    if (test_below(seed, 2) && self->plan->has_signs && field.type >= PEXCH_INT32 &&
        field.type <= PEXCH_DOUBLE)
        field.flags |= PEXCH_FIELD_ORIENTED;
    for (int axis = 0; axis < self->plan->dims; axis++) {
        field.flags |=
            test_below(seed, 4) == 0 && self->call != ACCUMULATE ? PEXCH_FIELD_STAGGERED(axis) : 0;
        field.flags |= test_below(seed, 10) == 0 ? PEXCH_FIELD_SKIP_LOW(axis) : 0;
        field.flags |= test_below(seed, 10) == 0 ? PEXCH_FIELD_SKIP_HIGH(axis) : 0;
    }
    if (self->plan->dims > 0 && test_below(seed, 5) == 0)
        field.flags |= PEXCH_FIELD_DEPTH(1);
    return field;
}

/* Lays out one field's arrays on one side. */
static void lay_out(trial *self, int side, size_t number, pexch_field field, gpu_place place,
                    uint64_t *own)
{
    for (size_t block = 0; block < self->plan->n_blocks[side]; block++) {
        const size_t length = self->plan->lengths[side][block], gap = test_below(own, 3) == 0;
        const bool is_planar = field.flags & PEXCH_FIELD_PLANAR;
        field.stride = (is_planar ? length : field.components) + gap;
        const size_t values =
            length == 0 ? 0 : field.stride * (is_planar ? field.components : length) - gap;
        self->fields[side][block * self->n_fields + number] = field;
        self->arrays[side][block * self->n_fields + number] =
            (array){.bytes = values * sizes[field.type], .place = place};
        self->counts[side]++;
    }
}

/* What ranks must agree on comes from seed, and the rest from own. */
static void choose_fields(trial *self, uint64_t *seed, uint64_t *own, bool all_on_device)
{
    const size_t host_share =
        all_on_device ? 0 : (const size_t[]){0, 0, 0, 2, 2, 4}[test_below(own, 6)];
    const bool has_two_lists = self->call >= FORWARD;
    for (size_t number = 0; number < self->n_fields; number++) {
        const pexch_field field = random_field(self, seed);
        for (int side = 0; side <= has_two_lists; side++)
            lay_out(self, side, number, field,
                    test_below(own, 4) < host_share
                        ? ON_HOST
                        : (gpu_place)(ON_DEVICE + test_below(own, 2) * test_below(own, 3)),
                    own);
        if (has_two_lists && self->plan->n_blocks[0] == 1 && self->plan->n_blocks[1] == 1 &&
            test_below(own, 4) == 0) {
            array *from = &self->arrays[0][number], *to = &self->arrays[1][number];
            from->bytes = from->bytes > to->bytes ? from->bytes : to->bytes;
            *to = (array){.place = from->place, .is_borrowed = true};
        }
    }
}

/* ---- Running ---- */

#define EACH_ARRAY(self, side, i)                                                                  \
    for (int side = 0; (side) < 2; (side)++)                  /* NOLINT(*parentheses) */           \
        for (size_t i = 0; (i) < (self)->counts[side]; (i)++) /* NOLINT(*parentheses) */

static void run(trial *self, bool is_reference, bool is_started)
{
    EACH_ARRAY(self, side, i)
    {
        const array *own = &self->arrays[self->arrays[side][i].is_borrowed ? 0 : side][i];
        pexch_field *field = &self->fields[side][i];
        field->data = is_reference ? own->expected : own->data;
        field->flags = (field->flags & ~PEXCH_FIELD_DEVICE) |
                       (is_reference || own->place == ON_HOST ? 0 : PEXCH_FIELD_DEVICE);
    }
    pexch_request *request = NULL;
    ASSERT_OK(call_plan(self->plan->plan, self->call, self->fields[0], self->fields[1],
                        self->n_fields, self->op, is_started ? &request : NULL));
    ASSERT_OK(pexch_wait(&request));
}

static void compare_once(trial *self, uint64_t *own, bool is_started)
{
    EACH_ARRAY(self, side, i)
    {
        array *it = &self->arrays[side][i];
        fill(it->expected, it->bytes, self->fields[side][i].type, own);
        gpu_write(it->place, it->data, it->expected, it->bytes);
    }
    run(self, false, is_started);
    if (self->stream)
        ASSERT_CUDA(cuda.cuStreamSynchronize(self->stream));
    run(self, true, false);
    EACH_ARRAY(self, side, i)
    {
        const array *it = &self->arrays[side][i];
        unsigned char *found = test_alloc(it->bytes + 1, 1);
        gpu_read(it->place, found, it->data, it->bytes);
        for (size_t at = 0; at < it->bytes; at++)
            ASSERT(found[at] == it->expected[at],
                   "call %d, op %d: byte %zu of array %zu on side %d (type %d, flags %#x) is %#x, "
                   "not %#x",
                   self->call, self->op, at, i, side, self->fields[side][i].type,
                   self->fields[side][i].flags, found[at], it->expected[at]);
        free(found);
    }
}

static void compare_call(trial *self, uint64_t *seed, bool all_on_device)
{
    uint64_t own = test_seed(test_random(seed), (uint64_t)test_rank, 1);
    self->op = test_below(seed, 2) ? PEXCH_SUM : (pexch_op)test_below(seed, PEXCH_LOR + 1);
    self->n_fields = 1 + test_below(seed, MOST_FIELDS);
    choose_fields(self, seed, &own, all_on_device);
    EACH_ARRAY(self, side, i)
    {
        array *it = &self->arrays[side][i];
        it->expected = gpu_alloc(ON_HOST, it->bytes);
        it->data = gpu_alloc(it->place, it->bytes);
    }
    self->stream = test_below(&own, 2) ? gpu_stream() : NULL;
    ASSERT_OK(pexch_plan_set_stream(self->plan->plan, self->stream));
    /* A layout's first run takes other routes than its later ones. */
    const bool is_started = test_below(&own, 3) == 0;
    compare_once(self, &own, is_started);
    compare_once(self, &own, is_started);
    if (self->stream)
        ASSERT_CUDA(cuda.cuStreamDestroy_v2(self->stream));
    EACH_ARRAY(self, side, i)
    {
        gpu_free(ON_HOST, self->arrays[side][i].expected);
        gpu_free(self->arrays[side][i].place, self->arrays[side][i].data);
    }
}

void compare_with_host(pexch_context *context, plan_kind kind, size_t scale, uint64_t seed,
                       bool all_on_device)
{
    test_note("plan kind %d, scale %zu, seed %llu", kind, scale, (unsigned long long)seed);
    const random_plan plan = make_random_plan(context, kind, scale, &seed);
    for (plan_call call = UPDATE; call < N_PLAN_CALLS; call++)
        if (plan.calls >> call & 1)
            compare_call(&(trial){.plan = &plan, .call = call}, &seed, all_on_device);
    pexch_plan_destroy(plan.plan);
}

/* TEST_DEVICE_ROUNDS asks for a longer search. */
static int count_rounds(int usual)
{
    const char *asked = getenv("TEST_DEVICE_ROUNDS");
    return asked ? (int)strtol(asked, NULL, 10) : test_scaled(usual);
}

START_TEST(every_kind_of_plan_gives_the_hosts_bits)
{
    pexch_context *context = test_context("%s", _i < TEST_N_LINKS ? test_links[_i] : "check=on");
    for (int round = 0; round < count_rounds(test_size <= 2 ? 4 : 1); round++)
        for (plan_kind kind = GRID; kind < N_PLAN_KINDS; kind++)
            compare_with_host(context, kind, round % 2 ? 12 : 150,
                              test_seed((uint64_t)_i, (uint64_t)round, kind), false);
    pexch_context_destroy(context);
}
END_TEST

/* A host rank sends these in pieces, to a device rank that needs them whole. */
START_TEST(long_messages_give_the_hosts_bits)
{
    static const char *const options[] = {"max_in_flight=64k", "max_in_flight=64k,shm=off"};
    if (test_size != 2)
        return;
    pexch_context *context = test_context("%s", options[_i]);
    for (int round = 0; round < count_rounds(4); round++)
        compare_with_host(context, round % 2 ? TRANSPOSE : REPARTITION, 6000,
                          test_seed((uint64_t)_i, (uint64_t)round, 9), false);
    pexch_context_destroy(context);
}
END_TEST

void add_result_tests(void)
{
    test_add_loop(every_kind_of_plan_gives_the_hosts_bits, TEST_N_LINKS + 1);
    test_add_loop(long_messages_give_the_hosts_bits, 2);
}
