/* pexch_send and pexch_recv. */
#include "suite.h"

#include <limits.h>

static int next_rank(void)
{
    return (test_rank + 1) % test_size;
}

static int previous_rank(void)
{
    return (test_rank + test_size - 1) % test_size;
}

START_TEST(messages_keep_their_order_within_a_tag)
{
    enum { N = 8 };
    fixture f = fixture_open(_i);
    const size_t counts[N] = {f.large / 16, 3, 0, f.large / 64, 1, 0, 54, 55};
    const int tags[] = {0, INT_MAX};
    void *data[N];
    pexch_request *sends[N];
    for (int i = 0; i < N; i++) {
        data[i] = random_bytes(counts[i] * 4, test_seed((uint64_t)test_rank, (uint64_t)i, 0));
        ASSERT_OK(
            pexch_send(f.context, next_rank(), data[i], counts[i], 4, tags[i % 2], &sends[i]));
    }
    /* All those of the second tag, and then those of the first. */
    for (int first = 1; first >= 0; first--) {
        for (int i = first; i < N; i += 2) {
            int source = -2;
            ASSERT_OK(pexch_recv(f.channel, previous_rank(), 4, tags[first], &source, NULL));
            ASSERT(source == previous_rank(), "source %d", source);
            expect_message(f.channel, source, counts[i], 4,
                           test_seed((uint64_t)source, (uint64_t)i, 0));
            expect_n_messages(f.channel, counts[i] > 0);
        }
    }
    for (int i = 0; i < N; i++) {
        ASSERT_OK(pexch_wait(&sends[i]));
        free(data[i]);
    }
    fixture_close(&f);
}
END_TEST

static size_t count_from(const fixture *f, int rank)
{
    return (size_t)(rank % 3) * (rank % 2 ? f->large / 8 : 10);
}

START_TEST(any_rank_takes_each_sender_once)
{
    fixture f = fixture_open(_i);
    const int reader = _i % test_size;
    const size_t count = count_from(&f, test_rank);
    void *data = random_bytes(count, (uint64_t)test_rank);
    pexch_request *send = NULL;
    ASSERT_OK(pexch_send(f.context, reader, data, count, 1, 3, &send));
    bool heard[MOST_RANKS] = {false};
    for (int i = 0; i < test_size && test_rank == reader; i++) {
        int source = -2;
        pexch_request *recv = NULL;
        ASSERT_OK(pexch_recv(f.channel, PEXCH_ANY_RANK, 1, 3, &source, &recv));
        ASSERT_OK(pexch_wait(&recv));
        ASSERT(source >= 0 && source < test_size && !heard[source], "source %d", source);
        heard[source] = true;
        expect_message(f.channel, source, count_from(&f, source), 1, (uint64_t)source);
    }
    ASSERT_OK(pexch_wait(&send));
    free(data);
    fixture_close(&f);
}
END_TEST

START_TEST(a_message_does_not_meet_an_exchange_with_its_tag)
{
    fixture f = fixture_open(TEST_LINK_SHM);
    const int message = 1;
    const int entry = 2;
    int slot = 0;
    pexch_request *send = NULL;
    ASSERT_OK(pexch_send(f.context, next_rank(), &message, 1, sizeof message, 9, &send));
    ASSERT_OK(pexch_exchange_buf(f.context, &(pexch_message){next_rank(), &entry, 1}, 1,
                                 &(pexch_slot){previous_rank(), &slot, 1}, 1, sizeof slot, 9,
                                 NULL));
    ASSERT(slot == entry, "the exchange got %d", slot);
    ASSERT_OK(pexch_recv(f.channel, previous_rank(), sizeof message, 9, NULL, NULL));
    ASSERT_OK(pexch_received_copy(f.channel, &slot, 1, NULL));
    ASSERT(slot == message, "the receive got %d", slot);
    ASSERT_OK(pexch_wait(&send));
    fixture_close(&f);
}
END_TEST

START_TEST(bad_data_fails_the_receive_too)
{
    fixture f = fixture_open(_i);
    const int value = 7;
    const struct {
        const void *data;
        size_t count, elem_size;
        const char *cause;
    } mistakes[] = {{NULL, 5, 4, "data is NULL"},
                    {&value, 1, 0, "element size"},
                    {&value, SIZE_MAX / 2, 4, "more than memory"}};
    for (int i = 0; i < TEST_COUNT(mistakes); i++) {
        ASSERT_ERROR(pexch_send(f.context, next_rank(), mistakes[i].data, mistakes[i].count,
                                mistakes[i].elem_size, 2, NULL),
                     PEXCH_ERR_ARGUMENT, mistakes[i].cause);
        ASSERT_ERROR(pexch_recv(f.channel, i ? previous_rank() : PEXCH_ANY_RANK, 4, 2, NULL, NULL),
                     PEXCH_ERR_ARGUMENT, mistakes[i].cause);
        expect_n_messages(f.channel, 0);
    }
    fixture_close(&f);
}
END_TEST

START_TEST(a_call_that_names_no_partner_or_a_bad_receive_moves_nothing)
{
    fixture f = fixture_open(_i);
    void *data = random_bytes(f.large, 1);
    const pexch_status refused = PEXCH_ERR_ARGUMENT;
    const int next = next_rank();
    ASSERT_ERROR(pexch_send(f.context, -1, data, 1, 1, 0, NULL), refused, "destination -1");
    ASSERT_ERROR(pexch_send(f.context, next, data, 1, 1, -4, NULL), refused, "tag -4");

    pexch_request *sends[2];
    ASSERT_OK(pexch_send(f.context, next, data, f.large / 8, 8, 0, &sends[0]));
    ASSERT_OK(pexch_send(f.context, next, data, f.large / 4, 4, 0, &sends[1]));
    ASSERT_ERROR(pexch_recv(f.channel, -2, 8, 0, NULL, NULL), refused, "source -2");
    ASSERT_ERROR(pexch_recv(f.channel, previous_rank(), 0, 0, NULL, NULL), refused, "element size");
    ASSERT_ERROR(pexch_recv(f.channel, previous_rank(), 8, -1, NULL, NULL), refused, "tag -1");

    ASSERT_ERROR(pexch_recv(f.channel, previous_rank(), 4, 0, NULL, NULL), PEXCH_ERR_MISMATCH,
                 "pexch_recv");
    expect_n_messages(f.channel, 0);
    ASSERT_OK(pexch_recv(f.channel, previous_rank(), 4, 0, NULL, NULL));
    expect_message(f.channel, previous_rank(), f.large / 4, 4, 1);
    ASSERT_OK(pexch_wait(&sends[0]));
    ASSERT_OK(pexch_wait(&sends[1]));
    free(data);
    fixture_close(&f);
}
END_TEST

void add_send_recv_tests(void)
{
    test_add_loop(messages_keep_their_order_within_a_tag, TEST_N_LINKS);
    test_add_loop(any_rank_takes_each_sender_once, TEST_N_LINKS);
    test_add_loop(bad_data_fails_the_receive_too, TEST_LINK_MPI + 1);
    test_add(a_message_does_not_meet_an_exchange_with_its_tag);
    test_add_loop(a_call_that_names_no_partner_or_a_bad_receive_moves_nothing, TEST_LINK_MPI + 1);
}
