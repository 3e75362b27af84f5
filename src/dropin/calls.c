#include "dropin/calls.h"

#include <dlfcn.h>

PX_THREAD_LOCAL bool px_inside;

#define WATCHED(name, ...) X(name)

const char *const px_call_names[PX_N_CALLS] = {
#define X(name) "MPI_" #name,
    PX_TAKEN_CALLS(X)
#include "dropin/watched.def"
#undef X
};

/* Another library's constructor may call MPI before the one below has run. */
px_next_calls px_next = {
#define X(name) .name = PMPI_##name,
    PX_TAKEN_CALLS(X) PX_LARGE_CALLS(X) PX_LIFETIME_CALLS(X)
#include "dropin/watched.def"
#undef X
};

static void find_next(void *member, const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    if (next)
        *(void **)member = next;
}

__attribute__((constructor)) static void find_next_calls(void)
{
#define X(name) find_next(&px_next.name, "MPI_" #name);
    PX_TAKEN_CALLS(X)
    PX_LARGE_CALLS(X)
    PX_LIFETIME_CALLS(X)
#include "dropin/watched.def"
#undef X
}
