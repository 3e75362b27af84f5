/* Measures the library from outside. The linker's --wrap leads its calls here, and the compiler
 * makes each of its basic blocks call __sanitizer_cov_trace_pc. */
#include "sim.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

enum { LINE_BYTES = 64, LONGEST_IDLE_POLL = 400 };

typedef struct account {
    meter meter;
    bool counting;
    bool idle; /* the last MPI call was a poll that found nothing */
} account;

static account accounts[MOST_RANKS];

/* The running rank's work since its last MPI call. */
static int64_t stretch;

void __sanitizer_cov_trace_pc(void)
{
    stretch++;
}

static account *own_account(void)
{
    return &accounts[rank_in(MPI_COMM_WORLD)];
}

/* To be called before an MPI call, in which other ranks run. */
static int64_t leave(void)
{
    const int64_t work = stretch;
    stretch = 0;
    return work;
}

/* How often a rank polls in vain says how long it waited, not what it had to do. So a short stretch
 * between two such polls is left out; a loop over the ranks would not be short. */
static meter *charge(int64_t work, bool idle)
{
    static meter ignored;
    account *own = own_account();
    if (own->counting && !(idle && own->idle && work <= LONGEST_IDLE_POLL))
        own->meter.work += work;
    own->idle = idle;
    stretch = 0;
    return own->counting ? &own->meter : &ignored;
}

void meter_start(void)
{
    account *own = own_account();
    const int64_t memory = own->meter.memory;
    *own = (account){.meter = {.memory = memory, .peak_memory = memory}, .counting = true};
    stretch = 0;
}

meter meter_stop(void)
{
    charge(leave(), false);
    own_account()->counting = false;
    return own_account()->meter;
}

/* ---- Memory ---- */

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __real_free(void *memory);
void *__real_memcpy(void *to, const void *from, size_t size);
void *__real_memset(void *to, int byte, size_t size);

static void *count_memory(void *memory, int sign)
{
    meter *own = &own_account()->meter;
    own->memory += sign * (int64_t)malloc_usable_size(memory);
    if (own->memory > own->peak_memory)
        own->peak_memory = own->memory;
    return memory;
}

void *__wrap_malloc(size_t size)
{
    return count_memory(__real_malloc(size), 1);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return count_memory(__real_calloc(count, size), 1);
}

void *__wrap_realloc(void *memory, size_t size)
{
    return count_memory(__real_realloc(count_memory(memory, -1), size), 1);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
    return count_memory(__real_aligned_alloc(alignment, size), 1);
}

void __wrap_free(void *memory)
{
    __real_free(count_memory(memory, -1));
}

void *__wrap_memcpy(void *to, const void *from, size_t size)
{
    stretch += (int64_t)(size / LINE_BYTES);
    return __real_memcpy(to, from, size);
}

void *__wrap_memset(void *to, int byte, size_t size)
{
    stretch += (int64_t)(size / LINE_BYTES);
    return __real_memset(to, byte, size);
}

void *unmetered_alloc(size_t count, size_t size)
{
    void *memory = __real_calloc(count + 1, size);
    require(memory, "out of memory");
    return memory;
}

void unmetered_free(void *memory)
{
    __real_free(memory);
}

/* SimGrid would give each rank a number of its own, but the files that ranks share through /proc
 * belong to the one real process. */
#undef getpid
pid_t __wrap_smpi_getpid(void)
{
    return getpid();
}

/* SimGrid switches ranks by itself. A real yield would only starve the simulation. */
int __wrap_sched_yield(void)
{
    return 0;
}

/* ---- MPI ---- */

static void count_send(meter *own, const void *data, int bytes, int destination)
{
    const int host = destination / RANKS_PER_HOST;
    own->messages++;
    /* Here, as a receive has room to spare. */
    accounts[destination].meter.bytes_received += accounts[destination].counting ? bytes : 0;
    if (host == rank_in(MPI_COMM_WORLD) / RANKS_PER_HOST)
        return;
    own->crossings++;
    const char *mark = memmem(data, (size_t)bytes, PAYLOAD_MARK, strlen(PAYLOAD_MARK));
    own->payloads[host] += mark != NULL;
}

#define SEND(name)                                                                                 \
    int __wrap_##name(const void *data, int count, MPI_Datatype type, int rank, int tag,           \
                      MPI_Comm comm, MPI_Request *request)                                         \
    {                                                                                              \
        const int64_t work = leave();                                                              \
        const int code = P##name(data, count, type, rank, tag, comm, request);                     \
        count_send(charge(work, false), data, count, rank);                                        \
        return code;                                                                               \
    }

SEND(MPI_Isend)
SEND(MPI_Issend)

int __wrap_MPI_Irecv(void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    const int64_t work = leave();
    const int code = PMPI_Irecv(data, count, type, rank, tag, comm, request);
    charge(work, false);
    return code;
}

int __wrap_MPI_Iprobe(int rank, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    const int64_t work = leave();
    const int code = PMPI_Iprobe(rank, tag, comm, found, status);
    charge(work, !*found);
    return code;
}

int __wrap_MPI_Testsome(int count, MPI_Request *requests, int *n_done, int *indices,
                        MPI_Status *statuses)
{
    const int64_t work = leave();
    const int code = PMPI_Testsome(count, requests, n_done, indices, statuses);
    charge(work, *n_done <= 0);
    return code;
}

int __wrap_MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    const int64_t work = leave();
    const int code = PMPI_Test(request, done, status);
    charge(work, !*done);
    return code;
}

#define COLLECTIVE(name, parameters, call)                                                         \
    int __wrap_##name parameters                                                                   \
    {                                                                                              \
        const int64_t work = leave();                                                              \
        const int code = (call);                                                                   \
        charge(work, false)->collectives++;                                                        \
        return code;                                                                               \
    }

COLLECTIVE(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request), PMPI_Ibarrier(comm, request))
COLLECTIVE(MPI_Ialltoall,
           (const void *in, int n_in, MPI_Datatype in_type, void *out, int n_out,
            MPI_Datatype out_type, MPI_Comm comm, MPI_Request *request),
           PMPI_Ialltoall(in, n_in, in_type, out, n_out, out_type, comm, request))
