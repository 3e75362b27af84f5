subroutine test_before_mpi()
    type(pexch_context) :: early
    call expect(pexch_context_create(MPI_COMM_WORLD, '', early) == PEXCH_ERR_STATE, 'no MPI yet')
    call expect(verify(pexch_version(), '0123456789.') == 0, 'the form of the version')
    call expect(len(pexch_version()) >= 5, 'the length of the version')
end subroutine

! MPI_VAL is by definition the integer handle of the mpi module.
subroutine test_settings()
    type(pexch_context) :: own
    type(pexch_setting) :: setting
    character(40) :: options
    integer :: k, total
    options = 'algorithm=nbx'
    call ok(pexch_context_create(MPI_COMM_SELF%MPI_VAL, options, own))
    k = 0
    do
        call expect(pexch_context_setting(own, k, setting), 'a setting called algorithm')
        if (setting%name == 'algorithm') exit
        k = k + 1
    end do
    call expect(setting%value == 'nbx' .and. setting%default_value == 'auto', 'its values')
    call expect(setting%variable == 'PEXCH_ALGORITHM', 'its variable')
    call expect(.not. pexch_context_setting(own, -1, setting), 'no setting at -1')
    call ok(pexch_allreduce(own, rank + 1, total, PEXCH_SUM))
    call expect(total == rank + 1, 'a sum over MPI_COMM_SELF')
    call ok(pexch_context_drain(own))
    call pexch_context_destroy(own)

    call expect(pexch_context_create(MPI_COMM_SELF, 'algorithm=magic', own) == PEXCH_ERR_CONFIG, &
                'a bad option')
    call expect(index(pexch_last_error(), 'magic') > 0, 'the bad option in the error')
    call ok(pexch_context_create(MPI_COMM_NULL, '', own))
    call ok(pexch_barrier(own))
    call pexch_context_destroy(own)
    call pexch_context_destroy(own)
end subroutine

subroutine test_record()
    type(pexch_context) :: own
    real(c_double), target :: x(6)
    character(40) :: path, lines(5)
    integer :: unit
    if (rank /= 0) return
    write (path, '(a, i0, a)') 'fortran-', n_ranks, '.pattern'
    call ok(pexch_context_create(MPI_COMM_SELF, 'trace='//path, own))
    call refused(pexch_context_record(own, 'gaps', [pexch_message(0, x(::2))], .false.), &
                 'not contiguous')
    call ok(pexch_context_record(own, 'by hand ', [pexch_message(0, x)], .true.))
    call pexch_context_destroy(own)
    open (newunit=unit, file=path, status='old')
    read (unit, '(a)') lines
    close (unit, status='delete')
    call expect(lines(4) == 'round known by hand' .and. lines(5) == '0 0 48', 'the recorded round')
end subroutine

subroutine test_missing_handles()
    type(pexch_context) :: no_context
    type(pexch_channel) :: no_channel
    type(pexch_plan) :: no_plan
    type(pexch_request) :: no_request
    integer, target :: x(2)
    x = 0
    call refused(pexch_barrier(no_context), 'pexch_barrier')
    call refused(pexch_channel_create(no_context, 'c', no_channel), 'pexch_channel_create')
    call refused(pexch_exchange(no_channel, [pexch_message(0, x)], x), 'pexch_exchange')
    call refused(pexch_received_copy(no_channel, x), 'pexch_received_copy')
    call refused(pexch_plan_update(no_plan, [pexch_field(x)]), 'pexch_plan_update')
    call expect(pexch_received(no_channel) == 0, 'no messages without a channel')
    call ok(pexch_wait(no_request))
end subroutine

! The C library is called directly, as a solver's C half would call it.
subroutine test_context_of_c()
    interface
        integer(c_int) function allreduce_in_c(context, in, out, count, type, op, request) &
                bind(C, name='pexch_allreduce')
            import
            type(c_ptr), value :: context, request
            integer(c_int32_t), intent(in) :: in
            integer(c_int32_t), intent(out) :: out
            integer(c_size_t), value :: count
            integer(c_int), value :: type, op
        end function
    end interface
    type(pexch_context) :: borrowed
    type(pexch_channel) :: own
    integer(c_size_t) :: counts(n_ranks)
    integer :: total, got(n_ranks), r
    call ok(pexch_context_from_c(pexch_context_to_c(context), borrowed))
    call ok(pexch_channel_create(borrowed, 'borrowed', own))
    counts = 1
    call ok(pexch_exchange_dense(own, [(10*rank + r, r=0, n_ranks - 1)], counts))
    call ok(pexch_received_copy(own, got))
    call expect(all(got == [(10*r + rank, r=0, n_ranks - 1)]), 'an exchange on a borrowed context')
    call refused(pexch_exchange_dense(own, got, [counts, counts]), 'one entry for each')
    call pexch_channel_destroy(own)
    call pexch_context_destroy(borrowed)
    call expect(.not. c_associated(pexch_context_to_c(borrowed)), 'no pointer without a context')

    call ok(allreduce_in_c(pexch_context_to_c(context), 3, total, 1_c_size_t, PEXCH_INT32, &
                           PEXCH_SUM, c_null_ptr))
    call expect(total == 3*n_ranks, 'a sum in C, after the borrower has gone')
    call refused(pexch_context_from_c(c_null_ptr, borrowed), 'the pointer is null')
end subroutine

! Without a driver, as on most machines, the reason must reach the module's own last error.
subroutine test_device_support()
    select case (pexch_query_device_support())
    case (PEXCH_DEVICE_NOT_BUILT, PEXCH_DEVICE_NO_DRIVER)
        call expect(index(pexch_last_error(), 'pexch_query_device_support') == 1, 'the reason')
    case (PEXCH_DEVICE_READY)
    case default
        call expect(.false., 'a known answer about devices')
    end select
end subroutine
