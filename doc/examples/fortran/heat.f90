! Heat spreads round a ring of cells: a grid plan fills the ghosts, and an exact sum shows that no
! heat is lost. The output is the same on any number of ranks.
!
!     mpifort heat.f90 $(pkg-config --cflags --libs pexch-fortran) -o heat
!     mpiexec -n 3 ./heat
program heat
    use, intrinsic :: iso_fortran_env, only: error_unit, real64
    use mpi_f08
    use pexch
    implicit none

    type(pexch_context) :: context
    type(pexch_grid) :: grid
    type(pexch_block) :: mine
    type(pexch_plan) :: halo
    real(real64), allocatable, target :: t(:)
    real(real64) :: total, peak
    integer :: rank, n_ranks, n, step

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, n_ranks)
    call check(pexch_context_create(MPI_COMM_WORLD, '', context))

    grid%dims = 1
    grid%extent(1) = 24
    grid%ghost_low(1) = 1
    grid%ghost_high(1) = 1
    grid%periodic(1) = .true.
    call check(pexch_grid_split(grid, n_ranks, rank, mine))
    call check(pexch_plan_create_grid(context, 'ring', grid, [mine], halo))

    ! All the heat starts in the grid's first cell.
    n = int(mine%extent(1))
    allocate (t(0:n + 1), source=0.0_real64)
    if (mine%start(1) == 0) t(1) = 1

    do step = 1, 10
        call check(pexch_plan_update(halo, [pexch_field(t)]))
        t(1:n) = (t(0:n - 1) + 2*t(1:n) + t(2:n + 1))/4
    end do

    call check(pexch_sum_exact(context, t(1:n), total))
    call check(pexch_allreduce(context, maxval(t(1:n)), peak, PEXCH_MAX))
    if (rank == 0) print '(a, f8.6, a, f8.6)', 'total ', total, ', peak ', peak

    deallocate (t)
    call pexch_plan_destroy(halo)
    call pexch_context_destroy(context)
    call MPI_Finalize()

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status == PEXCH_OK) return
        write (error_unit, '(a)') pexch_last_error()
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

end program
