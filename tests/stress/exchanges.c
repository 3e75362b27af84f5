/* The kinds of operation in which each rank has messages of its own for the others. */
#include "program.h"

#include <string.h>

pexch_status neighbors_create(operation *op)
{
    int *ranks = op_keep(op, (size_t)test_size, sizeof *ranks);
    size_t count = 0;
    for (int rank = 0; rank < test_size; rank++)
        if (rank != test_rank && are_neighbors(op, test_rank, rank))
            ranks[count++] = rank;
    return pexch_channel_create_neighbors(op->program->context, "near", ranks, count, &op->channel);
}

static void expect_from_all(operation *op)
{
    for (int source = 0; source < test_size; source++)
        traffic_expect(op, source, test_rank);
}

static void check_any_sent(operation *op)
{
    bool expected = false, any;
    for (int pair = 0; pair < test_size * test_size; pair++)
        expected |= traffic_count(op, pair / test_size, pair % test_size) > 0;
    ASSERT_OK(pexch_any_sent(op->channel, &any));
    ASSERT(any == expected, "before operation %d, any_sent is %d", op->number, any);
}

/* Now and then it sends back what the last exchange delivered, from where that lies. */
static pexch_status exchange(operation *op)
{
    if (op->echoes && !op->program->tolerated && test_below(&op->dice, 2) == 0)
        check_any_sent(op);
    const bool echo = op->echoes && test_below(&op->dice, 2) == 0;
    if (echo)
        op->traffic.reversed = !op->traffic.reversed;
    else
        traffic_renew(op);
    op->echoes = op->site == ANY_CHANNEL && !op->doomed;
    expect_from_all(op);

    size_t n_sends;
    pexch_message *sends = traffic_sends(op, &n_sends);
    for (size_t i = 0; echo && op->channel && i < n_sends; i++) {
        const pexch_message received = pexch_received_from(op->channel, sends[i].rank);
        if (received.count > 0)
            sends[i] = received;
    }
    const pexch_status status =
        pexch_exchange(op->channel, sends, n_sends, passed_elem_size(op), op->request);
    memset(sends, 0xdd, n_sends * sizeof *sends);
    return status;
}

static pexch_status exchange_dense(operation *op)
{
    traffic_renew(op);
    expect_from_all(op);
    const size_t size = op->traffic.elem_size;
    size_t *counts = op_lend(op, (size_t)test_size, sizeof *counts), total = 0;
    for (int rank = 0; rank < test_size; rank++) {
        counts[rank] = traffic_count(op, test_rank, rank);
        total += counts[rank];
    }
    char *data = op_lend(op, total, size), *end = data;
    for (int rank = 0; rank < test_size; end += counts[rank++] * size)
        if (counts[rank] > 0)
            memcpy(end, traffic_send(op, rank).data, counts[rank] * size);
    return pexch_exchange_dense(op->channel, data, counts, passed_elem_size(op), op->request);
}

static pexch_status exchange_sizes(operation *op)
{
    traffic_renew(op);
    for (int source = 0; source < test_size; source++)
        op->expected[source].count = traffic_count(op, source, test_rank);
    size_t n_sends;
    const pexch_message *sends = traffic_sends(op, &n_sends);
    return pexch_exchange_sizes(op->channel, sends, n_sends, op->request);
}

static bool write_piece(operation *op, int rank, const char *data, size_t bytes)
{
    if (test_below(&op->program->own_dice, 2) == 0)
        return program_accept(op->program, pexch_append(op->channel, rank, data, bytes));
    void *space;
    if (!program_accept(op->program, pexch_reserve(op->channel, rank, bytes, &space)))
        return false;
    memcpy(space, data, bytes);
    return true;
}

static pexch_status flush(operation *op)
{
    enum { PIECES = 3 };
    traffic_renew(op);
    op->traffic.elem_size = op->received_elem_size = 1;
    expect_from_all(op);
    size_t n_sends;
    const pexch_message *sends = traffic_sends(op, &n_sends);
    for (size_t piece = 0; piece < PIECES; piece++)
        for (size_t i = 0; i < n_sends; i++) {
            const size_t start = sends[i].count * piece / PIECES;
            const size_t bytes = sends[i].count * (piece + 1) / PIECES - start;
            if (bytes == 0)
                continue;
            /* A failure leaves the stream as it was, and only one is ever injected. */
            const char *data = (const char *)sends[i].data + start;
            if (!write_piece(op, sends[i].rank, data, bytes))
                write_piece(op, sends[i].rank, data, bytes);
        }
    return pexch_flush(op->channel, op->request);
}

/* Few tags, so that operations in flight share them and must pair up in order. */
static int shared_tag(operation *op)
{
    return test_below(&op->dice, 2) == 0 ? 0 : 100000;
}

static pexch_status exchange_buf(operation *op)
{
    traffic_renew(op);
    expect_from_all(op);
    const size_t size = op->traffic.elem_size;
    pexch_slot *slots = op_lend(op, (size_t)test_size, sizeof *slots);
    for (int source = 0; source < test_size; source++) {
        const size_t count = op->expected[source].count;
        void *expected;
        slots[source] = (pexch_slot){source, op_output(op, count * size, &expected), count};
        if (count > 0)
            memcpy(expected, op->expected[source].data, count * size);
    }
    size_t n_sends;
    const pexch_message *sends = traffic_sends(op, &n_sends);
    return pexch_exchange_buf(op->program->context, sends, n_sends, slots, (size_t)test_size, size,
                              shared_tag(op), op->request);
}

/* Around a ring, in steps of root. Whichever call comes first must not block. */
static pexch_status send_and_recv(operation *op)
{
    traffic_renew(op);
    const int source = (test_rank + test_size - op->root) % test_size;
    traffic_expect(op, source, test_rank);
    const pexch_message message = traffic_send(op, (test_rank + op->root) % test_size);
    const bool from_any = test_below(&op->dice, 2) == 0;
    const int tag = from_any ? 200000 + op->number : shared_tag(op);
    void *expected;
    int *sender = op_output(op, sizeof *sender, &expected);
    *(int *)expected = source;

    const size_t send_turn = test_below(&op->program->own_dice, 2), size = op->traffic.elem_size;
    pexch_status statuses[2];
    for (size_t turn = 0; turn < 2; turn++) {
        pexch_request **request = turn == 0 ? &op->requests[1] : op->request;
        statuses[turn] = turn == send_turn
                             ? pexch_send(op->program->context, message.rank, message.data,
                                          message.count, size, tag, request)
                             : pexch_recv(op->channel, from_any ? PEXCH_ANY_RANK : source, size,
                                          tag, sender, request);
    }
    return statuses[0] != PEXCH_OK ? statuses[0] : statuses[1];
}

/* Around a ring, more messages than a ring has slots or than the credit covers. All are started
 * before the first is received, and they are received from the last tag to the first. Other
 * operations stay open meanwhile. */
static pexch_status burst(operation *op)
{
    enum { N_TAGS = 3, FIRST_TAG = 100001, MOST_BYTES = 1400000 };
    static const size_t sizes[] = {8, 200, 8, 200, 9000, 18000, 70000};
    pexch_context *context = op->program->context;
    const bool is_long = !op->program->tolerated && test_below(&op->dice, 4) == 0;
    size_t bytes = is_long ? sizes[test_below(&op->dice, TEST_COUNT(sizes))] : 8;
    bytes = bytes < op->program->largest ? bytes : op->program->largest;
    size_t count = is_long ? 70 + test_below(&op->dice, 60) : 1;
    count = count < MOST_BYTES / bytes ? count : MOST_BYTES / bytes;

    const int destination = (test_rank + op->root) % test_size;
    const int source = (test_rank + test_size - op->root) % test_size;
    char *sent = op_lend(op, bytes + count, 1), *expected = op_keep(op, bytes + count, 1);
    test_fill(sent, bytes + count, op->seed + (uint64_t)test_rank);
    test_fill(expected, bytes + count, op->seed + (uint64_t)source);
    pexch_request **requests = op_keep(op, count, sizeof(pexch_request *));
    const pexch_slot slot = {source, op_lend(op, bytes, 1), bytes};
    for (size_t i = 0; i < count; i++)
        op_record(op, pexch_exchange_buf(context, &(pexch_message){destination, sent + i, bytes}, 1,
                                         NULL, 0, 1, FIRST_TAG + (int)(i % N_TAGS), &requests[i]));
    for (int tag = N_TAGS - 1; tag >= 0; tag--)
        for (size_t i = (size_t)tag; i < count; i += N_TAGS) {
            op_record(op, pexch_exchange_buf(context, NULL, 0, &slot, 1, 1, FIRST_TAG + tag, NULL));
            ASSERT(op->status != PEXCH_OK || memcmp(slot.data, expected + i, bytes) == 0,
                   "message %zu of operation %d is wrong", i, op->number);
        }
    for (size_t i = 0; i < count; i++)
        op_record(op, pexch_wait(&requests[i]));

    /* On a node, a large one that blocks goes in fragments. */
    op_record(op, pexch_exchange_buf(context, &(pexch_message){destination, sent, bytes}, 1, &slot,
                                     1, 1, FIRST_TAG, NULL));
    ASSERT(op->status != PEXCH_OK || memcmp(slot.data, expected, bytes) == 0,
           "the last message of operation %d is wrong", op->number);
    return PEXCH_OK;
}

const kind exchange_kinds[] = {
    {"exchange", ANY_CHANNEL, true, exchange},
    {"exchange without errors", ANY_CHANNEL, false, exchange},
    {"exchange_dense", ANY_CHANNEL, true, exchange_dense},
    {"exchange_sizes", ANY_CHANNEL, false, exchange_sizes},
    {"flush", ANY_CHANNEL, false, flush},
    {"exchange among neighbours", NEIGHBOR_CHANNEL, false, exchange},
    {"flush among neighbours", NEIGHBOR_CHANNEL, false, flush},
    {"exchange_buf", BARE_CONTEXT, false, exchange_buf},
    {"burst", BARE_CONTEXT, false, burst},
    {"send and recv", ANY_CHANNEL, false, send_and_recv},
    {0},
};
