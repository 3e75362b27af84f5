#include "link/links.h"

/* Probing in every poll would double the latency of short messages. */
enum { POLLS_PER_PROBE = 4 };

/* How often a blocking call tests for the one message that it wants. That takes about a
 * microsecond on a fast network, but over TCP each test is a system call. */
enum { TESTS_BEFORE_POLLING = 24 };

/* Holds a request until the probed messages up to a ticket (their running number) are handed on. */
typedef struct px_fence {
    pexch_request *request;
    uint64_t last_ticket;
    size_t n_left;
    struct px_fence *next;
} px_fence;

/* In MPICH 4.3 and 5.0 over UCX, a receive from any source never completes if its message has
 * already come from another host. Probing first does not help: the message may come in between.
 * MPICH's derivatives have version numbers of their own, so the standard's is used. */
static bool mpi_loses_wildcard_receives(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    int version = 0;
    int subversion = 0;
    MPI_Get_library_version(library, &length);
    MPI_Get_version(&version, &subversion);
    return strstr(library, "ch4:") && strstr(library, "ucx") && 10 * version + subversion >= 41;
}

void px_wire_open(px_wire *wire, bool spans_hosts)
{
    wire->only_probes = spans_hosts && mpi_loses_wildcard_receives();
}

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
    if (!px_engine_may_post(engine))
        return;
    const bool is_short = !buffer->synchronous && buffer->bytes <= PX_POSTED_BODY_BYTES;
    if (tag == 0) {
        tag = is_short && !px_has_ring(link) ? PX_TAG_POSTED : PX_TAG_PROBED;
        buffer->envelope.sequence = link->wire.n_sent++;
        link->wire.used = true;
    }
    const int bytes = (int)(sizeof buffer->envelope + buffer->bytes);
    MPI_Request handle = MPI_REQUEST_NULL;
    int done = 0;
    if (buffer->synchronous)
        PX_MPI(engine, MPI_Issend, &buffer->envelope, bytes, MPI_BYTE, link->rank, tag,
               engine->comm, &handle);
    else if (PX_MPI(engine, MPI_Isend, &buffer->envelope, bytes, MPI_BYTE, link->rank, tag,
                    engine->comm, &handle) &&
             is_short)
        PX_MPI(engine, MPI_Test, &handle, &done, MPI_STATUS_IGNORE);
    if (PX_LIKELY(done)) {
        px_buffer_release(engine, buffer);
        return;
    }
    px_engine_watch_posted(
        engine, (px_watch){on_sent, buffer, buffer->request, link->rank, false, false}, handle);
    link->wire.under_way++;
    if (buffer->request)
        px_request_hold(buffer->request, buffer->synchronous);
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

/* Posts a receive, and tests it this often. Returns its buffer if it has completed, and else leaves
 * that to the completion. */
PX_INLINE px_buffer *receive(px_engine *engine, px_link *link, int tag, size_t body_bytes,
                             int n_tests, uint64_t ticket, px_completion *landed)
{
    px_buffer *buffer = px_buffer_new_vital(engine, body_bytes);
    MPI_Request handle = MPI_REQUEST_NULL;
    if (!buffer || !px_engine_may_post(engine) ||
        !PX_MPI(engine, MPI_Irecv, &buffer->envelope, (int)(sizeof(px_envelope) + body_bytes),
                MPI_BYTE, link->rank, tag, engine->comm, &handle))
        return NULL;
    buffer->link = link;
    buffer->ticket = ticket;
    for (int done = 0; n_tests > 0 && PX_MPI(engine, MPI_Test, &handle, &done, MPI_STATUS_IGNORE);
         n_tests--)
        if (done)
            return buffer;
    px_engine_watch_posted(engine, (px_watch){landed, buffer, NULL, link->rank, true, false},
                           handle);
    return NULL;
}

static void on_expected(px_engine *engine, void *buffer, bool cancelled)
{
    (void)cancelled;
    hand_on(engine, buffer);
}

px_buffer *px_wire_expect(px_engine *engine, px_link *link, int tag, bool may_wait)
{
    return receive(engine, link, tag, PX_POSTED_BODY_BYTES, may_wait ? TESTS_BEFORE_POLLING : 0, 0,
                   on_expected);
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
    if (!link)
        return false;
    px_wire *wire = &engine->links->wire;
    wire->n_unredeemed++;
    link->wire.was_probed = tag == PX_TAG_PROBED;
    px_buffer *landed = receive(engine, link, tag, (size_t)bytes - sizeof(px_envelope), 1,
                                ++wire->n_tickets, on_probed);
    if (landed)
        on_probed(engine, landed, false);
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
PX_INLINE bool post_landings(px_engine *engine, px_wire *wire)
{
    if (!wire->landings[0].envelope && (wire->only_probes || !make_landings(engine, wire)))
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

/* The envelope of the posted receive at index, if that has completed. It stays until the next poll.
 */
PX_INLINE const px_envelope *landed(px_engine *engine, px_wire *wire, int index, MPI_Status *status)
{
    int done = 0;
    if (!PX_MPI(engine, MPI_Test, &wire->landings[index].handle, &done, status) || !done)
        return NULL;
    px_envelope *envelope = wire->landings[index].envelope;
    for (int i = index; i < PX_POSTED_RECEIVES - 1; i++)
        wire->landings[i] = wire->landings[i + 1];
    wire->landings[PX_POSTED_RECEIVES - 1].envelope = envelope;
    wire->n_posted--;
    return envelope;
}

static void take_landed(px_engine *engine, const px_envelope *envelope, const MPI_Status *status)
{
    px_link *link = px_link_to(engine, status->MPI_SOURCE);
    if (link && envelope->sequence == link->wire.n_received) {
        link->wire.n_received++;
        link->wire.was_probed = false;
        engine->links->arrive(engine, link, envelope, envelope + 1, NULL);
        if (link->wire.overtaking)
            hand_on_those_due(engine, &link->wire);
    } else if (link) {
        keep_for_later(engine, link, envelope, status);
    }
}

PX_INLINE bool test_landing(px_engine *engine, px_wire *wire, int index)
{
    MPI_Status status;
    const px_envelope *envelope = landed(engine, wire, index, &status);
    if (envelope)
        take_landed(engine, envelope, &status);
    return envelope != NULL;
}

const px_envelope *px_wire_await(px_engine *engine, px_link *link)
{
    px_wire *wire = &engine->links->wire;
    if (link->wire.overtaking || link->wire.was_probed || !post_landings(engine, wire))
        return NULL;
    MPI_Status status;
    const px_envelope *envelope = NULL;
    for (int n_tests = TESTS_BEFORE_POLLING; !envelope && n_tests > 0 && !px_engine_broken(engine);
         n_tests--)
        envelope = landed(engine, wire, 0, &status);
    if (envelope && status.MPI_SOURCE == link->rank &&
        envelope->sequence == link->wire.n_received) {
        link->wire.n_received++;
        return envelope;
    }
    if (envelope)
        take_landed(engine, envelope, &status);
    return NULL;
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
    } else if (wire->only_probes) {
        moved = probe(engine, PX_TAG_POSTED);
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
