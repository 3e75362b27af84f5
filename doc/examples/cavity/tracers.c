/* Particles that follow the flow from rank to rank. No rank knows who will send it how many. */
#include "cavity.h"

#include <math.h>
#include <stdlib.h>

static bool contains(box box, int cells, vector point)
{
    int i = (int)(point.x * cells);
    int j = (int)(point.y * cells);
    return i >= box.i0 && i < box.i1 && j >= box.j0 && j < box.j1;
}

static int owner(const swarm *swarm, int cells, vector point)
{
    int rank = 0;
    while (!contains(swarm->boxes[rank], cells, point))
        rank++;
    return rank;
}

/* The tracers start as a line of dye from the floor to the lid. */
swarm swarm_create(const job *job, const mesh *mesh, int total)
{
    swarm swarm = {.tracers = allocate((size_t)total, sizeof(tracer)),
                   .total = (size_t)total,
                   .boxes = allocate((size_t)job->n_ranks, sizeof(box))};
    for (int rank = 0; rank < job->n_ranks; rank++)
        swarm.boxes[rank] = mesh_part(mesh->cells, job->n_ranks, rank).own;
    for (int id = 0; id < total; id++) {
        vector start = {0.6, 0.02 + 0.72 * (id + 0.5) / total};
        if (contains(mesh->own, mesh->cells, start))
            swarm.tracers[swarm.count++] = (tracer){.position = start, .id = id};
    }
    check(pexch_channel_create(job->context, "tracers", &swarm.migration));
    return swarm;
}

void swarm_destroy(swarm *swarm)
{
    pexch_channel_destroy(swarm->migration);
    free(swarm->boxes);
    free(swarm->tracers);
}

static double within_walls(double coordinate)
{
    return fmin(fmax(coordinate, 1e-9), 1 - 1e-9);
}

/* Adams-Bashforth is of second order, yet reads the flow only where the tracer is. */
static void step(tracer *tracer, const flow *flow, double dt)
{
    vector now = flow_velocity(flow, tracer->position);
    vector last = tracer->last_velocity;
    tracer->position.x = within_walls(tracer->position.x + dt * (1.5 * now.x - 0.5 * last.x));
    tracer->position.y = within_walls(tracer->position.y + dt * (1.5 * now.y - 0.5 * last.y));
    tracer->last_velocity = now;
    tracer->steps_taken++;
}

/* Moves each tracer until it is done or leaves the block, and then queues it for its new owner. */
static void track(swarm *swarm, const flow *flow, double dt, int steps)
{
    const mesh *m = &flow->mesh;
    size_t kept = 0;
    for (size_t k = 0; k < swarm->count; k++) {
        tracer moved = swarm->tracers[k];
        while (moved.steps_taken < steps && contains(m->own, m->cells, moved.position))
            step(&moved, flow, dt);
        if (contains(m->own, m->cells, moved.position))
            swarm->tracers[kept++] = moved;
        else
            check(pexch_append(swarm->migration, owner(swarm, m->cells, moved.position), &moved,
                               sizeof moved));
    }
    swarm->count = kept;
}

static void migrate(swarm *swarm)
{
    size_t room = (swarm->total - swarm->count) * sizeof(tracer);
    size_t bytes = 0;
    check(pexch_flush(swarm->migration, NULL));
    check(pexch_received_copy(swarm->migration, swarm->tracers + swarm->count, room, &bytes));
    swarm->count += bytes / sizeof(tracer);
}

/* A tracer may cross several blocks, so this goes on until none has moved on any rank. That answer
 * comes with the exchange, at no further cost. */
void swarm_advance(swarm *swarm, const flow *flow, double dt, int steps)
{
    for (bool moving = true; moving;) {
        track(swarm, flow, dt, steps);
        migrate(swarm);
        check(pexch_any_sent(swarm->migration, &moving));
    }
}

static int by_id(const void *a, const void *b)
{
    return ((const tracer *)a)->id - ((const tracer *)b)->id;
}

void swarm_gather(swarm *swarm, const job *job)
{
    check(pexch_gather(swarm->migration, 0, swarm->tracers, swarm->count, sizeof(tracer), NULL));
    check(pexch_received_copy(swarm->migration, swarm->tracers, swarm->total, &swarm->count));
    if (job->rank != 0)
        return;
    qsort(swarm->tracers, swarm->count, sizeof(tracer), by_id);
    for (size_t k = 0; k < swarm->total; k++)
        if (k == swarm->count || swarm->tracers[k].id != (int)k)
            fail("a tracer was lost or doubled");
}
