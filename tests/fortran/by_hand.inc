! Entries whose members the caller sets, and which so have no array to take a type from.

subroutine test_entries_by_hand()
    type(pexch_plan) :: plan
    type(pexch_field) :: fields(1)
    type(pexch_array) :: arrays(1)
    type(pexch_message) :: sends(1)
    type(pexch_slot) :: recvs(1)
    integer, target :: a(2)
    call ok(pexch_plan_create_ghosts(context, '', 1, [int(next, c_int64_t)], plan))
    call expect(ghost_by_hand(plan) == next, 'a field that was set by hand')

    a = [rank, -1]
    fields(1)%data = c_loc(a)
    fields(1)%components = 1
    call refused(pexch_plan_update(plan, fields), 'type')
    arrays(1)%in = c_loc(a)
    arrays(1)%out = c_loc(a)
    arrays(1)%count = 1
    call refused(pexch_allreduce_nested(context, arrays, PEXCH_SUM), 'no type')
    sends(1)%rank = next
    sends(1)%data = c_loc(a(1))
    sends(1)%count = 1
    recvs(1)%rank = previous
    recvs(1)%data = c_loc(a(2))
    recvs(1)%count = 1
    call refused(pexch_exchange_buf(context, sends, recvs, 0), 'no type')
    call refused(pexch_context_record(context, 'by hand', sends, .true.), 'no type')
    call expect(all(a == [rank, -1]), 'an array whose type was forgotten')
    call pexch_plan_destroy(plan)
end subroutine

! Only the list leads to u, so the optimiser would keep the old ghost unless the list is a target.
integer function ghost_by_hand(plan) result(ghost)
    type(pexch_plan), intent(in) :: plan
    integer, allocatable, target :: u(:)
    type(pexch_field) :: fields(1)
    allocate (u(2))
    u = [rank, -1]
    fields(1)%data = c_loc(u)
    fields(1)%type = PEXCH_INT32
    fields(1)%components = 1
    call ok(pexch_plan_update(plan, fields))
    ghost = u(2)
end function
