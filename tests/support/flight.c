/* Gives a round to a channel in each form, and compares what arrives with the reference. */
#include "traffic.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

/* In random order, and with some of the empty entries. */
static size_t list_sends(const traffic_flight *flight, pexch_message *sends)
{
    const traffic_round *round = flight->round;
    uint64_t state = test_seed(round->seed, test_rank, 2);
    size_t n_sends = 0, offset = 0;
    for (int rank = 0; rank < test_size; rank++) {
        const size_t count = round->sent.counts[rank];
        if (count == 0 && test_below(&state, 2))
            continue;
        const bool has_data = count > 0 && flight->form != TRAFFIC_SIZES;
        const size_t place = test_below(&state, n_sends + 1);
        sends[n_sends++] = sends[place];
        sends[place] = (pexch_message){rank, has_data ? flight->lent + offset : NULL, count};
        offset += count * round->elem_size;
    }
    return n_sends;
}

static void write_piece(pexch_channel *channel, int rank, const void *data, size_t bytes,
                        bool in_place)
{
    if (in_place) {
        void *space = NULL;
        ASSERT_OK(pexch_reserve(channel, rank, bytes, &space));
        memcpy(space, data, bytes);
    } else {
        ASSERT_OK(pexch_append(channel, rank, data, bytes));
    }
}

/* Writes a piece to each stream in turn, so that they grow between each other. */
static void write_streams(const traffic_flight *flight, const pexch_message *sends, size_t n_sends)
{
    enum { N_PIECES = 3 };
    uint64_t state = test_seed(flight->round->seed, test_rank, 3);
    for (size_t piece = 0; piece < N_PIECES; piece++) {
        for (size_t i = 0; i < n_sends; i++) {
            const size_t bytes = sends[i].count * flight->round->elem_size;
            const size_t start = bytes * piece / N_PIECES, end = bytes * (piece + 1) / N_PIECES;
            if (end > start)
                write_piece(flight->channel, sends[i].rank, (const char *)sends[i].data + start,
                            end - start, test_below(&state, 2));
        }
    }
}

static pexch_status call(const traffic_flight *flight, const pexch_message *sends, size_t n_sends,
                         pexch_request **request)
{
    const traffic_round *round = flight->round;
    switch (flight->form) {
    case TRAFFIC_STREAMS:
        write_streams(flight, sends, n_sends);
        memset(flight->lent, 0xdd, round->sent.bytes);
        return pexch_flush(flight->channel, request);
    case TRAFFIC_DENSE:
        return pexch_exchange_dense(flight->channel, flight->lent, round->sent.counts,
                                    round->elem_size, request);
    case TRAFFIC_SIZES:
        return pexch_exchange_sizes(flight->channel, sends, n_sends, request);
    default:
        return pexch_exchange(flight->channel, sends, n_sends, round->elem_size, request);
    }
}

traffic_flight traffic_start(pexch_channel *channel, const traffic_round *round, traffic_form form,
                             bool blocking)
{
    traffic_flight flight = {channel, round, form, test_alloc(round->sent.bytes, 1), NULL};
    memcpy(flight.lent, round->sent.data, round->sent.bytes);
    pexch_message *sends = test_alloc(test_size, sizeof *sends);
    ASSERT_OK(call(&flight, sends, list_sends(&flight, sends), blocking ? NULL : &flight.request));
    memset(sends, 0xdd, test_size * sizeof *sends);
    free(sends);
    return flight;
}

static void compare_message(pexch_message message, size_t count, const void *data, size_t bytes)
{
    ASSERT(message.count == count, "%zu elements from rank %d, not %zu", message.count,
           message.rank, count);
    if (!data) {
        ASSERT(!message.data, "a size from rank %d has data", message.rank);
        return;
    }
    ASSERT((uintptr_t)message.data % alignof(max_align_t) == 0, "rank %d's message lies at %p",
           message.rank, message.data);
    ASSERT(memcmp(message.data, data, bytes) == 0, "the %zu bytes from rank %d differ", bytes,
           message.rank);
}

static void compare_copy(const pexch_channel *channel, const traffic_side *expected, size_t unit)
{
    unsigned char *copy = test_alloc(expected->bytes, 1);
    size_t count = SIZE_MAX;
    ASSERT_OK(pexch_received_copy(channel, copy, expected->bytes / unit, &count));
    ASSERT(count == expected->bytes / unit, "the copy has %zu elements", count);
    ASSERT(memcmp(copy, expected->data, expected->bytes) == 0, "the copy differs");
    free(copy);
}

void traffic_compare(const pexch_channel *channel, const traffic_round *round, traffic_form form)
{
    const size_t unit = form == TRAFFIC_STREAMS ? 1 : round->elem_size;
    const pexch_message *messages;
    const size_t n_messages = pexch_received(channel, &messages);
    size_t n_expected = 0, offset = 0;
    for (int rank = 0; rank < test_size; rank++) {
        const size_t bytes = round->expected.counts[rank] * round->elem_size;
        const pexch_message from = pexch_received_from(channel, rank);
        if (bytes == 0) {
            ASSERT(from.count == 0, "%zu elements from rank %d, not none", from.count, rank);
            continue;
        }
        ASSERT(n_expected < n_messages && messages[n_expected].rank == rank,
               "message %zu of %zu is not the %zu bytes from rank %d", n_expected, n_messages,
               bytes, rank);
        const void *data = form == TRAFFIC_SIZES ? NULL : round->expected.data + offset;
        compare_message(messages[n_expected++], bytes / unit, data, bytes);
        compare_message(from, bytes / unit, data, bytes);
        offset += bytes;
    }
    ASSERT(n_messages == n_expected, "%zu messages, not %zu", n_messages, n_expected);
    if (form != TRAFFIC_SIZES)
        compare_copy(channel, &round->expected, unit);
}

void traffic_finish(traffic_flight *flight)
{
    ASSERT_OK(pexch_wait(&flight->request));
    ASSERT(!flight->request, "a completed request is not NULL");
    memset(flight->lent, 0xdd, flight->round->sent.bytes);
    traffic_compare(flight->channel, flight->round, flight->form);
    free(flight->lent);
}

void traffic_run(pexch_channel *channel, const traffic_round *round, traffic_form form)
{
    traffic_flight flight = traffic_start(channel, round, form, true);
    traffic_finish(&flight);
}

pexch_channel *traffic_channel(pexch_context *context, const char *name)
{
    pexch_channel *channel = NULL;
    ASSERT_OK(pexch_channel_create(context, name, &channel));
    return channel;
}

void traffic_ring(pexch_channel *channel, size_t bytes, uint64_t seed)
{
    void *data = test_alloc(bytes, 1);
    test_fill(data, bytes, test_seed(seed, test_rank, 0));
    ASSERT_OK(pexch_exchange(channel, &(pexch_message){traffic_next(), data, bytes}, 1, 1, NULL));
    free(data);
    const pexch_message message = pexch_received_from(channel, traffic_previous());
    ASSERT(pexch_received(channel, NULL) == (bytes > 0) && message.count == bytes &&
               test_holds(message.data, bytes, test_seed(seed, traffic_previous(), 0)),
           "%zu bytes went round the ring, and %zu others arrived", bytes, message.count);
}
