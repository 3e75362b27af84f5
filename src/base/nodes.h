/* Which ranks share a node. */
#ifndef PX_BASE_NODES_H
#define PX_BASE_NODES_H

#include "base/pool.h"

#include <stdbool.h>

/* Nodes are numbered in the order of their leaders, and a node's leader is its lowest rank. */
typedef struct px_nodes {
    int count;
    int smallest;       /* the fewest ranks on any node */
    int mine, my_index; /* this rank's node, and its position there */
    int *node_of;       /* by rank */
    int *members;       /* ranks, by node and then ascending */
    int *first;         /* by node, and one more: where its ranks start in members */
} px_nodes;

bool px_nodes_allocate(px_nodes *nodes, px_pool *pool, int n_ranks);

/* Completes the map once node_of holds each rank's leader. */
void px_nodes_index(px_nodes *nodes, int rank, int n_ranks);

static inline int px_node_size(const px_nodes *nodes, int node)
{
    return nodes->first[node + 1] - nodes->first[node];
}

static inline int px_node_member(const px_nodes *nodes, int node, int index)
{
    return nodes->members[nodes->first[node] + index];
}

/* A rank's position on this rank's node, or -1 if it is on another. */
int px_node_index_of(const px_nodes *nodes, int rank);

#endif
