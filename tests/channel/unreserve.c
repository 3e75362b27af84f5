/* pexch_unreserve. */
#include "support/traffic.h"

static void expect(const pexch_channel *channel, size_t bytes, uint64_t seed)
{
    const pexch_message message = pexch_received_from(channel, traffic_previous());
    ASSERT(pexch_received(channel, NULL) == (bytes > 0), "the number of messages is wrong");
    ASSERT(message.count == bytes, "%zu bytes came for %zu", message.count, bytes);
    ASSERT(bytes == 0 || test_holds(message.data, bytes, seed), "the data are wrong");
}

START_TEST(only_what_was_used_is_sent)
{
    static const size_t shapes[][2] = {{100, 100},   {100, 0},       {100, 99},  {5000, 8},
                                       {300000, 40}, {300000, 9000}, {300000, 0}};
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, "stream");
    for (int i = 0; i < TEST_COUNT(shapes); i++) {
        const size_t reserved = shapes[i][0], used = shapes[i][1];
        test_note("%zu of %zu bytes", used, reserved);
        void *space = NULL;
        ASSERT_OK(pexch_reserve(channel, traffic_next(), reserved, &space));
        test_fill(space, used, reserved);
        ASSERT_OK(pexch_unreserve(channel, traffic_next(), reserved - used));
        ASSERT_OK(pexch_flush(channel, NULL));
        bool any = false;
        ASSERT_OK(pexch_any_sent(channel, &any));
        ASSERT(any == (used > 0), "any_sent is %d", any);
        expect(channel, used, reserved);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_refusal_changes_nothing)
{
    unsigned char data[30];
    test_fill(data, sizeof data, 7);
    pexch_context *context = test_context("%s", test_links[TEST_LINK_SHM]);
    pexch_channel *channel = traffic_channel(context, "stream");
    const int next = traffic_next();
    ASSERT_OK(pexch_unreserve(channel, next, 0));
    ASSERT_ERROR(pexch_unreserve(channel, next, 1), PEXCH_ERR_ARGUMENT, "holds 0");
    ASSERT_OK(pexch_append(channel, next, data, 20));
    ASSERT_ERROR(pexch_unreserve(channel, next, 21), PEXCH_ERR_ARGUMENT, "pexch_unreserve",
                 "stream", "21", "holds 20");
    ASSERT_ERROR(pexch_unreserve(channel, test_size, 0), PEXCH_ERR_ARGUMENT, "destination");
    ASSERT_ERROR(pexch_unreserve(NULL, next, 0), PEXCH_ERR_ARGUMENT, "NULL");
    ASSERT_OK(pexch_unreserve(channel, next, 5));
    ASSERT_OK(pexch_append(channel, next, data + 15, 15));

    /* What a flush has taken is out of reach. */
    pexch_request *request = NULL;
    ASSERT_OK(pexch_flush(channel, &request));
    ASSERT_ERROR(pexch_unreserve(channel, next, 1), PEXCH_ERR_ARGUMENT, "holds 0");
    ASSERT_OK(pexch_wait(&request));
    expect(channel, sizeof data, 7);

    pexch_context_destroy(context);
    ASSERT_ERROR(pexch_unreserve(channel, next, 0), PEXCH_ERR_STATE, "destroyed");
    pexch_channel_destroy(channel);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(only_what_was_used_is_sent, TEST_N_LINKS);
    test_add(a_refusal_changes_nothing);
    return test_main(argc, argv, "1 2 3");
}
