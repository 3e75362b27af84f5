! The calls of collectives.inc that take arrays. Part of module pexch.

! Away from the root, data only gives the type.
integer(c_int) function pexch_bcast(channel, root, data, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int), intent(in) :: root
    class(*), intent(in), target, asynchronous :: data(..)
    type(pexch_request), intent(out), optional :: request
    status = c_bcast(channel, root, described(data, present(request)), request)
end function

integer(c_int) function pexch_scatter(channel, root, sends, mold, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int), intent(in) :: root
    type(pexch_message), intent(in), target :: sends(:)
    class(*), intent(in), target :: mold(..)
    type(pexch_request), intent(out), optional :: request
    status = c_scatter(channel, root, sends, described(mold, .false.), request)
end function

integer(c_int) function pexch_gather(channel, root, data, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int), intent(in) :: root
    class(*), intent(in), target, asynchronous :: data(..)
    type(pexch_request), intent(out), optional :: request
    status = c_gather(channel, root, described(data, present(request)), request)
end function

integer(c_int) function pexch_allgather(channel, data, request) result(status)
    type(pexch_channel), intent(in) :: channel
    class(*), intent(in), target, asynchronous :: data(..)
    type(pexch_request), intent(out), optional :: request
    status = c_allgather(channel, described(data, present(request)), request)
end function

integer(c_int) function pexch_allgather_changes(channel, data, sent_bytes, request) result(status)
    type(pexch_channel), intent(in) :: channel
    class(*), intent(in), target, asynchronous :: data(..)
    integer(c_size_t), intent(out), target, asynchronous, optional :: sent_bytes
    type(pexch_request), intent(out), optional :: request
    status = c_allgather_changes(channel, described(data, present(request)), sent_bytes, request)
end function

integer(c_int) function pexch_fan_in(channel, root, steps, data, merge, user, request) &
    result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int), intent(in) :: root
    type(pexch_step), intent(in), contiguous :: steps(:)
    class(*), intent(in), target, asynchronous :: data(..)
    procedure(pexch_merge) :: merge
    type(c_ptr), intent(in), optional :: user
    type(pexch_request), intent(out), optional :: request
    status = c_fan_in(channel, root, steps, described(data, present(request)), merge, user, request)
end function

integer(c_int) function pexch_send(context, rank, data, tag, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int), intent(in) :: rank
    class(*), intent(in), target, asynchronous :: data(..)
    integer(c_int), intent(in) :: tag
    type(pexch_request), intent(out), optional :: request
    status = c_send(context, rank, described(data, present(request)), tag, request)
end function

integer(c_int) function pexch_recv(channel, rank, mold, tag, source, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int), intent(in) :: rank
    class(*), intent(in), target :: mold(..)
    integer(c_int), intent(in) :: tag
    integer(c_int), intent(out), target, asynchronous, optional :: source
    type(pexch_request), intent(out), optional :: request
    status = c_recv(channel, rank, described(mold, .false.), tag, source, request)
end function

! Without in, a reduction works in place.
integer(c_int) function pexch_allreduce(context, in, out, op, request) result(status)
    type(pexch_context), intent(in) :: context
    class(*), intent(in), target, asynchronous, optional :: in(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: out(..)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_allreduce(context, described_if_given(in, present(request)), &
                         in_place(out, present(request)), op, request)
end function

integer(c_int) function pexch_reduce(context, root, in, out, op, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int), intent(in) :: root
    class(*), intent(in), target, asynchronous, optional :: in(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous, optional :: out(..)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_reduce(context, root, described_if_given(in, present(request)), &
                      in_place_if_given(out, present(request)), op, request)
end function

integer(c_int) function pexch_allreduce_located(context, in, in_locations, out, out_locations, &
                                                op, request) result(status)
    type(pexch_context), intent(in) :: context
    class(*), intent(in), target, asynchronous, optional :: in(..)
    class(*), intent(in), target, asynchronous, optional :: in_locations(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: out(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: out_locations(..)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_allreduce_located(context, described_if_given(in, present(request)), &
                                 described_if_given(in_locations, present(request)), &
                                 in_place(out, present(request)), &
                                 in_place(out_locations, present(request)), op, request)
end function

integer(c_int) function pexch_allreduce_with(context, in, out, combine, user, request) &
    result(status)
    type(pexch_context), intent(in) :: context
    class(*), intent(in), target, asynchronous, optional :: in(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: out(..)
    procedure(pexch_combiner) :: combine
    type(c_ptr), intent(in), optional :: user
    type(pexch_request), intent(out), optional :: request
    status = c_allreduce_with(context, described_if_given(in, present(request)), &
                              in_place(out, present(request)), combine, user, request)
end function

integer(c_int) function pexch_allreduce_nested(context, arrays, op, request) result(status)
    type(pexch_context), intent(in) :: context
    type(pexch_array), intent(in), target :: arrays(:)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_allreduce_nested(context, arrays, op, request)
end function

integer(c_int) function pexch_reduce_nested(context, root, arrays, op, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int), intent(in) :: root
    type(pexch_array), intent(in), target :: arrays(:)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = c_reduce_nested(context, root, arrays, op, request)
end function

integer(c_int) function pexch_prefix_sum(context, in, out, request) result(status)
    type(pexch_context), intent(in) :: context
    class(*), intent(in), target, asynchronous, optional :: in(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: out(..)
    type(pexch_request), intent(out), optional :: request
    status = c_prefix_sum(context, described_if_given(in, present(request)), &
                          in_place(out, present(request)), request)
end function

! A scalar sums takes all of values; sums(k) takes values(:, k).
integer(c_int) function pexch_sum_exact(context, values, sums, request) result(status)
    type(pexch_context), intent(in) :: context
    class(*), intent(in), target, asynchronous :: values(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: sums(..)
    type(pexch_request), intent(out), optional :: request
    status = c_sum_exact(context, described(values, present(request)), &
                         in_place(sums, present(request)), request)
end function

integer(c_int) function allreduce_in_place(context, data, operation, request) result(status)
    type(pexch_context), intent(in) :: context
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    integer(c_int), intent(in) :: operation
    type(pexch_request), intent(out), optional :: request
    status = pexch_allreduce(context, out=data, op=operation, request=request)
end function

integer(c_int) function reduce_in_place(context, root, data, operation, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int), intent(in) :: root
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    integer(c_int), intent(in) :: operation
    type(pexch_request), intent(out), optional :: request
    status = pexch_reduce(context, root, out=data, op=operation, request=request)
end function

integer(c_int) function allreduce_located_in_place(context, data, locations, operation, request) &
    result(status)
    type(pexch_context), intent(in) :: context
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: locations(..)
    integer(c_int), intent(in) :: operation
    type(pexch_request), intent(out), optional :: request
    status = pexch_allreduce_located(context, out=data, out_locations=locations, op=operation, &
                                     request=request)
end function

integer(c_int) function allreduce_with_in_place(context, data, combiner, user, request) &
    result(status)
    type(pexch_context), intent(in) :: context
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    procedure(pexch_combiner) :: combiner
    type(c_ptr), intent(in), optional :: user
    type(pexch_request), intent(out), optional :: request
    status = pexch_allreduce_with(context, out=data, combine=combiner, user=user, request=request)
end function

! A request could not be told from out.
integer(c_int) function prefix_sum_in_place(context, data) result(status)
    type(pexch_context), intent(in) :: context
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    status = pexch_prefix_sum(context, out=data)
end function
