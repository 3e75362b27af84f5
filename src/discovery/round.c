/* What every round does before and after its algorithm. */
#include "discovery/algorithms.h"

enum { MOST_SMALL_ON_AVERAGE = 512, MOST_LIGHT = 32 * 1024 };

static const struct {
    px_stage *run;
    bool posts_collective;
} algorithms[PX_ALGORITHM_COUNT] = {
    [PX_ALLTOALL] = {px_alltoall, true},    [PX_NBX] = {px_nbx, true},
    [PX_DIRECT] = {px_direct, false},       [PX_SPARSE] = {px_sparse, false},
    [PX_REPEAT] = {px_sparse, false},       [PX_CRYSTAL] = {px_crystal, false},
    [PX_AGGREGATE] = {px_aggregate, false}, [PX_NEIGHBORS] = {px_neighbors, false}};

void px_round_prepare(px_round *round, px_history *history)
{
    pexch_request *request = &round->request;
    round->history = history;
    if (!history->choice_holds)
        history->algorithm = px_choose(request->engine, history, &history->reason);
    history->choice_holds = true;
    history->flags = 0;
    history->needs_consensus = false;
    request->counters->algorithms |= 1U << history->algorithm;
    if (algorithms[history->algorithm].posts_collective)
        px_turn_reserve(request);
}

static uint16_t own_flags(const px_round *round)
{
    const px_ranks remembered = round->history->destinations;
    bool moved = round->n_sends != remembered.count;
    size_t bytes = 0;
    size_t bundled = 0;
    for (size_t i = 0; i < round->n_sends; i++) {
        const px_outgoing *send = &round->sends[i];
        moved = moved || send->rank != remembered.ranks[i];
        bytes += send->bytes;
        bundled += send->bytes <= PX_MOST_BUNDLED ? send->bytes : 0;
    }
    return (
        uint16_t)((round->n_sends > 0 ? PX_FLAG_SENT : 0) |
                  (2 * round->n_sends < (size_t)round->request.engine->size ? PX_FLAG_SPARSE : 0) |
                  (bytes > MOST_SMALL_ON_AVERAGE * round->n_sends ? PX_FLAG_LARGE : 0) |
                  (moved ? PX_FLAG_MOVED : 0) | (bundled > MOST_LIGHT ? PX_FLAG_HEAVY : 0));
}

void px_round_run(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (px_failed(request))
        round->n_sends = 0;
    request->flags = px_failed(request) ? PX_FLAG_TROUBLE : own_flags(round);
    round->started = true;
    algorithms[round->history->algorithm].run(request);
}

void px_round_end(pexch_request *request)
{
    px_history *history = ((px_round *)request)->history;
    if (request->flags & PX_FLAG_TROUBLE) {
        /* Explaining changes the signature, by which a late message would be refused. */
        px_then_settled(request, px_explain);
        return;
    }
    history->flags = request->flags;
    history->needs_consensus = history->algorithm == PX_NBX;
    if (request->flags & PX_FLAG_SENT && request->flags != history->pattern) {
        history->pattern = request->flags;
        history->choice_holds = false;
    }
}
