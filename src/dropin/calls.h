/* The MPI calls that the drop-in defines, and where each goes when pexch does not run it. */
#ifndef PX_DROPIN_CALLS_H
#define PX_DROPIN_CALLS_H

#include <pexch.h>

#define PX_EXPORTED __attribute__((visibility("default")))

/* Those that pexch can run, in the order of PEXCH_TAKE_OVER's words. */
#define PX_TAKEN_CALLS(X) X(Allgather) X(Allreduce) X(Alltoall) X(Alltoallv) X(Barrier)

typedef enum px_mpi_call {
#define X(name) PX_CALL_##name,
    PX_TAKEN_CALLS(X)
#undef X
#define WATCHED(name, ...) PX_CALL_##name,
#include "dropin/watched.def"
#undef WATCHED
        PX_N_CALLS,
    PX_N_TAKEN_CALLS = PX_CALL_Barrier + 1
} px_mpi_call;

extern const char *const px_call_names[PX_N_CALLS];

/* The definitions that follow this library's: a second preloaded tool's, or else MPI's own. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot stand in any */
#define PX_NEXT_MEMBER(name) __typeof__(PMPI_##name) *name;
/* NOLINTEND(bugprone-macro-parentheses) */

/* A call with large counts matches the same call with small ones on another rank. */
#if MPI_VERSION >= 4
#define PX_LARGE_CALLS(X) X(Allgather_c) X(Allreduce_c) X(Alltoall_c) X(Alltoallv_c)
#define PX_IDUP_CALLS(X) X(Comm_idup) X(Comm_idup_with_info)
#else
#define PX_LARGE_CALLS(X)
#define PX_IDUP_CALLS(X) X(Comm_idup)
#endif

#define PX_LIFETIME_CALLS(X) X(Init) X(Init_thread) X(Comm_free) X(Comm_disconnect) PX_IDUP_CALLS(X)

typedef struct px_next_calls {
    PX_TAKEN_CALLS(PX_NEXT_MEMBER)
    PX_LARGE_CALLS(PX_NEXT_MEMBER)
    PX_LIFETIME_CALLS(PX_NEXT_MEMBER)
#define WATCHED(name, ...) PX_NEXT_MEMBER(name)
#include "dropin/watched.def"
#undef WATCHED
} px_next_calls;

extern px_next_calls px_next;

/* The library is loaded with the program, so its thread-local data needs no lookup. */
#define PX_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* Set while this thread is in pexch, whose own MPI calls are neither taken over nor counted. */
extern PX_THREAD_LOCAL bool px_inside;

/* PX_EACH(f, (type, name), ...) is f(type, name), ... */
#define PX_EACH(f, ...)                                                                            \
    PX_THIRTEENTH(__VA_ARGS__, PX_EACH_12, PX_EACH_11, PX_EACH_10, PX_EACH_9, PX_EACH_8,           \
                  PX_EACH_7, PX_EACH_6, PX_EACH_5, PX_EACH_4, PX_EACH_3, PX_EACH_2, PX_EACH_1, 0)  \
    (f, __VA_ARGS__)
#define PX_THIRTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, chosen, ...) chosen
#define PX_EACH_1(f, pair) f pair
#define PX_EACH_2(f, pair, ...) f pair, PX_EACH_1(f, __VA_ARGS__)
#define PX_EACH_3(f, pair, ...) f pair, PX_EACH_2(f, __VA_ARGS__)
#define PX_EACH_4(f, pair, ...) f pair, PX_EACH_3(f, __VA_ARGS__)
#define PX_EACH_5(f, pair, ...) f pair, PX_EACH_4(f, __VA_ARGS__)
#define PX_EACH_6(f, pair, ...) f pair, PX_EACH_5(f, __VA_ARGS__)
#define PX_EACH_7(f, pair, ...) f pair, PX_EACH_6(f, __VA_ARGS__)
#define PX_EACH_8(f, pair, ...) f pair, PX_EACH_7(f, __VA_ARGS__)
#define PX_EACH_9(f, pair, ...) f pair, PX_EACH_8(f, __VA_ARGS__)
#define PX_EACH_10(f, pair, ...) f pair, PX_EACH_9(f, __VA_ARGS__)
#define PX_EACH_11(f, pair, ...) f pair, PX_EACH_10(f, __VA_ARGS__)
#define PX_EACH_12(f, pair, ...) f pair, PX_EACH_11(f, __VA_ARGS__)

#define PX_PARAMETER(type, name) type name
#define PX_ARGUMENT(type, name) name

#endif
