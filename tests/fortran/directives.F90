! Arrays that a compiler's directives keep on the device. Built twice: as OpenACC, and as OpenMP.
! It has no compute region, so it needs no offloading compiler.
program directives
    use device_fixture
#ifdef _OPENACC
    use openacc
#else
    use omp_lib
#endif
    implicit none

    type state
        real(c_double), allocatable :: u(:, :)
    end type

    integer(c_int), parameter :: gpu = PEXCH_FIELD_DEVICE
    ! The tests get it as a dummy, as gfortran ignores both clauses for an array of their host.
    real(c_double), target :: cells(nx + 2, ny + 2)

    call start_job()
#ifdef _OPENACC
    call expect(acc_get_num_devices(acc_device_nvidia) > 0, 'a device for OpenACC')
#else
    call expect(omp_get_num_devices() > 0, 'a device for OpenMP')
#endif
    !$acc enter data create(cells)
    !$omp target enter data map(alloc: cells)

    call create_plans('')
    call test_halo_calls(cells)
    call test_transpose_calls(cells)
    call test_kinds_of_array()
    call test_sections()
    call test_mistakes(cells)
#ifdef _OPENACC
    call test_queue(cells)
#endif
    call destroy_plans()

    call create_plans('check=on')
    call test_missing_flag(cells)
    call destroy_plans()

    !$acc exit data delete(cells)
    !$omp target exit data map(delete: cells)
    call MPI_Finalize()

contains

    ! Only the device keeps the values, so a run on the host's array cannot give the right result.
    subroutine put(array, values)
        real(c_double), intent(inout) :: array(*)
        real(c_double), intent(in) :: values(:)
        integer :: n
        n = size(values)
        array(:n) = values
        !$acc update device(array(:n))
        !$omp target update to(array(:n))
        array(:n) = 0
    end subroutine

    subroutine expect_on_device(array, values, what)
        real(c_double), intent(inout) :: array(*)
        real(c_double), intent(in) :: values(:)
        character(*), intent(in) :: what
        integer :: n
        n = size(values)
        call expect(all(array(:n) == 0), "the host's array is left alone in "//what)
        !$acc update self(array(:n))
        !$omp target update from(array(:n))
        call expect(all(array(:n) == values), what)
        array(:n) = 0
    end subroutine

    subroutine test_halo_calls(u)
        real(c_double), target :: u(0:nx + 1, 0:ny + 1)
        type(pexch_request) :: request
        type(pexch_field) :: kept
        call put(u, [owned])
        !$acc host_data use_device(u)
        !$omp target data use_device_addr(u)
        call ok(pexch_plan_update(halo, [pexch_field(u, flags=gpu)]))
        call ok(pexch_plan_accumulate(halo, [pexch_field(u, flags=gpu)], PEXCH_SUM, request))
        kept = pexch_field(u, flags=gpu)
        !$omp end target data
        !$acc end host_data
        call ok(pexch_wait(request))
        call expect_on_device(u, [with_ghosts(combined, filled)], 'an update and a sum')
        call put(u, [filled])
        call ok(pexch_plan_combine(halo, [kept], PEXCH_SUM))
        call expect_on_device(u, [combined], 'a field that outlives its directive')
    end subroutine

    subroutine test_transpose_calls(u)
        real(c_double), target :: u(0:nx + 1, 0:ny + 1)
        real(c_double), target :: t(ny/n_ranks, nx*n_ranks), on_host(ny/n_ranks, nx*n_ranks)
        !$acc data create(t)
        !$omp target data map(alloc: t)
        call put(u, [owned])
        call put(t, [0*rows])
        !$acc host_data use_device(u, t)
        !$omp target data use_device_addr(u, t)
        call ok(pexch_plan_forward(pencils, [pexch_source(u, flags=gpu)], &
                                   [pexch_field(t, flags=gpu)]))
        call ok(pexch_plan_accumulate_backward(pencils, [pexch_source(t, flags=gpu)], &
                                               [pexch_field(u, flags=gpu)], PEXCH_SUM))
        call ok(pexch_plan_forward(pencils, [pexch_field(u, flags=gpu)], [pexch_field(on_host)]))
        call ok(pexch_plan_backward(pencils, [pexch_field(t, flags=gpu)], &
                                    [pexch_field(u, flags=gpu)]))
        !$omp end target data
        !$acc end host_data
        call expect_on_device(t, [rows], 'forward')
        call expect(all(on_host == 2*rows), 'a backward accumulation, and forward to the host')
        call expect_on_device(u, [owned], 'backward')
        !$omp end target data
        !$acc end data
    end subroutine

    subroutine update_assumed_shape(a)
        real(c_double), target :: a(0:, 0:)
        !$acc host_data use_device(a)
        !$omp target data use_device_addr(a)
        call ok(pexch_plan_update(halo, [pexch_field(a, flags=gpu)]))
        !$omp end target data
        !$acc end host_data
    end subroutine

    subroutine update_explicit_shape(a, m)
        integer, intent(in) :: m
        real(c_double), target :: a(m, ny + 2)
        !$acc host_data use_device(a)
        !$omp target data use_device_addr(a)
        call ok(pexch_plan_update(halo, [pexch_field(a, flags=gpu)]))
        !$omp end target data
        !$acc end host_data
    end subroutine

    ! gfortran's use_device takes no allocatable, and neither clause takes a member.
    subroutine test_kinds_of_array()
        real(c_double), allocatable, target :: a(:, :)
        real(c_double), pointer :: p(:, :)
        type(state), target :: s
        allocate (a(0:nx + 1, 0:ny + 1), s%u(nx + 2, ny + 2))
        p => s%u
        !$acc data create(a, p)
        !$omp target data map(alloc: a, p)
        call put(a, [owned])
        call update_assumed_shape(a)
        call expect_on_device(a, [filled], 'an assumed shape')
        call put(a, [owned])
        call update_explicit_shape(a, nx + 2)
        call expect_on_device(a, [filled], 'an explicit shape')

        call put(s%u, [owned])
        !$acc host_data use_device(p)
        !$omp target data use_device_addr(p)
        call ok(pexch_plan_update(halo, [pexch_field(p, flags=gpu)]))
        !$omp end target data
        !$acc end host_data
        call expect_on_device(s%u, [filled], 'a pointer to a member')
#ifndef _OPENACC
        call put(a, [owned])
        !$omp target data use_device_addr(a)
        call ok(pexch_plan_update(halo, [pexch_field(a, flags=gpu)]))
        !$omp end target data
        call expect_on_device(a, [filled], 'an allocatable')
#endif
        !$omp end target data
        !$acc end data
    end subroutine

    subroutine test_sections()
        real(c_double), target :: planes(nx + 2, ny + 2, 3), pairs(2, nx + 2, ny + 2)
        real(c_double) :: expected(2, nx + 2, ny + 2)
        !$acc data create(planes, pairs)
        !$omp target data map(alloc: planes, pairs)
        call put(planes, [owned, 2*owned, 3*owned])
        expected(1, :, :) = owned
        expected(2, :, :) = 5*owned
        call put(pairs, [expected])
        !$acc host_data use_device(planes, pairs)
        !$omp target data use_device_addr(planes, pairs)
        call ok(pexch_plan_update(halo, [pexch_field(planes(:, :, 2:), flags=gpu), &
                                         pexch_field(pairs(2, :, :), flags=gpu)]))
        !$omp end target data
        !$acc end host_data
        call expect_on_device(planes, [owned, 2*filled, 3*filled], 'two planes of three')
        expected(2, :, :) = 5*filled
        call expect_on_device(pairs, [expected], 'a section with gaps')
        !$omp end target data
        !$acc end data
    end subroutine

    subroutine test_mistakes(u)
        real(c_double), target :: u(0:nx + 1, 0:ny + 1)
        type(pexch_field) :: good, short, outside
        !$acc host_data use_device(u)
        !$omp target data use_device_addr(u)
        good = pexch_field(u, flags=gpu)
        short = pexch_field(u(:, 1:), flags=gpu)
        !$omp end target data
        !$acc end host_data
        outside = pexch_field(u, flags=gpu)
        call refused(pexch_plan_update(halo, [merge(short, good, rank == 0)]), &
                     "has the shape (6, 7), and its block's array has (6, 8)")
        call refused(pexch_plan_update(halo, [merge(outside, good, rank == 0)]), &
                     'is in host memory')
    end subroutine

    subroutine test_missing_flag(u)
        real(c_double), target :: u(0:nx + 1, 0:ny + 1)
        !$acc host_data use_device(u)
        !$omp target data use_device_addr(u)
        call refused(pexch_plan_update(halo, [pexch_field(u, flags=merge(0, gpu, rank == 0))]), &
                     'lacks PEXCH_FIELD_DEVICE')
        !$omp end target data
        !$acc end host_data
    end subroutine

#ifdef _OPENACC
    subroutine test_queue(u)
        real(c_double), target :: u(0:nx + 1, 0:ny + 1)
        integer(c_int), parameter :: queue = 1
        type(c_ptr) :: stream
        interface
            ! gfortran's module lacks it.
            type(c_ptr) function stream_of(queue) bind(C, name='acc_get_cuda_stream')
                import
                integer(c_int), value :: queue
            end function
        end interface
        call put(u, [blank])
        u = owned
        !$acc update device(u) async(queue)
        stream = stream_of(queue)
        call expect(c_associated(stream), 'the stream of a queue')
        call ok(pexch_plan_set_stream(halo, stream))
        !$acc host_data use_device(u)
        call ok(pexch_plan_update(halo, [pexch_field(u, flags=gpu)]))
        !$acc end host_data
        !$acc update self(u) async(queue)
        !$acc wait(queue)
        call expect(all(u == filled), 'an update on a queue')
    end subroutine
#endif

end program
