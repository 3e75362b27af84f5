! Constants and types, laid out as in pexch.h. Part of module pexch.
! The private components of a list's entry are the px_note of binding.h; a field's may hold its
! array's shape instead.

integer(c_int), parameter, public :: PEXCH_OK = 0, PEXCH_ERR_ARGUMENT = 1, PEXCH_ERR_CONFIG = 2, &
    PEXCH_ERR_MISMATCH = 3, PEXCH_ERR_STATE = 4, PEXCH_ERR_MEMORY = 5, PEXCH_ERR_TIMEOUT = 6, &
    PEXCH_ERR_MPI = 7, PEXCH_ERR_DEVICE = 8
integer(c_int), parameter, public :: PEXCH_BYTE = 1, PEXCH_INT32 = 2, PEXCH_INT64 = 3, &
    PEXCH_UINT64 = 4, PEXCH_FLOAT = 5, PEXCH_DOUBLE = 6, PEXCH_LONG_DOUBLE = 7, PEXCH_BOOL = 8
integer(c_int), parameter, public :: PEXCH_SUM = 0, PEXCH_MIN = 1, PEXCH_MAX = 2, PEXCH_PROD = 3, &
    PEXCH_LAND = 4, PEXCH_LOR = 5
integer(c_int), parameter, public :: PEXCH_ANY_RANK = -1
integer(c_int), parameter, public :: PEXCH_FIELD_ORIENTED = 1, PEXCH_FIELD_PLANAR = 2, &
    PEXCH_FIELD_DEVICE = 2**15
integer(c_int), parameter, public :: PEXCH_DEVICE_NOT_BUILT = 0, PEXCH_DEVICE_NO_DRIVER = 1, &
    PEXCH_DEVICE_READY = 2
integer(c_int), parameter, public :: PEXCH_MAX_DIMS = 6
integer(c_int), parameter, public :: PEXCH_GRID_FACES_ONLY = 1

type, bind(C), public :: pexch_context
    type(c_ptr), private :: handle = c_null_ptr
end type

type, bind(C), public :: pexch_channel
    type(c_ptr), private :: handle = c_null_ptr
end type

type, bind(C), public :: pexch_plan
    type(c_ptr), private :: handle = c_null_ptr
end type

type, bind(C), public :: pexch_request
    type(c_ptr), private :: handle = c_null_ptr, fault = c_null_ptr
end type

type, public :: pexch_setting
    character(:), allocatable :: name, variable, value, default_value, choices, help
end type

type, bind(C), public :: pexch_message
    integer(c_int) :: rank = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: count = 0
    integer(c_size_t), private :: kind = 0
    type(c_ptr), private :: fault = c_null_ptr
end type

type, bind(C), public :: pexch_slot
    integer(c_int) :: rank = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: count = 0
    integer(c_size_t), private :: kind = 0
    type(c_ptr), private :: fault = c_null_ptr
end type

type, bind(C), public :: pexch_step
    integer(c_int) :: receiver, sender
end type

type, bind(C), public :: pexch_array
    type(c_ptr) :: in = c_null_ptr, out = c_null_ptr
    integer(c_size_t) :: count = 0
    integer(c_size_t), private :: kind = 0
    type(c_ptr), private :: fault = c_null_ptr
end type

type, bind(C), public :: pexch_field
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: type = 0, flags = 0
    integer(c_size_t) :: components = 0, stride = 0, length = 0
    integer(c_size_t), private :: note(2) = 0
end type

type, bind(C), public :: pexch_index_list
    integer(c_int) :: rank = 0
    type(c_ptr) :: indices = c_null_ptr, flips = c_null_ptr
    integer(c_size_t) :: count = 0
    integer(c_size_t), private :: kind = 0
    type(c_ptr), private :: fault = c_null_ptr
end type

type, bind(C), public :: pexch_grid
    integer(c_int) :: dims = 0, flags = 0
    integer(c_int64_t) :: extent(PEXCH_MAX_DIMS) = 0
    integer(c_int) :: ghost_low(PEXCH_MAX_DIMS) = 0, ghost_high(PEXCH_MAX_DIMS) = 0
    logical(c_bool) :: periodic(PEXCH_MAX_DIMS) = .false.
end type

type, bind(C), public :: pexch_block
    integer(c_int64_t) :: start(PEXCH_MAX_DIMS) = 0, extent(PEXCH_MAX_DIMS) = 0
    integer(c_int64_t) :: allocated(PEXCH_MAX_DIMS) = 0, origin(PEXCH_MAX_DIMS) = 0
end type

! Without blocks, a rank holds nothing. order lists the axes, from 1; without it they are in turn.
type, public :: pexch_layout
    type(pexch_block), allocatable :: blocks(:)
    integer(c_int), allocatable :: order(:)
end type

! The positions in row_start and the ids in columns count from 0, whatever the arrays' bounds.
type, public :: pexch_csr
    integer(c_int64_t) :: global_rows = 0, global_columns = 0, first_row = 0, n_rows = 0
    integer(c_int64_t), allocatable :: row_start(:), columns(:)
    real(c_double), allocatable :: values(:)
end type

! A string rules out bind(C), so sequence fixes the layout.
type, public :: pexch_stats
    sequence
    integer(c_int64_t) :: calls = 0
    integer(c_int64_t) :: self_messages = 0, self_bytes = 0
    integer(c_int64_t) :: shm_messages = 0, shm_bytes = 0
    integer(c_int64_t) :: mpi_messages = 0, mpi_bytes = 0
    real(c_double) :: pack_seconds = 0, post_seconds = 0, wait_seconds = 0, unpack_seconds = 0
    character(96) :: algorithms = ''
end type
