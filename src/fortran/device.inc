! Fields on a GPU. Part of module pexch.
! They are made as any other field: the module reads only an array's descriptor, never its data.

public :: pexch_plan_set_stream, pexch_query_device_support

! No form takes 4 bytes: such an integer is the number of an OpenACC queue, and not a stream.
interface pexch_plan_set_stream
    integer(c_int) function set_stream_pointer(plan, stream) &
            bind(C, name='pexch_fortran_plan_set_stream')
        import
        type(pexch_plan), intent(in) :: plan
        type(c_ptr), value :: stream
    end function

    module procedure set_stream_integer
end interface

interface
    integer(c_int) function pexch_query_device_support() &
            bind(C, name='pexch_fortran_query_device_support')
        import
    end function
end interface
