/* Statistics, through the API and as a table. */
#include "support/files.h"
#include "support/spy.h"
#include "support/traffic.h"

#include <stdlib.h>
#include <string.h>

static pexch_stats stats_of(const pexch_channel *channel)
{
    pexch_stats stats;
    memset(&stats, 0xdd, sizeof stats);
    ASSERT_OK(pexch_channel_stats(channel, &stats));
    return stats;
}

static double seconds_of(pexch_stats stats)
{
    return stats.pack_seconds + stats.post_seconds + stats.wait_seconds + stats.unpack_seconds;
}

static void assert_zero(pexch_stats stats)
{
    ck_assert_uint_eq(stats.calls + stats.self_messages + stats.shm_messages + stats.mpi_messages,
                      0);
    ck_assert_uint_eq(stats.self_bytes + stats.shm_bytes + stats.mpi_bytes, 0);
    ck_assert_double_eq(seconds_of(stats), 0);
    ck_assert_str_eq(stats.algorithms, "");
}

/* Ranks 0 and 1 share a node, and rank 2 is alone. */
START_TEST(bytes_are_counted_by_link)
{
    enum { ROUNDS = 5 };
    static const char data[70000];
    static const size_t counts[] = {10000, 20000, 40000};
    static const size_t shared[] = {20000, 10000, 0}, remote[] = {40000, 40000, 30000};
    pexch_context *context = test_context("ranks_per_node=2,algorithm=direct");
    pexch_channel *channel = traffic_channel(context, NULL), *idle = traffic_channel(context, NULL);
    for (int round = 0; round < ROUNDS; round++)
        ASSERT_OK(pexch_exchange_dense(channel, data, counts, 1, NULL));

    const pexch_stats stats = stats_of(channel);
    ck_assert_uint_eq(stats.calls, ROUNDS);
    ck_assert_uint_eq(stats.self_messages, ROUNDS);
    ck_assert_uint_eq(stats.shm_messages, test_rank < 2 ? ROUNDS : 0);
    /* Envelopes add less than 100 bytes a round. */
    ck_assert_uint_eq(stats.self_bytes / ROUNDS / 100, counts[test_rank] / 100);
    ck_assert_uint_eq(stats.shm_bytes / ROUNDS / 100, shared[test_rank] / 100);
    ck_assert_uint_eq(stats.mpi_bytes / ROUNDS / 100, remote[test_rank] / 100);
    ck_assert_str_eq(stats.algorithms, "direct");
    ck_assert_double_eq(seconds_of(stats), 0);
    assert_zero(stats_of(idle));

    ASSERT_OK(pexch_context_reset_stats(context));
    assert_zero(stats_of(channel));
    traffic_ring(channel, 1, 1);
    ck_assert_uint_eq(stats_of(channel).calls, 1);
    pexch_channel_destroy(channel);
    pexch_channel_destroy(idle);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(mpi_messages_are_those_that_mpi_sees)
{
    pexch_context *context =
        test_context("ranks_per_node=2,max_comms_size=4k,algorithm=%s", traffic_algorithms[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    spy_reset();
    for (size_t bytes = 1; bytes <= 100000; bytes *= 10)
        traffic_ring(channel, bytes, 1);
    const pexch_stats stats = stats_of(channel);
    ck_assert_uint_eq(stats.mpi_messages, spy.sends.count);
    ck_assert_uint_le(stats.mpi_bytes, spy.sends.bytes);
    /* An envelope may be followed by the place of a payload that goes another way. */
    ck_assert_uint_ge(stats.mpi_bytes + spy.sends.count * (SPY_ENVELOPE_BYTES + 24),
                      spy.sends.bytes);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Rank 2 starts 50 ms after the others, who first spend 20 ms outside the library. */
START_TEST(waiting_is_charged_to_waiting)
{
    pexch_context *context = test_context("stats=/dev/null");
    pexch_channel *channel = traffic_channel(context, NULL);
    pexch_request *request;
    double inside = -MPI_Wtime();
    if (test_rank != 2)
        ASSERT_OK(pexch_exchange(channel, NULL, 0, 1, &request));
    test_sleep(0.02);
    test_barrier();
    if (test_rank == 2) {
        test_sleep(0.1);
        ASSERT_OK(pexch_exchange(channel, NULL, 0, 1, &request));
    }
    double waited = -MPI_Wtime();
    ASSERT_OK(pexch_wait(&request));
    waited += MPI_Wtime();
    inside += MPI_Wtime() - 0.02;
    const pexch_stats stats = stats_of(channel);
    ck_assert_double_le(seconds_of(stats), inside);
    ck_assert_double_gt(stats.post_seconds, 0);
    if (waited > 0.09 && test_rank != 2)
        ck_assert_double_ge(stats.wait_seconds, waited / 4);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* Returns what this rank printed. One channel is destroyed early, and on one rank only. */
static char *run_with(const char *options)
{
    pexch_context *context = test_context("%s", options);
    pexch_channel *particles = traffic_channel(context, "particles %s");
    pexch_channel *early = traffic_channel(context, "early");
    for (int round = 0; round < 137; round++)
        traffic_ring(particles, 1000, round);
    traffic_ring(early, 8, 0);
    if (test_rank == 1)
        pexch_channel_destroy(early);
    files_capture_begin();
    pexch_context_destroy(context);
    char *text = files_capture_end();
    if (test_rank != 1)
        pexch_channel_destroy(early);
    pexch_channel_destroy(particles);
    return text;
}

static void assert_table(const char *text)
{
    static const char *const words[] = {"particles %s", "early", "137",  "crystal",
                                        "calls",        "pack",  "post", "wait",
                                        "unpack",       "min",   "mean", "max"};
    for (int i = 0; i < TEST_COUNT(words); i++)
        ASSERT(strstr(text, words[i]), "\"%s\" is not in:\n%s", words[i], text);
}

START_TEST(rank_0_prints_a_table)
{
    char *text = run_with("stats=ON,algorithm=crystal");
    if (test_rank == 0)
        assert_table(text);
    else
        ck_assert_str_eq(text, "");
    free(text);

    text = run_with("stats=off");
    ck_assert_str_eq(text, "");
    free(text);
}
END_TEST

/* Making a plan takes reductions too, which are not the user's. */
START_TEST(only_what_was_called_is_listed)
{
    pexch_context *context = test_context("stats=on");
    pexch_channel *idle = traffic_channel(context, "idle");
    pexch_plan *unused;
    double sum = 1;
    ASSERT_OK(pexch_barrier(context, NULL));
    ASSERT_OK(pexch_context_reset_stats(context));
    ASSERT_OK(pexch_plan_create_ghosts(context, "unused", 1, NULL, 0, &unused));
    for (int i = 0; i < 3; i++)
        ASSERT_OK(pexch_allreduce(context, &sum, &sum, 1, PEXCH_DOUBLE, PEXCH_SUM, NULL));
    if (test_rank == 2)
        ASSERT_OK(pexch_exchange_buf(context, NULL, 0, NULL, 0, 1, 0, NULL));
    pexch_plan_destroy(unused);
    files_capture_begin();
    pexch_context_destroy(context);
    char *text = files_capture_end();
    pexch_channel_destroy(idle);
    if (test_rank == 0)
        ASSERT(strstr(text, "\npexch_allreduce: 3 calls\n") &&
                   strstr(text, "\npexch_exchange_buf: 1 call\n") &&
                   files_count(text, "unpack") == 2,
               "the tables are:\n%s", text);
    free(text);
}
END_TEST

START_TEST(the_table_goes_to_a_file)
{
    files_enter_folder();
    char *text = run_with("stats=My Table.txt,algorithm=crystal");
    ck_assert_str_eq(text, "");
    free(text);
    if (test_rank == 0) {
        text = files_read("My Table.txt");
        assert_table(text);
        free(text);
    }
    pexch_context *context;
    ASSERT_ERROR(pexch_context_create(MPI_COMM_WORLD, "stats=missing/table", &context),
                 PEXCH_ERR_CONFIG, "missing/table");
    files_leave_folder();
}
END_TEST

int main(int argc, char **argv)
{
    if (TEST_SHARED_MEMORY)
        test_add(bytes_are_counted_by_link);
    test_add_loop(mpi_messages_are_those_that_mpi_sees, TRAFFIC_N_ALGORITHMS);
    test_add(waiting_is_charged_to_waiting);
    test_add(rank_0_prints_a_table);
    test_add(only_what_was_called_is_listed);
    test_add(the_table_goes_to_a_file);
    return test_main(argc, argv, "3");
}
