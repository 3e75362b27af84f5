/* A crystal router with Bruck's steps, for any number of ranks.
 *
 * Why it is correct: in the step of distance d, a power of two, each rank passes on what has d in
 * the binary form of the way that it has left to go. So everything arrives within ceil(log2 n)
 * steps. A bundle is sent even if it is empty, so by then each rank has heard of all. */
#include "discovery/algorithms.h"

static void step(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const px_engine *engine = request->engine;
    const px_nodes *nodes = &engine->nodes;
    const bool of_nodes = round->n_relays > 0;
    const int64_t size = of_nodes ? nodes->count : engine->size;
    const int64_t me = of_nodes ? nodes->mine : engine->rank;
    const int64_t distance = (int64_t)1 << round->n_steps++;
    px_bundler_take(request, &round->bundler);
    if (distance >= size) {
        px_then(request, round->after_step);
        return;
    }

    int ahead = (int)((me + distance) % size);
    int behind = (int)((me + size - distance) % size);
    if (of_nodes) {
        ahead = px_node_member(nodes, ahead, nodes->my_index);
        behind = px_node_member(nodes, behind, nodes->my_index);
    }
    for (size_t i = 0; i < round->bundler.count; i++) {
        px_item *item = &round->bundler.items[i];
        const int rank = item->record.destination;
        const int64_t way = ((of_nodes ? nodes->node_of[rank] : rank) + size - me) % size;
        item->hop = way & distance ? ahead : engine->rank;
    }
    px_bundler_ship(request, &round->bundler, PX_LANE_CARRIED, (px_ranks){&ahead, 1});
    px_meet_receive(request, PX_LANE_CARRIED, (px_ranks){&behind, 1}, 0);
    px_then(request, step);
}

void px_crystal_route(px_round *round, px_stage *then)
{
    round->after_step = then;
    px_then(&round->request, step);
}

static void unload(pexch_request *request)
{
    px_bundler_unload(request, &((px_round *)request)->bundler);
    px_then(request, px_round_end);
}

void px_crystal(pexch_request *request)
{
    px_round *round = (px_round *)request;
    px_bundler_load(request, &round->bundler, round->sends, round->n_sends, false);
    px_crystal_route(round, unload);
}
