/* The file that a node's ranks share. It never has a name, so it is private to the user and gone
 * with the last process, however that ends. Each rank's part holds its doorbell, the rings to it,
 * and then its arena. */
#ifndef PX_LINK_SEGMENT_H
#define PX_LINK_SEGMENT_H

#include "link/ring.h"

#include <stdbool.h>

/* Why a rank has no shared memory although the settings ask for it. */
typedef enum px_obstacle {
    PX_NO_OBSTACLE,
    PX_FILE_LIMIT,
    PX_NO_FILE,
    PX_FILE_HIDDEN,
    PX_NO_ROOM,
    PX_NO_MAPPING
} px_obstacle;

const char *px_obstacle_text(px_obstacle obstacle);

typedef struct px_segment {
    int file;               /* -1 if there is none */
    unsigned char *mapping; /* NULL without shared memory */
    size_t bytes, part_bytes, rings_bytes, n_slots;
    px_obstacle obstacle;
} px_segment;

/* How the other ranks of the node find the leader's file. */
typedef struct px_address {
    int64_t process, file;
    uint64_t device, inode;
} px_address;

/* Returns whether the budget, in bytes per rank, is enough. */
bool px_segment_lay_out(px_segment *segment, int n_ranks, size_t budget);

/* On the leader. The address has a file of -1 if none could be made. */
px_address px_segment_create(px_segment *segment);

/* On every rank: maps the file and reserves the rings to the rank at index. */
bool px_segment_join(px_segment *segment, const px_address *address, int index);

/* Backs these bytes with pages, unless that would leave MPI too little of the file system. */
bool px_segment_reserve(int file, size_t start, size_t end);

void px_segment_close(px_segment *segment);

/* The word in which other ranks ask the rank at index to look at their rings. */
static inline _Atomic uint64_t *px_segment_doorbell(const px_segment *segment, int index)
{
    return (_Atomic uint64_t *)(void *)(segment->mapping + (size_t)index * segment->part_bytes);
}

/* from and to are positions on the node. */
static inline px_ring_end px_segment_ring(const px_segment *segment, int from, int to)
{
    void *ring = segment->mapping + (size_t)to * segment->part_bytes + PX_LINE_BYTES +
                 (size_t)(from < to ? from : from - 1) * px_ring_bytes(segment->n_slots);
    return (px_ring_end){.ring = ring, .n_slots = segment->n_slots};
}

#endif
