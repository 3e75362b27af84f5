/* The Fortran bindings that call PMPI_ directly, and so would bypass the C forms. In Open MPI all
 * do. In MPICH only mpi_f08 does, and only in calls without a buffer.
 *
 * mpif.h and mpi_f08 pass the same things: the address of each argument, of which a handle is an
 * integer. Only mpi_f08's last argument, the error code, may be absent. */
#include "dropin/comms.h"
#include "dropin/duplicates.h"
#include "dropin/lifetime.h"
#include "dropin/loaded.h"
#include "dropin/watch.h"

#define BOTH_BINDINGS(define, name, ...)                                                           \
    define(mpi_##name##_, __VA_ARGS__) define(mpi_##name##_f08_, __VA_ARGS__)

#ifdef OPEN_MPI
#define EACH_BINDING BOTH_BINDINGS
#else
#define EACH_BINDING(define, name, ...) define(mpi_##name##_f08_, __VA_ARGS__)
#endif

#define INT(value) (*(MPI_Fint *)(value))
#define TYPE(type) PMPI_Type_f2c(INT(type))
#define COMM(comm) PMPI_Comm_f2c(INT(comm))
#define REQUEST(requests, index) PMPI_Request_f2c(((MPI_Fint *)(requests))[index])
#define ADDRESS(type, name) void *name // NOLINT(bugprone-macro-parentheses): a parameter

static void give(MPI_Fint *ierror, int result)
{
    if (ierror)
        *ierror = result;
}

/* The binding's own definition of a symbol. It may be loaded long after this library. */
static void *next_of(void *_Atomic *known, const char *symbol)
{
    void *next = atomic_load_explicit(known, memory_order_relaxed);
    if (!next)
        *known = next = px_next_definition(symbol);
    return next;
}

#define NEXT(symbol) ((__typeof__(symbol) *)next_of(&known, #symbol))

/* ---- Calls that the binding makes itself ---- */

#define DEFINE_WATCHED(symbol, name, asks, is_yes, note, ...)                                      \
    PX_EXPORTED void symbol(PX_EACH(ADDRESS, __VA_ARGS__), MPI_Fint *ierror)                       \
    {                                                                                              \
        static void *_Atomic known;                                                                \
        if (!px_watches() && !((asks) && px_mpi_may_lag())) {                                      \
            NEXT(symbol)(PX_EACH(PX_ARGUMENT, __VA_ARGS__), ierror);                               \
            return;                                                                                \
        }                                                                                          \
        const px_mpi_call call = PX_CALL_##name;                                                   \
        const uint64_t start = px_watches() ? px_nanoseconds() : 0;                                \
        MPI_Fint result = MPI_SUCCESS;                                                             \
        PX_ASK(NEXT(symbol)(PX_EACH(PX_ARGUMENT, __VA_ARGS__), &result),                           \
               result != MPI_SUCCESS || (is_yes));                                                 \
        if (start)                                                                                 \
            px_note_call(call, PX_ONLY_WATCHED, start);                                            \
        if (start && result == MPI_SUCCESS) {                                                      \
            note;                                                                                  \
        }                                                                                          \
        give(ierror, result);                                                                      \
    }

#define WATCHED(name, fortran_name, note, ...)                                                     \
    EACH_BINDING(DEFINE_WATCHED, fortran_name, name, false, true, note, __VA_ARGS__)
#define ASKS(name, fortran_name, answer, ...)                                                      \
    EACH_BINDING(DEFINE_WATCHED, fortran_name, name, true, INT(answer), NOTHING, __VA_ARGS__)
#include "dropin/watched.def"

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own */
#define DEFINE_AROUND(symbol, before, after, parameters, arguments)                                \
    PX_EXPORTED void symbol parameters                                                             \
    {                                                                                              \
        static void *_Atomic known;                                                                \
        MPI_Fint result = MPI_SUCCESS;                                                             \
        before;                                                                                    \
        NEXT(symbol) arguments;                                                                    \
        after;                                                                                     \
        give(ierror, result);                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* A linker drops a library of which the program names nothing, so mpif.h always starts here. */
// clang-format off
BOTH_BINDINGS(DEFINE_AROUND, init, px_refuse_other_mpi(), px_after_init(result), (MPI_Fint *ierror), (&result))
BOTH_BINDINGS(DEFINE_AROUND, init_thread, px_refuse_other_mpi(), px_after_init(result),
              (void *required, void *provided, MPI_Fint *ierror), (required, provided, &result))

#define DEFINE_FREE(symbol, ...) \
    DEFINE_AROUND(symbol, px_freeing freeing; px_comm_begin_free(&freeing, COMM(comm)), \
                  px_comm_end_free(&freeing), (void *comm, MPI_Fint *ierror), (comm, &result))
EACH_BINDING(DEFINE_FREE, comm_free, )
EACH_BINDING(DEFINE_FREE, comm_disconnect, )

#define NOTE_DUPLICATE if (result == MPI_SUCCESS) px_duplicate_started(COMM(copy))
EACH_BINDING(DEFINE_AROUND, comm_idup, , NOTE_DUPLICATE,
             (void *comm, void *copy, void *request, MPI_Fint *ierror), (comm, copy, request, &result))
#if MPI_VERSION >= 4
EACH_BINDING(DEFINE_AROUND, comm_idup_with_info, , NOTE_DUPLICATE,
             (void *comm, void *info, void *copy, void *request, MPI_Fint *ierror),
             (comm, info, copy, request, &result))
#endif
// clang-format on

/* ---- Calls that go through the C forms ---- */

#define DEFINE_THROUGH_C(symbol, call, ...)                                                        \
    PX_EXPORTED void symbol(__VA_ARGS__, MPI_Fint *ierror)                                         \
    {                                                                                              \
        give(ierror, call);                                                                        \
    }

EACH_BINDING(DEFINE_THROUGH_C, barrier, MPI_Barrier(COMM(comm)), void *comm)

#ifdef OPEN_MPI
/* Fortran's MPI_IN_PLACE and MPI_BOTTOM are the addresses of these common blocks. */
extern __attribute__((weak)) int mpi_fortran_in_place_, mpi_fortran_bottom_;

static void *in_c(void *buffer)
{
    return buffer == &mpi_fortran_in_place_ ? MPI_IN_PLACE
           : buffer == &mpi_fortran_bottom_ ? MPI_BOTTOM
                                            : buffer;
}

// clang-format off
#define REGULAR(name) \
    name(in_c(sendbuf), INT(sendcount), TYPE(sendtype), in_c(recvbuf), INT(recvcount), TYPE(recvtype), COMM(comm)), \
    void *sendbuf, void *sendcount, void *sendtype, void *recvbuf, void *recvcount, void *recvtype, void *comm

EACH_BINDING(DEFINE_THROUGH_C, allgather, REGULAR(MPI_Allgather))
EACH_BINDING(DEFINE_THROUGH_C, alltoall, REGULAR(MPI_Alltoall))
EACH_BINDING(DEFINE_THROUGH_C, alltoallv,
    MPI_Alltoallv(in_c(sendbuf), sendcounts, sdispls, TYPE(sendtype),
                  in_c(recvbuf), recvcounts, rdispls, TYPE(recvtype), COMM(comm)),
    void *sendbuf, void *sendcounts, void *sdispls, void *sendtype,
    void *recvbuf, void *recvcounts, void *rdispls, void *recvtype, void *comm)
EACH_BINDING(DEFINE_THROUGH_C, allreduce,
    MPI_Allreduce(in_c(sendbuf), in_c(recvbuf), INT(count), TYPE(type), PMPI_Op_f2c(INT(op)), COMM(comm)),
    void *sendbuf, void *recvbuf, void *count, void *type, void *op, void *comm)
// clang-format on
#endif
