/* Messages and offsets beyond 2 GiB. Two ranks need about 5 GiB between them. */
#include "support/traffic.h"

#include <stdlib.h>

static const size_t huge = ((size_t)1 << 31) + 13;

/* The last two ask for chunks that MPI cannot count, and for the largest that it can. */
static const char *const options[] = {"algorithm=auto",
                                      "shm=off,algorithm=alltoall",
                                      "algorithm=nbx",
                                      "algorithm=sparse",
                                      "algorithm=repeat",
                                      "shm=off,algorithm=crystal",
                                      "ranks_per_node=1,algorithm=aggregate",
                                      "shm=off,max_comms_size=0",
                                      "shm=off,max_comms_size=-1"};

static unsigned char *huge_data(size_t extra)
{
    if (test_rank != 0)
        return NULL;
    unsigned char *data = test_alloc(huge + extra, 1);
    test_fill(data, huge, 1);
    return data;
}

static void assert_received(const pexch_channel *channel, size_t count, size_t bytes, uint64_t seed)
{
    const pexch_message message = pexch_received_from(channel, 0);
    ASSERT(message.count == count, "%zu elements, not %zu", message.count, count);
    ASSERT(test_holds(message.data, bytes, seed), "wrong data");
}

START_TEST(one_message_of_unknown_size)
{
    pexch_context *context = test_context("%s", options[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    unsigned char *data = huge_data(0);
    const pexch_message send = {1, data, huge};
    ASSERT_OK(pexch_exchange_sizes(channel, &send, test_rank == 0, NULL));
    assert_received(channel, test_rank == 1 ? huge : 0, 0, 1);
    ASSERT_OK(pexch_exchange(channel, &send, test_rank == 0, 1, NULL));
    if (test_rank == 1)
        assert_received(channel, huge, huge, 1);
    free(data);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

/* As many bytes, and as one element that MPI cannot count. */
START_TEST(one_message_of_known_size)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    unsigned char *data = test_rank == 0 ? huge_data(0) : test_alloc(huge, 1);
    const size_t count = _i ? 1 : huge;
    ASSERT_OK(pexch_exchange_buf(context, &(pexch_message){1, data, count}, test_rank == 0,
                                 &(pexch_slot){0, data, count}, test_rank == 1, huge / count, 0,
                                 NULL));
    ASSERT(test_holds(data, huge, 1), "wrong data");
    free(data);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_dense_part_starts_past_2_gib)
{
    enum { TAIL = 100000 };
    pexch_context *context = test_context("%s", test_links[_i]);
    pexch_channel *channel = traffic_channel(context, NULL);
    unsigned char *data = huge_data(TAIL);
    if (data)
        test_fill(data + huge, TAIL, 2);
    const size_t counts[2][2] = {{huge, TAIL}, {0, 0}};
    ASSERT_OK(pexch_exchange_dense(channel, data, counts[test_rank], 1, NULL));
    assert_received(channel, counts[0][test_rank], counts[0][test_rank], 1 + test_rank);
    free(data);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_stream_passes_2_gib)
{
    pexch_context *context = test_context("%s", "");
    pexch_channel *channel = traffic_channel(context, NULL);
    if (test_rank == 0) {
        void *space;
        ASSERT_OK(pexch_reserve(channel, 1, huge, &space));
        test_fill(space, huge, 1);
    }
    ASSERT_OK(pexch_flush(channel, NULL));
    if (test_rank == 1)
        assert_received(channel, huge, huge, 1);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(one_message_of_unknown_size, TEST_COUNT(options));
    test_add_loop(one_message_of_known_size, 2);
    test_add_loop(a_dense_part_starts_past_2_gib, 2);
    test_add(a_stream_passes_2_gib);
    return test_main(argc, argv, "2");
}
