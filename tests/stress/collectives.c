/* The collectives of unknown size. A rank's one contribution is its message for the root. */
#include "program.h"

#include <string.h>

static pexch_status bcast(operation *op)
{
    traffic_renew(op);
    traffic_expect(op, op->root, op->root);
    const pexch_message own = traffic_send(op, op->root);
    return pexch_bcast(op->channel, op->root, own.data, own.count, passed_elem_size(op),
                       op->request);
}

static pexch_status scatter(operation *op)
{
    traffic_renew(op);
    traffic_expect(op, op->root, test_rank);
    size_t n_sends;
    const pexch_message *sends = traffic_sends(op, &n_sends);
    return pexch_scatter(op->channel, op->root, sends, n_sends, passed_elem_size(op), op->request);
}

static void expect_contributions(operation *op)
{
    for (int source = 0; source < test_size; source++)
        traffic_expect(op, source, op->root);
}

static pexch_status gather(operation *op)
{
    traffic_renew(op);
    if (test_rank == op->root)
        expect_contributions(op);
    const pexch_message own = traffic_send(op, op->root);
    return pexch_gather(op->channel, op->root, own.data, own.count, passed_elem_size(op),
                        op->request);
}

static pexch_status allgather(operation *op)
{
    traffic_renew(op);
    expect_contributions(op);
    const pexch_message own = traffic_send(op, op->root);
    return pexch_allgather(op->channel, own.data, own.count, passed_elem_size(op), op->request);
}

/* The site's vector, which now and then has other sizes, with a few bytes changed. */
static pexch_message changed_slice(operation *op, int rank, uint64_t vector, bool lent)
{
    const size_t size = op->traffic.elem_size;
    uint64_t dice = test_seed(vector, (uint64_t)rank, 0);
    const size_t count = random_size(&dice, op->program->largest) / size;
    unsigned char *data = (lent ? op_lend : op_keep)(op, count, size);
    test_fill(data, count * size, dice);
    dice = test_seed(op->seed, (uint64_t)rank, 0);
    for (size_t changes = test_below(&dice, count + 1); changes > 0; changes--)
        data[test_below(&dice, count * size)]++;
    return (pexch_message){rank, data, count};
}

static pexch_status allgather_changes(operation *op)
{
    traffic_renew(op);
    const uint64_t vector = op->site_seed + (test_below(&op->dice, 8) == 0);
    op->traffic.elem_size = op->received_elem_size = vector % 3 == 0 ? 4 : 8;
    for (int source = 0; source < test_size; source++)
        op->expected[source] = changed_slice(op, source, vector, false);
    const pexch_message own = changed_slice(op, test_rank, vector, true);
    return pexch_allgather_changes(op->channel, own.data, own.count, passed_elem_size(op), NULL,
                                   op->request);
}

static size_t concatenate(const void *own, size_t own_bytes, const void *incoming,
                          size_t incoming_bytes, void *out, size_t capacity, void *user)
{
    (void)user;
    if (own_bytes + incoming_bytes > capacity)
        return own_bytes + incoming_bytes;
    if (own_bytes > 0)
        memcpy(out, own, own_bytes);
    if (incoming_bytes > 0)
        memcpy((char *)out + own_bytes, incoming, incoming_bytes);
    return own_bytes + incoming_bytes;
}

static int draw_rank(operation *op, int *ranks, size_t *n_ranks)
{
    const size_t place = test_below(&op->dice, *n_ranks);
    const int rank = ranks[place];
    ranks[place] = ranks[--*n_ranks];
    return rank;
}

/* A random path, along which the model merges every rank's data as well. */
static pexch_status fan_in(operation *op)
{
    traffic_renew(op);
    op->traffic.elem_size = op->received_elem_size = 1;
    expect_contributions(op);
    pexch_message *held = op->expected;
    op->expected = op_keep(op, (size_t)test_size, sizeof *op->expected);

    size_t n_ranks = (size_t)test_size, n_steps = 0;
    int *ranks = op_keep(op, n_ranks, sizeof *ranks), last = op->root;
    pexch_step *steps = op_lend(op, n_ranks, sizeof *steps);
    for (int rank = 0; rank < test_size; rank++)
        ranks[rank] = rank;
    while (n_ranks > 1 && test_below(&op->dice, 4) == 0)
        draw_rank(op, ranks, &n_ranks);
    while (n_ranks > 1) {
        const int sender = draw_rank(op, ranks, &n_ranks);
        last = ranks[test_below(&op->dice, n_ranks)];
        steps[n_steps++] = (pexch_step){last, sender};
        const size_t bytes = held[last].count + held[sender].count;
        void *merged = op_keep(op, bytes, 1);
        concatenate(held[last].data, held[last].count, held[sender].data, held[sender].count,
                    merged, bytes, NULL);
        held[last] = (pexch_message){last, merged, bytes};
    }
    if (test_rank == op->root)
        op->expected[last] = held[last];
    const pexch_message own = traffic_send(op, op->root);
    return pexch_fan_in(op->channel, op->errs ? -2 : op->root, steps, n_steps, own.data, own.count,
                        concatenate, NULL, op->request);
}

const kind collective_kinds[] = {
    {"bcast", ANY_CHANNEL, true, bcast},
    {"scatter", ANY_CHANNEL, true, scatter},
    {"gather", ANY_CHANNEL, true, gather},
    {"allgather", ANY_CHANNEL, true, allgather},
    {"allgather_changes", ANY_CHANNEL, true, allgather_changes},
    {"fan_in", ANY_CHANNEL, true, fan_in},
    {0},
};
