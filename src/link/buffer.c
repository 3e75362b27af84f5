#include "link/buffer.h"

#include "link/links.h"

bool px_reads_my_memory(px_engine *engine, int rank)
{
    if (engine->links->n_in_rings == 0 || rank < 0 || rank >= engine->size)
        return false;
    const px_link *link = px_link_to(engine, rank);
    return link && px_has_ring(link);
}

px_buffer *px_buffer_new(px_engine *engine, int rank, size_t bytes)
{
    /* What fits a ring's slot is quicker there, even though it is copied. */
    px_buffer *shared = bytes > PX_SLOT_BODY_BYTES && px_reads_my_memory(engine, rank)
                            ? px_shared_new(engine, bytes)
                            : NULL;
    return shared ? shared : px_buffer_new_private(engine, bytes);
}

px_buffer *px_buffer_slice(px_engine *engine, px_buffer *whole, int rank, const void *data,
                           size_t bytes)
{
    px_buffer *slice = px_buffer_new_vital(engine, 0);
    if (!slice)
        return NULL;
    slice->data = (unsigned char *)data;
    slice->bytes = bytes;
    slice->rank = rank;
    if (whole)
        slice->whole = px_buffer_retain(whole->whole ? whole->whole : whole);
    return slice;
}

size_t px_buffer_capacity(const px_buffer *buffer)
{
    if (buffer->block || buffer->borrowed)
        return buffer->size_class ? (size_t)1 << buffer->size_class : buffer->bytes;
    return buffer->data == buffer->body ? px_pool_capacity(buffer) - sizeof *buffer : buffer->bytes;
}
