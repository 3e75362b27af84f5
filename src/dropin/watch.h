/* Notes what the program's MPI calls did, for PEXCH_STATS and PEXCH_TRACE. Any thread may. */
#ifndef PX_DROPIN_WATCH_H
#define PX_DROPIN_WATCH_H

#include "dropin/blocks.h"
#include "dropin/job.h"
#include "dropin/verdict.h"

static inline bool px_watches(void)
{
    return __builtin_expect(px_job.is_watched, false) && !px_inside;
}

/* A call that began at start, in px_nanoseconds, and has just returned. */
void px_note_call(px_mpi_call call, px_verdict verdict, uint64_t start);

/* The traffic of a call that has succeeded. */
void px_note_reduction(px_mpi_call call, MPI_Count count, MPI_Datatype type, MPI_Comm comm);
void px_note_alltoall(px_mpi_call call, const px_blocks *sent, MPI_Comm comm);
void px_note_bytes(px_mpi_call call, MPI_Count count, MPI_Datatype type);
void px_note_send(px_mpi_call call, int count, MPI_Datatype type, int dest, MPI_Comm comm);
void px_note_persistent(MPI_Request request, int count, MPI_Datatype type, int dest, MPI_Comm comm);
void px_note_start(px_mpi_call call, MPI_Request request);
void px_note_wait(void);

/* Collective over MPI_COMM_WORLD. */
void px_watch_start(void);
void px_watch_end(void);

#endif
