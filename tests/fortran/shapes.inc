! A periodic grid in which each rank has nx by 4 cells, with width ghost layers.
subroutine make_strip(nx, width, halo)
    integer, intent(in) :: nx, width
    type(pexch_plan), intent(out) :: halo
    type(pexch_grid) :: grid
    type(pexch_block) :: mine
    grid%dims = 2
    grid%extent(:2) = [nx, 4*n_ranks]
    grid%ghost_low(:2) = width
    grid%ghost_high(:2) = width
    grid%periodic = .true.
    mine%start(2) = 4*rank
    mine%extent(:2) = [nx, 4]
    call ok(pexch_plan_create_grid(context, 'strip', grid, [mine], halo))
end subroutine

! What an array of such a block holds once its ghosts are filled: a number for each place.
function filled(nx, width, faces) result(values)
    integer, intent(in) :: nx, width, faces(2)
    integer :: values(nx + 2*width + faces(1), 4 + 2*width + faces(2)), i, j
    do concurrent(i=1:size(values, 1), j=1:size(values, 2))
        values(i, j) = modulo(i - 1 - width, nx) + 1000*modulo(4*rank + j - 1 - width, 4*n_ranks)
    end do
end function

! The same with -1 in the outer layers.
function hollow(values, layers)
    integer, intent(in) :: values(:, :), layers
    integer :: hollow(size(values, 1), size(values, 2)), last(2)
    last = shape(values) - layers
    hollow = -1
    hollow(layers + 1:last(1), layers + 1:last(2)) = values(layers + 1:last(1), layers + 1:last(2))
end function

! The first extent is above 127, so that it takes two bytes of a field's entry.
subroutine test_variables()
    integer, parameter :: nx = 130
    type(pexch_plan) :: halo
    integer, dimension(nx + 2, 6) :: full, start
    integer, dimension(nx + 2, 6, 3), target :: last, counted
    integer, target :: first(3, nx + 2, 6), both(2, nx + 2, 6, 3)
    complex(c_double), target :: wave(nx + 2, 6, 3)
    type(particle), target :: cell(nx + 2, 6, 3)
    integer :: k
    call make_strip(nx, 1, halo)
    full = filled(nx, 1, [0, 0])
    start = hollow(full, 1)
    do k = 1, 3
        last(:, :, k) = k*start
        first(k, :, :) = k*start
    end do
    counted = last
    both(1, :, :, :) = last
    both(2, :, :, :) = -last
    wave = cmplx(last, -last, c_double)
    cell%id = last
    cell%x = rank
    call ok(pexch_plan_update(halo, [pexch_field(last), pexch_field(counted, components=3), &
                                     pexch_field(first), pexch_field(both), pexch_field(wave), &
                                     (pexch_strided_field(cell(1, 1, k)%id, cell(2, 1, k)%id, &
                                                          6*(nx + 2)), k=1, 3)]))
    do k = 1, 3
        call expect(all(last(:, :, k) == k*full), 'variables last')
        call expect(all(first(k, :, :) == k*full), 'variables first')
    end do
    call expect(all(counted == last), 'variables last, with components')
    call expect(all(both(1, :, :, :) == last .and. both(2, :, :, :) == -last), 'planes of vectors')
    call expect(all(wave == cmplx(last, -last, c_double)), 'complex planes')
    call expect(all(cell%id == last .and. cell%x == rank), 'planes of a member')
    call pexch_plan_destroy(halo)
end subroutine

! Other shapes that put every cell in its place.
subroutine test_reshaped_arrays()
    type(pexch_plan) :: halo
    integer, dimension(5, 6) :: full, start
    integer, target :: flat(31), pairs(2, 30), rows(10, 6), thin(5, 1, 6), roomy(5, 9)
    integer, target :: split(5, 2, 3), planes(30, 2)
    call make_strip(3, 1, halo)
    full = filled(3, 1, [0, 0])
    start = hollow(full, 1)
    flat = reshape(start, shape(flat), pad=[7])
    pairs = spread(flat(:30), 1, 2)
    planes = transpose(pairs)
    rows = reshape(pairs, shape(rows))
    thin = reshape(start, shape(thin))
    split = reshape(start, shape(split))
    roomy = reshape(start, shape(roomy), pad=[7])
    call ok(pexch_plan_update(halo, [pexch_field(flat), pexch_field(pairs, components=2), &
                                     pexch_field(rows, components=2), pexch_field(thin), &
                                     pexch_field(split), pexch_field(roomy), pexch_field(planes)]))
    call expect(all(flat == [full, 7]), 'one dimension')
    call expect(all(pairs == spread([full], 1, 2)) .and. all([rows] == [pairs]), 'joined axes')
    call expect(all([planes] == [full, full]), 'planes of joined axes')
    call expect(all([thin] == [full]) .and. all([split] == [full]), 'split axes')
    call expect(all(roomy(:, :6) == full) .and. all(roomy(:, 7:) == 7), 'room at the end')
    call pexch_plan_destroy(halo)
end subroutine

subroutine test_faces_and_depth()
    type(pexch_plan) :: halo
    integer, target :: u(8, 8), v(7, 9, 2), corner(8, 9), shallow(7, 8)
    call make_strip(3, 2, halo)
    u = hollow(filled(3, 2, [1, 0]), 2)
    v = spread(hollow(filled(3, 2, [0, 1]), 2), 3, 2)
    corner = hollow(filled(3, 2, [1, 1]), 2)
    shallow = hollow(filled(3, 2, [0, 0]), 2)
    call ok(pexch_plan_update(halo, [pexch_field(u, flags=PEXCH_FIELD_STAGGERED(1)), &
                                     pexch_field(v, flags=PEXCH_FIELD_STAGGERED(2)), &
                                     pexch_field(corner, 1, sum(PEXCH_FIELD_STAGGERED([1, 2]))), &
                                     pexch_field(shallow, flags=PEXCH_FIELD_DEPTH(1))]))
    call expect(all(u == filled(3, 2, [1, 0])), 'faces across the first axis')
    call expect(all(v == spread(filled(3, 2, [0, 1]), 3, 2)), 'planes of faces')
    call expect(all(corner == filled(3, 2, [1, 1])), 'vertices')
    call expect(all(shallow == hollow(filled(3, 2, [0, 0]), 1)), 'one layer of two')
    call refused(pexch_plan_update(halo, [pexch_field(u, flags=PEXCH_FIELD_STAGGERED(0))]), &
                 '1 to 6')
    call refused(pexch_plan_update(halo, [pexch_field(u, flags=PEXCH_FIELD_DEPTH(256))]), '255')
    call refused(pexch_plan_update(halo, [pexch_field(u, flags=PEXCH_FIELD_STAGGERED(2))]), &
                 'shape (8, 8), and its block''s array has (7, 9)')
    call pexch_plan_destroy(halo)
end subroutine

subroutine test_wrong_shapes()
    type(pexch_plan) :: halo
    type(pexch_request) :: request
    integer, target, asynchronous :: cells(6, 6), u(7, 6), v(6, 7), other(4, 9), faces(7, 6, 6)
    integer, target :: cube(6, 6, 6), three(6, 6, 3)
    integer :: status
    call make_strip(4, 1, halo)
    cells = rank
    u = rank
    ! Only rank 0 is at fault, and its neighbours must not wait for it.
    if (rank == 0) then
        status = pexch_plan_update(halo, [pexch_field(u)], request)
    else
        status = pexch_plan_update(halo, [pexch_field(cells)], request)
    end if
    status = completed(status, request)
    if (rank == 0 .or. next == 0 .or. previous == 0) &
        call refused(status, 'fields(1) has the shape (7, 6), and its block''s array has (6, 6)', 0)
    call expect(all(u == rank), 'a refused array left alone')
    call refused(pexch_plan_update(halo, [pexch_field(cells), pexch_field(v)]), 'fields(2) has')
    call refused(pexch_plan_update(halo, [pexch_field(other)]), '(4, 9)')
    call refused(pexch_plan_update(halo, [pexch_field(three, components=2)]), '(6, 6, 3)')
    call refused(pexch_plan_update(halo, [pexch_field(faces)]), 'PEXCH_FIELD_PLANAR')

    ! The shape of a cube cannot tell where the variables are.
    call refused(pexch_plan_update(halo, [pexch_field(cube)]), 'PEXCH_FIELD_PLANAR')
    cells = filled(4, 1, [0, 0])
    cube = spread(hollow(cells, 1), 3, 6)
    call ok(pexch_plan_update(halo, [pexch_field(cube, flags=PEXCH_FIELD_PLANAR)]))
    call expect(all(cube == spread(cells, 3, 6)), 'a cube with variables last')
    cube = spread(hollow(cells, 1), 1, 6)
    call ok(pexch_plan_update(halo, [pexch_field(cube, components=6)]))
    call expect(all(cube == spread(cells, 1, 6)), 'a cube with variables first')
    call pexch_plan_destroy(halo)
end subroutine

! Without a grid, only the flag makes planes.
subroutine test_planes_by_index()
    type(pexch_plan) :: plan
    complex, target :: z(2, 3)
    integer, target :: flat(4)
    call ok(pexch_plan_create_ghosts(context, '', 1, [int(next, c_int64_t)], plan))
    z(1, :) = cmplx(rank, [1, 2, 3])
    z(2, :) = 0
    flat = [rank, -1, 10*rank, -1]
    call ok(pexch_plan_update(plan, [pexch_field(z, flags=PEXCH_FIELD_PLANAR), &
                                     pexch_field(flat, 2, PEXCH_FIELD_PLANAR)]))
    call expect(all(z(2, :) == cmplx(next, [1, 2, 3])), 'planes along the last axis')
    call expect(all(flat == [rank, next, 10*rank, 10*next]), 'planes of one dimension')
    call pexch_plan_destroy(plan)
end subroutine
