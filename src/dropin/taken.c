/* The C forms of the calls that pexch can run. */
#include "dropin/collectives.h"
#include "dropin/comms.h"
#include "dropin/watch.h"

/* A call on one rank takes MPI only nanoseconds, so one that is sure to be passed on is a jump.
 * attempt gives the verdict, and note is run if the program is watched. */
#define DEFINE(call, name, prepare, attempt, note, ...)                                            \
    __attribute__((noinline)) static int try_##name(PX_EACH(PX_PARAMETER, __VA_ARGS__))            \
    {                                                                                              \
        const uint64_t start = px_watches() ? px_nanoseconds() : 0;                                \
        int result = MPI_SUCCESS;                                                                  \
        prepare;                                                                                   \
        const px_verdict verdict = attempt;                                                        \
        if (verdict != PX_TAKEN_OVER)                                                              \
            result = px_next.name(PX_EACH(PX_ARGUMENT, __VA_ARGS__));                              \
        if (start) {                                                                               \
            px_note_call(call, verdict, start);                                                    \
            if (result == MPI_SUCCESS)                                                             \
                (note);                                                                            \
        }                                                                                          \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    PX_EXPORTED int MPI_##name(PX_EACH(PX_PARAMETER, __VA_ARGS__))                                 \
    {                                                                                              \
        if (px_comm_is_left_alone(call, comm) && !px_job.is_watched)                               \
            return px_next.name(PX_EACH(PX_ARGUMENT, __VA_ARGS__));                                \
        return try_##name(PX_EACH(PX_ARGUMENT, __VA_ARGS__));                                      \
    }

// clang-format off
#define DEFINE_ALLREDUCE(name, count_type) \
    DEFINE(PX_CALL_Allreduce, name, , \
           px_allreduce(sendbuf, recvbuf, count, datatype, op, comm, &result), \
           px_note_reduction(PX_CALL_Allreduce, count, datatype, comm), \
           (const void *, sendbuf), (void *, recvbuf), (count_type, count), \
           (MPI_Datatype, datatype), (MPI_Op, op), (MPI_Comm, comm))

/* For a call that prepares the px_blocks sent and received. */
#define DEFINE_EXCHANGE(call, name, prepare, ...) \
    DEFINE(call, name, prepare, px_alltoall(call, &sent, &received, comm, &result), \
           px_note_alltoall(call, sendbuf == MPI_IN_PLACE ? &received : &sent, comm), \
           __VA_ARGS__, (MPI_Comm, comm))

#define DEFINE_REGULAR(call, name, count_type, send_step) \
    DEFINE_EXCHANGE(call, name, \
        const px_blocks sent = px_regular_blocks(sendbuf, sendtype, sendcount, send_step); \
        const px_blocks received = px_regular_blocks(recvbuf, recvtype, recvcount, recvcount), \
        (const void *, sendbuf), (count_type, sendcount), (MPI_Datatype, sendtype), \
        (void *, recvbuf), (count_type, recvcount), (MPI_Datatype, recvtype))

#define DEFINE_ALLTOALLV(name, count_type, displacement_type, blocks) \
    DEFINE_EXCHANGE(PX_CALL_Alltoallv, name, \
        const px_blocks sent = blocks(sendbuf, sendtype, sendcounts, sdispls); \
        const px_blocks received = blocks(recvbuf, recvtype, recvcounts, rdispls), \
        (const void *, sendbuf), (const count_type *, sendcounts), \
        (const displacement_type *, sdispls), (MPI_Datatype, sendtype), \
        (void *, recvbuf), (const count_type *, recvcounts), \
        (const displacement_type *, rdispls), (MPI_Datatype, recvtype))

DEFINE(PX_CALL_Barrier, Barrier, , px_barrier(comm, &result),
       px_note_reduction(PX_CALL_Barrier, 0, MPI_BYTE, comm), (MPI_Comm, comm))
// clang-format on

DEFINE_ALLREDUCE(Allreduce, int)
DEFINE_REGULAR(PX_CALL_Allgather, Allgather, int, 0)
DEFINE_REGULAR(PX_CALL_Alltoall, Alltoall, int, sendcount)
DEFINE_ALLTOALLV(Alltoallv, int, int, px_listed_blocks)

#if MPI_VERSION >= 4
DEFINE_ALLREDUCE(Allreduce_c, MPI_Count)
DEFINE_REGULAR(PX_CALL_Allgather, Allgather_c, MPI_Count, 0)
DEFINE_REGULAR(PX_CALL_Alltoall, Alltoall_c, MPI_Count, sendcount)
DEFINE_ALLTOALLV(Alltoallv_c, MPI_Count, MPI_Aint, px_large_blocks)
#endif
