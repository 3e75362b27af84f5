/* The link over MPI.
 *
 * Why it is correct: all envelopes have one tag, so MPI keeps those of one sender in order, and
 * they are handed on in that order, without waiting for any other sender. Each is probed for first,
 * so its buffer has exactly its size and nothing is ever truncated. */
#include "link/links.h"

static void on_sent(px_engine *engine, void *buffer)
{
    px_link_sent(engine, buffer);
}

void px_wire_send(px_engine *engine, px_peer *peer, px_buffer *buffer)
{
    MPI_Request *handle =
        px_engine_watch(engine, (px_watch){on_sent, buffer, buffer->request, peer->rank, false});
    if (!handle)
        return;
    peer->wired = true;
    const int bytes = (int)(sizeof buffer->envelope + buffer->bytes);
    if (buffer->synchronous)
        PX_MPI(engine, MPI_Issend, &buffer->envelope, bytes, MPI_BYTE, peer->rank, PX_TAG_ENVELOPE,
               engine->comm, handle);
    else
        PX_MPI(engine, MPI_Isend, &buffer->envelope, bytes, MPI_BYTE, peer->rank, PX_TAG_ENVELOPE,
               engine->comm, handle);
}

static void on_landed(px_engine *engine, void *buffer)
{
    (void)engine;
    ((px_buffer *)buffer)->landed = true;
}

bool px_wire_probe(px_engine *engine)
{
    int found = 0;
    int bytes = 0;
    MPI_Status status;
    if (px_engine_broken(engine) ||
        !PX_MPI(engine, MPI_Iprobe, MPI_ANY_SOURCE, PX_TAG_ENVELOPE, engine->comm, &found,
                &status) ||
        !found || !PX_MPI(engine, MPI_Get_count, &status, MPI_BYTE, &bytes))
        return false;
    px_peer *peer = px_peer_of(engine, status.MPI_SOURCE);
    px_buffer *buffer = px_buffer_new_vital(engine, (size_t)bytes - sizeof(px_envelope));
    MPI_Request *handle =
        px_engine_watch(engine, (px_watch){on_landed, buffer, NULL, status.MPI_SOURCE, true});
    if (!buffer || !handle)
        return false;
    buffer->rank = status.MPI_SOURCE;
    buffer->peer = peer;
    buffer->landed = false;
    DL_APPEND(engine->links->landing, buffer);
    if (PX_MPI(engine, MPI_Irecv, &buffer->envelope, bytes, MPI_BYTE, buffer->rank, PX_TAG_ENVELOPE,
               engine->comm, handle))
        px_engine_test_latest(engine);
    return true;
}

px_buffer *px_wire_next(px_links *links)
{
    const uint64_t scan = ++links->n_scans;
    for (px_buffer *buffer = links->landing; buffer; buffer = buffer->next) {
        if (!buffer->landed)
            buffer->peer->stalled_in = scan;
        else if (buffer->peer->stalled_in != scan)
            return buffer;
    }
    return NULL;
}

void px_wire_abandon(px_engine *engine)
{
    px_links *links = engine->links;
    links->last_words.envelope = (px_envelope){.form = PX_FORM_ABANDON};
    memcpy(links->last_words.body, &engine->failure, sizeof links->last_words.body);
    for (int rank = 0; rank < engine->size; rank++) {
        MPI_Request handle = MPI_REQUEST_NULL;
        if (rank == engine->rank ||
            MPI_Isend(&links->last_words, sizeof links->last_words, MPI_BYTE, rank, PX_TAG_ENVELOPE,
                      engine->comm, &handle) != MPI_SUCCESS)
            continue;
        int done = 0;
        MPI_Test(&handle, &done, MPI_STATUS_IGNORE);
        if (handle != MPI_REQUEST_NULL) {
            links->last_words_pending = true;
            MPI_Request_free(&handle);
        }
    }
}
