! Makes the entries of lists, whose arrays are always lent. Part of module pexch.
! Where an array is only read, intent(inout) makes the compiler refuse an expression, whose value
! would be gone by then.

type(pexch_message) function new_message(rank, data)
    integer(c_int), intent(in) :: rank
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    new_message = c_message(rank, in_place(data, .true.))
end function

type(pexch_slot) function new_slot(rank, data)
    integer(c_int), intent(in) :: rank
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    new_slot = c_slot(rank, in_place(data, .true.))
end function

! Without out, the array is reduced in place.
type(pexch_array) function new_array(in, out)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: in(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous, optional :: out(..)
    new_array = c_operands(in_place(in, .true.), in_place_if_given(out, .true.))
end function

! Every components elements of data, 1 by default, make one index of the plan. On a grid,
! the shape of an array of several dimensions tells where its variables lie.
type(pexch_field) function new_field(data, components, flags)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    integer(c_int), intent(in), optional :: components, flags
    new_field = c_field(in_place(data, .true.), components, flags)
end function

! first and second are the values at the first two of length evenly spaced indices, such as p(1)%y
! and p(2)%y. Unlike p%y, these reach a procedure by their true addresses.
type(pexch_field) function pexch_strided_field(first, second, length, flags) result(field)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: first(..), second(..)
    integer(c_int), intent(in) :: length
    integer(c_int), intent(in), optional :: flags
    field = c_strided_field(in_place(first, .true.), in_place(second, .true.), length, flags)
end function

type(pexch_index_list) function new_index_list(rank, indices, flips) result(list)
    integer(c_int), intent(in) :: rank
    IN_PLACE_TYPE, intent(inout), target :: indices(..)
    IN_PLACE_TYPE, intent(inout), target, optional :: flips(..)
    list = c_index_list(rank, in_place(indices, .true.), in_place_if_given(flips, .true.))
end function
