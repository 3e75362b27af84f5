/* A run's dealings with a neighbour over MPI, where the route is not direct.
 *
 * Why a run never needs its peer to call pexch again: a started run posts all its sends at once,
 * and its receives too if it knows their tags. A rank therefore waits for a send only if its
 * receive is sure to have been posted, or the peer has said that it blocks. Any other send it
 * leaves to the engine, with a copy of the data.
 *
 * There are two limits: the chunks that flow.c posts at once, and a blocking call that sends
 * straight from its field to a peer that disagrees. That waits until the peer has noticed. */
#ifndef PX_SCHEDULE_MPI_ROUTE_H
#define PX_SCHEDULE_MPI_ROUTE_H

#include "schedule/flow.h"

/* Takes the memory for both directions, or fails the run. */
void px_mpi_route_open(px_run *run, px_neighbor *neighbor);

/* Once the run has packed. */
void px_mpi_route_start(px_run *run, px_neighbor *neighbor);

/* Sends a message that a notice announces: from the neighbour's buffer if it has one, and else from
 * the fields, by what has been heard. */
void px_mpi_route_send_announced(px_run *run, px_neighbor *neighbor);

/* Receives or drains the message of a notice that has been read. */
void px_mpi_route_receive_announced(px_run *run, px_neighbor *neighbor, const px_layout *layout);

/* Whether the neighbour has sent something other than what a posted receive expects. */
bool px_mpi_route_has_surprise(px_run *run, const px_neighbor *neighbor, const px_route_to *route);

/* Advances the flows of a neighbour, with or without a mailbox. Returns whether anything moved. */
bool px_mpi_route_advance(px_run *run, px_neighbor *neighbor, px_effort effort);

#endif
