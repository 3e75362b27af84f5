/* Two ranks swap a number, and each forks a child that exits. With an argument, the program starts
 * MPI behind the drop-in's back. */
#include <mpi.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1)
        PMPI_Init(&argc, &argv);
    else
        MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    const pid_t child = fork();
    if (child == 0)
        exit(EXIT_SUCCESS);
    const int has_forked = child > 0 && waitpid(child, NULL, 0) == child;
    return MPI_Finalize() != MPI_SUCCESS || !has_forked || received != 1 - rank;
}
