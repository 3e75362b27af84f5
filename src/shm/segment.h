/* The file that a node's ranks share. It never has a name, so it is private to the user and gone
 * with the last process, however that ends. It starts with a control region, which has each rank's
 * doorbell and the rings to it. The ranks' arenas follow, and then their mailboxes.
 *
 * Only the control region is mapped at the start. An arena is mapped from its beginning as far as
 * this rank has use for it, so address space follows use. */
#ifndef PX_SHM_SEGMENT_H
#define PX_SHM_SEGMENT_H

#include "base/pool.h"
#include "shm/ring.h"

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

/* An arena is smaller than 2^PX_OFFSET_BITS bytes, and a node has at most 2^PX_OWNER_BITS. */
enum { PX_OFFSET_BITS = 42, PX_OWNER_BITS = 16 };

/* The first bytes of an arena, as this rank has mapped them. It stays mapped while it has holders:
 * the blocks and buffers that point into it, and the segment until a wider one takes its place. */
typedef struct px_arena_view {
    unsigned char *start;
    size_t bytes, holders;
    struct px_arena_view *prev, *next;
} px_arena_view;

typedef struct px_lasting_mapping {
    void *start;
    size_t offset, bytes;
    struct px_lasting_mapping *next;
} px_lasting_mapping;

typedef struct px_segment {
    int file;               /* -1 if there is none */
    unsigned char *mapping; /* of the control region; NULL without shared memory */
    px_arena_view **widest; /* by position on the node; NULL where there is none */
    px_arena_view *views;   /* all that are mapped */
    size_t n_ranks, n_slots;
    size_t rings_bytes, arena_bytes, mailboxes_bytes; /* of one rank, in whole pages */
    size_t viewed_bytes;                              /* of all views */
    px_lasting_mapping *lasting;
    size_t n_mailboxes, mailbox_looks; /* in this rank's area; see mailbox.c */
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

/* On every rank: maps the control region and reserves the rings to the rank at index. widest has
 * room for one view of each rank. */
bool px_segment_join(px_segment *segment, const px_address *address, int index,
                     px_arena_view **widest);

/* Where in the file the arena of the rank at owner starts. */
static inline size_t px_segment_arena_start(const px_segment *segment, size_t owner)
{
    return segment->n_ranks * segment->rings_bytes + owner * segment->arena_bytes;
}

static inline size_t px_segment_mailboxes_start(const px_segment *segment, size_t owner)
{
    return px_segment_arena_start(segment, segment->n_ranks) + owner * segment->mailboxes_bytes;
}

/* Maps these bytes once, until the segment is closed. NULL if address space is short. */
void *px_segment_map_for_good(px_segment *segment, px_pool *pool, size_t offset, size_t bytes);

px_arena_view *px_segment_widen(px_segment *segment, px_pool *pool, size_t owner, size_t bytes);

/* A view that covers the first bytes of owner's arena. NULL if address space is short. */
static inline px_arena_view *px_segment_view(px_segment *segment, px_pool *pool, size_t owner,
                                             size_t bytes)
{
    px_arena_view *view = segment->widest[owner];
    return PX_LIKELY(view && bytes <= view->bytes) ? view
                                                   : px_segment_widen(segment, pool, owner, bytes);
}

void px_segment_unmap_view(px_segment *segment, px_arena_view *view);

static inline void px_segment_release_view(px_segment *segment, px_arena_view *view)
{
    if (PX_UNLIKELY(--view->holders == 0))
        px_segment_unmap_view(segment, view);
}

/* Lets go of the segment's own holds, so that each view ends with its last block or buffer. */
void px_segment_release_views(px_segment *segment);

/* Copies bytes of the file that no view covers. */
bool px_segment_read(const px_segment *segment, size_t offset, void *to, size_t bytes);

/* Maps the page at offset for just one call of visit. */
bool px_segment_visit(const px_segment *segment, size_t offset,
                      void (*visit)(const px_segment *segment, void *address));

/* Backs these bytes with pages, unless that would leave MPI too little of the file system. */
bool px_segment_reserve(int file, size_t start, size_t end);

/* Gives the pages of these bytes back to the system. */
void px_segment_unreserve(int file, size_t start, size_t end);

void px_segment_close(px_segment *segment);

/* The word in which other ranks ask the rank at index to look at their rings. */
static inline _Atomic uint64_t *px_segment_doorbell(const px_segment *segment, int index)
{
    return (_Atomic uint64_t *)(void *)(segment->mapping + (size_t)index * segment->rings_bytes);
}

/* from and to are positions on the node. */
static inline px_ring_end px_segment_ring(const px_segment *segment, int from, int to)
{
    void *ring = segment->mapping + (size_t)to * segment->rings_bytes + PX_LINE_BYTES +
                 (size_t)(from < to ? from : from - 1) * px_ring_bytes(segment->n_slots);
    return px_ring_end_of(ring, segment->n_slots);
}

#endif
