/* A cube's halo as 26 messages of plain MPI: packed by hand, or described by subarray types. */
#include "tools/bench/cube.h"

#include <stdlib.h>
#include <string.h>

enum { AXES = 3, DIRECTIONS = 26 };

/* The cells that travel in one direction, whose index is their tag. */
typedef struct direction {
    int destination, source;
    int extent[AXES], owned_start[AXES], ghost_start[AXES];
    int count;
    double *outgoing, *incoming;
    MPI_Datatype owned_type, ghost_type;
} direction;

typedef struct directions {
    const px_cube *cube;
    direction all[DIRECTIONS];
    MPI_Request requests[2 * DIRECTIONS];
    MPI_Status statuses[2 * DIRECTIONS];
} directions;

static direction describe(const px_cube *cube, int index)
{
    int side = (int)cube->side;
    int width = (int)cube->width;
    /* The digits in base 3 are the steps, and the middle number would be no step at all. */
    int digits = index < DIRECTIONS / 2 ? index : index + 1;
    int step = 0;
    direction way = {.count = 1};
    for (int axis = 0; axis < AXES; axis++, digits /= 3) {
        step = digits % 3 - 1;
        way.extent[axis] = step == 0 ? side : width;
        way.owned_start[axis] = step > 0 ? side : width;
        way.ghost_start[axis] = way.owned_start[axis] - step * side;
        way.count *= way.extent[axis];
    }
    way.destination = px_cube_neighbor(cube, step);
    way.source = px_cube_neighbor(cube, -step);
    return way;
}

static directions *describe_all(const px_cube *cube)
{
    directions *self = px_bench_allocate(1, sizeof *self);
    self->cube = cube;
    for (int i = 0; i < DIRECTIONS; i++)
        self->all[i] = describe(cube, i);
    return self;
}

/* Where a box lies in an array. */
typedef struct view {
    double *first;
    size_t row_step, plane_step;
} view;

static view in_cube(const px_cube *cube, const int *start)
{
    double *row = px_cube_plane(cube, (size_t)start[2]) + (size_t)start[1] * cube->pitch;
    return (view){row + start[0], cube->pitch, cube->pitch * cube->pitch};
}

static view in_buffer(double *buffer, const int *extent)
{
    return (view){buffer, (size_t)extent[0], (size_t)extent[0] * (size_t)extent[1]};
}

static void copy_box(view to, view from, const int *extent)
{
    size_t row_bytes = (size_t)extent[0] * sizeof(double);
    size_t n_rows = (size_t)extent[1];
    for (int z = 0; z < extent[2]; z++, to.first += to.plane_step, from.first += from.plane_step)
        for (size_t y = 0; y < n_rows; y++)
            memcpy(to.first + y * to.row_step, from.first + y * from.row_step, row_bytes);
}

static void update_packed(void *state)
{
    directions *self = state;
    const px_cube *cube = self->cube;
    for (int i = 0; i < DIRECTIONS; i++) {
        const direction *way = &self->all[i];
        MPI_Irecv(way->incoming, way->count, MPI_DOUBLE, way->source, i, cube->comm,
                  &self->requests[i]);
    }
    for (int i = 0; i < DIRECTIONS; i++) {
        const direction *way = &self->all[i];
        copy_box(in_buffer(way->outgoing, way->extent), in_cube(cube, way->owned_start),
                 way->extent);
        MPI_Isend(way->outgoing, way->count, MPI_DOUBLE, way->destination, i, cube->comm,
                  &self->requests[DIRECTIONS + i]);
    }
    MPI_Waitall(2 * DIRECTIONS, self->requests, self->statuses);
    for (int i = 0; i < DIRECTIONS; i++) {
        const direction *way = &self->all[i];
        copy_box(in_cube(cube, way->ghost_start), in_buffer(way->incoming, way->extent),
                 way->extent);
    }
}

static void destroy_packed(void *state)
{
    directions *self = state;
    for (int i = 0; i < DIRECTIONS; i++) {
        free(self->all[i].outgoing);
        free(self->all[i].incoming);
    }
    free(self);
}

px_updater px_cube_packing(const px_cube *cube)
{
    directions *self = describe_all(cube);
    for (direction *way = self->all; way < self->all + DIRECTIONS; way++) {
        way->outgoing = px_bench_allocate((size_t)way->count, sizeof(double));
        way->incoming = px_bench_allocate((size_t)way->count, sizeof(double));
    }
    return (px_updater){"packing 26 messages", update_packed, destroy_packed, self};
}

static void update_typed(void *state)
{
    directions *self = state;
    const px_cube *cube = self->cube;
    for (int i = 0; i < DIRECTIONS; i++)
        MPI_Irecv(cube->cells, 1, self->all[i].ghost_type, self->all[i].source, i, cube->comm,
                  &self->requests[i]);
    for (int i = 0; i < DIRECTIONS; i++)
        MPI_Isend(cube->cells, 1, self->all[i].owned_type, self->all[i].destination, i, cube->comm,
                  &self->requests[DIRECTIONS + i]);
    MPI_Waitall(2 * DIRECTIONS, self->requests, self->statuses);
}

static void destroy_typed(void *state)
{
    directions *self = state;
    for (int i = 0; i < DIRECTIONS; i++) {
        MPI_Type_free(&self->all[i].owned_type);
        MPI_Type_free(&self->all[i].ghost_type);
    }
    free(self);
}

static MPI_Datatype subarray(const px_cube *cube, const int *start, const int *extent)
{
    int pitch = (int)cube->pitch;
    const int whole[AXES] = {pitch, pitch, pitch};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_subarray(AXES, whole, extent, start, MPI_ORDER_FORTRAN, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

px_updater px_cube_subarrays(const px_cube *cube)
{
    directions *self = describe_all(cube);
    for (direction *way = self->all; way < self->all + DIRECTIONS; way++) {
        way->owned_type = subarray(cube, way->owned_start, way->extent);
        way->ghost_type = subarray(cube, way->ghost_start, way->extent);
    }
    return (px_updater){"MPI subarray types", update_typed, destroy_typed, self};
}
