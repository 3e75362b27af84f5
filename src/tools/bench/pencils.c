#include "tools/bench/pencils.h"

#include "tools/bench/stamp.h"

#include <stdlib.h>

int px_pencils_row_size(int n_ranks)
{
    int parts[2] = {0, 0};
    MPI_Dims_create(n_ranks, 2, parts);
    return parts[0];
}

static size_t volume(const px_pencils *pencils)
{
    return pencils->side * pencils->share * pencils->depth;
}

px_pencils px_pencils_create(const px_bench *bench, size_t side)
{
    int n_members = px_pencils_row_size(bench->n_ranks);
    int n_rows = bench->n_ranks / n_members;
    int member = bench->rank % n_members;
    int row = bench->rank / n_members;
    px_pencils pencils = {.member = member,
                          .n_members = n_members,
                          .side = side,
                          .first_z = px_part_start(side, row, n_rows),
                          .depth = px_part_length(side, row, n_rows),
                          .first = px_part_start(side, member, n_members),
                          .share = px_part_length(side, member, n_members)};
    MPI_Comm_split(bench->comm, row, member, &pencils.row);
    pencils.from = px_bench_allocate(volume(&pencils), sizeof *pencils.from);
    pencils.to = px_bench_allocate(volume(&pencils), sizeof *pencils.to);
    return pencils;
}

void px_pencils_free(px_pencils *pencils)
{
    MPI_Comm_free(&pencils->row);
    free(pencils->from);
    free(pencils->to);
}

/* The global index of the cell at this index of a pencil. Its contiguous axis is whole or split,
 * and is x unless the axes are swapped. */
static double cell_at(const px_pencils *pencils, size_t index, bool is_whole, bool is_swapped)
{
    size_t side = pencils->side;
    size_t in_plane = index % (side * pencils->share);
    size_t z = pencils->first_z + index / (side * pencils->share);
    size_t fast = is_whole ? in_plane % side : pencils->first + in_plane % pencils->share;
    size_t slow = is_whole ? pencils->first + in_plane / side : in_plane / pencils->share;
    return (double)(z * side * side + (is_swapped ? fast * side + slow : slow * side + fast));
}

static void number(void *array)
{
    px_pencils *pencils = array;
    for (size_t i = 0; i < volume(pencils); i++)
        pencils->from[i] = cell_at(pencils, i, true, false);
    px_stamp(pencils->to, volume(pencils), -1);
}

static bool is_numbered(const void *array)
{
    const px_pencils *pencils = array;
    for (size_t i = 0; i < volume(pencils); i++)
        if (pencils->to[i] != cell_at(pencils, i, pencils->is_reordered, pencils->is_reordered))
            return false;
    return true;
}

static void stamp_source(void *array, double stamp)
{
    px_pencils *pencils = array;
    px_stamp(pencils->from, volume(pencils), stamp);
}

static bool has_stamped_result(const void *array, double stamp)
{
    const px_pencils *pencils = array;
    return px_is_stamped(pencils->to, volume(pencils), stamp);
}

px_halo_case px_pencils_case(px_pencils *pencils)
{
    px_halo_case work = {.array = pencils,
                         .number = number,
                         .is_numbered = is_numbered,
                         .stamp = stamp_source,
                         .is_stamped = has_stamped_result};
    snprintf(work.title.text, sizeof work.title.text, "transpose of side %zu", pencils->side);
    return work;
}

typedef struct planned {
    px_pencils *pencils;
    bool reorders;
    pexch_plan *plan;
    pexch_field from, to;
} planned;

static void run_planned(void *state)
{
    planned *self = state;
    px_must(pexch_plan_forward(self->plan, &self->from, &self->to, 1, NULL));
    self->pencils->is_reordered = self->reorders;
}

static void destroy_planned(void *state)
{
    planned *self = state;
    pexch_plan_destroy(self->plan);
    free(self);
}

pexch_plan *px_pencils_create_plan(const px_pencils *pencils, pexch_context *context, bool reorders)
{
    int64_t side = (int64_t)pencils->side;
    int64_t first = (int64_t)pencils->first;
    int64_t share = (int64_t)pencils->share;
    int64_t first_z = (int64_t)pencils->first_z;
    int64_t depth = (int64_t)pencils->depth;
    pexch_grid grid = {.dims = 3, .extent = {side, side, side}};
    pexch_block along_x = {.start = {0, first, first_z}, .extent = {side, share, depth}};
    pexch_block along_y = {.start = {first, 0, first_z}, .extent = {share, side, depth}};
    pexch_layout from = {.blocks = &along_x, .n_blocks = 1};
    pexch_layout to = {.blocks = &along_y, .n_blocks = 1, .order = {reorders, !reorders, 2}};
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_transpose(context, "pencils", &grid, &from, &to, &plan));
    return plan;
}

px_updater px_pencils_plan(px_pencils *pencils, pexch_context *context, bool reorders)
{
    planned *self = px_bench_allocate(1, sizeof *self);
    *self = (planned){.pencils = pencils,
                      .reorders = reorders,
                      .plan = px_pencils_create_plan(pencils, context, reorders),
                      .from = {.data = pencils->from, .type = PEXCH_DOUBLE, .components = 1},
                      .to = {.data = pencils->to, .type = PEXCH_DOUBLE, .components = 1}};
    return (px_updater){reorders ? "pexch with reordered axes" : "pexch", run_planned,
                        destroy_planned, self};
}
