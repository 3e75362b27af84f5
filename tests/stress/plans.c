/* Plans of every sort. The model of each is the list of all ranks' ghosts, each with its owner. */
#include "program.h"
#include "shim.h"

enum { BY_GHOST_IDS, BY_OWN_IDS, BY_LISTS, BY_GRID, N_SORTS };

typedef struct edge {
    int holder, owner;
    size_t ghost, owned; /* local indices */
    bool flips;
    int layer; /* of a grid's ghost, from 1 */
} edge;

typedef struct halo {
    size_t length;   /* of this rank's arrays */
    pexch_grid grid; /* without axes for a mesh */
    size_t n_edges;
    edge edges[];
} halo;

/* ---- Meshes: each rank owns as many entries, and its ghosts follow them ---- */

static halo *draw_mesh(const operation *op, size_t n_owned, bool with_flips)
{
    uint64_t dice = op->site_seed;
    const size_t most = random_size(&dice, op->program->largest) / 16 + 2;
    halo *mesh = shim_alloc(1, sizeof *mesh + most * (size_t)test_size * sizeof(edge));
    for (int holder = 0; holder < test_size; holder++) {
        const size_t n_ghosts = test_below(&dice, most + 1);
        for (size_t i = 0; i < n_ghosts; i++) {
            edge *added = &mesh->edges[mesh->n_edges++];
            *added = (edge){.holder = holder, .ghost = n_owned + i};
            added->owner = (int)test_below(&dice, (size_t)test_size);
            added->owned = test_below(&dice, n_owned);
            added->flips = with_flips && test_below(&dice, 2) == 0;
        }
        if (holder == test_rank)
            mesh->length = n_owned + n_ghosts;
    }
    return mesh;
}

static int64_t id_of(int owner, size_t index, size_t n_owned, bool scattered)
{
    if (scattered)
        return ((int64_t)index * test_size + owner) * 1000003;
    return (int64_t)n_owned * owner + (int64_t)index;
}

static pexch_status create_from_ids(operation *op, size_t n_owned, bool scattered)
{
    const size_t length = op->halo->length;
    int64_t *ids = op_keep(op, length, sizeof *ids);
    for (size_t i = 0; i < n_owned; i++)
        ids[i] = id_of(test_rank, i, n_owned, scattered);
    for (const edge *e = op->halo->edges; e < op->halo->edges + op->halo->n_edges; e++)
        if (e->holder == test_rank)
            ids[e->ghost] = id_of(e->owner, e->owned, n_owned, scattered);
    pexch_context *context = op->program->context;
    if (scattered)
        return pexch_plan_create_ids(context, "ids", ids, n_owned, ids + n_owned, length - n_owned,
                                     &op->plan);
    return pexch_plan_create_ghosts(context, "ghosts", n_owned, ids + n_owned, length - n_owned,
                                    &op->plan);
}

static pexch_index_list *make_lists(operation *op, bool of_sends)
{
    pexch_index_list *lists = op_keep(op, (size_t)test_size, sizeof *lists);
    int64_t *indices = op_keep(op, op->halo->n_edges, sizeof *indices);
    bool *flips = op_keep(op, op->halo->n_edges, sizeof *flips);
    for (int rank = 0; rank < test_size; rank++) {
        lists[rank] = (pexch_index_list){rank, indices, of_sends ? NULL : flips, 0};
        const int owner = of_sends ? test_rank : rank, holder = of_sends ? rank : test_rank;
        for (const edge *e = op->halo->edges; e < op->halo->edges + op->halo->n_edges; e++)
            if (e->owner == owner && e->holder == holder) {
                *indices++ = (int64_t)(of_sends ? e->owned : e->ghost);
                *flips++ = e->flips;
                lists[rank].count++;
            }
    }
    return lists;
}

/* ---- A grid of two axes, in strips that may be thinner than their halo ---- */

static size_t padded(const pexch_grid *grid, int axis, int64_t extent)
{
    return (size_t)(grid->ghost_low[axis] + extent + grid->ghost_high[axis]);
}

/* The coordinate that a ghost stands for, or -1 beyond an edge. */
static int64_t wrap(const pexch_grid *grid, int axis, int64_t position)
{
    const int64_t extent = grid->extent[axis];
    if (grid->periodic[axis])
        return (position % extent + extent) % extent;
    return position >= 0 && position < extent ? position : -1;
}

/* How many layers outside the cells from 0 to extent - 1 an offset lies. */
static int layer_of(int64_t offset, int64_t extent)
{
    return (int)(offset < 0 ? -offset : offset < extent ? 0 : offset - extent + 1);
}

/* The layer of the cell in this column and row of a strip; -1 if nothing fills it. */
static int layer_in_strip(const pexch_grid *grid, int holder, int64_t column, int64_t row)
{
    const int64_t extent[] = {grid->extent[0], grid->extent[1] / test_size};
    const int64_t offset[] = {column, row}, start[] = {0, holder * extent[1]};
    int outermost = 0;
    for (int axis = 0; axis < 2; axis++) {
        const int layer = layer_of(offset[axis], extent[axis]);
        if (layer > (offset[axis] < 0 ? grid->ghost_low : grid->ghost_high)[axis] ||
            wrap(grid, axis, start[axis] + offset[axis]) < 0)
            return -1;
        outermost = layer > outermost ? layer : outermost;
    }
    return outermost;
}

static halo *model_grid(const pexch_grid *grid, int64_t rows)
{
    const size_t width = padded(grid, 0, grid->extent[0]), length = width * padded(grid, 1, rows);
    halo *strips = shim_alloc(1, sizeof *strips + length * (size_t)test_size * sizeof(edge));
    strips->length = length;
    strips->grid = *grid;
    for (int holder = 0; holder < test_size; holder++)
        for (size_t cell = 0; cell < length; cell++) {
            const int64_t column = (int64_t)(cell % width) - grid->ghost_low[0];
            const int64_t row = (int64_t)(cell / width) - grid->ghost_low[1];
            const int layer = layer_in_strip(grid, holder, column, row);
            if (layer <= 0)
                continue;
            const int64_t x = wrap(grid, 0, column), y = wrap(grid, 1, row + holder * rows);
            const size_t owned =
                (size_t)(y % rows + grid->ghost_low[1]) * width + (size_t)(x + grid->ghost_low[0]);
            strips->edges[strips->n_edges++] =
                (edge){holder, (int)(y / rows), cell, owned, false, layer};
        }
    return strips;
}

static pexch_status create_grid(operation *op)
{
    uint64_t dice = op->site_seed;
    const int64_t rows = 1 + (int64_t)test_below(&dice, 3);
    const int64_t columns = 1 + (int64_t)random_size(&dice, op->program->largest) / 64;
    pexch_grid grid = {.dims = 2, .extent = {columns, rows * test_size}};
    for (int axis = 0; axis < grid.dims; axis++) {
        grid.ghost_low[axis] = (int)test_below(&dice, 3);
        grid.ghost_high[axis] = (int)test_below(&dice, 3);
        grid.periodic[axis] = test_below(&dice, 2) == 0;
    }
    const pexch_block block = {.start = {0, rows * test_rank}, .extent = {columns, rows}};
    op->halo = model_grid(&grid, rows);
    return pexch_plan_create_grid(op->program->context, "grid", &grid, &block, 1, &op->plan);
}

pexch_status halo_create(operation *op)
{
    const uint64_t sort = op->site_seed % N_SORTS;
    if (sort == BY_GRID)
        return create_grid(op);
    const size_t n_owned = 1 + test_seed(op->site_seed, 0, 0) % 100;
    op->halo = draw_mesh(op, n_owned, sort == BY_LISTS);
    if (sort != BY_LISTS)
        return create_from_ids(op, n_owned, sort == BY_OWN_IDS);
    return pexch_plan_create_lists(op->program->context, "lists", make_lists(op, true),
                                   (size_t)test_size, make_lists(op, false), (size_t)test_size,
                                   &op->plan);
}

/* ---- Runs ---- */

static size_t position_of(const pexch_field *field, size_t index, size_t component)
{
    return field->flags & PEXCH_FIELD_PLANAR ? component * field->stride + index
                                             : index * field->stride + component;
}

static int64_t first_value(const pexch_field *field, uint64_t seed, int rank, size_t index,
                           size_t component)
{
    return model_value(seed, rank, index * field->components + component);
}

static bool reaches(const pexch_field *field, int layer)
{
    const int depth = (int)(field->flags / PEXCH_FIELD_DEPTH(1));
    return depth == 0 || layer <= depth;
}

static bool is_staggered(const pexch_field *field, int axis)
{
    return field->flags & PEXCH_FIELD_STAGGERED(axis);
}

/* The entries of a strip's array along an axis. */
static size_t entries_along(const pexch_grid *grid, const pexch_field *field, int axis)
{
    return padded(grid, axis, grid->extent[axis] / (axis ? test_size : 1)) +
           is_staggered(field, axis);
}

/* The innermost layer of the cells that a face bounds; -1 if nothing fills any. */
static int layer_of_face(const pexch_grid *grid, const pexch_field *field, int64_t column,
                         int64_t row)
{
    int innermost = -1;
    for (int left = 0; left <= is_staggered(field, 0); left++)
        for (int down = 0; down <= is_staggered(field, 1); down++) {
            const int layer = layer_in_strip(grid, test_rank, column - left, row - down);
            if (layer >= 0 && (innermost < 0 || layer < innermost))
                innermost = layer;
        }
    return innermost;
}

/* Gives the own faces values by their place in the grid, on which the strips that share one agree,
 * and sets what the update makes of all. */
static void model_faces(const pexch_grid *grid, const pexch_field *field, uint64_t seed,
                        int64_t *values)
{
    const size_t width = entries_along(grid, field, 0);
    for (size_t index = 0; index < field->length; index++) {
        const int64_t column = (int64_t)(index % width) - grid->ghost_low[0];
        const int64_t row = (int64_t)(index / width) - grid->ghost_low[1];
        const int layer = layer_of_face(grid, field, column, row);
        if (layer < 0 || !reaches(field, layer))
            continue;
        /* The face on a high wall wraps to -1, which no other does. */
        const int64_t x = wrap(grid, 0, column) + 1;
        const int64_t y = wrap(grid, 1, row + test_rank * (grid->extent[1] / test_size)) + 1;
        for (size_t c = 0; c < field->components; c++) {
            const size_t at = position_of(field, index, c);
            values[at] = model_value(seed, (int)y, (size_t)x * field->components + c);
            if (layer == 0)
                store_value(field->data, at, field->type, values[at]);
        }
    }
}

/* Applies the edges to this rank's values: an update if how is NULL. */
static void model_run(const operation *op, const pexch_field *field, uint64_t seed,
                      const pexch_op *how, int64_t *values)
{
    for (const edge *e = op->halo->edges; e < op->halo->edges + op->halo->n_edges; e++) {
        if ((how ? e->owner : e->holder) != test_rank || !reaches(field, e->layer))
            continue;
        const int sign = e->flips && (field->flags & PEXCH_FIELD_ORIENTED) ? -1 : 1;
        for (size_t c = 0; c < field->components; c++) {
            const size_t ghost = position_of(field, e->ghost, c);
            const size_t owned = position_of(field, e->owned, c);
            if (how)
                values[owned] = model_combine(
                    *how, values[owned], sign * first_value(field, seed, e->holder, e->ghost, c));
            else
                values[ghost] = sign * first_value(field, seed, e->owner, e->owned, c);
        }
    }
}

static unsigned draw_flags(operation *op, bool accumulates)
{
    unsigned flags = test_below(&op->dice, 2) == 0 ? PEXCH_FIELD_ORIENTED : 0;
    flags |= test_below(&op->dice, 4) == 0 ? PEXCH_FIELD_PLANAR : 0;
    if (op->halo->grid.dims == 0)
        return flags;
    for (int axis = 0; !accumulates && axis < op->halo->grid.dims; axis++)
        flags |= test_below(&op->dice, 3) == 0 ? PEXCH_FIELD_STAGGERED(axis) : 0;
    return flags | PEXCH_FIELD_DEPTH(test_below(&op->dice, 3) == 0);
}

static pexch_field draw_field(operation *op, const pexch_op *how)
{
    const pexch_grid *grid = &op->halo->grid;
    pexch_field field = {.type = random_type(&op->dice), .length = op->halo->length};
    field.flags = draw_flags(op, how != NULL);
    const bool planar = field.flags & PEXCH_FIELD_PLANAR;
    const bool staggered = is_staggered(&field, 0) || is_staggered(&field, 1);
    if (staggered)
        field.length = entries_along(grid, &field, 0) * entries_along(grid, &field, 1);
    field.components = 1 + test_below(&op->dice, 3);
    field.stride = (planar ? field.length : field.components) + test_below(&op->dice, 2);
    const uint64_t seed = test_random(&op->dice);
    const size_t count = (planar ? field.components : field.length) * field.stride;
    void *expected;
    field.data = op_output(op, count * type_size(field.type), &expected);
    int64_t *values = op_keep(op, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = model_value(~seed, test_rank, i);
    for (size_t index = 0; index < field.length; index++)
        for (size_t c = 0; c < field.components; c++)
            values[position_of(&field, index, c)] = first_value(&field, seed, test_rank, index, c);
    for (size_t i = 0; i < count; i++)
        store_value(field.data, i, field.type, values[i]);
    if (staggered)
        model_faces(grid, &field, seed, values);
    else
        model_run(op, &field, seed, how, values);
    for (size_t i = 0; i < count; i++)
        store_value(expected, i, field.type, values[i]);
    return field;
}

static pexch_status run_plan(operation *op, const pexch_op *how)
{
    pexch_field fields[3];
    const size_t n_fields = 1 + test_below(&op->dice, TEST_COUNT(fields));
    for (size_t i = 0; i < n_fields; i++)
        fields[i] = draw_field(op, how);
    if (how)
        return pexch_plan_accumulate(op->plan, fields, n_fields, *how, op->request);
    return pexch_plan_update(op->plan, fields, n_fields, op->request);
}

static pexch_status update(operation *op)
{
    return run_plan(op, NULL);
}

static pexch_status accumulate(operation *op)
{
    const pexch_op how = (pexch_op)test_below(&op->dice, 3);
    return run_plan(op, &how);
}

/* The root's field has other components than the rest, so receives that were posted for it must be
 * cancelled. Then the plan runs as usual. */
static pexch_status update_after_a_mismatch(operation *op)
{
    const size_t usual = 1 + test_below(&op->dice, 12);
    const size_t odd = 1 + (usual + test_below(&op->dice, 11)) % 12;
    if (op->program->tolerated)
        return update(op);
    bool must_fail = false, may_fail = false;
    for (const edge *e = op->halo->edges; e < op->halo->edges + op->halo->n_edges; e++) {
        const bool differs = (e->holder == op->root) != (e->owner == op->root);
        must_fail |= differs && e->holder == test_rank;
        may_fail |= differs && e->owner == test_rank; /* under PEXCH_CHECK */
    }
    pexch_field field = {.type = PEXCH_DOUBLE, .components = test_rank == op->root ? odd : usual};
    field.data = op_keep(op, op->halo->length * field.components, sizeof(double));
    const pexch_status status = pexch_plan_update(op->plan, &field, 1, NULL);
    ASSERT(status == PEXCH_OK ? !must_fail
                              : status == PEXCH_ERR_MISMATCH && (must_fail || may_fail),
           "status %d in operation %d: %s", status, op->number, pexch_last_error());
    return update(op);
}

const kind plan_kinds[] = {
    {"plan_update", PLAN, false, update},
    {"plan_accumulate", PLAN, false, accumulate},
    {"plan_update after a mismatch", PLAN, false, update_after_a_mismatch},
    {0},
};
