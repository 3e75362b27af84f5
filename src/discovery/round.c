/* What every round does before and after its algorithm. */
#include "discovery/algorithms.h"

static const struct {
    px_stage *run;
    bool posts_collective;
} algorithms[PX_ALGORITHM_COUNT] = {
    [PX_ALLTOALL] = {px_alltoall, true},    [PX_NBX] = {px_nbx, true},
    [PX_DIRECT] = {px_direct, false},       [PX_SPARSE] = {px_sparse, false},
    [PX_REPEAT] = {px_sparse, false},       [PX_CRYSTAL] = {px_crystal, false},
    [PX_AGGREGATE] = {px_aggregate, false}, [PX_NEIGHBORS] = {px_neighbors, false}};

void px_history_choose(const px_engine *engine, px_history *history)
{
    history->algorithm = px_choose(engine, history, &history->reason);
    history->run = algorithms[history->algorithm].run;
    history->posts_collective = algorithms[history->algorithm].posts_collective;
    history->choice_holds = true;
}

void px_round_run(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (px_failed(request))
        round->n_sends = 0;
    px_round_start(round, round->sends, round->n_sends);
    if (px_failed(request))
        request->flags = PX_FLAG_TROUBLE;
    round->history->run(request);
}
