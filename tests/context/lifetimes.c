/* How long views, streams, channels, requests and contexts last, and on which communicators. */
#include "support/files.h"
#include "support/traffic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 10000 };

static void assert_ring_message(pexch_message message, size_t bytes, uint64_t seed)
{
    ASSERT(message.count == bytes &&
               test_holds(message.data, bytes, test_seed(seed, traffic_previous(), 0)),
           "the message of %zu bytes is now another of %zu", bytes, message.count);
}

static pexch_request *start_ring(pexch_channel *channel, uint64_t seed)
{
    void *space;
    pexch_request *request;
    ASSERT_OK(pexch_reserve(channel, traffic_next(), BYTES, &space));
    test_fill(space, BYTES, test_seed(seed, test_rank, 0));
    ASSERT_OK(pexch_flush(channel, &request));
    return request;
}

/* Rank 1 keeps its view while its sender goes on, and finally ends its channel and context. */
START_TEST(a_view_outlasts_its_sender)
{
    static const size_t sizes[] = {16, 216, BYTES};
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channels[TEST_COUNT(sizes)], *busy = traffic_channel(context, NULL);
    pexch_message views[TEST_COUNT(sizes)];
    for (int k = 0; k < TEST_COUNT(sizes); k++) {
        channels[k] = traffic_channel(context, NULL);
        traffic_ring(channels[k], sizes[k], k);
        views[k] = pexch_received_from(channels[k], traffic_previous());
        if (test_rank != 1)
            pexch_channel_destroy(channels[k]);
    }
    for (int round = 0; round < 200; round++)
        traffic_ring(busy, sizes[round % TEST_COUNT(sizes)], 100 + round);
    pexch_channel_destroy(busy);
    pexch_context_destroy(context);
    test_barrier();
    for (int k = 0; k < TEST_COUNT(sizes) && test_rank == 1; k++) {
        assert_ring_message(views[k], sizes[k], k);
        pexch_channel_destroy(channels[k]);
    }
}
END_TEST

START_TEST(parts_of_a_view_go_on_to_every_rank)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    int values[3 * 1000];
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < TEST_COUNT(values); i++)
            values[i] = 10000 * test_rank + i + round;
        const pexch_message all = {traffic_next(), values, TEST_COUNT(values)};
        ASSERT_OK(pexch_exchange(channel, &all, 1, sizeof(int), NULL));
        const int *view = pexch_received_from(channel, traffic_previous()).data;
        ASSERT_OK(
            pexch_exchange_dense(channel, view + 1, (size_t[]){999, 999, 999}, sizeof(int), NULL));
        ASSERT_OK(pexch_received_copy(channel, values, TEST_COUNT(values), NULL));
        for (int i = 0; i < 3 * 999; i++)
            ASSERT(values[i] == 10000 * ((i / 999 + 2) % 3) + 1 + 999 * test_rank + i % 999 + round,
                   "value %d is %d", i, values[i]);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(appending_during_a_flush_fills_the_next)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    pexch_request *request = start_ring(channel, 1);
    ASSERT_OK(pexch_append(channel, traffic_next(), "la", 2));
    ASSERT_OK(pexch_wait(&request));
    assert_ring_message(pexch_received_from(channel, traffic_previous()), BYTES, 1);

    /* Neither an exchange nor a failed append touches the streams. */
    traffic_ring(channel, 50, 2);
    void *space;
    ASSERT_ERROR(pexch_append(channel, 47, "x", 1), PEXCH_ERR_ARGUMENT, "pexch_append", "47");
    ASSERT_ERROR(pexch_reserve(channel, -1, 1, &space), PEXCH_ERR_ARGUMENT, "pexch_reserve", "-1");
    ASSERT_ERROR(pexch_append(channel, traffic_next(), NULL, 1), PEXCH_ERR_ARGUMENT, "NULL");
    ASSERT_ERROR(pexch_reserve(channel, traffic_next(), 1, NULL), PEXCH_ERR_ARGUMENT, "NULL");
    for (size_t less = 0; less < 5000; less = 2 * less + 1)
        ck_assert_int_ne(pexch_reserve(channel, traffic_next(), SIZE_MAX - less, &space), PEXCH_OK);
    ASSERT_OK(pexch_append(channel, traffic_next(), "ter", 4));
    ASSERT_OK(pexch_flush(channel, NULL));
    ck_assert_uint_eq(pexch_received_from(channel, traffic_previous()).count, 6);
    ck_assert_str_eq(pexch_received_from(channel, traffic_previous()).data, "later");

    ASSERT_OK(pexch_flush(channel, NULL));
    ck_assert_uint_eq(pexch_received(channel, NULL), 0);
    ASSERT_OK(pexch_append(channel, traffic_next(), "unsent", 6));
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* The stream outgrows a slot, its blocks, and on one link all of shared memory. */
START_TEST(a_stream_grows_by_small_pieces)
{
    enum { N = 200000 };
    pexch_context *context = test_context("%s", test_links[_i ? TEST_LINK_TINY_SHM : 0]);
    pexch_channel *channel = traffic_channel(context, NULL);
    for (int i = 0; i < N; i++)
        ASSERT_OK(pexch_append(channel, i % 2 ? traffic_next() : test_rank, &i, sizeof i));
    ASSERT_OK(pexch_flush(channel, NULL));
    const pexch_message parts[] = {pexch_received_from(channel, test_rank),
                                   pexch_received_from(channel, traffic_previous())};
    ck_assert(parts[0].count == N / 2 * sizeof(int) && parts[1].count == parts[0].count);
    for (int i = 0; i < N; i++)
        ASSERT(((const int *)parts[i % 2].data)[i / 2] == i, "value %d is wrong", i);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(handles_end_in_any_order)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    char name[] = "copied";
    pexch_channel *early = traffic_channel(context, NULL), *late = traffic_channel(context, name);
    name[0] = 'X';
    pexch_request *requests[] = {start_ring(early, 1), start_ring(late, 2)};
    pexch_channel_destroy(early);
    if (test_rank == 0)
        ASSERT_OK(pexch_wait(&requests[0]));
    pexch_context_destroy(context);
    ASSERT_OK(pexch_wait(&requests[1]));
    assert_ring_message(pexch_received_from(late, traffic_previous()), BYTES, 2);
    ASSERT_ERROR(pexch_flush(late, NULL), PEXCH_ERR_STATE, "pexch_flush");
    pexch_channel_destroy(late);
    ASSERT_OK(pexch_wait(&requests[0]));

    context = test_context("%s", test_links[_i]);
    late = traffic_channel(context, name);
    name[0] = 'Y';
    ASSERT_ERROR(pexch_exchange(late, NULL, 0, 0, NULL), PEXCH_ERR_ARGUMENT, "\"Xopied\"");
    pexch_context_destroy(context);
    pexch_channel_destroy(late);
}
END_TEST

/* MPI gives the second context the first one's communicator again. */
START_TEST(nothing_strays_into_the_next_context)
{
    for (int life = 0; life < 2; life++) {
        pexch_context *context = test_context("shm=off");
        int value = life;
        if (life == 0 || test_rank == 0)
            ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){traffic_next(), &value, 1}, 1,
                                         NULL, 0, sizeof value, 0, NULL));
        if (life == 1 && test_rank == 1) {
            ASSERT_OK(pexch_exchange_buf(context, NULL, 0, &(pexch_slot){0, &value, 1}, 1,
                                         sizeof value, 0, NULL));
            ck_assert_int_eq(value, 1);
        }
        pexch_context_destroy(context);
    }
}
END_TEST

START_TEST(ranks_are_those_of_the_communicator)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, test_rank == 1 ? MPI_UNDEFINED : 0, -test_rank, &reversed);
    pexch_context *context;
    ASSERT_OK(pexch_context_create(reversed, "timeout=60", &context));
    if (reversed != MPI_COMM_NULL)
        MPI_Comm_free(&reversed);
    pexch_channel *channel = traffic_channel(context, NULL);
    ASSERT_OK(pexch_exchange(channel, &(pexch_message){0, &test_rank, 1}, 1, sizeof(int), NULL));
    int origins[2];
    size_t count;
    ASSERT_OK(pexch_received_copy(channel, origins, 2, &count));
    ck_assert(test_rank == 2 ? count == 2 && origins[0] == 2 && origins[1] == 0 : count == 0);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(an_intercommunicator_is_refused)
{
    MPI_Comm side, between;
    MPI_Comm_split(MPI_COMM_WORLD, test_rank == 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, test_rank == 0, 0, &between);
    pexch_context *context;
    ASSERT_ERROR(pexch_context_create(between, NULL, &context), PEXCH_ERR_ARGUMENT, "inter");
    MPI_Comm_free(&between);
    MPI_Comm_free(&side);
}
END_TEST

START_TEST(on_mpi_comm_null_nothing_moves)
{
    pexch_context *context;
    ASSERT_OK(pexch_context_create(MPI_COMM_NULL, NULL, &context));
    pexch_channel *channels[2] = {traffic_channel(context, "idle")};
    ASSERT_OK(pexch_channel_create_neighbors(context, NULL, &(int){5}, 1, &channels[1]));
    char room[4] = "old";
    const pexch_message send = {5, "new", 4};
    pexch_request *request = (pexch_request *)&request;
    ASSERT_OK(pexch_exchange_buf(context, &send, 1, &(pexch_slot){5, room, 4}, 1, 1, 0, &request));
    ASSERT_OK(pexch_wait(&request));
    ck_assert_str_eq(room, "old");

    for (int k = 0; k < 2; k++) {
        void *space;
        ASSERT_OK(pexch_exchange(channels[k], &send, 1, 1, NULL));
        ASSERT_OK(pexch_exchange_sizes(channels[k], &send, 1, NULL));
        ASSERT_OK(pexch_exchange_dense(channels[k], NULL, NULL, 1, NULL));
        ASSERT_OK(pexch_append(channels[k], 5, "new", 4));
        ASSERT_OK(pexch_reserve(channels[k], 5, BYTES, &space));
        memset(space, 1, BYTES);
        ASSERT_OK(pexch_flush(channels[k], NULL));
        ck_assert_uint_eq(pexch_received(channels[k], NULL), 0);
    }
    bool any = true;
    ASSERT_OK(pexch_any_sent(channels[0], &any));
    pexch_stats stats;
    ASSERT_OK(pexch_channel_stats(channels[0], &stats));
    ck_assert(!any && stats.mpi_bytes + stats.shm_bytes + stats.self_bytes == 0);
    ASSERT_OK(pexch_context_reset_stats(context));
    pexch_context_destroy(context);
    pexch_channel_destroy(channels[0]);
    pexch_channel_destroy(channels[1]);
}
END_TEST

START_TEST(mpi_finalize_ends_live_contexts)
{
    pexch_context *contexts[] = {test_context("stats=on"), test_context("shm=off")};
    pexch_channel *channels[] = {traffic_channel(contexts[0], "survivor"),
                                 traffic_channel(contexts[1], NULL)};
    pexch_request *requests[] = {start_ring(channels[0], 0), start_ring(channels[1], 1)};
    files_capture_begin();
    MPI_Finalize();
    char *text = files_capture_end();
    ASSERT((files_count(text, "survivor") > 0) == (test_rank == 0), "MPI_Finalize printed: %s",
           text);
    free(text);

    for (int k = 0; k < 2; k++) {
        ASSERT_OK(pexch_wait(&requests[k]));
        assert_ring_message(pexch_received_from(channels[k], traffic_previous()), BYTES, k);
        ASSERT_ERROR(pexch_flush(channels[k], NULL), PEXCH_ERR_STATE, "pexch_flush");
    }
    pexch_channel_destroy(channels[0]);
    pexch_context_destroy(contexts[0]);
    pexch_context_destroy(contexts[1]);
    pexch_channel_destroy(channels[1]);
    ASSERT_ERROR(pexch_context_create(MPI_COMM_WORLD, NULL, &contexts[0]), PEXCH_ERR_STATE, "MPI");
}
END_TEST

static pexch_status status_before_init;

/* Rank 0 destroys its context between two barriers, while the others still have theirs. */
START_TEST(a_drained_context_is_destroyed_alone)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_request *request;
    ASSERT_OK(pexch_barrier(context, NULL));
    if (test_rank == 0)
        ASSERT_OK(pexch_context_drain(context, &request));
    test_barrier();
    if (test_rank != 0)
        ASSERT_OK(pexch_context_drain(context, &request));
    ASSERT_OK(pexch_wait(&request));
    if (test_rank == 0)
        pexch_context_destroy(context);
    test_barrier();
    if (test_rank != 0)
        pexch_context_destroy(context);
}
END_TEST

START_TEST(a_context_needs_mpi)
{
    ck_assert_int_eq(status_before_init, PEXCH_ERR_STATE);
    ck_assert_str_eq(pexch_version(), PACKAGE_VERSION);
}
END_TEST

int main(int argc, char **argv)
{
    pexch_context *context;
    status_before_init = pexch_context_create(MPI_COMM_WORLD, NULL, &context);
    test_add(a_context_needs_mpi);
    test_add_loop(a_view_outlasts_its_sender, 4);
    test_add_loop(parts_of_a_view_go_on_to_every_rank, TEST_N_LINKS);
    test_add_loop(appending_during_a_flush_fills_the_next, 2);
    test_add_loop(a_stream_grows_by_small_pieces, 2);
    test_add_loop(handles_end_in_any_order, 2);
    test_add_loop(a_drained_context_is_destroyed_alone, TEST_N_LINKS);
    test_add(nothing_strays_into_the_next_context);
    test_add(ranks_are_those_of_the_communicator);
    test_add(an_intercommunicator_is_refused);
    test_add(on_mpi_comm_null_nothing_moves);
    test_add(mpi_finalize_ends_live_contexts);
    return test_main(argc, argv, "3");
}
