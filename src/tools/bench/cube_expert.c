/* A cube's halo as an expert writes it for this very split. The two fast axes wrap around inside
 * the rank. The planes at both ends wrap first, and then travel whole, with their edges and
 * corners, while the planes between them wrap. */
#include "tools/bench/cube.h"

#include <stdlib.h>
#include <string.h>

typedef struct expert {
    const px_cube *cube;
    int below, above;
    double *outgoing, *incoming; /* both ends in one message, where below is above */
} expert;

/* Inlined with a constant width, a short row's copy is one or two moves. */
__attribute__((always_inline)) static inline void wrap_rows(double *row, size_t side, size_t width)
{
    for (size_t y = 0; y < side; y++, row += side + 2 * width) {
        memcpy(row, row + side, width * sizeof *row);
        memcpy(row + width + side, row + width, width * sizeof *row);
    }
}

static void wrap_planes(const px_cube *cube, size_t first, size_t end)
{
    size_t side = cube->side;
    size_t band = cube->width * cube->pitch;
    for (size_t z = first; z < end; z++) {
        double *plane = px_cube_plane(cube, z);
        double *owned = plane + band;
        if (cube->width == 1)
            wrap_rows(owned, side, 1);
        else if (cube->width == 2)
            wrap_rows(owned, side, 2);
        else if (cube->width == 4)
            wrap_rows(owned, side, 4);
        else
            wrap_rows(owned, side, cube->width);
        memcpy(plane, plane + side * cube->pitch, band * sizeof *plane);
        memcpy(owned + side * cube->pitch, owned, band * sizeof *plane);
    }
}

static void wrap_ends(const px_cube *cube)
{
    wrap_planes(cube, cube->width, 2 * cube->width);
    wrap_planes(cube, cube->side, cube->side + cube->width);
}

static void wrap_middle_and_wait(const px_cube *cube, MPI_Request *requests, int count)
{
    MPI_Status statuses[4];
    wrap_planes(cube, 2 * cube->width, cube->side);
    MPI_Waitall(count, requests, statuses);
}

static void update_one_neighbor(void *state)
{
    const expert *self = state;
    const px_cube *cube = self->cube;
    size_t slab = px_cube_slab(cube);
    size_t bytes = slab * sizeof(double);
    MPI_Request requests[2];
    MPI_Irecv(self->incoming, 2 * (int)slab, MPI_DOUBLE, self->below, 0, cube->comm, &requests[0]);
    wrap_ends(cube);
    memcpy(self->outgoing, px_cube_plane(cube, cube->width), bytes);
    memcpy(self->outgoing + slab, px_cube_plane(cube, cube->side), bytes);
    MPI_Isend(self->outgoing, 2 * (int)slab, MPI_DOUBLE, self->below, 0, cube->comm, &requests[1]);
    wrap_middle_and_wait(cube, requests, 2);
    memcpy(px_cube_plane(cube, cube->width + cube->side), self->incoming, bytes);
    memcpy(px_cube_plane(cube, 0), self->incoming + slab, bytes);
}

/* Each end is contiguous and has a message to itself, so nothing is packed. */
static void update_two_neighbors(void *state)
{
    const expert *self = state;
    const px_cube *cube = self->cube;
    int slab = (int)px_cube_slab(cube);
    MPI_Comm comm = cube->comm;
    MPI_Request requests[4];
    MPI_Irecv(px_cube_plane(cube, 0), slab, MPI_DOUBLE, self->below, 0, comm, &requests[0]);
    MPI_Irecv(px_cube_plane(cube, cube->width + cube->side), slab, MPI_DOUBLE, self->above, 0, comm,
              &requests[1]);
    wrap_ends(cube);
    MPI_Isend(px_cube_plane(cube, cube->width), slab, MPI_DOUBLE, self->below, 0, comm,
              &requests[2]);
    MPI_Isend(px_cube_plane(cube, cube->side), slab, MPI_DOUBLE, self->above, 0, comm,
              &requests[3]);
    wrap_middle_and_wait(cube, requests, 4);
}

static void destroy(void *state)
{
    expert *self = state;
    free(self->outgoing);
    free(self->incoming);
    free(self);
}

px_updater px_cube_expert(const px_cube *cube)
{
    expert *self = px_bench_allocate(1, sizeof *self);
    *self = (expert){cube, px_cube_neighbor(cube, -1), px_cube_neighbor(cube, 1),
                     px_bench_allocate(2 * px_cube_slab(cube), sizeof(double)),
                     px_bench_allocate(2 * px_cube_slab(cube), sizeof(double))};
    return (px_updater){"the expert's version",
                        self->below == self->above ? update_one_neighbor : update_two_neighbors,
                        destroy, self};
}
