/* Shared memory takes address space as it is used, and does without where there is none. */
#include "context/context.h"
#include "support/traffic.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { KIB = 1024, MIB = 1024 * KIB };

/* Its block of 16 MiB needs a view of 32. */
enum { LARGE = 9 * MIB };

static bool reading_fails;

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    ssize_t (*real)(int, void *, size_t, off_t);
    *(void **)&real = dlsym(RTLD_NEXT, __func__);
    errno = EIO;
    return reading_fails ? -1 : real(fd, buf, nbytes, offset);
}

static int64_t address_space(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    ASSERT(status, "cannot open /proc/self/status");
    char line[256];
    int64_t bytes = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmSize:", strlen("VmSize:")) == 0)
            bytes = strtoll(line + strlen("VmSize:"), NULL, 10) * KIB;
    (void)fclose(status);
    ASSERT(bytes > 0, "there is no VmSize");
    return bytes;
}

/* Returns the limit before. */
static rlim_t limit_address_space(rlim_t bytes)
{
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, limit.rlim_max}), 0);
    return limit.rlim_cur;
}

static pexch_stats stats_of(const pexch_channel *channel)
{
    pexch_stats stats;
    ASSERT_OK(pexch_channel_stats(channel, &stats));
    return stats;
}

START_TEST(address_space_follows_use)
{
    /* MPI maps memory of its own on first contact. */
    pexch_context_destroy(test_context("%s", ""));
    const int64_t before = address_space();
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    ck_assert_int_lt(address_space() - before, 8 * MIB);
    for (int round = 0; round < 4; round++)
        traffic_ring(channel, 10000, round);
    ck_assert_int_lt(address_space() - before, 16 * MIB);
    traffic_ring(channel, LARGE, 1);
    ck_assert_uint_eq(stats_of(channel).mpi_bytes, 0);
    /* Two arenas of the node are in use here, and the test has buffers of its own. */
    const int64_t busy = address_space();
    ck_assert_int_lt(busy - before, 128 * MIB);
    pexch_channel_destroy(channel);
    ck_assert_int_ge(busy - address_space(), 2 * 32 * MIB);
    pexch_context_destroy(context);
}
END_TEST

/* Collective. The pages of the node's file, in bytes for each rank. */
static int64_t shared_memory_held(const pexch_context *context)
{
    struct stat status;
    test_barrier();
    ck_assert_int_eq(fstat(context->peers.links.segment.file, &status), 0);
    test_barrier();
    return status.st_blocks * 512 / test_size;
}

/* The ranks destroy theirs one after the other, so some blocks are still on loan. In the second
 * case they have several readers. */
START_TEST(a_destroyed_channel_gives_its_memory_back)
{
    static char data[LARGE];
    pexch_context *context = test_context("%s", "");
    pexch_channel *kept = traffic_channel(context, NULL);
    for (int round = 0; round < 3; round++) {
        pexch_channel *channel = traffic_channel(context, NULL);
        test_fill(data, LARGE, (uint64_t)round);
        if (_i == 0)
            traffic_ring(channel, LARGE, (uint64_t)round);
        else
            ASSERT_OK(pexch_bcast(channel, round, data, LARGE, 1, NULL));
        traffic_ring(kept, 5000, (uint64_t)round);
        ck_assert_int_gt(shared_memory_held(context), LARGE / test_size);
        for (int turn = 0; turn < test_size; turn++) {
            if (_i == 1 && turn == test_rank)
                ck_assert(test_holds(pexch_received_from(channel, round).data, LARGE, round));
            if (turn == test_rank)
                pexch_channel_destroy(channel);
            test_barrier();
        }
        ck_assert_int_lt(shared_memory_held(context), MIB);
    }
    pexch_channel_destroy(kept);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_small_channel_takes_no_memory_of_others_with_it)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *small = traffic_channel(context, NULL);
    pexch_channel *large = traffic_channel(context, NULL);
    traffic_ring(small, 8, 0);
    traffic_ring(large, LARGE, 1);
    traffic_ring(large, 8, 2);
    test_barrier();
    const int64_t held = shared_memory_held(context);
    pexch_channel_destroy(small);
    test_barrier();
    ck_assert_int_gt(held, LARGE / test_size);
    ck_assert_int_eq(shared_memory_held(context), held);
    test_barrier();
    pexch_channel_destroy(large);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(making_a_plan_keeps_no_memory)
{
    enum { N_IDS = 300000 };
    static int64_t ids[N_IDS];
    for (int i = 0; i < N_IDS; i++)
        ids[i] = (int64_t)test_rank * N_IDS + i;
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = NULL;
    ASSERT_OK(pexch_plan_create_ids(context, NULL, ids, N_IDS,
                                    &(int64_t){(int64_t)traffic_next() * N_IDS}, 1, &plan));
    ck_assert_int_lt(shared_memory_held(context), 2 * MIB);
    ck_assert_uint_le(context->peers.links.segment.viewed_bytes, (size_t)test_size * MIB);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* With room for the stream and a copy, but not for one of twice its size. */
START_TEST(a_stream_near_the_limit_is_seldom_copied)
{
    enum { SIZE = 32 * MIB, RECORD = 4 * KIB };
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    char *space = NULL;
    ASSERT_OK(pexch_reserve(channel, test_rank, SIZE, (void **)&space));
    const rlim_t before = limit_address_space(address_space() + 7 * (SIZE / 4));
    int n_copies = 0;
    pexch_status status = PEXCH_OK;
    for (size_t more = 0; more < SIZE / 4 && status == PEXCH_OK && n_copies < 10; more += RECORD) {
        const char *end = space + (more ? RECORD : SIZE);
        status = pexch_reserve(channel, test_rank, RECORD, (void **)&space);
        n_copies += space != end;
    }
    limit_address_space(before);
    ck_assert(status == PEXCH_OK || status == PEXCH_ERR_MEMORY);
    ck_assert_int_le(n_copies, 3);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_received_message_stays_in_place_while_its_arena_grows)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *kept = traffic_channel(context, NULL), *growing = traffic_channel(context, NULL);
    void *space;
    ASSERT_OK(pexch_reserve(kept, traffic_next(), 5000, &space));
    test_fill(space, 5000, (uint64_t)test_rank);
    ASSERT_OK(pexch_flush(kept, NULL));
    const void *data = pexch_received_from(kept, traffic_previous()).data;
    for (size_t bytes = MIB / 4; bytes <= 4 * MIB; bytes *= 2)
        traffic_ring(growing, bytes, bytes);
    ck_assert_uint_eq(stats_of(growing).mpi_bytes, 0);
    ck_assert(test_holds(data, 5000, (uint64_t)traffic_previous()));
    pexch_channel_destroy(growing);
    pexch_channel_destroy(kept);
    pexch_context_destroy(context);
}
END_TEST

static pexch_status send_from_0_to_1(pexch_channel *channel, uint64_t seed)
{
    static char data[LARGE];
    if (test_rank == 0)
        test_fill(data, LARGE, seed);
    const pexch_status status =
        pexch_exchange(channel, &(pexch_message){1, data, LARGE}, test_rank == 0, 1, NULL);
    if (test_rank == 1 && status == PEXCH_OK)
        ck_assert(test_holds(pexch_received_from(channel, 0).data, LARGE, seed));
    return status;
}

/* The sender uses MPI. The reader copies, and must still return the blocks: the arena has three. */
START_TEST(a_rank_without_room_for_a_view_still_exchanges)
{
    enum { ROUNDS = 5 };
    const int poor = _i;
    pexch_context *context = test_context("shm_size=64M");
    pexch_channel *channel = traffic_channel(context, NULL);
    const rlim_t before = test_rank == poor ? limit_address_space(address_space() + 30 * MIB) : 0;
    for (int round = 0; round < ROUNDS; round++) {
        ASSERT_OK(send_from_0_to_1(channel, round));
        test_barrier();
    }
    if (test_rank == poor)
        limit_address_space(before);
    if (test_rank == 0)
        ck_assert_uint_eq(stats_of(channel).mpi_bytes / LARGE, poor == 0 ? ROUNDS : 0);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_reader_that_cannot_even_copy_says_why)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    if (test_rank == 1) {
        const rlim_t before = limit_address_space(address_space() + 30 * MIB);
        reading_fails = true;
        ASSERT_ERROR(send_from_0_to_1(channel, 1), PEXCH_ERR_MEMORY, "ulimit -v", "9437184 bytes");
        reading_fails = false;
        limit_address_space(before);
    } else {
        const pexch_status status = send_from_0_to_1(channel, 1);
        ASSERT_ERROR(status ? status : pexch_barrier(context, NULL), PEXCH_ERR_MEMORY, "rank 1");
    }
    pexch_channel_destroy(channel);
    test_destroy_broken(context);
}
END_TEST

/* There is room for the view, but it is half of the limit. A sanitizer's own address space is
 * larger than any arena, and then no limit can be reached. */
START_TEST(views_leave_most_of_a_limit_to_the_solver)
{
    pexch_context *context = test_context("shm_size=1000T");
    px_segment *segment = &context->peers.links.segment;
    const size_t used = (size_t)address_space();
    const size_t wide = (size_t)2 << px_size_class(used);
    if (wide <= segment->arena_bytes) {
        const rlim_t before = limit_address_space(2 * wide);
        ck_assert(!px_segment_view(segment, &context->engine.pool, 0, wide));
        ck_assert(px_segment_view(segment, &context->engine.pool, 0, wide / 2));
        ck_assert(!px_segment_view(segment, &context->engine.pool, 1, MIB));
        limit_address_space(before);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_full_node_has_deep_rings_in_little_address_space)
{
    for (int n_ranks = 2; n_ranks <= 128; n_ranks++) {
        px_segment segment = {.file = -1};
        ck_assert(px_segment_lay_out(&segment, n_ranks, 128 * MIB));
        ck_assert_uint_ge(segment.n_slots, 16);
        ck_assert_uint_lt(px_segment_arena_start(&segment, 0), 128 * MIB);
    }
}
END_TEST

int main(int argc, char **argv)
{
    if (TEST_SHARED_MEMORY) {
        test_add(address_space_follows_use);
        test_add_loop(a_destroyed_channel_gives_its_memory_back, 2);
        test_add(a_small_channel_takes_no_memory_of_others_with_it);
        test_add(making_a_plan_keeps_no_memory);
        test_add(a_received_message_stays_in_place_while_its_arena_grows);
        test_add_loop(a_rank_without_room_for_a_view_still_exchanges, 2);
        test_add(a_reader_that_cannot_even_copy_says_why);
        test_add(views_leave_most_of_a_limit_to_the_solver);
    }
    test_add(a_stream_near_the_limit_is_seldom_copied);
    test_add(a_full_node_has_deep_rings_in_little_address_space);
    return test_main(argc, argv, "4");
}
