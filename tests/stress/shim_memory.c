/* The countdown to a failure, and the calls for memory. The linker's --wrap leads the library's
 * calls here and leaves MPI's own alone. */
#include "shim.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static const char *armed;
static int countdown;
static bool fired;

void shim_arm(const char *name, int nth)
{
    armed = name;
    countdown = nth;
    fired = false;
}

void shim_disarm(void)
{
    armed = NULL;
}

bool shim_fired(void)
{
    return fired;
}

bool shim_fails(const char *name)
{
    if (!armed || strcmp(name, armed) != 0 || --countdown > 0)
        return false;
    armed = NULL;
    fired = true;
    return true;
}

void *shim_alloc(size_t count, size_t size)
{
    const char *was_armed = armed;
    armed = NULL;
    void *memory = test_alloc(count, size);
    armed = was_armed;
    return memory;
}

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        if (!shim_fails(SHIM_MEMORY))                                                              \
            return __real_##name arguments;                                                        \
        errno = ENOMEM;                                                                            \
        return failure;                                                                            \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *memory, size_t size), (memory, size))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(int, posix_fallocate, ENOSPC, (int file, off_t start, off_t size), (file, start, size))
WRAP(void *, mmap, MAP_FAILED,
     (void *at, size_t size, int access, int flags, int file, off_t start),
     (at, size, access, flags, file, start))
