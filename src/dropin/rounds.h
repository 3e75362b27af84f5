/* Groups the program's messages into the rounds of a trace. A rank's round ends when it waits,
 * sends by another call, or sends to the same rank again. */
#ifndef PX_DROPIN_ROUNDS_H
#define PX_DROPIN_ROUNDS_H

#include "dropin/calls.h"

/* Collective over MPI_COMM_WORLD. */
void px_rounds_start(void);
void px_rounds_end(void);

void px_rounds_add(px_mpi_call call, int world_rank, uint64_t bytes);

/* Ends the open round. One that every rank ends in this call is recorded even if it is empty, as
 * it keeps the ranks' later rounds aligned. */
void px_rounds_close(px_mpi_call call, bool is_everywhere);

#endif
