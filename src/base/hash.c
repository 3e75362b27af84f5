#include "base/hash.h"

#include <string.h>

uint64_t px_hash_bytes(const void *data, size_t bytes)
{
    const unsigned char *at = data;
    uint64_t hash = bytes;
    uint64_t word = 0;
    for (; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = px_hash_add(hash, word);
    }
    for (word = 0; bytes > 0; bytes--)
        word = word << 8 | *at++;
    return px_hash_add(hash, word);
}
