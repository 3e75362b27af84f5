/* Small pieces of shared memory that two ranks hold for as long as a plan lives. Each rank has an
 * area of them, which is mapped a shelf at a time, so that they pin no view of an arena.
 *
 * Why it is correct: only an area's owner hands out its mailboxes. It keeps its hold until the
 * other rank has taken one, or never will. It reuses a mailbox after loading, with acquire, a count
 * of 0, to which both have brought it with release. */
#ifndef PX_SHM_MAILBOX_H
#define PX_SHM_MAILBOX_H

#include "shm/segment.h"

enum { PX_MAILBOX_SLOT_BYTES = 1024 };

typedef struct px_mailbox {
    alignas(PX_LINE_BYTES) unsigned char slots[2][PX_MAILBOX_SLOT_BYTES];
    _Atomic unsigned holders;
} px_mailbox;

/* A zeroed mailbox in this rank's area, and its number there. NULL if there is no room. index is
 * this rank's position on the node. */
px_mailbox *px_mailbox_take(px_segment *segment, px_pool *pool, int index, size_t *number);

/* Takes a hold on the mailbox of the rank at owner. NULL if address space is short. */
px_mailbox *px_mailbox_join(px_segment *segment, px_pool *pool, int owner, size_t number);

static inline void px_mailbox_release(px_mailbox *mailbox)
{
    atomic_fetch_sub_explicit(&mailbox->holders, 1, memory_order_release);
}

#endif
