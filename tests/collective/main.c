#include "suite.h"

#include <stdalign.h>

fixture fixture_open_with(const char *options)
{
    ASSERT(test_size <= MOST_RANKS, "these tests take at most %d ranks", MOST_RANKS);
    fixture self = {.context = test_context("%s", options), .large = 1200 * KIB};
    ASSERT_OK(pexch_channel_create(self.context, "tested", &self.channel));
    return self;
}

fixture fixture_open(int link)
{
    fixture self = fixture_open_with(test_links[link]);
    if (link == TEST_LINK_TINY_CHUNKS)
        self.large = 9 * KIB;
    return self;
}

void fixture_close(fixture *self)
{
    pexch_channel_destroy(self->channel);
    pexch_context_destroy(self->context);
}

void *random_bytes(size_t bytes, uint64_t seed)
{
    if (bytes == 0)
        return NULL;
    void *data = test_alloc(bytes, 1);
    test_fill(data, bytes, seed);
    return data;
}

void expect_message(const pexch_channel *channel, int source, size_t count, size_t elem_size,
                    uint64_t seed)
{
    const pexch_message message = pexch_received_from(channel, source);
    ASSERT(message.count == count, "%zu elements from rank %d, not %zu", message.count, source,
           count);
    ASSERT(count == 0 || test_holds(message.data, count * elem_size, seed),
           "wrong data from rank %d", source);
    ASSERT((uintptr_t)message.data % alignof(max_align_t) == 0, "misaligned data from rank %d",
           source);
}

void expect_n_messages(const pexch_channel *channel, size_t expected)
{
    const size_t n_messages = pexch_received(channel, NULL);
    ASSERT(n_messages == expected, "%zu messages, not %zu", n_messages, expected);
}

void set_value(pexch_type type, void *values, size_t i, long double value)
{
    if (type == PEXCH_INT32)
        ((int32_t *)values)[i] = (int32_t)value;
    else if (type == PEXCH_INT64)
        ((int64_t *)values)[i] = (int64_t)value;
    else if (type == PEXCH_UINT64)
        ((uint64_t *)values)[i] = (uint64_t)value;
    else if (type == PEXCH_FLOAT)
        ((float *)values)[i] = (float)value;
    else if (type == PEXCH_DOUBLE)
        ((double *)values)[i] = (double)value;
    else if (type == PEXCH_BOOL)
        ((bool *)values)[i] = (bool)value;
    else
        ((long double *)values)[i] = value;
}

long double value_at(pexch_type type, const void *values, size_t i)
{
    switch (type) {
    case PEXCH_INT32:
        return ((const int32_t *)values)[i];
    case PEXCH_INT64:
        return ((const int64_t *)values)[i];
    case PEXCH_UINT64:
        return ((const uint64_t *)values)[i];
    case PEXCH_FLOAT:
        return ((const float *)values)[i];
    case PEXCH_DOUBLE:
        return ((const double *)values)[i];
    case PEXCH_BOOL:
        return ((const bool *)values)[i];
    default:
        return ((const long double *)values)[i];
    }
}

int main(int argc, char **argv)
{
    add_movement_tests();
    add_changes_tests();
    add_fan_in_tests();
    add_send_recv_tests();
    add_reduction_tests();
    add_located_tests();
    add_reduce_with_tests();
    add_plan_op_tests();
    add_exact_tests();
    add_mistake_tests();
    /* MPICH deals the five ranks out to two nodes in turn. */
    return test_main(argc, argv, "1 2 3 5:MPIR_CVAR_NUM_CLIQUES=2 8");
}
