/* Splits the grid among the ranks, and builds the one plan that serves every field. */
#include "cavity.h"

/* No axis is periodic, so pexch leaves the ghosts beyond the walls to the solver. */
static pexch_grid square_grid(int cells)
{
    return (pexch_grid){
        .dims = 2, .extent = {cells, cells}, .ghost_low = {1, 1}, .ghost_high = {1, 1}};
}

mesh mesh_part(int cells, int n_ranks, int rank)
{
    pexch_grid grid = square_grid(cells);
    pexch_block block;
    check(pexch_grid_split(&grid, n_ranks, rank, &block));
    box own = {.i0 = (int)block.start[0],
               .i1 = (int)(block.start[0] + block.extent[0]),
               .j0 = (int)block.start[1],
               .j1 = (int)(block.start[1] + block.extent[1])};
    return (mesh){.cells = cells, .own = own, .row = (size_t)block.extent[0] + 2};
}

mesh mesh_create(const job *job, int cells)
{
    mesh mesh = mesh_part(cells, job->n_ranks, job->rank);
    pexch_grid grid = square_grid(cells);
    pexch_block block = {.start = {mesh.own.i0, mesh.own.j0},
                         .extent = {mesh.own.i1 - mesh.own.i0, mesh.own.j1 - mesh.own.j0}};
    check(pexch_plan_create_grid(job->context, "halo", &grid, &block, 1, &mesh.halo));
    return mesh;
}

void mesh_destroy(mesh *mesh)
{
    pexch_plan_destroy(mesh->halo);
}

static size_t field_length(const mesh *mesh)
{
    return at(mesh, mesh->own.i1, mesh->own.j1) + 1;
}

double *mesh_new_field(const mesh *mesh)
{
    return allocate(field_length(mesh), sizeof(double));
}

pexch_field mesh_field(const mesh *mesh, double *values)
{
    return (pexch_field){
        .data = values, .type = PEXCH_DOUBLE, .components = 1, .length = field_length(mesh)};
}
