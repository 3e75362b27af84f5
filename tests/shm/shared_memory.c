/* Shared memory is used where it can be, and is optional where it cannot. */
#include "support/traffic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { BYTES = 300000 };

/* The next reservations succeed, and the rest fail as on a full file system; -1 is no limit. */
static int reservations_left = -1;
static int n_refused;
static bool interrupting;

/* While racing, other ranks take all the free space as soon as this one has reserved some. */
static bool racing, overtaken;
static int reserved_file = -1;

int fstatvfs(int fildes, struct statvfs *buf)
{
    (void)fildes;
    const int result = statvfs("/dev/shm", buf);
    if (overtaken) {
        buf->f_blocks = 1000;
        buf->f_bavail = 0;
    }
    return result;
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    static bool interrupted;
    interrupted = interrupting && !interrupted;
    if (interrupted)
        return EINTR;
    if (reservations_left == 0) {
        n_refused++;
        return ENOSPC;
    }
    reservations_left -= reservations_left > 0;
    overtaken = racing;
    reserved_file = fd;
    return fallocate(fd, 0, offset, len) == 0 ? 0 : errno;
}

static pexch_stats stats_of_ring(pexch_context *context, pexch_channel *channel, size_t bytes)
{
    ASSERT_OK(pexch_context_reset_stats(context));
    traffic_ring(channel, bytes, bytes);
    pexch_stats stats;
    ASSERT_OK(pexch_channel_stats(channel, &stats));
    return stats;
}

static void run_script(pexch_channel *channel, const traffic_script *script)
{
    for (int i = 0; i < script->n_rounds; i++)
        traffic_run(channel, &script->rounds[i], (traffic_form)(i % TRAFFIC_N_FORMS));
}

/* On each rank in turn, the leader too; at the start, at the first message, and later. */
START_TEST(dev_shm_is_full_on_one_rank)
{
    traffic_script script = traffic_script_create(_i, 24, 100000, NULL);
    for (int successes = 0; successes < 3; successes++) {
        const int poor = (_i + successes) % test_size;
        test_note("rank %d reserves %d times", poor, successes);
        reservations_left = test_rank == poor ? successes : -1;
        n_refused = 0;
        pexch_context *context = test_context("algorithm=%s", traffic_algorithms[_i]);
        pexch_channel *channel = traffic_channel(context, NULL);
        run_script(channel, &script);
        const pexch_stats stats = stats_of_ring(context, channel, BYTES);
        ASSERT(test_rank != poor || (n_refused > 0 && stats.mpi_bytes >= BYTES),
               "%d refusals, %zu bytes through MPI", n_refused, (size_t)stats.mpi_bytes);
        pexch_channel_destroy(channel);
        pexch_context_destroy(context);
    }
    reservations_left = -1;
    traffic_script_free(&script);
}
END_TEST

START_TEST(a_signal_does_not_cost_shared_memory)
{
    interrupting = true;
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    ck_assert_uint_ge(stats_of_ring(context, channel, BYTES).shm_bytes, BYTES);
    interrupting = false;
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_rank_that_loses_the_race_for_room_gives_it_back)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    test_barrier();
    if (test_rank == 0) {
        struct stat before, after;
        void *space;
        ck_assert_int_eq(fstat(reserved_file, &before), 0);
        racing = true;
        ASSERT_OK(pexch_reserve(channel, 1, _i ? BYTES : 20000, &space));
        ck_assert(overtaken);
        racing = overtaken = false;
        ck_assert_int_eq(fstat(reserved_file, &after), 0);
        /* A page at either end may be part of the range only. */
        ck_assert_int_le(512 * (after.st_blocks - before.st_blocks), 2 * sysconf(_SC_PAGESIZE));
        test_fill(space, _i ? BYTES : 20000, 1);
    }
    test_barrier();
    ASSERT_OK(pexch_flush(channel, NULL));
    if (test_rank == 1)
        ck_assert(test_holds(pexch_received_from(channel, 0).data, _i ? BYTES : 20000, 1));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Passing the limit would end the process with SIGXFSZ. */
START_TEST(a_limit_on_file_size_is_respected)
{
    struct rlimit before;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
    if (test_rank == _i)
        ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){32 << 20, before.rlim_max}), 0);
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    traffic_ring(channel, BYTES, 1);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &before), 0);
}
END_TEST

START_TEST(what_does_not_fit_goes_through_mpi)
{
    pexch_context *context = test_context("shm_size=1M");
    pexch_channel *channel = traffic_channel(context, NULL);
    ck_assert_uint_ge(stats_of_ring(context, channel, 2 << 20).mpi_bytes, 2 << 20);
    /* Blocks of other sizes give way, and those that readers have let go come back. */
    for (int i = 0; i < 60; i++) {
        const pexch_stats stats = stats_of_ring(context, channel, 1000 << i % 8);
        ASSERT(stats.mpi_bytes == 0, "round %d went through MPI", i);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Against the rules, the sender writes once more after the flush: the receiver sees it only if both
 * look at the same memory. */
START_TEST(a_stream_written_in_place_is_not_copied)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    void *space;
    ASSERT_OK(pexch_reserve(channel, traffic_next(), BYTES, &space));
    test_fill(space, BYTES, 1);
    ASSERT_OK(pexch_flush(channel, NULL));
    test_barrier();
    test_fill(space, BYTES, 2);
    test_barrier();
    ck_assert(test_holds(pexch_received_from(channel, traffic_previous()).data, BYTES, 2));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Far more messages than a ring has slots are started before any is received. */
START_TEST(a_full_ring_keeps_the_order)
{
    enum { N = 1000 };
    static int numbers[N][100];
    static pexch_request *requests[N];
    pexch_context *context = test_context("%s", _i ? "shm_size=16k" : "");
    for (int i = 0; i < N; i++) {
        numbers[i][0] = i;
        const pexch_message send = {traffic_next(), numbers[i], i % 3 ? 1 : 100};
        ASSERT_OK(pexch_exchange_buf(context, &send, 1, NULL, 0, sizeof(int), 0, &requests[i]));
    }
    test_barrier();
    for (int i = 0; i < N; i++) {
        int received[100];
        const pexch_slot slot = {traffic_previous(), received, i % 3 ? 1 : 100};
        ASSERT_OK(pexch_exchange_buf(context, NULL, 0, &slot, 1, sizeof(int), 0, NULL));
        ASSERT(received[0] == i, "message %d came in place of %d", received[0], i);
    }
    for (int i = 0; i < N; i++)
        ASSERT_OK(pexch_wait(&requests[i]));
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    if (TEST_SHARED_MEMORY) {
        test_add_loop(dev_shm_is_full_on_one_rank, TRAFFIC_N_ALGORITHMS);
        test_add(a_signal_does_not_cost_shared_memory);
        test_add_loop(a_rank_that_loses_the_race_for_room_gives_it_back, 2);
        test_add(what_does_not_fit_goes_through_mpi);
        test_add(a_stream_written_in_place_is_not_copied);
    }
    test_add_loop(a_limit_on_file_size_is_respected, 2);
    test_add_loop(a_full_ring_keeps_the_order, 2);
    return test_main(argc, argv, "3");
}
