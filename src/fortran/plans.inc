! Plans. Part of module pexch.

public :: pexch_plan_create_ghosts, pexch_plan_create_ids, pexch_plan_create_lists
public :: pexch_grid_split, pexch_plan_create_grid, pexch_plan_destroy, pexch_plan_update
public :: pexch_plan_accumulate, pexch_plan_create_shared, pexch_plan_combine, pexch_grid_split_into
public :: pexch_plan_create_transpose, pexch_plan_create_repartition, pexch_plan_forward
public :: pexch_plan_backward, pexch_plan_accumulate_backward
public :: PEXCH_FIELD_STAGGERED, PEXCH_FIELD_DEPTH, PEXCH_FIELD_SKIP_LOW, PEXCH_FIELD_SKIP_HIGH

! Stands for an axis or a depth that is out of range, and makes pexch_field refuse.
integer(c_int), parameter :: bad_flag = 2**24

interface pexch_plan_create_ghosts
    module procedure create_ghosts_size
    module procedure create_ghosts_int32
end interface

interface
    integer(c_int) function c_create_ghosts(context, name, n_owned, ghost_ids, plan) &
            bind(C, name='pexch_fortran_plan_create_ghosts')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        integer(c_size_t), value :: n_owned
        integer(c_int64_t), intent(in), contiguous :: ghost_ids(:)
        type(pexch_plan), intent(out) :: plan
    end function

    integer(c_int) function c_create_ids(context, name, owned_ids, ghost_ids, plan) &
            bind(C, name='pexch_fortran_plan_create_ids')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        integer(c_int64_t), intent(in), contiguous :: owned_ids(:), ghost_ids(:)
        type(pexch_plan), intent(out) :: plan
    end function

    integer(c_int) function c_plan_create_lists(context, name, sends, recvs, plan) &
            bind(C, name='pexch_fortran_plan_create_lists')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        type(pexch_index_list), intent(in), target :: sends(:), recvs(:)
        type(pexch_plan), intent(out) :: plan
    end function

    integer(c_int) function pexch_grid_split(grid, n_ranks, rank, block) &
            bind(C, name='pexch_fortran_grid_split')
        import
        type(pexch_grid), intent(in) :: grid
        integer(c_int), value :: n_ranks, rank
        type(pexch_block), intent(out) :: block
    end function

    integer(c_int) function c_create_grid(context, name, grid, blocks, plan) &
            bind(C, name='pexch_fortran_plan_create_grid')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        type(pexch_grid), intent(in) :: grid
        type(pexch_block), intent(in), contiguous :: blocks(:)
        type(pexch_plan), intent(out) :: plan
    end function

    subroutine pexch_plan_destroy(plan) bind(C, name='pexch_fortran_plan_destroy')
        import
        type(pexch_plan), intent(inout) :: plan
    end subroutine

    integer(c_int) function c_plan_update(plan, fields, request) &
            bind(C, name='pexch_fortran_plan_update')
        import
        type(pexch_plan), intent(in) :: plan
        type(pexch_field), intent(in), target :: fields(:)
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_plan_accumulate(plan, fields, op, request) &
            bind(C, name='pexch_fortran_plan_accumulate')
        import
        type(pexch_plan), intent(in) :: plan
        type(pexch_field), intent(in), target :: fields(:)
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_create_shared(context, name, ids, plan) &
            bind(C, name='pexch_fortran_plan_create_shared')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        integer(c_int64_t), intent(in), contiguous :: ids(:)
        type(pexch_plan), intent(out) :: plan
    end function

    integer(c_int) function c_plan_combine(plan, fields, op, request) &
            bind(C, name='pexch_fortran_plan_combine')
        import
        type(pexch_plan), intent(in) :: plan
        type(pexch_field), intent(in), target :: fields(:)
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_split_into(grid, parts, n_ranks, rank, block) &
            bind(C, name='pexch_fortran_grid_split_into')
        import
        type(pexch_grid), intent(in) :: grid
        integer(c_int), intent(in), contiguous :: parts(:)
        integer(c_int), value :: n_ranks, rank
        type(pexch_block), intent(out) :: block
    end function

    integer(c_int) function c_create_transpose(context, name, grid, from, from_order, to, &
                                               to_order, plan) &
            bind(C, name='pexch_fortran_plan_create_transpose')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        type(pexch_grid), intent(in) :: grid
        type(pexch_block), intent(in) :: from(:), to(:)
        integer(c_int), intent(in) :: from_order(:), to_order(:)
        type(pexch_plan), intent(out) :: plan
    end function

    integer(c_int) function c_create_repartition(context, name, from_ids, to_ids, plan) &
            bind(C, name='pexch_fortran_plan_create_repartition')
        import
        type(pexch_context), intent(in) :: context
        character(*, c_char), intent(in) :: name
        integer(c_int64_t), intent(in), contiguous :: from_ids(:), to_ids(:)
        type(pexch_plan), intent(out) :: plan
    end function

    integer(c_int) function c_plan_forward(plan, from, to, request) &
            bind(C, name='pexch_fortran_plan_forward')
        import
        type(pexch_plan), intent(in) :: plan
        type(pexch_field), intent(in), target :: from(:), to(:)
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_plan_backward(plan, to, from, request) &
            bind(C, name='pexch_fortran_plan_backward')
        import
        type(pexch_plan), intent(in) :: plan
        type(pexch_field), intent(in), target :: to(:), from(:)
        type(pexch_request), intent(out), optional :: request
    end function

    integer(c_int) function c_plan_accumulate_backward(plan, to, from, op, request) &
            bind(C, name='pexch_fortran_plan_accumulate_backward')
        import
        type(pexch_plan), intent(in) :: plan
        type(pexch_field), intent(in), target :: to(:), from(:)
        integer(c_int), value :: op
        type(pexch_request), intent(out), optional :: request
    end function
end interface
