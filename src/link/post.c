/* The choice between ring, backlog and MPI for an envelope. */
#include "link/links.h"

static bool must_queue(const px_links *links, const px_path *path)
{
    return path->link->backlog || links->holds_back;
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
    if (px_has_ring(path->link))
        return px_leads_through_ring(path);
    return must_queue(links, path) || !px_wire_has_room(&path->link->wire);
}

void px_link_post_buffer(px_engine *engine, const px_path *path, px_buffer *buffer)
{
    px_link *link = path->link;
    buffer->link = link;
    buffer->request = path->request;
    buffer->synchronous = path->flags & PX_SYNCHRONOUS;
    if (!joins_backlog(engine->links, path)) {
        px_wire_send(engine, buffer);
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
        px_wire_send(engine, px_buffer_retain(buffer));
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
