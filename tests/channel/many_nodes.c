/* A real mesh's halo on 64 ranks as 4 nodes. */
#include "support/spy.h"
#include "support/traffic.h"
#include "tools/common/pattern.h"

#include <stdio.h>
#include <stdlib.h>

enum { RANKS_PER_NODE = 16 };

static bool crosses(int source, int destination)
{
    return source / RANKS_PER_NODE != destination / RANKS_PER_NODE;
}

static traffic_round load_halo(void)
{
    px_pattern pattern;
    px_problem problem = {""};
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/doc/data/motorbike-halo-64.pattern",
                   getenv("srcdir") ? getenv("srcdir") : ".");
    ASSERT(px_pattern_load(&pattern, path, &problem), "%s", problem.text);
    ck_assert_int_eq(pattern.n_ranks, test_size);
    size_t *counts = test_alloc(test_size, sizeof *counts);
    int n_crossing = 0;
    for (size_t i = 0; i < pattern.n_messages; i++) {
        const px_pattern_message message = pattern.messages[i];
        n_crossing += crosses(message.source, message.destination);
        if (message.source == test_rank)
            counts[message.destination] = message.bytes / sizeof(double);
    }
    ck_assert_int_eq(n_crossing, 204);
    px_pattern_free(&pattern);
    traffic_round round = traffic_round_create(1, counts, sizeof(double));
    free(counts);
    return round;
}

START_TEST(at_most_24_messages_cross_between_nodes)
{
    traffic_round round = load_halo();
    pexch_context *context = test_context("ranks_per_node=%d", RANKS_PER_NODE);
    pexch_channel *channel = traffic_channel(context, "halo");
    for (int repeat = 0; repeat < 3; repeat++) {
        test_barrier();
        spy_reset();
        traffic_run(channel, &round, TRAFFIC_SPARSE);
        int64_t n_crossing = 0;
        for (size_t i = 0; i < spy.sends.count; i++)
            n_crossing += crosses(test_rank, spy.sends.first[i].rank);
        n_crossing = test_sum(n_crossing);
        ASSERT(n_crossing >= 12 && n_crossing <= 24, "%d messages crossed", (int)n_crossing);
        ASSERT(spy.alltoalls + spy.barriers + spy.other_collectives == 0,
               "a collective hides further messages");
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    traffic_round_free(&round);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(at_most_24_messages_cross_between_nodes);
    return test_main(argc, argv, "64");
}
