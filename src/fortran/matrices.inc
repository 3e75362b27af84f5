! Sparse matrices. Part of module pexch.

public :: pexch_csr_first_row, pexch_csr_scatter, pexch_csr_gather, pexch_csr_free
public :: pexch_plan_create_csr

! The pexch_csr of pexch.h.
type, bind(C) :: c_csr
    integer(c_int64_t) :: global_rows = 0, global_columns = 0, first_row = 0, n_rows = 0
    type(c_ptr) :: row_start = c_null_ptr, columns = c_null_ptr, values = c_null_ptr
end type

interface
    pure integer(c_int64_t) function c_first_row(rows, n_ranks, rank) &
            bind(C, name='pexch_csr_first_row')
        import
        integer(c_int64_t), value :: rows
        integer(c_int), value :: n_ranks, rank
    end function

    integer(c_int) function c_csr_move(context, root, to_root, numbers, row_start, columns, &
                                       values, made) bind(C, name='pexch_fortran_csr_move')
        import
        type(pexch_context), intent(in) :: context
        integer(c_int), value :: root
        logical(c_bool), value :: to_root
        integer(c_int64_t), intent(in) :: numbers(4)
        integer(c_int64_t), intent(in), optional :: row_start(:), columns(:)
        real(c_double), intent(in), optional :: values(:)
        type(c_csr), intent(inout) :: made
    end function

    integer(c_int) function c_csr_conclude(context, to_root, copied, made) &
            bind(C, name='pexch_fortran_csr_conclude')
        import
        type(pexch_context), intent(in) :: context
        logical(c_bool), value :: to_root, copied
        type(c_csr), intent(inout) :: made
    end function

    integer(c_int) function c_create_csr(context, name, numbers, row_start, columns, &
                                         local_columns, n_ghosts, plan) &
            bind(C, name='pexch_fortran_plan_create_csr')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        integer(c_int64_t), intent(in) :: numbers(4)
        integer(c_int64_t), intent(in), optional :: row_start(:)
        integer(c_int64_t), target, optional :: columns(:)
        integer(c_int64_t), intent(inout), target :: local_columns(:)
        integer(c_size_t), intent(out) :: n_ghosts
        type(pexch_plan), intent(out) :: plan
    end function
end interface
