/* Rank r sends r + 1 copies of r + 1 to the next rank. Rank 0 prints the sum of what arrived. */
#include <pexch.h>
#include <stdio.h>

enum { MAX_RANKS = 16 };

static void check(pexch_status status)
{
    if (status != PEXCH_OK) {
        fprintf(stderr, "%s\n", pexch_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    pexch_context *context;
    pexch_channel *channel;
    check(pexch_context_create(MPI_COMM_WORLD, NULL, &context));
    check(pexch_channel_create(context, "ring", &channel));

    int32_t values[MAX_RANKS];
    for (int i = 0; i < MAX_RANKS; i++)
        values[i] = rank + 1;
    pexch_message send = {(rank + 1) % size, values, (size_t)rank % MAX_RANKS + 1};
    check(pexch_exchange(channel, &send, 1, sizeof *values, NULL));

    size_t count;
    int32_t sum = 0;
    check(pexch_received_copy(channel, values, MAX_RANKS, &count));
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    check(pexch_allreduce(context, &sum, &sum, 1, PEXCH_INT32, PEXCH_SUM, NULL));
    if (rank == 0)
        printf("pexch %s: %d\n", pexch_version(), (int)sum);

    pexch_channel_destroy(channel);
    pexch_context_destroy(context);
    return MPI_Finalize();
}
