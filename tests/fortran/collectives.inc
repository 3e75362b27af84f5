subroutine test_collectives()
    character(20) :: text
    integer(c_size_t) :: count, first_bytes, later_bytes
    integer, target :: shares(0:n_ranks - 1)
    integer :: r, share, all_ranks(n_ranks)
    real(c_double) :: slice(50), whole(50, n_ranks)
    text = ''
    if (rank == n_ranks - 1) text = 'lid-driven'
    call ok(pexch_bcast(channel, n_ranks - 1, trim(text)))
    text = ''
    call ok(pexch_received_copy(channel, text, count))
    call expect(text == 'lid-driven' .and. count == 10, 'a string by bcast')

    shares = [(r*r + rank, r=0, n_ranks - 1)]
    call ok(pexch_scatter(channel, 0, [(pexch_message(r, shares(r)), r=0, n_ranks - 1)], share))
    call ok(pexch_received_copy(channel, share))
    call expect(share == rank*rank, 'scatter')

    all_ranks = -1
    call ok(pexch_gather(channel, 0, 3*rank))
    call ok(pexch_received_copy(channel, all_ranks))
    call expect(all(all_ranks == merge([(3*r, r=0, n_ranks - 1)], -1, rank == 0)), 'gather')
    call ok(pexch_allgather(channel, rank))
    call ok(pexch_received_copy(channel, all_ranks))
    call expect(all(all_ranks == [(r, r=0, n_ranks - 1)]), 'allgather')

    slice = rank + 0.1_c_double
    call ok(pexch_allgather_changes(channel, slice, first_bytes))
    call ok(pexch_allgather_changes(channel, slice, later_bytes))
    call ok(pexch_received_copy(channel, whole))
    call expect(all(whole(50, :) == [(r + 0.1_c_double, r=0, n_ranks - 1)]), 'allgather_changes')
    call expect(later_bytes < first_bytes, 'fewer bytes for no change')
end subroutine

! Joins two strings, with the character that user points to between them.
integer(c_size_t) function join(own, own_bytes, incoming, incoming_bytes, out, capacity, user) &
        bind(C)
    type(c_ptr), value :: own, incoming, out, user
    integer(c_size_t), value :: own_bytes, incoming_bytes, capacity
    character, pointer :: left(:), right(:), joined(:), separator
    join = own_bytes + 1 + incoming_bytes
    if (join > capacity) return
    call c_f_pointer(own, left, [own_bytes])
    call c_f_pointer(incoming, right, [incoming_bytes])
    call c_f_pointer(out, joined, [join])
    call c_f_pointer(user, separator)
    joined = [left, separator, right]
end function

subroutine test_fan_in()
    character, target :: separator
    character(2*n_ranks - 1) :: text, expected
    integer :: r
    separator = '-'
    call ok(pexch_fan_in(channel, 0, [(pexch_step(0, r), r=1, n_ranks - 1)], achar(97 + rank), &
                         join, c_loc(separator)))
    write (expected, '(*(a, :, "-"))') (achar(97 + r), r=0, n_ranks - 1)
    call ok(pexch_received_copy(channel, text))
    if (rank == 0) call expect(text == expected, 'fan_in')
end subroutine

subroutine test_send_and_recv()
    type(pexch_request) :: request
    integer, target, asynchronous :: source
    complex :: got(2)
    call ok(pexch_recv(channel, PEXCH_ANY_RANK, got, 5, source, request))
    call ok(pexch_send(context, next, [cmplx(rank, 1), cmplx(2, rank)], 5))
    call ok(pexch_wait(request))
    call ok(pexch_received_copy(channel, got))
    call expect(source == previous, 'the source')
    call expect(all(got == [cmplx(previous, 1), cmplx(2, previous)]), 'send and recv')
end subroutine

subroutine test_reductions()
    type(pexch_request) :: request
    integer(c_int64_t), target, asynchronous :: big(2, 2)
    real(c_float), target :: short(1), long(3), long_out(3)
    real(c_long_double) :: extended
    real(c_double) :: terms(3, 2), sums(2), total
    complex(c_double) :: wave
    integer :: triangle, result
    triangle = n_ranks*(n_ranks - 1)/2
    big = 2_c_int64_t**40*rank
    call ok(pexch_allreduce(context, out=big, op=PEXCH_SUM, request=request))
    call ok(pexch_wait(request))
    call expect(all(big == 2_c_int64_t**40*triangle), '64-bit integers in place')
    call ok(pexch_allreduce(context, real(-rank, c_long_double), extended, PEXCH_MIN))
    call expect(extended == 1 - n_ranks, 'a minimum in extended precision')
    call ok(pexch_allreduce(context, cmplx(1, rank, c_double), wave, PEXCH_SUM))
    call expect(wave == cmplx(n_ranks, triangle, c_double), 'a complex sum')
    if (rank == 0) then
        call ok(pexch_reduce(context, 0, rank, result, PEXCH_MAX))
        call expect(result == n_ranks - 1, 'reduce')
    else
        call ok(pexch_reduce(context, 0, rank, op=PEXCH_MAX))
    end if
    call ok(pexch_prefix_sum(context, rank, result))
    call expect(result == rank*(rank - 1)/2, 'prefix_sum')

    short = 1
    long = rank
    call ok(pexch_allreduce_nested(context, [pexch_array(short), pexch_array(long, long_out)], &
                                   PEXCH_SUM))
    call expect(all(short == n_ranks) .and. all(long_out == triangle), 'allreduce_nested')
    call ok(pexch_reduce_nested(context, 0, [pexch_array(long)], PEXCH_MAX))
    if (rank == 0) call expect(all(long == n_ranks - 1), 'reduce_nested')

    terms = reshape([1d100, 1d0, -1d100, 2d0, 3d0, 4d0], shape(terms))
    call ok(pexch_sum_exact(context, terms, sums))
    call ok(pexch_sum_exact(context, terms, total))
    call expect(all(sums == [1, 9]*n_ranks) .and. total == 10*n_ranks, 'sum_exact')
    call ok(pexch_barrier(context))
end subroutine

subroutine test_bad_reductions()
    integer, target :: whole(3)
    real, target :: reals(3)
    real(c_double) :: sums(2)
    integer(c_int16_t) :: short
    logical :: flag
    short = 1
    whole = 1
    reals = 1
    call refused(pexch_allreduce(context, whole, reals, PEXCH_SUM), 'differ in type')
    call refused(pexch_allreduce(context, [1, 2, 3, 4], whole, PEXCH_SUM), 'shorter')
    call refused(pexch_allreduce(context, .true., flag, PEXCH_MAX), 'only PEXCH_LAND')
    call refused(pexch_allreduce(context, out=short, op=PEXCH_MAX), 'not real, complex')
    call refused(pexch_reduce(context, 0, op=PEXCH_MAX), 'no array')
    call refused(pexch_allreduce_nested(context, [pexch_array(whole), pexch_array(reals)], &
                                        PEXCH_SUM), 'differ in type')
    call refused(pexch_sum_exact(context, [1d0, 2d0, 3d0], sums), 'must divide')
    call expect(all(whole == 1) .and. all(reals == 1), 'arrays left alone')
end subroutine

subroutine test_products_and_logicals()
    logical, target :: flags(2), other
    logical(c_bool) :: small(2)
    complex :: z
    integer :: factorial, r
    call ok(pexch_allreduce(context, rank + 1, factorial, PEXCH_PROD))
    call expect(factorial == product([(r, r=1, n_ranks)]), 'a product')
    call ok(pexch_allreduce(context, [rank == 0, .false.], flags, PEXCH_LOR))
    call expect(all(flags .eqv. [.true., .false.]), 'or')
    small = [rank /= n_ranks - 1, .true.]
    call ok(pexch_allreduce(context, out=small, op=PEXCH_LAND))
    call expect(logical(small(2) .and. .not. small(1)), 'and')
    other = rank /= 0
    call ok(pexch_allreduce_nested(context, [pexch_array(flags), pexch_array(other)], PEXCH_LAND))
    call expect(flags(1) .and. .not. other, 'a nested and')
    z = 1
    call refused(pexch_allreduce(context, out=z, op=PEXCH_PROD), 'complex')
end subroutine

subroutine test_locations()
    real(c_double) :: least(2)
    integer(c_int64_t) :: at(2)
    complex :: z
    call ok(pexch_allreduce_located(context, [real(c_double) :: -rank, 5], &
                                    int([rank, 100 - rank], c_int64_t), least, at, PEXCH_MIN))
    call expect(all(least == [1 - n_ranks, 5]), 'minima')
    call expect(all(at == [n_ranks - 1, 101 - n_ranks]), 'their locations')
    least(1) = -rank
    at(1) = 7 + rank
    call ok(pexch_allreduce_located(context, out=least(1), out_locations=at(1), op=PEXCH_MAX))
    call expect(least(1) == 0 .and. at(1) == 7, 'a maximum in place')
    call refused(pexch_allreduce_located(context, out=least, out_locations=at(1), op=PEXCH_MAX), &
                 'differ in size')
    z = 0
    call refused(pexch_allreduce_located(context, out=z, out_locations=at(1), op=PEXCH_MAX), &
                 'order')
end subroutine

! Adds up x, and keeps the id of the higher rank.
subroutine join_particles(left, right, out, count, user) bind(C)
    type(c_ptr), value :: left, right, out, user
    integer(c_size_t), value :: count
    type(particle), pointer :: a(:), b(:), c(:)
    real(c_double), pointer :: toll
    integer(c_size_t) :: k
    call c_f_pointer(left, a, [count])
    call c_f_pointer(right, b, [count])
    call c_f_pointer(out, c, [count])
    call c_f_pointer(user, toll)
    do k = 1, count
        c(k) = particle(a(k)%x + b(k)%x + toll, b(k)%id)
    end do
end subroutine

subroutine test_combiner()
    type(particle) :: joined(2)
    real(c_double), target :: toll
    toll = 100
    call ok(pexch_allreduce_with(context, [particle(1, rank), particle(2, -rank)], joined, &
                                 join_particles, c_loc(toll)))
    call expect(all(joined%x == [1, 2]*n_ranks + 100*(n_ranks - 1)), 'a caller''s sum')
    call expect(all(joined%id == [n_ranks - 1, 1 - n_ranks]), 'rank order')
    call refused(pexch_allreduce_with(context, [1, 2], joined, join_particles), 'differ in type')
end subroutine
