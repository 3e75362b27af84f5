/* The algorithm direct: every rank sends every other its message, or an empty one. So each hears
 * from all in one trip, and that is the consensus. */
#ifndef PX_DISCOVERY_DIRECT_H
#define PX_DISCOVERY_DIRECT_H

#include "discovery/round.h"

/* A round with at most one send, which is to another rank, has no order to keep. */
PX_INLINE void px_direct_in_any_order(pexch_request *request, const px_outgoing *sends,
                                      size_t n_sends, int n_others)
{
    const int me = request->engine->rank;
    const px_outgoing own = n_sends > 0 ? sends[0] : (px_outgoing){.rank = me};
    if (n_sends > 0)
        px_send(request, 0, &own);
    for (int i = 0; (size_t)n_others > n_sends && i < n_others; i++)
        if (i + (i >= me) != own.rank)
            px_send(request, 0, &(px_outgoing){.rank = i + (i >= me)});
    for (int i = 0; i < n_others; i++)
        px_receive(request, 0, &(px_incoming){.rank = i + (i >= me), .bytes = PX_ANY_SIZE});
    if (px_may_go_on(request))
        px_round_end(request);
    else
        px_then(request, px_round_end);
}

/* px_round_run for a round that has not failed, with the most common rounds compiled into the
 * caller. sends and n_sends are the round's. */
PX_INLINE void px_round_run_inline(px_round *round, const px_outgoing *sends, size_t n_sends)
{
    pexch_request *request = &round->request;
    const px_engine *engine = request->engine;
    px_round_start(round, sends, n_sends);
    if (round->history->algorithm != PX_DIRECT || engine->nodes.count > 1 || n_sends > 1 ||
        (n_sends == 1 && sends->rank == engine->rank))
        round->history->run(request);
    else if (engine->size == 2)
        px_direct_in_any_order(request, sends, n_sends, 1);
    else
        px_direct_in_any_order(request, sends, n_sends, engine->size - 1);
}

#endif
