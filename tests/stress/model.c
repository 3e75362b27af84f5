/* An operation's buffers, and the comparison of what came with what the model expects. */
#include "program.h"
#include "shim.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct buffer {
    struct buffer *next;
    size_t bytes;
    bool lent;
    const void *expected;
    alignas(max_align_t) unsigned char data[];
} buffer;

static buffer *volatile lent_for_ever;

#define EXPECT(op, condition, format, ...)                                                         \
    ASSERT(condition, "operation %d, %s: " format, (op)->number, (op)->kind->name, __VA_ARGS__)

void *op_keep(operation *op, size_t count, size_t size)
{
    buffer *added = shim_alloc(1, sizeof *added + count * size);
    added->next = op->buffers;
    added->bytes = count * size;
    op->buffers = added;
    return added->data;
}

void *op_lend(operation *op, size_t count, size_t size)
{
    void *data = op_keep(op, count, size);
    op->buffers->lent = true;
    return data;
}

void *op_output(operation *op, size_t bytes, void **expected)
{
    *expected = op_keep(op, bytes, 1);
    void *data = op_lend(op, bytes, 1);
    op->buffers->expected = *expected;
    return data;
}

void op_release(operation *op)
{
    while (op->buffers) {
        buffer *first = op->buffers;
        op->buffers = first->next;
        if (op->stays_lent && first->lent) {
            first->next = lent_for_ever;
            lent_for_ever = first;
        } else {
            free(first);
        }
    }
    op->stays_lent = false;
}

static void compare(const operation *op, const void *found, const void *expected, size_t bytes,
                    int source)
{
    if (memcmp(found, expected, bytes) == 0)
        return;
    size_t at = 0;
    while (((const char *)found)[at] == ((const char *)expected)[at])
        at++;
    EXPECT(op, false, "byte %zu of %zu is wrong (source %d, root %d)", at, bytes, source, op->root);
}

void op_check_received(const operation *op)
{
    if (!op->channel || op->status != PEXCH_OK)
        return;
    const pexch_message *found;
    const size_t n_found = pexch_received(op->channel, &found);
    size_t next = 0;
    for (int source = 0; source < test_size; source++) {
        const pexch_message *expected = &op->expected[source];
        const bool came = next < n_found && found[next].rank == source;
        const size_t count = came ? found[next].count : 0;
        EXPECT(op, count == expected->count && came == (count > 0),
               "%zu elements from rank %d, not %zu, by %s", count, source, expected->count,
               pexch_channel_algorithm(op->channel, NULL));
        if (came && expected->data) {
            EXPECT(op, (uintptr_t)found[next].data % alignof(max_align_t) == 0,
                   "the message from rank %d is not aligned", source);
            compare(op, found[next].data, expected->data, count * op->received_elem_size, source);
        }
        next += came;
    }
    EXPECT(op, next == n_found, "%zu messages, not %zu", n_found, next);
}

void op_check(operation *op)
{
    if (op->doomed) {
        EXPECT(op, op->status == PEXCH_ERR_ARGUMENT, "status %d after a bad argument", op->status);
        EXPECT(op, !op->channel || pexch_received(op->channel, NULL) == 0, "%s",
               "a failed operation delivered");
    } else if (op->status != PEXCH_OK) {
        return;
    }
    for (buffer *each = op->buffers; each; each = each->next) {
        if (each->expected && !op->doomed)
            compare(op, each->data, each->expected, each->bytes, -1);
        if (each->lent)
            memset(each->data, 0xdd, each->bytes);
    }
    op_check_received(op);
}

size_t random_size(uint64_t *dice, size_t largest)
{
    size_t bound = 32;
    while (bound < largest && test_below(dice, 2) == 0)
        bound *= 4;
    return test_below(dice, (bound < largest ? bound : largest) + 1);
}

pexch_type random_type(uint64_t *dice)
{
    const pexch_type types[] = {PEXCH_INT32, PEXCH_INT64, PEXCH_FLOAT, PEXCH_DOUBLE};
    return types[test_below(dice, TEST_COUNT(types))];
}

size_t type_size(pexch_type type)
{
    return type == PEXCH_INT32 || type == PEXCH_FLOAT ? 4 : 8;
}

/* Odd, since zero has two signs. */
int64_t model_value(uint64_t seed, int rank, size_t index)
{
    return (int64_t)(test_seed(seed, (uint64_t)rank, index) % 1024) * 2 - 1023;
}

int64_t model_combine(pexch_op op, int64_t a, int64_t b)
{
    if (op == PEXCH_SUM)
        return a + b;
    return (a < b) == (op == PEXCH_MIN) ? a : b;
}

void store_value(void *array, size_t index, pexch_type type, int64_t value)
{
    if (type == PEXCH_INT32)
        ((int32_t *)array)[index] = (int32_t)value;
    else if (type == PEXCH_INT64)
        ((int64_t *)array)[index] = value;
    else if (type == PEXCH_FLOAT)
        ((float *)array)[index] = (float)value;
    else
        ((double *)array)[index] = (double)value;
}
