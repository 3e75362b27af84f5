/* A message's bytes, wherever they lie: in this rank's pool, in its shared memory, or in that of
 * the sender. Buffers are made to be packed and sent, or are received and read in place. */
#ifndef PX_LINK_BUFFER_H
#define PX_LINK_BUFFER_H

#include "base/envelope.h"
#include "progress/engine.h"
#include "shm/arena.h"

#include <stdatomic.h>

typedef struct px_buffer {
    unsigned char *data; /* aligned as by malloc; read-only once sent or received */
    size_t bytes;
    int rank; /* the source, once received */
    unsigned holders;
    struct px_buffer *next; /* for the one list that it is in */

    /* The rest is private to link/ and message/. */
    struct px_buffer *prev, *next_of_peer, *prev_of_peer;
    struct px_block *block;    /* that it holds in this rank's arena */
    px_block_header *borrowed; /* the block that it has on loan */
    px_arena_view *view;       /* in which that lies */
    struct px_buffer *whole;   /* of which this is a slice */
    struct px_link *link;      /* on which it travels, or came unexpected */
    union {
        pexch_request *request; /* that waits until it is sent, or NULL */
        uint64_t probe_number;  /* its place among the messages that were probed for; else 0 */
    };
    unsigned size_class; /* of either block, while no other rank has it; else 0 */
    bool synchronous;

    /* Adjacent, so that MPI moves both as one message without a copy. */
    alignas(max_align_t) px_envelope envelope;
    unsigned char body[];
} px_buffer;

/* The room that any buffer from the pool has. */
enum { PX_SMALLEST_BUFFER = 256 - sizeof(px_buffer) };

bool px_reads_my_memory(px_engine *engine, int rank);

/* A buffer to fill for rank: in shared memory if rank can read it there and it fits, so that
 * sending copies nothing. Any rank may be sent any buffer. NULL if memory has run out, which the
 * caller reports (px_fail with PEXCH_ERR_MEMORY, or px_engine_starved if it cannot go on). */
px_buffer *px_buffer_new(px_engine *engine, int rank, size_t bytes);

/* The same, but always in this rank's pool. */
PX_INLINE px_buffer *px_buffer_new_private(px_engine *engine, size_t bytes)
{
    px_buffer *buffer =
        bytes <= PTRDIFF_MAX ? px_pool_take(&engine->pool, sizeof *buffer + bytes) : NULL;
    if (buffer) {
        buffer->data = buffer->body;
        buffer->bytes = bytes;
        buffer->rank = engine->rank;
        buffer->holders = 1;
        buffer->next = buffer->whole = NULL;
        buffer->block = NULL;
        buffer->borrowed = NULL;
    }
    return buffer;
}

/* The same for one that is mostly short: a constant size spares the search for its class. */
PX_INLINE px_buffer *px_buffer_new_short(px_engine *engine, size_t bytes)
{
    px_buffer *buffer = bytes <= PX_SMALLEST_BUFFER
                            ? px_buffer_new_private(engine, PX_SMALLEST_BUFFER)
                            : px_buffer_new_private(engine, bytes);
    if (buffer)
        buffer->bytes = bytes;
    return buffer;
}

/* The same, for one without which this rank cannot take part. If NULL, the context is broken. */
PX_INLINE px_buffer *px_buffer_new_vital(px_engine *engine, size_t bytes)
{
    px_buffer *buffer = px_buffer_new_private(engine, bytes);
    if (!buffer)
        px_engine_starved(engine, bytes);
    return buffer;
}

/* A part of another buffer, which it keeps alive. whole may be NULL where data is. If NULL, the
 * context is broken. */
px_buffer *px_buffer_slice(px_engine *engine, px_buffer *whole, int rank, const void *data,
                           size_t bytes);

/* How far bytes may grow. */
size_t px_buffer_capacity(const px_buffer *buffer);

/* Adds a holder, as for sending one buffer to several ranks, or sending and keeping it. */
static inline px_buffer *px_buffer_retain(px_buffer *buffer)
{
    buffer->holders++;
    return buffer;
}

/* Ends a buffer that lies in shared memory and has no holder left. */
void px_shared_release(px_engine *engine, px_buffer *buffer);

/* Drops a holder. Accepts NULL. */
PX_INLINE void px_buffer_release(px_engine *engine, px_buffer *buffer)
{
    while (buffer && --buffer->holders == 0) {
        px_buffer *whole = buffer->whole;
        if (buffer->block || buffer->borrowed)
            px_shared_release(engine, buffer);
        else
            px_pool_give(buffer);
        buffer = whole;
    }
}

/* The length of a list that is linked by next. */
static inline size_t px_buffer_count(const px_buffer *list)
{
    size_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

/* Releases a list that is linked by next, and empties it. */
static inline void px_buffer_release_list(px_engine *engine, px_buffer **list)
{
    while (*list) {
        px_buffer *buffer = *list;
        *list = buffer->next;
        px_buffer_release(engine, buffer);
    }
}

#endif
