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
