/* MPICH spins in a blocking call, which starves the ranks that it waits for on a small machine. */
#ifndef TEST_SPINNING_H
#define TEST_SPINNING_H

#include <stdbool.h>

/* While it is set, an MPI that spins on UCX yields the core whenever this thread finds no work. */
extern _Thread_local bool test_mpi_yields;

#endif
