/* Which thread of the running launch has read or written each byte.
 *
 * Without barriers or atomics nothing orders two threads, so any two accesses to a byte of which
 * one writes are a race, in whichever order they ran here. Only lines that the launch touches have
 * records, and a line has one for each word until an access is narrower than that. */
#include "ptx.h"

#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 128, WORD = 4, FIRST_CAPACITY = 256 };

/* A thread's number modulo 2^30, times four, plus one of these. */
typedef uint32_t record;
enum { UNTOUCHED, READ_BY_ONE, READ_BY_MANY, WRITTEN, STATE_MASK = 3 };

typedef struct line {
    uint64_t number;
    /* The next line of its bucket, as an index plus 1. */
    uint32_t next;
    record *by_byte;
    record by_word[LINE_BYTES / WORD];
} line;

static line *lines, *latest;
static size_t n_lines, allocated_lines;

/* As many buckets as there is room for lines. It starts small in each launch, to be cheap to
 * clear. */
static uint32_t *buckets;
static size_t capacity;

static uint32_t *bucket_of(uint64_t number)
{
    /* Neighbouring lines get neighbouring buckets, which the host's cache likes. */
    return &buckets[(number + ((number >> 4) * 0x9e3779b97f4a7c15 >> 32)) & (capacity - 1)];
}

static void link_line(size_t index)
{
    uint32_t *bucket = bucket_of(lines[index].number);
    lines[index].next = *bucket;
    *bucket = (uint32_t)index + 1;
}

static void set_capacity(size_t count)
{
    capacity = count;
    if (capacity > allocated_lines) {
        allocated_lines = capacity;
        lines = resize(lines, capacity * sizeof *lines);
        buckets = resize(buckets, capacity * sizeof *buckets);
    }
    memset(buckets, 0, capacity * sizeof *buckets);
    for (size_t i = 0; i < n_lines; i++)
        link_line(i);
}

void races_reset(void)
{
    while (n_lines > 0)
        free(lines[--n_lines].by_byte);
    latest = NULL;
    set_capacity(FIRST_CAPACITY);
}

static line *find_line(region *r, uint64_t address)
{
    const uint64_t number = address / LINE_BYTES;
    for (uint32_t i = *bucket_of(number); i; i = lines[i - 1].next)
        if (lines[i - 1].number == number)
            return &lines[i - 1];
    /* Garbage comes in pieces of whole lines, so the first access to a line can fetch it for
     * all. */
    region_storage(r, address, 1);
    if (n_lines == capacity)
        set_capacity(2 * capacity);
    lines[n_lines] = (line){.number = number};
    link_line(n_lines);
    return &lines[n_lines++];
}

static void split_words(line *l)
{
    l->by_byte = allocate(LINE_BYTES * sizeof(record));
    for (unsigned i = 0; i < LINE_BYTES; i++)
        l->by_byte[i] = l->by_word[i / WORD];
}

static inline const char *update(record *seen, record own, access_kind kind)
{
    const record state = *seen & STATE_MASK;
    const bool is_alone = state == UNTOUCHED || (state != READ_BY_MANY && *seen - state == own);
    if (kind == WRITE) {
        *seen = own | WRITTEN;
        if (is_alone)
            return NULL;
        return state == WRITTEN ? "a race, as another thread writes there too"
                                : "a race, as another thread reads there";
    }
    if (state != WRITTEN) {
        *seen = is_alone ? own | READ_BY_ONE : READ_BY_MANY;
        return NULL;
    }
    if (!is_alone)
        return "a race, as another thread writes there";
    return kind == READ_NONCOHERENT ? "ld.global.nc of what the launch has written" : NULL;
}

const char *races_record(region *r, uint64_t address, unsigned bytes, uint64_t thread,
                         access_kind kind)
{
    if (!latest || latest->number != address / LINE_BYTES)
        latest = find_line(r, address);
    if (bytes < WORD && !latest->by_byte)
        split_words(latest);
    const unsigned offset = address % LINE_BYTES, count = latest->by_byte ? bytes : bytes / WORD;
    record *seen = latest->by_byte ? latest->by_byte + offset : latest->by_word + offset / WORD;
    for (unsigned i = 0; i < count; i++) {
        const char *race = update(&seen[i], (record)(thread << 2), kind);
        if (race)
            return race;
    }
    return NULL;
}
