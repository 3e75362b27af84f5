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

! For an array that does not know its size, such as f(1) or f(*). length counts indices.
type(pexch_field) function new_sized_field(data, components, flags, length) result(field)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    class(*), intent(in) :: length
    field = c_sized_field(in_place(data, .true.), one_unless(components), flags, narrow(length))
end function

! Fields that are only read. A pointer dummy takes an intent(in) target and refuses an expression,
! but it must name the type. It never gets a copy, so bounds of 0 need not be refused.
type(pexch_field) function float_source(data, components, flags) result(field)
    real(c_float), intent(in), pointer :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    field = c_source(in_place(data, .false.), storage_size(data, c_int), one_unless(components), &
                     flags)
end function

type(pexch_field) function double_source(data, components, flags) result(field)
    real(c_double), intent(in), pointer :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    field = c_source(in_place(data, .false.), storage_size(data, c_int), one_unless(components), &
                     flags)
end function

type(pexch_field) function float_complex_source(data, components, flags) result(field)
    complex(c_float_complex), intent(in), pointer :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    field = c_source(in_place(data, .false.), storage_size(data, c_int), one_unless(components), &
                     flags)
end function

type(pexch_field) function double_complex_source(data, components, flags) result(field)
    complex(c_double_complex), intent(in), pointer :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    field = c_source(in_place(data, .false.), storage_size(data, c_int), one_unless(components), &
                     flags)
end function

type(pexch_field) function int32_source(data, components, flags) result(field)
    integer(c_int32_t), intent(in), pointer :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    field = c_source(in_place(data, .false.), storage_size(data, c_int), one_unless(components), &
                     flags)
end function

type(pexch_field) function int64_source(data, components, flags) result(field)
    integer(c_int64_t), intent(in), pointer :: data(..)
    class(*), intent(in), optional :: components
    integer(c_int), intent(in), optional :: flags
    field = c_source(in_place(data, .false.), storage_size(data, c_int), one_unless(components), &
                     flags)
end function

integer(c_int) function one_unless(components)
    class(*), intent(in), optional :: components
    one_unless = 1
    if (present(components)) one_unless = narrow(components)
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
