/* Waits that yield the core to the ranks that they wait for. */
#include "spinning.h"
#include "support.h"

#include <sched.h>
#include <time.h>

/* Only these blocking calls yield: the library's own waits must be polite without help. */
pexch_status test_create_politely(const char *options, pexch_context **context)
{
    test_mpi_yields = true;
    const pexch_status status = pexch_context_create(MPI_COMM_WORLD, options, context);
    test_mpi_yields = false;
    return status;
}

void test_wait(MPI_Request *request)
{
    int done = 0;
    while (PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
    ASSERT(done, "MPI_Test failed");
}

void test_barrier(void)
{
    MPI_Request request;
    PMPI_Ibarrier(MPI_COMM_WORLD, &request);
    test_wait(&request);
}

static int64_t combine(int64_t value, MPI_Op op)
{
    MPI_Request request;
    int64_t result;
    PMPI_Iallreduce(&value, &result, 1, MPI_INT64_T, op, MPI_COMM_WORLD, &request);
    test_wait(&request);
    return result;
}

int64_t test_sum(int64_t value)
{
    return combine(value, MPI_SUM);
}

int64_t test_max(int64_t value)
{
    return combine(value, MPI_MAX);
}

void test_bcast(void *data, size_t bytes, int root)
{
    MPI_Request request;
    PMPI_Ibcast(data, (int)bytes, MPI_BYTE, root, MPI_COMM_WORLD, &request);
    test_wait(&request);
}

void test_allgather(const void *own, size_t bytes, void *all)
{
    MPI_Request request;
    PMPI_Iallgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD, &request);
    test_wait(&request);
}

void test_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    struct timespec left = {whole, (long)((seconds - (double)whole) * 1e9)};
    while (nanosleep(&left, &left) != 0)
        continue;
}
