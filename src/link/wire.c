#include "link/links.h"

enum {
    /* Probing in every poll would double the latency of the receives that are posted. */
    POLLS_PER_PROBE = 8,
    /* How often a blocking call tests for the one message that it wants. That takes a few
     * microseconds on a fast network, but over TCP each test is a system call. */
    TESTS_BEFORE_POLLING = 64
};

/* Holds a request until the probed messages up to a number have been delivered. */
typedef struct px_fence {
    pexch_request *request;
    uint64_t last_probe;
    size_t n_left;
    struct px_fence *next;
} px_fence;

/* ---- Short headers ---- */

/* Stands for the envelope of a few bytes, since MPIs and networks are quickest with messages of up
 * to about 32 bytes. An envelope starts with its size, so it never has the top bit set. */
typedef struct short_header {
    uint64_t fields; /* from the top: 1, key, flags, bytes, element size */
    uint32_t signature, sequence;
} short_header;

enum { SIZE_BITS = 6, KEY_SHIFT = 2 * SIZE_BITS + PX_FLAG_BITS, KEY_BITS = 63 - KEY_SHIFT };

static inline uint64_t low_bits(uint64_t word, unsigned count)
{
    return word & ((UINT64_C(1) << count) - 1);
}

/* Returns the start of the message, which ends with the body. */
static inline unsigned char *write_header(px_buffer *buffer, uint32_t sequence)
{
    px_envelope *envelope = &buffer->envelope;
    envelope->sequence = sequence;
    if ((envelope->bytes | envelope->elem_size) >> SIZE_BITS || envelope->key >> KEY_BITS ||
        envelope->checksum || px_form_of(envelope) != PX_FORM_EAGER)
        return (unsigned char *)envelope;
    const short_header header = {UINT64_C(1) << 63 | envelope->key << KEY_SHIFT |
                                     (uint64_t)envelope->form_and_flags << 2 * SIZE_BITS |
                                     envelope->bytes << SIZE_BITS | envelope->elem_size,
                                 envelope->signature, sequence};
    return memcpy((unsigned char *)(envelope + 1) - sizeof header, &header, sizeof header);
}

/* Turns a short header into its envelope. */
static inline void read_header(px_buffer *buffer)
{
    px_envelope *envelope = &buffer->envelope;
    short_header header;
    memcpy(&header, envelope, sizeof header);
    if (!(header.fields >> 63))
        return;
    const size_t bytes = low_bits(header.fields >> SIZE_BITS, SIZE_BITS);
    const unsigned char *body = (unsigned char *)envelope + sizeof header;
    if (bytes <= sizeof header)
        memcpy(buffer->body, body, sizeof header);
    else
        memmove(buffer->body, body, bytes);
    envelope->bytes = bytes;
    envelope->key = low_bits(header.fields >> KEY_SHIFT, KEY_BITS);
    envelope->elem_size = (uint32_t)low_bits(header.fields, SIZE_BITS);
    envelope->signature = header.signature;
    envelope->sequence = header.sequence;
    envelope->checksum = 0;
    envelope->form_and_flags = (uint16_t)low_bits(header.fields >> 2 * SIZE_BITS, PX_FLAG_BITS);
}

/* ---- Sending ---- */

static void on_sent(px_engine *engine, void *subject, bool cancelled)
{
    (void)cancelled;
    px_buffer *buffer = subject;
    buffer->link->wire.under_way--;
    px_link_sent(engine, buffer);
}

PX_INLINE bool post_send(px_engine *engine, px_buffer *buffer, MPI_Request *handle)
{
    px_link *link = buffer->link;
    const unsigned char *start = write_header(buffer, link->wire.n_sent++);
    const int bytes = (int)(buffer->body + buffer->bytes - start);
    const int tag =
        buffer->synchronous || px_has_ring(link) ? PX_TAG_PROBED : px_wire_tag_for(buffer->bytes);
    link->wire.used = true;
    return buffer->synchronous ? PX_MPI(engine, MPI_Issend, start, bytes, MPI_BYTE, link->rank, tag,
                                        engine->comm, handle)
                               : PX_MPI(engine, MPI_Isend, start, bytes, MPI_BYTE, link->rank, tag,
                                        engine->comm, handle);
}

/* For an operation that has been posted. Returns false if there is no memory to watch it. */
PX_INLINE bool watch(px_engine *engine, px_watch operation, MPI_Request handle)
{
    if (engine->n_watched == engine->watch_capacity && !px_engine_reserve_watches(engine)) {
        engine->mpi_holds_memory |= !px_release_handle(&handle, operation.receives);
        return false;
    }
    px_engine_watch_posted(engine, operation, handle);
    return true;
}

PX_INLINE bool watch_send(px_engine *engine, px_buffer *buffer, MPI_Request handle)
{
    buffer->link->wire.under_way++;
    return watch(engine,
                 (px_watch){on_sent, buffer, buffer->request, buffer->link->rank, false, false},
                 handle);
}

void px_wire_send(px_engine *engine, px_buffer *buffer)
{
    MPI_Request handle = MPI_REQUEST_NULL;
    if (px_engine_broken(engine) || !post_send(engine, buffer, &handle))
        return;
    /* A blocking call tests later, once its receives are posted: MPI would otherwise take in the
     * peer's message as unexpected, and copy it twice. */
    int done = 0;
    if (!buffer->synchronous && buffer->bytes <= PX_SHORT_BODY_BYTES &&
        !(buffer->request && buffer->request->is_blocking))
        PX_MPI(engine, MPI_Test, &handle, &done, MPI_STATUS_IGNORE);
    if (done)
        px_buffer_release(engine, buffer);
    else if (watch_send(engine, buffer, handle) && buffer->request)
        px_request_hold(buffer->request, buffer->synchronous);
}

/* ---- Delivering, in order ---- */

static void lower_fences(px_wire *wire, uint64_t probe_number)
{
    wire->n_undelivered--;
    for (px_fence **at = &wire->fences; *at;) {
        px_fence *fence = *at;
        if (probe_number <= fence->last_probe && --fence->n_left == 0) {
            px_request_resume(fence->request, true);
            *at = fence->next;
        } else {
            at = &fence->next;
        }
    }
}

void px_wire_take_in(pexch_request *request)
{
    px_wire *wire = &request->engine->links->wire;
    px_fence *fence = wire->n_undelivered > 0 ? px_scratch(request, 1, sizeof *fence) : NULL;
    if (fence) {
        *fence = (px_fence){request, wire->n_probed, wire->n_undelivered, NULL};
        LL_APPEND(wire->fences, fence);
        px_request_hold(request, true);
    }
}

void px_wire_deliver(px_engine *engine, px_buffer *buffer)
{
    if (buffer->probe_number)
        lower_fences(&engine->links->wire, buffer->probe_number);
    px_buffer *kept = px_wire_keep(buffer);
    engine->links->arrive(engine, buffer->link, &buffer->envelope, buffer->body, kept);
    if (!kept)
        px_buffer_release(engine, buffer);
}

static uint32_t turns_to_wait(const px_buffer *buffer)
{
    return buffer->envelope.sequence - buffer->link->wire.n_received;
}

static void deliver_in_order(px_engine *engine, px_buffer *buffer)
{
    px_wire_link *link = &buffer->link->wire;
    px_buffer *first = link->overtaking;
    px_buffer *before = first && turns_to_wait(first) < turns_to_wait(buffer) ? first->prev : NULL;
    while (before && turns_to_wait(before) > turns_to_wait(buffer))
        before = before->prev;
    DL_APPEND_ELEM(link->overtaking, before, buffer);
    engine->links->wire.n_overtaking++;
    while ((buffer = link->overtaking) && turns_to_wait(buffer) == 0 && !px_engine_broken(engine)) {
        DL_DELETE(link->overtaking, buffer);
        engine->links->wire.n_overtaking--;
        link->n_received++;
        px_wire_deliver(engine, buffer);
    }
}

/* ---- Receiving ---- */

/* If NULL, the context is broken. */
PX_INLINE px_buffer *post_receive(px_engine *engine, px_link *link, int tag, size_t body_bytes,
                                  MPI_Request *handle)
{
    px_buffer *buffer = px_buffer_new_vital(engine, body_bytes);
    if (!buffer || px_engine_broken(engine) ||
        !PX_MPI(engine, MPI_Irecv, &buffer->envelope, (int)(sizeof(px_envelope) + body_bytes),
                MPI_BYTE, link->rank, tag, engine->comm, handle))
        return NULL;
    buffer->link = link;
    buffer->probe_number = 0;
    return buffer;
}

PX_INLINE px_buffer *post_likely_receive(px_engine *engine, px_link *link, MPI_Request *handle)
{
    return link->wire.likely_tag == PX_TAG_SHORT
               ? post_receive(engine, link, PX_TAG_SHORT, PX_SHORT_BODY_BYTES, handle)
               : post_receive(engine, link, PX_TAG_MEDIUM, PX_MEDIUM_BODY_BYTES, handle);
}

static px_completion on_received;

static void watch_receive(px_engine *engine, px_buffer *buffer, MPI_Request handle)
{
    if (watch(engine, (px_watch){on_received, buffer, NULL, buffer->link->rank, true, false},
              handle) &&
        !buffer->probe_number) {
        buffer->link->wire.receiving = buffer;
        engine->links->wire.n_receiving++;
    }
}

static void keep_receiving(px_engine *engine, px_link *link)
{
    MPI_Request handle = MPI_REQUEST_NULL;
    px_buffer *buffer =
        link->wire.is_awaited && px_wire_may_receive(&engine->links->wire, &link->wire)
            ? post_likely_receive(engine, link, &handle)
            : NULL;
    if (buffer)
        watch_receive(engine, buffer, handle);
}

static void forget_receive(px_engine *engine, px_wire_link *link)
{
    link->receiving = NULL;
    engine->links->wire.n_receiving--;
}

static void on_received(px_engine *engine, void *subject, bool cancelled)
{
    px_buffer *buffer = subject;
    px_link *link = buffer->link;
    if (link->wire.receiving == buffer) {
        forget_receive(engine, &link->wire);
        engine->links->wire.has_just_received = true;
    }
    if (cancelled) {
        px_buffer_release(engine, buffer);
        return;
    }
    read_header(buffer);
    if (px_form_of(&buffer->envelope) == PX_FORM_ABANDON)
        px_wire_deliver(engine, buffer);
    else
        deliver_in_order(engine, buffer);
    keep_receiving(engine, link);
}

void px_wire_start_awaiting(px_engine *engine, px_link *link)
{
    engine->links->wire.n_awaited += !link->wire.is_awaited;
    link->wire.is_awaited = true;
    keep_receiving(engine, link);
}

void px_wire_stop_awaiting(px_engine *engine, px_link *link)
{
    engine->links->wire.n_awaited -= link->wire.is_awaited;
    link->wire.is_awaited = false;
    if (link->wire.receiving) {
        px_engine_cancel_receives(engine, link->wire.receiving);
        forget_receive(engine, &link->wire);
    }
}

/* ---- Short waits ---- */

/* Tests a receive, and a send unless that is MPI_REQUEST_NULL, until both are or the wait gets
 * long. In one call, as some MPIs poll the network in each, even for an operation that has
 * completed. */
PX_INLINE void test_for_a_while(px_engine *engine, MPI_Request handles[2])
{
    int done = 0, indices[2];
    MPI_Status statuses[2];
    for (int left = engine->crowded ? 1 : TESTS_BEFORE_POLLING;
         left > 0 && (handles[0] != MPI_REQUEST_NULL || handles[1] != MPI_REQUEST_NULL); left--)
        if (handles[1] == MPI_REQUEST_NULL
                ? !PX_MPI(engine, MPI_Test, handles, &done, MPI_STATUS_IGNORE)
                : !PX_MPI(engine, MPI_Testsome, 2, handles, &done, indices, statuses))
            return;
}

/* Returns the buffer if it has an envelope with this number, and else leaves it to the polls. */
PX_INLINE px_buffer *take_if_due(px_engine *engine, px_buffer *buffer, MPI_Request handle,
                                 uint32_t sequence)
{
    if (handle != MPI_REQUEST_NULL || px_engine_broken(engine)) {
        watch_receive(engine, buffer, handle);
        return NULL;
    }
    read_header(buffer);
    if (PX_UNLIKELY(buffer->envelope.sequence != sequence || buffer->link->wire.overtaking)) {
        deliver_in_order(engine, buffer);
        return NULL;
    }
    buffer->link->wire.n_received++;
    return buffer;
}

px_buffer *px_wire_spin(px_engine *engine, px_link *link)
{
    const uint32_t sequence = link->wire.n_received;
    MPI_Request handles[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    px_buffer *buffer = post_likely_receive(engine, link, &handles[0]);
    if (!buffer)
        return NULL;
    /* This rank's own sends are tested while the peer's message is still on its way. */
    if (engine->n_watched > 0)
        px_engine_test_all(engine);
    test_for_a_while(engine, handles);
    return take_if_due(engine, buffer, handles[0], sequence);
}

px_buffer *px_wire_swap(px_engine *engine, px_buffer *outgoing, px_link *source)
{
    MPI_Request handles[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    outgoing->request = NULL;
    outgoing->synchronous = false;
    if (!post_send(engine, outgoing, &handles[1]))
        return NULL;
    px_buffer *incoming = post_likely_receive(engine, source, &handles[0]);
    if (incoming) {
        test_for_a_while(engine, handles);
        incoming = take_if_due(engine, incoming, handles[0], source->wire.n_received);
    }
    if (PX_LIKELY(handles[1] == MPI_REQUEST_NULL)) {
        px_pool_give(outgoing);
        return incoming;
    }
    if (incoming)
        px_wire_deliver(engine, incoming);
    engine->links->wire.has_unclaimed_send = watch_send(engine, outgoing, handles[1]);
    return NULL;
}

void px_wire_claim_send(pexch_request *request)
{
    px_engine *engine = request->engine;
    if (!engine->links->wire.has_unclaimed_send)
        return;
    engine->links->wire.has_unclaimed_send = false;
    px_watch *latest = &engine->watches[engine->n_watched - 1];
    latest->request = ((px_buffer *)latest->subject)->request = request;
    px_request_hold(request, false);
}

/* ---- Probing ---- */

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
    MPI_Request handle = MPI_REQUEST_NULL;
    /* Even behind a short header, the body needs no more room than this. */
    px_buffer *buffer = link ? post_receive(engine, link, tag, (size_t)bytes, &handle) : NULL;
    if (!buffer)
        return false;
    link->wire.likely_tag = tag;
    buffer->probe_number = ++engine->links->wire.n_probed;
    engine->links->wire.n_undelivered++;
    int done = 0;
    if (PX_MPI(engine, MPI_Test, &handle, &done, MPI_STATUS_IGNORE) && done)
        on_received(engine, buffer, false);
    else
        watch_receive(engine, buffer, handle);
    return true;
}

bool px_wire_poll(px_engine *engine, px_effort effort, bool awaits_anyone)
{
    px_wire *wire = &engine->links->wire;
    const bool tries_all = effort == PX_POLL_ALL || awaits_anyone || wire->n_overtaking > 0 ||
                           wire->n_awaited > wire->n_receiving ||
                           (wire->n_awaited > 0 && ++wire->polls % POLLS_PER_PROBE == 0);
    /* A probe that fails has searched all that waits in MPI, so a flood must not cause one each. */
    const bool is_busy = wire->has_just_received;
    wire->has_just_received = false;
    if (is_busy ? effort != PX_POLL_ALL : !tries_all && effort == PX_POLL_AWAITED)
        return false;
    /* A poll tests every operation under way, so with many of them it takes in as many. */
    const int most =
        effort == PX_POLL_ALL && !is_busy ? 64 + engine->n_watched : 1 + engine->n_watched / 2;
    int n_found = 0;
    for (int tag = tries_all && px_links_need_mpi(engine) ? PX_TAG_SHORT : PX_TAG_PROBED;
         tag <= PX_TAG_PROBED && (n_found == 0 || effort == PX_POLL_ALL); tag++)
        for (int left = most; left > 0 && probe(engine, tag); left--)
            n_found++;
    return n_found > 0;
}

void px_wire_abandon(px_engine *engine)
{
    px_wire *wire = &engine->links->wire;
    wire->abort_notice.envelope = (px_envelope){0};
    px_set_form(&wire->abort_notice.envelope, PX_FORM_ABANDON);
    memcpy(wire->abort_notice.body, &engine->failure, sizeof wire->abort_notice.body);
    for (int rank = 0; rank < engine->size; rank++) {
        MPI_Request handle = MPI_REQUEST_NULL;
        if (rank != engine->rank &&
            MPI_Isend(&wire->abort_notice, sizeof wire->abort_notice, MPI_BYTE, rank, PX_TAG_PROBED,
                      engine->comm, &handle) == MPI_SUCCESS)
            engine->mpi_holds_memory |= !px_release_handle(&handle, false);
    }
}
