/* The sum over shared nodes as an expert writes it. Nodes are grouped by their number of copies on
 * the rank, so that each loop has a fixed length and needs no list of offsets. */
#include "tools/bench/elements.h"

#include <stdlib.h>

enum { N_GROUPS = 4, MOST_COPIES = 8 };

/* Group g holds the nodes with 2 to the g copies. entries lists each node's copies in turn. */
typedef struct node_list {
    size_t n_nodes[N_GROUPS];
    int *entries;
} node_list;

/* The plane that is shared with a neighbour. Both ranks list its nodes in the same order. */
typedef struct border {
    int rank;
    node_list nodes;
    double *outgoing, *incoming;
} border;

typedef struct expert {
    const px_elements *mesh;
    node_list inner;
    int n_borders;
    border borders[2];
} expert;

typedef enum step { SUM_LOCALLY, PACK, ADD_INCOMING } step;

/* Inlined with a constant step and number of copies, this is straight code for each node. */
__attribute__((always_inline)) static inline void sweep_group(step what, double *values,
                                                              const int *entries, int n_copies,
                                                              size_t first, size_t end,
                                                              const border *shared)
{
    for (size_t node = first; node < end; node++, entries += n_copies) {
        double sum = what == ADD_INCOMING ? shared->outgoing[node] + shared->incoming[node]
                                          : values[entries[0]];
        if (what != ADD_INCOMING) {
#pragma GCC unroll 8
            for (int copy = 1; copy < n_copies; copy++)
                sum += values[entries[copy]];
        }
        if (what == PACK) {
            shared->outgoing[node] = sum;
            continue;
        }
#pragma GCC unroll 8
        for (int copy = 0; copy < n_copies; copy++)
            values[entries[copy]] = sum;
    }
}

__attribute__((always_inline)) static inline void sweep(step what, double *values,
                                                        const node_list *list, const border *shared)
{
    const int *entries = list->entries;
    size_t first = 0;
#pragma GCC unroll 4
    for (int group = 0; group < N_GROUPS; group++) {
        size_t count = list->n_nodes[group];
        sweep_group(what, values, entries, 1 << group, first, first + count, shared);
        entries += count << group;
        first += count;
    }
}

static void run(void *state)
{
    const expert *self = state;
    const px_elements *mesh = self->mesh;
    int count = (int)mesh->plane;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Request *request = requests;
    const border *end = self->borders + self->n_borders;
    for (const border *shared = self->borders; shared < end; shared++) {
        MPI_Irecv(shared->incoming, count, MPI_DOUBLE, shared->rank, 0, mesh->comm, request++);
        sweep(PACK, mesh->values, &shared->nodes, shared);
        MPI_Isend(shared->outgoing, count, MPI_DOUBLE, shared->rank, 0, mesh->comm, request++);
    }
    sweep(SUM_LOCALLY, mesh->values, &self->inner, NULL);
    MPI_Waitall(2 * self->n_borders, requests, statuses);
    for (const border *shared = self->borders; shared < end; shared++)
        sweep(ADD_INCOMING, mesh->values, &shared->nodes, shared);
}

static void destroy(void *state)
{
    expert *self = state;
    for (int i = 0; i < self->n_borders; i++) {
        free(self->borders[i].nodes.entries);
        free(self->borders[i].outgoing);
        free(self->borders[i].incoming);
    }
    free(self->inner.entries);
    free(self);
}

typedef struct node {
    int n_copies;
    int entries[MOST_COPIES];
} node;

static node *find_copies(const px_elements *mesh)
{
    node *nodes = px_bench_allocate(mesh->plane * mesh->height, sizeof *nodes);
    for (size_t i = 0; i < mesh->n_values; i++) {
        node *found = &nodes[px_elements_node(mesh, i)];
        found->entries[found->n_copies++] = (int)i;
    }
    return nodes;
}

/* Leaves out the groups below first_group. */
static node_list list_nodes(const node *nodes, size_t n_nodes, int first_group)
{
    node_list list = {.entries = px_bench_allocate(n_nodes * MOST_COPIES, sizeof(int))};
    int *next = list.entries;
    for (int group = first_group; group < N_GROUPS; group++) {
        for (size_t i = 0; i < n_nodes; i++) {
            if (nodes[i].n_copies != 1 << group)
                continue;
            list.n_nodes[group]++;
            for (int copy = 0; copy < nodes[i].n_copies; copy++)
                *next++ = nodes[i].entries[copy];
        }
    }
    return list;
}

static void add_border(expert *self, int rank, const node *nodes)
{
    size_t plane = self->mesh->plane;
    self->borders[self->n_borders++] =
        (border){rank, list_nodes(nodes, plane, 0), px_bench_allocate(plane, sizeof(double)),
                 px_bench_allocate(plane, sizeof(double))};
}

px_updater px_elements_expert(const px_elements *mesh)
{
    expert *self = px_bench_allocate(1, sizeof *self);
    self->mesh = mesh;
    node *nodes = find_copies(mesh);
    size_t first = 0;
    size_t end = mesh->plane * mesh->height;
    if (mesh->rank > 0) {
        add_border(self, mesh->rank - 1, nodes);
        first += mesh->plane;
    }
    if (mesh->rank + 1 < mesh->n_ranks) {
        end -= mesh->plane;
        add_border(self, mesh->rank + 1, nodes + end);
    }
    self->inner = list_nodes(nodes + first, end - first, 1);
    free(nodes);
    return (px_updater){"the expert's version", run, destroy, self};
}
