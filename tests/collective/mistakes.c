/* One rank's mistake is a clear error on all, writes nothing, and leaves the handles usable. */
#include "suite.h"

enum { SMALL = 2, LARGE = 20000 };

typedef struct arguments {
    int root;
    size_t elem_size, count;
    pexch_type type;
    pexch_op op;
    const double *in;
    double *out;
} arguments;

/* Which arguments a call takes, and which of them the ranks must agree on. */
enum { ROOT = 1, ELEM_SIZE = 2, TYPE = 4, OP = 8, SHARED_COUNT = 16, OUT = 32, ANY_CALL = 64 };

typedef enum call {
    BCAST,
    SCATTER,
    GATHER,
    ALLGATHER,
    CHANGES,
    FAN_IN,
    ALLREDUCE,
    REDUCE,
    ALLREDUCE_NESTED,
    REDUCE_NESTED,
    PREFIX_SUM,
    SUM_EXACT,
    LOCATED,
    ALLREDUCE_WITH,
    N_CALLS
} call;

static const struct {
    const char *name;
    unsigned takes;
} calls[N_CALLS] = {
    {"pexch_bcast", ROOT | ELEM_SIZE},
    {"pexch_scatter", ROOT | ELEM_SIZE},
    {"pexch_gather", ROOT | ELEM_SIZE},
    {"pexch_allgather", ELEM_SIZE},
    {"pexch_allgather_changes", ELEM_SIZE},
    {"pexch_fan_in", ROOT},
    {"pexch_allreduce", TYPE | OP | SHARED_COUNT | OUT},
    {"pexch_reduce", ROOT | TYPE | OP | SHARED_COUNT | OUT},
    {"pexch_allreduce_nested", TYPE | OP | SHARED_COUNT | OUT},
    {"pexch_reduce_nested", ROOT | TYPE | OP | SHARED_COUNT | OUT},
    {"pexch_prefix_sum", TYPE | SHARED_COUNT | OUT},
    {"pexch_sum_exact", 0},
    {"pexch_allreduce_located", TYPE | OP | SHARED_COUNT | OUT},
    {"pexch_allreduce_with", ELEM_SIZE | SHARED_COUNT | OUT},
};

static void keep_left(const void *left, const void *right, void *out, size_t count, void *user)
{
    (void)right;
    (void)user;
    memmove(out, left, count * sizeof(double));
}

static pexch_status make(const fixture *f, call which, arguments a)
{
    static int64_t locations[LARGE];
    const pexch_message send = {0, a.in, a.count};
    const pexch_array array = {a.in, a.out, a.count};
    switch (which) {
    case BCAST:
        return pexch_bcast(f->channel, a.root, a.in, a.count, a.elem_size, NULL);
    case SCATTER:
        return pexch_scatter(f->channel, a.root, &send, 1, a.elem_size, NULL);
    case GATHER:
        return pexch_gather(f->channel, a.root, a.in, a.count, a.elem_size, NULL);
    case ALLGATHER:
        return pexch_allgather(f->channel, a.in, a.count, a.elem_size, NULL);
    case CHANGES:
        return pexch_allgather_changes(f->channel, a.in, a.count, a.elem_size, NULL, NULL);
    case FAN_IN:
        return pexch_fan_in(f->channel, a.root, NULL, 0, a.in, a.count, NULL, NULL, NULL);
    case ALLREDUCE:
        return pexch_allreduce(f->context, a.in, a.out, a.count, a.type, a.op, NULL);
    case REDUCE:
        return pexch_reduce(f->context, a.root, a.in, a.out, a.count, a.type, a.op, NULL);
    case ALLREDUCE_NESTED:
        return pexch_allreduce_nested(f->context, &array, 1, a.type, a.op, NULL);
    case REDUCE_NESTED:
        return pexch_reduce_nested(f->context, a.root, &array, 1, a.type, a.op, NULL);
    case PREFIX_SUM:
        return pexch_prefix_sum(f->context, a.in, a.out, a.count, a.type, NULL);
    case LOCATED:
        return pexch_allreduce_located(f->context, a.in, locations, a.out, locations, a.count,
                                       a.type, a.op, NULL);
    case ALLREDUCE_WITH:
        return pexch_allreduce_with(f->context, a.in, a.out, a.count, a.elem_size, keep_left, NULL,
                                    NULL);
    default:
        return pexch_sum_exact(f->context, a.in, a.count, 1, a.out, NULL);
    }
}

typedef struct mistake {
    unsigned needs;
    pexch_status status;
    const char *words;
    arguments arguments;
} mistake;

/* The mistake at index that a rank could make of good arguments; needs is 0 past the last. */
static mistake mistake_at(int index, arguments a)
{
    const pexch_status bad = PEXCH_ERR_ARGUMENT;
    const pexch_status other = PEXCH_ERR_MISMATCH;
    const mistake all[] = {
        {ROOT, bad, "root -1", {-1, a.elem_size, a.count, a.type, a.op, a.in, a.out}},
        {ROOT, bad, "root", {test_size, a.elem_size, a.count, a.type, a.op, a.in, a.out}},
        {ROOT, other, "root", {(a.root + 1) % test_size, 8, a.count, a.type, a.op, a.in, a.out}},
        {ELEM_SIZE, bad, "element size", {a.root, 0, a.count, a.type, a.op, a.in, a.out}},
        {ELEM_SIZE, other, "element size 4", {a.root, 4, a.count, a.type, a.op, a.in, a.out}},
        {TYPE, bad, "PEXCH_BYTE", {a.root, 8, a.count, PEXCH_BYTE, a.op, a.in, a.out}},
        {TYPE, bad, "type 0", {a.root, 8, a.count, (pexch_type)0, a.op, a.in, a.out}},
        {TYPE, bad, "type 9", {a.root, 8, a.count, (pexch_type)9, a.op, a.in, a.out}},
        {TYPE, other, "PEXCH_INT64", {a.root, 8, a.count, PEXCH_INT64, a.op, a.in, a.out}},
        {OP, bad, "op 6", {a.root, 8, a.count, a.type, (pexch_op)6, a.in, a.out}},
        {OP, bad, "PEXCH_LOR", {a.root, 8, a.count, a.type, PEXCH_LOR, a.in, a.out}},
        {TYPE, bad, "PEXCH_BOOL", {a.root, 8, a.count, PEXCH_BOOL, a.op, a.in, a.out}},
        {OP, other, "PEXCH_MIN", {a.root, 8, a.count, a.type, PEXCH_MIN, a.in, a.out}},
        {SHARED_COUNT, other, "count 0", {a.root, 8, 0, a.type, a.op, a.in, a.out}},
        {SHARED_COUNT, other, "count 600", {a.root, 8, 600, a.type, a.op, a.in, a.out}},
        {ANY_CALL, bad, "NULL", {a.root, 8, a.count, a.type, a.op, NULL, a.out}},
        {ELEM_SIZE | TYPE, bad, "", {a.root, 8, SIZE_MAX / 4, a.type, a.op, a.in, a.out}},
        {OUT, bad, "NULL", {a.root, 8, a.count, a.type, a.op, a.in, NULL}},
        {OUT, bad, "overlap", {a.root, 8, a.count, a.type, a.op, a.out + 1, a.out}},
    };
    return index < TEST_COUNT(all) ? all[index] : (mistake){0};
}

static void try_mistakes(const fixture *f, call which, arguments good)
{
    mistake slip;
    for (int i = 0; (slip = mistake_at(i, good)).needs; i++) {
        if (!(slip.needs & (calls[which].takes | ANY_CALL)) ||
            (slip.status == PEXCH_ERR_MISMATCH && test_size == 1))
            continue;
        test_note("%s, mistake %d, count %zu", calls[which].name, i, good.count);
        test_fill(good.out, good.count * sizeof *good.out, 1);
        ASSERT_ERROR(make(f, which, test_rank == good.root ? slip.arguments : good), slip.status,
                     calls[which].name, slip.words);
        ASSERT(test_holds(good.out, good.count * sizeof *good.out, 1), "out was written");
        if (which <= FAN_IN)
            expect_n_messages(f->channel, 0);
    }
    ASSERT_OK(make(f, which, good));
}

START_TEST(one_ranks_mistake_reaches_all)
{
    fixture f = fixture_open(_i);
    double *in = test_alloc(LARGE, sizeof *in);
    double *out = test_alloc(LARGE + 1, sizeof *out);
    for (call which = BCAST; which < N_CALLS; which++) {
        const int root = ((int)which + _i) % test_size;
        const size_t count = ((int)which + _i) % 2 ? SMALL : LARGE;
        try_mistakes(&f, which, (arguments){root, 8, count, PEXCH_DOUBLE, PEXCH_MAX, in, out});
    }
    free(in);
    free(out);
    fixture_close(&f);
}
END_TEST

START_TEST(ranks_that_differ_in_the_call_or_its_shape_are_told)
{
    if (test_size == 1)
        return;
    fixture f = fixture_open(_i);
    const bool is_odd_one = test_rank == test_size - 1;
    double values[4] = {0};
    const arguments good = {0, 8, SMALL, PEXCH_DOUBLE, PEXCH_MAX, values, values};
    for (call which = BCAST; which < N_CALLS; which++) {
        const call other = (call)((which + 1) % N_CALLS);
        ASSERT_ERROR(make(&f, is_odd_one ? other : which, good), PEXCH_ERR_MISMATCH,
                     calls[which].name, calls[other].name);
    }
    ASSERT_ERROR(is_odd_one ? pexch_barrier(f.context, NULL) : make(&f, ALLREDUCE, good),
                 PEXCH_ERR_MISMATCH, "pexch_barrier");

    const size_t first = is_odd_one ? 1 : 3;
    const pexch_array arrays[] = {{values, values, first},
                                  {values + first, values + first, 4 - first}};
    ASSERT_ERROR(pexch_allreduce_nested(f.context, arrays, 2, PEXCH_DOUBLE, PEXCH_SUM, NULL),
                 PEXCH_ERR_MISMATCH, "shape");
    ASSERT_ERROR(pexch_sum_exact(f.context, values, 1, first, values, NULL), PEXCH_ERR_MISMATCH,
                 "sums 1", "sums 3");
    fixture_close(&f);
}
END_TEST

START_TEST(a_scatter_refuses_a_rank_listed_twice)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    const pexch_message sends[] = {{0, "a", 1}, {0, "b", 1}};
    ASSERT_ERROR(pexch_scatter(f.channel, test_size - 1, sends, 2, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "pexch_scatter", "twice");
    fixture_close(&f);
}
END_TEST

START_TEST(no_handle_is_an_error_and_no_communicator_is_not)
{
    fixture none = {0};
    fixture inert = {0};
    ASSERT_OK(pexch_context_create(MPI_COMM_NULL, NULL, &inert.context));
    ASSERT_OK(pexch_channel_create(inert.context, NULL, &inert.channel));
    double values[SMALL] = {0};
    const arguments good = {0, 8, SMALL, PEXCH_DOUBLE, PEXCH_MAX, values, values};
    for (call which = BCAST; which < N_CALLS; which++) {
        ASSERT_ERROR(make(&none, which, good), PEXCH_ERR_ARGUMENT, calls[which].name);
        ASSERT_OK(make(&inert, which, good));
        expect_n_messages(inert.channel, 0);
    }
    ASSERT_OK(pexch_barrier(inert.context, NULL));
    ASSERT_OK(pexch_send(inert.context, 0, values, 1, 8, 0, NULL));
    ASSERT_OK(pexch_recv(inert.channel, 0, 8, 0, NULL, NULL));
    fixture_close(&inert);
}
END_TEST

void add_mistake_tests(void)
{
    test_add_loop(one_ranks_mistake_reaches_all, test_quick() ? 1 : TEST_LINK_NODES_OF_3 + 1);
    test_add_loop(ranks_that_differ_in_the_call_or_its_shape_are_told, TEST_LINK_NODES_OF_2 + 1);
    test_add(a_scatter_refuses_a_rank_listed_twice);
    test_add(no_handle_is_an_error_and_no_communicator_is_not);
}
