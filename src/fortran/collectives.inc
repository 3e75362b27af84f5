! Collectives of unknown size, and reductions. Part of module pexch.

public :: pexch_merge, pexch_bcast, pexch_scatter, pexch_gather, pexch_allgather
public :: pexch_allgather_changes, pexch_fan_in, pexch_send, pexch_recv, pexch_allreduce
public :: pexch_reduce, pexch_allreduce_nested, pexch_reduce_nested, pexch_prefix_sum
public :: pexch_allreduce_located, pexch_combiner, pexch_allreduce_with, pexch_sum_exact
public :: pexch_barrier

! In place, the last required argument has another name, or Fortran could not tell the forms apart.
interface pexch_allreduce
    module procedure pexch_allreduce, allreduce_in_place
end interface

interface pexch_reduce
    module procedure pexch_reduce, reduce_in_place
end interface

interface pexch_allreduce_located
    module procedure pexch_allreduce_located, allreduce_located_in_place
end interface

interface pexch_allreduce_with
    module procedure pexch_allreduce_with, allreduce_with_in_place
end interface

interface pexch_prefix_sum
    module procedure pexch_prefix_sum, prefix_sum_in_place
end interface

abstract interface
    integer(c_size_t) function pexch_merge(own, own_bytes, incoming, incoming_bytes, out, &
                                           capacity, user) bind(C)
        import
        type(c_ptr), value :: own, incoming, out, user
        integer(c_size_t), value :: own_bytes, incoming_bytes, capacity
    end function

    subroutine pexch_combiner(left, right, out, count, user) bind(C)
        import
        type(c_ptr), value :: left, right, out, user
        integer(c_size_t), value :: count
    end subroutine
end interface

interface
    integer(c_int) function c_bcast(channel, root, data, request) &
            bind(C, name='pexch_fortran_bcast')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: root
        type(c_array), intent(in) :: data
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_scatter(channel, root, sends, mold, request) &
            bind(C, name='pexch_fortran_scatter')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: root
        type(pexch_message), intent(in), target :: sends(:)
        type(c_array), intent(in) :: mold
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_gather(channel, root, data, request) &
            bind(C, name='pexch_fortran_gather')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: root
        type(c_array), intent(in) :: data
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_allgather(channel, data, request) &
            bind(C, name='pexch_fortran_allgather')
        import
        type(pexch_channel), intent(in) :: channel
        type(c_array), intent(in) :: data
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_allgather_changes(channel, data, sent_bytes, request) &
            bind(C, name='pexch_fortran_allgather_changes')
        import
        type(pexch_channel), intent(in) :: channel
        type(c_array), intent(in) :: data
        integer(c_size_t), intent(out), target, asynchronous, optional :: sent_bytes
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_fan_in(channel, root, steps, data, merge, user, request) &
            bind(C, name='pexch_fortran_fan_in')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: root
        type(pexch_step), intent(in), contiguous :: steps(:)
        type(c_array), intent(in) :: data
        procedure(pexch_merge) :: merge
        type(c_ptr), intent(in), optional :: user
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_send(context, rank, data, tag, request) &
            bind(C, name='pexch_fortran_send')
        import
        type(pexch_context), intent(in) :: context
        integer(c_int), value :: rank
        type(c_array), intent(in) :: data
        integer(c_int), value :: tag
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_recv(channel, rank, mold, tag, source, request) &
            bind(C, name='pexch_fortran_recv')
        import
        type(pexch_channel), intent(in) :: channel
        integer(c_int), value :: rank
        type(c_array), intent(in) :: mold
        integer(c_int), value :: tag
        integer(c_int), intent(out), target, asynchronous, optional :: source
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_allreduce(context, in, out, op, request) &
            bind(C, name='pexch_fortran_allreduce')
        import
        type(pexch_context), intent(in) :: context
        type(c_array), intent(in) :: in, out
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_reduce(context, root, in, out, op, request) &
            bind(C, name='pexch_fortran_reduce')
        import
        type(pexch_context), intent(in) :: context
        integer(c_int), value :: root
        type(c_array), intent(in) :: in, out
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_allreduce_located(context, in, in_locations, out, out_locations, &
                                                op, request) &
            bind(C, name='pexch_fortran_allreduce_located')
        import
        type(pexch_context), intent(in) :: context
        type(c_array), intent(in) :: in, in_locations, out, out_locations
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_allreduce_with(context, in, out, combine, user, request) &
            bind(C, name='pexch_fortran_allreduce_with')
        import
        type(pexch_context), intent(in) :: context
        type(c_array), intent(in) :: in, out
        procedure(pexch_combiner) :: combine
        type(c_ptr), intent(in), optional :: user
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_allreduce_nested(context, arrays, op, request) &
            bind(C, name='pexch_fortran_allreduce_nested')
        import
        type(pexch_context), intent(in) :: context
        type(pexch_array), intent(in), target :: arrays(:)
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_reduce_nested(context, root, arrays, op, request) &
            bind(C, name='pexch_fortran_reduce_nested')
        import
        type(pexch_context), intent(in) :: context
        integer(c_int), value :: root
        type(pexch_array), intent(in), target :: arrays(:)
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_prefix_sum(context, in, out, request) &
            bind(C, name='pexch_fortran_prefix_sum')
        import
        type(pexch_context), intent(in) :: context
        type(c_array), intent(in) :: in, out
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_sum_exact(context, values, sums, request) &
            bind(C, name='pexch_fortran_sum_exact')
        import
        type(pexch_context), intent(in) :: context
        type(c_array), intent(in) :: values, sums
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function pexch_barrier(context, request) bind(C, name='pexch_fortran_barrier')
        import
        type(pexch_context), intent(in) :: context
        type(pexch_request), intent(out), optional :: request
    end function
end interface
