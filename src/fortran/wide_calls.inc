! The forms of wide.inc. Part of module pexch.
! Of several integers, one chooses the form and the others may have either kind, as MPI's ranks
! may still have 4 bytes.

! What does not fit, or is no integer, becomes a value that every call refuses.
elemental integer(c_int) function narrow(number)
    class(*), intent(in) :: number
    narrow = -huge(narrow)
    select type (number)
    type is (integer(c_int))
        narrow = number
    type is (integer(c_int64_t))
        if (number >= -huge(narrow) .and. number <= huge(narrow)) narrow = int(number, c_int)
    end select
end function

integer(c_int) function wide_context_create(comm, options, context) result(status)
    integer(c_int64_t), intent(in) :: comm
    character(*), intent(in) :: options
    type(pexch_context), intent(out) :: context
    status = pexch_context_create(narrow(comm), options, context)
end function

logical function wide_context_setting(context, index, setting) result(found)
    type(pexch_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: index
    type(pexch_setting), intent(out) :: setting
    found = pexch_context_setting(context, narrow(index), setting)
end function

integer(c_int) function wide_context_record(context, name, sends, everywhere) result(status)
    type(pexch_context), intent(in) :: context
    character(*), intent(in) :: name
    type(pexch_message), intent(in) :: sends(:)
    logical(wide_logical), intent(in) :: everywhere
    status = pexch_context_record(context, name, sends, logical(everywhere))
end function

integer(c_int) function wide_test(request, done) result(status)
    type(pexch_request), intent(inout) :: request
    logical(wide_logical), intent(out) :: done
    logical :: answer
    status = pexch_test(request, answer)
    done = answer
end function

integer(c_int) function wide_any_sent(channel, any) result(status)
    type(pexch_channel), intent(in) :: channel
    logical(wide_logical), intent(out) :: any
    logical :: answer
    status = pexch_any_sent(channel, answer)
    any = answer
end function

integer(c_int) function wide_wait_any(requests, index) result(status)
    type(pexch_request), intent(inout) :: requests(:)
    integer(c_int64_t), intent(out) :: index
    integer(c_int) :: position
    status = pexch_wait_any(requests, position)
    index = position
end function

type(pexch_message) function wide_message(rank, data) result(message)
    integer(c_int64_t), intent(in) :: rank
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    message = new_message(narrow(rank), data)
end function

type(pexch_slot) function wide_slot(rank, data) result(slot)
    integer(c_int64_t), intent(in) :: rank
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    slot = new_slot(narrow(rank), data)
end function

type(pexch_index_list) function wide_index_list(rank, indices, flips) result(list)
    integer(c_int64_t), intent(in) :: rank
    IN_PLACE_TYPE, intent(inout), target :: indices(..)
    IN_PLACE_TYPE, intent(inout), target, optional :: flips(..)
    list = new_index_list(narrow(rank), indices, flips)
end function

type(pexch_field) function wide_field(data, components, flags) result(field)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    integer(c_int64_t), intent(in) :: components
    integer(c_int), intent(in), optional :: flags
    field = new_field(data, narrow(components), flags)
end function

type(pexch_field) function wide_strided_field(first, second, length, flags) result(field)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: first(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: second(..)
    integer(c_int64_t), intent(in) :: length
    integer(c_int), intent(in), optional :: flags
    field = pexch_strided_field(first, second, narrow(length), flags)
end function

elemental integer(c_int) function wide_field_staggered(axis) result(flag)
    integer(c_int64_t), intent(in) :: axis
    flag = PEXCH_FIELD_STAGGERED(narrow(axis))
end function

elemental integer(c_int) function wide_field_skip_low(axis) result(flag)
    integer(c_int64_t), intent(in) :: axis
    flag = PEXCH_FIELD_SKIP_LOW(narrow(axis))
end function

elemental integer(c_int) function wide_field_skip_high(axis) result(flag)
    integer(c_int64_t), intent(in) :: axis
    flag = PEXCH_FIELD_SKIP_HIGH(narrow(axis))
end function

elemental integer(c_int) function wide_field_depth(layers) result(flag)
    integer(c_int64_t), intent(in) :: layers
    flag = PEXCH_FIELD_DEPTH(narrow(layers))
end function

integer(c_int) function wide_exchange_buf(context, sends, recvs, tag, request) result(status)
    type(pexch_context), intent(in) :: context
    type(pexch_message), intent(in), target :: sends(:)
    type(pexch_slot), intent(in), target :: recvs(:)
    integer(c_int64_t), intent(in) :: tag
    type(pexch_request), intent(out), optional :: request
    status = pexch_exchange_buf(context, sends, recvs, narrow(tag), request)
end function

integer(c_int) function wide_neighbors(context, name, destinations, channel) result(status)
    type(pexch_context), intent(in) :: context
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: destinations(:)
    type(pexch_channel), intent(out) :: channel
    status = pexch_channel_create_neighbors(context, name, narrow(destinations), channel)
end function

integer(c_int) function wide_append(channel, rank, data) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: rank
    class(*), intent(in), target :: data(..)
    status = pexch_append(channel, narrow(rank), data)
end function

integer(c_int) function wide_reserve(channel, rank, bytes, space) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: rank
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr), intent(out) :: space
    status = pexch_reserve(channel, narrow(rank), bytes, space)
end function

integer(c_int) function wide_unreserve(channel, rank, bytes) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: rank
    integer(c_size_t), intent(in) :: bytes
    status = pexch_unreserve(channel, narrow(rank), bytes)
end function

type(pexch_message) function wide_received_from(channel, rank) result(message)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: rank
    message = pexch_received_from(channel, narrow(rank))
end function

integer(c_int) function wide_bcast(channel, root, data, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: root
    class(*), intent(in), target, asynchronous :: data(..)
    type(pexch_request), intent(out), optional :: request
    status = pexch_bcast(channel, narrow(root), data, request)
end function

integer(c_int) function wide_gather(channel, root, data, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: root
    class(*), intent(in), target, asynchronous :: data(..)
    type(pexch_request), intent(out), optional :: request
    status = pexch_gather(channel, narrow(root), data, request)
end function

integer(c_int) function wide_scatter(channel, root, sends, mold, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: root
    type(pexch_message), intent(in), target :: sends(:)
    class(*), intent(in), target :: mold(..)
    type(pexch_request), intent(out), optional :: request
    status = pexch_scatter(channel, narrow(root), sends, mold, request)
end function

integer(c_int) function wide_fan_in(channel, root, steps, data, merge, user, request) result(status)
    type(pexch_channel), intent(in) :: channel
    integer(c_int64_t), intent(in) :: root
    type(pexch_step), intent(in), contiguous :: steps(:)
    class(*), intent(in), target, asynchronous :: data(..)
    procedure(pexch_merge) :: merge
    type(c_ptr), intent(in), optional :: user
    type(pexch_request), intent(out), optional :: request
    status = pexch_fan_in(channel, narrow(root), steps, data, merge, user, request)
end function

integer(c_int) function wide_send(context, rank, data, tag, request) result(status)
    type(pexch_context), intent(in) :: context
    class(*), intent(in) :: rank
    class(*), intent(in), target, asynchronous :: data(..)
    integer(c_int64_t), intent(in) :: tag
    type(pexch_request), intent(out), optional :: request
    status = pexch_send(context, narrow(rank), data, narrow(tag), request)
end function

integer(c_int) function wide_recv(channel, rank, mold, tag, source, request) result(status)
    type(pexch_channel), intent(in) :: channel
    class(*), intent(in) :: rank
    class(*), intent(in), target :: mold(..)
    integer(c_int64_t), intent(in) :: tag
    integer(c_int), intent(out), target, asynchronous, optional :: source
    type(pexch_request), intent(out), optional :: request
    status = pexch_recv(channel, narrow(rank), mold, narrow(tag), source, request)
end function

integer(c_int) function wide_reduce(context, root, in, out, op, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: root
    class(*), intent(in), target, asynchronous, optional :: in(..)
    IN_PLACE_TYPE, intent(inout), target, asynchronous, optional :: out(..)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = pexch_reduce(context, narrow(root), in, out, op, request)
end function

integer(c_int) function wide_reduce_in_place(context, root, data, operation, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: root
    IN_PLACE_TYPE, intent(inout), target, asynchronous :: data(..)
    integer(c_int), intent(in) :: operation
    type(pexch_request), intent(out), optional :: request
    status = reduce_in_place(context, narrow(root), data, operation, request)
end function

integer(c_int) function wide_reduce_nested(context, root, arrays, op, request) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: root
    type(pexch_array), intent(in), target :: arrays(:)
    integer(c_int), intent(in) :: op
    type(pexch_request), intent(out), optional :: request
    status = pexch_reduce_nested(context, narrow(root), arrays, op, request)
end function

integer(c_int) function wide_grid_split(grid, n_ranks, rank, block) result(status)
    type(pexch_grid), intent(in) :: grid
    class(*), intent(in) :: n_ranks
    integer(c_int64_t), intent(in) :: rank
    type(pexch_block), intent(out) :: block
    status = pexch_grid_split(grid, narrow(n_ranks), narrow(rank), block)
end function

integer(c_int) function wide_grid_split_into(grid, parts, n_ranks, rank, block) result(status)
    type(pexch_grid), intent(in) :: grid
    integer(c_int64_t), intent(in) :: parts(:)
    class(*), intent(in) :: n_ranks
    class(*), intent(in) :: rank
    type(pexch_block), intent(out) :: block
    status = pexch_grid_split_into(grid, narrow(parts), narrow(n_ranks), narrow(rank), block)
end function

elemental integer(c_int64_t) function wide_csr_first_row(rows, n_ranks, rank) result(row)
    integer(c_int64_t), intent(in) :: rows
    integer(c_int64_t), intent(in) :: n_ranks
    integer(c_int64_t), intent(in) :: rank
    row = pexch_csr_first_row(rows, narrow(n_ranks), narrow(rank))
end function

integer(c_int) function wide_csr_scatter(context, root, whole, part) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: root
    type(pexch_csr), intent(in) :: whole
    type(pexch_csr), intent(inout) :: part
    status = pexch_csr_scatter(context, narrow(root), whole, part)
end function

integer(c_int) function wide_csr_gather(context, root, part, whole) result(status)
    type(pexch_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: root
    type(pexch_csr), intent(in) :: part
    type(pexch_csr), intent(inout) :: whole
    status = pexch_csr_gather(context, narrow(root), part, whole)
end function
