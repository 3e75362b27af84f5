! Built with -fdefault-integer-8: plain integers, logicals and literals have 8 bytes.
program wide
    use, intrinsic :: iso_c_binding
    use mpi_f08
    use pexch
    implicit none
    type(pexch_context) :: context
    type(pexch_channel) :: channel
    integer(c_int) :: rank_of_mpi, size_of_mpi
    integer :: rank, n_ranks, next, previous, comm

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank_of_mpi)
    call MPI_Comm_size(MPI_COMM_WORLD, size_of_mpi)
    rank = rank_of_mpi
    n_ranks = size_of_mpi
    next = modulo(rank + 1, n_ranks)
    previous = modulo(rank - 1, n_ranks)
    comm = MPI_COMM_WORLD%MPI_VAL
    call expect(storage_size(rank) == 64, 'wide integers')
    call ok(pexch_context_create(comm, '', context))
    call ok(pexch_channel_create_neighbors(context, '', [next], channel))
    call test_messages()
    call pexch_channel_destroy(channel)
    call ok(pexch_channel_create(context, '', channel))
    call test_collectives()
    call test_plans()
    call pexch_channel_destroy(channel)
    call pexch_context_destroy(context)
    call MPI_Finalize()
contains
    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (.not. condition) error stop what//'; last error: '//pexch_last_error()
    end subroutine

    subroutine ok(status)
        integer(c_int), intent(in) :: status
        call expect(status == PEXCH_OK, 'a call that should succeed')
    end subroutine

    subroutine expect_received(values)
        integer, intent(in) :: values(:)
        integer :: got(size(values))
        got = -1
        call ok(pexch_received_copy(channel, got))
        call expect(all(got == values), 'what was received')
    end subroutine

    subroutine test_messages()
        type(pexch_request) :: requests(1)
        type(pexch_message) :: message
        integer, target, asynchronous :: sent, got
        integer :: position
        logical :: answer
        sent = 2**40 + rank
        call ok(pexch_exchange_buf(context, [pexch_message(next, sent)], &
                                   [pexch_slot(previous, got)], 7, requests(1)))
        call ok(pexch_wait_any(requests, position))
        call expect(position == 1 .and. got == 2**40 + previous, 'an exchange')
        call ok(pexch_append(channel, next, rank))
        call ok(pexch_flush(channel, requests(1)))
        answer = .false.
        do while (.not. answer)
            call ok(pexch_test(requests(1), answer))
        end do
        call expect_received([previous])
        message = pexch_received_from(channel, previous)
        call expect(message%count == 8, 'the bytes of a stream')
        call expect(pexch_append(channel, 2**32 + next, rank) == PEXCH_ERR_ARGUMENT, &
                    'a rank that does not fit')
    end subroutine

    subroutine test_collectives()
        type(pexch_request) :: request
        integer, target, asynchronous :: sent
        integer :: total, r
        sent = rank
        call ok(pexch_send(context, next, sent, 3, request))
        call ok(pexch_recv(channel, PEXCH_ANY_RANK, sent, 3))
        call ok(pexch_wait(request))
        call expect_received([previous])
        call ok(pexch_bcast(channel, 0, rank + 5))
        call expect_received([5])
        call ok(pexch_gather(channel, 0, rank))
        if (rank == 0) call expect_received([(r, r=0, n_ranks - 1)])
        call ok(pexch_reduce(context, 0, 2**40, total, PEXCH_SUM))
        call expect(rank /= 0 .or. total == n_ranks*2**40, 'a sum at the root')
        total = rank
        call ok(pexch_reduce(context, 0, total, PEXCH_MAX))
        call expect(rank /= 0 .or. total == n_ranks - 1, 'a maximum in place')
    end subroutine

    subroutine test_plans()
        type(pexch_grid) :: grid
        type(pexch_block) :: column, row
        type(pexch_plan) :: plan
        integer, target :: u(n_ranks), v(1, n_ranks), pairs(2, 0:2, n_ranks), faces(4, n_ranks)
        integer :: r
        grid%dims = 2
        grid%extent(:2) = n_ranks
        call ok(pexch_grid_split_into(grid, [0, 1], size_of_mpi, rank, column))
        call ok(pexch_grid_split_into(grid, [1, 0], n_ranks, rank_of_mpi, row))
        call ok(pexch_plan_create_transpose(context, '', grid, pexch_layout([column]), &
                                            pexch_layout([row], [2, 1]), plan))
        u = [(10*rank + r, r=0, n_ranks - 1)]
        call ok(pexch_plan_forward(plan, [pexch_field(u, length=n_ranks)], [pexch_field(v)]))
        call expect(all(v(1, :) == [(10*r + rank, r=0, n_ranks - 1)]), 'a transpose')
        call pexch_plan_destroy(plan)

        grid%ghost_low(1) = 1
        grid%ghost_high(1) = 1
        grid%periodic(1) = .true.
        call ok(pexch_plan_create_grid(context, '', grid, [column], plan))
        pairs = rank
        faces = rank
        call ok(pexch_plan_update(plan, [pexch_field(pairs, 2, PEXCH_FIELD_SKIP_LOW(1)), &
                                         pexch_field(faces, flags=PEXCH_FIELD_STAGGERED(1))]))
        call expect(all(pairs(:, 0, :) == rank .and. pairs(:, 2, :) == next), 'one side')
        call ok(pexch_plan_set_stream(plan, 0))
        call ok(pexch_plan_set_stream(plan, c_null_ptr))
        call expect(pexch_plan_update(plan, [pexch_field(pairs, 2, PEXCH_FIELD_DEVICE)]) == &
                    PEXCH_ERR_ARGUMENT, 'a host array as a device field')
        call expect(all(faces(1, :) == previous .and. faces(4, :) == next), 'faces')
        call pexch_plan_destroy(plan)
    end subroutine
end program
