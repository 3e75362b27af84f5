#include "dropin/progress.h"

#include "dropin/job.h"

enum {
    /* A poll takes about 50 ns. */
    NANOSECONDS_PER_POLL = 4000,
    MOST_CALLS_SKIPPED = 31,
    /* A poll takes in up to 16 or 32 messages, and MPI's queues hold a few hundred. */
    POLLS_TO_CATCH_UP = 24
};

atomic_bool px_mpi_lags;

/* MPI makes no progress in a probe that finds a message, nor in one on MPI_COMM_SELF. */
void px_poll_mpi(void)
{
    enum { UNLIKELY_TAG = 32749 };
    int rank, found = 1;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int tag = UNLIKELY_TAG; found && tag >= 0; tag--)
        PMPI_Iprobe(rank, tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

void px_poll_and_set_pace(px_pace *pace)
{
    const uint64_t now = px_nanoseconds();
    const uint64_t calls =
        NANOSECONDS_PER_POLL * (uint64_t)(pace->calls_skipped + 1) / (now - pace->polled_at + 1);
    pace->calls_left = pace->calls_skipped =
        calls < MOST_CALLS_SKIPPED ? (int)calls : MOST_CALLS_SKIPPED;
    pace->polled_at = now;
    px_poll_mpi();
}

void px_catch_up(void)
{
    for (int i = 0; i < POLLS_TO_CATCH_UP; i++)
        px_poll_mpi();
}
