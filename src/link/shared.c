#include "link/shared.h"

#include "link/links.h"

/* The owner of a kept block cannot use it, so a rank keeps only a small part of an arena's size. */
enum { MOST_WANTED = 64, ARENA_PER_SPARES = 8 };

/* Past this many bytes, the hardware's prefetcher takes over. */
enum { MOST_PREFETCHED = 2048, MOST_PREPARED = 8192 };

static px_buffer *take_spare(px_spares *spares, unsigned size_class)
{
    if (size_class > PX_LARGEST_SPARE_CLASS)
        return NULL;
    if (spares->wanted[size_class] < MOST_WANTED)
        spares->wanted[size_class]++;
    px_buffer *spare = spares->kept[size_class];
    if (spare) {
        spares->kept[size_class] = spare->next;
        spares->bytes -= (size_t)1 << size_class;
        spare->data = px_block_data(spare->borrowed);
        spare->holders = 1;
        spare->next = NULL;
    }
    return spare;
}

px_buffer *px_shared_new_own(px_engine *engine, size_t bytes)
{
    px_block *block = px_arena_take(&engine->links->arena, bytes);
    if (!block)
        return NULL;
    px_buffer *buffer = px_buffer_new_private(engine, 0);
    block->held = buffer != NULL;
    if (buffer) {
        buffer->block = block;
        buffer->size_class = block->size_class;
        buffer->data = px_block_data(block->header);
    }
    return buffer;
}

px_buffer *px_shared_new(px_engine *engine, size_t bytes)
{
    px_buffer *buffer = take_spare(&engine->links->spares, px_size_class(bytes));
    if (!buffer)
        buffer = px_shared_new_own(engine, bytes);
    if (buffer) {
        buffer->bytes = bytes;
        buffer->rank = engine->rank;
    }
    return buffer;
}

px_location px_shared_lend(px_engine *engine, px_buffer *buffer, const void *data)
{
    px_buffer *whole = buffer->whole ? buffer->whole : buffer;
    const bool is_last_use = buffer->holders == 1 && whole->holders == 1;
    px_block_header *header = whole->block ? whole->block->header : whole->borrowed;
    const px_location location = {whole->block ? whole->block->id : header->id,
                                  (uint64_t)((const unsigned char *)data - px_block_data(header)),
                                  is_last_use ? whole->size_class : 0};
    whole->size_class = 0;
    if (whole->block) {
        whole->block->loans++;
    } else if (is_last_use) {
        whole->borrowed = NULL;
        px_segment_release_view(&engine->links->segment, whole->view);
    } else {
        atomic_fetch_sub_explicit(&header->returns, 1, memory_order_relaxed);
    }
    /* The envelope may go over MPI, which does not order the stores to the block. */
    atomic_thread_fence(memory_order_release);
    return location;
}

void px_shared_prepare(px_engine *engine, size_t bytes)
{
    const unsigned size_class = px_size_class(bytes);
    if (bytes > MOST_PREPARED || engine->links->spares.wanted[size_class] < MOST_WANTED)
        return;
    const px_block *next = px_arena_foresee(&engine->links->arena, size_class);
    for (size_t at = 0; next && at < bytes; at += PX_CACHE_LINE_BYTES)
        px_prefetch_to_write(px_block_data(next->header) + at);
}

static void return_loan(const px_segment *segment, void *header)
{
    px_block_return(segment, header);
}

/* Without address space for the lender's arena, the buffer becomes a slice of a private copy. */
PX_COLD static void copy_out(px_engine *engine, px_buffer *buffer, px_location location)
{
    const px_segment *segment = &engine->links->segment;
    const size_t bytes = buffer->envelope.bytes;
    const size_t block = px_segment_arena_start(segment, px_block_owner(location.block)) +
                         px_block_offset(location.block);
    px_buffer *copy = buffer->whole = px_buffer_new_private(engine, bytes);
    if (copy && px_segment_read(segment, block + location.data, copy->data, bytes) &&
        px_segment_visit(segment, block - PX_LINE_BYTES, return_loan)) {
        buffer->data = copy->data;
        return;
    }
    buffer->envelope.bytes = 0;
    px_engine_break(engine, PEXCH_ERR_MEMORY,
                    "out of memory or address space (see ulimit -v) for a message of %zu bytes",
                    bytes);
}

void px_shared_open(px_engine *engine, px_buffer *buffer)
{
    px_segment *segment = &engine->links->segment;
    px_location location;
    memcpy(&location, buffer->body, sizeof location);
    atomic_thread_fence(memory_order_acquire);
    buffer->view = px_segment_view(segment, &engine->pool, px_block_owner(location.block),
                                   px_block_end(location.block));
    if (!buffer->view) {
        copy_out(engine, buffer, location);
        return;
    }
    buffer->view->holders++;
    unsigned char *block = buffer->view->start + px_block_offset(location.block);
    buffer->data = block + location.data;
    buffer->borrowed = (px_block_header *)(void *)(block - PX_LINE_BYTES);
    buffer->size_class = (unsigned)location.size_class;
    /* Prefetch the first lines, so that they arrive while the request is being completed. */
    const size_t bytes = buffer->envelope.bytes;
    for (size_t at = 0; at < bytes && at < MOST_PREFETCHED; at += PX_CACHE_LINE_BYTES)
        __builtin_prefetch(buffer->data + at);
    px_prefetch_to_write(buffer->borrowed);
}

static void give_back(px_engine *engine, px_buffer *buffer)
{
    px_segment *segment = &engine->links->segment;
    if (buffer->block) {
        buffer->block->held = false;
    } else {
        px_block_return(segment, buffer->borrowed);
        px_segment_release_view(segment, buffer->view);
    }
    px_pool_give(buffer);
}

PX_COLD static void give_spares_back(px_engine *engine)
{
    px_spares *spares = &engine->links->spares;
    for (unsigned size_class = 0; size_class <= PX_LARGEST_SPARE_CLASS; size_class++) {
        for (px_buffer *spare = NULL; (spare = spares->kept[size_class]);) {
            spares->kept[size_class] = spare->next;
            give_back(engine, spare);
        }
    }
    *spares = (px_spares){0};
}

void px_shared_trim(px_engine *engine)
{
    px_links *links = engine->links;
    if (links->n_in_rings == 0)
        return;
    give_spares_back(engine);
    px_arena_trim(&links->arena);
    px_segment_release_views(&links->segment);
}

void px_shared_release(px_engine *engine, px_buffer *buffer)
{
    /* MPI may still be reading or writing it, so no other rank must get it. */
    if (px_engine_broken(engine))
        return;
    px_spares *spares = &engine->links->spares;
    const unsigned size_class = buffer->size_class;
    if (buffer->block || size_class > PX_LARGEST_SPARE_CLASS || spares->wanted[size_class] == 0) {
        give_back(engine, buffer);
        return;
    }
    spares->wanted[size_class]--;
    buffer->next = spares->kept[size_class];
    spares->kept[size_class] = buffer;
    spares->bytes += (size_t)1 << size_class;
    /* Starting afresh also sheds the sizes that are no longer in use. */
    if (spares->bytes > engine->links->segment.arena_bytes / ARENA_PER_SPARES)
        give_spares_back(engine);
}
