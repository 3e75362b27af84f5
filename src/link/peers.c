#include "link/links.h"

#include <stdlib.h>

static int compare_with_inlet(const void *rank, const void *inlet)
{
    return *(const int *)rank - ((const px_in_ring *)inlet)->rank;
}

/* A ring is used only if both ends have joined the segment, so each is the other's inlet. */
static bool shares_memory(const px_links *links, int rank)
{
    return links->n_inlets > 0 && bsearch(&rank, links->inlets, (size_t)links->n_inlets,
                                          sizeof(px_in_ring), compare_with_inlet);
}

PX_COLD static px_peer *meet(px_engine *engine, int rank)
{
    px_links *links = engine->links;
    px_peer *peer = px_engine_take(engine, sizeof *peer);
    if (!peer)
        return NULL;
    *peer = (px_peer){.rank = rank};
    if (shares_memory(links, rank))
        peer->ring = px_segment_ring(&links->segment, engine->nodes.my_index,
                                     px_node_index_of(&engine->nodes, rank));
    PX_ADD_RANK(links->peers, peer);
    if (peer->hh.tbl)
        return peer;
    px_engine_starved(engine, sizeof(UT_hash_table));
    return NULL;
}

px_peer *px_peer_look_up(px_engine *engine, int rank)
{
    px_peer *peer = NULL;
    PX_FIND_RANK(engine->links->peers, rank, peer);
    return engine->links->recent = peer ? peer : meet(engine, rank);
}

void px_peers_destroy(px_links *links)
{
    HASH_CLEAR(hh, links->peers);
    links->recent = NULL;
}
