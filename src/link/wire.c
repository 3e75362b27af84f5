/* The link over MPI.
 *
 * Why it is correct: all envelopes have one tag, so MPI keeps those of one sender in order, and
 * they are handed on in that order, without waiting for any other sender. Each is probed for first,
 * so its buffer has exactly its size and nothing is ever truncated. */
#include "link/links.h"

static void on_sent(px_engine *engine, void *parcel)
{
    px_link_sent(engine, parcel);
}

void px_wire_send(px_engine *engine, px_peer *peer, px_parcel *parcel)
{
    MPI_Request *handle =
        px_engine_watch(engine, (px_watch){on_sent, parcel, parcel->request, peer->rank, false});
    if (!handle)
        return;
    peer->wired = true;
    const int bytes = (int)(sizeof parcel->envelope + parcel->bytes);
    if (parcel->synchronous)
        PX_MPI(engine, MPI_Issend, &parcel->envelope, bytes, MPI_BYTE, peer->rank, PX_TAG_ENVELOPE,
               engine->comm, handle);
    else
        PX_MPI(engine, MPI_Isend, &parcel->envelope, bytes, MPI_BYTE, peer->rank, PX_TAG_ENVELOPE,
               engine->comm, handle);
}

static void on_landed(px_engine *engine, void *parcel)
{
    (void)engine;
    ((px_parcel *)parcel)->landed = true;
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
    px_parcel *parcel = px_parcel_new_vital(engine, (size_t)bytes - sizeof(px_envelope));
    MPI_Request *handle =
        px_engine_watch(engine, (px_watch){on_landed, parcel, NULL, status.MPI_SOURCE, true});
    if (!parcel || !handle)
        return false;
    parcel->rank = status.MPI_SOURCE;
    parcel->peer = peer;
    parcel->landed = false;
    DL_APPEND(engine->links->landing, parcel);
    if (PX_MPI(engine, MPI_Irecv, &parcel->envelope, bytes, MPI_BYTE, parcel->rank, PX_TAG_ENVELOPE,
               engine->comm, handle))
        px_engine_test_latest(engine);
    return true;
}

px_parcel *px_wire_next(px_links *links)
{
    const uint64_t scan = ++links->n_scans;
    for (px_parcel *parcel = links->landing; parcel; parcel = parcel->next) {
        if (!parcel->landed)
            parcel->peer->stalled_in = scan;
        else if (parcel->peer->stalled_in != scan)
            return parcel;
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
