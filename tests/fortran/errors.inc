! What a mistake is told: its cause first, and in Fortran's terms.

subroutine test_causes()
    type(pexch_plan) :: halo
    integer, target :: cells(6, 6), faces(7, 6)
    integer :: status
    logical :: flag
    call make_strip(4, 1, halo)
    cells = 0
    flag = .true.
    if (rank == 0) then
        status = pexch_plan_update(halo, [pexch_field(faces)])
        call expect(index(pexch_last_error(), 'pexch_plan_update("strip") on this rank: '// &
                          'fields(1) has the shape (7, 6)') == 1, 'the cause first')
    else
        status = pexch_plan_update(halo, [pexch_field(cells)])
        if (next == 0) call refused(status, 'on rank 0: fields was refused on that rank')
    end if
    call expect(index(pexch_last_error(), 'NULL') == 0, 'no word of NULL')
    call refused(pexch_plan_update(halo, [pexch_field(cells), pexch_field(cells, 5)]), &
                 'on this rank: in fields(2), components must')
    call refused(pexch_allreduce(context, flag, PEXCH_SUM), 'on this rank: a logical array')
    call expect(index(pexch_last_error(), 'BYTE') == 0, 'no word of bytes')
    call pexch_plan_destroy(halo)
    call refused(pexch_plan_update(halo, [pexch_field(cells)]), 'is missing')
end subroutine

subroutine test_positions_in_errors()
    type(pexch_grid) :: grid
    type(pexch_block) :: mine
    type(pexch_plan) :: plan
    type(pexch_request) :: request
    integer, target, asynchronous :: cells(36), short(35)
    integer(c_int64_t) :: ids(2)
    integer :: status
    grid%dims = 2
    grid%extent(:2) = [4, n_ranks]
    mine%start(:2) = [0, rank + 1]
    mine%extent(:2) = [4, 1]
    call refused(pexch_plan_create_grid(context, 'the block 7', grid, [mine], plan), &
                 'block 1 leaves the grid on axis 2')
    call expect(index(pexch_last_error(), '("the block 7")') > 0, 'a name left as it is')
    if (n_ranks > 1) then
        grid%ghost_low(2) = rank
        mine%start(2) = rank
        status = pexch_plan_create_grid(context, '', grid, [mine], plan)
        call expect(status /= PEXCH_OK .and. index(pexch_last_error(), 'axis 2') > 0, &
                    'the axis on which ranks differ')
    end if
    ids = [rank, n_ranks]
    call refused(pexch_plan_create_repartition(context, '', ids(:1), ids, plan), 'to_ids(2)')

    call make_strip(4, 1, plan)
    status = pexch_plan_update(plan, [pexch_field(cells), pexch_field(short)], request)
    call refused(completed(status, request), 'field 2 has a length of 35')
    call refused(pexch_plan_update(plan, [pexch_field(cells, flags=PEXCH_FIELD_SKIP_LOW(3))]), &
                 'on axis 3, but the grid''s last axis is 2')
    call pexch_plan_destroy(plan)
end subroutine

! Only rank 0 is at fault, and the next must not wait for its message.
subroutine test_mixed_types()
    integer, target :: sent, got
    real(c_double), target :: wide
    type(pexch_slot) :: slot
    integer :: status
    sent = rank
    slot = pexch_slot(previous, got)
    if (rank == 0) slot = pexch_slot(previous, wide)
    status = pexch_exchange_buf(context, [pexch_message(next, sent)], [slot], 0)
    if (rank == 0 .or. previous == 0) call refused(status, 'differ in type', 0)
    call ok(pexch_exchange_buf(context, [pexch_message(next, sent)], &
                               [pexch_slot(previous, got)], 0))
    call expect(got == previous, 'an exchange after a refused one')
end subroutine
