/* Linked into pexch-bench, this rigs MPI so that tests know the right outcome:
 *
 * - The clock shows one second for each message sent and each MPI_Alltoall, so times are counts.
 * - RIGGED_DAMAGE=isend or alltoallv changes the last byte of a message that is 70,000 bytes long
 *   and sent by that call; RIGGED_DAMAGE=issend does so for those of pexch and of NBX.
 */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { DAMAGED_BYTES = 70000 };

static double now;

double MPI_Wtime(void)
{
    return now += 1e-3;
}

static void damage(const char *call, const void *data, int count)
{
    const char *wanted = getenv("RIGGED_DAMAGE");
    if (wanted && strcmp(wanted, call) == 0 && count == DAMAGED_BYTES)
        ((unsigned char *)data)[count - 1] ^= 1U;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    now++;
    damage("isend", buf, count);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    now++;
    damage("issend", buf, count);
    return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    now++;
    return PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    now++;
    damage("alltoallv", (const char *)sendbuf + sdispls[0], sendcounts[0]);
    return PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls,
                          recvtype, comm);
}
