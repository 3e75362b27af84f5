/* Hashes that catch mistakes; they resist no adversary. */
#ifndef PX_BASE_HASH_H
#define PX_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* 2^64 over the golden ratio. */
#define PX_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t px_hash_add(uint64_t hash, uint64_t value)
{
    hash = (hash + value + 1) * PX_HASH_FACTOR;
    return hash ^ (hash >> 32);
}

uint64_t px_hash_bytes(const void *data, size_t bytes);

#endif
