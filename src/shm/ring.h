/* A queue of envelopes from one process to another, in memory that both map.
 *
 * Why it is correct: the writer fills slot n and then stores n + 1 in its sequence, with release;
 * the reader touches the slot only after loading that value, with acquire. The reader then stores
 * how many slots it has read, with release, and the writer loads that, with acquire, before it
 * reuses one. That count also rides in each slot of the ring in the other direction, which orders
 * it as well, and spares the writer a cache miss. Each word has one writer, and 64-bit counts do
 * not wrap. Zeroed memory is an empty ring. */
#ifndef PX_SHM_RING_H
#define PX_SHM_RING_H

#include "base/envelope.h"
#include "base/inline.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* What is written apart lies two cache lines apart, since processors fetch them in pairs. */
enum { PX_CACHE_LINE_BYTES = 64, PX_LINE_BYTES = 2 * PX_CACHE_LINE_BYTES };
enum { PX_SLOT_BODY_BYTES = 216 };

/* The sequence, the envelope and 24 bytes of body share one cache line. */
typedef struct px_slot {
    alignas(PX_LINE_BYTES) _Atomic uint64_t sequence;
    px_envelope envelope;
    unsigned char body[PX_SLOT_BODY_BYTES];
} px_slot;

typedef struct px_ring {
    alignas(PX_LINE_BYTES) _Atomic uint64_t read;
    px_slot slots[];
} px_ring;

/* One side's private view. */
typedef struct px_ring_end {
    px_ring *ring;
    px_slot *slot; /* the one at position */
    px_slot *last;
    uint64_t position;
    uint64_t limit;        /* for the writer: up to where slots are known to be free */
    uint32_t acknowledged; /* for the writer: the reader's position, as last heard */
    uint32_t n_slots;
} px_ring_end;

static inline size_t px_ring_bytes(size_t n_slots)
{
    return sizeof(px_ring) + n_slots * sizeof(px_slot);
}

/* Either end of a ring that is still empty. */
static inline px_ring_end px_ring_end_of(px_ring *ring, size_t n_slots)
{
    return (px_ring_end){.ring = ring,
                         .slot = ring->slots,
                         .last = ring->slots + n_slots - 1,
                         .n_slots = (uint32_t)n_slots};
}

PX_INLINE px_slot *px_ring_step(px_ring_end *end, px_slot *slot)
{
    return end->slot = slot == end->last ? end->ring->slots : slot + 1;
}

/* memcpy, without the call for the few words that most bodies are. */
PX_INLINE void px_copy_short(unsigned char *to, const void *from, size_t bytes)
{
    const size_t word = sizeof(uint64_t);
    if (PX_LIKELY(bytes >= word && bytes <= 2 * word)) {
        memcpy(to, from, word);
        memcpy(to + bytes - word, (const unsigned char *)from + bytes - word, word);
    } else if (bytes > 0) {
        memcpy(to, from, bytes);
    }
}

/* Asks for a line that is about to be written, so that the wait for it overlaps other work. */
static inline void px_prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    /* Compilers emit it only for a named processor, though every x86-64 accepts it. */
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

PX_INLINE bool px_ring_has_known_room(const px_ring_end *writer)
{
    return writer->position != writer->limit;
}

/* The slot to fill next, or NULL if the ring is full. */
static inline px_slot *px_ring_claim(px_ring_end *writer)
{
    if (!px_ring_has_known_room(writer)) {
        if ((uint32_t)writer->position - writer->acknowledged >= writer->n_slots)
            writer->acknowledged =
                (uint32_t)atomic_load_explicit(&writer->ring->read, memory_order_acquire);
        const uint32_t unread = (uint32_t)writer->position - writer->acknowledged;
        writer->limit = writer->position - unread + writer->n_slots;
    }
    return px_ring_has_known_room(writer) ? writer->slot : NULL;
}

PX_INLINE void px_ring_publish(px_ring_end *writer, px_slot *slot)
{
    atomic_store_explicit(&slot->sequence, ++writer->position, memory_order_release);
    px_prefetch_to_write(px_ring_step(writer, slot));
}

/* The oldest slot not yet consumed, or NULL. */
PX_INLINE const px_slot *px_ring_peek(const px_ring_end *reader)
{
    px_slot *slot = reader->slot;
    const uint64_t sequence = atomic_load_explicit(&slot->sequence, memory_order_acquire);
    return sequence == reader->position + 1 ? slot : NULL;
}

PX_INLINE void px_ring_consume(px_ring_end *reader)
{
    atomic_store_explicit(&reader->ring->read, ++reader->position, memory_order_release);
    px_ring_step(reader, reader->slot);
}

#endif
