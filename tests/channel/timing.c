/* Ranks that are late, or far ahead of each other. */
#include "support/traffic.h"

#include <sched.h>
#include <stdlib.h>

enum { MOST_WORDS = 1200 };

static size_t words_in(int round, int source, int destination)
{
    static const size_t sizes[] = {0, 0, 0, 0, 0, 1, 1, 2, 40, 0, 0, 0, 1, 1, 3, MOST_WORDS};
    return sizes[test_seed(round, source, destination) % TEST_COUNT(sizes)];
}

static void exchange_round_number(pexch_channel *channel, int round, pexch_message *sends)
{
    static int64_t words[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = round;
    for (int rank = 0; rank < test_size; rank++)
        sends[rank] = (pexch_message){rank, words, words_in(round, test_rank, rank)};
    ASSERT_OK(pexch_exchange(channel, sends, test_size, sizeof *words, NULL));

    for (int rank = 0; rank < test_size; rank++) {
        const pexch_message message = pexch_received_from(channel, rank);
        const int64_t *received = message.data;
        ASSERT(message.count == words_in(round, rank, test_rank),
               "round %d has %zu words from rank %d", round, message.count, rank);
        for (size_t i = 0; i < message.count; i++)
            ASSERT(received[i] == round, "round %d has data of round %d", round, (int)received[i]);
    }
}

START_TEST(rounds_do_not_mix)
{
    pexch_context *context =
        test_context("algorithm=%s,%s", traffic_algorithms[_i / 3], test_links[_i % 3]);
    pexch_channel *channel = traffic_channel(context, NULL);
    pexch_message *sends = test_alloc(test_size, sizeof *sends);
    uint64_t common = _i;
    for (int round = 0; round < test_scaled(2000); round++) {
        if (test_below(&common, 20 * (size_t)test_size) == (size_t)test_rank)
            test_sleep(1e-4);
        exchange_round_number(channel, round, sends);
    }
    free(sends);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* The late rank starts only after the others have tested, so a call that blocked would hang. */
static void test_before_the_last_rank_starts(pexch_channel *channel, const traffic_round *round)
{
    const bool late = test_rank == test_size - 1;
    if (late)
        test_barrier();
    traffic_flight flight = traffic_start(channel, round, TRAFFIC_SPARSE, false);
    bool done = false;
    if (!late) {
        for (int i = 0; i < 100; i++)
            ASSERT_OK(pexch_test(&flight.request, &done));
        ASSERT(!done && flight.request, "the exchange ended before the last rank began");
        test_barrier();
    }
    for (; !done; sched_yield())
        ASSERT_OK(pexch_test(&flight.request, &done));
    traffic_finish(&flight);
}

/* A rank goes on to plain MPI as soon as its own call is complete, while another is still slow. */
static void owe_no_progress(pexch_channel *channel, const traffic_round *round, int slow)
{
    traffic_flight flight = traffic_start(channel, round, TRAFFIC_SPARSE, false);
    if (test_rank == slow)
        test_sleep(0.003);
    traffic_finish(&flight);
    test_barrier();
}

/* In each rank's call, each size is there once. */
static traffic_round mixed_round(size_t largest)
{
    const size_t sizes[] = {0, 8, 4063, largest};
    size_t *counts = test_alloc(test_size, sizeof *counts);
    for (int rank = 0; rank < test_size; rank++)
        counts[rank] = sizes[(rank + 3 * test_rank + 1 + test_rank / 2) % TEST_COUNT(sizes)];
    traffic_round round = traffic_round_create(largest, counts, 1);
    free(counts);
    return round;
}

START_TEST(late_ranks_and_mixed_sizes)
{
    traffic_round modest = mixed_round(50000), huge = mixed_round(4 << 20);
    for (int algorithm = 0; algorithm < TRAFFIC_N_ALGORITHMS; algorithm++) {
        pexch_context *context =
            test_context("algorithm=%s,%s,max_comms_size=16k,max_in_flight=64k",
                         traffic_algorithms[algorithm], test_links[_i]);
        pexch_channel *channel = traffic_channel(context, NULL);
        test_before_the_last_rank_starts(channel, &modest);
        for (int slow = 0; slow < test_size; slow++)
            owe_no_progress(channel, &modest, slow);
        traffic_run(channel, &huge, TRAFFIC_SPARSE);
        pexch_channel_destroy(channel);
        pexch_context_destroy(context);
    }
    traffic_round_free(&modest);
    traffic_round_free(&huge);
}
END_TEST

/* Ranks 0 and 1 are each other's only neighbours, and the others wait in plain MPI. */
START_TEST(neighbors_wait_for_nobody_else)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel;
    const int partner = test_rank ^ 1;
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &partner, test_rank < 2, &channel));
    for (int round = 0; round < 100 && test_rank < 2; round++) {
        ASSERT_OK(pexch_append(channel, partner, &round, sizeof round));
        ASSERT_OK(pexch_flush(channel, NULL));
        const pexch_message message = pexch_received_from(channel, partner);
        ASSERT(message.count == sizeof round && *(const int *)message.data == round, "wrong data");
    }
    test_barrier();
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(rounds_do_not_mix, 3 * TRAFFIC_N_ALGORITHMS);
    test_add_loop(late_ranks_and_mixed_sizes, 3);
    test_add_loop(neighbors_wait_for_nobody_else, 2);
    return test_main(argc, argv, "4");
}
