! Described arrays, and the entries of lists that are made of them. Part of module pexch.

public :: pexch_strided_field, pexch_source

! The px_array of binding.h.
type, bind(C) :: c_array
    logical(c_bool) :: is_given
    integer(c_int) :: type, rank
    type(c_ptr) :: base_addr
    integer(c_size_t) :: elem_len
    type(c_ptr) :: fault
    integer(c_ptrdiff_t) :: dim(2, 15)
end type

interface pexch_message
    module procedure new_message
end interface

interface pexch_slot
    module procedure new_slot
end interface

interface pexch_array
    module procedure new_array
end interface

interface pexch_field
    module procedure new_field, new_sized_field
end interface

interface pexch_source
    module procedure float_source, double_source, float_complex_source, double_complex_source
    module procedure int32_source, int64_source
end interface

interface pexch_index_list
    module procedure new_index_list
end interface

interface
    subroutine c_describe(data, array) bind(C, name='pexch_fortran_describe')
        import
        type(*), target :: data(..)
        type(c_array), intent(out) :: array
    end subroutine

    type(pexch_message) function c_message(rank, data) bind(C, name='pexch_fortran_message')
        import
        integer(c_int), value :: rank
        type(c_array), intent(in) :: data
    end function

    type(pexch_slot) function c_slot(rank, data) bind(C, name='pexch_fortran_slot')
        import
        integer(c_int), value :: rank
        type(c_array), intent(in) :: data
    end function

    type(pexch_array) function c_operands(in, out) bind(C, name='pexch_fortran_array')
        import
        type(c_array), intent(in) :: in, out
    end function

    type(pexch_field) function c_field(data, components, flags) bind(C, name='pexch_fortran_field')
        import
        type(c_array), intent(in) :: data
        integer(c_int), intent(in), optional :: components, flags
    end function

    type(pexch_field) function c_sized_field(data, components, flags, length) &
            bind(C, name='pexch_fortran_sized_field')
        import
        type(c_array), intent(in) :: data
        integer(c_int), value :: components, length
        integer(c_int), intent(in), optional :: flags
    end function

    type(pexch_field) function c_source(data, bits, components, flags) &
            bind(C, name='pexch_fortran_source')
        import
        type(c_array), intent(in) :: data
        integer(c_int), value :: bits
        integer(c_int), intent(in), optional :: components, flags
    end function

    type(pexch_field) function c_strided_field(first, second, length, flags) &
            bind(C, name='pexch_fortran_strided_field')
        import
        type(c_array), intent(in) :: first, second
        integer(c_int), value :: length
        integer(c_int), intent(in), optional :: flags
    end function

    type(pexch_index_list) function c_index_list(rank, indices, flips) &
            bind(C, name='pexch_fortran_index_list')
        import
        integer(c_int), value :: rank
        type(c_array), intent(in) :: indices, flips
    end function
end interface

#ifdef __GFORTRAN__
! The true_element of gfortran.c.
type, bind(C) :: c_element
    integer(c_size_t) :: bytes
    logical(c_bool) :: is_text, is_long_real, is_long_complex, is_intrinsic
end type

interface
    ! Not bind(C), so that C gets gfortran's own descriptor.
    subroutine pexch_fortran_correct(data, refuses_copy, array, element)
        import
        type(*), target :: data(..)
        logical(c_bool), value :: refuses_copy
        type(c_array), intent(inout) :: array
        type(c_element), intent(in), optional :: element
    end subroutine
end interface
#endif
