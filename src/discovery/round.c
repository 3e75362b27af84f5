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

void px_round_prepare(px_round *round, px_habits *habits)
{
    pexch_request *request = &round->request;
    round->habits = habits;
    if (!habits->choice_holds)
        habits->algorithm = px_choose(request->engine, habits, &habits->reason);
    habits->choice_holds = true;
    habits->facts = 0;
    habits->needs_consensus = false;
    request->counters->algorithms |= 1U << habits->algorithm;
    if (algorithms[habits->algorithm].posts_collective)
        px_turn_reserve(request);
}

static uint8_t own_facts(const px_round *round)
{
    const px_ranks remembered = round->habits->destinations;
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
        uint8_t)((round->n_sends > 0 ? PX_FACT_SENT : 0) |
                 (2 * round->n_sends < (size_t)round->request.engine->size ? PX_FACT_SPARSE : 0) |
                 (bytes > MOST_SMALL_ON_AVERAGE * round->n_sends ? PX_FACT_LARGE : 0) |
                 (moved ? PX_FACT_MOVED : 0) | (bundled > MOST_LIGHT ? PX_FACT_HEAVY : 0));
}

void px_round_run(pexch_request *request)
{
    px_round *round = (px_round *)request;
    if (px_failed(request))
        round->n_sends = 0;
    request->facts = px_failed(request) ? PX_FACT_TROUBLE : own_facts(round);
    round->started = true;
    algorithms[round->habits->algorithm].run(request);
}

void px_round_end(pexch_request *request)
{
    px_habits *habits = ((px_round *)request)->habits;
    if (request->facts & PX_FACT_TROUBLE) {
        /* Explaining changes the signature, by which a late message would be refused. */
        px_then_settled(request, px_explain);
        return;
    }
    habits->facts = request->facts;
    habits->needs_consensus = habits->algorithm == PX_NBX;
    if (request->facts & PX_FACT_SENT && request->facts != habits->lessons) {
        habits->lessons = request->facts;
        habits->choice_holds = false;
    }
}
