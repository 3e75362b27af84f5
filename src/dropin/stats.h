/* The table by MPI call that PEXCH_STATS asks for. */
#ifndef PX_DROPIN_STATS_H
#define PX_DROPIN_STATS_H

#include "dropin/calls.h"
#include "dropin/verdict.h"

/* Collective over MPI_COMM_WORLD. */
void px_stats_start(void);
void px_stats_end(void);

void px_stats_add_call(px_mpi_call call, px_verdict verdict, uint64_t nanoseconds);
void px_stats_add_traffic(px_mpi_call call, uint64_t messages, uint64_t bytes);
void px_stats_add_other_type(MPI_Datatype type);

/* For a process that used MPI without the drop-in seeing it start. Needs no MPI. */
void px_stats_report_bypass(void);

#endif
