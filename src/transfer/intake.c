/* Takes envelopes off the links. */
#include "transfer/match.h"
#include "transfer/post.h"

/* A request that waits until MPI has delivered the envelopes matched so far. */
typedef struct px_intake {
    pexch_request *request;
    const px_buffer *last; /* of those that are still landing */
    struct px_intake *next;
} px_intake;

PX_COLD static void give_up_too(px_engine *engine, const px_buffer *notice)
{
    const px_error error = px_error_in(notice);
    engine->failure.rank = error.rank;
    px_engine_break(engine, error.status, "%s", error.text);
}

PX_INLINE void open_envelope(px_engine *engine, px_peer *peer, px_buffer *buffer)
{
    const px_form form = buffer->envelope.form;
    if (form == PX_FORM_CREDIT || form == PX_FORM_ABANDON) {
        peer->debt -= buffer->envelope.bytes;
        if (form == PX_FORM_ABANDON)
            give_up_too(engine, buffer);
        px_buffer_release(engine, buffer);
        return;
    }
    if (form == PX_FORM_SHARED)
        px_shared_open(engine, buffer);
    buffer->rank = peer->rank;
    buffer->bytes = buffer->envelope.bytes;
    px_match_arrive(engine, peer, buffer);
}

static inline size_t body_bytes(const px_envelope *envelope)
{
    if (envelope->form == PX_FORM_EAGER)
        return envelope->bytes;
    return envelope->form == PX_FORM_FAILURE ? PX_SLOT_BODY_BYTES : sizeof(px_location);
}

PX_INLINE void read_slot(px_engine *engine, px_in_ring *in_ring, const px_slot *slot)
{
    if (!in_ring->peer)
        in_ring->peer = px_peer_of(engine, in_ring->rank);
    px_buffer *buffer =
        px_link_wrap(engine, &slot->envelope, slot->body, body_bytes(&slot->envelope));
    px_ring_consume(&in_ring->ring);
    if (!px_engine_broken(engine))
        open_envelope(engine, in_ring->peer, buffer);
}

/* One slot from each: looking at the next would fetch a line that its writer is about to need. */
PX_INLINE bool read_rings(px_engine *engine)
{
    px_links *links = engine->links;
    bool moved = false;
    for (int i = 0; i < links->n_in_rings; i++) {
        const px_slot *slot = px_ring_peek(&links->in_rings[i].ring);
        if (slot) {
            read_slot(engine, &links->in_rings[i], slot);
            moved = true;
        }
    }
    return moved;
}

/* For a buffer that is about to leave links->landing. */
static void strike_off(px_links *links, const px_buffer *buffer)
{
    for (px_intake **at = &links->intakes; *at;) {
        px_intake *intake = *at;
        if (intake->last == buffer)
            intake->last = buffer == links->landing ? NULL : buffer->prev;
        if (intake->last) {
            at = &intake->next;
        } else {
            px_request_resume(intake->request, true);
            *at = intake->next;
        }
    }
}

PX_ASIDE static bool read_wire(px_engine *engine)
{
    px_links *links = engine->links;
    bool moved = px_wire_probe(engine);
    /* A poll tests every operation under way, so with many of them it takes in as many. */
    for (int more = moved ? engine->n_watched / 2 : 0; more > 1 && px_wire_probe(engine); more--)
        ;
    for (px_buffer *buffer = NULL; !px_engine_broken(engine) && (buffer = px_wire_next(links));) {
        strike_off(links, buffer);
        DL_DELETE(links->landing, buffer);
        open_envelope(engine, buffer->peer, buffer);
        moved = true;
    }
    return moved;
}

static bool poll(px_engine *engine, bool ask_mpi)
{
    bool moved = read_rings(engine);
    if (engine->links->backlogged)
        moved |= px_rings_clear_backlog(engine);
    if (ask_mpi && !px_engine_broken(engine))
        moved |= read_wire(engine);
    return moved;
}

void px_take_in(pexch_request *request)
{
    px_engine *engine = request->engine;
    px_links *links = engine->links;
    /* No ring can hold more than this of what was written before now. */
    for (size_t lap = 0; lap < links->segment.n_slots && read_rings(engine); lap++)
        ;
    if (!links->landing)
        return;
    px_intake *intake = px_scratch(request, 1, sizeof *intake);
    if (intake) {
        *intake = (px_intake){request, links->landing->prev, NULL};
        LL_APPEND(links->intakes, intake);
        px_request_hold(request, true);
    }
}

static void list_posted(const px_posted_receive *posted, px_suspects *suspects)
{
    for (; posted; posted = posted->next)
        if (posted->request == suspects->request && !(posted->recv.flags & PX_LISTEN))
            px_suspect(suspects, posted->recv.rank);
}

static void list_awaited(px_engine *engine, px_suspects *suspects)
{
    list_posted(engine->links->wildcards, suspects);
    for (const px_peer *peer = engine->links->peers; peer; peer = peer->hh.next) {
        list_posted(peer->posted, suspects);
        for (const px_buffer *buffer = peer->backlog; buffer; buffer = buffer->next)
            if (buffer->request == suspects->request)
                px_suspect(suspects, peer->rank);
    }
}

const px_driver px_transfer_driver = {poll, list_awaited, px_wire_abandon};
