#include "tools/bench/cube.h"

#include "tools/bench/stamp.h"

static size_t volume(size_t side)
{
    return side * side * side;
}

px_cube px_cube_create(const px_bench *bench, size_t side, size_t width)
{
    size_t pitch = side + 2 * width;
    double *cells = px_bench_allocate(volume(pitch), sizeof *cells);
    return (px_cube){bench->comm, bench->rank, bench->n_ranks, side, width, pitch, cells};
}

/* Along one axis, the owned position that a position of the array stands for. */
static size_t wrap(const px_cube *cube, size_t position)
{
    return (position + cube->side - cube->width) % cube->side + cube->width;
}

/* An owned cell is its own owner. */
static px_leaf find_owner(const px_cube *cube, size_t index)
{
    size_t pitch = cube->pitch;
    size_t z = index / pitch / pitch;
    size_t row = wrap(cube, z) * pitch + wrap(cube, index / pitch % pitch);
    int step = (z >= cube->width + cube->side) - (z < cube->width);
    return (px_leaf){index, row * pitch + wrap(cube, index % pitch), px_cube_neighbor(cube, step)};
}

static bool is_ghost(px_leaf cell)
{
    return cell.index != cell.owner_index;
}

static double number_of(const px_cube *cube, px_leaf cell)
{
    return (double)((size_t)cell.owner * volume(cube->pitch) + cell.owner_index);
}

static void number(void *array)
{
    px_cube *cube = array;
    for (size_t i = 0; i < volume(cube->pitch); i++) {
        px_leaf cell = find_owner(cube, i);
        cube->cells[i] = is_ghost(cell) ? -1 : number_of(cube, cell);
    }
}

static bool is_numbered(const void *array)
{
    const px_cube *cube = array;
    for (size_t i = 0; i < volume(cube->pitch); i++)
        if (cube->cells[i] != number_of(cube, find_owner(cube, i)))
            return false;
    return true;
}

static void stamp_ends(void *array, double stamp)
{
    px_cube *cube = array;
    px_stamp(px_cube_plane(cube, cube->width), px_cube_slab(cube), stamp);
    px_stamp(px_cube_plane(cube, cube->side), px_cube_slab(cube), stamp);
}

static bool has_stamped_ghosts(const void *array, double stamp)
{
    const px_cube *cube = array;
    return px_is_stamped(px_cube_plane(cube, 0), px_cube_slab(cube), stamp) &&
           px_is_stamped(px_cube_plane(cube, cube->width + cube->side), px_cube_slab(cube), stamp);
}

static void list_ghosts(const void *array, px_leaf *leaves)
{
    const px_cube *cube = array;
    for (size_t i = 0; i < volume(cube->pitch); i++) {
        px_leaf cell = find_owner(cube, i);
        if (is_ghost(cell))
            *leaves++ = cell;
    }
}

px_halo_case px_cube_case(px_cube *cube)
{
    px_halo_case halo = {.array = cube,
                         .values = cube->cells,
                         .n_values = volume(cube->pitch),
                         .n_ghosts = volume(cube->pitch) - volume(cube->side),
                         .list_ghosts = list_ghosts,
                         .number = number,
                         .is_numbered = is_numbered,
                         .stamp = stamp_ends,
                         .is_stamped = has_stamped_ghosts};
    snprintf(halo.title.text, sizeof halo.title.text, "block of side %zu", cube->side);
    return halo;
}

pexch_plan *px_cube_plan(const px_bench *bench, pexch_context *context, size_t side, size_t width)
{
    pexch_grid grid = {.dims = 3};
    pexch_block block = {.start[2] = (int64_t)side * bench->rank};
    for (int axis = 0; axis < grid.dims; axis++) {
        grid.extent[axis] = block.extent[axis] = (int64_t)side;
        grid.ghost_low[axis] = grid.ghost_high[axis] = (int)width;
        grid.periodic[axis] = true;
    }
    grid.extent[2] *= bench->n_ranks;
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_grid(context, "cube", &grid, &block, 1, &plan));
    return plan;
}
