! pexch for Fortran. pexch.h describes each call, and doc/fortran.md what differs: arrays carry
! their own counts and types, and a call blocks unless it is given a request.
!
! No array of the caller's goes straight to a bind(C) procedure: given p%y, gfortran moves the base
! address of p itself, for good. Data is first described, by arguments.inc. A list is read before
! its call returns, so the compiler may copy it. A list of entries is a target, or the optimiser
! would assume that what its entries point to stays as it is.

! The type of an entry's array, and of a result; gfortran.inc gives the reasons.
#if defined __GFORTRAN__ && __GNUC__ >= 13
#define HAS_ASSUMED_TYPE
#define IN_PLACE_TYPE type(*)
#else
#define IN_PLACE_TYPE class(*)
#endif

module pexch
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_Comm
    implicit none
    private

#include "types.inc"
#include "entries.inc"
#include "context.inc"
#include "channels.inc"
#include "collectives.inc"
#include "plans.inc"
#include "device.inc"
#include "matrices.inc"
#include "wide.inc"

    public :: pexch_last_error, pexch_version, pexch_context_setting, pexch_test, pexch_received
    public :: pexch_any_sent, pexch_channel_algorithm, pexch_channel_stats, pexch_plan_stats

contains

#include "arguments.inc"
#ifdef __GFORTRAN__
#include "gfortran.inc"
#endif
#include "entry_calls.inc"
#include "channel_calls.inc"
#include "collective_calls.inc"
#include "plan_calls.inc"
#include "wide_calls.inc"

    subroutine copy_text(text, string)
        type(c_ptr), intent(in) :: text
        character(:), allocatable, intent(out) :: string
        character(kind=c_char), pointer :: characters(:)
        call c_f_pointer(text, characters, [c_strlen(text)])
        allocate (character(size(characters)) :: string)
        string = transfer(characters, string)
    end subroutine

    function pexch_last_error() result(sentence)
        character(:), allocatable :: sentence
        call copy_text(c_last_error(), sentence)
    end function

    function pexch_version() result(version)
        character(:), allocatable :: version
        call copy_text(c_version(), version)
    end function

    integer(c_int) function create_from_f08(comm, options, context) result(status)
        type(MPI_Comm), intent(in) :: comm
        character(*), intent(in) :: options
        type(pexch_context), intent(out) :: context
        status = create_from_integer(comm%MPI_VAL, options, context)
    end function

    logical function pexch_context_setting(context, index, setting) result(found)
        type(pexch_context), intent(in) :: context
        integer(c_int), intent(in) :: index
        type(pexch_setting), intent(out) :: setting
        type(c_ptr) :: texts(6)
        texts = c_null_ptr
        found = c_context_setting(context, index, texts)
        if (.not. found) return
        call copy_text(texts(1), setting%name)
        call copy_text(texts(2), setting%variable)
        call copy_text(texts(3), setting%value)
        call copy_text(texts(4), setting%default_value)
        call copy_text(texts(5), setting%choices)
        call copy_text(texts(6), setting%help)
    end function

    integer(c_int) function pexch_test(request, done) result(status)
        type(pexch_request), intent(inout) :: request
        logical, intent(out) :: done
        logical(c_bool) :: answer
        answer = .false.
        status = c_test(request, answer)
        done = answer
    end function

    ! index counts from 1, and is 0 if no request was open.
    integer(c_int) function pexch_wait_any(requests, index) result(status)
        type(pexch_request), intent(inout) :: requests(:)
        integer(c_int), intent(out) :: index
        status = c_wait_any(requests, index)
    end function

    integer(c_int) function pexch_context_record(context, name, sends, everywhere) result(status)
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        type(pexch_message), intent(in) :: sends(:)
        logical, intent(in) :: everywhere
        status = c_record(context, name, sends, logical(everywhere, c_bool))
    end function

    ! Returns the number of messages, and gives the list that size.
    integer function pexch_received(channel, messages) result(count)
        type(pexch_channel), intent(in) :: channel
        type(pexch_message), allocatable, intent(inout), optional :: messages(:)
        count = c_received(channel)
        if (.not. present(messages)) return
        if (allocated(messages)) then
            if (size(messages) /= count) deallocate (messages)
        end if
        if (.not. allocated(messages)) allocate (messages(count))
        count = c_received(channel, messages)
    end function

    integer(c_int) function pexch_any_sent(channel, any) result(status)
        type(pexch_channel), intent(in) :: channel
        logical, intent(out) :: any
        logical(c_bool) :: answer
        answer = .false.
        status = c_any_sent(channel, answer)
        any = answer
    end function

    function pexch_channel_algorithm(channel, reason) result(name)
        type(pexch_channel), intent(in) :: channel
        character(:), allocatable, intent(out), optional :: reason
        character(:), allocatable :: name
        type(c_ptr) :: text
        text = c_null_ptr
        call copy_text(c_channel_algorithm(channel, text), name)
        if (present(reason)) call copy_text(text, reason)
    end function

    ! Axes count from 1, as subscripts do.
    elemental integer(c_int) function axis_flag(first_bit, axis) result(flag)
        integer, intent(in) :: first_bit
        integer(c_int), intent(in) :: axis
        flag = bad_flag
        if (axis >= 1 .and. axis <= PEXCH_MAX_DIMS) flag = shiftl(1_c_int, first_bit + axis - 1)
    end function

    elemental integer(c_int) function PEXCH_FIELD_STAGGERED(axis) result(flag)
        integer(c_int), intent(in) :: axis
        flag = axis_flag(8, axis)
    end function

    elemental integer(c_int) function PEXCH_FIELD_SKIP_LOW(axis) result(flag)
        integer(c_int), intent(in) :: axis
        flag = axis_flag(2, axis)
    end function

    elemental integer(c_int) function PEXCH_FIELD_SKIP_HIGH(axis) result(flag)
        integer(c_int), intent(in) :: axis
        flag = axis_flag(25, axis)
    end function

    elemental integer(c_int) function PEXCH_FIELD_DEPTH(layers) result(flag)
        integer(c_int), intent(in) :: layers
        flag = bad_flag
        if (layers >= 0 .and. layers <= 255) flag = shiftl(layers, 16)
    end function

    integer(c_int) function create_ghosts_int32(context, name, n_owned, ghost_ids, plan)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int32_t), intent(in) :: n_owned
        integer(c_int64_t), intent(in), contiguous :: ghost_ids(:)
        type(pexch_plan), intent(out) :: plan
        create_ghosts_int32 = c_create_ghosts(context, name, int(n_owned, c_size_t), ghost_ids, &
                                              plan)
    end function

    integer(c_int) function create_ghosts_size(context, name, n_owned, ghost_ids, plan)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_size_t), intent(in) :: n_owned
        integer(c_int64_t), intent(in), contiguous :: ghost_ids(:)
        type(pexch_plan), intent(out) :: plan
        create_ghosts_size = c_create_ghosts(context, name, n_owned, ghost_ids, plan)
    end function

    integer(c_int) function pexch_plan_create_ids(context, name, owned_ids, ghost_ids, plan)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in), contiguous :: owned_ids(:), ghost_ids(:)
        type(pexch_plan), intent(out) :: plan
        pexch_plan_create_ids = c_create_ids(context, name, owned_ids, ghost_ids, plan)
    end function

    integer(c_int) function pexch_plan_create_grid(context, name, grid, blocks, plan)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        type(pexch_grid), intent(in) :: grid
        type(pexch_block), intent(in), contiguous :: blocks(:)
        type(pexch_plan), intent(out) :: plan
        pexch_plan_create_grid = c_create_grid(context, name, grid, blocks, plan)
    end function

    integer(c_int) function pexch_plan_create_shared(context, name, ids, plan) result(status)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in), contiguous :: ids(:)
        type(pexch_plan), intent(out) :: plan
        status = c_create_shared(context, name, ids, plan)
    end function

    integer(c_int) function pexch_grid_split_into(grid, parts, n_ranks, rank, block) result(status)
        type(pexch_grid), intent(in) :: grid
        integer(c_int), intent(in), contiguous :: parts(:)
        integer(c_int), intent(in) :: n_ranks, rank
        type(pexch_block), intent(out) :: block
        status = c_split_into(grid, parts, n_ranks, rank, block)
    end function

    ! A copy in which a list that was left out is empty.
    subroutine complete(layout, copy)
        type(pexch_layout), intent(in) :: layout
        type(pexch_layout), intent(out) :: copy
        copy = layout
        if (.not. allocated(copy%blocks)) allocate (copy%blocks(0))
        if (.not. allocated(copy%order)) allocate (copy%order(0))
    end subroutine

    integer(c_int) function pexch_plan_create_transpose(context, name, grid, from, to, plan) &
        result(status)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        type(pexch_grid), intent(in) :: grid
        type(pexch_layout), intent(in) :: from, to
        type(pexch_plan), intent(out) :: plan
        type(pexch_layout) :: old, new
        call complete(from, old)
        call complete(to, new)
        status = c_create_transpose(context, name, grid, old%blocks, old%order, new%blocks, &
                                    new%order, plan)
    end function

    integer(c_int) function pexch_plan_create_repartition(context, name, from_ids, to_ids, plan) &
        result(status)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int64_t), intent(in), contiguous :: from_ids(:), to_ids(:)
        type(pexch_plan), intent(out) :: plan
        status = c_create_repartition(context, name, from_ids, to_ids, plan)
    end function

    integer(c_int) function set_stream_integer(plan, stream) result(status)
        type(pexch_plan), intent(in) :: plan
        integer(c_intptr_t), intent(in) :: stream
        status = set_stream_pointer(plan, transfer(stream, c_null_ptr))
    end function

    elemental integer(c_int64_t) function pexch_csr_first_row(rows, n_ranks, rank) result(row)
        integer(c_int64_t), intent(in) :: rows
        integer(c_int), intent(in) :: n_ranks, rank
        row = c_first_row(rows, n_ranks, rank)
    end function

    subroutine pexch_csr_free(matrix)
        type(pexch_csr), intent(inout) :: matrix
        matrix = pexch_csr()
    end subroutine

    function numbers_of(matrix) result(numbers)
        type(pexch_csr), intent(in) :: matrix
        integer(c_int64_t) :: numbers(4)
        numbers = [matrix%global_rows, matrix%global_columns, matrix%first_row, matrix%n_rows]
    end function

    ! The bounds start at 0, so that positions are subscripts. False if there is no memory.
    logical function copy_matrix(made, copy) result(copied)
        type(c_csr), intent(in) :: made
        type(pexch_csr), intent(out) :: copy
        integer(c_int64_t), pointer :: row_start(:), columns(:)
        real(c_double), pointer :: values(:)
        integer(c_int64_t) :: n
        integer :: failure
        call c_f_pointer(made%row_start, row_start, [made%n_rows + 1])
        n = row_start(made%n_rows + 1)
        copy = pexch_csr(made%global_rows, made%global_columns, made%first_row, made%n_rows)
        allocate (copy%row_start(0:made%n_rows), copy%columns(0:n - 1), copy%values(0:n - 1), &
                  stat=failure)
        copied = failure == 0
        if (copied) copy%row_start(:) = row_start
        if (.not. copied .or. n == 0) return
        call c_f_pointer(made%columns, columns, [n])
        call c_f_pointer(made%values, values, [n])
        copy%columns(:) = columns
        copy%values(:) = values
    end function

    ! Scatters or gathers. to changes only on a rank that gets a result, and only if all succeed.
    integer(c_int) function move_matrix(context, root, to_root, from, to) result(status)
        type(pexch_context), intent(in) :: context
        integer(c_int), intent(in) :: root
        logical(c_bool), intent(in) :: to_root
        type(pexch_csr), intent(in) :: from
        type(pexch_csr), intent(inout) :: to
        type(c_csr) :: made
        type(pexch_csr) :: copy
        logical(c_bool) :: copied
        status = c_csr_move(context, root, to_root, numbers_of(from), from%row_start, &
                            from%columns, from%values, made)
        if (status /= PEXCH_OK) return
        copied = .true.
        if (c_associated(made%row_start)) copied = copy_matrix(made, copy)
        status = c_csr_conclude(context, to_root, copied, made)
        if (status /= PEXCH_OK .or. .not. allocated(copy%row_start)) return
        to = pexch_csr(copy%global_rows, copy%global_columns, copy%first_row, copy%n_rows)
        call move_alloc(copy%row_start, to%row_start)
        call move_alloc(copy%columns, to%columns)
        call move_alloc(copy%values, to%values)
    end function

    integer(c_int) function pexch_csr_scatter(context, root, whole, part) result(status)
        type(pexch_context), intent(in) :: context
        integer(c_int), intent(in) :: root
        type(pexch_csr), intent(in) :: whole
        type(pexch_csr), intent(inout) :: part
        status = move_matrix(context, root, .false._c_bool, whole, part)
    end function

    integer(c_int) function pexch_csr_gather(context, root, part, whole) result(status)
        type(pexch_context), intent(in) :: context
        integer(c_int), intent(in) :: root
        type(pexch_csr), intent(in) :: part
        type(pexch_csr), intent(inout) :: whole
        status = move_matrix(context, root, .true._c_bool, part, whole)
    end function

    ! part is a target without an intent, so that local_columns may be part%columns.
    integer(c_int) function pexch_plan_create_csr(context, name, part, local_columns, n_ghosts, &
                                                  plan) result(status)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        type(pexch_csr), target :: part
        integer(c_int64_t), intent(inout), target :: local_columns(:)
        integer(c_size_t), intent(out) :: n_ghosts
        type(pexch_plan), intent(out) :: plan
        status = c_create_csr(context, name, numbers_of(part), part%row_start, part%columns, &
                              local_columns, n_ghosts, plan)
    end function

    integer(c_int) function pexch_channel_create_neighbors(context, name, destinations, channel)
        type(pexch_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int), intent(in), contiguous :: destinations(:)
        type(pexch_channel), intent(out) :: channel
        pexch_channel_create_neighbors = c_create_neighbors(context, name, destinations, channel)
    end function

    integer(c_int) function pexch_channel_stats(channel, stats) result(status)
        type(pexch_channel), intent(in) :: channel
        type(pexch_stats), intent(out), target :: stats
        status = c_stats(channel%handle, c_loc(stats))
    end function

    integer(c_int) function pexch_plan_stats(plan, stats) result(status)
        type(pexch_plan), intent(in) :: plan
        type(pexch_stats), intent(out), target :: stats
        status = c_stats(plan%handle, c_loc(stats))
    end function

end module
