/* One trip among declared neighbours. A destination answers its sources, if only with an empty
 * message, so no sender gets more than a round ahead of a slow receiver. */
#include "discovery/algorithms.h"

static void send_failure(px_round *round)
{
    const px_ranks destinations = round->history->destinations;
    round->sends = px_scratch(&round->request, destinations.count, sizeof *round->sends);
    round->n_sends = round->sends ? destinations.count : 0;
    for (size_t i = 0; i < round->n_sends; i++)
        round->sends[i] = (px_outgoing){.rank = destinations.ranks[i], .flags = PX_FAILURE};
}

void px_neighbors(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (px_failed(request))
        send_failure(round);
    px_meet_send(request, 0, round->sends, round->n_sends, round->history->sources);
    px_meet_receive(request, 0, round->history->sources, 0);
}
