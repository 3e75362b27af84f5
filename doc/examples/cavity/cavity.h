/* Incompressible flow in the unit square, driven by a lid that slides to the right at speed 1. */
#ifndef CAVITY_H
#define CAVITY_H

#include <pexch.h>
#include <stdio.h>

#define REYNOLDS 100.0

/* ---- job.c: the ranks, and how the program fails ---- */

typedef struct job {
    pexch_context *context;
    int rank, n_ranks;
} job;

/* Each of these ends every rank on failure. */
void fail(const char *reason);
void check(pexch_status status);
void *allocate(size_t count, size_t size); /* zeroed */

/* ---- options.c ---- */

typedef struct options {
    int cells, tracers;
    double time;
    const char *picture, *profile;
} options;

typedef enum verdict { RUN, HELPED, REFUSED } verdict;

verdict options_parse(int argc, char **argv, options *chosen);

/* ---- mesh.c: one rank's block of cells, inside a ring of ghosts ---- */

typedef struct box {
    int i0, i1, j0, j1; /* the cells i0 <= i < i1, j0 <= j < j1 of the whole grid */
} box;

typedef struct mesh {
    int cells; /* along each side of the cavity */
    box own;
    size_t row; /* in a field, from a cell to the one above it */
    pexch_plan *halo;
} mesh;

/* A rank's part of the grid, without a halo plan. */
mesh mesh_part(int cells, int n_ranks, int rank);
mesh mesh_create(const job *job, int cells);
void mesh_destroy(mesh *mesh);
double *mesh_new_field(const mesh *mesh);
pexch_field mesh_field(const mesh *mesh, double *values);

/* Where cell (i, j), owned or ghost, lies in a field. */
static inline size_t at(const mesh *mesh, int i, int j)
{
    return (size_t)(j - mesh->own.j0 + 1) * mesh->row + (size_t)(i - mesh->own.i0 + 1);
}

static inline size_t box_size(box box)
{
    return (size_t)(box.i1 - box.i0) * (size_t)(box.j1 - box.j0);
}

/* ---- pressure.c: a Poisson solver ---- */

typedef struct poisson {
    double *solution, *residual, *direction, *image;
    double *terms; /* of a dot product, one for each owned cell */
    long iterations;
} poisson;

poisson poisson_create(const mesh *mesh);
void poisson_destroy(poisson *poisson);
/* Takes the right-hand side in residual, and leaves the solution with its ghosts. */
void poisson_solve(poisson *poisson, const job *job, const mesh *mesh, double tolerance);

/* ---- flow.c ---- */

/* A staggered grid: u lies on a cell's left face, v on its lower face and p at its centre. */
typedef struct flow {
    mesh mesh;
    double *u, *v, *p, *next_u, *next_v;
    poisson poisson;
} flow;

typedef struct vector {
    double x, y;
} vector;

flow flow_create(mesh mesh);
void flow_destroy(flow *flow);
double flow_stable_step(int cells);
void flow_advance(flow *flow, const job *job, double dt);
/* Collective. The whole velocity field on rank 0, and an empty flow elsewhere. */
flow flow_gather(const flow *part, const job *job);
/* The point must lie in the flow's own cells. */
vector flow_velocity(const flow *flow, vector point);

/* ---- tracers.c: particles that the flow carries ---- */

typedef struct tracer {
    vector position, last_velocity;
    int id, steps_taken;
} tracer;

typedef struct swarm {
    tracer *tracers;
    size_t count, total; /* here, and on all ranks */
    box *boxes;          /* of every rank */
    pexch_channel *migration;
} swarm;

swarm swarm_create(const job *job, const mesh *mesh, int total);
void swarm_destroy(swarm *swarm);
/* Collective. Moves every tracer on until it has taken that many steps since the start. */
void swarm_advance(swarm *swarm, const flow *flow, double dt, int steps);
/* Collective. Moves all tracers to rank 0, sorted by id. Fails if one is missing or doubled. */
void swarm_gather(swarm *swarm, const job *job);

/* ---- picture.c ---- */

void picture_write(FILE *file, const flow *whole, const swarm *swarm, double time);

#endif
