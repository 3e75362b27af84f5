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
    call pexch_context_destroy(own)

    call expect(pexch_context_create(MPI_COMM_SELF, 'algorithm=magic', own) == PEXCH_ERR_CONFIG, &
                'a bad option')
    call expect(index(pexch_last_error(), 'magic') > 0, 'the bad option in the error')
    call ok(pexch_context_create(MPI_COMM_NULL, '', own))
    call ok(pexch_barrier(own))
    call pexch_context_destroy(own)
    call pexch_context_destroy(own)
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
