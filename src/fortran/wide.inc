! Each call that takes an integer or a logical gets a form for those of 8 bytes, as a program has
! them under -fdefault-integer-8. Part of module pexch.

integer, parameter :: wide_logical = 8

interface pexch_context_create
    procedure wide_context_create
end interface

interface pexch_context_setting
    procedure pexch_context_setting, wide_context_setting
end interface

interface pexch_context_record
    procedure pexch_context_record, wide_context_record
end interface

interface pexch_test
    procedure pexch_test, wide_test
end interface

interface pexch_any_sent
    procedure pexch_any_sent, wide_any_sent
end interface

interface pexch_wait_any
    procedure pexch_wait_any, wide_wait_any
end interface

interface pexch_message
    procedure wide_message
end interface

interface pexch_slot
    procedure wide_slot
end interface

interface pexch_index_list
    procedure wide_index_list
end interface

interface pexch_field
    procedure wide_field
end interface

interface pexch_strided_field
    procedure pexch_strided_field, wide_strided_field
end interface

interface PEXCH_FIELD_STAGGERED
    procedure PEXCH_FIELD_STAGGERED, wide_field_staggered
end interface

interface PEXCH_FIELD_SKIP_LOW
    procedure PEXCH_FIELD_SKIP_LOW, wide_field_skip_low
end interface

interface PEXCH_FIELD_SKIP_HIGH
    procedure PEXCH_FIELD_SKIP_HIGH, wide_field_skip_high
end interface

interface PEXCH_FIELD_DEPTH
    procedure PEXCH_FIELD_DEPTH, wide_field_depth
end interface

interface pexch_exchange_buf
    procedure pexch_exchange_buf, wide_exchange_buf
end interface

interface pexch_channel_create_neighbors
    procedure pexch_channel_create_neighbors, wide_neighbors
end interface

interface pexch_append
    procedure pexch_append, wide_append
end interface

interface pexch_reserve
    procedure pexch_reserve, wide_reserve
end interface

interface pexch_unreserve
    procedure pexch_unreserve, wide_unreserve
end interface

interface pexch_received_from
    procedure pexch_received_from, wide_received_from
end interface

interface pexch_bcast
    procedure pexch_bcast, wide_bcast
end interface

interface pexch_gather
    procedure pexch_gather, wide_gather
end interface

interface pexch_scatter
    procedure pexch_scatter, wide_scatter
end interface

interface pexch_fan_in
    procedure pexch_fan_in, wide_fan_in
end interface

interface pexch_send
    procedure pexch_send, wide_send
end interface

interface pexch_recv
    procedure pexch_recv, wide_recv
end interface

interface pexch_reduce
    procedure wide_reduce, wide_reduce_in_place
end interface

interface pexch_reduce_nested
    procedure pexch_reduce_nested, wide_reduce_nested
end interface

interface pexch_grid_split
    procedure pexch_grid_split, wide_grid_split
end interface

interface pexch_grid_split_into
    procedure pexch_grid_split_into, wide_grid_split_into
end interface

interface pexch_csr_first_row
    procedure pexch_csr_first_row, wide_csr_first_row
end interface

interface pexch_csr_scatter
    procedure pexch_csr_scatter, wide_csr_scatter
end interface

interface pexch_csr_gather
    procedure pexch_csr_gather, wide_csr_gather
end interface
