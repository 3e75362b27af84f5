! The calls of channels.inc that take arrays. Part of module pexch.

integer(c_int) function pexch_exchange_buf(context, sends, recvs, tag, request) result(status)
    type(pexch_context), intent(in) :: context
    type(pexch_message), intent(in), target :: sends(:)
    type(pexch_slot), intent(in), target :: recvs(:)
    integer(c_int), intent(in) :: tag
    type(pexch_request), intent(out), optional :: request
    status = c_exchange_buf(context, sends, recvs, tag, request)
end function

! mold is anything of the elements' type, which a rank that sends nothing must name too.
integer(c_int) function pexch_exchange(channel, sends, mold, request) result(status)
    type(pexch_channel), intent(in) :: channel
    type(pexch_message), intent(in), target :: sends(:)
    class(*), intent(in), target :: mold(..)
    type(pexch_request), intent(out), optional :: request
    status = c_exchange(channel, sends, described(mold, .false.), request)
end function

integer(c_int) function pexch_exchange_dense(channel, data, counts, request) result(status)
    type(pexch_channel), intent(in) :: channel
    class(*), intent(in), target, asynchronous :: data(..)
    integer(c_size_t), intent(in), contiguous :: counts(:)
    type(pexch_request), intent(out), optional :: request
    status = c_exchange_dense(channel, described(data, present(request)), counts, request)
end function

integer(c_int) function pexch_exchange_sizes(channel, sends, request) result(status)
    type(pexch_channel), intent(in) :: channel
    type(pexch_message), intent(in), target :: sends(:)
    type(pexch_request), intent(out), optional :: request
    status = c_exchange_sizes(channel, sends, request)
end function

integer(c_int) function pexch_append(channel, rank, data) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int), intent(in) :: rank
    class(*), intent(in), target :: data(..)
    status = c_append(channel, rank, described(data, .false.))
end function
