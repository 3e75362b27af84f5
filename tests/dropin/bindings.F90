! One program for mpif.h, use mpi and use mpi_f08, as BINDING is 1, 2 or 3.
program bindings
#if BINDING == 2
    use mpi
#elif BINDING == 3
    use mpi_f08
#endif
    implicit none
#if BINDING == 1
    include 'mpif.h'
    external :: MPI_Wait
#endif
#if BINDING == 3
#define HANDLE(name) type(name)
#define LAST
#else
#define HANDLE(name) integer
#define LAST , error
#endif
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Request) :: requests(2)
    integer :: error, rank, step, provided, sent(2), got(2)
    integer, parameter :: ones(2) = 1, starts(2) = [1, 0]
    double precision :: total(1)

    call MPI_Init_thread(MPI_THREAD_SINGLE, provided LAST)
    call MPI_Comm_dup(MPI_COMM_WORLD, comm LAST)
    call MPI_Comm_rank(comm, rank LAST)
    sent = 10*rank + [1, 2]
    do step = 1, 5
        total = rank + step
        error = -1
        call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm, error)
        if (error /= MPI_SUCCESS .or. total(1) /= 2*step + 1) error stop 'allreduce'
        call MPI_Alltoall(sent, 1, MPI_INTEGER, got, 1, MPI_INTEGER, comm LAST)
        if (any(got /= [1, 11] + rank)) error stop 'alltoall'
        call MPI_Alltoallv(sent, ones, starts, MPI_INTEGER, got, ones, starts, MPI_INTEGER, &
                           comm LAST)
        if (any(got /= [12, 2] - rank)) error stop 'alltoallv'
        call MPI_Allgather(sent, 1, MPI_INTEGER, got, 1, MPI_INTEGER, comm LAST)
        if (any(got /= [1, 11])) error stop 'allgather'
#if BINDING == 1
        call wait_with(MPI_Wait)
#endif
        call MPI_Barrier(comm LAST)
        call MPI_Irecv(got, 2, MPI_INTEGER, 1 - rank, 0, comm, requests(1) LAST)
        call MPI_Isend(sent, 2, MPI_INTEGER, 1 - rank, 0, comm, requests(2) LAST)
        call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE LAST)
        if (any(got /= 10*(1 - rank) + [1, 2])) error stop 'isend'
    end do
    call MPI_Comm_free(comm LAST)
#if BINDING == 3
    call MPI_Finalize()
#else
    call MPI_Finalize(error)
#endif
#if BINDING == 1
contains
    subroutine wait_with(routine)
        external :: routine
        requests(1) = MPI_REQUEST_NULL
        call routine(requests(1), MPI_STATUS_IGNORE, error)
        if (error /= MPI_SUCCESS) error stop 'wait'
    end subroutine
#endif
end program
