! Fields in memory from cuMemAlloc. The host cannot touch it, so a copy by the module or by the
! compiler ends the test.
program device
    use cuda_driver
    use device_fixture
    implicit none

    type pair
        real(c_double) :: x, y
    end type

    integer, parameter :: n = (nx + 2)*(ny + 2)
    integer(c_int), parameter :: gpu = PEXCH_FIELD_DEVICE
    ! first has room for two variables, and u is the first of them. second holds t.
    type(c_ptr) :: first, second
    real(c_double), pointer :: u(:, :), t(:, :)

    call start_job()
    call expect(pexch_query_device_support() == PEXCH_DEVICE_READY, 'a driver')
    call start_driver()
    first = device_alloc(2*n)
    second = device_alloc(size(rows))
    call c_f_pointer(first, u, [nx + 2, ny + 2])
    call c_f_pointer(second, t, shape(rows))

    call create_plans('')
    call test_halo_calls()
    call test_transpose_calls()
    call test_mixed_memory()
    call test_variables()
    call test_sections()
    call test_other_forms()
    call test_blocks()
    call test_mistakes()
    call test_members()
    call test_streams()
    call destroy_plans()

    call create_plans('check=on')
    call expect_refusal(pexch_field(u), 'field 1 is in device memory, but lacks')
    if (is_stand_in()) call test_failed_launch()
    call destroy_plans()

    call device_free(first)
    call device_free(second)
    call MPI_Finalize()

contains

    subroutine expect_at(address, values, what)
        type(c_ptr), intent(in) :: address
        real(c_double), intent(in) :: values(:)
        character(*), intent(in) :: what
        real(c_double) :: got(size(values))
        call download(got, address)
        call expect(all(got == values), what)
    end subroutine

    subroutine expect_update(field, before, after, what)
        type(pexch_field), intent(in) :: field
        real(c_double), intent(in) :: before(:), after(:)
        character(*), intent(in) :: what
        call upload(first, before)
        call ok(pexch_plan_update(halo, [field]))
        call expect_at(first, after, what)
    end subroutine

    ! Only rank 0 gives the field. The plan must work afterwards.
    subroutine expect_refusal(field, cause)
        type(pexch_field), intent(in) :: field
        character(*), intent(in) :: cause
        type(pexch_field) :: good
        good = pexch_field(u, flags=gpu)
        call refused(pexch_plan_update(halo, [merge(field, good, rank == 0)]), cause)
        call expect_update(good, [owned], [filled], 'an update after: '//cause)
    end subroutine

    ! As the memory of q(2, :, :).
    function interleaved(one, other)
        real(c_double), intent(in) :: one(n), other(n)
        real(c_double) :: interleaved(2*n)
        interleaved(1::2) = one
        interleaved(2::2) = other
    end function

    subroutine test_halo_calls()
        type(pexch_request) :: request
        call expect_update(pexch_field(u, flags=gpu), [owned], [filled], 'an update')
        call ok(pexch_plan_accumulate(halo, [pexch_field(u, flags=gpu)], PEXCH_SUM, request))
        call ok(pexch_wait(request))
        call expect_at(first, [with_ghosts(combined, filled)], 'an accumulation')
        call upload(first, [filled])
        call ok(pexch_plan_combine(halo, [pexch_field(u, flags=gpu)], PEXCH_SUM))
        call expect_at(first, [combined], 'a combination')
    end subroutine

    subroutine test_transpose_calls()
        call upload(first, [owned])
        call ok(pexch_plan_forward(pencils, [pexch_source(u, flags=gpu)], &
                                   [pexch_field(t, flags=gpu)]))
        call expect_at(second, [rows], 'forward')
        call upload(first, [blank])
        call ok(pexch_plan_backward(pencils, [pexch_source(t, flags=gpu)], &
                                    [pexch_field(u, flags=gpu)]))
        call expect_at(first, [owned], 'backward')
        call ok(pexch_plan_accumulate_backward(pencils, [pexch_field(t, flags=gpu)], &
                                               [pexch_field(u, flags=gpu)], PEXCH_SUM))
        call expect_at(first, [with_ghosts(2*filled, owned)], 'a backward accumulation')
    end subroutine

    subroutine test_mixed_memory()
        real(c_double), target :: v(nx + 2, ny + 2), s(size(t, 1), size(t, 2))
        v = 3*owned
        call upload(first, [owned])
        call ok(pexch_plan_update(halo, [pexch_field(v), pexch_field(u, flags=gpu)]))
        call expect(all(v == 3*filled), 'a host field beside a device field')
        call expect_at(first, [filled], 'a device field beside a host field')

        s = unset
        call ok(pexch_plan_forward(pencils, [pexch_field(u, flags=gpu)], [pexch_field(s)]))
        call expect(all(s == rows), 'forward to the host')
        call ok(pexch_plan_forward(pencils, [pexch_field(v)], [pexch_field(t, flags=gpu)]))
        call expect_at(second, [3*rows], 'forward to the device')
        v = unset
        call ok(pexch_plan_backward(pencils, [pexch_field(t, flags=gpu)], [pexch_field(v)]))
        call expect(all(v == with_ghosts(3*filled, owned)), 'backward to the host')
        s = 5*s
        call ok(pexch_plan_backward(pencils, [pexch_field(s)], [pexch_field(u, flags=gpu)]))
        call expect_at(first, [with_ghosts(5*filled, filled)], 'backward to the device')
    end subroutine

    subroutine test_variables()
        real(c_double), pointer :: q(:, :, :), flat(:)
        real(c_double) :: before(2*n), after(2*n)
        complex(c_double), pointer :: z(:, :)
        type(pair), pointer :: p(:, :)
        before = [owned, 3*owned]
        after = [filled, 3*filled]
        call c_f_pointer(first, q, [nx + 2, ny + 2, 2])
        call expect_update(pexch_field(q, flags=gpu), before, after, 'planes by their shape')
        call c_f_pointer(first, flat, [2*n])
        call expect_update(pexch_field(flat, 2, ior(gpu, PEXCH_FIELD_PLANAR)), before, after, &
                           'planes by their flag')

        before = interleaved(owned, 3*owned)
        after = interleaved(filled, 3*filled)
        call c_f_pointer(first, q, [2, nx + 2, ny + 2])
        call expect_update(pexch_field(q, flags=gpu), before, after, 'vectors')
        call expect_update(pexch_field(q, 2_c_int64_t, gpu), before, after, '8-byte components')
        call c_f_pointer(first, z, [nx + 2, ny + 2])
        call expect_update(pexch_field(z, flags=gpu), before, after, 'complex numbers')
        call c_f_pointer(first, p, [nx + 2, ny + 2])
        call expect_update(pexch_field(p, flags=gpu), before, after, 'a derived type')
    end subroutine

    subroutine test_sections()
        real(c_double), pointer :: q(:, :, :)
        call c_f_pointer(first, q, [nx + 2, ny + 2, 2])
        call expect_update(pexch_field(q(:, :, 2), flags=gpu), [owned, 3*owned], &
                           [owned, 3*filled], 'a contiguous section')
        call c_f_pointer(first, q, [2, nx + 2, ny + 2])
        call expect_update(pexch_field(q(2, :, :), flags=gpu), interleaved(owned, 3*owned), &
                           interleaved(owned, 3*filled), 'a section with gaps')
        call ok(pexch_plan_forward(pencils, [pexch_source(q(2, :, :), flags=gpu)], &
                                   [pexch_field(t, flags=gpu)]))
        call expect_at(second, [3*rows], 'a source with gaps')
    end subroutine

    type(pexch_field) function of_assumed_size(f)
        real(c_double), target :: f(*)
        of_assumed_size = pexch_field(f, flags=gpu, length=n)
    end function

    subroutine test_other_forms()
        real(c_double), pointer, contiguous :: flat(:)
        type(pair), pointer :: p(:)
        call c_f_pointer(first, flat, [n])
        call expect_update(of_assumed_size(flat), [owned], [filled], 'a length')
        call c_f_pointer(first, p, [n])
        call expect_update(pexch_strided_field(p(1)%y, p(2)%y, n, gpu), &
                           interleaved(owned, 3*owned), interleaved(owned, 3*filled), &
                           'a strided field')
        call expect_update(pexch_field(first, PEXCH_DOUBLE, gpu, 1, 0, n), [owned], [filled], &
                           'a field that is set by hand')
    end subroutine

    ! A ring in which each rank has two blocks of one cell.
    subroutine test_blocks()
        type(pexch_grid) :: grid
        type(pexch_block) :: blocks(2)
        type(pexch_plan) :: ring
        type(pexch_field) :: fields(2)
        real(c_double), pointer :: q(:, :)
        real(c_double), target :: on_host(3)
        real(c_double) :: cells(-1:2)
        integer :: i
        grid%dims = 1
        grid%extent(1) = 2*n_ranks
        grid%ghost_low(1) = 1
        grid%ghost_high(1) = 1
        grid%periodic(1) = .true.
        blocks%start(1) = 2*rank + [0, 1]
        blocks%extent(1) = 1
        call ok(pexch_plan_create_grid(context, '', grid, blocks, ring))
        cells = [(modulo(2*rank + i, 2*n_ranks), i=-1, 2)]
        call c_f_pointer(first, q, [3, 2])
        call upload(first, [unset, cells(0), unset, unset, cells(1), unset])
        fields = [pexch_field(q(:, 1), flags=gpu), pexch_field(q(:, 2), flags=gpu)]
        call ok(pexch_plan_update(ring, fields))
        call expect_at(first, [cells(-1:1), cells(0:2)], 'two blocks')
        on_host = unset
        if (rank == 0) fields(2) = pexch_field(on_host)
        call refused(pexch_plan_update(ring, fields), 'block 2')
        call pexch_plan_destroy(ring)
    end subroutine

    subroutine test_mistakes()
        real(c_double), target :: on_host(nx + 2, ny + 2)
        real(c_double), pointer :: wrong(:, :), flat(:)
        on_host = owned
        call expect_refusal(pexch_field(on_host, flags=gpu), &
                            'field 1 has PEXCH_FIELD_DEVICE, but is in host memory')
        call c_f_pointer(first, wrong, [ny + 2, nx + 2])
        call expect_refusal(pexch_field(wrong, flags=gpu), &
                            "has the shape (8, 6), and its block's array has (6, 8)")
        call c_f_pointer(first, flat, [n - 1])
        call expect_refusal(pexch_field(flat, flags=gpu), 'field 1')
        call c_f_pointer(second, wrong, [nx + 2, ny + 2])
        call expect_refusal(pexch_field(wrong, flags=gpu), 'its device allocation ends')
        call c_f_pointer(first, wrong, [nx + 3, ny + 2])
        call expect_refusal(pexch_field(wrong(2:, :), flags=gpu), 'do not rise by one stride')
        call expect_refusal(pexch_field(u(:, ny + 2:1:-1), flags=gpu), 'do not rise by one stride')
        call expect_refusal(pexch_field(u, gpu), 'flags come third')
    end subroutine

    subroutine test_members()
        type(pair), pointer :: p(:)
        complex(c_double), pointer :: z(:)
        real(c_double), pointer :: y(:)
! Later releases copy a member before the module is called.
#if defined __GFORTRAN__ && __GNUC__ < 13
        call c_f_pointer(first, p, [n])
        call c_f_pointer(first, z, [n])
        y => p%y
        call expect_refusal(pexch_field(p%y, flags=gpu), 'needs pexch_strided_field')
        call expect_refusal(pexch_field(z%im, flags=gpu), 'needs pexch_strided_field')
        call expect_refusal(pexch_field(y, flags=gpu), 'needs pexch_strided_field')
        call expect_refusal(pexch_source(y, flags=gpu), 'needs pexch_strided_field')
#endif
    end subroutine

    ! The values reach the device and leave it by work on the stream, which nothing here waits for.
    subroutine update_on(stream, factor)
        type(c_ptr), intent(in) :: stream
        integer, intent(in) :: factor
        real(c_double), pointer :: staged(:, :)
        type(c_ptr) :: pinned
        ! The first run after a change of stream may wait for the whole device.
        call ok(pexch_plan_update(halo, [pexch_field(u, flags=gpu)]))
        pinned = pinned_alloc(n)
        call c_f_pointer(pinned, staged, [nx + 2, ny + 2])
        staged = factor*owned
        call upload_on(stream, first, pinned, n)
        ! A plan that had not got the stream would wait for the whole device, with the same result.
        if (is_stand_in()) call plant_failure('cuCtxSynchronize')
        call ok(pexch_plan_update(halo, [pexch_field(u, flags=gpu)]))
        if (is_stand_in()) call expect(.not. has_failed(), 'a wait for the stream alone')
        call download_on(stream, pinned, first, n)
        call finish_stream(stream)
        call expect(all(staged == factor*filled), 'an update on a stream')
        call pinned_free(pinned)
    end subroutine

    subroutine test_streams()
        type(pexch_plan) :: missing
        type(pexch_request) :: request
        type(c_ptr) :: stream
        stream = new_stream()
        call ok(pexch_plan_set_stream(halo, stream))
        call update_on(stream, 2)
        stream = new_stream()
        call ok(pexch_plan_set_stream(halo, transfer(stream, 0_c_intptr_t)))
        call update_on(stream, 3)

        call ok(pexch_plan_update(halo, [pexch_field(u, flags=gpu)], request))
        call expect(pexch_plan_set_stream(halo, c_null_ptr) == PEXCH_ERR_STATE, 'an open run')
        call expect(index(pexch_last_error(), 'pexch_plan_set_stream') == 1, 'the name of the call')
        call ok(pexch_wait(request))
        call ok(pexch_plan_set_stream(halo, 0_c_intptr_t))
        call expect_update(pexch_field(u, flags=gpu), [owned], [filled], 'no stream again')
        call expect(pexch_plan_set_stream(missing, stream) == PEXCH_ERR_ARGUMENT, 'no plan')
    end subroutine

    subroutine test_failed_launch()
        call plant_failure('cuLaunchKernel')
        call expect(pexch_plan_update(halo, [pexch_field(u, flags=gpu)]) == PEXCH_ERR_DEVICE, &
                    'a failed launch')
    end subroutine

end program
