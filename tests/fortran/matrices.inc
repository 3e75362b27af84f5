! Whole numbers, so that products are exact. About a third are not 0, and row 1 has none.
function dense_matrix(n_rows, n_columns) result(a)
    integer, intent(in) :: n_rows, n_columns
    real(c_double) :: a(n_rows, n_columns)
    integer :: i, j
    do concurrent(i=1:n_rows, j=1:n_columns)
        a(i, j) = merge(10*i + j, 0, i > 1 .and. mod(i*i + j, 3) == 0)
    end do
end function

function compressed(a) result(matrix)
    real(c_double), intent(in) :: a(:, :)
    type(pexch_csr) :: matrix
    integer :: i, j
    matrix = pexch_csr(size(a, 1), size(a, 2), 0, size(a, 1))
    matrix%row_start = [(count(a(:i, :) /= 0), i=0, size(a, 1))]
    matrix%columns = pack(spread([(j, j=0, size(a, 2) - 1)], 2, size(a, 1)), transpose(a) /= 0)
    matrix%values = pack(transpose(a), transpose(a) /= 0)
end function

subroutine test_product(n_rows, n_columns)
    integer, intent(in) :: n_rows, n_columns
    real(c_double) :: a(n_rows, n_columns), whole_x(n_columns), y(n_rows)
    real(c_double), allocatable, target :: x(:)
    type(pexch_csr) :: whole, joined
    type(pexch_csr), target :: part
    type(pexch_plan) :: plan
    integer(c_int64_t), allocatable :: local(:)
    integer(c_int64_t) :: owned(2), i, first, last
    integer(c_size_t) :: n_ghosts
    a = dense_matrix(n_rows, n_columns)
    whole_x = [(i*i, i=1, n_columns)]
    y = matmul(a, whole_x)
    if (rank == n_ranks - 1) whole = compressed(a)
    call ok(pexch_csr_scatter(context, n_ranks - 1, whole, part))
    call expect(part%first_row == n_rows*rank/n_ranks, 'the first row')
    call expect(part%first_row + part%n_rows == n_rows*(rank + 1)/n_ranks, 'the last row')

    joined%n_rows = -7
    call ok(pexch_csr_gather(context, 0, part, joined))
    whole = compressed(a)
    call expect(joined%n_rows == merge(n_rows, -7, rank == 0), 'only the root gathers')
    if (rank == 0) call expect(all(joined%row_start == whole%row_start) .and. &
                               all(joined%columns == whole%columns) .and. &
                               all(joined%values == whole%values), 'the gathered matrix')

    allocate (local(0:size(part%columns) - 1))
    call ok(pexch_plan_create_csr(context, 'x', part, local, n_ghosts, plan))
    owned = pexch_csr_first_row(part%global_columns, n_ranks, [rank, rank + 1])
    allocate (x(0:owned(2) - owned(1) + n_ghosts - 1), source=-1.0_c_double)
    x(:owned(2) - owned(1) - 1) = whole_x(owned(1) + 1:owned(2))
    call ok(pexch_plan_update(plan, [pexch_field(x)]))
    do i = 0, part%n_rows - 1
        first = part%row_start(i)
        last = part%row_start(i + 1) - 1
        call expect(sum(part%values(first:last)*x(local(first:last))) == &
                    y(part%first_row + i + 1), 'a row of the product')
    end do
    call pexch_plan_destroy(plan)

    deallocate (part%values)
    call ok(pexch_plan_create_csr(context, '', part, part%columns, n_ghosts, plan))
    call expect(all(part%columns == local), 'columns renumbered in place')
    call pexch_plan_destroy(plan)
    call pexch_csr_free(part)
    call expect(part%global_rows == 0 .and. .not. allocated(part%columns), 'a freed matrix')
end subroutine

subroutine test_bad_matrices()
    type(pexch_csr) :: good, bad, part
    type(pexch_context) :: missing
    type(pexch_plan) :: plan
    integer(c_int64_t) :: local(60)
    integer(c_size_t) :: n_ghosts
    call expect(pexch_csr_first_row(5_c_int64_t, 2, 3) == -1, 'a rank out of range')
    good = compressed(dense_matrix(9, 9))
    call ok(pexch_csr_scatter(context, 0, good, part))
    call refused(pexch_csr_scatter(missing, 0, good, part), 'context')
    call refused(pexch_csr_scatter(context, n_ranks, good, part), 'root')
    call refused(pexch_csr_scatter(context, 0, pexch_csr(9, 9, 0, 9), part), 'n_rows + 1', 0)
    bad = good
    bad%row_start = good%row_start(:9)
    call refused(pexch_csr_scatter(context, 0, bad, part), 'n_rows + 1', 0)
    bad%row_start = good%row_start + 1
    call refused(pexch_csr_scatter(context, 0, bad, part), 'begins with 1, not 0', 0)
    bad = good
    bad%columns = good%columns + 1
    call refused(pexch_csr_scatter(context, 0, bad, part), 'in column 9', 0)
    bad%columns = good%columns(2:)
    call refused(pexch_csr_scatter(context, 0, bad, part), 'columns is shorter', 0)

    bad = part
    if (rank == 0) bad%values = part%values(1:)
    call refused(pexch_csr_gather(context, 0, bad, good), 'values is shorter', 0)
    call expect(size(good%row_start) == 10, 'a failure leaves the result alone')
    call refused(pexch_plan_create_csr(context, '', part, local(:merge(1, 60, rank == 0)), &
                                       n_ghosts, plan), 'local_columns is shorter', 0)
    call refused(pexch_plan_create_csr(context, '', part, local(::2), n_ghosts, plan), &
                 'not contiguous')
end subroutine
