! The recipes for the halos of 2DECOMP&FFT.

subroutine create_halo(nx, ny, nz, periodic_bc, xstart, xsize, level, plan)
    integer, intent(in) :: nx, ny, nz, xstart(3), xsize(3), level
    logical, intent(in) :: periodic_bc(3)
    type(pexch_plan), intent(out) :: plan
    type(pexch_grid) :: grid
    type(pexch_block) :: pencil
    grid%dims = 3
    grid%extent(1:3) = [nx, ny, nz]
    grid%periodic(1:3) = periodic_bc
    grid%ghost_low(2:3) = level
    grid%ghost_high(2:3) = level
    pencil%start(1:3) = xstart - 1
    pencil%extent(1:3) = xsize
    call check(pexch_plan_create_grid(context, 'x-pencil', grid, [pencil], plan))
end subroutine

subroutine update_sides(plan, p, v, w)
    type(pexch_plan), intent(in) :: plan
    real(real64), intent(inout), target :: p(:, :, :), v(:, :, :), w(:, :, :)
    integer :: no_low(2:3), no_high(2:3)
    no_low = [PEXCH_FIELD_SKIP_LOW(2), PEXCH_FIELD_SKIP_LOW(3)]
    no_high = [PEXCH_FIELD_SKIP_HIGH(2), PEXCH_FIELD_SKIP_HIGH(3)]
    call check(pexch_plan_update(plan, [ &
        pexch_field(p, flags=iany(no_low)), &                 ! for p(i, j+1, k) and p(i, j, k+1)
        pexch_field(v, flags=iany([no_high, no_low(3)])), &   ! for v(i, j-1, k)
        pexch_field(w, flags=iany([no_high, no_low(2)]))]))   ! for w(i, j, k-1)
end subroutine
