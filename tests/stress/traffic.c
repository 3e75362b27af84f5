/* The model of messages: any rank can tell what any other sends to any third. */
#include "program.h"

void traffic_renew(operation *op)
{
    const size_t elem_sizes[] = {1, 1, 4, 8, 8, 12, 100};
    if (op->traffic.shape == 0 || test_below(&op->dice, 3) == 0)
        op->traffic.shape = test_random(&op->dice) | 1;
    op->traffic.content = test_random(&op->dice);
    op->traffic.elem_size = elem_sizes[op->traffic.shape % TEST_COUNT(elem_sizes)];
    op->traffic.reversed = false;
    op->received_elem_size = op->traffic.elem_size;
    op->echoes = false;
}

bool are_neighbors(const operation *op, int source, int destination)
{
    return source == destination ||
           test_seed(op->site_seed, (uint64_t)source, (uint64_t)destination) % 2 == 0;
}

static uint64_t seed_of_pair(const operation *op, uint64_t seed, int source, int destination)
{
    return op->traffic.reversed ? test_seed(seed, (uint64_t)destination, (uint64_t)source)
                                : test_seed(seed, (uint64_t)source, (uint64_t)destination);
}

size_t traffic_count(const operation *op, int source, int destination)
{
    const size_t densities[] = {0, 1, 2, 4, 4, 7, 8, 8};
    uint64_t shape = op->traffic.shape;
    const size_t eighths = densities[test_below(&shape, TEST_COUNT(densities))];
    const size_t largest = test_below(&shape, 2) == 0 ? 200 : op->program->largest;
    if (seed_of_pair(op, shape, source, destination) % 8 >= eighths)
        return 0;
    if (op->site == NEIGHBOR_CHANNEL && !are_neighbors(op, source, destination))
        return 0;
    uint64_t dice = seed_of_pair(op, op->traffic.content, source, destination);
    return 1 + random_size(&dice, largest) / op->traffic.elem_size;
}

static pexch_message make_message(operation *op, int source, int destination, bool lent)
{
    const size_t count = traffic_count(op, source, destination), size = op->traffic.elem_size;
    if (count == 0)
        return (pexch_message){0};
    void *data = (lent ? op_lend : op_keep)(op, count, size);
    test_fill(data, count * size, ~seed_of_pair(op, op->traffic.content, source, destination));
    return (pexch_message){.data = data, .count = count};
}

pexch_message traffic_send(operation *op, int destination)
{
    pexch_message message = make_message(op, test_rank, destination, true);
    message.rank = destination;
    return message;
}

void traffic_expect(operation *op, int source, int destination)
{
    op->expected[source] = make_message(op, source, destination, false);
}

pexch_message *traffic_sends(operation *op, size_t *n_sends)
{
    uint64_t *dice = &op->program->own_dice;
    pexch_message *sends = op_lend(op, (size_t)test_size, sizeof *sends);
    *n_sends = 0;
    for (int rank = 0; rank < test_size; rank++) {
        const pexch_message message = traffic_send(op, rank);
        if (message.count == 0 && (op->site == NEIGHBOR_CHANNEL || test_below(dice, 2) == 0))
            continue;
        const size_t place = test_below(dice, *n_sends + 1);
        sends[(*n_sends)++] = sends[place];
        sends[place] = message;
    }
    return sends;
}
