! Later members of a type and imaginary parts, in each kind of array, blocking and started.
! Compilers differ in what they pass, so each call must be right, or refused with the array intact.

subroutine test_members()
    type(cell), target :: cells(8)
    type(hot_cell), target :: hot_cells(4)
    complex(c_double), target :: waves(8)
    type(pexch_request) :: request
    type(pexch_plan) :: plan
    ! The last of four entries is a ghost of the next rank's first.
    call ok(pexch_plan_create_ghosts(context, '', 3, [3_c_int64_t*next], plan))
    call members_of_each_kind()
    call members_of_each_kind(request)
    call members_through_pointers(plan, cells(:4))
    call pexch_plan_destroy(plan)
contains
    subroutine members_of_each_kind(request)
        type(pexch_request), optional :: request
        call members_of_allocatables(plan, request)
        call members_of_pointers(plan, cells, waves, request)
        call members_of_dummies(plan, cells(2:5), waves(::2), request)
        call members_of_classes(plan, hot_cells, waves(:4), request)
        call members_of_associates(plan, request)
    end subroutine
end subroutine

subroutine members_of_allocatables(plan, request)
    type(pexch_plan), intent(in) :: plan
    type(pexch_request), optional :: request
    type(cell), allocatable, target :: p(:)
    complex(c_double), allocatable, target :: z(:)
    allocate (p(4), z(4))
    include 'member_calls.inc'
end subroutine

subroutine members_of_pointers(plan, cells, waves, request)
    type(pexch_plan), intent(in) :: plan
    type(cell), target :: cells(8)
    complex(c_double), target :: waves(8)
    type(pexch_request), optional :: request
    type(cell), pointer :: p(:)
    complex(c_double), pointer :: z(:)
    p => cells(2::2)
    z => waves(3:6)
    include 'member_calls.inc'
end subroutine

subroutine members_of_dummies(plan, p, z, request)
    type(pexch_plan), intent(in) :: plan
    type(cell), target :: p(:)
    complex(c_double), target :: z(:)
    type(pexch_request), optional :: request
    include 'member_calls.inc'
end subroutine

subroutine members_of_classes(plan, p, z, request)
    type(pexch_plan), intent(in) :: plan
    class(cell), target :: p(:)
    complex(c_double), target :: z(:)
    type(pexch_request), optional :: request
    include 'member_calls.inc'
end subroutine

subroutine members_of_associates(plan, request)
    type(pexch_plan), intent(in) :: plan
    type(pexch_request), optional :: request
    type(cell), target :: cells(4)
    complex(c_double), target :: z(4)
    associate (p => cells)
        include 'member_calls.inc'
    end associate
end subroutine

subroutine members_through_pointers(plan, p)
    type(pexch_plan), intent(in) :: plan
    type(cell), target :: p(4)
    type(cell), target :: longer(0:7)
    real(c_double), pointer :: y(:)
    complex(c_double) :: z(4)
    real(c_double) :: im(4)
    call fill(p, z)
    im = values_of(im_base, rank)
    y => p%y
    call judge(pexch_plan_update(plan, [pexch_field(y)]), p, z, ghost_y(), im)
    call fill(longer(1:4), z)
    y => longer%y
    call judge(pexch_plan_update(plan, [pexch_field(y(2:5))]), longer(1:4), z, ghost_y(), im)
    call fill(longer(1::2), z)
    call judge(updated_through(y), longer(1::2), z, ghost_y(), im)
contains
    ! Here the compiler does not know that the pointer leads to a member.
    integer function updated_through(values)
        real(c_double), pointer :: values(:)
        updated_through = pexch_plan_update(plan, [pexch_field(values(2::2))])
    end function
end subroutine

! The lists of a call may be members too.
subroutine test_members_as_lists()
    type neighbour
        integer :: tag
        type(pexch_message) :: message
        type(pexch_request) :: request
        integer(c_size_t) :: count
        integer(c_int64_t) :: id
    end type
    type(neighbour), allocatable, target :: peers(:)
    type(pexch_plan) :: plan
    type(pexch_request) :: none
    integer, target :: sent(n_ranks), got(n_ranks), k
    allocate (peers(n_ranks))
    do k = 1, n_ranks
        sent(k) = 100*rank + k
        peers(k) = neighbour(k, pexch_message(k - 1, sent(k)), none, 1, k - 1)
    end do
    call ok(pexch_exchange(channel, peers%message, peers%tag, peers(n_ranks)%request))
    call ok(pexch_wait_any(peers%request, k))
    call expect(k == n_ranks, 'requests as members')
    call ok(pexch_received_copy(channel, got))
    call expect(all(got == [(100*k + rank + 1, k=0, n_ranks - 1)]), 'messages as members')
    call ok(pexch_exchange_dense(channel, -sent, peers%count))
    call ok(pexch_received_copy(channel, got))
    call expect(all(-got == [(100*k + rank + 1, k=0, n_ranks - 1)]), 'counts as members')
    call ok(pexch_plan_create_shared(context, '', peers%id, plan))
    call ok(pexch_plan_combine(plan, [pexch_field(sent)], PEXCH_MAX))
    call expect(all(sent == [(100*(n_ranks - 1) + k, k=1, n_ranks)]), 'ids as members')
    call pexch_plan_destroy(plan)
    call has_gaps(pexch_plan_create_lists(context, '', [pexch_index_list(next, peers%id)], &
                                          [pexch_index_list ::], plan))
    call expect(all(peers%tag == [(k, k=1, n_ranks)]), 'the array after its members were lists')
end subroutine

! The four values of a member on a rank.
pure function values_of(member, owner)
    integer, intent(in) :: member, owner
    real(c_double) :: values_of(4)
    values_of = 100*owner + member + [1, 2, 3, 4]
end function

pure function summed(member, ranks)
    integer, intent(in) :: member, ranks
    real(c_double) :: summed(4)
    summed = 50*ranks*(ranks - 1) + ranks*values_of(member, 0)
end function

pure function ghost_y()
    real(c_double) :: ghost_y(4)
    ghost_y = values_of(y_base, rank)
    ghost_y(4) = 100*next + y_base + 1
end function

subroutine fill(p, z)
    type(cell), intent(inout) :: p(:)
    complex(c_double), intent(out) :: z(:)
    integer :: k
    do k = 1, 4
        p(k)%x = k
        p(k)%y = 100*rank + y_base + k
        p(k)%v = 100*rank + [20, 30, 40] + k
        z(k) = cmplx(k, 100*rank + im_base + k)
    end do
end subroutine

! Expects y and im after a success, and the old values after a refusal. Then fills the arrays anew.
! An array whose descriptor has moved shows another member's values here.
subroutine judge(started, p, z, y, im, request)
    integer, intent(in) :: started
    type(cell), intent(inout) :: p(:)
    complex(c_double), intent(inout) :: z(:)
    real(c_double), intent(in) :: y(4), im(4)
    type(pexch_request), optional :: request
    real(c_double) :: right_y(4), right_im(4)
    integer :: status, k
    status = completed(started, request)
    if (status /= PEXCH_OK) call has_gaps(status)
    right_y = merge(y, values_of(y_base, rank), status == PEXCH_OK)
    right_im = merge(im, values_of(im_base, rank), status == PEXCH_OK)
    do k = 1, 4
        call expect(p(k)%x == k .and. p(k)%y == right_y(k) .and. z(k) == cmplx(k, right_im(k)), &
                    'the values after a call on members')
    end do
    call fill(p, z)
end subroutine

! For a call that only reads members, and whose channel should then hold first these values.
subroutine judge_received(started, first, request)
    integer, intent(in) :: started
    real(c_double), intent(in) :: first(:)
    type(pexch_request), optional :: request
    real(c_double) :: got(4*n_ranks)
    integer :: status
    status = completed(started, request)
    if (status /= PEXCH_OK) then
        call has_gaps(status)
    else
        call ok(pexch_received_copy(channel, got))
        call expect(all(got(:size(first)) == first), 'the members that were sent')
    end if
end subroutine

subroutine has_gaps(status)
    integer, intent(in) :: status
    call refused(status, 'not contiguous')
end subroutine

real(c_double) function moment(self)
    class(body), intent(in) :: self
    moment = self%x*self%mass
end function

! The manual's way around the rule that type(*) takes no type with bound procedures.
subroutine test_bound_procedures()
    type(body), target :: own(2), got(2)
    integer(c_int8_t), pointer :: bytes(:)
    own = [body(1, rank), body(3, rank + 1)]
    call c_f_pointer(c_loc(own), bytes, [size(own)*storage_size(own)/8])
    call ok(pexch_exchange(channel, [pexch_message(next, bytes)], bytes))
    call c_f_pointer(c_loc(got), bytes, [size(got)*storage_size(got)/8])
    call ok(pexch_received_copy(channel, bytes))
    call expect(got(2)%moment() == 3*(previous + 1), 'a type with a bound procedure')
end subroutine
