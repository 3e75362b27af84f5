! The recipes for gslib's Fortran calls.

subroutine gs_setup(plan, glo_num, n)
    type(pexch_plan), intent(out) :: plan
    integer, intent(in) :: n
    integer(int64), intent(in) :: glo_num(n)
    call check(pexch_plan_create_shared(context, 'gs', glo_num - 1, plan))
end subroutine

subroutine gs_op(plan, u, n, n_fields, op)
    type(pexch_plan), intent(in) :: plan
    integer, intent(in) :: n, n_fields, op
    real(real64), intent(inout), target :: u(n, n_fields)
    integer, parameter :: ops(4) = [PEXCH_SUM, PEXCH_PROD, PEXCH_MIN, PEXCH_MAX]
    call check(pexch_plan_combine(plan, [pexch_field(u, flags=PEXCH_FIELD_PLANAR)], ops(op)))
end subroutine

subroutine tuple_transfer(channels, n, vi, vl, vr, key)
    type(pexch_channel), intent(in) :: channels(3)
    integer, intent(inout) :: n, vi(:, :)
    integer(int64), intent(inout) :: vl(:, :)
    real(real64), intent(inout) :: vr(:, :)
    integer, intent(in) :: key
    integer(c_size_t) :: count
    integer :: i, to
    do i = 1, n
        to = vi(key, i)
        vi(key, i) = rank
        call check(pexch_append(channels(1), to, vi(:, i)))
        call check(pexch_append(channels(2), to, vl(:, i)))
        call check(pexch_append(channels(3), to, vr(:, i)))
    end do
    do i = 1, 3
        call check(pexch_flush(channels(i)))
    end do
    call check(pexch_received_copy(channels(1), vi, count))
    call check(pexch_received_copy(channels(2), vl))
    call check(pexch_received_copy(channels(3), vr))
    n = int(count)/size(vi, 1)
end subroutine
