#include "base/nodes.h"

#include <string.h>

bool px_nodes_allocate(px_nodes *nodes, px_pool *pool, int n_ranks)
{
    const size_t count = (size_t)n_ranks;
    nodes->node_of = px_pool_take(pool, (3 * count + 1) * sizeof(int));
    if (!nodes->node_of)
        return false;
    nodes->members = nodes->node_of + count;
    nodes->first = nodes->members + count;
    return true;
}

void px_nodes_index(px_nodes *nodes, int rank, int n_ranks)
{
    int *node_of = nodes->node_of;
    int *first = nodes->first;
    nodes->count = 0;
    for (int r = 0; r < n_ranks; r++)
        node_of[r] = node_of[r] == r ? nodes->count++ : node_of[node_of[r]];

    /* A counting sort, during which first[node] falls from the node's end to its start. */
    memset(first, 0, (size_t)(nodes->count + 1) * sizeof *first);
    for (int r = 0; r < n_ranks; r++)
        first[node_of[r]]++;
    for (int node = 1; node <= nodes->count; node++)
        first[node] += first[node - 1];
    for (int r = n_ranks - 1; r >= 0; r--)
        nodes->members[--first[node_of[r]]] = r;

    nodes->smallest = n_ranks;
    for (int node = 0; node < nodes->count; node++)
        if (px_node_size(nodes, node) < nodes->smallest)
            nodes->smallest = px_node_size(nodes, node);
    nodes->mine = node_of[rank];
    nodes->my_index = px_node_index_of(nodes, rank);
}

int px_node_index_of(const px_nodes *nodes, int rank)
{
    if (nodes->node_of[rank] != nodes->mine)
        return -1;
    int low = 0;
    int high = px_node_size(nodes, nodes->mine) - 1;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (px_node_member(nodes, nodes->mine, middle) < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
