! The forms that a ported solver writes.

subroutine test_in_place()
    type(pexch_request) :: request
    integer, target, asynchronous :: x(2)
    integer(c_int64_t) :: at
    integer :: op, total
    total = n_ranks*(n_ranks + 1)/2
    x = [1, rank + 1]
    call ok(pexch_allreduce(context, x, PEXCH_SUM))
    call expect(all(x == [n_ranks, total]), 'a sum in place')
    x = [rank, -rank]
    op = PEXCH_MAX
    call ok(pexch_allreduce(context, x, op, request))
    call ok(pexch_wait(request))
    call expect(all(x == [n_ranks - 1, 0]) .and. op == PEXCH_MAX, 'a started maximum in place')
    x = rank + 1
    call ok(pexch_reduce(context, 0, x, PEXCH_SUM))
    call expect(all(x == merge(total, rank + 1, rank == 0)), 'a sum in place at the root')
    x = -rank
    at = 10*rank
    call ok(pexch_allreduce_located(context, x(1), at, PEXCH_MIN))
    call expect(x(1) == 1 - n_ranks .and. at == 10*(n_ranks - 1), 'a located minimum in place')
    x = rank + 1
    call ok(pexch_allreduce_with(context, x, add_integers))
    call expect(all(x == total), 'a combiner in place')
    x = rank + 1
    call ok(pexch_prefix_sum(context, x))
    call expect(all(x == rank*(rank + 1)/2), 'a prefix sum in place')
end subroutine

subroutine add_integers(left, right, out, count, user) bind(C)
    type(c_ptr), value :: left, right, out, user
    integer(c_size_t), value :: count
    integer, pointer :: first(:), second(:), sums(:)
    call expect(.not. c_associated(user), 'no user data')
    call c_f_pointer(left, first, [count])
    call c_f_pointer(right, second, [count])
    call c_f_pointer(out, sums, [count])
    sums = first + second
end subroutine

subroutine test_sources()
    type(pexch_grid) :: grid
    type(pexch_block) :: x, y
    type(pexch_plan) :: plan
    integer, allocatable, target :: v(:, :, :)
    type(cell), target :: p(2)
    complex(c_double), target :: z(2)
    real(c_double), target :: got(2)
    integer(c_int64_t) :: ids(2)
    integer :: status
    grid%dims = 3
    grid%extent(:3) = [5, 7, 4]
    call ok(pexch_grid_split_into(grid, [1, 0, 1], n_ranks, rank, x))
    call ok(pexch_grid_split_into(grid, [1, 1, 0], n_ranks, rank, y))
    call ok(pexch_plan_create_transpose(context, '', grid, pexch_layout([x]), &
                                        pexch_layout([y], [2, 1, 3]), plan))
    allocate (v(7, 5, y%extent(3)), source=0)
    call transpose_input(plan, numbered(x, [1, 2, 3]), v)
    call expect(all(v == numbered(y, [2, 1, 3])), 'a transpose of an intent(in) array')
    call pexch_plan_destroy(plan)

    ids = 2*rank + [0, 1]
    call ok(pexch_plan_create_repartition(context, '', ids, ids + 2*(next - rank), plan))
    p%x = -1
    p%y = real(ids, c_double)
    status = pexch_plan_forward(plan, [pexch_source(p%y)], [pexch_field(got)])
    if (status /= PEXCH_OK) call refused(status, 'not contiguous')
    if (status == PEXCH_OK) call expect(all(got == 2*next + [0, 1]), 'a member as a source')
    call expect(all(p%x == -1 .and. p%y == ids), 'the array of that member')
    z = cmplx(-1, ids, c_double)
    got = 0
    status = pexch_plan_forward(plan, [pexch_source(z%im)], [pexch_field(got)])
    if (status /= PEXCH_OK) call refused(status, 'not contiguous')
    if (status == PEXCH_OK) call expect(all(got == 2*next + [0, 1]), 'a part as a source')
    p(1)%v = [ids(1), -1_c_int64_t, ids(2)]
    call ok(pexch_plan_forward(plan, [pexch_source(p(1)%v(::2))], [pexch_field(got)]))
    call expect(all(got == 2*next + [0, 1]), 'a section as a source')
    call pexch_plan_destroy(plan)
end subroutine

subroutine transpose_input(plan, u, v)
    type(pexch_plan), intent(in) :: plan
    integer, intent(in), target :: u(0:, 0:, 0:)
    integer, intent(inout), target :: v(:, :, :)
    call ok(pexch_plan_forward(plan, [pexch_source(u)], [pexch_field(v)]))
    call refused(pexch_plan_backward(plan, [pexch_source(v)], [pexch_source(u)]), &
                 'in from(1), this call writes')
end subroutine

subroutine test_lengths()
    type(pexch_plan) :: plan
    real, target :: u(3), v(3), w(2, 3)
    call ok(pexch_plan_create_shared(context, '', int([rank, -1, next], c_int64_t), plan))
    u = [1, 7, 10]
    v = -u
    w = spread(u, 1, 2)
    call combine_as_of_old(plan, u, v, w)
    call expect(all(u == [11, 7, 11]) .and. all(v == -u), 'f(1) and f(*) with a length')
    call expect(all(w == spread(u, 1, 2)), 'f(2, *) with a length')
    call refused(pexch_plan_combine(plan, [pexch_field(u, length=2)], PEXCH_SUM), 'a length of 2')
    call refused(pexch_plan_combine(plan, [pexch_field(u(:2), length=3)], PEXCH_SUM), 'more than')
    call refused(pexch_plan_combine(plan, [pexch_field(u(1), length=3)], PEXCH_SUM), 'an array')
    call refused(pexch_plan_combine(plan, [pexch_field(u, length=-1)], PEXCH_SUM), 'negative')
    call refused(pexch_plan_combine(plan, [pexch_field(w(1, :), length=3)], PEXCH_SUM), &
                 'contiguous')
    call pexch_plan_destroy(plan)
end subroutine

subroutine combine_as_of_old(plan, one, star, pairs)
    type(pexch_plan), intent(in) :: plan
    real, target :: one(1), star(*), pairs(2, *)
    call ok(pexch_plan_combine(plan, [pexch_field(one, length=3), pexch_field(star, length=3), &
                                      pexch_field(pairs, 2, length=3)], PEXCH_SUM))
end subroutine

subroutine test_sides()
    type(pexch_plan) :: halo
    integer, target :: u(5, 6), expected(5, 6)
    call make_strip(3, 1, halo)
    expected = filled(3, 1, [0, 0])
    u = hollow(expected, 1)
    expected(1, :) = -1
    expected(:, 6) = -1
    call ok(pexch_plan_update(halo, [pexch_field(u, flags=ior(PEXCH_FIELD_SKIP_LOW(1), &
                                                              PEXCH_FIELD_SKIP_HIGH(2)))]))
    call expect(all(u == expected), 'two sides skipped')
    call refused(pexch_plan_update(halo, [pexch_field(u, flags=PEXCH_FIELD_SKIP_LOW(0))]), '1 to 6')
    call refused(pexch_plan_update(halo, [pexch_field(u, flags=PEXCH_FIELD_SKIP_HIGH(7))]), &
                 '1 to 6')
    call pexch_plan_destroy(halo)
end subroutine

! A sum of ones counts the copies of each entry, which is a product over the axes.
subroutine test_grid_sums()
    integer, parameter :: along_cells(6) = [2, 2, 1, 1, 2, 2]
    integer, parameter :: along_faces(7) = [2, 2, 2, 1, 2, 2, 2]
    type(pexch_plan) :: halo
    integer, target :: cells(6, 6), faces(7, 6)
    integer :: j
    call make_strip(4, 1, halo)
    cells = 1
    faces = 1
    call ok(pexch_plan_combine(halo, [pexch_field(cells), &
                                      pexch_field(faces, flags=PEXCH_FIELD_STAGGERED(1))], &
                               PEXCH_SUM))
    do j = 1, 6
        call expect(all(cells(:, j) == along_cells*along_cells(j)), 'the copies of cells')
        call expect(all(faces(:, j) == along_faces*along_cells(j)), 'the copies of faces')
    end do
    call refused(pexch_plan_combine(halo, [pexch_field(faces)], PEXCH_SUM), 'shape (7, 6)')
    call pexch_plan_destroy(halo)
end subroutine

subroutine test_accumulate_backward()
    type(pexch_plan) :: plan
    integer(c_int64_t) :: ids(2)
    integer, target :: roots(1), leaves(2)
    complex, target :: z(1), w(2)
    ids = [rank, next]
    call ok(pexch_plan_create_repartition(context, '', ids(:1), ids, plan))
    roots = 1000
    leaves = [rank, 10*rank]
    call ok(pexch_plan_accumulate_backward(plan, [pexch_source(leaves)], [pexch_field(roots)], &
                                           PEXCH_SUM))
    call expect(roots(1) == 1000 + rank + 10*previous, 'leaves added to their root')
    call refused(pexch_plan_accumulate_backward(plan, [pexch_field(w)], [pexch_field(z)], &
                                                PEXCH_PROD), 'complex')
    call pexch_plan_destroy(plan)
end subroutine
