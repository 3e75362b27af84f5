/* The classic way: MPI_Ialltoall of the sizes, then the payloads. Every rank sees every rank's
 * flags and signature, so all skip the payloads alike if there is trouble. */
#include "discovery/algorithms.h"

#include <string.h>

typedef struct px_size_note {
    uint64_t size; /* in bytes, or the count itself if only sizes are asked for */
    uint32_t signature, flags;
} px_size_note;

static const px_size_note *notes_received(const px_round *round)
{
    return round->notes + round->request.engine->size;
}

static void deliver_sizes(px_round *round)
{
    px_engine *engine = round->request.engine;
    const px_size_note *notes = notes_received(round);
    for (int rank = 0; rank < engine->size; rank++) {
        px_buffer *size = notes[rank].size ? px_buffer_new_vital(engine, sizeof(uint64_t)) : NULL;
        if (size) {
            memcpy(size->data, &notes[rank].size, size->bytes);
            size->rank = rank;
            px_deliver(&round->request, size);
        }
    }
}

static void move_payloads(px_round *round, size_t n_sources)
{
    const px_size_note *notes = notes_received(round);
    px_incoming *recvs = px_scratch(&round->request, n_sources, sizeof *recvs);
    if (!recvs)
        return;
    for (size_t rank = 0, at = 0; at < n_sources; rank++)
        if (notes[rank].size > 0)
            recvs[at++] = (px_incoming){.rank = (int)rank, .bytes = notes[rank].size};
    round->started = true;
    px_exchange_buf(&round->request, 0, round->sends, round->n_sends, recvs, n_sources);
}

static void read_notes(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const px_size_note *notes = notes_received(round);
    size_t n_sources = 0;
    for (int rank = 0; rank < request->engine->size; rank++) {
        const bool agrees = notes[rank].signature == px_short_signature(request);
        request->flags |= (uint16_t)(agrees ? notes[rank].flags : PX_FLAG_TROUBLE);
        n_sources += notes[rank].size > 0;
    }
    px_then(request, px_round_end);
    if (request->flags & PX_FLAG_TROUBLE)
        return;
    if (round->sizes_only)
        deliver_sizes(round);
    else
        move_payloads(round, n_sources);
}

static void swap_notes(pexch_request *request)
{
    px_size_note *notes = ((px_round *)request)->notes;
    const px_engine *engine = request->engine;
    PX_COLLECTIVE(request, MPI_Ialltoall, notes, sizeof *notes, MPI_BYTE, notes + engine->size,
                  sizeof *notes, MPI_BYTE, engine->comm);
    px_turn_pass(request);
    px_then(request, read_notes);
}

void px_alltoall(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const size_t n_ranks = (size_t)request->engine->size;
    round->started = false;
    round->notes = px_scratch(request, 2 * n_ranks, sizeof *round->notes);
    if (!round->notes)
        return;
    for (size_t rank = 0; rank < n_ranks; rank++)
        round->notes[rank] = (px_size_note){0, px_short_signature(request), request->flags};
    for (size_t i = 0; i < round->n_sends; i++) {
        const px_outgoing *send = &round->sends[i];
        round->notes[send->rank].size =
            round->sizes_only ? *(const uint64_t *)send->data : send->bytes;
    }
    px_turn_await(request, swap_notes);
}
