! Every call of the module, against values that follow from the ranks' numbers.
module fortran_tests
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env, only: error_unit
    use mpi_f08
    use pexch
    implicit none

    type particle
        real(c_double) :: x
        integer :: id
    end type

    type cell
        real(c_double) :: x, y, v(3)
    end type

    type, extends(cell) :: hot_cell
        real(c_double) :: heat
    end type

    type body
        real(c_double) :: x, mass
    contains
        procedure :: moment
    end type

    integer, parameter :: y_base = 10, im_base = 50
    type(pexch_context) :: context
    type(pexch_channel) :: channel
    integer :: rank, n_ranks, next, previous

contains

    include 'expect.inc'

    ! The rank at fault must learn the cause, and the others that something was wrong.
    subroutine refused(status, cause, culprit)
        integer, intent(in) :: status
        character(*), intent(in) :: cause
        integer, intent(in), optional :: culprit
        call expect(status == PEXCH_ERR_ARGUMENT, 'a refusal: '//cause)
        if (present(culprit)) then
            if (rank /= culprit) return
        end if
        call expect(index(pexch_last_error(), cause) > 0, 'an error that says: '//cause)
    end subroutine

    include 'contexts.inc'
    include 'channels.inc'
    include 'collectives.inc'
    include 'plans.inc'
    include 'shapes.inc'
    include 'redistribute.inc'
    include 'matrices.inc'
    include 'sections.inc'
    include 'members.inc'
    include 'by_hand.inc'
    include 'errors.inc'
    include 'ports.inc'

end module

program calls
    use fortran_tests
    implicit none
    character(8) :: argument
    integer :: promised

    call test_before_mpi()
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, n_ranks)
    call get_command_argument(1, argument)
    read (argument, *) promised
    call expect(n_ranks == promised, 'the size of the job')
    next = modulo(rank + 1, n_ranks)
    previous = modulo(rank - 1, n_ranks)
    call ok(pexch_context_create(MPI_COMM_WORLD, '', context))
    call ok(pexch_channel_create(context, 'shared', channel))

    call test_settings()
    call test_record()
    call test_missing_handles()
    call test_context_of_c()
    call test_exchange()
    call test_exchange_buf()
    call test_wait_any()
    call test_dense_and_sizes()
    call test_streams()
    call test_neighbors_and_stats()
    call test_collectives()
    call test_fan_in()
    call test_send_and_recv()
    call test_reductions()
    call test_products_and_logicals()
    call test_locations()
    call test_combiner()
    call test_bad_reductions()
    call test_grid()
    call test_blocks()
    call test_variables()
    call test_reshaped_arrays()
    call test_faces_and_depth()
    call test_wrong_shapes()
    call test_planes_by_index()
    call test_ids()
    call test_lists()
    call test_transpose()
    call test_transpose_to_one_rank()
    call test_repartition()
    call test_shared_ids()
    call test_product(11, 11)
    call test_product(7, 12)
    call test_product(2, 2) ! a rank without entries, and on three ranks one without rows
    call test_product(0, 0)
    call test_bad_matrices()
    call test_refused_sections()
    call test_empty_sections()
    call test_strided_fields()
    call test_strided_pairs()
    call test_contiguous_forms()
    call test_members()
    call test_members_as_lists()
    call test_entries_by_hand()
    call test_bound_procedures()
    call test_causes()
    call test_positions_in_errors()
    call test_mixed_types()
    call test_in_place()
    call test_sources()
    call test_lengths()
    call test_sides()
    call test_grid_sums()
    call test_accumulate_backward()
    call test_device_support()

    call pexch_channel_destroy(channel)
    call pexch_context_destroy(context)
    call MPI_Finalize()
end program
