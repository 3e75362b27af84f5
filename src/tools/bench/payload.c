#include "tools/bench/payload.h"

#include <string.h>

#if defined(__x86_64__) && defined(__GLIBC__)
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

typedef uint64_t vector __attribute__((vector_size(32), aligned(1), may_alias));

enum { WORD = sizeof(uint64_t), LINE = 2 * sizeof(vector), LINE_WORDS = LINE / WORD };

/* Word i is seed + i * step. */
static const uint64_t step = UINT64_C(0x9E3779B97F4A7C15);

WIDEST_VECTORS static void fill_lines(vector *data, size_t n_lines, uint64_t seed)
{
    vector low = (vector){0, step, 2 * step, 3 * step} + seed;
    vector high = low + 4 * step;
    for (size_t i = 0; i < n_lines; i++) {
        data[2 * i] = low;
        data[2 * i + 1] = high;
        low += LINE_WORDS * step;
        high += LINE_WORDS * step;
    }
}

WIDEST_VECTORS static uint64_t wrong_bits_in_lines(const vector *data, size_t n_lines,
                                                   uint64_t seed)
{
    vector low = (vector){0, step, 2 * step, 3 * step} + seed;
    vector high = low + 4 * step;
    vector wrong = {0};
    for (size_t i = 0; i < n_lines; i++) {
        wrong |= (data[2 * i] ^ low) | (data[2 * i + 1] ^ high);
        low += LINE_WORDS * step;
        high += LINE_WORDS * step;
    }
    return wrong[0] | wrong[1] | wrong[2] | wrong[3];
}

void px_payload_fill(void *data, size_t bytes, uint64_t seed)
{
    if (bytes >= LINE)
        fill_lines(data, bytes / LINE, seed);
    unsigned char *start = data;
    size_t at = bytes - bytes % LINE;
    uint64_t word = seed + at / WORD * step;
    for (; at + WORD <= bytes; at += WORD, word += step)
        memcpy(start + at, &word, WORD);
    for (; at < bytes; at++, word >>= 8U)
        start[at] = (unsigned char)word;
}

bool px_payload_holds(const void *data, size_t bytes, uint64_t seed)
{
    uint64_t wrong = bytes >= LINE ? wrong_bits_in_lines(data, bytes / LINE, seed) : 0;
    const unsigned char *start = data;
    size_t at = bytes - bytes % LINE;
    uint64_t word = seed + at / WORD * step;
    for (; at + WORD <= bytes; at += WORD, word += step) {
        uint64_t found = 0;
        memcpy(&found, start + at, WORD);
        wrong |= found ^ word;
    }
    for (; at < bytes; at++, word >>= 8U)
        wrong |= start[at] ^ (word & 0xFFU);
    return wrong == 0;
}
