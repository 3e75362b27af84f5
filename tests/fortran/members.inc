! Later members of a type and imaginary parts, in each kind of array. An allocatable or a pointer is
! never lent in the short form p%y: gfortran 12 moves p before pexch is entered.

subroutine test_members()
    type(cell), target :: cells(8)
    complex(c_double), target :: waves(8)
    call members_of_allocatables()
    call members_of_pointers(cells, waves)
    call members_of_dummies(cells(2:5), waves(::2))
end subroutine

subroutine members_of_allocatables()
    type(cell), allocatable, target :: p(:)
    complex(c_double), allocatable, target :: z(:)
    type(pexch_plan) :: plan
    type(pexch_channel) :: ring
    allocate (p(-1:2), z(-1:2))
    include 'member_calls.inc'
end subroutine

subroutine members_of_pointers(cells, waves)
    type(cell), target :: cells(8)
    complex(c_double), target :: waves(8)
    type(cell), pointer :: p(:)
    complex(c_double), pointer :: z(:)
    type(pexch_plan) :: plan
    type(pexch_channel) :: ring
    p(-1:) => cells(2::2)
    z(-1:) => waves(3:6)
    include 'member_calls.inc'
end subroutine

subroutine members_of_dummies(p, z)
    type(cell), target :: p(-1:)
    complex(c_double), target :: z(-1:)
    type(pexch_plan) :: plan
    type(pexch_channel) :: ring
    include 'member_calls.inc'
    call fill(p, z)
    call ok(pexch_plan_create_ghosts(context, '', 3, [3_c_int64_t*next], plan))
    call ok(pexch_plan_update(plan, [pexch_field(p%y), pexch_field(z%im)]))
    call expect(p(2)%y == 100*next + 11 .and. z(2) == cmplx(4, 100*next + 51), 'the short form')
    call pexch_plan_destroy(plan)
end subroutine

subroutine fill(p, z)
    type(cell), intent(out) :: p(:)
    complex(c_double), intent(out) :: z(:)
    integer :: k
    do k = 1, 4
        p(k) = cell(k, 100*rank + 10 + k, 100*rank + [20, 30, 40] + k, 4*rank + k - 1, next, &
                    .false., pexch_step(0, k - 1))
        z(k) = cmplx(k, 100*rank + 50 + k)
    end do
end subroutine

! An array whose descriptor has moved shows another member's values here.
subroutine expect_filled(p, z, what)
    type(cell), intent(in) :: p(:)
    complex(c_double), intent(in) :: z(:)
    character(*), intent(in) :: what
    integer :: k
    call expect(size(p) == 4 .and. size(z) == 4, 'the sizes after '//what)
    do k = 1, 4
        call expect(p(k)%x == k .and. p(k)%y == 100*rank + 10 + k .and. &
                    z(k) == cmplx(k, 100*rank + 50 + k), 'the values after '//what)
    end do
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
