#include "link/links.h"

/* A probe delays the short messages, whose time it would otherwise double. */
enum { POLLS_PER_PROBE = 4 };

/* A request that waits for the messages up to a ticket. */
typedef struct px_fence {
    pexch_request *request;
    uint64_t last_ticket;
    size_t n_left;
    struct px_fence *next;
} px_fence;

/* ---- Sending ---- */

static void on_sent(px_engine *engine, void *subject, bool cancelled)
{
    (void)cancelled;
    px_buffer *buffer = subject;
    buffer->link->wire.under_way--;
    px_link_sent(engine, buffer);
}

void px_wire_send(px_engine *engine, px_buffer *buffer, int tag)
{
    px_link *link = buffer->link;
    MPI_Request *handle = px_engine_watch(engine, on_sent, buffer, buffer->request, link->rank);
    if (!handle)
        return;
    const bool is_short = !buffer->synchronous && buffer->bytes <= PX_POSTED_BODY_BYTES;
    if (tag == 0) {
        tag = is_short && !px_has_ring(link) ? PX_TAG_POSTED : PX_TAG_PROBED;
        buffer->envelope.sequence = link->wire.n_sent++;
        link->wire.used = true;
    }
    link->wire.under_way++;
    const int bytes = (int)(sizeof buffer->envelope + buffer->bytes);
    if (buffer->synchronous)
        PX_MPI(engine, MPI_Issend, &buffer->envelope, bytes, MPI_BYTE, link->rank, tag,
               engine->comm, handle);
    else if (PX_MPI(engine, MPI_Isend, &buffer->envelope, bytes, MPI_BYTE, link->rank, tag,
                    engine->comm, handle) &&
             is_short)
        px_engine_test_latest(engine);
}

/* ---- Handing on, in order ---- */

static void redeem(px_wire *wire, uint64_t ticket)
{
    wire->n_unredeemed--;
    for (px_fence **at = &wire->fences; *at;) {
        px_fence *fence = *at;
        if (ticket <= fence->last_ticket && --fence->n_left == 0) {
            px_request_resume(fence->request, true);
            *at = fence->next;
        } else {
            at = &fence->next;
        }
    }
}

static void hand_on(px_engine *engine, px_buffer *buffer)
{
    if (buffer->ticket)
        redeem(&engine->links->wire, buffer->ticket);
    engine->links->arrive(engine, buffer->link, &buffer->envelope, buffer->body, buffer);
}

static void hand_on_those_due(px_engine *engine, px_wire_link *link)
{
    for (px_buffer *buffer = NULL; (buffer = link->overtaking) &&
                                   buffer->envelope.sequence == link->n_received &&
                                   !px_engine_broken(engine);) {
        DL_DELETE(link->overtaking, buffer);
        engine->links->wire.n_overtaking--;
        link->n_received++;
        hand_on(engine, buffer);
    }
}

static uint32_t turns_to_wait(const px_buffer *buffer)
{
    return buffer->envelope.sequence - buffer->link->wire.n_received;
}

static void line_up(px_engine *engine, px_buffer *buffer)
{
    px_wire_link *link = &buffer->link->wire;
    px_buffer *first = link->overtaking;
    px_buffer *before = first && turns_to_wait(first) < turns_to_wait(buffer) ? first->prev : NULL;
    while (before && turns_to_wait(before) > turns_to_wait(buffer))
        before = before->prev;
    DL_APPEND_ELEM(link->overtaking, before, buffer);
    engine->links->wire.n_overtaking++;
    hand_on_those_due(engine, link);
}

void px_wire_take_in(pexch_request *request)
{
    px_wire *wire = &request->engine->links->wire;
    px_fence *fence = wire->n_unredeemed > 0 ? px_scratch(request, 1, sizeof *fence) : NULL;
    if (fence) {
        *fence = (px_fence){request, wire->n_tickets, wire->n_unredeemed, NULL};
        LL_APPEND(wire->fences, fence);
        px_request_hold(request, true);
    }
}

/* ---- Receives for one message ---- */

/* Returns the buffer, or NULL if the context is broken. */
static px_buffer *receive(px_engine *engine, px_link *link, int tag, size_t body_bytes,
                          px_completion *landed)
{
    px_buffer *buffer = px_buffer_new_vital(engine, body_bytes);
    MPI_Request *handle = px_engine_watch_receive(engine, landed, buffer, NULL, link->rank);
    if (!buffer || !handle)
        return NULL;
    buffer->link = link;
    buffer->ticket = 0;
    return PX_MPI(engine, MPI_Irecv, &buffer->envelope, (int)(sizeof(px_envelope) + body_bytes),
                  MPI_BYTE, link->rank, tag, engine->comm, handle)
               ? buffer
               : NULL;
}

static void on_expected(px_engine *engine, void *buffer, bool cancelled)
{
    (void)cancelled;
    hand_on(engine, buffer);
}

void px_wire_expect(px_engine *engine, px_link *link, int tag)
{
    receive(engine, link, tag, PX_POSTED_BODY_BYTES, on_expected);
}

static void on_probed(px_engine *engine, void *subject, bool cancelled)
{
    (void)cancelled;
    px_buffer *buffer = subject;
    if (px_form_of(&buffer->envelope) == PX_FORM_ABANDON)
        hand_on(engine, buffer);
    else
        line_up(engine, buffer);
}

static bool probe(px_engine *engine, int tag)
{
    int found = 0;
    int bytes = 0;
    MPI_Status status;
    if (px_engine_broken(engine) ||
        !PX_MPI(engine, MPI_Iprobe, MPI_ANY_SOURCE, tag, engine->comm, &found, &status) || !found ||
        !PX_MPI(engine, MPI_Get_count, &status, MPI_BYTE, &bytes))
        return false;
    px_link *link = px_link_to(engine, status.MPI_SOURCE);
    px_buffer *buffer =
        link ? receive(engine, link, tag, (size_t)bytes - sizeof(px_envelope), on_probed) : NULL;
    if (!buffer)
        return false;
    buffer->ticket = ++engine->links->wire.n_tickets;
    engine->links->wire.n_unredeemed++;
    px_engine_test_latest(engine);
    return true;
}

/* ---- The receives that are always posted ---- */

enum { LANDING_BYTES = sizeof(px_envelope) + PX_POSTED_BODY_BYTES };

PX_COLD static bool make_landings(px_engine *engine, px_wire *wire)
{
    const size_t bytes = (size_t)PX_POSTED_RECEIVES * LANDING_BYTES;
    unsigned char *memory = px_pool_take_for_good(&engine->pool, bytes);
    if (!memory)
        px_engine_starved(engine, bytes);
    for (size_t i = 0; memory && i < PX_POSTED_RECEIVES; i++)
        wire->landings[i].envelope = (px_envelope *)(void *)(memory + i * LANDING_BYTES);
    return memory != NULL;
}

/* At the start of a poll, so that it is done while this rank's own messages travel. */
static bool post_landings(px_engine *engine, px_wire *wire)
{
    if (!wire->landings[0].envelope && !make_landings(engine, wire))
        return false;
    for (; wire->n_posted < PX_POSTED_RECEIVES; wire->n_posted++) {
        px_landing *landing = &wire->landings[wire->n_posted];
        if (!PX_MPI(engine, MPI_Irecv, landing->envelope, LANDING_BYTES, MPI_BYTE, MPI_ANY_SOURCE,
                    PX_TAG_POSTED, engine->comm, &landing->handle))
            return false;
    }
    return true;
}

PX_ASIDE static void keep_for_later(px_engine *engine, px_link *link, const px_envelope *envelope,
                                    const MPI_Status *status)
{
    int bytes = 0;
    if (!PX_MPI(engine, MPI_Get_count, status, MPI_BYTE, &bytes))
        return;
    px_buffer *buffer =
        px_link_wrap(engine, envelope, envelope + 1, (size_t)bytes - sizeof *envelope);
    if (buffer) {
        buffer->link = link;
        buffer->ticket = 0;
        line_up(engine, buffer);
    }
}

static bool test_landing(px_engine *engine, px_wire *wire, int index)
{
    int done = 0;
    MPI_Status status;
    if (!PX_MPI(engine, MPI_Test, &wire->landings[index].handle, &done, &status) || !done)
        return false;
    const px_landing landing = wire->landings[index];
    for (int i = index; i < PX_POSTED_RECEIVES - 1; i++)
        wire->landings[i] = wire->landings[i + 1];
    wire->landings[PX_POSTED_RECEIVES - 1] = landing;
    wire->n_posted--;

    px_link *link = px_link_to(engine, status.MPI_SOURCE);
    if (link && landing.envelope->sequence == link->wire.n_received) {
        link->wire.n_received++;
        engine->links->arrive(engine, link, landing.envelope, landing.envelope + 1, NULL);
        if (link->wire.overtaking)
            hand_on_those_due(engine, &link->wire);
    } else if (link) {
        keep_for_later(engine, link, landing.envelope, &status);
    }
    return true;
}

/* MPI matches the oldest receive first, but may need its sender to finish it. */
PX_COLD static bool look_past_the_oldest(px_engine *engine, px_wire *wire)
{
    bool moved = false;
    for (int index = wire->n_posted - 1; index > 0 && !px_engine_broken(engine); index--)
        moved |= test_landing(engine, wire, index);
    return moved || probe(engine, PX_TAG_POSTED);
}

static bool take_one(px_engine *engine, px_effort effort)
{
    px_wire *wire = &engine->links->wire;
    if (px_engine_broken(engine))
        return false;
    bool moved = false;
    if (px_links_need_mpi(engine) && post_landings(engine, wire)) {
        moved = test_landing(engine, wire, 0);
        if (!moved && effort == PX_POLL_ALL)
            moved = look_past_the_oldest(engine, wire);
    }
    /* A probe that fails has searched all that waits in MPI, so a flood must not cause one each. */
    if (!moved && (effort > PX_POLL_AWAITED || wire->n_overtaking > 0 ||
                   ++wire->polls % POLLS_PER_PROBE == 0))
        moved = probe(engine, PX_TAG_PROBED);
    return moved;
}

bool px_wire_poll(px_engine *engine, px_effort effort)
{
    /* A poll tests every operation under way, so with many of them it takes in as many. */
    const int most = effort == PX_POLL_ALL ? 64 + engine->n_watched : engine->n_watched / 2;
    int n_taken = 0;
    while (take_one(engine, effort) && ++n_taken < most)
        ;
    if (effort == PX_POLL_ALL && n_taken == most)
        probe(engine, PX_TAG_PROBED);
    return n_taken > 0;
}

/* ---- The end ---- */

void px_wire_abandon(px_engine *engine)
{
    px_wire *wire = &engine->links->wire;
    wire->last_words.envelope = (px_envelope){0};
    px_set_form(&wire->last_words.envelope, PX_FORM_ABANDON);
    memcpy(wire->last_words.body, &engine->failure, sizeof wire->last_words.body);
    for (int rank = 0; rank < engine->size; rank++) {
        MPI_Request handle = MPI_REQUEST_NULL;
        if (rank == engine->rank ||
            MPI_Isend(&wire->last_words, sizeof wire->last_words, MPI_BYTE, rank, PX_TAG_PROBED,
                      engine->comm, &handle) != MPI_SUCCESS)
            continue;
        if (!px_release_handle(&handle, false))
            wire->last_words_pending = true;
    }
}

bool px_wire_close(px_engine *engine)
{
    px_wire *wire = &engine->links->wire;
    bool released = !wire->last_words_pending;
    for (; wire->n_posted > 0; wire->n_posted--) {
        MPI_Request *handle = &wire->landings[wire->n_posted - 1].handle;
        /* After a break a message may be half way, and its sender gone. */
        if (px_engine_broken(engine))
            released &= px_release_handle(handle, true);
        else
            released &= PX_MPI(engine, MPI_Cancel, handle) &&
                        PX_MPI(engine, MPI_Wait, handle, MPI_STATUS_IGNORE);
    }
    return released;
}
