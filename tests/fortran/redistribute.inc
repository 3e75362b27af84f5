! A number for each cell of a block of a 3D grid, in an array whose axes lie in this order.
function numbered(part, order) result(values)
    type(pexch_block), intent(in) :: part
    integer, intent(in) :: order(3)
    integer :: values(part%extent(order(1)), part%extent(order(2)), part%extent(order(3)))
    integer :: weight(3), i, j, k
    weight = 100**(order - 1)
    do concurrent(i=1:size(values, 1), j=1:size(values, 2), k=1:size(values, 3))
        values(i, j, k) = sum(weight*(int(part%start(order)) + [i, j, k]))
    end do
end function

! From pencils along the first axis to pencils along the second, which is then contiguous.
subroutine test_transpose()
    type(pexch_grid) :: grid
    type(pexch_block) :: x, y
    type(pexch_plan) :: plan
    type(pexch_request) :: request
    integer, allocatable, target, asynchronous :: u(:, :, :, :), v(:, :, :, :)
    grid%dims = 3
    grid%extent(:3) = [5, 7, 4]
    call refused(pexch_grid_split_into(grid, [1, 0], n_ranks, rank, x), 'parts')
    call ok(pexch_grid_split_into(grid, [1, 0, 1], n_ranks, rank, x))
    call ok(pexch_grid_split_into(grid, [1, 1, 0], n_ranks, rank, y))
    call expect(x%extent(1) == 5 .and. x%extent(3) == 4 .and. y%extent(2) == 7, 'whole axes')
    call ok(pexch_plan_create_transpose(context, 'x to y', grid, pexch_layout([x]), &
                                        pexch_layout([y], [2, 1, 3]), plan))
    allocate (u(5, x%extent(2), 4, 2), v(7, 5, y%extent(3), 2))
    u(:, :, :, 1) = numbered(x, [1, 2, 3])
    u(:, :, :, 2) = -u(:, :, :, 1)
    v = 0
    call ok(pexch_plan_forward(plan, [pexch_field(u)], [pexch_field(v)], request))
    call ok(pexch_wait(request))
    call expect(all(v(:, :, :, 1) == numbered(y, [2, 1, 3])), 'a transpose')
    call expect(all(v(:, :, :, 2) == -v(:, :, :, 1)), 'its second variable')
    u = 0
    call ok(pexch_plan_backward(plan, [pexch_field(v)], [pexch_field(u)]))
    call expect(all(u(:, :, :, 2) == -numbered(x, [1, 2, 3])), 'the way back')

    call refused(pexch_plan_forward(plan, [pexch_field(u)], [pexch_field(v(:, :, :, 1))]), &
                 'differ in the number')
    v = reshape(v, [5, 7, size(v, 3), 2])
    call refused(pexch_plan_forward(plan, [pexch_field(u)], [pexch_field(v)]), &
                 'to(1) has the shape (5, 7')
    call pexch_plan_destroy(plan)
    call refused(pexch_plan_create_transpose(context, '', grid, pexch_layout([x]), &
                                             pexch_layout([y], [1, 0, 2]), plan), 'from 1 to dims')
    call refused(pexch_plan_create_transpose(context, '', grid, pexch_layout([x], [2, 1]), &
                                             pexch_layout([y]), plan), 'from 1 to dims')
    deallocate (u, v)
end subroutine

! Only rank 0 has a block to receive into.
subroutine test_transpose_to_one_rank()
    type(pexch_grid) :: grid
    type(pexch_block) :: mine, whole
    type(pexch_layout) :: gathered
    type(pexch_plan) :: plan
    type(pexch_field) :: to(merge(1, 0, rank == 0))
    integer, target :: part(2, 3, 1), all_parts(2, 3, n_ranks)
    grid%dims = 3
    grid%extent(:3) = [2, 3, n_ranks]
    whole%extent = grid%extent
    if (rank == 0) gathered%blocks = [whole]
    call ok(pexch_grid_split_into(grid, [1, 1, n_ranks], n_ranks, rank, mine))
    call ok(pexch_plan_create_transpose(context, '', grid, pexch_layout([mine]), gathered, plan))
    part = numbered(mine, [1, 2, 3])
    all_parts = 0
    to = pexch_field(all_parts)
    call ok(pexch_plan_forward(plan, [pexch_field(part)], to))
    call expect(rank /= 0 .or. all(all_parts == numbered(whole, [1, 2, 3])), 'a gathered grid')
    call pexch_plan_destroy(plan)
end subroutine

subroutine test_repartition()
    type(pexch_plan) :: plan
    integer(c_int64_t) :: from(2), to(3)
    real, target :: old(2), new(3)
    from = 10*rank + [1, 2]
    to = [10*next + 2, 10*previous + 1, 10*next + 2]
    old = real(from)/2
    new = 0
    call ok(pexch_plan_create_repartition(context, 'balance', from, to, plan))
    call ok(pexch_plan_forward(plan, [pexch_field(old)], [pexch_field(new)]))
    call expect(all(2*new == to), 'a repartition')
    call pexch_plan_destroy(plan)
end subroutine

! The ranks' segments form a ring, and share their ends.
subroutine test_shared_ids()
    type(pexch_plan) :: plan
    real(c_double), target :: u(3)
    logical, target :: on_wall(3)
    complex, target :: z(3)
    call ok(pexch_plan_create_shared(context, 'nodes', int([rank, -1, next], c_int64_t), plan))
    u = [rank, 7, 100*rank]
    call ok(pexch_plan_combine(plan, [pexch_field(u)], PEXCH_SUM))
    call expect(all(u == [rank + 100*previous, 7, next + 100*rank]), 'sums at shared nodes')
    on_wall = [rank == 0, .false., .false.]
    call ok(pexch_plan_combine(plan, [pexch_field(on_wall)], PEXCH_LOR))
    call expect(all(on_wall .eqv. [rank == 0, .false., next == 0]), 'flags at shared nodes')
    call refused(pexch_plan_combine(plan, [pexch_field(on_wall)], PEXCH_SUM), 'only PEXCH_LAND')
    z = 0
    call refused(pexch_plan_combine(plan, [pexch_field(z)], PEXCH_PROD), 'complex')
    call pexch_plan_destroy(plan)
end subroutine
