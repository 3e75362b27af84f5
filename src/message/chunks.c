#include "message/chunks.h"

#include "message/accept.h"
#include "message/tags.h"
#include "message/transfer.h"

#include <limits.h>

/* MPI searches its queues, so a window of many tiny chunks would only slow it. */
enum { MOST_CHUNKS_UNDER_WAY = 32 };

/* The sending or the receiving end of a chunked message. */
typedef struct px_chunks {
    pexch_request *request;
    px_peer *peer;
    int tag;
    bool sending;
    bool draining; /* every chunk is received into the start of data */
    unsigned char *data;
    px_buffer *buffer; /* that holds data, if it is this end's to release */
    void (*ended)(struct px_chunks *chunks);

    size_t chunk, bytes_left, chunks_left;
    size_t under_way, n_moved;
    struct px_chunks *next_withheld;
} px_chunks;

size_t px_chunk_bytes(const px_engine *engine, size_t elem_size, size_t bytes)
{
    const size_t limit = engine->settings.max_comms_size;
    const size_t element = elem_size ? elem_size : 1;
    size_t chunk = element < limit ? limit - limit % element : element;
    chunk = chunk < INT_MAX ? chunk : INT_MAX;
    return chunk < bytes ? chunk : bytes;
}

static void cut(px_chunks *chunks, size_t elem_size, size_t bytes)
{
    chunks->chunk = px_chunk_bytes(chunks->request->engine, elem_size, bytes);
    chunks->bytes_left = bytes;
    chunks->chunks_left = chunks->chunk < bytes ? (bytes - 1) / chunks->chunk + 1 : 1;
}

static bool has_reserved_tag(const px_chunks *chunks)
{
    return chunks->tag >= PX_FIRST_RESERVED_TAG;
}

/* Each direction has half of the window, or the one posted first would take it all. On a reserved
 * tag there is no window, as this rank may not be back to post more. */
static bool may_post(const px_chunks *chunks)
{
    const pexch_request *request = chunks->request;
    if (chunks->chunks_left == 0 || chunks->under_way == 0)
        return chunks->chunks_left > 0;
    if (chunks->draining || has_reserved_tag(chunks))
        return !chunks->draining;
    return chunks->under_way < MOST_CHUNKS_UNDER_WAY &&
           px_transfers_of(request)->bytes_in_flight[chunks->sending] + chunks->chunk <=
               request->engine->settings.max_in_flight / 2;
}

static px_completion on_chunk_done;

static bool post_chunk(px_engine *engine, px_chunks *chunks)
{
    const int rank = chunks->peer->link.rank;
    MPI_Request *handle = px_engine_watch(
        engine, (px_watch){on_chunk_done, chunks, chunks->request, rank, !chunks->sending, false});
    if (!handle)
        return false;
    const size_t bytes = chunks->chunk < chunks->bytes_left ? chunks->chunk : chunks->bytes_left;
    unsigned char *data = chunks->data;
    if (!chunks->draining && bytes > 0) {
        chunks->data += bytes;
        chunks->bytes_left -= bytes;
    }
    chunks->chunks_left--;
    chunks->under_way++;
    px_transfers_of(chunks->request)->bytes_in_flight[chunks->sending] += chunks->chunk;
    if (!chunks->sending)
        return PX_MPI(engine, MPI_Irecv, data, (int)bytes, MPI_BYTE, rank, chunks->tag,
                      engine->comm, handle);
    chunks->request->counters->messages[PX_VIA_MPI]++;
    if (has_reserved_tag(chunks))
        return PX_MPI(engine, MPI_Isend, data, (int)bytes, MPI_BYTE, rank, chunks->tag,
                      engine->comm, handle);
    return PX_MPI(engine, MPI_Issend, data, (int)bytes, MPI_BYTE, rank, chunks->tag, engine->comm,
                  handle);
}

/* Fills the window, or ends the chunks if none is left. */
static void go_on(px_chunks *chunks)
{
    if (chunks->under_way == 0 && chunks->chunks_left == 0)
        chunks->ended(chunks);
    else
        while (may_post(chunks) && post_chunk(chunks->request->engine, chunks))
            ;
}

static void on_chunk_done(px_engine *engine, void *subject, bool cancelled)
{
    (void)engine;
    px_chunks *chunks = subject;
    chunks->under_way--;
    chunks->n_moved += !cancelled;
    px_transfers_of(chunks->request)->bytes_in_flight[chunks->sending] -= chunks->chunk;
    go_on(chunks);
}

/* ---- Sending ---- */

static void on_all_sent(px_chunks *chunks)
{
    if (!has_reserved_tag(chunks))
        chunks->peer->dealt_tags &= ~(UINT64_C(1) << (chunks->tag - PX_FIRST_FREE_TAG));
    px_request_resume(chunks->request, false);
    px_buffer_release(chunks->request->engine, chunks->buffer);
    px_pool_give(chunks);
}

static int deal_tag(px_peer *peer)
{
    const int index = __builtin_ctzll(~peer->dealt_tags);
    peer->dealt_tags |= UINT64_C(1) << index;
    return PX_FIRST_FREE_TAG + index;
}

bool px_chunks_send(px_departure *departure, const px_outgoing *send)
{
    pexch_request *request = departure->path.request;
    px_transfers *transfers = px_transfers_of(request);
    px_peer *peer = (px_peer *)departure->path.link;
    const bool is_preposted = send->flags & PX_AT_ONCE && transfers->reserved_tags != 0;
    if (!is_preposted && peer->dealt_tags == UINT64_MAX)
        return false;
    px_chunks *chunks = px_engine_take(request->engine, sizeof *chunks);
    if (!chunks)
        return true;
    *chunks = (px_chunks){.request = request,
                          .peer = peer,
                          .sending = true,
                          .data = (unsigned char *)send->data,
                          .buffer = send->buffer ? px_buffer_retain(send->buffer) : NULL,
                          .ended = on_all_sent};
    cut(chunks, departure->envelope.elem_size, send->bytes);
    chunks->tag = is_preposted
                      ? px_reserved_chunk_tag(request, departure->envelope.key, chunks->chunk)
                      : deal_tag(peer);
    px_request_hold(request, false);
    px_depart(departure, PX_FORM_CHUNKED, &chunks->tag, sizeof chunks->tag);
    if (send->flags & PX_WITHHELD)
        LL_PREPEND2(transfers->withheld, chunks, next_withheld);
    else
        go_on(chunks);
    return true;
}

void px_post_withheld(pexch_request *request)
{
    px_transfers *transfers = px_transfers_of(request);
    px_chunks *in_order = NULL;
    for (px_chunks *chunks = NULL; (chunks = transfers->withheld);) {
        transfers->withheld = chunks->next_withheld;
        LL_PREPEND2(in_order, chunks, next_withheld);
    }
    for (; in_order; in_order = in_order->next_withheld)
        go_on(in_order);
}

/* ---- Receiving ---- */

struct px_chunk_receipt {
    px_chunks chunks;
    px_receipt receipt; /* from when the chunks have been announced */
    int announced_tag;
};

static void release(px_chunks *chunks)
{
    px_buffer_release(chunks->request->engine, chunks->buffer);
    px_pool_give(chunks);
}

static void on_all_received(px_chunks *chunks)
{
    px_receipt_close(&((px_chunk_receipt *)chunks)->receipt);
    release(chunks);
}

/* Receives what has been announced, but for the chunks that receives posted earlier have taken. */
static void receive_announced(px_chunks *chunks)
{
    const px_chunk_receipt *self = (px_chunk_receipt *)chunks;
    const px_envelope *envelope = &self->receipt.room->envelope;
    px_engine *engine = chunks->request->engine;
    px_buffer_release(engine, chunks->buffer);
    cut(chunks, envelope->elem_size, envelope->bytes);
    chunks->chunks_left -= chunks->n_moved;
    chunks->tag = self->announced_tag;
    chunks->draining = !self->receipt.data;
    chunks->buffer = chunks->draining ? px_buffer_new_vital(engine, chunks->chunk) : NULL;
    if (chunks->draining && !chunks->buffer)
        return;
    chunks->data = chunks->draining ? chunks->buffer->data : self->receipt.data;
    chunks->ended = on_all_received;
    go_on(chunks);
}

/* The receive that is still posted keeps the request open. */
static void await_envelope(px_chunks *chunks)
{
    (void)chunks;
}

px_chunk_receipt *px_chunks_prepost(pexch_request *request, uint64_t key, const px_incoming *recv,
                                    px_peer *peer)
{
    px_engine *engine = request->engine;
    px_chunks chunks = {.request = request, .peer = peer, .ended = await_envelope};
    cut(&chunks, request->elem_size, recv->bytes);
    chunks.tag = px_reserved_chunk_tag(request, key, chunks.chunk);
    chunks.chunk =
        px_chunk_bytes(engine, request->elem_size, (size_t)1 << px_chunk_class(chunks.chunk));
    chunks.bytes_left = chunks.chunks_left * chunks.chunk;
    chunks.buffer = px_buffer_new_private(engine, chunks.bytes_left);
    px_chunk_receipt *self = chunks.buffer ? px_engine_take(engine, sizeof *self) : NULL;
    if (!self)
        return NULL;
    chunks.data = chunks.buffer->data;
    self->chunks = chunks;
    go_on(&self->chunks);
    return self;
}

static void cancel(px_chunks *chunks, void (*ended)(px_chunks *chunks))
{
    chunks->ended = ended;
    px_engine_cancel_receives(chunks->request->engine, chunks);
    go_on(chunks);
}

static void on_withdrawn(px_chunks *chunks)
{
    px_request_resume(chunks->request, false);
    release(chunks);
}

void px_chunks_withdraw(px_chunk_receipt *preposted)
{
    px_request_hold(preposted->chunks.request, false);
    cancel(&preposted->chunks, on_withdrawn);
}

void px_chunks_receive(pexch_request *request, const px_incoming *recv, px_peer *peer,
                       px_buffer *head, bool welcome, px_chunk_receipt *preposted)
{
    px_engine *engine = request->engine;
    px_chunk_receipt *self = preposted ? preposted : px_engine_take(engine, sizeof *self);
    const bool has_room = preposted && welcome;
    if (!self || !px_receipt_open(&self->receipt, request, recv, head, welcome,
                                  has_room ? px_buffer_retain(preposted->chunks.buffer) : NULL))
        return;
    memcpy(&self->announced_tag, head->body, sizeof self->announced_tag);
    px_buffer_release(engine, head);
    if (has_room) {
        self->chunks.ended = on_all_received;
        go_on(&self->chunks);
    } else if (preposted) {
        cancel(&self->chunks, receive_announced);
    } else {
        self->chunks = (px_chunks){.request = request, .peer = peer};
        receive_announced(&self->chunks);
    }
}
