/* For ring_race.sh. Two threads use a pair of rings as two ranks do, so that ThreadSanitizer can
 * judge the ordering, which x86 would get right by habit. */
#include "link/links.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N_SLOTS = 8, N_MESSAGES = 6000, BYTES = 32 };

/* Each burst gets one reply. While bursts are shorter than the ring, a writer learns of free slots
 * only from the reverse ring; with the longest, only from the reader's count. */
static const int bursts[] = {1, N_SLOTS - 3, N_SLOTS + 4, N_MESSAGES};

/* The positions pass 2^32 on the way. */
static const uint64_t first = (UINT64_C(1) << 32) - 1000;

typedef struct side {
    px_link link;
    int burst;
    long mismatches;
} side;

static px_ring *new_ring(void)
{
    px_ring *ring = aligned_alloc(PX_LINE_BYTES, px_ring_bytes(N_SLOTS));
    if (!ring)
        abort();
    memset(ring, 0, px_ring_bytes(N_SLOTS));
    atomic_store(&ring->read, first);
    return ring;
}

static px_ring_end end_of(px_ring *ring)
{
    px_ring_end end = px_ring_end_of(ring, N_SLOTS);
    end.position = end.limit = first;
    end.acknowledged = (uint32_t)first;
    return end;
}

static void write_message(side *self, uint64_t number)
{
    px_slot *slot;
    while (!(slot = px_ring_claim(&self->link.out)))
        sched_yield();
    slot->envelope.key = number;
    for (int k = 0; k < BYTES; k++)
        slot->body[k] = (unsigned char)(number + k);
    px_link_publish(&self->link, slot);
}

static void read_message(side *self, uint64_t number)
{
    const px_slot *slot;
    while (!(slot = px_ring_peek(&self->link.in)))
        sched_yield();
    self->mismatches += slot->envelope.key != number;
    for (int k = 0; k < BYTES; k++)
        self->mismatches += slot->body[k] != (unsigned char)(number + k);
    px_link_consume(&self->link, slot);
}

static void *write_bursts(void *writer)
{
    side *self = writer;
    for (uint64_t number = 1; number <= N_MESSAGES; number++) {
        write_message(self, number);
        if (number % self->burst == 0) {
            read_message(self, number);
            self->mismatches += self->link.out.acknowledged != (uint32_t)(first + number);
        }
    }
    return NULL;
}

static void answer_bursts(side *self)
{
    for (uint64_t number = 1; number <= N_MESSAGES; number++) {
        read_message(self, number);
        if (number % self->burst == 0)
            write_message(self, number);
    }
}

static long count_mismatches(int burst)
{
    px_ring *forward = new_ring(), *reverse = new_ring();
    side writer = {.link = {.out = end_of(forward), .in = end_of(reverse)}, .burst = burst};
    side reader = {.link = {.out = end_of(reverse), .in = end_of(forward)}, .burst = burst};
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_bursts, &writer) != 0)
        abort();
    answer_bursts(&reader);
    pthread_join(thread, NULL);
    free(forward);
    free(reverse);
    return writer.mismatches + reader.mismatches;
}

int main(void)
{
    for (size_t i = 0; i < sizeof bursts / sizeof *bursts; i++) {
        const long mismatches = count_mismatches(bursts[i]);
        printf("%ld mismatches in %d messages, in bursts of %d\n", mismatches, N_MESSAGES,
               bursts[i]);
        if (mismatches != 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
