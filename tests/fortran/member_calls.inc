! Every call that takes an array, on members of p(-1:2) and z(-1:2). It is included for each kind of
! array, as passing p to a procedure would hide the kind.
call fill(p, z)

call has_gaps(pexch_exchange_buf(context, [pexch_message(next, p(:)%y)], &
                                 [pexch_slot(previous, z(:)%im)], 0))
call has_gaps(pexch_exchange(channel, [pexch_message(next, z(:)%im)], p(:)%y))
call has_gaps(pexch_exchange_dense(channel, z(:)%im, spread(1_c_size_t, 1, n_ranks)))
call has_gaps(pexch_append(channel, next, p(:)%y))
call has_gaps(pexch_bcast(channel, 0, p(:)%y))
call has_gaps(pexch_gather(channel, 0, z(:)%im))
call has_gaps(pexch_allgather(channel, p(:)%v(2)))
call has_gaps(pexch_allgather_changes(channel, p(:)%y))
call has_gaps(pexch_fan_in(channel, 0, [pexch_step ::], p(:)%y, join))
call has_gaps(pexch_fan_in(channel, 0, p(0:0)%step, 'a', join))
call has_gaps(pexch_send(context, next, z(:)%im, 9))
call has_gaps(pexch_allreduce(context, out=p(:)%y, op=PEXCH_SUM))
call has_gaps(pexch_allreduce(context, p(:)%y, z(:)%im, PEXCH_SUM))
call has_gaps(pexch_reduce(context, 0, z(:)%im, p(:)%y, PEXCH_SUM))
call has_gaps(pexch_prefix_sum(context, p(:)%y, z(:)%im))
call has_gaps(pexch_sum_exact(context, p(:)%y, z(:)%im))
call has_gaps(pexch_allreduce_nested(context, [pexch_array(p(:)%y, z(:)%im)], PEXCH_SUM))
call has_gaps(pexch_reduce_nested(context, 0, [pexch_array(z(:)%im)], PEXCH_SUM))
call has_gaps(pexch_plan_create_lists(context, '', [pexch_index_list(next, p(:)%id, p(:)%flip)], &
                                      [pexch_index_list ::], plan))
call expect_filled(p, z, 'refused calls')

call ok(pexch_exchange_sizes(channel, [pexch_message(next, p(:)%y)]))
call expect_filled(p, z, 'an exchange of sizes')

! One element has no gaps, and must be the member that was named.
call ok(pexch_scatter(channel, 0, [pexch_message(0, z(1:1)%im)], p%y))
call ok(pexch_exchange(channel, [pexch_message(next, p(0:0)%y)], z%im))
call has_gaps(pexch_received_copy(channel, p(:)%y))
call ok(pexch_received_copy(channel, z(2:2)%im))
call expect(z(2) == cmplx(4, 100*previous + 12), 'one member sent, and one imaginary part received')
call fill(p, z)

! Lists that are only read are copied, so the short form is safe here.
call ok(pexch_plan_create_ghosts(context, '', 4_c_size_t, p(:-2)%id, plan))
call pexch_plan_destroy(plan)
call ok(pexch_plan_create_ids(context, '', p%id, [4_c_int64_t*next], plan))
call pexch_plan_destroy(plan)
call ok(pexch_channel_create_neighbors(context, '', p(0:0)%rank, ring))
call ok(pexch_append(ring, next, rank))
call ok(pexch_flush(ring))
call pexch_channel_destroy(ring)
call expect_filled(p, z, 'lists of ids and ranks')

! The last entry is a ghost of the next rank's first.
p(2)%id = 4*next
call ok(pexch_plan_create_ids(context, '', p(:1)%id, p(2:)%id, plan))
call ok(pexch_plan_update(plan, [pexch_field(p(:)%y), pexch_field(p(:)%v(2)), &
                                 pexch_field(z(:)%im)]))
call expect(p(2)%x == 4 .and. p(2)%y == 100*next + 11, 'a later member as a field')
call expect(all(p(2)%v == 100*[rank, next, rank] + [24, 31, 44]), 'an entry of a member as a field')
call expect(z(2) == cmplx(4, 100*next + 51), 'imaginary parts as a field')
call ok(pexch_plan_accumulate(plan, [pexch_field(p(:)%y), pexch_field(z(:)%im)], PEXCH_SUM))
call expect(p(-1)%x == 1 .and. p(-1)%y == 2*(100*rank + 11), 'a later member accumulated')
call expect(z(-1) == cmplx(1, 2*(100*rank + 51)), 'imaginary parts accumulated')

call fill(p, z)
block
    real(c_double), pointer :: y(:)
    y => p%y
    call ok(pexch_plan_update(plan, [pexch_field(y)]))
end block
call expect(p(2)%x == 4 .and. p(2)%y == 100*next + 11, 'a pointer to a member as a field')
call pexch_plan_destroy(plan)
call expect(lbound(p, 1) == -1 .and. lbound(z, 1) == -1, 'the lower bounds')
