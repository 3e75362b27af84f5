/* Seeded data, which a receiver can check without being told what was sent. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

uint64_t test_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    uint64_t bits = *state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

size_t test_below(uint64_t *state, size_t bound)
{
    ASSERT(bound > 0, "no number lies below 0");
    return test_random(state) % bound;
}

uint64_t test_seed(uint64_t a, uint64_t b, uint64_t c)
{
    b ^= test_random(&a);
    c ^= test_random(&b);
    return test_random(&c);
}

void test_fill(void *data, size_t bytes, uint64_t seed)
{
    for (size_t at = 0; at < bytes; at += sizeof seed) {
        uint64_t word = test_random(&seed);
        if (bytes - at >= sizeof word)
            memcpy((char *)data + at, &word, sizeof word);
        else
            memcpy((char *)data + at, &word, bytes - at);
    }
}

bool test_holds(const void *data, size_t bytes, uint64_t seed)
{
    for (size_t at = 0; at < bytes; at += sizeof seed) {
        uint64_t word = test_random(&seed);
        if (bytes - at < sizeof word)
            return memcmp((const char *)data + at, &word, bytes - at) == 0;
        if (memcmp((const char *)data + at, &word, sizeof word) != 0)
            return false;
    }
    return true;
}

void *test_alloc(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    ASSERT(memory, "no memory for %zu times %zu bytes", count, size);
    return memory;
}
