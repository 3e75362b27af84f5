/* Prints the most cache lines of other ranks that any rank reads in one allreduce of a double.
 *
 * A line is a rank's own if that rank alone writes it during these calls. So a line that nobody
 * writes counts too: polling a silent peer is a read of that peer's line. */
#include "counts/accesses.h"
#include "support/support.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum { WARM_UP_CALLS = 4, RECORDED_CALLS = 8 };

static int rank, n_ranks;

static void allreduce(pexch_context *context, int round)
{
    double own = round + rank;
    double sum = 0;
    if (pexch_allreduce(context, &own, &sum, 1, PEXCH_DOUBLE, PEXCH_SUM, NULL) != PEXCH_OK)
        errx(EXIT_FAILURE, "%s", pexch_last_error());
    if (sum != n_ranks * (round + (n_ranks - 1) / 2.0))
        errx(EXIT_FAILURE, "the sum is wrong");
}

static bool is_own(uint64_t line, const line_set *writes_by_rank)
{
    for (int writer = 0; writer < n_ranks; writer++)
        if (line_set_has(&writes_by_rank[writer], line) != (writer == rank))
            return false;
    return true;
}

static int64_t most_foreign_lines(const line_set *reads_by_call, const line_set *writes)
{
    line_set *writes_by_rank = calloc((size_t)n_ranks, sizeof *writes_by_rank);
    if (!writes_by_rank)
        err(EXIT_FAILURE, "calloc");
    test_allgather(writes, sizeof *writes, writes_by_rank);
    int64_t most = 0;
    for (const line_set *reads = reads_by_call; reads < reads_by_call + RECORDED_CALLS; reads++) {
        int64_t count = 0;
        for (size_t i = 0; i < reads->count; i++)
            count += !is_own(reads->lines[i], writes_by_rank);
        most = count > most ? count : most;
    }
    free(writes_by_rank);
    return test_max(most);
}

int main(void)
{
    static line_set reads[RECORDED_CALLS];
    static line_set writes;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    pexch_context *context = NULL;
    if (test_create_politely(NULL, &context) != PEXCH_OK)
        errx(EXIT_FAILURE, "%s", pexch_last_error());
    for (int round = 0; round < WARM_UP_CALLS; round++)
        allreduce(context, round);
    for (int round = 0; round < RECORDED_CALLS; round++) {
        accesses_record(&reads[round], &writes);
        allreduce(context, WARM_UP_CALLS + round);
        accesses_stop();
    }
    int64_t most = most_foreign_lines(reads, &writes);
    if (rank == 0)
        printf("%d\n", (int)most);
    pexch_context_destroy(context);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
