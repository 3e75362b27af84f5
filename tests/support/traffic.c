/* Makes rounds and their references. */
#include "traffic.h"

#include <stdlib.h>

const char *const traffic_algorithms[TRAFFIC_N_ALGORITHMS] = {
    "auto", "alltoall", "nbx", "direct", "sparse", "repeat", "crystal", "aggregate"};

typedef enum shape { EMPTY, SINGLE, SELF, RING, SPARSE, TO_ONE, FROM_ONE, DENSE, N_SHAPES } shape;

/* Returns the byte counts, followed by the displacements. */
static int *lay_out(traffic_side *side, size_t elem_size)
{
    int *layout = test_alloc(2 * (size_t)test_size, sizeof *layout);
    for (int rank = 0; rank < test_size; rank++) {
        layout[rank] = (int)(side->counts[rank] * elem_size);
        layout[test_size + rank] = (int)side->bytes;
        side->bytes += side->counts[rank] * elem_size;
    }
    side->data = test_alloc(side->bytes, 1);
    return layout;
}

traffic_round traffic_round_create(uint64_t seed, const size_t *counts, size_t elem_size)
{
    traffic_round round = {.seed = seed, .elem_size = elem_size};
    round.sent.counts = test_alloc(test_size, sizeof(size_t));
    round.expected.counts = test_alloc(test_size, sizeof(size_t));
    for (int rank = 0; rank < test_size; rank++)
        round.sent.counts[rank] = counts[rank];

    MPI_Request request;
    PMPI_Ialltoall(counts, sizeof(size_t), MPI_BYTE, round.expected.counts, sizeof(size_t),
                   MPI_BYTE, MPI_COMM_WORLD, &request);
    test_wait(&request);

    int *out = lay_out(&round.sent, elem_size);
    int *in = lay_out(&round.expected, elem_size);
    test_fill(round.sent.data, round.sent.bytes, test_seed(seed, test_rank, 0));
    PMPI_Ialltoallv(round.sent.data, out, out + test_size, MPI_BYTE, round.expected.data, in,
                    in + test_size, MPI_BYTE, MPI_COMM_WORLD, &request);
    test_wait(&request);
    free(out);
    free(in);
    round.any_sent = test_max(round.sent.bytes > 0);
    return round;
}

void traffic_round_free(traffic_round *round)
{
    free(round->sent.counts);
    free(round->sent.data);
    free(round->expected.counts);
    free(round->expected.data);
}

static bool sends_to(shape kind, uint64_t partners, int destination)
{
    const uint64_t pair = test_seed(partners, test_rank, destination);
    const int one = (int)test_below(&partners, test_size);
    const int other = (int)test_below(&partners, test_size);
    switch (kind) {
    case SINGLE:
        return test_rank == one && destination == other;
    case SELF:
        return test_rank == one && destination == one;
    case RING:
        return destination == (test_rank + one) % test_size;
    case SPARSE:
        return pair % (test_size + 2) < 2;
    case TO_ONE:
        return destination == one;
    case FROM_ONE:
        return test_rank == one;
    case DENSE:
        return true;
    default:
        return false;
    }
}

/* Mostly small, and often beside a size at which a message takes another way. */
static size_t random_bytes(uint64_t *state, size_t largest)
{
    static const size_t edges[] = {24, 32, 64, 216, 256, 1024, 2048, 4064, 4096, 8160, 8192, 32768};
    const size_t dice = test_below(state, 16);
    size_t bytes = 1 + test_below(state, dice == 0 ? largest : 300);
    if (dice > 10)
        bytes = edges[test_below(state, TEST_COUNT(edges))] - 1 + test_below(state, 3);
    return 1 + (bytes - 1) % largest;
}

static traffic_round random_round(uint64_t seed, shape kind, uint64_t partners, size_t largest,
                                  traffic_filter *allowed)
{
    static const size_t elem_sizes[] = {1, 1, 1, 4, 8, 12, 100};
    uint64_t common = seed, own = test_seed(seed, test_rank, 1);
    const size_t elem_size = elem_sizes[test_below(&common, TEST_COUNT(elem_sizes))];
    if (test_below(&common, 2))
        largest = 64;

    size_t *counts = test_alloc(test_size, sizeof *counts);
    for (int rank = 0; rank < test_size; rank++)
        if (sends_to(kind, partners, rank) && (!allowed || allowed(test_rank, rank)))
            counts[rank] = (random_bytes(&own, largest) + elem_size - 1) / elem_size;
    traffic_round round = traffic_round_create(seed, counts, elem_size);
    free(counts);
    return round;
}

traffic_script traffic_script_create(uint64_t seed, int n_rounds, size_t largest,
                                     traffic_filter *allowed)
{
    traffic_script script = {n_rounds, test_alloc(n_rounds, sizeof(traffic_round))};
    int n_runs = 0;
    for (int i = 0; i < n_rounds; n_runs++) {
        /* Steps of 3 visit all eight shapes. */
        const shape kind = (shape)((DENSE + 3 * n_runs) % N_SHAPES);
        const uint64_t partners = test_random(&seed);
        for (size_t left = 1 + test_below(&seed, 4); left > 0 && i < n_rounds; left--)
            script.rounds[i++] = random_round(test_random(&seed), kind, partners, largest, allowed);
    }
    return script;
}

void traffic_script_free(traffic_script *script)
{
    for (int i = 0; i < script->n_rounds; i++)
        traffic_round_free(&script->rounds[i]);
    free(script->rounds);
}
