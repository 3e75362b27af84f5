! What the tests of device fields share: a periodic grid, two plans, and the values to expect.
! Each rank has 4 by 6 cells, and the ranks lie along the first axis.
module device_fixture
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mpi_f08
    use pexch
    implicit none

    integer, parameter :: nx = 4, ny = 6
    real(c_double), parameter :: unset = -1, blank(nx + 2, ny + 2) = unset
    ! This rank's array before an update, after it, and after a sum of all copies of each cell.
    real(c_double), protected, dimension(nx + 2, ny + 2) :: owned, filled, combined
    ! Its array on the other side of pencils.
    real(c_double), protected, allocatable :: rows(:, :)
    type(pexch_context) :: context
    type(pexch_plan) :: halo, pencils
    integer :: rank, n_ranks

contains

    include 'expect.inc'

    ! For a mistake on rank 0. On up to three ranks all are its neighbours, and so must fail too.
    subroutine refused(status, cause)
        integer, intent(in) :: status
        character(*), intent(in) :: cause
        call expect(status == PEXCH_ERR_ARGUMENT, 'a refusal: '//cause)
        if (rank == 0) call expect(index(pexch_last_error(), cause) > 0, 'an error with: '//cause)
    end subroutine

    subroutine start_job()
        call MPI_Init()
        call MPI_Comm_rank(MPI_COMM_WORLD, rank)
        call MPI_Comm_size(MPI_COMM_WORLD, n_ranks)
        call expect(n_ranks == 2 .or. n_ranks == 3, 'two or three ranks')
        call work_out_values()
    end subroutine

    subroutine create_plans(options)
        character(*), intent(in) :: options
        type(pexch_grid) :: grid
        type(pexch_block) :: mine, across
        call ok(pexch_context_create(MPI_COMM_WORLD, options, context))
        grid%dims = 2
        grid%extent(:2) = [nx*n_ranks, ny]
        call ok(pexch_grid_split_into(grid, [0, 1], n_ranks, rank, mine))
        call ok(pexch_grid_split_into(grid, [1, 0], n_ranks, rank, across))
        mine%allocated(:2) = [nx + 2, ny + 2]
        mine%origin(:2) = 1
        call ok(pexch_plan_create_transpose(context, 'pencils', grid, pexch_layout([mine]), &
                                            pexch_layout([across], [2, 1]), pencils))
        grid%ghost_low(:2) = 1
        grid%ghost_high(:2) = 1
        grid%periodic(:2) = .true.
        call ok(pexch_plan_create_grid(context, 'halo', grid, [mine], halo))
    end subroutine

    subroutine destroy_plans()
        call pexch_plan_destroy(halo)
        call pexch_plan_destroy(pencils)
        call pexch_context_destroy(context)
    end subroutine

    ! x and y count from 0 in the whole grid.
    pure real(c_double) function value_at(x, y)
        integer, intent(in) :: x, y
        value_at = 100*modulo(x, nx*n_ranks) + modulo(y, ny) + 1
    end function

    pure function with_ghosts(cells, ghosts)
        real(c_double), intent(in) :: cells(nx + 2, ny + 2), ghosts(nx + 2, ny + 2)
        real(c_double) :: with_ghosts(nx + 2, ny + 2)
        with_ghosts = ghosts
        with_ghosts(2:nx + 1, 2:ny + 1) = cells(2:nx + 1, 2:ny + 1)
    end function

    subroutine work_out_values()
        integer :: i, j
        filled = reshape([((value_at(nx*rank + i, j), i=-1, nx), j=-1, ny)], shape(filled))
        owned = with_ghosts(filled, blank)
        ! A cell has two copies at a side of its block, and four at a corner.
        combined = 4*filled
        combined(3:nx, :) = combined(3:nx, :)/2
        combined(:, 3:ny) = combined(:, 3:ny)/2
        allocate (rows(ny/n_ranks, nx*n_ranks))
        do concurrent (j = 1:size(rows, 1), i = 1:size(rows, 2))
            rows(j, i) = value_at(i - 1, size(rows, 1)*rank + j - 1)
        end do
    end subroutine

end module
