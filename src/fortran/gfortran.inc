! Finds out what gfortran has really passed. Part of module pexch; gfortran.c is the other half.
!
! No kind of dummy gets a member such as p%y in place, so the aim is one that can tell:
! - type(*) gets a copy, which is known by its lower bounds of 0. But a scalar string may come with
!   a wrong length, a long double looks like real(16), and gfortran 12 crashes on z%im.
! - class(*) knows its true type and length. Under gfortran 12 it gets the elements of p, which do
!   not match that type. Under later ones it gets a copy, which looks like any array(0:n) and is
!   never copied back.
! So a call's input is class(*), and after gfortran 12, results and entries are type(*).

subroutine correct_class(data, is_lent, array)
    class(*), target :: data(..)
    logical, intent(in) :: is_lent
    type(c_array), intent(inout) :: array
    logical :: refuses_copy
    refuses_copy = .false.
    if (is_lent) refuses_copy = class_gets_copies()
    call correct(data, refuses_copy, array, element_of(data))
end subroutine

subroutine correct(data, refuses_copy, array, element)
    type(*), target :: data(..)
    logical, intent(in) :: refuses_copy
    type(c_array), intent(inout) :: array
    type(c_element), intent(in), optional :: element
    call pexch_fortran_correct(data, logical(refuses_copy, c_bool), array, element)
end subroutine

! Tried out, as the change came to some release series in a late update.
logical function class_gets_copies()
    type(pexch_step), target :: steps(2)
    steps = pexch_step(0, 0)
    class_gets_copies = element_bytes(steps%sender) < c_sizeof(steps(1))
end function

integer(c_size_t) function element_bytes(data)
    class(*), target :: data(..)
    type(c_array) :: array
    call describe(data, array)
    element_bytes = array%elem_len
end function

type(c_element) function element_of(data) result(element)
    use, intrinsic :: iso_fortran_env, only: integer_kinds, logical_kinds, real_kinds
    class(*), target :: data(..)
    integer, parameter :: wide = selected_char_kind('ISO_10646')
    integer, parameter :: longest_real = real_kinds(size(real_kinds))
    integer, parameter :: longest_integer = integer_kinds(size(integer_kinds))
    integer, parameter :: longest_logical = logical_kinds(size(logical_kinds))
    element%bytes = storage_size(data, c_size_t)/8
    element%is_text = is_like(' ')
    element%is_long_real = is_like(0.0_c_long_double)
    element%is_long_complex = is_like((0, 0.0_c_long_double))
    element%is_intrinsic = .true.
    select rank (data)
    rank (0)
        select type (data)
        type is (character(*))
            element%bytes = len(data, c_size_t)
        type is (character(*, wide))
            element%bytes = 4*len(data, c_size_t)
        end select
    rank default
        if (element%is_text .or. is_like(0.0_8) .or. is_like(0_4)) return
        element%is_intrinsic = any([is_like(0_1), is_like(0_2), is_like(0_8), &
                                    is_like(0_longest_integer), is_like(0.0_4), &
                                    is_like(0.0_c_long_double), is_like(0.0_longest_real), &
                                    is_like((0, 0.0_4)), is_like((0, 0.0_8)), &
                                    is_like((0, 0.0_c_long_double)), &
                                    is_like((0, 0.0_longest_real)), is_like(.true._1), &
                                    is_like(.true._2), is_like(.true._4), is_like(.true._8), &
                                    is_like(.true._longest_logical), is_like(wide_' ')])
    end select
contains
    logical function is_like(sample)
        class(*), intent(in) :: sample
        is_like = same_type_as(data, sample)
    end function
end function
