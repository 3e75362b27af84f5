/* On more ranks than one message to each suits, auto follows the pattern. */
#include "support/traffic.h"

#include <stdlib.h>
#include <string.h>

/* Each rank sends bytes to n_partners ranks, the first of them shift ahead. */
static void exchange(pexch_channel *channel, int n_partners, int shift, size_t bytes)
{
    size_t *counts = test_alloc(test_size, sizeof *counts);
    for (int k = 0; k < n_partners; k++)
        counts[(test_rank + shift + k) % test_size] = bytes;
    traffic_round round = traffic_round_create(shift, counts, 1);
    traffic_run(channel, &round, TRAFFIC_SPARSE);
    traffic_round_free(&round);
    free(counts);
}

static void assert_ran(const pexch_channel *channel, const char *expected)
{
    const char *reason = NULL;
    const char *ran = pexch_channel_algorithm(channel, &reason);
    ASSERT(reason && strlen(reason) > 10, "%s ran for no reason", ran);
    ASSERT(strcmp(ran, expected) == 0, "%s ran, not %s, since %s", ran, expected, reason);
}

static void settle(pexch_channel *channel, int n_partners, bool moving, size_t bytes,
                   const char *expected)
{
    test_note("%d partners of %zu bytes, moving: %d", n_partners, bytes, moving);
    for (int round = 0; round < 4; round++)
        exchange(channel, n_partners, moving ? 2 + round : 1, bytes);
    assert_ran(channel, expected);
}

START_TEST(auto_moves_with_the_pattern)
{
    pexch_context *context = test_context("shm=off,nbx_min=2,aggregate=off");
    pexch_channel *channel = traffic_channel(context, NULL),
                  *other = traffic_channel(context, NULL);
    settle(channel, 2, true, 100, "sparse");
    settle(channel, 2, false, 100, "repeat");
    settle(other, test_size, false, 16, "crystal");
    /* Neither another channel nor an empty round teaches anything. */
    exchange(channel, 0, 0, 0);
    exchange(channel, 2, 1, 100);
    assert_ran(channel, "repeat");
    settle(channel, test_size, false, 16, "crystal");
    settle(channel, test_size, false, 20000, "direct");
    settle(channel, 2, true, 100, "sparse");
    pexch_channel_destroy(channel);
    pexch_channel_destroy(other);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(nbx_min_can_forbid_nbx)
{
    pexch_context *context = test_context("shm=off,nbx_min=1,aggregate=off");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int round = 0; round < 6; round++) {
        exchange(channel, 2, round < 3 ? round : 3, 100);
        const char *ran = pexch_channel_algorithm(channel, NULL);
        ASSERT(!strstr("nbx sparse repeat", ran), "%s ran", ran);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Without NBX, each of the 10 nodes sends to the 9 others, whatever the pattern. */
START_TEST(nbx_min_holds_between_nodes)
{
    static const int limits[] = {1, 20, 19};
    pexch_context *context = test_context("ranks_per_node=2,nbx_min=%d", limits[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    ASSERT_OK(pexch_exchange(channel, NULL, 0, 1, NULL));
    assert_ran(channel, "aggregate");
    pexch_stats stats;
    ASSERT_OK(pexch_channel_stats(channel, &stats));
    const int n_sent = (int)test_sum((int64_t)stats.mpi_messages);
    ASSERT((n_sent < 10 * 9) == (limits[_i] == test_size), "%d messages were sent", n_sent);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* With more than 8 nodes, and with more than 8 ranks on one, the tree of contributes has more
 * levels. */
START_TEST(ranks_choose_alike_on_random_patterns)
{
    static const char *const layouts[] = {"ranks_per_node=2,nbx_min=2",
                                          "ranks_per_node=11,nbx_min=2,aggregate=off",
                                          "ranks_per_node=1,algorithm=aggregate,nbx_min=2"};
    traffic_script script = traffic_script_create(_i, test_scaled(30), 20000, NULL);
    pexch_context *context = test_context("%s", layouts[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    char own[16] = "", first[sizeof own];
    for (int i = 0; i < script.n_rounds; i++) {
        test_note("round %d", i);
        traffic_run(channel, &script.rounds[i], (traffic_form)(i % TRAFFIC_N_FORMS));
        bool any;
        ASSERT_OK(pexch_any_sent(channel, &any));
        ASSERT(any == script.rounds[i].any_sent, "pexch_any_sent says %d", any);
        strncpy(own, pexch_channel_algorithm(channel, NULL), sizeof own - 1);
        memcpy(first, own, sizeof own);
        test_bcast(first, sizeof first, 0);
        assert_ran(channel, _i == 1 ? first : "aggregate");
        if (i % 10 == 5)
            ASSERT_ERROR(pexch_exchange(channel, NULL, test_rank == test_size - 2, 1, NULL),
                         PEXCH_ERR_ARGUMENT, "on rank 17");
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    traffic_script_free(&script);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(auto_moves_with_the_pattern);
    test_add(nbx_min_can_forbid_nbx);
    test_add_loop(nbx_min_holds_between_nodes, 3);
    test_add_loop(ranks_choose_alike_on_random_patterns, 3);
    return test_main(argc, argv, "19");
}
