/* The boxes that an expert moves on a GPU, knowing how the cube and the pencils are split. */
#include "tools/bench/device_arrays.h"
#include "tools/bench/staged.h"

static px_box shape(const px_device_arrays *arrays, size_t length, size_t n_rows, size_t n_planes)
{
    return (px_box){.length = (uint32_t)length,
                    .n_rows = (uint32_t)n_rows,
                    .n_planes = (uint32_t)n_planes,
                    .n_fields = arrays->n_fields};
}

static px_box placed(px_box box, px_view to, px_view from)
{
    box.to = to;
    box.from = from;
    return box;
}

static const px_view in_message;

/* Six faces fill all 26 directions. Those of y take the ghosts of x along. Those of z travel
 * without ghosts, and get their rims as they are unpacked, so they can leave before the others. */
px_updater px_device_cube_expert(const px_device_arrays *arrays, const px_cube *cube)
{
    size_t side = cube->side;
    size_t width = cube->width;
    px_view cells = arrays->to;
    px_staged *staged = px_staged_create(arrays->card, cube->comm, 6);
    for (int is_high = 0; is_high < 2; is_high++) {
        size_t owned = is_high ? side : width;
        size_t ghost = is_high ? 0 : width + side;
        px_staged_copy(staged, placed(shape(arrays, width, side, side),
                                      px_view_at(cells, ghost, width, width),
                                      px_view_at(cells, owned, width, width)));
    }
    for (int is_high = 0; is_high < 2; is_high++) {
        size_t owned = is_high ? side : width;
        size_t ghost = is_high ? 0 : width + side;
        px_staged_copy(staged, placed(shape(arrays, cube->pitch, width, side),
                                      px_view_at(cells, 0, ghost, width),
                                      px_view_at(cells, 0, owned, width)));
        px_box face =
            placed(shape(arrays, cube->pitch, cube->pitch, width), px_view_at(cells, 0, 0, ghost),
                   px_view_at(cells, width, width, owned));
        face.rim = (uint32_t)width;
        if (cube->n_ranks == 1) {
            px_staged_copy(staged, face);
            continue;
        }
        int step = is_high ? 1 : -1;
        px_staged_send(staged, px_cube_neighbor(cube, step),
                       placed(shape(arrays, side, side, width), in_message, face.from));
        px_staged_receive(staged, px_cube_neighbor(cube, -step), face);
    }
    return px_staged_updater(staged);
}

px_updater px_device_pencils_expert(const px_device_arrays *arrays, const px_pencils *pencils)
{
    int n_members = pencils->n_members;
    px_staged *staged = px_staged_create(arrays->card, pencils->row, (size_t)n_members);
    /* From this member on, so that not all start with the same. */
    for (int i = 0; i < n_members; i++) {
        int member = (pencils->member + i) % n_members;
        size_t first = px_part_start(pencils->side, member, n_members);
        size_t share = px_part_length(pencils->side, member, n_members);
        px_view to = px_view_at(arrays->to, 0, first, 0);
        px_view from = px_view_at(arrays->from, first, 0, 0);
        px_box leaving = placed(shape(arrays, share, pencils->share, pencils->depth), to, from);
        if (member == pencils->member) {
            px_staged_copy(staged, leaving);
            continue;
        }
        px_staged_send(staged, member, leaving);
        px_staged_receive(
            staged, member,
            placed(shape(arrays, pencils->share, share, pencils->depth), to, in_message));
    }
    return px_staged_updater(staged);
}
