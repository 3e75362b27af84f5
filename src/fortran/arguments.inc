! Describes the data of a call for C. Part of module pexch.
! Data is lent if it is used after the procedure that took it has returned.

type(c_array) function described(data, is_lent) result(array)
    class(*), target :: data(..)
    logical, intent(in) :: is_lent
    call describe(data, array)
#ifdef __GFORTRAN__
    call correct_class(data, is_lent, array)
#endif
end function

type(c_array) function described_if_given(data, is_lent) result(array)
    class(*), target, optional :: data(..)
    logical, intent(in) :: is_lent
    array%is_given = .false.
    if (present(data)) array = described(data, is_lent)
end function

! The array of an entry, or a result.
type(c_array) function in_place(data, is_lent) result(array)
    IN_PLACE_TYPE, target :: data(..)
    logical, intent(in) :: is_lent
#ifdef HAS_ASSUMED_TYPE
    call describe(data, array)
    call correct(data, is_lent, array)
#else
    array = described(data, is_lent)
#endif
end function

type(c_array) function in_place_if_given(data, is_lent) result(array)
    IN_PLACE_TYPE, target, optional :: data(..)
    logical, intent(in) :: is_lent
    array%is_given = .false.
    if (present(data)) array = in_place(data, is_lent)
end function

! gfortran cannot pass class(*) straight to bind(C).
subroutine describe(data, array)
    type(*), target :: data(..)
    type(c_array), intent(out) :: array
    call c_describe(data, array)
end subroutine
