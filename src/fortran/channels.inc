! Exchanges, streams and received messages. Part of module pexch.

public :: pexch_exchange_buf, pexch_channel_create, pexch_channel_create_neighbors
public :: pexch_channel_destroy, pexch_exchange, pexch_exchange_dense, pexch_exchange_sizes
public :: pexch_append, pexch_reserve, pexch_unreserve, pexch_flush
public :: pexch_received_from, pexch_received_copy

interface
    integer(c_int) function c_exchange_buf(context, sends, recvs, tag, request) &
            bind(C, name='pexch_fortran_exchange_buf')
        import
        type(pexch_context), intent(in) :: context
        type(pexch_message), intent(in), target :: sends(:)
        type(pexch_slot), intent(in), target :: recvs(:)
        integer(c_int), value :: tag
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function pexch_channel_create(context, name, channel) &
            bind(C, name='pexch_fortran_channel_create')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        type(pexch_channel), intent(out) :: channel
    end function

    integer(c_int) function c_create_neighbors(context, name, destinations, channel) &
            bind(C, name='pexch_fortran_channel_create_neighbors')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        integer(c_int), intent(in), contiguous :: destinations(:)
        type(pexch_channel), intent(out) :: channel
    end function

    subroutine pexch_channel_destroy(channel) bind(C, name='pexch_fortran_channel_destroy')
        import
        type(pexch_channel), intent(inout) :: channel
    end subroutine

    integer(c_int) function c_exchange(channel, sends, mold, request) &
            bind(C, name='pexch_fortran_exchange')
        import
        type(pexch_channel), intent(in) :: channel
        type(pexch_message), intent(in), target :: sends(:)
        type(c_array), intent(in) :: mold
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_exchange_dense(channel, data, counts, request) &
            bind(C, name='pexch_fortran_exchange_dense')
        import
        type(pexch_channel), intent(in) :: channel
        type(c_array), intent(in) :: data
        integer(c_size_t), intent(in), contiguous :: counts(:)
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_exchange_sizes(channel, sends, request) &
            bind(C, name='pexch_fortran_exchange_sizes')
        import
        type(pexch_channel), intent(in) :: channel
        type(pexch_message), intent(in), target :: sends(:)
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_append(channel, rank, data) bind(C, name='pexch_fortran_append')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: rank
        type(c_array), intent(in) :: data
    end function

    integer(c_int) function pexch_reserve(channel, rank, bytes, space) &
            bind(C, name='pexch_fortran_reserve')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: rank
        integer(c_size_t), value :: bytes
        type(c_ptr), intent(out) :: space
    end function

    integer(c_int) function pexch_unreserve(channel, rank, bytes) &
            bind(C, name='pexch_fortran_unreserve')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: rank
        integer(c_size_t), value :: bytes
    end function

    integer(c_int) function pexch_flush(channel, request) bind(C, name='pexch_fortran_flush')
        import
        type(pexch_channel), intent(in) :: channel
        type(pexch_request), intent(out), optional :: request
    end function

    type(pexch_message) function pexch_received_from(channel, rank) &
            bind(C, name='pexch_fortran_received_from')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: rank
    end function

    ! count is in elements of data; without data, in those that were sent. Nothing is lent, so data
    ! can be contiguous, and then gfortran leaves the caller's array alone even for bind(C).
    integer(c_int) function pexch_received_copy(channel, data, count) &
            bind(C, name='pexch_fortran_received_copy')
        import
        type(pexch_channel), intent(in) :: channel
        type(*), intent(inout), contiguous, optional :: data(..)
        integer(c_size_t), intent(out), optional :: count
    end function

    integer(c_int) function c_received(channel, messages) bind(C, name='pexch_fortran_received')
        import
        type(pexch_channel), intent(in) :: channel
        type(pexch_message), intent(inout), optional :: messages(*)
    end function

    integer(c_int) function c_any_sent(channel, any) bind(C, name='pexch_fortran_any_sent')
        import
        type(pexch_channel), intent(in) :: channel
        logical(c_bool), intent(inout) :: any
    end function

    type(c_ptr) function c_channel_algorithm(channel, reason) &
            bind(C, name='pexch_fortran_channel_algorithm')
        import
        type(pexch_channel), intent(in) :: channel
        type(c_ptr), intent(inout) :: reason
    end function
end interface
