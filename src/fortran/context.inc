! Contexts, requests and statistics. Part of module pexch.

public :: pexch_context_create, pexch_context_destroy, pexch_context_reset_stats, pexch_wait
public :: pexch_context_drain, pexch_wait_any, pexch_context_from_c, pexch_context_to_c
public :: pexch_context_record

interface pexch_context_create
    integer(c_int) function create_from_integer(comm, options, context) &
            bind(C, name='pexch_fortran_context_create')
        import
        integer(c_int), value :: comm
        character(*, c_char), intent(in) :: options
        type(pexch_context), intent(out) :: context
    end function

    module procedure create_from_f08
end interface

interface
    subroutine pexch_context_destroy(context) bind(C, name='pexch_fortran_context_destroy')
        import
        type(pexch_context), intent(inout) :: context
    end subroutine

    ! Collective. The context stays C's: destroying the result frees only the Fortran handle.
    integer(c_int) function pexch_context_from_c(pointer, context) &
            bind(C, name='pexch_fortran_context_from_c')
        import
        type(c_ptr), value :: pointer
        type(pexch_context), intent(out) :: context
    end function

    type(c_ptr) function pexch_context_to_c(context) bind(C, name='pexch_fortran_context_to_c')
        import
        type(pexch_context), intent(in) :: context
    end function

    integer(c_int) function pexch_context_reset_stats(context) &
            bind(C, name='pexch_fortran_context_reset_stats')
        import
        type(pexch_context), intent(in) :: context
    end function

    integer(c_int) function c_record(context, name, sends, everywhere) &
            bind(C, name='pexch_fortran_context_record')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        type(pexch_message), intent(in) :: sends(:)
        logical(c_bool), value :: everywhere
    end function

    integer(c_int) function pexch_context_drain(context, request) &
            bind(C, name='pexch_fortran_context_drain')
        import
        type(pexch_context), intent(in) :: context
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function pexch_wait(request) bind(C, name='pexch_fortran_wait')
        import
        type(pexch_request), intent(inout) :: request
    end function

    integer(c_int) function c_wait_any(requests, index) bind(C, name='pexch_fortran_wait_any')
        import
        type(pexch_request), intent(inout) :: requests(:)
        integer(c_int), intent(out) :: index
    end function

    integer(c_int) function c_test(request, done) bind(C, name='pexch_fortran_test')
        import
        type(pexch_request), intent(inout) :: request
        logical(c_bool), intent(inout) :: done
    end function

    logical(c_bool) function c_context_setting(context, index, texts) &
            bind(C, name='pexch_fortran_context_setting')
        import
        type(pexch_context), intent(in) :: context
        integer(c_int), value :: index
        type(c_ptr), intent(inout) :: texts(6)
    end function

    integer(c_int) function c_stats(handle, stats) bind(C, name='pexch_fortran_stats')
        import
        type(c_ptr), value :: handle, stats
    end function

    type(c_ptr) function c_last_error() bind(C, name='pexch_fortran_last_error')
        import
    end function

    type(c_ptr) function c_version() bind(C, name='pexch_version')
        import
    end function

    integer(c_size_t) function c_strlen(text) bind(C, name='strlen')
        import
        type(c_ptr), value :: text
    end function
end interface
