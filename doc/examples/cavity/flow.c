/* The Navier-Stokes equations by a projection method: an explicit step of momentum with central
 * differences, then a correction of the pressure that takes the divergence out again. */
#include "cavity.h"

#include <math.h>
#include <stdlib.h>

/* The root mean square of the divergence that a step may leave. The next step sees what is left,
 * so it does not add up. */
#define DIVERGENCE_TOLERANCE 1e-4

flow flow_create(mesh mesh)
{
    return (flow){.mesh = mesh,
                  .u = mesh_new_field(&mesh),
                  .v = mesh_new_field(&mesh),
                  .p = mesh_new_field(&mesh),
                  .next_u = mesh_new_field(&mesh),
                  .next_v = mesh_new_field(&mesh),
                  .poisson = poisson_create(&mesh)};
}

void flow_destroy(flow *flow)
{
    free(flow->u);
    free(flow->v);
    free(flow->p);
    free(flow->next_u);
    free(flow->next_v);
    poisson_destroy(&flow->poisson);
    mesh_destroy(&flow->mesh);
}

double flow_stable_step(int cells)
{
    double diffusion_limit = REYNOLDS / (4.0 * cells * cells);
    double convection_limit = fmin(2 / REYNOLDS, 1.0 / cells);
    return 0.8 * fmin(diffusion_limit, convection_limit);
}

/* No slip: a ghost and the cell inside average to the wall's speed. Faces on a wall stay 0. */
static void apply_walls(flow *flow)
{
    const mesh *m = &flow->mesh;
    int n = m->cells;
    for (int i = m->own.i0 - 1; i <= m->own.i1; i++) {
        if (m->own.j0 == 0)
            flow->u[at(m, i, -1)] = -flow->u[at(m, i, 0)];
        if (m->own.j1 == n && i > 0 && i < n)
            flow->u[at(m, i, n)] = 2 - flow->u[at(m, i, n - 1)];
    }
    for (int j = m->own.j0 - 1; j <= m->own.j1; j++) {
        if (m->own.i0 == 0)
            flow->v[at(m, -1, j)] = -flow->v[at(m, 0, j)];
        if (m->own.i1 == n)
            flow->v[at(m, n, j)] = -flow->v[at(m, n - 1, j)];
    }
}

/* The rate of change of one component of velocity, a, at face c. The other component is b. The
 * offsets lead to the next cell along a's own direction, and across it. */
static double acceleration(const flow *flow, const double *a, const double *b, size_t c,
                           size_t along, size_t across)
{
    double n = flow->mesh.cells;
    double ahead = (a[c] + a[c + along]) / 2;
    double behind = (a[c] + a[c - along]) / 2;
    double far_flux = (a[c] + a[c + across]) * (b[c + across] + b[c + across - along]) / 4;
    double near_flux = (a[c] + a[c - across]) * (b[c] + b[c - along]) / 4;
    double convection = (ahead * ahead - behind * behind + far_flux - near_flux) * n;
    double laplacian =
        (a[c + along] + a[c - along] + a[c + across] + a[c - across] - 4 * a[c]) * n * n;
    return laplacian / REYNOLDS - convection - (flow->p[c] - flow->p[c - along]) * n;
}

static void predict(flow *flow, double dt)
{
    const mesh *m = &flow->mesh;
    size_t row = m->row;
    for (int j = m->own.j0; j < m->own.j1; j++)
        for (int i = m->own.i0; i < m->own.i1; i++) {
            size_t c = at(m, i, j);
            if (i > 0)
                flow->next_u[c] = flow->u[c] + dt * acceleration(flow, flow->u, flow->v, c, 1, row);
            if (j > 0)
                flow->next_v[c] = flow->v[c] + dt * acceleration(flow, flow->v, flow->u, c, row, 1);
        }
    pexch_field fields[] = {mesh_field(m, flow->next_u), mesh_field(m, flow->next_v)};
    check(pexch_plan_update(m->halo, fields, 2, NULL));
}

/* Finds the potential whose differences cancel each cell's net inflow. */
static void find_correction(flow *flow, const job *job)
{
    const mesh *m = &flow->mesh;
    for (int j = m->own.j0; j < m->own.j1; j++)
        for (int i = m->own.i0; i < m->own.i1; i++) {
            size_t c = at(m, i, j);
            flow->poisson.residual[c] =
                flow->next_u[c] - flow->next_u[c + 1] + flow->next_v[c] - flow->next_v[c + m->row];
        }
    poisson_solve(&flow->poisson, job, m, DIVERGENCE_TOLERANCE);
}

static void correct(flow *flow, double dt)
{
    const mesh *m = &flow->mesh;
    const double *potential = flow->poisson.solution;
    for (int j = m->own.j0; j < m->own.j1; j++)
        for (int i = m->own.i0; i < m->own.i1; i++) {
            size_t c = at(m, i, j);
            if (i > 0)
                flow->u[c] = flow->next_u[c] - (potential[c] - potential[c - 1]);
            if (j > 0)
                flow->v[c] = flow->next_v[c] - (potential[c] - potential[c - m->row]);
            flow->p[c] += potential[c] / (dt * m->cells);
        }
    /* Three fields, and still one message for each neighbour. */
    pexch_field fields[] = {mesh_field(m, flow->u), mesh_field(m, flow->v), mesh_field(m, flow->p)};
    check(pexch_plan_update(m->halo, fields, 3, NULL));
    apply_walls(flow);
}

void flow_advance(flow *flow, const job *job, double dt)
{
    predict(flow, dt);
    find_correction(flow, job);
    correct(flow, dt);
}

/* x and y count cells from the place where the field has its value (0, 0). */
static double interpolate(const mesh *m, const double *field, double x, double y)
{
    int i = (int)floor(x);
    int j = (int)floor(y);
    double below = field[at(m, i, j)] * (i + 1 - x) + field[at(m, i + 1, j)] * (x - i);
    double above = field[at(m, i, j + 1)] * (i + 1 - x) + field[at(m, i + 1, j + 1)] * (x - i);
    return below * (j + 1 - y) + above * (y - j);
}

vector flow_velocity(const flow *flow, vector point)
{
    const mesh *m = &flow->mesh;
    double x = point.x * m->cells;
    double y = point.y * m->cells;
    return (vector){interpolate(m, flow->u, x, y - 0.5), interpolate(m, flow->v, x - 0.5, y)};
}

typedef struct sample {
    int i, j;
    double u, v;
} sample;

static sample *list_samples(const flow *flow)
{
    const mesh *m = &flow->mesh;
    sample *samples = allocate(box_size(m->own), sizeof(sample));
    size_t count = 0;
    for (int j = m->own.j0; j < m->own.j1; j++)
        for (int i = m->own.i0; i < m->own.i1; i++)
            samples[count++] = (sample){i, j, flow->u[at(m, i, j)], flow->v[at(m, i, j)]};
    return samples;
}

static flow assemble(int cells, const pexch_channel *output)
{
    flow whole = flow_create(mesh_part(cells, 1, 0));
    const pexch_message *parts = NULL;
    size_t n_parts = pexch_received(output, &parts);
    for (size_t part = 0; part < n_parts; part++) {
        const sample *samples = parts[part].data;
        for (size_t k = 0; k < parts[part].count; k++) {
            size_t c = at(&whole.mesh, samples[k].i, samples[k].j);
            whole.u[c] = samples[k].u;
            whole.v[c] = samples[k].v;
        }
    }
    apply_walls(&whole);
    return whole;
}

flow flow_gather(const flow *part, const job *job)
{
    sample *samples = list_samples(part);
    pexch_channel *output = NULL;
    check(pexch_channel_create(job->context, "flow output", &output));
    check(pexch_gather(output, 0, samples, box_size(part->mesh.own), sizeof(sample), NULL));
    flow whole = job->rank == 0 ? assemble(part->mesh.cells, output) : (flow){0};
    pexch_channel_destroy(output);
    free(samples);
    return whole;
}
