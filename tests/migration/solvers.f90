! The Fortran recipes of doc/migration.md, against values that each rank works out alone.
! page.sh checks that the page shows the included code.
program solvers
    use, intrinsic :: iso_c_binding, only: c_size_t
    use, intrinsic :: iso_fortran_env, only: int64, real64
    use mpi
    use pexch
    implicit none
    type(pexch_context) :: context
    integer :: rank, n_ranks, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, n_ranks, error)
    call check(pexch_context_create(MPI_COMM_WORLD, 'ranks_per_node=2', context))
    call test_gs_op(n_fields=1)
    call test_gs_op(n_fields=3)
    call test_tuples(n_long=2)
    call test_tuples(n_long=0)
    call test_pencils(1, [.true., .true., .true.])
    call test_pencils(2, [.false., .true., .false.])
    call test_pencils(2, [.false., .false., .true.])
    call pexch_context_destroy(context)
    call MPI_Finalize(error)
contains
    include 'nek.inc'
    include 'pencils.inc'

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= PEXCH_OK) error stop pexch_last_error()
    end subroutine

    ! Ids repeat within a rank and between ranks, and some are 0.
    elemental integer function id_at(holder, i)
        integer, intent(in) :: holder, i
        id_at = mod(i*i + 3*holder, 11)
    end function

    ! Small enough for exact products.
    elemental real(real64) function value_at(holder, i, field)
        integer, intent(in) :: holder, i, field
        value_at = mod(5*holder + 3*i + field, 7) - 2.5_real64
    end function

    subroutine test_gs_op(n_fields)
        integer, intent(in) :: n_fields
        integer, parameter :: n = 12, room = n + 2
        type(pexch_plan) :: plan
        real(real64) :: u(room, n_fields), expected(room, n_fields), results(4)
        real(real64), allocatable :: copies(:)
        integer :: ids(n*n_ranks), op, field, holder, i, k

        ids = [((id_at(holder, i), i=1, n), holder=0, n_ranks - 1)]
        call gs_setup(plan, int(ids(n*rank + 1:), int64), n)
        do op = 1, 4
            u = reshape([((value_at(rank, i, field), i=1, room), field=1, n_fields)], shape(u))
            expected = u
            do field = 1, n_fields
                do k = 1, n
                    if (id_at(rank, k) == 0) cycle
                    copies = pack([((value_at(holder, i, field), i=1, n), holder=0, n_ranks - 1)], &
                                  ids == id_at(rank, k))
                    results = [sum(copies), product(copies), minval(copies), maxval(copies)]
                    expected(k, field) = results(op)
                end do
            end do
            call gs_op(plan, u, room, n_fields, op)
            if (any(abs(u - expected) > 1e-14_real64*abs(expected))) error stop 'gs_op is wrong'
        end do
        call pexch_plan_destroy(plan)
    end subroutine

    ! Rank r starts with mod(5 + 3 r, 8) tuples: none on rank 1.
    subroutine test_tuples(n_long)
        integer, intent(in) :: n_long
        type(pexch_channel) :: channels(3)
        integer :: vi(2, 8*n_ranks), n, source, i, k
        integer(int64) :: vl(n_long, 8*n_ranks)
        real(real64) :: vr(3, 8*n_ranks)

        do i = 1, 3
            call check(pexch_channel_create(context, '', channels(i)))
        end do
        n = mod(5 + 3*rank, 8)
        do i = 1, n
            vi(:, i) = [i, mod(id_at(rank, i), n_ranks)]
            vl(:, i) = 2_int64**40*i + rank
            vr(:, i) = value_at(rank, i, [1, 2, 3])
        end do
        call tuple_transfer(channels, n, vi, vl, vr, key=2)
        k = 0
        do source = 0, n_ranks - 1
            do i = 1, mod(5 + 3*source, 8)
                if (mod(id_at(source, i), n_ranks) /= rank) cycle
                k = k + 1
                if (any(vi(:, k) /= [i, source]) .or. any(vl(:, k) /= 2_int64**40*i + source) .or. &
                    any(vr(:, k) /= value_at(source, i, [1, 2, 3]))) error stop 'a tuple is wrong'
            end do
        end do
        if (n /= k) error stop 'the number of tuples is wrong'
        do i = 1, 3
            call pexch_channel_destroy(channels(i))
        end do
    end subroutine

    subroutine test_pencils(level, periodic)
        integer, intent(in) :: level
        logical, intent(in) :: periodic(3)
        integer, parameter :: cells(3) = [3, 9, 7]
        type(pexch_plan) :: plan
        real(real64), allocatable, target :: q(:, :, :, :)
        real(real64), allocatable :: expected(:, :, :, :)
        integer :: parts(3), place(3), first(3), last(3), cell(3), side(2), i, j, k
        logical :: wanted(4)

        parts = [1, 0, 0]
        call MPI_Dims_create(n_ranks, 3, parts, error)
        place = [0, rank/parts(3), mod(rank, parts(3))]
        first = cells*place/parts + 1
        last = cells*(place + 1)/parts
        allocate (q(cells(1), first(2) - level:last(2) + level, &
                    first(3) - level:last(3) + level, 4), source=-1.0_real64)
        allocate (expected, source=q)
        do k = lbound(q, 3), ubound(q, 3)
            do j = lbound(q, 2), ubound(q, 2)
                side = merge(1, 0, [j, k] > last(2:3)) - merge(1, 0, [j, k] < first(2:3))
                wanted = [all(side >= 0), side(1) <= 0 .and. side(2) == 0, &
                          side(1) == 0 .and. side(2) <= 0, .true.]
                do i = 1, cells(1)
                    cell = merge(modulo([i, j, k] - 1, cells) + 1, [i, j, k], periodic)
                    if (any(cell < 1 .or. cell > cells)) cycle
                    where (wanted) expected(i, j, k, :) = sum(cell*[10, 100, 1000]) + [1, 2, 3, 4]
                    if (all(side == 0)) q(i, j, k, :) = expected(i, j, k, :)
                end do
            end do
        end do
        call create_halo(cells(1), cells(2), cells(3), periodic, first, last - first + 1, &
                         level, plan)
        call update_sides(plan, q(:, :, :, 1), q(:, :, :, 2), q(:, :, :, 3))
        call check(pexch_plan_update(plan, [pexch_field(q(:, :, :, 4))]))
        if (any(q /= expected)) error stop 'a halo is wrong'
        call pexch_plan_destroy(plan)
    end subroutine
end program
