/* NBX on pexch's own links, with a consensus in place of the barrier; and its variant "repeat", in
 * which the remembered partners need no acknowledgement.
 *
 * Why it is correct: a rank contributes only when its synchronous sends are where their receivers
 * will find them, so after the consensus nothing unexpected is still on its way. The other messages
 * are awaited by name. Both ends remember a pair in the same round, since the flags decide that. */
#include "discovery/algorithms.h"

static void stop(pexch_request *request)
{
    px_stop_listening(request);
    px_then(request, ((px_round *)request)->after_step);
}

static void take_in(pexch_request *request)
{
    px_links_take_in(request);
    px_then(request, stop);
}

static void consensus(pexch_request *request)
{
    px_consensus_on_flags(request, NULL, take_in);
}

void px_listen_until_agreed(px_round *round, unsigned lane, unsigned flags, px_stage *then)
{
    round->after_step = then;
    px_receive(&round->request, lane,
               &(px_incoming){PEXCH_ANY_RANK, PX_LISTEN | flags, PX_ANY_SIZE, NULL, NULL});
    px_then(&round->request, consensus);
}

/* Empties the set, and makes room in it. */
static bool renew(px_engine *engine, px_ranks *set, size_t count)
{
    px_pool_give(set->ranks);
    *set = (px_ranks){px_engine_take(engine, count * sizeof(int)), 0};
    return set->ranks != NULL;
}

static void remember_partners(pexch_request *request)
{
    const px_round *round = (px_round *)request;
    px_ranks *destinations = &round->history->destinations;
    px_ranks *sources = &round->history->sources;
    if (!renew(request->engine, destinations, round->n_sends) ||
        !renew(request->engine, sources, px_buffer_count(px_transfers_of(request)->arrived)))
        return;
    for (size_t i = 0; i < round->n_sends; i++)
        destinations->ranks[destinations->count++] = round->sends[i].rank;
    for (const px_buffer *buffer = px_transfers_of(request)->arrived; buffer; buffer = buffer->next)
        sources->ranks[sources->count++] = buffer->rank;
    px_ranks_tidy(destinations);
    px_ranks_tidy(sources);
    px_round_end(request);
}

static void learn(pexch_request *request)
{
    const unsigned news = PX_FLAG_SENT | PX_FLAG_MOVED;
    if ((request->flags & (news | PX_FLAG_TROUBLE)) == news)
        px_then_settled(request, remember_partners);
    else
        px_round_end(request);
}

void px_sparse(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const px_history *history = round->history;
    const bool repeats = history->algorithm == PX_REPEAT;
    px_meet_send(request, 0, round->sends, round->n_sends,
                 repeats ? history->destinations : PX_NOBODY);
    px_meet_receive(request, 0, repeats ? history->sources : PX_NOBODY, PX_BACKGROUND);
    px_listen_until_agreed(round, 0, PX_BACKGROUND, learn);
}
