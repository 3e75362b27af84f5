#include "heap.h"

#include <malloc.h>
#include <stdbool.h>

heap_record heap;

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes);
void __real_free(void *memory);

static bool fails(void)
{
    return ++heap.n_allocations == heap.failing;
}

static void *note(void *memory)
{
    heap.live_bytes += (int64_t)malloc_usable_size(memory);
    heap.peak_bytes = heap.live_bytes > heap.peak_bytes ? heap.live_bytes : heap.peak_bytes;
    return memory;
}

void *__wrap_malloc(size_t bytes)
{
    return fails() ? NULL : note(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return fails() ? NULL : note(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    if (fails())
        return NULL;
    heap.live_bytes -= (int64_t)malloc_usable_size(memory);
    return note(__real_realloc(memory, bytes));
}

void __wrap_free(void *memory)
{
    heap.live_bytes -= (int64_t)malloc_usable_size(memory);
    __real_free(memory);
}

void heap_reset(void)
{
    heap = (heap_record){0};
}
