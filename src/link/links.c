/* The table of links, and the choice between ring, backlog and MPI for an envelope. */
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

static bool must_queue(const px_links *links, const px_path *path)
{
    return !(path->flags & PX_AT_ONCE) && (path->link->backlog || links->holds_back);
}

void px_link_post(px_engine *engine, const px_path *path, const px_envelope *envelope,
                  const void *body, size_t body_bytes)
{
    if (px_leads_through_ring(path) && !must_queue(engine->links, path) &&
        px_link_write(engine, path->link, path->flags & PX_SYNCHRONOUS, envelope, body, body_bytes))
        return;
    px_buffer *buffer = px_link_wrap(engine, envelope, body, body_bytes);
    if (buffer)
        px_link_post_buffer(engine, path, buffer);
}

static bool joins_backlog(const px_links *links, const px_path *path)
{
    if (path->flags & PX_AT_ONCE)
        return false;
    if (px_has_ring(path->link))
        return px_leads_through_ring(path);
    return must_queue(links, path) || !px_wire_has_room(&path->link->wire);
}

void px_link_post_buffer(px_engine *engine, const px_path *path, px_buffer *buffer)
{
    px_link *link = path->link;
    buffer->link = link;
    buffer->request = path->flags & PX_AT_ONCE && px_has_ring(link) ? NULL : path->request;
    buffer->synchronous = path->flags & PX_SYNCHRONOUS;
    if (!joins_backlog(engine->links, path)) {
        px_wire_send(engine, buffer, path->tag);
        return;
    }
    if (buffer->request)
        px_request_hold(buffer->request, buffer->synchronous);
    if (!link->backlog)
        LL_PREPEND2(engine->links->backlogged, link, next_backlogged);
    DL_APPEND(link->backlog, buffer);
}

/* Returns whether there was room for it. */
static bool send_oldest(px_engine *engine, px_link *link)
{
    px_buffer *buffer = link->backlog;
    if (px_has_ring(link) ? !px_link_write(engine, link, buffer->synchronous, &buffer->envelope,
                                           buffer->body, buffer->bytes)
                          : !px_wire_has_room(&link->wire))
        return false;
    DL_DELETE(link->backlog, buffer);
    if (!px_has_ring(link))
        px_wire_send(engine, px_buffer_retain(buffer), 0);
    px_link_sent(engine, buffer);
    return true;
}

bool px_links_clear_backlog(px_engine *engine)
{
    bool moved = false;
    for (px_link **at = &engine->links->backlogged; *at;) {
        px_link *link = *at;
        while (link->backlog && !px_engine_broken(engine) && send_oldest(engine, link))
            moved = true;
        if (link->backlog)
            at = &link->next_backlogged;
        else
            *at = link->next_backlogged;
    }
    return moved;
}

void px_links_take_in(pexch_request *request)
{
    if (px_doorbell_has_rung(request->engine->links))
        px_rings_answer_doorbell(request->engine);
    px_wire_take_in(request);
}
