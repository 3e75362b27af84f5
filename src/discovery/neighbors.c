/* One trip among declared neighbours. A destination answers its sources, if only with an empty
 * message, so no sender gets more than a round ahead of a slow receiver.
 *
 * A rank may send a neighbour several messages. All but the last carry PX_FLAG_NOT_LAST, and the
 * receiver posts one more receive when such a message is complete. So it never takes a message of
 * the next round, and those of one source arrive in their order, whichever routes they take. */
#include "discovery/algorithms.h"

#include "base/table.h"

static void send_failure(px_round *round)
{
    const px_ranks destinations = round->history->destinations;
    round->sends = px_scratch(&round->request, destinations.count, sizeof *round->sends);
    round->n_sends = round->sends ? destinations.count : 0;
    for (size_t i = 0; i < round->n_sends; i++)
        round->sends[i] = (px_outgoing){.rank = destinations.ranks[i], .flags = PX_FAILURE};
}

static void receive_from(pexch_request *request, int rank)
{
    px_receive(request, 0, &(px_incoming){.rank = rank, .bytes = PX_ANY_SIZE});
}

/* Posts all but the last send to each rank, and takes them off the list. */
static void send_all_but_last(px_round *round)
{
    pexch_request *request = &round->request;
    size_t kept = 0;
    request->flags |= PX_FLAG_NOT_LAST;
    for (size_t i = 0; i < round->n_sends; i++) {
        const px_outgoing send = round->sends[i];
        if (i + 1 == round->n_sends || round->sends[i + 1].rank != send.rank) {
            round->sends[kept++] = send;
            continue;
        }
        px_send(request, 0, &send);
        if (send.rank == request->engine->rank)
            receive_from(request, send.rank);
    }
    request->flags &= (uint16_t)~PX_FLAG_NOT_LAST;
    round->n_sends = kept;
}

/* The arrived messages have the latest first, so those of one source change places. */
static int by_source_and_age(const px_buffer *first, const px_buffer *second)
{
    return first->rank < second->rank ? -1 : 1;
}

/* Runs until no message announces another. A rank knows those to itself without being told. */
static void receive_announced(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (!(request->flags & PX_FLAG_NOT_LAST))
        return;
    px_transfers *transfers = px_transfers_of(request);
    const px_buffer *examined = round->examined;
    round->examined = transfers->arrived;
    for (const px_buffer *buffer = round->examined; buffer != examined; buffer = buffer->next) {
        if (px_flags_of(&buffer->envelope) & PX_FLAG_NOT_LAST &&
            buffer->rank != request->engine->rank) {
            receive_from(request, buffer->rank);
            px_then(request, receive_announced);
        }
    }
    if (!request->next_stage)
        LL_SORT(transfers->arrived, by_source_and_age);
}

void px_neighbors(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (px_failed(request))
        send_failure(round);
    const bool repeats = px_repeats_rank(round->sends, round->n_sends, sizeof *round->sends);
    if (repeats)
        send_all_but_last(round);
    px_meet_send(request, 0, round->sends, round->n_sends, round->history->sources);
    px_meet_receive(request, 0, round->history->sources, 0);
    /* Its messages to itself need sorting too. */
    if (repeats)
        request->flags |= PX_FLAG_NOT_LAST;
    if (!px_may_go_on(request) || request->flags & PX_FLAG_NOT_LAST)
        px_then(request, receive_announced);
}
