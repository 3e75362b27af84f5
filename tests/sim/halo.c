/* A real mesh's halo: at most one message with payload from any node to any other. */
#include "sim.h"

#include "tools/common/pattern.h"

#include <inttypes.h>

enum { ROUNDS = 3, MOST_HOSTS = MOST_RANKS / RANKS_PER_HOST };

typedef struct share {
    pexch_message *sends, *recvs;
    size_t n_sends, n_recvs;
    int64_t crossings;
    int64_t talks_to[MOST_HOSTS];
} share;

static share share_of(const px_pattern *pattern, int rank)
{
    share own = {0};
    own.sends = unmetered_alloc((size_t)pattern->n_ranks, sizeof *own.sends);
    own.recvs = unmetered_alloc((size_t)pattern->n_ranks, sizeof *own.recvs);
    for (size_t i = 0; i < pattern->n_messages; i++) {
        const px_pattern_message message = pattern->messages[i];
        const int from = message.source / RANKS_PER_HOST, to = message.destination / RANKS_PER_HOST;
        if (message.source == rank)
            own.sends[own.n_sends++] = (pexch_message){message.destination, NULL, message.bytes};
        if (message.destination == rank)
            own.recvs[own.n_recvs++] = (pexch_message){message.source, NULL, message.bytes};
        own.crossings += message.source == rank && from != to;
        own.talks_to[to] |= from == rank / RANKS_PER_HOST && from != to;
    }
    return own;
}

/* The messages with payload between nodes, of which the pattern's pairs of nodes get one each. */
static int64_t count_payloads(const meter *used, const share *own, MPI_Comm host, bool one_each)
{
    int payloads[MOST_HOSTS];
    PMPI_Allreduce(used->payloads, payloads, MOST_HOSTS, MPI_INT, MPI_SUM, host);
    int64_t total = 0;
    for (int to = 0; to < MOST_HOSTS; to++) {
        require(!one_each || payloads[to] == own->talks_to[to],
                "%d messages with payload from this node to node %d", payloads[to], to);
        total += used->payloads[to];
    }
    return combined(MPI_COMM_WORLD, total, MPI_SUM);
}

static int64_t replay(share *own, MPI_Comm host, const char *options, bool aggregated)
{
    pexch_context *context;
    pexch_channel *channel;
    require_ok(pexch_context_create(MPI_COMM_WORLD, options, &context));
    require_ok(pexch_channel_create(context, "halo", &channel));
    int64_t payloads = 0;
    for (int round = 0; round < (aggregated ? ROUNDS : 1); round++) {
        const meter used =
            checked_exchange(channel, round, own->sends, own->n_sends, own->recvs, own->n_recvs);
        payloads = count_payloads(&used, own, host, aggregated);
        report("  %-9s round %d: %" PRId64 " messages between nodes, %" PRId64 " with payload\n",
               pexch_channel_algorithm(channel, NULL), round,
               combined(MPI_COMM_WORLD, used.crossings, MPI_SUM), payloads);
    }
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    return payloads;
}

void halo_case(const char *path)
{
    static px_pattern pattern;
    const int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    px_problem problem = {0};
    require(pattern.n_ranks > 0 || px_pattern_load(&pattern, path, &problem), "%s", problem.text);
    require(pattern.n_ranks == size && pattern.n_rounds == 1, "not one round of %d ranks", size);

    MPI_Comm host;
    PMPI_Comm_split(MPI_COMM_WORLD, rank / RANKS_PER_HOST, rank, &host);
    share own = share_of(&pattern, rank);
    const int64_t crossings = combined(MPI_COMM_WORLD, own.crossings, MPI_SUM);
    report("A halo on %d ranks as %d nodes, of whose messages %" PRId64 " cross between nodes\n",
           size, size / RANKS_PER_HOST, crossings);
    replay(&own, host, "shm_size=2MiB", true);
    /* The control: the meter must find each message of the file. */
    require(replay(&own, host, "shm=off,algorithm=sparse", false) == crossings,
            "without aggregation, not every crossing was seen");
    PMPI_Comm_free(&host);
    unmetered_free(own.sends);
    unmetered_free(own.recvs);
}
