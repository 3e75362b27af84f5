#include "message/chunks.h"

#include "message/accept.h"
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
    px_buffer *buffer;  /* that holds data, if it is this end's to release */
    px_receipt receipt; /* of the receiving end */

    size_t chunk, bytes_left, chunks_left;
    size_t under_way;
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

/* Each direction has half of the window, or the one posted first would take it all. */
static bool may_post(const px_chunks *chunks)
{
    const pexch_request *request = chunks->request;
    if (chunks->chunks_left == 0 || chunks->under_way == 0)
        return chunks->chunks_left > 0;
    return !chunks->draining && chunks->under_way < MOST_CHUNKS_UNDER_WAY &&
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
    return PX_MPI(engine, MPI_Issend, data, (int)bytes, MPI_BYTE, rank, chunks->tag, engine->comm,
                  handle);
}

static void fill_window(px_chunks *chunks)
{
    while (may_post(chunks) && post_chunk(chunks->request->engine, chunks))
        ;
}

static void on_chunk_done(px_engine *engine, void *subject, bool cancelled)
{
    (void)cancelled;
    px_chunks *chunks = subject;
    px_transfers_of(chunks->request)->bytes_in_flight[chunks->sending] -= chunks->chunk;
    if (--chunks->under_way > 0 || chunks->chunks_left > 0) {
        fill_window(chunks);
        return;
    }
    if (chunks->sending) {
        chunks->peer->chunk_tags &= ~(UINT64_C(1) << (chunks->tag - PX_FIRST_FREE_TAG));
        px_request_resume(chunks->request, false);
    } else {
        px_receipt_close(&chunks->receipt);
    }
    px_buffer_release(engine, chunks->buffer);
    px_pool_give(chunks);
}

bool px_chunks_send(px_departure *departure, const px_outgoing *send)
{
    pexch_request *request = departure->path.request;
    px_peer *peer = (px_peer *)departure->path.link;
    _Static_assert(PX_CHUNK_TAGS == 8 * sizeof peer->chunk_tags, "each tag has its bit");
    if (peer->chunk_tags == UINT64_MAX)
        return false;
    px_chunks *chunks = px_engine_take(request->engine, sizeof *chunks);
    if (!chunks)
        return true;
    const int free_tag = __builtin_ctzll(~peer->chunk_tags);
    peer->chunk_tags |= UINT64_C(1) << free_tag;
    *chunks = (px_chunks){.request = request,
                          .peer = peer,
                          .tag = PX_FIRST_FREE_TAG + free_tag,
                          .sending = true,
                          .data = (unsigned char *)send->data,
                          .buffer = send->buffer ? px_buffer_retain(send->buffer) : NULL};
    cut(chunks, departure->envelope.elem_size, send->bytes);
    px_request_hold(request, false);
    px_depart(departure, PX_FORM_CHUNKED, &chunks->tag, sizeof chunks->tag);
    if (send->flags & PX_WITHHELD)
        LL_PREPEND2(px_transfers_of(request)->withheld, chunks, next_withheld);
    else
        fill_window(chunks);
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
        fill_window(in_order);
}

void px_chunks_receive(pexch_request *request, const px_incoming *recv, px_peer *peer,
                       px_buffer *head, bool welcome)
{
    px_engine *engine = request->engine;
    px_chunks *chunks = px_engine_take(engine, sizeof *chunks);
    if (!chunks)
        return;
    *chunks = (px_chunks){.request = request, .peer = peer};
    if (!px_receipt_open(&chunks->receipt, request, recv, head, welcome))
        return;
    memcpy(&chunks->tag, head->body, sizeof chunks->tag);
    cut(chunks, head->envelope.elem_size, head->envelope.bytes);
    px_buffer_release(engine, head);
    chunks->draining = !chunks->receipt.data;
    if (chunks->draining && !(chunks->buffer = px_buffer_new_vital(engine, chunks->chunk)))
        return;
    chunks->data = chunks->draining ? chunks->buffer->data : chunks->receipt.data;
    fill_window(chunks);
}
