/* Broadcast, scatter, gather and allgather. Any rank can work out what any other sends. */
#include "suite.h"

typedef enum kind { BCAST, SCATTER, GATHER, ALLGATHER, N_KINDS } kind;
typedef enum sizes { EMPTY, TINY, NEAR_CONTRIBUTION, MEDIUM, MIXED, LARGE, N_SIZES } sizes;

typedef struct scene {
    kind kind;
    sizes sizes;
    int root;
    size_t large;
    uint64_t seed;
    void *data[MOST_RANKS];
} scene;

static size_t elem_size_in(const scene *self)
{
    static const size_t elem_sizes[] = {1, 8, 12, 1, 100};
    return elem_sizes[self->seed % TEST_COUNT(elem_sizes)];
}

/* A part is what one rank gives or, in a scatter, gets. */
static uint64_t seed_of(const scene *self, int part)
{
    return test_seed(self->seed, self->kind, (uint64_t)part);
}

static size_t count_of(const scene *self, int part)
{
    uint64_t state = seed_of(self, part);
    const size_t large = self->kind == BCAST ? self->large : 2 * self->large / (size_t)test_size;
    const size_t bytes[] = {
        [EMPTY] = 0,
        [TINY] = test_below(&state, 300),
        [NEAR_CONTRIBUTION] =
            (size_t)(2 * KIB << test_below(&state, 2)) - 17 + test_below(&state, 19),
        [MEDIUM] = 4 * KIB + test_below(&state, self->large / 32),
        [MIXED] = large / 2,
        [LARGE] = large + test_below(&state, 100),
    };
    const size_t which = self->sizes == MIXED ? (self->seed + (size_t)part) % LARGE : self->sizes;
    return bytes[which] / elem_size_in(self);
}

static void start(scene *self, pexch_channel *channel, pexch_request **request)
{
    const size_t elem_size = elem_size_in(self);
    const bool is_root = test_rank == self->root;
    if (self->kind == SCATTER) {
        pexch_message sends[MOST_RANKS];
        for (int i = 0; i < test_size && is_root; i++) {
            const int rank = test_size - 1 - i;
            self->data[i] = random_bytes(count_of(self, rank) * elem_size, seed_of(self, rank));
            sends[i] = (pexch_message){rank, self->data[i], count_of(self, rank)};
        }
        ASSERT_OK(pexch_scatter(channel, self->root, is_root ? sends : NULL, (size_t)test_size,
                                elem_size, request));
        return;
    }
    const size_t count = count_of(self, test_rank);
    if (self->kind != BCAST || is_root)
        self->data[0] = random_bytes(count * elem_size, seed_of(self, test_rank));
    if (self->kind == BCAST)
        ASSERT_OK(pexch_bcast(channel, self->root, self->data[0], count, elem_size, request));
    else if (self->kind == GATHER)
        ASSERT_OK(pexch_gather(channel, self->root, self->data[0], count, elem_size, request));
    else
        ASSERT_OK(pexch_allgather(channel, self->data[0], count, elem_size, request));
}

static void verify(scene *self, const pexch_channel *channel)
{
    /* First, since what was received must not depend on the caller's buffers. */
    for (int i = 0; i < test_size; i++)
        free(self->data[i]);
    size_t n_messages = 0;
    for (int source = 0; source < test_size; source++) {
        const bool sends =
            self->kind == ALLGATHER || self->root == (self->kind == GATHER ? test_rank : source);
        const int part = self->kind == SCATTER ? test_rank : source;
        const size_t count = sends ? count_of(self, part) : 0;
        expect_message(channel, source, count, elem_size_in(self), seed_of(self, part));
        n_messages += count > 0;
    }
    expect_n_messages(channel, n_messages);
}

START_TEST(every_root_and_size_delivers)
{
    fixture f = fixture_open(_i);
    uint64_t seed = 0;
    for (int root = 0; root < test_size; root += test_quick() ? 3 : 1) {
        for (int i = 0; i < N_KINDS * N_SIZES; i++) {
            scene play = {(kind)(i % N_KINDS), (sizes)(i / N_KINDS), root, f.large, seed++, {0}};
            if (play.sizes >= MIXED && root % 3 != _i % 3 && test_size > 3)
                continue;
            test_note("kind %d, sizes %d, root %d", play.kind, play.sizes, root);
            start(&play, f.channel, NULL);
            verify(&play, f.channel);
        }
    }
    fixture_close(&f);
}
END_TEST

START_TEST(several_in_flight_complete_in_any_order)
{
    enum { IN_FLIGHT = 6 };
    fixture f = fixture_open(_i);
    pexch_channel *channels[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++)
        ASSERT_OK(pexch_channel_create(f.context, NULL, &channels[i]));
    uint64_t state = (uint64_t)_i;
    for (int round = 0; round < test_scaled(5); round++) {
        test_note("round %d", round);
        scene plays[IN_FLIGHT] = {0};
        pexch_request *requests[IN_FLIGHT] = {0};
        for (int i = 0; i < IN_FLIGHT; i++) {
            plays[i].kind = (kind)test_below(&state, N_KINDS);
            plays[i].sizes = (sizes)test_below(&state, N_SIZES);
            plays[i].root = (int)test_below(&state, (size_t)test_size);
            plays[i].large = f.large / 2;
            plays[i].seed = test_random(&state) / 2;
            const bool blocks = i == IN_FLIGHT - 1 && test_rank % 2 == 0;
            start(&plays[i], channels[i], blocks ? NULL : &requests[i]);
        }
        for (int k = 0; k < IN_FLIGHT; k++) {
            const int i = (IN_FLIGHT - k + test_rank) % IN_FLIGHT;
            ASSERT_OK(pexch_wait(&requests[i]));
            verify(&plays[i], channels[i]);
        }
    }
    for (int i = 0; i < IN_FLIGHT; i++)
        pexch_channel_destroy(channels[i]);
    fixture_close(&f);
}
END_TEST

START_TEST(a_received_message_can_be_sent_on)
{
    fixture f = fixture_open(_i);
    const int last = test_size - 1;
    const size_t counts[] = {40, f.large / 8};
    for (int i = 0; i < TEST_COUNT(counts); i++) {
        const size_t count = counts[i];
        void *data = random_bytes(count, 7);
        ASSERT_OK(pexch_bcast(f.channel, 0, data, count, 1, NULL));
        free(data);
        ASSERT_OK(
            pexch_allgather(f.channel, pexch_received_from(f.channel, 0).data, count, 1, NULL));
        ASSERT_OK(pexch_gather(f.channel, last, pexch_received_from(f.channel, last).data, count, 1,
                               NULL));
        const pexch_message *gathered = NULL;
        const size_t n_gathered = pexch_received(f.channel, &gathered);
        ASSERT_OK(pexch_scatter(f.channel, last, gathered, n_gathered, 1, NULL));
        ASSERT_OK(
            pexch_bcast(f.channel, 0, pexch_received_from(f.channel, last).data, count, 1, NULL));
        expect_message(f.channel, 0, count, 1, 7);
    }
    fixture_close(&f);
}
END_TEST

static pexch_stats stats_of(const fixture *f, kind kind, size_t bytes)
{
    void *data = random_bytes(bytes, 1);
    ASSERT_OK(pexch_context_reset_stats(f->context));
    ASSERT_OK(kind == BCAST    ? pexch_bcast(f->channel, 0, data, bytes, 1, NULL)
              : kind == GATHER ? pexch_gather(f->channel, 0, data, bytes, 1, NULL)
                               : pexch_allgather(f->channel, data, bytes, 1, NULL));
    free(data);
    pexch_stats stats;
    ASSERT_OK(pexch_channel_stats(f->channel, &stats));
    return stats;
}

START_TEST(small_data_costs_no_message_beyond_the_consensus)
{
    fixture f = fixture_open(TEST_LINK_MPI);
    const uint64_t consensus = stats_of(&f, BCAST, 0).mpi_messages;
    ASSERT(test_size != 2 || consensus == 1, "a consensus of two ranks is more than one exchange");
    const kind kinds[] = {BCAST, GATHER, ALLGATHER};
    for (int i = 0; i < TEST_COUNT(kinds) && test_size <= 8; i++)
        ASSERT(stats_of(&f, kinds[i], 512).mpi_messages == consensus, "kind %d", kinds[i]);
    fixture_close(&f);
}
END_TEST

START_TEST(large_data_takes_few_steps)
{
    enum { BYTES = 32 * KIB };
    fixture f = fixture_open(TEST_LINK_MPI);
    const uint64_t consensus = stats_of(&f, BCAST, 0).mpi_messages;
    uint64_t doublings = 0;
    while (1 << doublings < test_size)
        doublings++;
    /* A large message is an envelope and a chunk. */
    ASSERT(stats_of(&f, BCAST, BYTES).mpi_messages <= consensus + 2 * 2, "more than two children");
    ASSERT(stats_of(&f, ALLGATHER, BYTES).mpi_messages <= consensus + 2 * doublings,
           "too many steps");
    fixture_close(&f);
}
END_TEST

START_TEST(no_rank_leaves_a_barrier_before_the_last_has_come)
{
    fixture f = fixture_open(_i);
    const bool is_late = test_rank == _i % test_size;
    pexch_request *request = NULL;
    if (!is_late) {
        ASSERT_OK(pexch_barrier(f.context, &request));
        for (int attempt = 0; attempt < 20; attempt++) {
            bool done = false;
            ASSERT_OK(pexch_test(&request, &done));
            ASSERT(!done, "the barrier ended without one rank");
            test_sleep(0.0005);
        }
    }
    test_barrier();
    ASSERT_OK(is_late ? pexch_barrier(f.context, NULL) : pexch_wait(&request));
    fixture_close(&f);
}
END_TEST

void add_movement_tests(void)
{
    test_add_loop(every_root_and_size_delivers, TEST_N_LINKS);
    test_add_loop(several_in_flight_complete_in_any_order, TEST_N_LINKS);
    test_add_loop(a_received_message_can_be_sent_on, TEST_N_LINKS);
    test_add(small_data_costs_no_message_beyond_the_consensus);
    test_add(large_data_takes_few_steps);
    test_add_loop(no_rank_leaves_a_barrier_before_the_last_has_come, TEST_LINK_NODES_OF_2 + 1);
}
