/* 64 bytes from every rank to every rank: once auto has learnt the pattern, the messages that a
 * rank sends grow with the logarithm of the ranks. */
#include "sim.h"

#include <inttypes.h>

enum { BYTES = 64, FEWEST_RANKS = 32, ROUNDS_TO_LEARN = 2, MOST_FOR_A_DOUBLING = 4 };

static int64_t most_messages(MPI_Comm comm, const char *options)
{
    const size_t size = (size_t)size_of(comm);
    pexch_message *all = unmetered_alloc(size, sizeof *all);
    for (size_t rank = 0; rank < size; rank++)
        all[rank] = (pexch_message){.rank = (int)rank, .count = BYTES};

    pexch_context *context;
    pexch_channel *channel;
    require_ok(pexch_context_create(comm, options, &context));
    require_ok(pexch_channel_create(context, "dense", &channel));
    meter used;
    for (int round = 0; round <= ROUNDS_TO_LEARN; round++)
        used = checked_exchange(channel, round, all, size, all, size);
    require(used.collectives == 0, "an MPI collective hides messages from the count");
    const int64_t most = combined(comm, used.messages, MPI_MAX);
    report("  %4zu ranks: %s, at most %" PRId64 " messages from a rank\n", size,
           pexch_channel_algorithm(channel, NULL), most);
    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    unmetered_free(all);
    return most;
}

/* Without shared memory, so that the meter sees every message. */
static void sweep(const char *title, const char *options)
{
    report("%d bytes from every rank to every rank, %s\n", BYTES, title);
    int64_t before = 0;
    for (int size = FEWEST_RANKS; size <= size_of(MPI_COMM_WORLD); size *= 2) {
        MPI_Comm comm = first_ranks(size);
        if (comm == MPI_COMM_NULL)
            continue;
        const int64_t most = most_messages(comm, options);
        require(before == 0 || most <= before + MOST_FOR_A_DOUBLING,
                "twice the ranks add %" PRId64 " messages", most - before);
        before = most;
        PMPI_Comm_free(&comm);
    }
}

void dense_case(void)
{
    sweep("one rank a node", "shm=off,ranks_per_node=1");
    sweep("16 ranks a node", "shm=off");
}
