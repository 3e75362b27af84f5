#include "link/links.h"

#include <stdlib.h>

static int compare_with_in_ring(const void *rank, const void *in_ring)
{
    return *(const int *)rank - ((const px_in_ring *)in_ring)->rank;
}

/* A ring is used only if both ends have joined the segment, so each is the other's in_ring. */
static bool shares_memory(const px_links *links, int rank)
{
    return links->n_in_rings > 0 && bsearch(&rank, links->in_rings, (size_t)links->n_in_rings,
                                            sizeof(px_in_ring), compare_with_in_ring);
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
