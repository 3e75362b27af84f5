! Every cell, ghosts too, must end with its wrapped place in the grid, in fields of three types.
subroutine test_grid()
    type(pexch_grid) :: grid
    type(pexch_block) :: mine
    type(pexch_plan) :: halo
    type(pexch_request) :: request
    type(pexch_stats) :: stats
    integer, allocatable, target, asynchronous :: place(:, :, :), expected(:, :, :)
    complex, allocatable, target, asynchronous :: wave(:, :)
    type(particle), allocatable, target, asynchronous :: cell(:, :)
    integer :: i, j, nx, ny
    grid%dims = 2
    grid%extent(:2) = [7, 5]
    grid%ghost_low(:2) = [2, 1]
    grid%ghost_high(:2) = [1, 1]
    grid%periodic = .true.
    call ok(pexch_grid_split(grid, n_ranks, rank, mine))
    call ok(pexch_plan_create_grid(context, 'grid', grid, [mine], halo))
    nx = int(mine%extent(1))
    ny = int(mine%extent(2))
    allocate (place(2, -2:nx, -1:ny), expected(2, -2:nx, -1:ny), source=-1)
    do concurrent(i=-2:nx, j=-1:ny)
        expected(:, i, j) = int(modulo(mine%start(:2) + [i, j], grid%extent(:2)))
    end do
    place(:, 0:nx - 1, 0:ny - 1) = expected(:, 0:nx - 1, 0:ny - 1)
    wave = cmplx(place(1, :, :), place(2, :, :))
    allocate (cell(nx + 3, ny + 2), source=particle(0, 0))
    cell%id = place(2, :, :)

    call ok(pexch_plan_update(halo, [pexch_field(place, components=2), pexch_field(wave), &
                                     pexch_field(cell)], request))
    call ok(pexch_wait(request))
    call expect(all(place == expected), 'ghosts with two components')
    call expect(all(wave == cmplx(expected(1, :, :), expected(2, :, :))), 'complex ghosts')
    call expect(all(cell%id == expected(2, :, :)), 'ghosts of a derived type')
    call ok(pexch_plan_stats(halo, stats))
    call expect(stats%calls == 1, 'the statistics of a plan')

    call refused(pexch_plan_update(halo, [pexch_field(wave(:, 2:))]), 'pexch_plan_update')
    call refused(pexch_plan_update(halo, [pexch_field(wave(:, 1:0))]), 'pexch_plan_update')
    call refused(pexch_plan_update(halo, [pexch_field(wave(2:, :))]), 'one stride')
    call refused(pexch_plan_update(halo, [pexch_field(wave, components=0)]), 'must be positive')
    call pexch_plan_destroy(halo)
end subroutine

! Each rank has two blocks of one cell, on a ring.
subroutine test_blocks()
    type(pexch_grid) :: grid
    type(pexch_block) :: blocks(2)
    type(pexch_plan) :: halo
    integer, target :: a(2), b(2)
    grid%dims = 1
    grid%extent(1) = 2*n_ranks
    grid%ghost_high(1) = 1
    grid%periodic(1) = .true.
    blocks%start(1) = 2*rank + [0, 1]
    blocks%extent(1) = 1
    call ok(pexch_plan_create_grid(context, '', grid, blocks, halo))
    a = [2*rank, -1]
    b = [2*rank + 1, -1]
    call ok(pexch_plan_update(halo, [pexch_field(a), pexch_field(b)]))
    call expect(a(2) == 2*rank + 1 .and. b(2) == 2*next, 'two blocks on a rank')
    call refused(pexch_plan_update(halo, [pexch_field(a)]), 'every block')
    call pexch_plan_destroy(halo)
end subroutine

subroutine test_ids()
    type(pexch_plan) :: plan
    integer(c_int64_t) :: ids(3)
    real(c_double), target :: x(4)
    ids = [2*next + 1, -1, 2*next]
    call ok(pexch_plan_create_ghosts(context, 'ghosts', 2, ids(1:3:2), plan))
    x = [2*rank, 2*rank + 1, -1, -1]
    call ok(pexch_plan_update(plan, [pexch_field(x)]))
    call expect(all(x(3:) == ids(1:3:2)), 'ghosts by id')
    call ok(pexch_plan_accumulate(plan, [pexch_field(x)], PEXCH_SUM))
    call expect(all(x(:2) == [4*rank, 4*rank + 2]), 'accumulate')
    call pexch_plan_destroy(plan)
    call refused(pexch_plan_create_ghosts(context, '', 0_c_size_t, ids(1:1), plan), 'pexch_plan')
    call refused(pexch_plan_create_ghosts(context, '', -1, ids(1:0), plan), 'pexch_plan')

    ids = 2_c_int64_t**40*[rank, next, previous]
    call ok(pexch_plan_create_ids(context, 'ids', ids(1:1), ids(2:3), plan))
    x = rank
    call ok(pexch_plan_update(plan, [pexch_field(x)]))
    call expect(all(x == [rank, next, previous, rank]), 'arbitrary ids')
    call pexch_plan_destroy(plan)
end subroutine

subroutine test_lists()
    type(pexch_plan) :: plan
    integer(c_int64_t), target :: from(2), to(2)
    logical(c_bool), target :: flips(2)
    real, target :: flux(4), plain(4)
    from = [1, 0]
    to = [2, 3]
    flips = [.true., .false.]
    call ok(pexch_plan_create_lists(context, 'faces', [pexch_index_list(next, from, flips)], &
                                    [pexch_index_list(previous, to)], plan))
    flux = [rank + 1, rank + 10, 0, 0]
    plain = flux
    call ok(pexch_plan_update(plan, [pexch_field(flux, flags=PEXCH_FIELD_ORIENTED), &
                                     pexch_field(plain)]))
    call expect(all(flux(3:) == [-previous - 10, previous + 1]), 'an oriented field')
    call expect(all(plain(3:) == [previous + 10, previous + 1]), 'a plain field')
    call ok(pexch_plan_forward(plan, [pexch_field(plain(:2))], [pexch_field(flux)]))
    call expect(all(flux(3:) == [previous + 10, previous + 1]), 'forward on lists')
    call pexch_plan_destroy(plan)
    call refused(pexch_plan_create_lists(context, '', [pexch_index_list(next, from, flips(:1))], &
                                         [pexch_index_list(previous, to)], plan), 'flips and')
end subroutine
