/* A run's dealings with a neighbour through their mailbox. Each writes its notice into one slot,
 * and reads the other. They swap slots from run to run, as a rank writes fastest what it has just
 * read.
 *
 * Why it is correct: a writer stores the run's number in the slot last, with release, and its
 * reader loads that first, with acquire. Once the delivery is no longer PX_UNDECIDED, the writer
 * has done with the slot, or will have with its last piece. So the reader may fill it in its next
 * run.
 *
 * A mailbox is never full, so nobody waits for a reader, unless both have said that they block. */
#ifndef PX_SCHEDULE_SHM_ROUTE_H
#define PX_SCHEDULE_SHM_ROUTE_H

#include "schedule/notice.h"

typedef enum px_delivery {
    PX_UNDECIDED, /* the writer blocks, and has yet to pack, or to hear whether the reader blocks */
    PX_IN_SLOT,   /* or nowhere, if it is unwanted */
    PX_IN_BLOCK,
    PX_IN_PIECES,
    PX_OVER_MPI,
    PX_DELIVERY_LIMIT = 8
} px_delivery;

enum { PX_MAIL_BODY_BYTES = 768 };

typedef struct px_mail {
    px_notice notice;
    alignas(max_align_t) unsigned char body[PX_MAIL_BODY_BYTES];
    char text[PX_NOTICE_TEXT_BYTES];
} px_mail;

_Static_assert(sizeof(px_mail) <= PX_MAILBOX_SLOT_BYTES, "it fits a slot");

PX_INLINE px_mail *px_mail_of(const px_run *run, const px_neighbor *neighbor,
                              px_direction direction)
{
    const unsigned slot =
        neighbor->n_runs + direction + (neighbor->rank < run->request.engine->rank);
    return (px_mail *)(void *)neighbor->mailbox->slots[slot % 2];
}

PX_INLINE void px_mail_publish(px_mail *mail, const px_neighbor *neighbor, px_delivery delivery)
{
    atomic_store_explicit(&mail->notice.stamp, neighbor->n_runs * PX_DELIVERY_LIMIT + delivery,
                          memory_order_release);
}

/* The delivery; PX_DELIVERY_LIMIT or more if the slot has nothing of this run. */
PX_INLINE unsigned px_mail_peek(px_mail *mail, const px_neighbor *neighbor)
{
    return atomic_load_explicit(&mail->notice.stamp, memory_order_acquire) -
           neighbor->n_runs * PX_DELIVERY_LIMIT;
}

/* For a blocking run: sends the notice ahead, before the message is packed. */
void px_shm_route_foretell(px_run *run, px_neighbor *neighbor);

/* These three follow the steps of the MPI route, for any message. */
void px_shm_route_open(px_run *run, px_neighbor *neighbor);
void px_shm_route_start(px_run *run, px_neighbor *neighbor);
bool px_shm_route_advance(px_run *run, px_neighbor *neighbor, px_effort effort);

#endif
