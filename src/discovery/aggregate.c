/* Small messages from one node to another travel as one: from the members to a relay of their
 * node, to the relay in the same position on the other, and to the members there.
 *
 * Why it is correct: members and relays of a node always write to each other, if only an empty
 * bundle, and the step between the nodes is a complete algorithm of its own. So every rank's flags
 * reach every rank, and each knows when it has all of its items. */
#include "discovery/algorithms.h"

/* Every member writes to every relay, so more would cost more than they spread. */
enum { MOST_RELAYS = 4 };

static px_ranks first_members(const px_nodes *nodes, int count)
{
    return (px_ranks){nodes->members + nodes->first[nodes->mine], (size_t)count};
}

static bool is_relay(const px_round *round)
{
    return round->request.engine->nodes.my_index < round->n_relays;
}

static px_ranks relays(const px_round *round)
{
    return first_members(&round->request.engine->nodes, round->n_relays);
}

static px_ranks ranks_served(const px_round *round)
{
    const px_nodes *nodes = &round->request.engine->nodes;
    return first_members(nodes, is_relay(round) ? px_node_size(nodes, nodes->mine) : 0);
}

/* The relays in this one's position. */
static px_ranks counterparts(px_round *round)
{
    const px_nodes *nodes = &round->request.engine->nodes;
    px_ranks set = {px_scratch(&round->request, (size_t)nodes->count, sizeof(int)), 0};
    for (int node = 0; set.ranks && node < nodes->count; node++)
        set.ranks[set.count++] = px_node_member(nodes, node, nodes->my_index);
    px_ranks_tidy(&set);
    return set;
}

static void unload(pexch_request *request)
{
    px_bundler *bundler = &((px_round *)request)->bundler;
    px_bundler_take(request, bundler);
    px_bundler_unload(request, bundler);
    px_then(request, px_round_end);
}

static void hand_out(pexch_request *request)
{
    px_round *round = (px_round *)request;
    px_bundler *bundler = &round->bundler;
    px_bundler_take(request, bundler);
    for (size_t i = 0; i < bundler->count; i++)
        bundler->items[i].hop = bundler->items[i].record.destination;
    px_bundler_ship(request, bundler, PX_LANE_FROM_RELAY, ranks_served(round));
    px_meet_receive(request, PX_LANE_FROM_RELAY, relays(round), 0);
    px_then(request, unload);
}

static void ship_to_counterparts(px_round *round, px_ranks expectant)
{
    const px_nodes *nodes = &round->request.engine->nodes;
    for (size_t i = 0; i < round->bundler.count; i++) {
        px_item *item = &round->bundler.items[i];
        item->hop =
            px_node_member(nodes, nodes->node_of[item->record.destination], nodes->my_index);
    }
    px_bundler_ship(&round->request, &round->bundler, PX_LANE_CARRIED, expectant);
    px_meet_receive(&round->request, PX_LANE_CARRIED, expectant, 0);
}

static void cross(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const px_algorithm algorithm = px_choose_between_nodes(request->engine, round->history);
    px_bundler_take(request, &round->bundler);
    px_then(request, hand_out);
    if (algorithm == PX_SPARSE) {
        ship_to_counterparts(round, PX_NOBODY);
        px_listen_until_agreed(round, PX_LANE_CARRIED, 0, hand_out);
    } else if (is_relay(round) && algorithm == PX_CRYSTAL) {
        px_crystal_route(round, hand_out);
    } else if (is_relay(round)) {
        ship_to_counterparts(round, counterparts(round));
    }
}

void px_aggregate(pexch_request *request)
{
    px_round *round = (px_round *)request;
    const px_engine *engine = request->engine;
    const px_nodes *nodes = &engine->nodes;
    const int most_relays = nodes->smallest < MOST_RELAYS ? nodes->smallest : MOST_RELAYS;
    round->n_relays = round->history->pattern & PX_FLAG_HEAVY ? most_relays : 1;

    px_bundler *bundler = &round->bundler;
    px_bundler_load(request, bundler, round->sends, round->n_sends, true);
    for (size_t i = 0; i < bundler->count; i++) {
        const int destination = bundler->items[i].record.destination;
        /* By both nodes, so that receiving is spread as sending is. */
        const int relay = (nodes->mine + nodes->node_of[destination]) % round->n_relays;
        if (destination != engine->rank)
            bundler->items[i].hop = px_node_member(nodes, nodes->mine, relay);
    }
    px_bundler_ship(request, bundler, PX_LANE_TO_RELAY, relays(round));
    px_meet_receive(request, PX_LANE_TO_RELAY, ranks_served(round), 0);
    px_then(request, cross);
}
