! Heat spreads over a periodic square whose cells stay on the GPU. A sine wave keeps its shape and
! decays at a known rate, which checks the result. Without a GPU, OpenACC runs it on the host.
! With a GPU, gfortran needs its offloading compiler, or else ACC_DEVICE_TYPE=host.
!
!     mpifort -fopenacc heat.f90 $(pkg-config --cflags --libs pexch-fortran) -o heat
!     mpiexec -n 4 ./heat
program heat
    use, intrinsic :: iso_fortran_env, only: error_unit, real64
    use mpi_f08
    use openacc
    use pexch
    implicit none

    integer, parameter :: n = 64, steps = 200
    ! rate is the diffusivity times the time step, in cells squared.
    real(real64), parameter :: rate = 0.2_real64, k = 2*acos(-1.0_real64)/n
    type(pexch_context) :: context
    type(pexch_grid) :: grid
    type(pexch_block) :: mine
    type(pexch_plan) :: halo
    real(real64), allocatable :: wave(:, :), t(:, :), next(:, :)
    real(real64) :: decay, peak, error
    integer :: rank, n_ranks, nx, ny, i, j, step
    logical :: on_gpu

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, n_ranks)
    on_gpu = acc_get_device_type() == acc_device_nvidia
    if (on_gpu) call acc_set_device_num(mod(rank, acc_get_num_devices(acc_device_nvidia)), &
                                        acc_device_nvidia)

    grid%dims = 2
    grid%extent(:2) = n
    grid%ghost_low(:2) = 1
    grid%ghost_high(:2) = 1
    grid%periodic(:2) = .true.
    call check(pexch_context_create(MPI_COMM_WORLD, '', context))
    call check(pexch_grid_split(grid, n_ranks, rank, mine))
    call check(pexch_plan_create_grid(context, 'square', grid, [mine], halo))

    nx = int(mine%extent(1))
    ny = int(mine%extent(2))
    allocate (wave(nx, ny), t(0:nx + 1, 0:ny + 1), next(0:nx + 1, 0:ny + 1), source=0.0_real64)
    do concurrent (i = 1:nx, j = 1:ny)
        wave(i, j) = sin(k*(mine%start(1) + i + mine%start(2) + j))
    end do
    t(1:nx, 1:ny) = wave

    !$acc data copy(t) create(next)
    do step = 1, steps, 2
        call advance(t, next, nx, ny)
        call advance(next, t, nx, ny)
    end do
    !$acc end data

    decay = (1 - 8*rate*sin(k/2)**2)**steps
    call check(pexch_allreduce(context, maxval(abs(t(1:nx, 1:ny) - decay*wave)), error, PEXCH_MAX))
    call check(pexch_allreduce(context, maxval(t(1:nx, 1:ny)), peak, PEXCH_MAX))
    if (rank == 0) print '(3a, f8.6, a, es7.1)', 'on the ', trim(merge('GPU ', 'host', on_gpu)), &
        ': peak ', peak, ', error ', error

    deallocate (wave, t, next)
    call pexch_plan_destroy(halo)
    call pexch_context_destroy(context)
    call MPI_Finalize()
    if (.not. error < 1e-12_real64) error stop 'the wave has not decayed as it should'

contains

    subroutine advance(old, new, nx, ny)
        integer, intent(in) :: nx, ny
        real(real64), intent(inout), target :: old(0:nx + 1, 0:ny + 1), new(0:nx + 1, 0:ny + 1)
        integer :: i, j, flags
        flags = merge(PEXCH_FIELD_DEVICE, 0, on_gpu)
        !$acc host_data use_device(old)
        call check(pexch_plan_update(halo, [pexch_field(old, flags=flags)]))
        !$acc end host_data

        !$acc parallel loop collapse(2) present(old, new)
        do j = 1, ny
            do i = 1, nx
                new(i, j) = old(i, j) + rate*(old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + &
                                              old(i, j + 1) - 4*old(i, j))
            end do
        end do
    end subroutine

    subroutine check(status)
        integer, intent(in) :: status
        if (status == PEXCH_OK) return
        write (error_unit, '(a)') pexch_last_error()
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

end program
