/* The library is compiled with GCC's -fsanitize=thread, which calls a hook at each load and store.
 * These hooks take the place of ThreadSanitizer's. The linker redirects memcpy and its kin. */
#include "counts/accesses.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, MOST_MAPPINGS = 1024 };

typedef struct mapping {
    uintptr_t start, end;
    uint64_t first_line;
} mapping;

static mapping mappings[MOST_MAPPINGS];
static size_t n_mappings;
static line_set *read_lines, *written_lines;

bool line_set_has(const line_set *set, uint64_t line)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->lines[i] == line)
            return true;
    return false;
}

/* The text is "start-end permissions offset device inode path". */
static mapping parse_mapping(char *text)
{
    uintptr_t start = strtoull(text, &text, 16);
    uintptr_t end = strtoull(text + 1, &text, 16);
    uint64_t offset = strtoull(text + strlen(" rw-s"), &text, 16);
    uint64_t inode = strtoull(text + 1 + strcspn(text + 1, " "), NULL, 10);
    return (mapping){start, end, (inode << 36U) + offset / CACHE_LINE};
}

void accesses_record(line_set *reads, line_set *writes)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        err(EXIT_FAILURE, "/proc/self/maps");
    n_mappings = 0;
    for (char text[4096]; fgets(text, sizeof text, maps);) {
        if (!strstr(text, " /dev/shm/"))
            continue;
        if (n_mappings == MOST_MAPPINGS)
            errx(EXIT_FAILURE, "more than %d mappings of shared memory", MOST_MAPPINGS);
        mappings[n_mappings++] = parse_mapping(text);
    }
    fclose(maps);
    read_lines = reads;
    written_lines = writes;
}

void accesses_stop(void)
{
    read_lines = written_lines = NULL;
}

static void add_line(line_set *set, uint64_t line)
{
    if (line_set_has(set, line))
        return;
    if (set->count == MOST_LINES)
        errx(EXIT_FAILURE, "a rank touches more than %d lines of shared memory", MOST_LINES);
    set->lines[set->count++] = line;
}

static void note(line_set *set, const volatile void *pointer, size_t bytes)
{
    uintptr_t address = (uintptr_t)pointer;
    for (size_t i = 0; set && bytes > 0 && i < n_mappings; i++) {
        if (address < mappings[i].start || address >= mappings[i].end)
            continue;
        size_t offset = address - mappings[i].start;
        for (size_t line = offset / CACHE_LINE; line <= (offset + bytes - 1) / CACHE_LINE; line++)
            add_line(set, mappings[i].first_line + line);
    }
}

/* Only the compiler and the linker refer to what follows. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void __tsan_init(void)
{
}

void __tsan_read_range(const void *address, size_t bytes)
{
    note(read_lines, address, bytes);
}

void __tsan_write_range(const void *address, size_t bytes)
{
    note(written_lines, address, bytes);
}

#define PLAIN_HOOKS(bytes)                                                                         \
    void __tsan_read##bytes(const void *address)                                                   \
    {                                                                                              \
        note(read_lines, address, bytes);                                                          \
    }                                                                                              \
    void __tsan_write##bytes(const void *address)                                                  \
    {                                                                                              \
        note(written_lines, address, bytes);                                                       \
    }

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

/* An atomic operation's hook must also perform it. The strongest order serves for all. */
void __tsan_atomic_thread_fence(int order)
{
    (void)order;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

void __tsan_atomic_signal_fence(int order)
{
    (void)order;
}

static void note_update(const volatile void *address, size_t bytes)
{
    note(read_lines, address, bytes);
    note(written_lines, address, bytes);
}

#define UPDATE_HOOK(bits, name, builtin)                                                           \
    uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t *address,                  \
                                                uint##bits##_t value, int order)                   \
    {                                                                                              \
        (void)order;                                                                               \
        note_update(address, sizeof *address);                                                     \
        return builtin(address, value, __ATOMIC_SEQ_CST);                                          \
    }

#define COMPARE_HOOK(bits, strength)                                                               \
    bool __tsan_atomic##bits##_compare_exchange_##strength(                                        \
        volatile uint##bits##_t *address, uint##bits##_t *expected, uint##bits##_t value,          \
        int order, int failure_order)                                                              \
    {                                                                                              \
        (void)order;                                                                               \
        (void)failure_order;                                                                       \
        note_update(address, sizeof *address);                                                     \
        return __atomic_compare_exchange_n(address, expected, value, false, __ATOMIC_SEQ_CST,      \
                                           __ATOMIC_SEQ_CST);                                      \
    }

#define ATOMIC_HOOKS(bits)                                                                         \
    uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t *address, int order)   \
    {                                                                                              \
        (void)order;                                                                               \
        note(read_lines, address, sizeof *address);                                                \
        return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                         \
    }                                                                                              \
    void __tsan_atomic##bits##_store(volatile uint##bits##_t *address, uint##bits##_t value,       \
                                     int order)                                                    \
    {                                                                                              \
        (void)order;                                                                               \
        note(written_lines, address, sizeof *address);                                             \
        __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                        \
    }                                                                                              \
    UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                               \
    UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                               \
    UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                               \
    UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                               \
    UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                                 \
    UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                               \
    COMPARE_HOOK(bits, strong)                                                                     \
    COMPARE_HOOK(bits, weak)

ATOMIC_HOOKS(8)
ATOMIC_HOOKS(16)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

void *__real_memmove(void *to, const void *from, size_t bytes);
void *__real_memset(void *to, int value, size_t bytes);
int __real_memcmp(const void *first, const void *second, size_t bytes);

void *__wrap_memmove(void *to, const void *from, size_t bytes)
{
    note(read_lines, from, bytes);
    note(written_lines, to, bytes);
    return __real_memmove(to, from, bytes);
}

void *__wrap_memcpy(void *to, const void *from, size_t bytes)
{
    return __wrap_memmove(to, from, bytes);
}

void *__wrap_memset(void *to, int value, size_t bytes)
{
    note(written_lines, to, bytes);
    return __real_memset(to, value, bytes);
}

int __wrap_memcmp(const void *first, const void *second, size_t bytes)
{
    note(read_lines, first, bytes);
    note(read_lines, second, bytes);
    return __real_memcmp(first, second, bytes);
}
