/* Lists that name a rank several times: pexch_exchange_buf and neighbour channels. */
#include "support/traffic.h"

#include <stdlib.h>

/* A slot, a block or the wire's envelope, a block or chunks, and fragments or chunks. */
static const size_t sizes[] = {8, 3000, 20000, 70000};
static const size_t tiny_sizes[] = {8, 32, 300, 700};
enum { N_SIZES = TEST_COUNT(sizes), MOST = 100 };

/* What every rank sends in a round: entry k goes steps[k] ranks around the ring. */
typedef struct pattern {
    uint64_t seed;
    size_t count;
    int steps[MOST];
    size_t bytes[MOST];
} pattern;

static int around(int rank, int step)
{
    return (rank + step + test_size) % test_size;
}

static uint64_t seed_of(const pattern *p, int source, size_t k)
{
    return test_seed(p->seed, (uint64_t)source, k);
}

static void make_sends(const pattern *p, pexch_message *sends)
{
    for (size_t k = 0; k < p->count; k++) {
        void *data = test_alloc(p->bytes[k], 1);
        test_fill(data, p->bytes[k], seed_of(p, test_rank, k));
        sends[k] = (pexch_message){around(test_rank, p->steps[k]), data, p->bytes[k]};
    }
}

static void free_sends(const pattern *p, const pexch_message *sends)
{
    for (size_t k = 0; k < p->count; k++)
        free((void *)sends[k].data);
}

static void through_slots(pexch_context *context, const pattern *p, bool blocking)
{
    pexch_message sends[MOST];
    pexch_slot slots[MOST];
    make_sends(p, sends);
    for (size_t k = 0; k < p->count; k++)
        slots[k] =
            (pexch_slot){around(test_rank, -p->steps[k]), test_alloc(p->bytes[k], 1), p->bytes[k]};
    pexch_request *request = NULL;
    ASSERT_OK(pexch_exchange_buf(context, sends, p->count, slots, p->count, 1, 4,
                                 blocking ? NULL : &request));
    ASSERT_OK(pexch_wait(&request));
    for (size_t k = 0; k < p->count; k++) {
        ASSERT(test_holds(slots[k].data, p->bytes[k], seed_of(p, slots[k].rank, k)),
               "slot %zu is wrong", k);
        free(slots[k].data);
    }
    free_sends(p, sends);
}

static void check_received(const pexch_channel *channel, const pattern *p, bool has_data)
{
    const pexch_message *received = NULL;
    const size_t n_received = pexch_received(channel, &received);
    size_t at = 0;
    for (int source = 0; source < test_size; source++) {
        const size_t first = at;
        for (size_t k = 0; k < p->count; k++) {
            if (around(source, p->steps[k]) != test_rank || p->bytes[k] == 0)
                continue;
            ASSERT(at < n_received && received[at].rank == source &&
                       received[at].count == p->bytes[k],
                   "message %zu is not entry %zu of rank %d", at, k, source);
            ASSERT(!has_data || test_holds(received[at].data, p->bytes[k], seed_of(p, source, k)),
                   "message %zu is wrong", at);
            at++;
        }
        const pexch_message found = pexch_received_from(channel, source);
        ASSERT(at == first
                   ? found.count == 0
                   : found.count == received[first].count && found.data == received[first].data,
               "pexch_received_from does not give the first message of rank %d", source);
    }
    ASSERT(at == n_received, "%zu messages came for %zu", n_received, at);
}

static void through_channel(pexch_channel *channel, const pattern *p, bool blocking)
{
    pexch_message sends[MOST];
    make_sends(p, sends);
    pexch_request *request = NULL;
    ASSERT_OK(pexch_exchange(channel, sends, p->count, 1, blocking ? NULL : &request));
    ASSERT_OK(pexch_wait(&request));
    check_received(channel, p, true);
    if (p->seed % 4 == 0) {
        ASSERT_OK(pexch_exchange_sizes(channel, sends, p->count, NULL));
        check_received(channel, p, false);
    }
    free_sends(p, sends);
}

static pexch_channel *ring_channel(pexch_context *context)
{
    pexch_channel *channel = NULL;
    const int neighbors[] = {traffic_previous(), traffic_next()};
    ASSERT_OK(pexch_channel_create_neighbors(context, "ring", neighbors, 2, &channel));
    return channel;
}

/* To the left, the right and the rank itself, with some empty entries. */
static pattern random_pattern(uint64_t seed, size_t count, const size_t *choices)
{
    pattern p = {.seed = seed, .count = count};
    for (size_t k = 0; k < count; k++) {
        p.steps[k] = (int)test_below(&seed, 3) - 1;
        p.bytes[k] = test_below(&seed, 8) == 0 ? 0 : choices[test_below(&seed, N_SIZES)];
    }
    return p;
}

static void both_ways(pexch_context *context, pexch_channel *channel, const pattern *p)
{
    test_note("pattern %d, of %zu entries", (int)p->seed, p->count);
    uint64_t own = test_seed(p->seed, (uint64_t)test_rank, 0);
    through_slots(context, p, test_below(&own, 2) == 0);
    through_channel(channel, p, test_below(&own, 2) == 0);
}

START_TEST(entries_pair_up_in_order_on_every_link)
{
    const size_t *choices = _i == TEST_LINK_TINY_CHUNKS ? tiny_sizes : sizes;
    pexch_context *context =
        test_context("%s,check=%s", test_links[_i], _i % 3 == 2 ? "on" : "off");
    pexch_channel *channel = ring_channel(context);
    uint64_t seed = 0;
    /* On two ranks, left and right are the same rank. */
    for (size_t pair = 0; pair < (size_t)N_SIZES * N_SIZES; pair++) {
        const pattern p = {seed++, 2, {-1, 1}, {choices[pair / N_SIZES], choices[pair % N_SIZES]}};
        both_ways(context, channel, &p);
    }
    for (int round = 0; round < test_scaled(15); round++) {
        const pattern p = random_pattern(seed++, (size_t)round, choices);
        both_ways(context, channel, &p);
    }
    /* More than a ring has slots, or a peer has tags or credit. */
    pattern many = {.seed = seed, .count = MOST};
    for (size_t k = 0; k < MOST; k++) {
        many.steps[k] = 1;
        many.bytes[k] = choices[k % 5 == 0 ? 0 : 2];
    }
    both_ways(context, channel, &many);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(entries_pair_up_across_calls)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    const int out[] = {10, 20, 21};
    int in[3] = {0};
    const pexch_message sends[] = {{traffic_next(), out, 1}, {traffic_next(), out + 1, 2}};
    pexch_request *request = NULL;
    ASSERT_OK(pexch_exchange_buf(context, sends, 2, NULL, 0, sizeof(int), 0, &request));
    for (size_t k = 0; k < 2; k++)
        ASSERT_OK(pexch_exchange_buf(context, NULL, 0,
                                     &(pexch_slot){traffic_previous(), in + k, k + 1}, 1,
                                     sizeof(int), 0, NULL));
    ASSERT_OK(pexch_wait(&request));
    ASSERT(in[0] == 10 && in[1] == 20 && in[2] == 21, "%d, %d, %d arrived", in[0], in[1], in[2]);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_mistake_leaves_no_message_behind)
{
    static char out[9000], in[2][9000];
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel = ring_channel(context);
    const int next = traffic_next(), previous = traffic_previous();
    const pattern sound = {1, 3, {1, 1, 1}, {16, 400, 8}};
    const pexch_message sends[] = {{next, out, 2000}, {next, out, 8}, {next, out, 16}};
    const pexch_message faulty[] = {{next, out, 2000}, {next, NULL, 8}};
    const pexch_slot swapped[] = {{previous, in[0], 8}, {previous, in[1], 2000}};

    ASSERT_ERROR(pexch_exchange_buf(context, sends, 2, swapped, 2, 1, 4, NULL), PEXCH_ERR_MISMATCH,
                 "2000");
    ASSERT_ERROR(pexch_exchange_buf(context, faulty, 2, swapped, 2, 1, 4, NULL), PEXCH_ERR_ARGUMENT,
                 "NULL");
    ASSERT_ERROR(pexch_exchange(channel, faulty, 2, 1, NULL), PEXCH_ERR_ARGUMENT, "NULL");
    both_ways(context, channel, &sound);
    /* A rank at fault must still take all that its source sends. */
    const pexch_status status = test_rank == 0 ? pexch_exchange(channel, faulty, 2, 1, NULL)
                                               : pexch_exchange(channel, sends, 3, 1, NULL);
    ASSERT(test_rank != 0 || status == PEXCH_ERR_ARGUMENT, "the status is %d", status);
    both_ways(context, channel, &sound);
    if (test_size > 1)
        ASSERT_ERROR(pexch_exchange(channel, sends, 3, 1 + (size_t)test_rank, NULL),
                     PEXCH_ERR_MISMATCH, "elements of");
    both_ways(context, channel, &sound);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(entries_pair_up_in_order_on_every_link, TEST_N_LINKS);
    test_add_loop(entries_pair_up_across_calls, TEST_N_LINKS);
    test_add_loop(a_mistake_leaves_no_message_behind, TEST_N_LINKS);
    return test_main(argc, argv, "1 2 4");
}
