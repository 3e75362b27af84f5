/* MPICH spins in a blocking call, which starves the ranks that it waits for on a small machine. */
#include "support.h"

#include <dlfcn.h>
#include <sched.h>
#include <time.h>

static _Thread_local bool is_creating;

/* Making a context takes blocking calls. Where MPI spins on UCX, this makes them yield, and only
 * them: the library's own waits must be polite without help. */
unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local unsigned (*progress)(void *);
    if (!progress)
        *(void **)&progress = dlsym(RTLD_NEXT, __func__);
    const unsigned n_events = progress(worker);
    if (n_events == 0 && is_creating)
        sched_yield();
    return n_events;
}

pexch_status test_create_politely(const char *options, pexch_context **context)
{
    is_creating = true;
    const pexch_status status = pexch_context_create(MPI_COMM_WORLD, options, context);
    is_creating = false;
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
