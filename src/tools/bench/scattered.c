#include "tools/bench/scattered.h"

#include "tools/bench/stamp.h"

#include <stdlib.h>

px_scattered px_scattered_create(const px_bench *bench, size_t n_ghosts, bool is_contiguous)
{
    int spacing = is_contiguous ? 1 : PX_SCATTERED_SPACING;
    px_scattered mesh = {.comm = bench->comm,
                         .rank = bench->rank,
                         .owner = (bench->rank + 1) % bench->n_ranks,
                         .reader = (bench->rank + bench->n_ranks - 1) % bench->n_ranks,
                         .is_contiguous = is_contiguous,
                         .n_owned = (size_t)spacing * n_ghosts,
                         .n_ghosts = n_ghosts};
    mesh.shared = px_bench_allocate(n_ghosts, sizeof *mesh.shared);
    mesh.ghost_ids = px_bench_allocate(n_ghosts, sizeof *mesh.ghost_ids);
    mesh.values = px_bench_allocate(mesh.n_owned + n_ghosts, sizeof *mesh.values);
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < n_ghosts; i++) {
        mesh.shared[i] = (int)i * spacing + (int)(erand48(seed) * spacing);
        mesh.ghost_ids[i] = mesh.owner * (int64_t)mesh.n_owned + mesh.shared[i];
    }
    return mesh;
}

void px_scattered_free(px_scattered *mesh)
{
    free(mesh->shared);
    free(mesh->ghost_ids);
    free(mesh->values);
}

static void number(void *array)
{
    px_scattered *mesh = array;
    for (size_t i = 0; i < mesh->n_owned; i++)
        mesh->values[i] = (double)((size_t)mesh->rank * mesh->n_owned + i);
    px_stamp(mesh->values + mesh->n_owned, mesh->n_ghosts, -1);
}

static bool is_numbered(const void *array)
{
    const px_scattered *mesh = array;
    for (size_t i = 0; i < mesh->n_ghosts; i++)
        if (mesh->values[mesh->n_owned + i] != (double)mesh->ghost_ids[i])
            return false;
    return true;
}

static void stamp_shared(void *array, double stamp)
{
    px_scattered *mesh = array;
#pragma GCC unroll 4
    for (size_t i = 0; i < mesh->n_ghosts; i++)
        mesh->values[mesh->shared[i]] = stamp;
}

static void stamp_contiguous(void *array, double stamp)
{
    px_scattered *mesh = array;
    px_stamp(mesh->values, mesh->n_ghosts, stamp);
}

static bool has_stamped_ghosts(const void *array, double stamp)
{
    const px_scattered *mesh = array;
    return px_is_stamped(mesh->values + mesh->n_owned, mesh->n_ghosts, stamp);
}

static void list_ghosts(const void *array, px_leaf *leaves)
{
    const px_scattered *mesh = array;
    for (size_t i = 0; i < mesh->n_ghosts; i++)
        leaves[i] = (px_leaf){mesh->n_owned + i, (size_t)mesh->shared[i], mesh->owner};
}

px_halo_case px_scattered_case(px_scattered *mesh)
{
    px_halo_case halo = {.array = mesh,
                         .values = mesh->values,
                         .n_values = mesh->n_owned + mesh->n_ghosts,
                         .n_ghosts = mesh->n_ghosts,
                         .list_ghosts = list_ghosts,
                         .number = number,
                         .is_numbered = is_numbered,
                         .stamp = mesh->is_contiguous ? stamp_contiguous : stamp_shared,
                         .is_stamped = has_stamped_ghosts};
    snprintf(halo.title.text, sizeof halo.title.text, "%zu %s ghosts", mesh->n_ghosts,
             mesh->is_contiguous ? "contiguous" : "scattered");
    return halo;
}

pexch_plan *px_scattered_plan(const px_scattered *mesh, pexch_context *context)
{
    pexch_plan *plan = NULL;
    px_must(pexch_plan_create_ghosts(context, "scattered", mesh->n_owned, mesh->ghost_ids,
                                     mesh->n_ghosts, &plan));
    return plan;
}

typedef struct forwarded {
    pexch_plan *plan;
    pexch_field owned, ghosts;
} forwarded;

static void update_forwarded(void *state)
{
    forwarded *self = state;
    px_must(pexch_plan_forward(self->plan, &self->owned, &self->ghosts, 1, NULL));
}

static void destroy_forwarded(void *state)
{
    forwarded *self = state;
    pexch_plan_destroy(self->plan);
    free(self);
}

px_updater px_scattered_forward(const px_scattered *mesh, pexch_context *context)
{
    int64_t *sent = px_bench_allocate(mesh->n_ghosts, sizeof *sent);
    int64_t *filled = px_bench_allocate(mesh->n_ghosts, sizeof *filled);
    for (size_t i = 0; i < mesh->n_ghosts; i++) {
        sent[i] = mesh->shared[i];
        filled[i] = (int64_t)i;
    }
    pexch_index_list send = {.rank = mesh->reader, .indices = sent, .count = mesh->n_ghosts};
    pexch_index_list recv = {.rank = mesh->owner, .indices = filled, .count = mesh->n_ghosts};
    forwarded *self = px_bench_allocate(1, sizeof *self);
    px_must(pexch_plan_create_lists(context, "forward", &send, 1, &recv, 1, &self->plan));
    free(sent);
    free(filled);
    self->owned = (pexch_field){.data = mesh->values, .type = PEXCH_DOUBLE, .components = 1};
    self->ghosts = self->owned;
    self->ghosts.data = mesh->values + mesh->n_owned;
    return (px_updater){"pexch's forward", update_forwarded, destroy_forwarded, self};
}

typedef struct by_hand {
    const px_scattered *mesh;
    double *gathered; /* NULL if the entries are contiguous */
    const double *outgoing;
    MPI_Request requests[2]; /* persistent */
} by_hand;

static void gather(const by_hand *self)
{
    const px_scattered *mesh = self->mesh;
    if (mesh->is_contiguous)
        return;
#pragma GCC unroll 4
    for (size_t i = 0; i < mesh->n_ghosts; i++)
        self->gathered[i] = mesh->values[mesh->shared[i]];
}

static void update_by_hand(void *state)
{
    const by_hand *self = state;
    const px_scattered *mesh = self->mesh;
    int count = (int)mesh->n_ghosts;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(mesh->values + mesh->n_owned, count, MPI_DOUBLE, mesh->owner, 0, mesh->comm,
              &requests[0]);
    gather(self);
    MPI_Isend(self->outgoing, count, MPI_DOUBLE, mesh->reader, 0, mesh->comm, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void update_persistent(void *state)
{
    by_hand *self = state;
    MPI_Status statuses[2];
    MPI_Start(&self->requests[0]);
    gather(self);
    MPI_Start(&self->requests[1]);
    MPI_Waitall(2, self->requests, statuses);
}

static by_hand *create_by_hand(const px_scattered *mesh)
{
    by_hand *self = px_bench_allocate(1, sizeof *self);
    self->mesh = mesh;
    if (!mesh->is_contiguous)
        self->gathered = px_bench_allocate(mesh->n_ghosts, sizeof *self->gathered);
    self->outgoing = mesh->is_contiguous ? mesh->values : self->gathered;
    return self;
}

static void destroy_by_hand(void *state)
{
    by_hand *self = state;
    free(self->gathered);
    free(self);
}

static void destroy_persistent(void *state)
{
    by_hand *self = state;
    MPI_Request_free(&self->requests[0]);
    MPI_Request_free(&self->requests[1]);
    destroy_by_hand(self);
}

px_updater px_scattered_by_hand(const px_scattered *mesh)
{
    return (px_updater){"Isend and Irecv", update_by_hand, destroy_by_hand, create_by_hand(mesh)};
}

px_updater px_scattered_persistent(const px_scattered *mesh)
{
    by_hand *self = create_by_hand(mesh);
    int count = (int)mesh->n_ghosts;
    MPI_Recv_init(mesh->values + mesh->n_owned, count, MPI_DOUBLE, mesh->owner, 0, mesh->comm,
                  &self->requests[0]);
    MPI_Send_init(self->outgoing, count, MPI_DOUBLE, mesh->reader, 0, mesh->comm,
                  &self->requests[1]);
    return (px_updater){"persistent requests", update_persistent, destroy_persistent, self};
}
