/* For ring_race.sh. Two threads use a ring as two ranks do, so that ThreadSanitizer can judge the
 * ordering, which x86 would get right by habit. */
#include "link/ring.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N_SLOTS = 8, N_MESSAGES = 100000, BYTES = 32 };

/* The positions pass 2^32 on the way. */
static const uint64_t first = (UINT64_C(1) << 32) - 1000;

static px_ring_end end_of(px_ring *ring)
{
    px_ring_end end = px_ring_end_of(ring, N_SLOTS);
    end.position = end.limit = first;
    end.acknowledged = (uint32_t)first;
    return end;
}

static void *write_messages(void *ring)
{
    px_ring_end writer = end_of(ring);
    for (uint64_t i = 0; i < N_MESSAGES; i++) {
        px_slot *slot;
        while (!(slot = px_ring_claim(&writer)))
            sched_yield();
        slot->envelope.key = i;
        for (int k = 0; k < BYTES; k++)
            slot->body[k] = (unsigned char)(i + k);
        px_ring_publish(&writer, slot);
    }
    return NULL;
}

static long count_mismatches(px_ring *ring)
{
    px_ring_end reader = end_of(ring);
    long mismatches = 0;
    for (uint64_t i = 0; i < N_MESSAGES; i++) {
        const px_slot *slot;
        while (!(slot = px_ring_peek(&reader)))
            sched_yield();
        mismatches += slot->envelope.key != i;
        for (int k = 0; k < BYTES; k++)
            mismatches += slot->body[k] != (unsigned char)(i + k);
        px_ring_consume(&reader);
    }
    return mismatches;
}

int main(void)
{
    px_ring *ring = aligned_alloc(PX_LINE_BYTES, px_ring_bytes(N_SLOTS));
    if (!ring)
        return EXIT_FAILURE;
    memset(ring, 0, px_ring_bytes(N_SLOTS));
    atomic_store(&ring->read, first);

    pthread_t writer;
    long mismatches = -1;
    if (pthread_create(&writer, NULL, write_messages, ring) == 0) {
        mismatches = count_mismatches(ring);
        pthread_join(writer, NULL);
    }
    free(ring);
    printf("%ld mismatches in %d messages\n", mismatches, N_MESSAGES);
    return mismatches != 0;
}
