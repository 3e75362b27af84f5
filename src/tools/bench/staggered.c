#include "tools/bench/staggered.h"

#include "tools/bench/cube.h"
#include "tools/bench/stamp.h"

#include <stdlib.h>

/* Field f is staggered along axis f, if there is such an axis. */
enum { N_FIELDS = PX_STAGGERED_FIELDS, N_AXES = 3 };

static size_t area(const px_staggered_field *field)
{
    return field->size[0] * field->size[1];
}

static size_t volume(const px_staggered_field *field)
{
    return area(field) * field->size[2];
}

px_staggered px_staggered_create(const px_bench *bench, size_t side)
{
    px_staggered flow = {
        .comm = bench->comm, .rank = bench->rank, .n_ranks = bench->n_ranks, .side = side};
    for (int f = 0; f < N_FIELDS; f++) {
        px_staggered_field *field = &flow.fields[f];
        for (int axis = 0; axis < N_AXES; axis++)
            field->size[axis] = side + 2 + (axis == f);
        field->values = px_bench_allocate(volume(field), sizeof *field->values);
        flow.n_end_values += area(field);
    }
    return flow;
}

void px_staggered_free(px_staggered *flow)
{
    for (int f = 0; f < N_FIELDS; f++)
        free(flow->fields[f].values);
}

/* Along each axis the first and last entries are ghosts, and each stands for the entry that lies
 * side away. These are the planes of z that leave, and those that are filled. */
typedef enum end { LOW, HIGH } end;

static double *plane(const px_staggered_field *field, size_t z)
{
    return field->values + z * area(field);
}

static double *sent_plane(const px_staggered *flow, const px_staggered_field *field, end which)
{
    return plane(field, which == LOW ? field->size[2] - 1 - flow->side : flow->side);
}

static double *ghost_plane(const px_staggered_field *field, end which)
{
    return plane(field, which == LOW ? 0 : field->size[2] - 1);
}

/* ---- The solver's work ---- */

static bool is_ghost(const px_staggered_field *field, size_t index)
{
    for (int axis = 0; axis < N_AXES; index /= field->size[axis++])
        if (index % field->size[axis] == 0 || index % field->size[axis] == field->size[axis] - 1)
            return true;
    return false;
}

/* A number for the field and its place in the periodic grid. */
static double number_of(const px_staggered *flow, int f, size_t index)
{
    const px_staggered_field *field = &flow->fields[f];
    size_t side = flow->side;
    size_t x = index % field->size[0] % side;
    size_t y = index / field->size[0] % field->size[1] % side;
    size_t z = (index / area(field) + (size_t)flow->rank * side) % ((size_t)flow->n_ranks * side);
    return (double)(((z * side + y) * side + x) * N_FIELDS + (size_t)f);
}

static void number(void *array)
{
    px_staggered *flow = array;
    for (int f = 0; f < N_FIELDS; f++) {
        const px_staggered_field *field = &flow->fields[f];
        for (size_t i = 0; i < volume(field); i++)
            field->values[i] = is_ghost(field, i) ? -1 : number_of(flow, f, i);
    }
}

static bool is_numbered(const void *array)
{
    const px_staggered *flow = array;
    for (int f = 0; f < N_FIELDS; f++)
        for (size_t i = 0; i < volume(&flow->fields[f]); i++)
            if (flow->fields[f].values[i] != number_of(flow, f, i))
                return false;
    return true;
}

static void stamp_ends(void *array, double stamp)
{
    const px_staggered *flow = array;
    for (const px_staggered_field *field = flow->fields; field < flow->fields + N_FIELDS; field++) {
        px_stamp(sent_plane(flow, field, LOW), area(field), stamp);
        px_stamp(sent_plane(flow, field, HIGH), area(field), stamp);
    }
}

static bool has_stamped_ghosts(const void *array, double stamp)
{
    const px_staggered *flow = array;
    for (const px_staggered_field *field = flow->fields; field < flow->fields + N_FIELDS; field++)
        if (!px_is_stamped(ghost_plane(field, LOW), area(field), stamp) ||
            !px_is_stamped(ghost_plane(field, HIGH), area(field), stamp))
            return false;
    return true;
}

px_halo_case px_staggered_case(px_staggered *flow)
{
    px_halo_case work = {.array = flow,
                         .number = number,
                         .is_numbered = is_numbered,
                         .stamp = stamp_ends,
                         .is_stamped = has_stamped_ghosts};
    snprintf(work.title.text, sizeof work.title.text, "staggered block of side %zu", flow->side);
    return work;
}

/* ---- The expert ---- */

typedef struct expert {
    const px_staggered *flow;
    int below, above;
    double *outgoing, *incoming; /* what goes down, then what goes up */
} expert;

/* The two fast axes wrap around inside the rank. */
static void wrap_plane(double *values, const px_staggered_field *field, size_t side)
{
    size_t pitch = field->size[0];
    double *last_row = values + (field->size[1] - 1) * pitch;
    for (double *row = values + pitch; row < last_row; row += pitch) {
        row[0] = row[side];
        row[pitch - 1] = row[pitch - 1 - side];
    }
    memcpy(values, values + side * pitch, pitch * sizeof *values);
    memcpy(last_row, last_row - side * pitch, pitch * sizeof *values);
}

/* The planes wrap first, and then travel whole, with their edges and corners. */
static void pack_end(const px_staggered *flow, end which, double *buffer)
{
    for (const px_staggered_field *field = flow->fields; field < flow->fields + N_FIELDS; field++) {
        double *values = sent_plane(flow, field, which);
        wrap_plane(values, field, flow->side);
        memcpy(buffer, values, area(field) * sizeof *buffer);
        buffer += area(field);
    }
}

static void wrap_other_planes(const px_staggered *flow)
{
    for (const px_staggered_field *field = flow->fields; field < flow->fields + N_FIELDS; field++) {
        const double *low = sent_plane(flow, field, LOW);
        const double *high = sent_plane(flow, field, HIGH);
        const double *last = ghost_plane(field, HIGH);
        for (double *values = plane(field, 1); values < last; values += area(field))
            if (values != low && values != high)
                wrap_plane(values, field, flow->side);
    }
}

static void unpack_end(const px_staggered *flow, end which, const double *buffer)
{
    for (const px_staggered_field *field = flow->fields; field < flow->fields + N_FIELDS; field++) {
        memcpy(ghost_plane(field, which), buffer, area(field) * sizeof *buffer);
        buffer += area(field);
    }
}

static void run_expert(void *state)
{
    const expert *self = state;
    const px_staggered *flow = self->flow;
    size_t half = flow->n_end_values;
    bool is_split = self->below != self->above; /* otherwise both ends share a message */
    int count = (int)(is_split ? half : 2 * half);
    MPI_Comm comm = flow->comm;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(self->incoming, count, MPI_DOUBLE, self->above, 0, comm, &requests[0]);
    if (is_split)
        MPI_Irecv(self->incoming + half, count, MPI_DOUBLE, self->below, 0, comm, &requests[2]);
    pack_end(flow, LOW, self->outgoing);
    pack_end(flow, HIGH, self->outgoing + half);
    MPI_Isend(self->outgoing, count, MPI_DOUBLE, self->below, 0, comm, &requests[1]);
    if (is_split)
        MPI_Isend(self->outgoing + half, count, MPI_DOUBLE, self->above, 0, comm, &requests[3]);
    wrap_other_planes(flow);
    MPI_Waitall(is_split ? 4 : 2, requests, statuses);
    unpack_end(flow, HIGH, self->incoming);
    unpack_end(flow, LOW, self->incoming + half);
}

static void destroy_expert(void *state)
{
    expert *self = state;
    free(self->outgoing);
    free(self->incoming);
    free(self);
}

px_updater px_staggered_expert(const px_staggered *flow)
{
    expert *self = px_bench_allocate(1, sizeof *self);
    *self = (expert){.flow = flow,
                     .below = (flow->rank + flow->n_ranks - 1) % flow->n_ranks,
                     .above = (flow->rank + 1) % flow->n_ranks,
                     .outgoing = px_bench_allocate(2 * flow->n_end_values, sizeof(double)),
                     .incoming = px_bench_allocate(2 * flow->n_end_values, sizeof(double))};
    return (px_updater){"the expert's version", run_expert, destroy_expert, self};
}

/* ---- pexch ---- */

px_updater px_staggered_plan(const px_staggered *flow, const px_bench *bench,
                             pexch_context *context)
{
    pexch_field fields[N_FIELDS];
    for (int f = 0; f < N_FIELDS; f++)
        fields[f] = (pexch_field){.data = flow->fields[f].values,
                                  .type = PEXCH_DOUBLE,
                                  .flags = f < N_AXES ? PEXCH_FIELD_STAGGERED(f) : 0,
                                  .components = 1};
    return px_fields_updater(px_cube_plan(bench, context, flow->side, 1), fields, N_FIELDS);
}
