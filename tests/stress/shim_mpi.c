/* MPI's profiling interface, made awkward. Nothing here breaks a promise of the standard: a send
 * may always wait for its receive, a test or probe need only succeed at some time, and only
 * messages from one source keep their order. Hiding a message from its receiver stands for every
 * delay on its way. */
#include "shim.h"

#include <sched.h>

/* Each MPI has its own names for the parameters. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int64_t shim_events[SHIM_N_EVENTS];

static bool disturbing;
static uint64_t dice, weather;
static size_t spell, hidden_eighths;

void shim_disturb(uint64_t seed)
{
    disturbing = true;
    dice = seed;
    spell = 0;
}

void shim_calm(void)
{
    disturbing = false;
}

/* What is hidden stays so for a spell of polls, long enough for other messages to overtake it. */
static void pass_time(void)
{
    if (spell-- > 0)
        return;
    spell = test_below(&dice, (size_t)1 << test_below(&dice, 6));
    weather = test_random(&dice);
    hidden_eighths = test_below(&dice, 7);
    if (test_below(&dice, 16) == 0)
        sched_yield();
}

static bool hidden(uint64_t subject)
{
    return test_seed(weather, subject, 0) % 8 < hidden_eighths;
}

static bool delayed(MPI_Request request)
{
    const bool late = disturbing && hidden((uint64_t)(uintptr_t)request);
    shim_events[SHIM_DELAYED] += late;
    return late;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (shim_fails(__func__))
        return MPI_ERR_OTHER;
    shim_events[SHIM_SYNCHRONOUS] += disturbing;
    return (disturbing ? PMPI_Issend : PMPI_Isend)(data, count, type, rank, tag, comm, request);
}

static int probe_some_source(int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    int size;
    PMPI_Comm_size(comm, &size);
    const int first = (int)test_below(&dice, (size_t)size);
    *found = 0;
    for (int i = 0; i < size && !*found; i++)
        if (!hidden((uint64_t)tag << 32 | (uint64_t)((first + i) % size)))
            PMPI_Iprobe((first + i) % size, tag, comm, found, status);
    shim_events[SHIM_OVERLOOKED] += !*found;
    return MPI_SUCCESS;
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    int code = PMPI_Iprobe(source, tag, comm, found, status);
    pass_time();
    if (disturbing && *found && source == MPI_ANY_SOURCE)
        code = probe_some_source(tag, comm, found, status);
    return *found && shim_fails(__func__) ? MPI_ERR_OTHER : code;
}

int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count)
{
    return shim_fails(__func__) ? MPI_ERR_OTHER : PMPI_Get_count(status, type, count);
}

int MPI_Cancel(MPI_Request *request)
{
    if (shim_fails(__func__))
        return MPI_ERR_OTHER;
    int done = 0;
    for (size_t looks = disturbing ? test_below(&dice, 4) : 0; looks > 0 && !done; looks--) {
        sched_yield();
        PMPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
    }
    return PMPI_Cancel(request);
}

int MPI_Test_cancelled(const MPI_Status *status, int *cancelled)
{
    const int code = PMPI_Test_cancelled(status, cancelled);
    shim_events[*cancelled ? SHIM_CANCELLED : SHIM_CANCELLED_TOO_LATE]++;
    return code;
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    pass_time();
    *done = 0;
    const int code = delayed(*request) ? MPI_SUCCESS : PMPI_Test(request, done, status);
    return *done && shim_fails(__func__) ? MPI_ERR_OTHER : code;
}

static int test_some_late(int count, MPI_Request *requests, int *n_done, int *indices,
                          MPI_Status *statuses)
{
    const int first = count > 0 ? (int)test_below(&dice, (size_t)count) : 0;
    bool any_active = false;
    *n_done = 0;
    for (int i = 0; i < count; i++) {
        const int index = (first + i) % count;
        if (requests[index] == MPI_REQUEST_NULL)
            continue;
        any_active = true;
        if (delayed(requests[index]))
            continue;
        int done;
        MPI_Status *status =
            statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[*n_done];
        const int code = PMPI_Test(&requests[index], &done, status);
        if (code != MPI_SUCCESS)
            return code;
        if (done)
            indices[(*n_done)++] = index;
    }
    if (!any_active)
        *n_done = MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int MPI_Testsome(int count, MPI_Request requests[], int *n_done, int indices[],
                 MPI_Status statuses[])
{
    pass_time();
    const int code =
        (disturbing ? test_some_late : PMPI_Testsome)(count, requests, n_done, indices, statuses);
    return *n_done > 0 && shim_fails(__func__) ? MPI_ERR_OTHER : code;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
