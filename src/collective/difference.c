/* Words go in pairs. A pair is a byte with two lengths, and then that many low-order bytes of each
 * word's exclusive or. SKIP and a count, seven bits to a byte, stand for a run of equal pairs; the
 * last such run is left out. */
#include "collective/difference.h"

#include <stdint.h>
#include <string.h>

enum { SKIP = 0xff, MORE = 0x80 };

/* Each word size gets a loop of its own, in which it is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

static size_t word_size(size_t elem_size)
{
    return (size_t)1 << __builtin_ctzll(elem_size | sizeof(uint64_t));
}

/* Where the low-order bytes of a 64-bit integer lie. */
SPECIALISED unsigned char *low_end(uint64_t *value, size_t word)
{
    return (unsigned char *)value + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - word : 0);
}

SPECIALISED uint64_t load(const unsigned char *at, size_t word)
{
    uint64_t value = 0;
    memcpy(low_end(&value, word), at, word);
    return value;
}

SPECIALISED void flip(unsigned char *at, size_t word, uint64_t change)
{
    uint64_t value = load(at, word) ^ change;
    memcpy(at, low_end(&value, word), word);
}

SPECIALISED uint64_t low_first(uint64_t value)
{
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(value) : value;
}

/* Writes all eight bytes, of which the returned number count. */
SPECIALISED unsigned put_change(unsigned char *out, uint64_t change)
{
    const uint64_t bytes = low_first(change);
    memcpy(out, &bytes, sizeof bytes);
    return (unsigned)(63 - __builtin_clzll(change | 1)) / 8 + (change != 0);
}

SPECIALISED uint64_t get_change(const unsigned char *in, const unsigned char *end, unsigned length)
{
    uint64_t bytes = 0;
    if (end - in < (ptrdiff_t)sizeof bytes) {
        for (unsigned i = 0; i < length; i++)
            bytes |= (uint64_t)in[i] << 8 * i;
        return bytes;
    }
    memcpy(&bytes, in, sizeof bytes);
    /* In two steps, as a shift by 64 is undefined. */
    return low_first(bytes) & ~(UINT64_MAX << 4 * length << 4 * length);
}

static unsigned char *put_run(unsigned char *out, size_t pairs)
{
    if (pairs == 1) {
        *out++ = 0;
        return out;
    }
    *out++ = SKIP;
    for (; pairs >= MORE; pairs /= MORE)
        *out++ = (unsigned char)(pairs % MORE + MORE);
    *out++ = (unsigned char)pairs;
    return out;
}

static size_t get_run(const unsigned char **in)
{
    size_t pairs = 0;
    for (size_t weight = 1;; weight *= MORE) {
        const unsigned char digit = *(*in)++;
        pairs += digit % MORE * weight;
        if (digit < MORE)
            return pairs;
    }
}

SPECIALISED size_t encode(unsigned char *difference, const unsigned char *before,
                          const unsigned char *after, size_t bytes, size_t word)
{
    unsigned char *out = difference;
    size_t equal_pairs = 0;
    for (size_t at = 0; at < bytes && out < difference + bytes; at += 2 * word) {
        const size_t next = at + word;
        const uint64_t first = load(before + at, word) ^ load(after + at, word);
        const uint64_t second =
            next < bytes ? load(before + next, word) ^ load(after + next, word) : 0;
        if ((first | second) == 0) {
            equal_pairs++;
            continue;
        }
        if (equal_pairs > 0)
            out = put_run(out, equal_pairs);
        equal_pairs = 0;
        const unsigned first_length = put_change(out + 1, first);
        const unsigned second_length = put_change(out + 1 + first_length, second);
        *out = (unsigned char)(first_length | second_length << 4);
        out += 1 + first_length + second_length;
    }
    return (size_t)(out - difference);
}

SPECIALISED void apply(unsigned char *at, const unsigned char *in, const unsigned char *end,
                       size_t word)
{
    for (size_t offset = 0; in < end;) {
        const unsigned lengths = *in++;
        if (lengths == SKIP) {
            offset += get_run(&in) * 2 * word;
            continue;
        }
        const unsigned first_length = lengths % 16;
        const unsigned second_length = lengths / 16;
        flip(at + offset, word, get_change(in, end, first_length));
        /* The last pair may have no second word. */
        if (second_length > 0)
            flip(at + offset + word, word, get_change(in + first_length, end, second_length));
        in += first_length + second_length;
        offset += 2 * word;
    }
}

size_t px_difference_encode(unsigned char *difference, const void *before, const void *after,
                            size_t bytes, size_t elem_size)
{
    switch (word_size(elem_size)) {
    case 8:
        return encode(difference, before, after, bytes, 8);
    case 4:
        return encode(difference, before, after, bytes, 4);
    case 2:
        return encode(difference, before, after, bytes, 2);
    default:
        return encode(difference, before, after, bytes, 1);
    }
}

void px_difference_apply(void *array, size_t elem_size, const unsigned char *difference,
                         size_t difference_bytes)
{
    const unsigned char *end = difference + difference_bytes;
    switch (word_size(elem_size)) {
    case 8:
        apply(array, difference, end, 8);
        break;
    case 4:
        apply(array, difference, end, 4);
        break;
    case 2:
        apply(array, difference, end, 2);
        break;
    default:
        apply(array, difference, end, 1);
    }
}
