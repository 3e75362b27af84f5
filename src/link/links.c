/* The table of links. */
#include "link/links.h"

#include <limits.h>

void px_links_init(px_links *links, size_t link_bytes, px_arrival *arrive)
{
    links->link_bytes = link_bytes;
    links->arrive = arrive;
    links->segment.file = -1;
    links->nobody.rank = INT_MIN;
    for (size_t i = 0; i < PX_CACHED_LINKS; i++)
        links->cache[i] = &links->nobody;
}

void px_links_destroy(px_links *links)
{
    HASH_CLEAR(hh, links->table);
}

/* A ring is used only if both ends have joined the segment. */
static void attach_rings(px_engine *engine, px_link *link)
{
    px_links *links = engine->links;
    const int index = links->n_in_rings > 0 ? px_node_index_of(&engine->nodes, link->rank) : -1;
    if (index < 0 || !links->in_rings[index].ring)
        return;
    link->out = px_segment_ring(&links->segment, engine->nodes.my_index, index);
    link->in = px_segment_ring(&links->segment, index, engine->nodes.my_index);
    links->in_rings[index].link = link;
}

PX_COLD static px_link *make_link(px_engine *engine, int rank)
{
    px_links *links = engine->links;
    px_link *link = px_engine_take(engine, links->link_bytes);
    if (!link)
        return NULL;
    memset(link, 0, links->link_bytes);
    link->rank = rank;
    PX_ADD_RANK(links->table, link);
    if (!link->hh.tbl) {
        px_engine_starved(engine, sizeof(UT_hash_table));
        return NULL;
    }
    attach_rings(engine, link);
    return link;
}

px_link *px_link_look_up(px_engine *engine, int rank)
{
    px_link *link = NULL;
    PX_FIND_RANK(engine->links->table, rank, link);
    if (!link)
        link = make_link(engine, rank);
    if (link)
        engine->links->cache[(unsigned)rank % PX_CACHED_LINKS] = link;
    return link;
}
