/* The link inside a node. An envelope that finds its ring full waits with its sender. */
#include "link/links.h"

void px_rings_open(px_engine *engine, px_in_ring *in_rings, const int *joined)
{
    px_links *links = engine->links;
    const px_segment *segment = &links->segment;
    const px_nodes *nodes = &engine->nodes;
    links->in_rings = in_rings;
    for (int index = 0; index < px_node_size(nodes, nodes->mine); index++)
        if (index != nodes->my_index && joined[index])
            in_rings[links->n_in_rings++] =
                (px_in_ring){.ring = px_segment_ring(segment, index, nodes->my_index),
                             .rank = px_node_member(nodes, nodes->mine, index)};
}

void px_rings_defer(px_engine *engine, px_peer *peer, px_buffer *buffer)
{
    if (!peer->backlog)
        LL_PREPEND2(engine->links->backlogged, peer, next_backlogged);
    DL_APPEND(peer->backlog, buffer);
}

bool px_rings_clear_backlog(px_engine *engine)
{
    bool moved = false;
    for (px_peer **at = &engine->links->backlogged; *at;) {
        px_peer *peer = *at;
        px_buffer *buffer = NULL;
        while ((buffer = peer->backlog) &&
               px_ring_write(&peer->ring, &buffer->envelope, buffer->body, buffer->bytes)) {
            DL_DELETE(peer->backlog, buffer);
            px_link_sent(engine, buffer);
            moved = true;
        }
        if (peer->backlog)
            at = &peer->next_backlogged;
        else
            *at = peer->next_backlogged;
    }
    return moved;
}
