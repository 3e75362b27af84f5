/* An island is a set of ranks that read each other's buffers in place: a node, or with shared
 * memory switched off, a single rank. */
#ifndef PX_COLLECTIVE_ISLAND_H
#define PX_COLLECTIVE_ISLAND_H

#include "collective/collective.h"

static inline bool px_islands_are_ranks(const px_engine *engine)
{
    return engine->settings.shm == PX_SHM_OFF;
}

static inline int px_island_count(const px_engine *engine)
{
    return px_islands_are_ranks(engine) ? engine->size : engine->nodes.count;
}

static inline int px_island_of(const px_engine *engine, int rank)
{
    return px_islands_are_ranks(engine) ? rank : engine->nodes.node_of[rank];
}

static inline int px_island_size(const px_engine *engine, int island)
{
    return px_islands_are_ranks(engine) ? 1 : px_node_size(&engine->nodes, island);
}

static inline int px_island_member(const px_engine *engine, int island, int index)
{
    return px_islands_are_ranks(engine) ? island : px_node_member(&engine->nodes, island, index);
}

/* A buffer for this rank's island to read. If NULL, the request has failed. */
px_buffer *px_island_buffer(pexch_request *request, size_t bytes);

/* Sends the buffer to the island's other ranks, having filled it from source unless that is NULL.
 */
void px_island_share(pexch_request *request, px_buffer *buffer, const void *source);

#endif
