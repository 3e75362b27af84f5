/* A program that knows only MPI. Its argument names the scene to play. */
#ifndef TEST_SOLVER_H
#define TEST_SOLVER_H

#include <mpi.h>
#include <stdbool.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

extern int rank, size;

/* Ends the job unless the condition holds. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *what);

/* Yields the core while it waits, as the ranks may share it. */
void await(MPI_Request *request);

/* Makes that many calls of MPI_Allreduce, and checks them. */
void sum(MPI_Comm comm, int times);

/* Each compares the blocking calls with MPI's own nonblocking ones. */
void compare_reductions(MPI_Comm comm);
void compare_alltoalls(MPI_Comm comm);

/* Scenes. */
void rounding(void);
void special_values(void);
void liberties(void);

#endif
