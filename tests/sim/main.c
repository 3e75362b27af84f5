/* Usage, under smpirun: sim halo FILE.pattern | sim dense | sim scaling */
#include "sim.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int rank_in(MPI_Comm comm)
{
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm)
{
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

int64_t combined(MPI_Comm comm, int64_t value, MPI_Op op)
{
    int64_t result;
    PMPI_Allreduce(&value, &result, 1, MPI_INT64_T, op, comm);
    return result;
}

/* Not by MPI_Comm_split, which takes SimGrid minutes at 4,096 ranks. */
MPI_Comm first_ranks(int n_ranks)
{
    MPI_Group all, first;
    PMPI_Comm_group(MPI_COMM_WORLD, &all);
    PMPI_Group_range_incl(all, 1, (int[][3]){{0, n_ranks - 1, 1}}, &first);
    MPI_Comm comm;
    PMPI_Comm_create(MPI_COMM_WORLD, first, &comm);
    PMPI_Group_free(&first);
    PMPI_Group_free(&all);
    return comm;
}

void require(bool condition, const char *format, ...)
{
    if (condition)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)fflush(stdout);
    (void)fprintf(stderr, "FAIL on rank %d: ", rank_in(MPI_COMM_WORLD));
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void require_ok(pexch_status status)
{
    require(status == PEXCH_OK, "%s", pexch_last_error());
}

void report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (rank_in(MPI_COMM_WORLD) == 0)
        (void)vprintf(format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
}

static unsigned char payload_byte(int round, int source, int destination, size_t at)
{
    if (at % 4 < strlen(PAYLOAD_MARK))
        return (unsigned char)PAYLOAD_MARK[at % 4];
    const uint64_t place = (((uint64_t)round * MOST_RANKS + source) * MOST_RANKS + destination);
    const uint64_t mixed = (place << 24 | at) * 0x9e3779b97f4a7c15U;
    return (unsigned char)((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U >> 56);
}

static void check_received(const pexch_channel *channel, int round, const pexch_message *recvs,
                           size_t n_recvs)
{
    const int rank = rank_in(MPI_COMM_WORLD);
    const pexch_message *came;
    require(pexch_received(channel, &came) == n_recvs, "not %zu messages", n_recvs);
    for (size_t i = 0; i < n_recvs; i++) {
        require(came[i].rank == recvs[i].rank && came[i].count == recvs[i].count,
                "no message of %zu bytes from rank %d", recvs[i].count, recvs[i].rank);
        const unsigned char *data = came[i].data;
        for (size_t at = 0; at < came[i].count; at++)
            require(data[at] == payload_byte(round, came[i].rank, rank, at),
                    "byte %zu from rank %d is wrong", at, came[i].rank);
    }
}

meter checked_exchange(pexch_channel *channel, int round, pexch_message *sends, size_t n_sends,
                       const pexch_message *recvs, size_t n_recvs)
{
    const int rank = rank_in(MPI_COMM_WORLD);
    for (size_t i = 0; i < n_sends; i++) {
        unsigned char *data = unmetered_alloc(sends[i].count, 1);
        for (size_t at = 0; at < sends[i].count; at++)
            data[at] = payload_byte(round, rank, sends[i].rank, at);
        sends[i].data = data;
    }
    meter_start();
    require_ok(pexch_exchange(channel, sends, n_sends, 1, NULL));
    const meter used = meter_stop();
    check_received(channel, round, recvs, n_recvs);
    for (size_t i = 0; i < n_sends; i++)
        unmetered_free((void *)sends[i].data);
    return used;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    require(size_of(MPI_COMM_WORLD) <= MOST_RANKS, "more than %d ranks", MOST_RANKS);
    if (argc == 3 && strcmp(argv[1], "halo") == 0)
        halo_case(argv[2]);
    else if (argc == 2 && strcmp(argv[1], "dense") == 0)
        dense_case();
    else if (argc == 2 && strcmp(argv[1], "scaling") == 0)
        scaling_case();
    else
        require(false, "usage: sim halo FILE.pattern | sim dense | sim scaling");
    PMPI_Barrier(MPI_COMM_WORLD);
    report("passed\n");
    MPI_Finalize();
    return EXIT_SUCCESS;
}
