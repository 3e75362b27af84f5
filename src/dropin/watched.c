/* The C forms of the calls that are only watched. With nothing to watch, each is a jump. */
#include "dropin/progress.h"
#include "dropin/watch.h"

#define INT(value) (value)
#define TYPE(type) (type)
#define COMM(comm) (comm)
#define REQUEST(requests, index) (requests)[index]

#define DEFINE(name, asks, is_yes, note, ...)                                                      \
    __attribute__((noinline)) static int watch_##name(PX_EACH(PX_PARAMETER, __VA_ARGS__))          \
    {                                                                                              \
        const px_mpi_call call = PX_CALL_##name;                                                   \
        const uint64_t start = px_watches() ? px_nanoseconds() : 0;                                \
        int result;                                                                                \
        PX_ASK(result = px_next.name(PX_EACH(PX_ARGUMENT, __VA_ARGS__)),                           \
               result != MPI_SUCCESS || (is_yes));                                                 \
        if (start)                                                                                 \
            px_note_call(call, PX_ONLY_WATCHED, start);                                            \
        if (start && result == MPI_SUCCESS) {                                                      \
            note;                                                                                  \
        }                                                                                          \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    PX_EXPORTED int MPI_##name(PX_EACH(PX_PARAMETER, __VA_ARGS__))                                 \
    {                                                                                              \
        if (px_watches() || ((asks) && px_mpi_may_lag()))                                          \
            return watch_##name(PX_EACH(PX_ARGUMENT, __VA_ARGS__));                                \
        return px_next.name(PX_EACH(PX_ARGUMENT, __VA_ARGS__));                                    \
    }

#define WATCHED(name, fortran_name, note, ...) DEFINE(name, false, true, note, __VA_ARGS__)
#define ASKS(name, fortran_name, answer, ...) DEFINE(name, true, *(answer), NOTHING, __VA_ARGS__)
#include "dropin/watched.def"
