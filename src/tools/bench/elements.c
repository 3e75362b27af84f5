#include "tools/bench/elements.h"

#include "tools/bench/stamp.h"

#include <stdlib.h>

enum { ACROSS = PX_ELEMENTS_ACROSS, HIGH = PX_ELEMENTS_HIGH };

static size_t nodes_across(size_t side)
{
    return ACROSS * (side - 1) + 1;
}

static int64_t id_of(const px_elements *mesh, size_t entry)
{
    size_t side = mesh->side;
    size_t element = entry / (side * side * side);
    size_t layer = (size_t)mesh->rank * HIGH + element / ACROSS / ACROSS;
    size_t x = element % ACROSS * (side - 1) + entry % side;
    size_t y = element / ACROSS % ACROSS * (side - 1) + entry / side % side;
    size_t z = layer * (side - 1) + entry / side / side % side;
    return (int64_t)(z * mesh->plane + y * nodes_across(side) + x);
}

/* The elements that hold a position along one axis: two where they meet. */
static double holders(const px_elements *mesh, size_t position, size_t n_elements)
{
    size_t step = mesh->side - 1;
    return position % step == 0 && position > 0 && position < n_elements * step ? 2 : 1;
}

static double copies_of(const px_elements *mesh, size_t entry)
{
    size_t id = (size_t)mesh->ids[entry];
    size_t across = nodes_across(mesh->side);
    return holders(mesh, id % across, ACROSS) * holders(mesh, id / across % across, ACROSS) *
           holders(mesh, id / mesh->plane, (size_t)mesh->n_ranks * HIGH);
}

static void list_outer_entries(px_elements *mesh)
{
    size_t count = mesh->side * mesh->side * ACROSS * ACROSS * 2;
    mesh->outer = px_bench_allocate(count, sizeof *mesh->outer);
    mesh->outer_copies = px_bench_allocate(count, sizeof *mesh->outer_copies);
    for (size_t i = 0; i < mesh->n_values; i++) {
        size_t z = px_elements_node(mesh, i) / mesh->plane;
        if (z == 0 || z == mesh->height - 1) {
            mesh->outer[mesh->n_outer] = (int)i;
            mesh->outer_copies[mesh->n_outer++] = copies_of(mesh, i);
        }
    }
}

px_elements px_elements_create(const px_bench *bench, size_t side)
{
    px_elements mesh = {.comm = bench->comm,
                        .rank = bench->rank,
                        .n_ranks = bench->n_ranks,
                        .side = side,
                        .plane = nodes_across(side) * nodes_across(side),
                        .height = HIGH * (side - 1) + 1,
                        .n_values = side * side * side * ACROSS * ACROSS * HIGH};
    mesh.ids = px_bench_allocate(mesh.n_values, sizeof *mesh.ids);
    mesh.values = px_bench_allocate(mesh.n_values, sizeof *mesh.values);
    for (size_t i = 0; i < mesh.n_values; i++)
        mesh.ids[i] = id_of(&mesh, i);
    list_outer_entries(&mesh);
    return mesh;
}

void px_elements_free(px_elements *mesh)
{
    free(mesh->ids);
    free(mesh->values);
    free(mesh->outer);
    free(mesh->outer_copies);
}

/* Along each axis, the lower of two elements that meet takes a quarter and the upper the rest. So
 * the copies of a node all differ, and add up to exactly 1. */
static double weight_of(const px_elements *mesh, size_t entry)
{
    size_t id = (size_t)mesh->ids[entry];
    size_t across = nodes_across(mesh->side);
    const size_t positions[] = {id % across, id / across % across, id / mesh->plane};
    const size_t n_elements[] = {ACROSS, ACROSS, (size_t)mesh->n_ranks * HIGH};
    double weight = 1;
    for (int axis = 0; axis < 3; axis++, entry /= mesh->side)
        if (holders(mesh, positions[axis], n_elements[axis]) == 2)
            weight *= entry % mesh->side == 0 ? 0.75 : 0.25;
    return weight;
}

static void number(void *array)
{
    px_elements *mesh = array;
    for (size_t i = 0; i < mesh->n_values; i++)
        mesh->values[i] = weight_of(mesh, i) * (double)(mesh->ids[i] + 1);
}

static bool is_numbered(const void *array)
{
    const px_elements *mesh = array;
    for (size_t i = 0; i < mesh->n_values; i++)
        if (mesh->values[i] != (double)(mesh->ids[i] + 1))
            return false;
    return true;
}

static void stamp_all(void *array, double stamp)
{
    px_elements *mesh = array;
    px_stamp(mesh->values, mesh->n_values, stamp);
}

static bool has_outer_sums(const void *array, double stamp)
{
    const px_elements *mesh = array;
#pragma GCC unroll 4
    for (size_t i = 0; i < mesh->n_outer; i++)
        if (mesh->values[mesh->outer[i]] != stamp * mesh->outer_copies[i])
            return false;
    return true;
}

px_halo_case px_elements_case(px_elements *mesh)
{
    px_halo_case work = {.array = mesh,
                         .number = number,
                         .is_numbered = is_numbered,
                         .stamp = stamp_all,
                         .is_stamped = has_outer_sums};
    snprintf(work.title.text, sizeof work.title.text, "elements of side %zu", mesh->side);
    return work;
}

typedef struct planned {
    pexch_plan *plan;
    pexch_field field;
} planned;

static void run_planned(void *state)
{
    planned *self = state;
    px_must(pexch_plan_combine(self->plan, &self->field, 1, PEXCH_SUM, NULL));
}

static void destroy_planned(void *state)
{
    planned *self = state;
    pexch_plan_destroy(self->plan);
    free(self);
}

px_updater px_elements_plan(const px_elements *mesh, pexch_context *context)
{
    planned *self = px_bench_allocate(1, sizeof *self);
    self->field = (pexch_field){.data = mesh->values, .type = PEXCH_DOUBLE, .components = 1};
    px_must(pexch_plan_create_shared(context, "elements", mesh->ids, mesh->n_values, &self->plan));
    return (px_updater){"pexch", run_planned, destroy_planned, self};
}
