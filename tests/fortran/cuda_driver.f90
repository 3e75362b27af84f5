! The few calls of the CUDA driver that the tests need. It is opened at run time, so that one
! program runs on the stand-in and on a real driver.
module cuda_driver
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: start_driver, device_alloc, device_free, upload, download, pinned_alloc, pinned_free
    public :: new_stream, upload_on, download_on, finish_stream, is_stand_in, plant_failure
    public :: has_failed

    type(c_ptr) :: library = c_null_ptr

    interface
        type(c_ptr) function dlopen(name, mode) bind(C)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: mode
        end function

        type(c_funptr) function dlsym(library, name) bind(C)
            import
            type(c_ptr), value :: library
            character(kind=c_char), intent(in) :: name(*)
        end function
    end interface

    ! The driver's calls, named by their arguments.
    abstract interface
        integer(c_int) function of_flags(flags) bind(C)
            import
            integer(c_int), value :: flags
        end function

        integer(c_int) function of_handle(handle) bind(C)
            import
            type(c_ptr), value :: handle
        end function

        integer(c_int) function of_result_and_number(made, number) bind(C)
            import
            type(c_ptr), intent(out) :: made
            integer(c_int), value :: number
        end function

        integer(c_int) function of_result_and_size(made, bytes) bind(C)
            import
            type(c_ptr), intent(out) :: made
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function of_copy(to, from, bytes, stream) bind(C)
            import
            type(c_ptr), value :: to, from, stream
            integer(c_size_t), value :: bytes
        end function

        subroutine of_failure(name, after, error) bind(C)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), value :: after, error
        end subroutine

        logical(c_bool) function of_nothing() bind(C)
            import
        end function
    end interface

contains

    type(c_funptr) function symbol(name)
        character(*), intent(in) :: name
        symbol = dlsym(library, name//c_null_char)
        if (.not. c_associated(symbol)) error stop 'the CUDA driver lacks '//name
    end function

    subroutine check(result, name)
        integer(c_int), intent(in) :: result
        character(*), intent(in) :: name
        if (result /= 0) error stop name//' failed'
    end subroutine

    subroutine call_on(name, handle)
        character(*), intent(in) :: name
        type(c_ptr), intent(in) :: handle
        procedure(of_handle), pointer :: entry
        call c_f_procpointer(symbol(name), entry)
        call check(entry(handle), name)
    end subroutine

    type(c_ptr) function created(name, number)
        character(*), intent(in) :: name
        integer(c_int), intent(in) :: number
        procedure(of_result_and_number), pointer :: entry
        call c_f_procpointer(symbol(name), entry)
        call check(entry(created, number), name)
    end function

    type(c_ptr) function doubles_from(name, count) result(address)
        character(*), intent(in) :: name
        integer, intent(in) :: count
        procedure(of_result_and_size), pointer :: entry
        call c_f_procpointer(symbol(name), entry)
        call check(entry(address, count*c_sizeof(0.0_c_double)), name)
    end function

    subroutine copy(name, to, from, count, stream)
        character(*), intent(in) :: name
        type(c_ptr), intent(in) :: to, from, stream
        integer, intent(in) :: count
        procedure(of_copy), pointer :: entry
        call c_f_procpointer(symbol(name), entry)
        call check(entry(to, from, count*c_sizeof(0.0_c_double), stream), name)
    end subroutine

    subroutine start_driver()
        integer(c_int), parameter :: rtld_now = 2
        procedure(of_flags), pointer :: init
        library = dlopen('libcuda.so.1'//c_null_char, rtld_now)
        if (.not. c_associated(library)) error stop 'there is no CUDA driver'
        call c_f_procpointer(symbol('cuInit'), init)
        call check(init(0), 'cuInit')
        call call_on('cuCtxPushCurrent_v2', created('cuDevicePrimaryCtxRetain', 0))
    end subroutine

    ! All counts are of doubles.
    type(c_ptr) function device_alloc(count)
        integer, intent(in) :: count
        device_alloc = doubles_from('cuMemAlloc_v2', count)
    end function

    subroutine device_free(address)
        type(c_ptr), intent(in) :: address
        call call_on('cuMemFree_v2', address)
    end subroutine

    type(c_ptr) function pinned_alloc(count)
        integer, intent(in) :: count
        pinned_alloc = doubles_from('cuMemAllocHost_v2', count)
    end function

    subroutine pinned_free(address)
        type(c_ptr), intent(in) :: address
        call call_on('cuMemFreeHost', address)
    end subroutine

    ! It does not wait for the default stream, nor that for it.
    type(c_ptr) function new_stream()
        integer(c_int), parameter :: non_blocking = 1
        new_stream = created('cuStreamCreate', non_blocking)
    end function

    subroutine finish_stream(stream)
        type(c_ptr), intent(in) :: stream
        call call_on('cuStreamSynchronize', stream)
    end subroutine

    subroutine upload_on(stream, device, host, count)
        type(c_ptr), intent(in) :: stream, device, host
        integer, intent(in) :: count
        call copy('cuMemcpyHtoDAsync_v2', device, host, count, stream)
    end subroutine

    subroutine download_on(stream, host, device, count)
        type(c_ptr), intent(in) :: stream, host, device
        integer, intent(in) :: count
        call copy('cuMemcpyDtoHAsync_v2', host, device, count, stream)
    end subroutine

    subroutine upload(device, values)
        type(c_ptr), intent(in) :: device
        real(c_double), intent(in), target, contiguous :: values(:)
        call upload_on(c_null_ptr, device, c_loc(values), size(values))
        call finish_stream(c_null_ptr)
    end subroutine

    subroutine download(values, device)
        real(c_double), intent(inout), target, contiguous :: values(:)
        type(c_ptr), intent(in) :: device
        call download_on(c_null_ptr, c_loc(values), device, size(values))
        call finish_stream(c_null_ptr)
    end subroutine

    logical function is_stand_in()
        is_stand_in = c_associated(dlsym(library, 'double_fail'//c_null_char))
    end function

    ! Only on the stand-in: the next call of that name fails.
    subroutine plant_failure(name)
        character(*), intent(in) :: name
        integer(c_int), parameter :: unknown_error = 999
        ! The stand-in may keep the address.
        character(64, c_char), save :: kept
        procedure(of_failure), pointer :: entry
        kept = name//c_null_char
        call c_f_procpointer(symbol('double_fail'), entry)
        call entry(kept, 0, unknown_error)
    end subroutine

    ! Whether the planted failure has happened. It then no longer can.
    logical function has_failed()
        procedure(of_nothing), pointer :: entry
        call c_f_procpointer(symbol('double_has_failed'), entry)
        has_failed = entry()
    end function

end module
