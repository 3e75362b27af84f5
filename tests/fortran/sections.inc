! Where a compiler would make a temporary, a nonblocking call must work in place or refuse.

integer function completed(status, request)
    integer, intent(in) :: status
    type(pexch_request), intent(inout) :: request
    completed = status
    if (status == PEXCH_OK) completed = pexch_wait(request)
end function

subroutine test_refused_sections()
    type(pexch_request) :: request
    real(c_double), target, asynchronous :: a(2, 3)
    type(particle), target, asynchronous :: p(3)
    integer :: status
    a = 1
    p = particle(1, 1)
    ! Only rank 0 is at fault, and the others must not wait for it.
    if (rank == 0) then
        status = pexch_allreduce(context, out=a(1, :), op=PEXCH_SUM, request=request)
    else
        status = pexch_allreduce(context, out=a(:, 1), op=PEXCH_SUM, request=request)
    end if
    call refused(completed(status, request), 'not contiguous', culprit=0)
    status = pexch_allreduce(context, a(:, 1), p(:2)%x, PEXCH_SUM, request)
    call refused(completed(status, request), 'not contiguous')
    status = pexch_allgather(channel, a(2:1:-1, 1), request)
    call refused(completed(status, request), 'not contiguous')
    status = pexch_exchange(channel, [pexch_message(next, p%x)], a, request)
    call refused(completed(status, request), 'not contiguous')
    status = pexch_exchange_buf(context, [pexch_message(next, a(:, 1))], &
                                [pexch_slot(previous, a(1, 2:3))], 0, request)
    call refused(completed(status, request), 'not contiguous')
    call refused(pexch_sum_exact(context, p%x, a(1, 1)), 'not contiguous')
    call refused(pexch_append(channel, next, p%id), 'not contiguous')
    call gather_assumed_size(a)
    call expect(all(a == 1) .and. all(p%x == 1), 'refused arrays left alone')
end subroutine

subroutine gather_assumed_size(values)
    real(c_double), intent(in) :: values(*)
    call refused(pexch_allgather(channel, values), 'assumed size')
    call ok(pexch_allgather(channel, values(1:2)))
end subroutine

subroutine test_empty_sections()
    type(pexch_request) :: request
    integer, target, asynchronous :: a(3, 3)
    integer, allocatable, target, asynchronous :: none(:)
    real(c_double) :: total
    integer :: status
    allocate (none(0))
    a = 1
    status = pexch_allreduce(context, a(2, 1:0), none, PEXCH_SUM, request)
    call ok(completed(status, request))
    status = pexch_exchange(channel, [pexch_message(next, a(1:3:2, 3:2))], a, request)
    call ok(completed(status, request))
    call expect(pexch_received(channel) == 0, 'no message from an empty section')
    call ok(pexch_exchange(channel, [pexch_message ::], a))
    call ok(pexch_allgather(channel, none))
    call ok(pexch_received_copy(channel, none))
    call ok(pexch_bcast(channel, 0, ''))
    status = pexch_exchange_buf(context, [pexch_message(next, none)], &
                                [pexch_slot(previous, a(1, 2:1))], 0, request)
    call ok(completed(status, request))
    call ok(pexch_sum_exact(context, [real(c_double) ::], total))
    call expect(total == 0 .and. all(a == 1), 'empty sections')
end subroutine

subroutine test_strided_fields()
    type(pexch_plan) :: plan
    type(pexch_request) :: request
    integer, target, asynchronous :: a(5, 2)
    type(particle), target, asynchronous :: p(2)
    call ok(pexch_plan_create_ghosts(context, '', 1, [int(next, c_int64_t)], plan))
    a(:, 1) = 10*rank + [1, 2, 3, 4, 5]
    a(:, 2) = -1
    p = [particle(rank, 5), particle(-1, 6)]
    call ok(pexch_plan_update(plan, [pexch_field(a(1, :)), pexch_field(a(3:4, :), components=2), &
                                     pexch_field(p%x)], request))
    call ok(pexch_wait(request))
    call expect(all(a(:, 2) == [10*next + 1, -1, 10*next + 3, 10*next + 4, -1]), 'strided fields')
    call expect(p(2)%x == next .and. p(2)%id == 6, 'a component as a field')
    call refused(pexch_plan_update(plan, [pexch_field(a(1, 2:1:-1))]), 'one stride')
    call pexch_plan_destroy(plan)
end subroutine
