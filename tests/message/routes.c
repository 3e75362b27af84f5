/* The way that messages of known size take, and what they need on it. */
#include "context/context.h"
#include "message/credits.h"
#include "support/heap.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <sys/stat.h>

static unsigned char sent[5 * MIB], received[sizeof sent];
static int n_probes, n_probes_that_found;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): each MPI has its own */
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    const int code = PMPI_Iprobe(source, tag, comm, found, status);
    n_probes++;
    n_probes_that_found += *found;
    return code;
}

static void shift(pexch_context *context, size_t bytes, uint64_t seed)
{
    test_fill(sent, bytes, test_seed(seed, (uint64_t)test_rank, 0));
    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){traffic_next(), sent, bytes}, 1,
                                 &(pexch_slot){traffic_previous(), received, bytes}, 1, 1, 0,
                                 NULL));
    ASSERT(test_holds(received, bytes, test_seed(seed, (uint64_t)traffic_previous(), 0)),
           "%zu bytes are wrong", bytes);
}

START_TEST(large_messages_pass_through_little_shared_memory)
{
    static const size_t sizes[] = {64 * KIB + 1, 128 * KIB, 128 * KIB + 217, MIB - 1, sizeof sent};
    pexch_context *context = test_context("%s", "");
    spy_reset();
    /* One way first: a rank that has been sending keeps blocks that it has read, for its own use.
     */
    test_fill(sent, sizeof sent, 7);
    for (int i = 0; i < TEST_COUNT(sizes); i++) {
        ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1, sent, sizes[i]}, test_rank == 0,
                                     &(pexch_slot){0, received, sizes[i]}, test_rank == 1, 1, 0,
                                     NULL));
        ASSERT(test_rank != 1 || test_holds(received, sizes[i], 7), "%zu bytes are wrong",
               sizes[i]);
    }
    const px_segment *segment = &context->peers.links.segment;
    struct stat status;
    ck_assert_int_eq(fstat(segment->file, &status), 0);
    ck_assert_uint_le((size_t)status.st_blocks * 512,
                      px_segment_arena_start(segment, 0) + 512 * KIB);
    test_barrier();
    for (int i = 0; i < TEST_COUNT(sizes); i++)
        shift(context, sizes[i], (uint64_t)i);
    ck_assert_uint_eq(spy.sends.count, 0);
    pexch_context_destroy(context);
}
END_TEST

/* The first fragment finds a block, and the rest of the arena is taken while it is open. */
START_TEST(a_pulled_message_survives_an_arena_that_fills)
{
    enum { MOST_BLOCKS = 64 };
    pexch_context *context = test_context("shm_size=256k");
    px_engine *engine = &context->engine;
    px_buffer *blocks[MOST_BLOCKS];
    int count = 0;
    while (count < MOST_BLOCKS && (blocks[count] = px_shared_new(engine, 64 * KIB)))
        count++;
    ASSERT(count > 0 && count < MOST_BLOCKS, "the arena has %d blocks", count);
    px_buffer_release(engine, blocks[--count]);
    spy_reset();
    shift(context, MIB + 5, 1);
    const int64_t n_sends = (int64_t)spy.sends.count;
    ck_assert_int_gt(test_sum(n_sends), 0);
    ck_assert_uint_le(spy.sends.largest, 64 * KIB + SPY_ENVELOPE_BYTES);
    while (count > 0)
        px_buffer_release(engine, blocks[--count]);
    pexch_context_destroy(context);
}
END_TEST

/* Everyone sends before it receives, so credit must come back without being waited for. */
START_TEST(a_shift_of_short_blocking_sends_never_blocks)
{
    const size_t bytes = _i % 2 ? KIB : 8;
    pexch_context *context = test_context("%s", test_links[_i / 2]);
    pexch_channel *channel = traffic_channel(context, NULL);
    for (uint64_t round = 0; round < 3 * PX_CREDIT / px_cost(bytes); round++) {
        test_fill(sent, bytes, round);
        ASSERT_OK(pexch_send(context, traffic_next(), sent, bytes, 1, 0, NULL));
        ASSERT_OK(pexch_recv(channel, traffic_previous(), 1, 0, NULL, NULL));
        const pexch_message message = pexch_received_from(channel, traffic_previous());
        ASSERT(message.count == bytes && test_holds(message.data, bytes, round), "a wrong message");
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* The barrier keeps a sender from running ahead of its receiver. */
START_TEST(messages_of_known_size_over_mpi_are_not_probed_for)
{
    pexch_context *context = test_context("ranks_per_node=1");
    for (size_t bytes = 1; bytes <= 64 * KIB; bytes *= 2) {
        test_barrier();
        n_probes_that_found = 0;
        spy_reset();
        shift(context, bytes, bytes);
        ASSERT(n_probes_that_found == 0, "%zu bytes were probed for", bytes);
        ck_assert_uint_eq(spy.sends.count, 1);
    }
    test_barrier();
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_message_of_unknown_size_is_probed_for_only_if_the_last_was_unlike_it)
{
    pexch_context *context = test_context("ranks_per_node=1");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < 20; i++) {
        const size_t bytes = i % 4 < 2 ? 20 * KIB : 8;
        pexch_request *receiving;
        test_barrier();
        n_probes_that_found = 0;
        ASSERT_OK(pexch_recv(channel, traffic_previous(), 1, 0, NULL, &receiving));
        test_barrier();
        ASSERT_OK(pexch_send(context, traffic_next(), sent, bytes, 1, 0, NULL));
        ASSERT_OK(pexch_wait(&receiving));
        ck_assert_uint_eq(pexch_received_from(channel, traffic_previous()).count, bytes);
        ck_assert_int_eq(n_probes_that_found, i % 2 == 0);
    }
    test_barrier();
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* A probe that fails has searched all that waits in MPI, so one for each message would take
 * quadratic time. */
START_TEST(a_queue_in_mpi_is_taken_in_with_few_vain_probes)
{
    enum { N = 2000 };
    pexch_context *context = test_context("shm=off");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < N && test_rank == 0; i++)
        ASSERT_OK(pexch_send(context, 1, &i, 1, sizeof i, i == N - 1, NULL));
    test_barrier();
    n_probes = n_probes_that_found = 0;
    if (test_rank == 1) {
        pexch_request *request;
        ASSERT_OK(pexch_recv(channel, 0, sizeof(int), 1, NULL, &request));
        for (bool done = false; !done;)
            ASSERT_OK(pexch_test(&request, &done));
        ck_assert_int_lt(n_probes - n_probes_that_found, N / 8);
        for (int i = 0; i < N - 1; i++)
            ASSERT_OK(pexch_recv(channel, 0, sizeof i, 0, NULL, NULL));
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Rank 1 expects nothing of rank 0 until rank 2 has heard from it, which is after all its sends. */
START_TEST(a_full_ring_is_emptied_by_a_rank_that_waits_for_another)
{
    enum { N = 1000 };
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < N && test_rank == 0; i++)
        ASSERT_OK(pexch_send(context, 1, &i, 1, sizeof i, 0, NULL));
    if (test_size > 2 && test_rank != 0)
        ASSERT_OK(pexch_recv(channel, test_rank == 1 ? 2 : 0, 1, 1, NULL, NULL));
    if (test_size > 2 && test_rank != 1)
        ASSERT_OK(pexch_send(context, test_rank == 0 ? 2 : 1, "", 1, 1, 1, NULL));
    for (int i = 0; i < N && test_rank == 1; i++) {
        ASSERT_OK(pexch_recv(channel, 0, sizeof i, 0, NULL, NULL));
        ck_assert_int_eq(*(const int *)pexch_received_from(channel, 0).data, i);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    if (TEST_SHARED_MEMORY) {
        test_add(large_messages_pass_through_little_shared_memory);
        test_add(a_pulled_message_survives_an_arena_that_fills);
    }
    test_add_loop(a_shift_of_short_blocking_sends_never_blocks, 6);
    test_add(a_full_ring_is_emptied_by_a_rank_that_waits_for_another);
    test_add(messages_of_known_size_over_mpi_are_not_probed_for);
    test_add(a_message_of_unknown_size_is_probed_for_only_if_the_last_was_unlike_it);
    test_add(a_queue_in_mpi_is_taken_in_with_few_vain_probes);
    return test_main(argc, argv, "2 3");
}
