/* Bad arguments: the status, the sentence, who learns of it, and that the handle stays usable. */
#include "support/traffic.h"

#include <string.h>

enum { CULPRIT = 1 };

static pexch_context *context;
static pexch_channel *channel;
static const char data[64];

static void open_channel(int link)
{
    context = test_context("%s", test_links[link]);
    channel = traffic_channel(context, "faces");
}

static void use_and_close_channel(void)
{
    traffic_ring(channel, 1000, 1);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}

typedef struct mistake {
    pexch_message sends[2];
    size_t n_sends, elem_size;
    const char *word;
} mistake;

static const mistake mistakes[] = {
    {{{3, data, 1}}, 1, 1, "destination 3"},
    {{{-1, data, 1}}, 1, 1, "destination -1"},
    {{{2, data, 1}, {2, data, 2}}, 2, 1, "2"},
    {{{2, NULL, 17}}, 1, 1, "NULL"},
    {{{2, data, 1}}, 1, 0, "element size"},
    {{{2, data, SIZE_MAX / 4}}, 1, 8, "8"},
    {{{2, data, SIZE_MAX}}, 1, 1, "18446744073709551615"},
};

START_TEST(a_bad_list_reaches_every_rank)
{
    open_channel(_i);
    const mistake harmless = {{{traffic_next(), data, 8}}, 1, 1, NULL};
    for (int i = 0; i < TEST_COUNT(mistakes); i++) {
        test_note("mistake %d", i);
        const mistake *own = test_rank == CULPRIT ? &mistakes[i] : &harmless;
        traffic_ring(channel, 10, i);
        ASSERT_ERROR(pexch_exchange(channel, own->sends, own->n_sends, own->elem_size, NULL),
                     PEXCH_ERR_ARGUMENT, "pexch_exchange(\"faces\") on rank 1", mistakes[i].word);
        ck_assert_uint_eq(pexch_received(channel, NULL), 0);
    }
    ASSERT_ERROR(pexch_exchange(channel, NULL, test_rank == CULPRIT, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "rank 1", "sends", "NULL");
    ASSERT_ERROR(pexch_exchange_sizes(channel, mistakes[0].sends, test_rank == CULPRIT, NULL),
                 PEXCH_ERR_ARGUMENT, "pexch_exchange_sizes", "rank 1", "destination 3");
    use_and_close_channel();
}
END_TEST

START_TEST(a_bad_dense_buffer_reaches_every_rank)
{
    open_channel(TEST_LINK_SHM);
    const bool guilty = test_rank == CULPRIT;
    const size_t counts[] = {1, 2, 3}, wrapping[] = {SIZE_MAX / 2, SIZE_MAX / 2, 3};
    ASSERT_ERROR(pexch_exchange_dense(channel, data, guilty ? NULL : counts, 1, NULL),
                 PEXCH_ERR_ARGUMENT, "pexch_exchange_dense", "rank 1", "counts");
    ASSERT_ERROR(pexch_exchange_dense(channel, guilty ? NULL : data, counts, 1, NULL),
                 PEXCH_ERR_ARGUMENT, "rank 1", "data", "NULL");
    ASSERT_ERROR(pexch_exchange_dense(channel, data, guilty ? wrapping : counts, 1, NULL),
                 PEXCH_ERR_ARGUMENT, "rank 1");
    ASSERT_ERROR(pexch_exchange_dense(channel, data, counts, !guilty, NULL), PEXCH_ERR_ARGUMENT,
                 "rank 1", "element size");
    use_and_close_channel();
}
END_TEST

START_TEST(empty_entries_are_no_entries)
{
    open_channel(TEST_LINK_SHM);
    const pexch_message sends[] = {{0, NULL, 0}, {0, data, 3}, {0, data, 0}, {1, NULL, 0}};
    ASSERT_OK(pexch_exchange(channel, sends, TEST_COUNT(sends), 1, NULL));
    ck_assert_uint_eq(pexch_received(channel, NULL), test_rank == 0 ? 3 : 0);
    ASSERT_OK(pexch_exchange(channel, NULL, 0, 1, NULL));
    ASSERT_OK(pexch_exchange_dense(channel, NULL, (size_t[3]){0}, 1, NULL));
    void *space;
    ASSERT_OK(pexch_append(channel, 0, NULL, 0));
    ASSERT_OK(pexch_reserve(channel, 1, 0, &space));
    ASSERT_OK(pexch_flush(channel, NULL));
    ck_assert_uint_eq(pexch_received(channel, NULL), 0);
    bool any = true;
    ASSERT_OK(pexch_any_sent(channel, &any));
    ck_assert(!any);
    use_and_close_channel();
}
END_TEST

START_TEST(a_bad_create_call_reaches_every_rank)
{
    open_channel(TEST_LINK_SHM);
    const bool guilty = test_rank == CULPRIT;
    pexch_channel *made = NULL;
    ASSERT_ERROR(pexch_channel_create(context, "x", guilty ? NULL : &made), PEXCH_ERR_ARGUMENT,
                 "pexch_channel_create", "rank 1", "NULL");
    ASSERT_ERROR(pexch_channel_create_neighbors(context, "x", &(int){47}, guilty, &made),
                 PEXCH_ERR_ARGUMENT, "pexch_channel_create_neighbors", "rank 1", "47");
    ASSERT_ERROR(pexch_channel_create_neighbors(context, "x", NULL, guilty, &made),
                 PEXCH_ERR_ARGUMENT, "rank 1", "NULL");
    ck_assert_ptr_null(made);
    pexch_context *other = NULL;
    ASSERT_ERROR(pexch_context_create(MPI_COMM_WORLD, NULL, guilty ? NULL : &other),
                 PEXCH_ERR_ARGUMENT, "pexch_context_create", "rank 1", "NULL");
    ck_assert_ptr_null(other);

    made = traffic_channel(context, NULL);
    traffic_ring(made, 10, 1);
    pexch_channel_destroy(made);
    use_and_close_channel();
}
END_TEST

/* Each rank declares the next, so rank 1's mistake reaches rank 2. */
START_TEST(a_mistake_among_neighbors_reaches_the_destinations)
{
    context = test_context("%s", test_links[_i]);
    ASSERT_OK(pexch_channel_create_neighbors(context, "near", &(int){traffic_next()}, 1, &channel));
    const pexch_message send = {test_rank == CULPRIT ? 0 : traffic_next(), data, 8};
    const pexch_status status = pexch_exchange(channel, &send, 1, 1, NULL);
    if (test_rank != 0)
        ASSERT_ERROR(status, PEXCH_ERR_ARGUMENT, "pexch_exchange(\"near\") on rank 1", "0");
    traffic_ring(channel, 10, 1);

    ASSERT_ERROR(pexch_append(channel, traffic_previous(), data, 1), PEXCH_ERR_ARGUMENT, "near");
    bool any;
    ck_assert_int_ne(pexch_any_sent(channel, &any), PEXCH_OK);
    ASSERT_ERROR(pexch_allgather(channel, data, 1, 1, NULL), PEXCH_ERR_ARGUMENT, "near");
    use_and_close_channel();
}
END_TEST

START_TEST(exchange_buf_refuses_bad_lists)
{
    open_channel(_i);
    char room[8];
    const pexch_message send = {test_rank, data, 8};
    const pexch_slot slot = {test_rank, room, 8};
    ASSERT_ERROR(pexch_exchange_buf(context, &send, 1, &slot, 1, 1, -7, NULL), PEXCH_ERR_ARGUMENT,
                 "pexch_exchange_buf", "tag -7");
    ASSERT_ERROR(pexch_exchange_buf(context, &send, 1, &slot, 1, 0, 0, NULL), PEXCH_ERR_ARGUMENT,
                 "element size");
    ASSERT_ERROR(pexch_exchange_buf(context, NULL, 1, NULL, 0, 1, 1, NULL), PEXCH_ERR_ARGUMENT,
                 "sends", "NULL");
    ASSERT_ERROR(pexch_exchange_buf(context, NULL, 0, NULL, 1, 1, 2, NULL), PEXCH_ERR_ARGUMENT,
                 "recvs", "NULL");
    ASSERT_ERROR(pexch_exchange_buf(context, NULL, 0, &(pexch_slot){47, room, 8}, 1, 1, 3, NULL),
                 PEXCH_ERR_ARGUMENT, "47");
    use_and_close_channel();
}
END_TEST

/* Rank 1's peers neither hang nor find the message in their next call. */
START_TEST(nobody_hangs_on_a_bad_exchange_buf)
{
    static char out[20000], in[sizeof out];
    open_channel(_i);
    const bool guilty = test_rank == CULPRIT;
    for (int side = 0; side < 3; side++) {
        test_note("side %d", side);
        test_fill(out, sizeof out, side);
        const pexch_message send = {traffic_next(), guilty && side == 0 ? NULL : out, sizeof out};
        const pexch_slot slot = {traffic_previous(), guilty && side == 1 ? NULL : in, sizeof in};
        const pexch_status status = pexch_exchange_buf(context, &send, 1, &slot, 1, 1, 0, NULL);
        if ((guilty && side < 2) || (test_rank == 2 && side == 0))
            ASSERT_ERROR(status, PEXCH_ERR_ARGUMENT, "rank 1", "NULL");
        else if (status == PEXCH_OK || side == 2)
            ASSERT(status == PEXCH_OK && test_holds(in, sizeof in, side), "wrong data");
    }
    use_and_close_channel();
}
END_TEST

/* Whether the peers' entries come before or after the call with the bad tag. */
START_TEST(nobody_hangs_on_a_negative_tag)
{
    static char out[300000], in[sizeof out];
    open_channel(_i);
    const bool guilty = test_rank == CULPRIT;
    for (int round = 0; round < 6; round++) {
        test_note("round %d", round);
        const size_t bytes = round % 2 ? sizeof out : 8;
        const bool bad = round < 4;
        test_fill(out, bytes, round);
        if (guilty == (round < 2))
            test_sleep(0.01);
        const pexch_status status = pexch_exchange_buf(
            context, &(pexch_message){traffic_next(), out, bytes}, 1,
            &(pexch_slot){traffic_previous(), in, bytes}, 1, 1, guilty && bad ? -7 : 5, NULL);
        if (bad && (guilty || traffic_previous() == CULPRIT))
            ASSERT_ERROR(status, PEXCH_ERR_ARGUMENT, "rank 1", "tag -7");
        else
            ASSERT(status == PEXCH_OK && test_holds(in, bytes, round), "wrong data");
    }
    use_and_close_channel();
}
END_TEST

START_TEST(a_failed_create_call_gives_null)
{
    open_channel(TEST_LINK_SHM);
    pexch_channel *made[3] = {channel, channel, channel};
    ASSERT_ERROR(pexch_channel_create(NULL, NULL, &made[0]), PEXCH_ERR_ARGUMENT, "NULL");
    ASSERT_ERROR(
        pexch_channel_create_neighbors(context, NULL, &(int){-1}, test_rank == 0, &made[1]),
        PEXCH_ERR_ARGUMENT, "-1");
    ASSERT_ERROR(pexch_channel_create(context, NULL, test_rank == CULPRIT ? NULL : &made[2]),
                 PEXCH_ERR_ARGUMENT, "NULL");
    ck_assert(!made[0] && !made[1] && (!made[2] || test_rank == CULPRIT));
    pexch_plan *plan = (pexch_plan *)channel;
    ASSERT_ERROR(pexch_plan_create_ghosts(NULL, NULL, 0, NULL, 0, &plan), PEXCH_ERR_ARGUMENT,
                 "NULL");
    ck_assert_ptr_null(plan);
    use_and_close_channel();
}
END_TEST

/* Only one rank makes these calls, so the last exchange would fail if they had started anything. */
START_TEST(null_handles_are_local)
{
    open_channel(TEST_LINK_SHM);
    pexch_request *request = (pexch_request *)&request;
    pexch_channel *made;
    pexch_stats stats;
    bool flag;
    void *space;
    if (test_rank == CULPRIT) {
        ASSERT_ERROR(pexch_exchange(NULL, NULL, 0, 1, &request), PEXCH_ERR_ARGUMENT,
                     "pexch_exchange", "NULL");
        ck_assert_ptr_null(request);
        const pexch_status statuses[] = {pexch_exchange_dense(NULL, NULL, NULL, 1, NULL),
                                         pexch_exchange_sizes(NULL, NULL, 0, NULL),
                                         pexch_exchange_buf(NULL, NULL, 0, NULL, 0, 1, 0, NULL),
                                         pexch_flush(NULL, NULL),
                                         pexch_append(NULL, 0, data, 1),
                                         pexch_reserve(NULL, 0, 1, &space),
                                         pexch_any_sent(NULL, &flag),
                                         pexch_received_copy(NULL, NULL, 0, NULL),
                                         pexch_channel_create(NULL, NULL, &made),
                                         pexch_channel_create_neighbors(NULL, NULL, NULL, 0, &made),
                                         pexch_channel_stats(NULL, &stats),
                                         pexch_channel_stats(channel, NULL),
                                         pexch_context_reset_stats(NULL),
                                         pexch_wait(NULL),
                                         pexch_test(NULL, &flag)};
        for (int i = 0; i < TEST_COUNT(statuses); i++)
            ASSERT(statuses[i] == PEXCH_ERR_ARGUMENT, "call %d gave %d", i, statuses[i]);
        ck_assert_uint_eq(pexch_received(NULL, NULL), 0);
        ck_assert_uint_eq(pexch_received_from(NULL, 0).count, 0);
        ck_assert_str_eq(pexch_channel_algorithm(NULL, NULL), "none");
        pexch_channel_destroy(NULL);
        pexch_context_destroy(NULL);

        flag = false;
        ASSERT_OK(pexch_wait(&request));
        ASSERT_OK(pexch_test(&request, &flag));
        ck_assert(flag);
    }
    use_and_close_channel();
}
END_TEST

START_TEST(a_busy_channel_refuses_locally)
{
    open_channel(_i);
    pexch_request *first, *second = (pexch_request *)&second;
    ASSERT_OK(pexch_exchange(channel, &(pexch_message){traffic_next(), "abc", 4}, 1, 1, &first));
    if (test_rank == CULPRIT) {
        ASSERT_ERROR(pexch_exchange(channel, NULL, 0, 1, &second), PEXCH_ERR_STATE,
                     "pexch_exchange", "faces");
        ck_assert_ptr_null(second);
        ASSERT_ERROR(pexch_flush(channel, NULL), PEXCH_ERR_STATE, "pexch_flush");
        bool any;
        ASSERT_ERROR(pexch_any_sent(channel, &any), PEXCH_ERR_STATE, "pexch_any_sent");
        ck_assert_uint_eq(pexch_received(channel, NULL), 0);
    }
    ASSERT_OK(pexch_wait(&first));
    ck_assert_str_eq(pexch_received_from(channel, traffic_previous()).data, "abc");
    use_and_close_channel();
}
END_TEST

START_TEST(reading_is_safe_whatever_was_received)
{
    open_channel(TEST_LINK_SHM);
    const char *reason = NULL;
    ck_assert_str_eq(pexch_channel_algorithm(channel, &reason), "none");
    ck_assert_ptr_nonnull(reason);
    ck_assert_uint_eq(pexch_received(channel, NULL), 0);

    const int values[] = {1, 2, 3, 4, 5, 6};
    ASSERT_OK(pexch_exchange_dense(channel, values, (size_t[]){2, 2, 2}, sizeof(int), NULL));
    ck_assert_uint_eq(pexch_received_from(channel, -1).count, 0);
    ck_assert_uint_eq(pexch_received_from(channel, 3).count, 0);
    size_t count = 0;
    ASSERT_OK(pexch_received_copy(channel, NULL, 0, &count));
    ck_assert_uint_eq(count, 6);
    int copy[6] = {0};
    count = 0;
    ASSERT_ERROR(pexch_received_copy(channel, copy, 5, &count), PEXCH_ERR_ARGUMENT, "5", "6");
    ck_assert(count == 6 && copy[0] == 0);
    ASSERT_ERROR(pexch_received_copy(channel, NULL, 6, NULL), PEXCH_ERR_ARGUMENT, "NULL");
    ASSERT_OK(pexch_received_copy(channel, copy, 6, NULL));
    ck_assert_int_eq(copy[5], 2 * test_rank + 2);

    /* A size is never multiplied, and has no data to copy. */
    ASSERT_OK(pexch_exchange_sizes(channel, &(pexch_message){test_rank, NULL, 2}, 1, NULL));
    ck_assert_int_ne(pexch_received_copy(channel, copy, 6, NULL), PEXCH_OK);
    const pexch_message vast = {traffic_next(), NULL, SIZE_MAX / 4};
    ASSERT_OK(pexch_exchange_sizes(channel, &vast, 1, NULL));
    ck_assert_uint_eq(pexch_received_from(channel, traffic_previous()).count, vast.count);
    use_and_close_channel();
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_bad_list_reaches_every_rank, 2);
    test_add(a_bad_dense_buffer_reaches_every_rank);
    test_add(empty_entries_are_no_entries);
    test_add(a_bad_create_call_reaches_every_rank);
    test_add_loop(a_mistake_among_neighbors_reaches_the_destinations, 2);
    test_add_loop(exchange_buf_refuses_bad_lists, 2);
    test_add_loop(nobody_hangs_on_a_bad_exchange_buf, 2);
    test_add_loop(nobody_hangs_on_a_negative_tag, 2);
    test_add(a_failed_create_call_gives_null);
    test_add(null_handles_are_local);
    test_add_loop(a_busy_channel_refuses_locally, 2);
    test_add(reading_is_safe_whatever_was_received);
    return test_main(argc, argv, "3");
}
