/* Long runs: tags, counters and communicators neither wrap wrongly nor run out. */
#include "context/context.h"
#include "message/chunks.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <stdlib.h>

/* Each of these messages is dealt a tag for its chunks, and must give it back. */
START_TEST(more_exchanges_than_tags)
{
    pexch_context *context =
        test_context("shm=off,max_comms_size=64,algorithm=%s", traffic_algorithms[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int round = 0; round < 10 * PX_CHUNK_TAGS; round++)
        traffic_ring(channel, 65, round);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* A message whose receive is late keeps its tag, which none of the later ones may get. */
START_TEST(a_waiting_message_outlasts_the_tags)
{
    pexch_context *context = test_context("shm=off,max_comms_size=64");
    pexch_channel *channel = traffic_channel(context, NULL);
    char out[65], in[65];
    test_fill(out, sizeof out, 77);
    pexch_request *send;
    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){traffic_next(), out, sizeof out}, 1,
                                 NULL, 0, 1, 0, &send));
    for (int round = 0; round < 10 * PX_CHUNK_TAGS; round++)
        traffic_ring(channel, sizeof out, round);
    ASSERT_OK(pexch_exchange_buf(context, NULL, 0, &(pexch_slot){traffic_previous(), in, sizeof in},
                                 1, 1, 0, NULL));
    ASSERT_OK(pexch_wait(&send));
    ASSERT(test_holds(in, sizeof in, 77), "the message that waited has changed");
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(more_chunks_than_tags)
{
    pexch_context *context = test_context("shm=off,max_comms_size=64");
    pexch_channel *channel = traffic_channel(context, NULL);
    spy_reset();
    traffic_ring(channel, 40000 * 64, 1);
    ASSERT(spy.sends.count >= 40000, "only %zu messages", spy.sends.count);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* As if each block of shared memory had been lent and returned almost 2^32 times. */
static void age_blocks(px_arena *arena)
{
    test_barrier();
    for (int size_class = 0; size_class < PX_ARENA_CLASSES; size_class++) {
        px_block *newest = arena->newest[size_class];
        for (px_block *block = newest; block; block = block->next == newest ? NULL : block->next) {
            const uint64_t years = (uint32_t)(UINT32_MAX - 1 - block->loans);
            block->loans += years;
            atomic_fetch_add(&block->header->returns, years);
        }
    }
    test_barrier();
}

START_TEST(counters_pass_16_and_32_bits)
{
    pexch_context *context =
        test_context("algorithm=%s,%s", traffic_algorithms[_i / 2], test_links[_i % 2]);
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int bits = 16; bits <= 32; bits += 16) {
        context->calls = (UINT64_C(1) << bits) - 5;
        age_blocks(&context->peers.links.arena);
        for (int round = 0; round < 20; round++)
            traffic_ring(channel, round % 2 ? 8 : 10000, round);
        ASSERT(context->calls > UINT64_C(1) << bits, "the counter did not pass 2^%d", bits);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* MPICH has 2,048 communicators. All the channels are in flight at once. */
START_TEST(more_channels_than_communicators)
{
    enum { N_CHANNELS = 3000 };
    static pexch_channel *channels[N_CHANNELS];
    static pexch_request *requests[N_CHANNELS];
    static int numbers[N_CHANNELS];
    pexch_context *context = test_context("%s", test_links[_i]);
    const int next = traffic_next();
    for (int i = 0; i < N_CHANNELS; i++)
        ASSERT_OK(i % 2 ? pexch_channel_create(context, NULL, &channels[i])
                        : pexch_channel_create_neighbors(context, NULL, &next, 1, &channels[i]));
    for (int i = 0; i < N_CHANNELS; i++) {
        numbers[i] = i;
        ASSERT_OK(pexch_exchange(channels[i], &(pexch_message){next, &numbers[i], 1}, 1,
                                 sizeof(int), &requests[i]));
    }
    for (int i = N_CHANNELS - 1; i >= 0; i--) {
        ASSERT_OK(pexch_wait(&requests[i]));
        const pexch_message message = pexch_received_from(channels[i], traffic_previous());
        ASSERT(message.count == 1 && *(const int *)message.data == i, "channel %d is wrong", i);
        pexch_channel_destroy(channels[i]);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(more_contexts_than_communicators)
{
    for (int i = 0; i < 2100; i++) {
        pexch_context *context;
        ASSERT_OK(pexch_context_create(MPI_COMM_SELF, NULL, &context));
        pexch_context_destroy(context);
    }
}
END_TEST

/* A flag that is seen before its data would give a stale message. */
START_TEST(a_million_small_messages)
{
    pexch_context *context = test_context("%s", "");
    for (int i = 0; i < test_scaled(1000000); i++) {
        char data[32];
        test_fill(data, test_rank == 0 ? sizeof data : 0, i);
        ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1, data, sizeof data},
                                     test_rank == 0, &(pexch_slot){0, data, sizeof data},
                                     test_rank == 1, 1, 0, NULL));
        ASSERT(test_holds(data, sizeof data, i), "message %d is wrong", i);
    }
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(more_exchanges_than_tags, 3);
    test_add(a_waiting_message_outlasts_the_tags);
    test_add(more_chunks_than_tags);
    test_add_loop(counters_pass_16_and_32_bits, 2 * TRAFFIC_N_ALGORITHMS);
    test_add_loop(more_channels_than_communicators, 2);
    test_add(more_contexts_than_communicators);
    test_add(a_million_small_messages);
    return test_main(argc, argv, "2");
}
