/* The collectives that pexch can run, for any language and width of count. Each returns its
 * verdict. If that is PX_TAKEN_OVER, *result has MPI's code; else the call has yet to be made. */
#ifndef PX_DROPIN_COLLECTIVES_H
#define PX_DROPIN_COLLECTIVES_H

#include "dropin/blocks.h"
#include "dropin/verdict.h"

px_verdict px_barrier(MPI_Comm comm, int *result);

px_verdict px_allreduce(const void *in, void *out, MPI_Count count, MPI_Datatype type, MPI_Op op,
                        MPI_Comm comm, int *result);

/* MPI_Alltoall, MPI_Alltoallv or MPI_Allgather. */
px_verdict px_alltoall(px_mpi_call call, const px_blocks *sent, const px_blocks *received,
                       MPI_Comm comm, int *result);

#endif
