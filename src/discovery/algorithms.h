/* The algorithms, and the steps that they share. */
#ifndef PX_DISCOVERY_ALGORITHMS_H
#define PX_DISCOVERY_ALGORITHMS_H

#include "discovery/round.h"

px_stage px_alltoall, px_nbx, px_direct, px_sparse, px_crystal, px_aggregate, px_neighbors;

/* The same on every rank, as it follows from the settings, the nodes and the pattern. */
px_algorithm px_choose(const px_engine *engine, const px_history *history, const char **reason);

/* The same for the step between nodes: PX_DIRECT, PX_CRYSTAL or PX_SPARSE. */
px_algorithm px_choose_between_nodes(const px_engine *engine, const px_history *history);

/* Takes every message on the lane until all ranks have completed their synchronous sends, which
 * also spreads the flags. flags are px_receive_flags. */
void px_listen_until_agreed(px_round *round, unsigned lane, unsigned flags, px_stage *then);

/* Routes the bundler's items to their destinations. If the round has relays, it routes them to
 * their destinations' nodes, among the ranks with this one's position on their node. */
void px_crystal_route(px_round *round, px_stage *then);

#endif
