#include "spy.h"

#include <string.h>

spy_record spy;

typedef struct chunk {
    MPI_Request request;
    spy_log *log;
    size_t bytes;
} chunk;

static chunk chunks[SPY_CAPACITY];
static int n_chunks;

void spy_reset(void)
{
    memset(&spy, 0, sizeof spy);
    n_chunks = 0;
}

static void check_private(MPI_Comm comm)
{
    ASSERT(comm != MPI_COMM_WORLD, "the library communicates on its caller's communicator");
}

static void record(spy_log *log, spy_message message, MPI_Datatype type, MPI_Comm comm,
                   MPI_Request request)
{
    check_private(comm);
    ASSERT(message.tag <= 32767, "tag %d", message.tag);
    int type_size;
    PMPI_Type_size(type, &type_size);
    message.bytes *= type_size;
    if (log->count < SPY_CAPACITY)
        log->first[log->count] = message;
    log->count++;
    log->bytes += message.bytes;
    if (message.bytes > log->largest)
        log->largest = message.bytes;

    if (message.tag < SPY_FIRST_CHUNK_TAG)
        return;
    ASSERT(n_chunks < SPY_CAPACITY, "more than %d chunks are in flight", SPY_CAPACITY);
    chunks[n_chunks++] = (chunk){request, log, message.bytes};
    log->bytes_in_flight += message.bytes;
    if (log->bytes_in_flight > log->most_in_flight)
        log->most_in_flight = log->bytes_in_flight;
}

static void record_completion(MPI_Request request)
{
    for (int i = 0; i < n_chunks; i++) {
        if (chunks[i].request == request) {
            chunks[i].log->bytes_in_flight -= chunks[i].bytes;
            chunks[i] = chunks[--n_chunks];
            return;
        }
    }
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    const int code = PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
    record(&spy.sends, (spy_message){dest, tag, count, false}, datatype, comm, *request);
    return code;
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    const int code = PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
    record(&spy.sends, (spy_message){dest, tag, count, true}, datatype, comm, *request);
    return code;
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    const int code = PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
    record(&spy.receives, (spy_message){source, tag, count, false}, datatype, comm, *request);
    return code;
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    MPI_Request before = *request;
    const int code = PMPI_Test(request, flag, status);
    if (*flag)
        record_completion(before);
    return code;
}

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[])
{
    static MPI_Request before[4 * SPY_CAPACITY];
    ASSERT(incount <= 4 * SPY_CAPACITY, "%d requests are open", incount);
    for (int i = 0; i < incount; i++)
        before[i] = array_of_requests[i];
    const int code =
        PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
    for (int i = 0; *outcount != MPI_UNDEFINED && i < *outcount; i++)
        record_completion(before[array_of_indices[i]]);
    return code;
}

int MPI_Ialltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    check_private(comm);
    spy.alltoalls++;
    return PMPI_Ialltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm,
                          request);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    check_private(comm);
    spy.barriers++;
    return PMPI_Ibarrier(comm, request);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    check_private(comm);
    spy.other_collectives++;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
}

int MPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request *request)
{
    check_private(comm);
    spy.other_collectives++;
    return PMPI_Ibcast(buffer, count, datatype, root, comm, request);
}

int MPI_Iallgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    check_private(comm);
    spy.other_collectives++;
    return PMPI_Iallgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm,
                           request);
}
