! Rank r sends r + 1 particles to every rank.
subroutine test_exchange()
    type(particle), target, asynchronous :: outgoing(rank + 1, 0:n_ranks - 1)
    type(particle), pointer :: view(:)
    type(particle) :: copy(n_ranks*(n_ranks + 1)/2)
    type(pexch_message), allocatable :: received(:)
    type(pexch_message) :: single
    type(pexch_request) :: request
    integer(c_size_t) :: count
    integer :: r, k, other_type(99)
    logical :: done
    do r = 0, n_ranks - 1
        outgoing(:, r) = [(particle(k/2.0_c_double, 100*rank + r), k=1, rank + 1)]
    end do
    call ok(pexch_exchange(channel, [(pexch_message(r, outgoing(:, r)), r=0, n_ranks - 1)], &
                           outgoing, request))
    call expect(pexch_flush(channel) == PEXCH_ERR_STATE, 'a busy channel')
    done = .false.
    do while (.not. done)
        call ok(pexch_test(request, done))
    end do

    call expect(pexch_received(channel, received) == n_ranks, 'a message from each rank')
    do r = 0, n_ranks - 1
        call expect(received(r + 1)%rank == r .and. received(r + 1)%count == r + 1, 'its size')
        call c_f_pointer(received(r + 1)%data, view, [received(r + 1)%count])
        call expect(all(view%id == 100*r + rank) .and. 2*view(r + 1)%x == r + 1, 'its particles')
    end do
    single = pexch_received_from(channel, previous)
    call expect(single%count == previous + 1, 'the message from one rank')

    call ok(pexch_received_copy(channel, copy, count))
    call expect(count == size(copy), 'the count of the copy')
    call expect(all(copy%id == [((100*r + rank, k=0, r), r=0, n_ranks - 1)]), 'the copy')
    call refused(pexch_received_copy(channel, copy(2:)), 'the array holds')
    call refused(pexch_received_copy(channel, other_type), 'have 4 bytes')

    call ok(pexch_exchange(channel, [single], copy))
    call ok(pexch_received_copy(channel, copy, count))
    call expect(count == rank + 1 .and. copy(1)%id == 100*rank + next, 'a message sent back')
    call refused(pexch_exchange(channel, [pexch_message(next, outgoing)], 0), 'differ in type')
end subroutine

subroutine test_exchange_buf()
    real, target :: outgoing(2, 3, 2), incoming(12)
    integer :: k
    outgoing = reshape([(real(100*rank + k), k=1, 12)], shape(outgoing))
    incoming = 0
    call ok(pexch_exchange_buf(context, [pexch_message(next, outgoing)], &
                               [pexch_slot(previous, incoming)], 7))
    call expect(all(incoming == [(100*previous + k, k=1, 12)]), 'exchange_buf')
end subroutine

subroutine test_dense_and_sizes()
    integer(c_size_t) :: counts(n_ranks), count
    integer, target :: outgoing(2*n_ranks)
    integer :: incoming(2*n_ranks), r
    outgoing = [(10*rank + r, -r, r=0, n_ranks - 1)]
    counts = 2
    call ok(pexch_exchange_dense(channel, outgoing, counts))
    call ok(pexch_received_copy(channel, incoming))
    call expect(all(incoming == [(10*r + rank, -rank, r=0, n_ranks - 1)]), 'exchange_dense')
    call refused(pexch_exchange_dense(channel, outgoing, [counts, counts]), 'one entry for each')
    if (rank == 0) counts(n_ranks) = 3
    call refused(pexch_exchange_dense(channel, outgoing, counts), 'add up to more', culprit=0)

    call ok(pexch_exchange_sizes(channel, [pexch_message(next, outgoing(:rank + 1))]))
    call ok(pexch_received_copy(channel, count=count))
    call expect(count == previous + 1, 'exchange_sizes')
    call refused(pexch_received_copy(channel, incoming), 'only sizes')
end subroutine

subroutine test_streams()
    type(c_ptr) :: space
    integer(c_int32_t), pointer :: in_place
    integer(c_int32_t) :: incoming(9)
    integer(c_int64_t) :: wide(9)
    integer(c_size_t) :: count
    logical :: moved
    call ok(pexch_append(channel, next, [rank, 7]))
    call ok(pexch_reserve(channel, next, 40_c_size_t, space))
    call c_f_pointer(space, in_place)
    in_place = -rank
    call ok(pexch_unreserve(channel, next, 36_c_size_t))
    call refused(pexch_unreserve(channel, next, 13_c_size_t), 'holds 12')
    call ok(pexch_flush(channel))
    call ok(pexch_any_sent(channel, moved))
    call ok(pexch_received_copy(channel, incoming, count))
    call expect(moved .and. count == 3, 'three integers in the stream')
    call expect(all(incoming(:3) == [previous, 7, -previous]), 'the stream')
    call refused(pexch_received_copy(channel, wide), 'have 8 bytes')
    call ok(pexch_flush(channel))
    call ok(pexch_any_sent(channel, moved))
    call expect(.not. moved, 'an empty flush')
end subroutine

subroutine test_neighbors_and_stats()
    type(pexch_channel) :: ring
    type(pexch_stats) :: stats
    character(20) :: name
    character(:), allocatable :: algorithm, reason
    integer :: got
    name = 'ring'
    call ok(pexch_channel_create_neighbors(context, name, [next], ring))
    call ok(pexch_append(ring, next, rank))
    call ok(pexch_flush(ring))
    call ok(pexch_received_copy(ring, got))
    call expect(got == previous, 'a neighbour channel')
    algorithm = pexch_channel_algorithm(ring, reason)
    call expect(algorithm == 'neighbors' .and. len(reason) > 0, 'the algorithm')
    call refused(pexch_append(ring, n_ranks, rank), '"ring"')

    call ok(pexch_channel_stats(ring, stats))
    call expect(stats%calls == 1 .and. stats%algorithms == 'neighbors', 'the statistics')
    call ok(pexch_context_reset_stats(context))
    call ok(pexch_channel_stats(ring, stats))
    call expect(stats%calls == 0 .and. stats%algorithms == '', 'statistics after a reset')
    call pexch_channel_destroy(ring)
end subroutine

subroutine test_wait_any()
    type(pexch_request) :: requests(3)
    integer, target, asynchronous :: got(3), mine(2), gaps(4)
    integer :: position
    got = -1
    mine = [rank, 10*rank]
    call ok(pexch_exchange_buf(context, [pexch_message ::], [pexch_slot(previous, got(3))], 1, &
                               requests(1)))
    call ok(pexch_exchange_buf(context, &
                               [pexch_message(next, mine(1)), pexch_message(next, mine(2))], &
                               [pexch_slot(previous, got(1)), pexch_slot(previous, got(2))], 2, &
                               requests(3)))
    call ok(pexch_wait_any(requests, position))
    call expect(position == 3 .and. all(got == [previous, 10*previous, -1]), 'the first to end')
    call ok(pexch_barrier(context))
    call ok(pexch_exchange_buf(context, [pexch_message(next, mine(1))], [pexch_slot ::], 1))
    call ok(pexch_wait_any(requests, position))
    call expect(position == 1 .and. got(3) == previous, 'the second to end')
    call ok(pexch_allreduce(context, out=gaps(::2), op=PEXCH_SUM, request=requests(2)))
    call refused(pexch_wait_any(requests, position), 'not contiguous')
    call ok(pexch_wait_any(requests, position))
    call expect(position == 0, 'no open request')
end subroutine
