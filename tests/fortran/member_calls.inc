! The calls that take data, on members of p(4) and z(4). It is included for each kind of array,
! as passing p to a procedure would hide the kind.
block
    real(c_double) :: y(4), im(4)
    integer :: status
    y = values_of(y_base, rank)
    im = values_of(im_base, rank)
    call fill(p(:), z)

    call judge_received(pexch_bcast(channel, 0, p%y, request), values_of(y_base, 0), request)
    call judge_received(pexch_allgather(channel, z%im, request), values_of(im_base, 0), request)
    call judge_received(pexch_allgather(channel, p(2:2)%v(2), request), [32d0], request)
    status = pexch_exchange(channel, [pexch_message(next, p%y)], z%im, request)
    call judge_received(status, values_of(y_base, previous), request)
    status = pexch_exchange_buf(context, [pexch_message(next, z%im)], &
                                [pexch_slot(previous, p%y)], 0, request)
    call judge(status, p(:), z, values_of(im_base, previous), im, request)

    call ok(pexch_bcast(channel, 0, -values_of(y_base, 0)))
    status = pexch_received_copy(channel, p%y)
    call judge(status, p(:), z, -values_of(y_base, 0), im)
    status = pexch_allreduce(context, out=p%y, op=PEXCH_SUM, request=request)
    call judge(status, p(:), z, summed(y_base, n_ranks), im, request)
    status = pexch_allreduce(context, z%im, PEXCH_SUM, request)
    call judge(status, p(:), z, y, summed(im_base, n_ranks), request)
    status = pexch_allreduce(context, p(:)%y, z(:)%im, PEXCH_SUM, request)
    call judge(status, p(:), z, y, summed(y_base, n_ranks), request)
    status = pexch_allreduce_nested(context, [pexch_array(z%im, p%y)], PEXCH_SUM, request)
    call judge(status, p(:), z, summed(im_base, n_ranks), im, request)
    status = pexch_plan_update(plan, [pexch_field(p%y)], request)
    call judge(status, p(:), z, ghost_y(), im, request)

    ! This form is never refused.
    status = pexch_plan_update(plan, [pexch_strided_field(p(1)%y, p(2)%y, 4), &
                                      pexch_strided_field(z(1)%im, z(2)%im, 4)], request)
    call ok(completed(status, request))
    call judge(PEXCH_OK, p(:), z, ghost_y(), [im(:3), 100d0*next + im_base + 1])
end block
