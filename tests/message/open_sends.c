/* Any number of sends may be open, and be received in any order. */
#include "message/credits.h"
#include "support/heap.h"
#include "support/traffic.h"

#include <string.h>

/* Message i is the pattern from its byte i on, so that many take little memory. */
static unsigned char pattern[MIB], room[MIB];
static pexch_request *requests[100000];

static pexch_context *context_on(const char *link)
{
    test_fill(pattern, sizeof pattern, 1);
    return test_context("%s", link);
}

static void start_send(pexch_context *context, int i, size_t bytes, int tag)
{
    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1, pattern + i, bytes}, 1, NULL, 0, 1,
                                 tag, &requests[i]));
}

static pexch_status try_receive(pexch_context *context, size_t bytes, int tag)
{
    return pexch_exchange_buf(context, NULL, 0, &(pexch_slot){0, room, bytes}, 1, 1, tag, NULL);
}

static void receive(pexch_context *context, int i, size_t bytes, int tag)
{
    ASSERT_OK(try_receive(context, bytes, tag));
    ASSERT(memcmp(room, pattern + i, bytes) == 0, "message %d is another", i);
}

static void wait_for_all(int count)
{
    for (int i = 0; i < count; i++)
        ASSERT_OK(pexch_wait(&requests[i]));
}

START_TEST(a_hundred_thousand_sends_queue)
{
    const int count = test_scaled(TEST_COUNT(requests));
    const size_t bytes = _i % 2 ? 4 * KIB : 64;
    pexch_context *context = context_on(_i / 2 == 2 ? "shm_size=256k" : test_links[_i / 2]);
    for (int i = 0; i < count && test_rank == 0; i++)
        start_send(context, i, bytes, 0);
    test_barrier();
    for (int i = 0; i < count && test_rank == 1; i++)
        receive(context, i, bytes, 0);
    wait_for_all(count);
    pexch_context_destroy(context);
}
END_TEST

/* The sender starts a send whenever one is complete. The receiver meanwhile waits for another tag,
 * and so takes in whatever comes. */
START_TEST(open_sends_do_not_end_flow_control)
{
    enum { OPEN = 2000, MOST = 20000, BYTES = KIB, BYTES_PER_ANNOUNCEMENT = 320 };
    pexch_context *context = context_on(test_links[_i]);
    heap_reset();
    int n_started = 0;
    for (int n_done = 0, n_idle = 0; test_rank == 0 && n_started < MOST && n_idle < 300;) {
        for (; n_started < n_done + OPEN; n_started++)
            start_send(context, n_started, BYTES, 0);
        bool done;
        ASSERT_OK(pexch_test(&requests[n_done], &done));
        n_done += done;
        n_idle = done ? 0 : n_idle + 1;
        if (!done)
            test_sleep(1e-5);
    }
    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1, &n_started, 1}, test_rank == 0,
                                 &(pexch_slot){0, &n_started, 1}, test_rank == 1, sizeof n_started,
                                 1, NULL));
    ck_assert_int_le(n_started, OPEN + PX_CREDIT / BYTES);
    /* Sizes are rounded up to a power of two. */
    if (test_rank == 1)
        ck_assert_int_lt(heap.peak_bytes, 2 * PX_CREDIT + OPEN * BYTES_PER_ANNOUNCEMENT);
    for (int i = 0; i < n_started && test_rank == 1; i++)
        receive(context, i, BYTES, 0);
    wait_for_all(n_started);
    pexch_context_destroy(context);
}
END_TEST

/* The large ones are more than the 64 that can have a tag for their chunks. */
START_TEST(receives_may_come_in_any_order)
{
    enum { N = 300, STEP = 77 };
    static const size_t sizes[] = {8, 3000, 70000, 20000, 300000};
    pexch_context *context = context_on(test_links[_i]);
    const size_t scale = _i == TEST_LINK_TINY_CHUNKS ? 100 : 1;
    for (int i = 0; i < N && test_rank == 0; i++)
        start_send(context, i, 1 + sizes[i % TEST_COUNT(sizes)] / scale, i);
    for (int n = 1; n <= N && test_rank == 1; n++) {
        const int i = N - 1 - (n - 1) * STEP % N;
        receive(context, i, 1 + sizes[i % TEST_COUNT(sizes)] / scale, i);
    }
    wait_for_all(N);
    pexch_context_destroy(context);
}
END_TEST

/* Once the credit is used up, even short messages are pulled. */
START_TEST(pulled_messages_may_be_refused_or_empty)
{
    enum { N_FILLERS = 300, FILLER_BYTES = 4 * KIB };
    static const size_t sizes[] = {1, 5000, 64 * KIB, 200000};
    pexch_context *context = context_on(_i == 2 ? "shm_size=256k" : test_links[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    int count = 0;
    if (test_rank == 0) {
        for (; count < N_FILLERS; count++)
            start_send(context, count, FILLER_BYTES, 0);
        for (int i = 0; i < 3 * TEST_COUNT(sizes); i++)
            start_send(context, count++, sizes[i / 3] + 1, 1);
        ASSERT_OK(pexch_send(context, 1, NULL, 0, 1, 0, &requests[count++]));
    }
    test_barrier();
    if (test_rank == 1) {
        int source = -1;
        ASSERT_OK(pexch_recv(channel, PEXCH_ANY_RANK, 1, 0, &source, NULL));
        ck_assert(source == 0 && pexch_received(channel, NULL) == 0);
        for (int i = 0; i < TEST_COUNT(sizes); i++) {
            memset(room, 0, sizeof room);
            ASSERT_ERROR(try_receive(context, sizes[i], 1), PEXCH_ERR_MISMATCH, "rank 0 sent");
            ASSERT_ERROR(try_receive(context, sizes[i] + 2, 1), PEXCH_ERR_MISMATCH, "rank 0 sent");
            ASSERT(room[0] == 0 && memcmp(room, room + 1, sizeof room - 1) == 0, "it was written");
            receive(context, N_FILLERS + 3 * i + 2, sizes[i] + 1, 1);
        }
        for (int i = 0; i < N_FILLERS; i++)
            receive(context, i, FILLER_BYTES, 0);
    }
    wait_for_all(count);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_hundred_thousand_sends_queue, 6);
    test_add_loop(open_sends_do_not_end_flow_control, 2);
    test_add_loop(receives_may_come_in_any_order, TEST_N_LINKS);
    test_add_loop(pulled_messages_may_be_refused_or_empty, 3);
    return test_main(argc, argv, "2");
}
