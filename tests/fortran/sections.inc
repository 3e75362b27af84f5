! Where a compiler would make a temporary, a nonblocking call must work in place or refuse.

integer function completed(status, request)
    integer, intent(in) :: status
    type(pexch_request), intent(inout), optional :: request
    completed = status
    if (status == PEXCH_OK .and. present(request)) completed = pexch_wait(request)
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
    call refused(pexch_sum_exact(context, a(2, :), a(1, 1)), 'not contiguous')
    call refused(pexch_append(channel, next, p(::2)), 'not contiguous')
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
                                     pexch_strided_field(p(1)%x, p(2)%x, 2)], &
                              request))
    call ok(pexch_wait(request))
    call expect(all(a(:, 2) == [10*next + 1, -1, 10*next + 3, 10*next + 4, -1]), 'strided fields')
    call expect(p(2)%x == next .and. p(2)%id == 6, 'a component as a field')
    call refused(pexch_plan_update(plan, [pexch_field(a(1, 2:1:-1))]), 'one stride')
    call pexch_plan_destroy(plan)
end subroutine

subroutine test_strided_pairs()
    type(pexch_plan) :: plan
    type(cell), target :: p(2)
    integer, target :: a(3, 2)
    call ok(pexch_plan_create_ghosts(context, '', 1, [int(next, c_int64_t)], plan))
    p = [cell(1, 2, 10*rank + [3, 4, 5]), cell(6, 7, [8, 9, 10])]
    a = reshape(10*rank + [1, 2, 3, 4, 5, 6], shape(a))
    call ok(pexch_plan_update(plan, [pexch_strided_field(p(1)%v(2:), p(2)%v(2:), 2), &
                                     pexch_strided_field(a(2, 1), a(2, 2), 2)]))
    call expect(p(2)%y == 7 .and. all(p(2)%v == [8, 10*next + 4, 10*next + 5]), 'a vector member')
    call expect(all(a(:, 2) == [10*rank + 4, 10*next + 2, 10*rank + 6]), 'a row by its first two')
    call refused(pexch_plan_update(plan, [pexch_strided_field(p(2)%y, p(1)%y, 2)]), 'after first')
    call refused(pexch_plan_update(plan, [pexch_strided_field(p(1)%y, p(2)%v, 2)]), 'differ')
    call refused(pexch_plan_update(plan, [pexch_strided_field(p(1)%y, p(2)%y, -1)]), 'negative')
    call expect(pexch_plan_update(plan, [pexch_strided_field(p(1)%y, p(1)%y, 1)]) == &
                PEXCH_ERR_ARGUMENT, 'a strided field that is too short')
    call pexch_plan_destroy(plan)
end subroutine

! None of these may be taken for a member, or for the compiler's copy of one.
subroutine test_contiguous_forms()
    type(pexch_plan) :: plan
    real(c_double), allocatable, target :: a(:)
    real(c_double), pointer :: pointed(:)
    type(particle), allocatable, target :: p(:)
    character(6) :: text
    call ok(pexch_plan_create_ghosts(context, '', 1, [int(next, c_int64_t)], plan))
    allocate (a(0:1), source=real(rank, c_double))
    p = [particle(rank, 1), particle(-1, 2), particle(-1, 3)]
    call ok(pexch_plan_update(plan, [pexch_field(a), pexch_field(p(::2))]))
    call expect(a(1) == next .and. p(3)%x == next .and. p(2)%x == -1, 'bounds from 0; whole types')
    call sum_assumed_shape(a)
    call sum_from_zero()
    pointed => a
    call sum_assumed_shape(pointed)
    associate (same => a)
        a = rank
        call ok(pexch_plan_update(plan, [pexch_field(same)]))
    end associate
    call expect(a(1) == next, 'an associate name')
    call pexch_plan_destroy(plan)

    text = 'abcdef'
    call ok(pexch_bcast(channel, 0, text(2:3)))
    call ok(pexch_received_copy(channel, text(4:5)))
    call expect(text == 'abcbcf', 'substrings')
    call refused(pexch_received_copy(channel, text(1:1)), 'the array holds 1')
end subroutine

subroutine sum_assumed_shape(values)
    real(c_double), target, asynchronous :: values(:)
    type(pexch_request) :: request
    values = 1
    call ok(pexch_allreduce(context, out=values, op=PEXCH_SUM, request=request))
    call ok(pexch_wait(request))
    call expect(all(values == n_ranks), 'an assumed-shape dummy')
end subroutine

! After gfortran 12 such an array may be refused, and the manual's way around that must work.
subroutine sum_from_zero()
    integer, target, asynchronous :: values(0:1), sums(0:1)
    integer, pointer, asynchronous :: from_one(:)
    type(pexch_request) :: request
    integer :: status
    values = 1
    status = pexch_allreduce(context, values, sums, PEXCH_SUM, request)
    status = completed(status, request)
    if (status /= PEXCH_OK) then
        call refused(status, 'bounds start at 0')
        from_one(1:) => values
        call ok(pexch_allreduce(context, from_one, sums, PEXCH_SUM, request))
        call ok(pexch_wait(request))
    end if
    call expect(all(sums == n_ranks), 'a started sum of an array with bounds from 0')
end subroutine
