/* Seeded rounds of messages, with what plain MPI delivers for them. */
#ifndef TEST_TRAFFIC_H
#define TEST_TRAFFIC_H

#include "support.h"

enum { TRAFFIC_N_ALGORITHMS = 8 };
extern const char *const traffic_algorithms[TRAFFIC_N_ALGORITHMS];

/* Messages packed in rank order. */
typedef struct traffic_side {
    size_t *counts;
    unsigned char *data;
    size_t bytes;
} traffic_side;

typedef struct traffic_round {
    uint64_t seed;
    size_t elem_size;
    traffic_side sent, expected;
    bool any_sent;
} traffic_round;

/* Collective. Fills counts[rank] elements for each rank, and has MPI_Ialltoallv deliver them. */
traffic_round traffic_round_create(uint64_t seed, const size_t *counts, size_t elem_size);
void traffic_round_free(traffic_round *round);

/* References are taken beforehand, since a collective between two rounds would keep them apart. */
typedef struct traffic_script {
    int n_rounds;
    traffic_round *rounds;
} traffic_script;

typedef bool traffic_filter(int source, int destination);

/* Collective. Runs of rounds with the same partners, of every shape from empty to dense. No message
 * is much above largest bytes, or between ranks that allowed (may be NULL) refuses. */
traffic_script traffic_script_create(uint64_t seed, int n_rounds, size_t largest,
                                     traffic_filter *allowed);
void traffic_script_free(traffic_script *script);

typedef enum traffic_form {
    TRAFFIC_SPARSE,
    TRAFFIC_STREAMS,
    TRAFFIC_DENSE,
    TRAFFIC_SIZES,
    TRAFFIC_N_FORMS
} traffic_form;

typedef struct traffic_flight {
    pexch_channel *channel;
    const traffic_round *round;
    traffic_form form;
    unsigned char *lent;
    pexch_request *request;
} traffic_flight;

traffic_flight traffic_start(pexch_channel *channel, const traffic_round *round, traffic_form form,
                             bool blocking);

/* Waits, takes the lent data away, and compares. */
void traffic_finish(traffic_flight *flight);

/* Compares every way of reading the channel with the reference. */
void traffic_compare(const pexch_channel *channel, const traffic_round *round, traffic_form form);

/* Start and finish. */
void traffic_run(pexch_channel *channel, const traffic_round *round, traffic_form form);

pexch_channel *traffic_channel(pexch_context *context, const char *name);

/* Collective. Sends seeded bytes to the next rank, and checks those from the previous one. */
void traffic_ring(pexch_channel *channel, size_t bytes, uint64_t seed);

static inline int traffic_next(void)
{
    return (test_rank + 1) % test_size;
}

static inline int traffic_previous(void)
{
    return (test_rank + test_size - 1) % test_size;
}

#endif
