! Prints the sum that ring.c does, that of (rank + 1)**2.
program ring
    use mpi_f08
    use pexch
    implicit none

    type(pexch_context) :: context
    integer :: rank, total

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    if (pexch_context_create(MPI_COMM_WORLD, '', context) /= PEXCH_OK) error stop 1
    if (pexch_allreduce(context, (rank + 1)**2, total, PEXCH_SUM) /= PEXCH_OK) error stop 2
    if (rank == 0) print '(3a, i0)', 'pexch ', pexch_version(), ': ', total
    call pexch_context_destroy(context)
    call MPI_Finalize()
end program
