/* How much memory exchanges and contexts take. */
#include "base/pool.h"
#include "support/heap.h"
#include "support/traffic.h"

#include <sys/stat.h>

static char data[16 * MIB], room[200000];

static void use_every_form(pexch_context *context, pexch_channel *channel, pexch_channel *near)
{
    static const size_t sizes[] = {8, 1000, sizeof room};
    for (int k = 0; k < TEST_COUNT(sizes); k++) {
        const pexch_message send = {traffic_next(), data, sizes[k]};
        pexch_request *request;
        ASSERT_OK(pexch_exchange(channel, &send, 1, 1, &request));
        ASSERT_OK(pexch_wait(&request));
        ASSERT_OK(pexch_exchange_sizes(channel, &send, 1, NULL));
        ASSERT_OK(pexch_exchange_dense(channel, data, (size_t[]){8, sizes[k], 300}, 1, NULL));
        ASSERT_OK(pexch_append(channel, send.rank, data, 100));
        ASSERT_OK(pexch_append(channel, send.rank, data, send.count));
        ASSERT_OK(pexch_flush(channel, NULL));
        ASSERT_OK(pexch_exchange(near, &send, 1, 1, NULL));
        ASSERT_OK(pexch_exchange_buf(
            context, &send, 1, &(pexch_slot){traffic_previous(), room, send.count}, 1, 1, 0, NULL));
    }
}

/* How early a message comes decides how many buffers are needed at once, so a rare repetition may
 * still reach a new peak. An allocation in each, or a leak, would show in most of them. */
START_TEST(a_repeated_exchange_allocates_nothing)
{
    enum { WARM_UP = 20, REPEATS = 60 };
    pexch_context *context =
        test_context("algorithm=%s,%s", traffic_algorithms[_i / 3], test_links[_i % 3]);
    pexch_channel *channel = traffic_channel(context, NULL), *near;
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &(int){traffic_next()}, 1, &near));
    int n_allocating = 0;
    for (int i = 0; i < WARM_UP + REPEATS; i++) {
        heap_reset();
        use_every_form(context, channel, near);
        ASSERT(i > 0 || heap.n_allocations > 0, "the library's allocations are not seen");
        n_allocating += i >= WARM_UP && heap.n_allocations > 0;
    }
    ASSERT(n_allocating <= REPEATS / 10, "%d of %d repetitions allocated", n_allocating, REPEATS);
    pexch_channel_destroy(near);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(over_mpi_only_the_received_data_and_the_window_are_held)
{
    enum { PART = 5 * MIB + 1, WINDOW = MIB };
    pexch_context *context =
        test_context("shm=off,max_comms_size=256k,max_in_flight=%d,algorithm=%s", WINDOW,
                     traffic_algorithms[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    heap_reset();
    for (size_t round = 0; round < 4; round++) {
        const size_t part = PART - (3 - round) * 400 * KIB;
        ASSERT_OK(pexch_exchange_dense(channel, data, (size_t[]){part, part, part}, 1, NULL));
    }
    ASSERT(heap.peak_bytes >= 3 * PART && heap.peak_bytes <= 3 * PART + WINDOW,
           "%lld bytes were held", (long long)heap.peak_bytes);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(small_messages_pin_no_large_buffers)
{
    enum { N_CHANNELS = 4 };
    pexch_context *context = test_context("shm=off");
    pexch_channel *large = traffic_channel(context, NULL), *small[N_CHANNELS];
    heap_reset();
    for (int i = 0; i < N_CHANNELS; i++) {
        small[i] = traffic_channel(context, NULL);
        const pexch_message sends[] = {{traffic_next(), data, sizeof data},
                                       {traffic_next(), data, 40000}};
        ASSERT_OK(pexch_exchange(large, &sends[0], 1, 1, NULL));
        ASSERT_OK(pexch_exchange(large, NULL, 0, 1, NULL));
        ASSERT_OK(pexch_exchange(small[i], &sends[1], 1, 1, NULL));
    }
    ck_assert_int_lt(heap.peak_bytes, sizeof data + MIB);
    for (int i = 0; i < N_CHANNELS; i++)
        pexch_channel_destroy(small[i]);
    pexch_channel_destroy(large);
    pexch_context_destroy(context);
}
END_TEST

/* Sizes from 33 KiB to 8 MiB, many of them alike, come back in another order in each round. */
START_TEST(the_pool_reuses_large_pieces_and_wastes_little)
{
    enum { N = 61, ROUNDS = 12 };
    px_pool pool = {0};
    void *pieces[N];
    heap_reset();
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t allocations = (int64_t)heap.n_allocations;
        for (int k = 0; k < N; k++) {
            const int i = k * (round + 1) % N;
            const size_t bytes = ((size_t)32 * KIB << i % 9) + 1 + (size_t)(i / 9) * 3000;
            pieces[i] = px_pool_take(&pool, bytes);
            const size_t waste = px_pool_capacity(pieces[i]) - bytes;
            ASSERT(pieces[i] && waste <= (bytes > MIB ? 4096 : bytes / 8),
                   "%zu bytes too many for %zu", waste, bytes);
        }
        ASSERT((int64_t)heap.n_allocations - allocations == (round == 0 ? N : 0),
               "round %d allocated", round);
        for (int i = 0; i < N; i++)
            px_pool_give(pieces[i]);
    }
    px_pool_trim(&pool);
    ASSERT(heap.live_bytes == 0, "%lld bytes are left", (long long)heap.live_bytes);
}
END_TEST

START_TEST(a_growing_piece_leaves_no_smaller_ones_behind)
{
    px_pool pool = {0};
    heap_reset();
    for (size_t bytes = 33000; bytes < 16 * MIB; bytes += bytes / 50) {
        px_pool_give(px_pool_take(&pool, bytes));
        ASSERT(heap.peak_bytes <= (int64_t)(bytes + bytes / 8 + 16 * KIB),
               "%lld bytes were held for %zu", (long long)heap.peak_bytes, bytes);
    }
    px_pool_destroy(&pool);
}
END_TEST

/* The pages of the unnamed files in /dev/shm that this process has open. */
static int64_t shared_bytes(void)
{
    struct stat shm, file;
    ASSERT(stat("/dev/shm", &shm) == 0, "there is no /dev/shm");
    int64_t bytes = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        if (fstat(descriptor, &file) == 0 && file.st_dev == shm.st_dev && file.st_nlink == 0)
            bytes += 512 * (int64_t)file.st_blocks;
    return bytes;
}

START_TEST(an_idle_context_is_small_and_leaves_nothing)
{
    const int64_t shared_before = shared_bytes();
    heap_reset();
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    const int64_t shared = shared_bytes() - shared_before;
    ASSERT((shared > 0) == TEST_SHARED_MEMORY && heap.live_bytes > 0 &&
               heap.live_bytes + shared / test_size < MIB,
           "%lld bytes of heap, %lld shared", (long long)heap.live_bytes, (long long)shared);
    test_barrier();
    traffic_ring(channel, MIB, 1);
    pexch_context_destroy(context);
    pexch_channel_destroy(channel);
    ASSERT(heap.live_bytes == 0, "%lld bytes are left", (long long)heap.live_bytes);
    ASSERT(shared_bytes() == shared_before, "shared memory is left");
}
END_TEST

START_TEST(shared_memory_keeps_to_its_budget)
{
    const int64_t before = shared_bytes();
    pexch_context *context = test_context("shm_size=1M");
    pexch_channel *channel = traffic_channel(context, NULL);
    for (size_t bytes = 100; bytes < 4 * MIB; bytes *= 2)
        traffic_ring(channel, bytes, 1);
    ck_assert_int_le(shared_bytes() - before, test_size * MIB);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_trace_takes_bounded_memory)
{
    pexch_context *context = test_context("trace=/dev/null");
    pexch_channel *channel = traffic_channel(context, NULL);
    heap_reset();
    for (int round = 0; round < 60000; round++)
        ASSERT_OK(pexch_exchange_dense(channel, data, (size_t[]){1, 1, 1}, 1, NULL));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    ASSERT(heap.peak_bytes < 2 * MIB, "%lld bytes were held", (long long)heap.peak_bytes);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_repeated_exchange_allocates_nothing, 3 * TRAFFIC_N_ALGORITHMS);
    test_add_loop(over_mpi_only_the_received_data_and_the_window_are_held, TRAFFIC_N_ALGORITHMS);
    test_add(small_messages_pin_no_large_buffers);
    test_add(the_pool_reuses_large_pieces_and_wastes_little);
    test_add(a_growing_piece_leaves_no_smaller_ones_behind);
    test_add(an_idle_context_is_small_and_leaves_nothing);
    test_add(shared_memory_keeps_to_its_budget);
    test_add(a_trace_takes_bounded_memory);
    return test_main(argc, argv, "3");
}
