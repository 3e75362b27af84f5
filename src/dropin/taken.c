/* The C forms of the calls that pexch can run. */
#include "dropin/collectives.h"
#include "dropin/watch.h"

static inline uint64_t start_of_call(void)
{
    return px_watches() ? px_nanoseconds() : 0;
}

PX_EXPORTED int MPI_Barrier(MPI_Comm comm)
{
    const uint64_t start = start_of_call();
    int result = MPI_SUCCESS;
    const px_verdict verdict = px_barrier(comm, &result);
    if (verdict != PX_TAKEN_OVER)
        result = px_next.Barrier(comm);
    if (start)
        px_note_reduction(PX_CALL_Barrier, verdict, start, 0, MPI_BYTE, comm, result);
    return result;
}

#define DEFINE_ALLREDUCE(name, count_type)                                                         \
    PX_EXPORTED int MPI_##name(const void *sendbuf, void *recvbuf, count_type count,               \
                               MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)                    \
    {                                                                                              \
        const uint64_t start = start_of_call();                                                    \
        int result = MPI_SUCCESS;                                                                  \
        const px_verdict verdict =                                                                 \
            px_allreduce(sendbuf, recvbuf, count, datatype, op, comm, &result);                    \
        if (verdict != PX_TAKEN_OVER)                                                              \
            result = px_next.name(sendbuf, recvbuf, count, datatype, op, comm);                    \
        if (start)                                                                                 \
            px_note_reduction(PX_CALL_Allreduce, verdict, start, count, datatype, comm, result);   \
        return result;                                                                             \
    }

/* The body of a call that has the px_blocks sent and received. */
#define RUN_ALLTOALL(call, name, ...)                                                              \
    const uint64_t start = start_of_call();                                                        \
    int result = MPI_SUCCESS;                                                                      \
    const px_verdict verdict = px_alltoall(call, &sent, &received, comm, &result);                 \
    if (verdict != PX_TAKEN_OVER)                                                                  \
        result = px_next.name(__VA_ARGS__, comm);                                                  \
    if (start)                                                                                     \
        px_note_alltoall(call, verdict, start, sendbuf == MPI_IN_PLACE ? &received : &sent, comm,  \
                         result);                                                                  \
    return result

#define DEFINE_REGULAR(call, name, count_type)                                                     \
    PX_EXPORTED int MPI_##name(const void *sendbuf, count_type sendcount, MPI_Datatype sendtype,   \
                               void *recvbuf, count_type recvcount, MPI_Datatype recvtype,         \
                               MPI_Comm comm)                                                      \
    {                                                                                              \
        const px_blocks sent = {.buffer = sendbuf,                                                 \
                                .type = sendtype,                                                  \
                                .count = sendcount,                                                \
                                .step = (call) == PX_CALL_Allgather ? 0 : sendcount};              \
        const px_blocks received = {                                                               \
            .buffer = recvbuf, .type = recvtype, .count = recvcount, .step = recvcount};           \
        RUN_ALLTOALL(call, name, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);      \
    }

/* A missing list leaves the count of -1, which goes to MPI to be refused. */
#define DEFINE_ALLTOALLV(name, count_type, displacement_type, counts, displacements)               \
    PX_EXPORTED int MPI_##name(                                                                    \
        const void *sendbuf, const count_type sendcounts[], const displacement_type sdispls[],     \
        MPI_Datatype sendtype, void *recvbuf, const count_type recvcounts[],                       \
        const displacement_type rdispls[], MPI_Datatype recvtype, MPI_Comm comm)                   \
    {                                                                                              \
        const px_blocks sent = {.buffer = sendbuf,                                                 \
                                .type = sendtype,                                                  \
                                .count = -1,                                                       \
                                .counts = sdispls ? sendcounts : NULL,                             \
                                .displacements = sdispls};                                         \
        const px_blocks received = {.buffer = recvbuf,                                             \
                                    .type = recvtype,                                              \
                                    .count = -1,                                                   \
                                    .counts = rdispls ? recvcounts : NULL,                         \
                                    .displacements = rdispls};                                     \
        RUN_ALLTOALL(PX_CALL_Alltoallv, name, sendbuf, sendcounts, sdispls, sendtype, recvbuf,     \
                     recvcounts, rdispls, recvtype);                                               \
    }

DEFINE_ALLREDUCE(Allreduce, int)
DEFINE_REGULAR(PX_CALL_Allgather, Allgather, int)
DEFINE_REGULAR(PX_CALL_Alltoall, Alltoall, int)
DEFINE_ALLTOALLV(Alltoallv, int, int, counts, displacements)

#if MPI_VERSION >= 4
DEFINE_ALLREDUCE(Allreduce_c, MPI_Count)
DEFINE_REGULAR(PX_CALL_Allgather, Allgather_c, MPI_Count)
DEFINE_REGULAR(PX_CALL_Alltoall, Alltoall_c, MPI_Count)
DEFINE_ALLTOALLV(Alltoallv_c, MPI_Count, MPI_Aint, large_counts, large_displacements)
#endif
