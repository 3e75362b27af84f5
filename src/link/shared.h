/* Buffers in shared memory.
 *
 * Writing lines that another core has read is several times slower than writing those that one has
 * just read oneself. So a rank that alone has a block on loan may keep it when it has read it, and
 * send its own next message in it.
 *
 * Why it is correct: a loan is a token, which travels with an envelope and is returned once. A
 * block is written only by a rank that has its only token. A rank that lends on while it keeps its
 * own token takes one from the block's returns, which cannot meanwhile reach the owner's count. */
#ifndef PX_LINK_SHARED_H
#define PX_LINK_SHARED_H

#include "link/buffer.h"

/* Larger blocks are in no core's cache anyway. */
enum { PX_LARGEST_SPARE_CLASS = 24 };

/* Blocks on loan that have been read, by size class. */
typedef struct px_spares {
    px_buffer *kept[PX_LARGEST_SPARE_CLASS + 1];
    /* How many more may be kept: a rank keeps no more than it has lately had use for. */
    unsigned char wanted[PX_LARGEST_SPARE_CLASS + 1];
    size_t bytes;
} px_spares;

static inline bool px_is_shared(const px_buffer *buffer)
{
    const px_buffer *whole = buffer->whole ? buffer->whole : buffer;
    return whole->block || whole->borrowed;
}

/* A buffer to fill, or NULL if there is no room. */
px_buffer *px_shared_new(px_engine *engine, size_t bytes);

/* The same in this rank's own arena, whose pages stay as they are while the buffer is held. */
px_buffer *px_shared_new_own(px_engine *engine, size_t bytes);

/* Makes a loan for one receiver of data, which lies in the buffer. If the caller has the only hold
 * on the buffer, it may do nothing more with it than release it. */
px_location px_shared_lend(px_engine *engine, px_buffer *buffer, const void *data);

/* For a rank that only sends, and so has no block to reuse: prefetches its next block of that
 * size, while it would otherwise wait. */
void px_shared_prepare(px_engine *engine, size_t bytes);

/* Points a received buffer, whose body is a location, at its data. If there is no memory for
 * that, the context is broken and the envelope says 0 bytes. */
void px_shared_open(px_engine *engine, px_buffer *buffer);

/* Gives back the shared memory and the address space that no buffer needs. */
void px_shared_trim(px_engine *engine);

#endif
