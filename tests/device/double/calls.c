/* What every call passes through: the lock, the checks of state, planted errors and faults. */
#include "driver.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double_counts totals;
_Thread_local bool in_callback;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const char *call_name;
static bool is_initialized;

static struct {
    /* Empty for any function that may fail. */
    char function[64];
    int calls_left;
    CUresult error;
    bool is_armed, has_failed;
} planted;

static void print_line(const char *format, va_list arguments)
{
    char line[512];
    (void)vsnprintf(line, sizeof line, format, arguments);
    (void)fprintf(stderr, "libcuda stand-in: in %s: %s\n", call_name, line);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void fault(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    /* Exit handlers would call the driver, and wait for the lock for ever. */
    _Exit(EXIT_FAILURE);
}

void *allocate(size_t bytes)
{
    return memset(resize(NULL, bytes), 0, bytes);
}

void *resize(void *memory, size_t bytes)
{
    void *resized = realloc(memory, bytes ? bytes : 1);
    if (!resized)
        fault("the stand-in itself lacks %zu bytes", bytes);
    return resized;
}

static bool is_planted_function(bool may_fail)
{
    const size_t length = strlen(planted.function);
    if (length == 0)
        return may_fail;
    return strncmp(call_name, planted.function, length) == 0 &&
           (call_name[length] == '\0' || call_name[length] == '_');
}

static CUresult planted_error(bool may_fail)
{
    if (!planted.is_armed || !is_planted_function(may_fail) || planted.calls_left-- > 0)
        return CUDA_SUCCESS;
    planted.is_armed = false;
    planted.has_failed = true;
    return planted.error;
}

static CUresult admit(unsigned needs)
{
    if ((needs & NEEDS_INIT) && !is_initialized)
        return CUDA_ERROR_NOT_INITIALIZED;
    if ((needs & NEEDS_CONTEXT) == NEEDS_CONTEXT) {
        if (!current_context())
            return CUDA_ERROR_INVALID_CONTEXT;
        if (!current_context()->is_active)
            return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    return needs & WAITS ? CUDA_SUCCESS : planted_error(needs & MAY_FAIL);
}

call call_begin(const char *name, unsigned needs)
{
    /* libgomp relies on this error to learn that it is inside a callback. */
    if (in_callback)
        return (call){CUDA_ERROR_NOT_PERMITTED, false};
    pthread_mutex_lock(&lock);
    call_name = name;
    return (call){admit(needs), true};
}

void call_end(const call *ending)
{
    if (ending->has_lock)
        pthread_mutex_unlock(&lock);
}

CUresult call_waited(void)
{
    totals.synchronizations++;
    return planted_error(true);
}

void count_allocation(void)
{
    totals.allocations++;
    totals.live++;
}

CUresult cuInit(unsigned flags)
{
    ENTER(NEEDS_NOTHING);
    REQUIRE(flags == 0);
    is_initialized = true;
    return CUDA_SUCCESS;
}

void double_read_counts(double_counts *counts)
{
    pthread_mutex_lock(&lock);
    *counts = totals;
    pthread_mutex_unlock(&lock);
}

void double_fail(const char *function, int after, int error)
{
    pthread_mutex_lock(&lock);
    (void)snprintf(planted.function, sizeof planted.function, "%s", function ? function : "");
    planted.calls_left = after;
    planted.error = (CUresult)error;
    planted.is_armed = true;
    planted.has_failed = false;
    pthread_mutex_unlock(&lock);
}

bool double_has_failed(void)
{
    pthread_mutex_lock(&lock);
    const bool has_failed = planted.has_failed;
    planted.is_armed = planted.has_failed = false;
    pthread_mutex_unlock(&lock);
    return has_failed;
}

void *double_backing(const void *address, size_t bytes)
{
    const CUdeviceptr start = (uintptr_t)address;
    void *storage = NULL;
    pthread_mutex_lock(&lock);
    call_name = __func__;
    region *r = region_at(start);
    if (r && !region_is_host(r)) {
        if (!region_holds(r, start, bytes))
            fault("%zu bytes at %p overrun an allocation of %zu", bytes, address, r->bytes);
        storage = region_storage(r, start, bytes);
    }
    pthread_mutex_unlock(&lock);
    return storage;
}
