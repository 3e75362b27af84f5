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

/* The ranks that make up one level of the tree: the leaders, or the members of this node. */
typedef struct level {
    const px_nodes *nodes;
    bool of_leaders;
    int size, me, n_roots;
} level;

static int rank_at(const level *level, long long position)
{
    return level->of_leaders ? px_node_member(level->nodes, (int)position, 0)
                             : px_node_member(level->nodes, level->nodes->mine, (int)position);
}

/* The level is laid out as a heap with several roots. */
static void join(px_tree *tree, const level *level)
{
    if (level->me >= level->n_roots)
        tree->parent = rank_at(level, (level->me - level->n_roots) / PX_TREE_WIDTH);
    const long long first = level->n_roots + (long long)level->me * PX_TREE_WIDTH;
    for (long long child = first; child < first + PX_TREE_WIDTH && child < level->size; child++)
        tree->children[tree->n_children++] = rank_at(level, child);
}

px_tree px_tree_of(const px_nodes *nodes)
{
    px_tree tree = {.parent = -1};
    const bool one_node = nodes->count == 1;
    const level members = {nodes, false, px_node_size(nodes, nodes->mine), nodes->my_index,
                           one_node ? PX_TREE_WIDTH : 1};
    const level leaders = {nodes, true, nodes->count, nodes->mine, PX_TREE_WIDTH};
    join(&tree, &members);
    if (!one_node && nodes->my_index == 0)
        join(&tree, &leaders);
    const level *top = one_node ? &members : &leaders;
    for (; tree.parent < 0 && tree.n_roots < top->size && tree.n_roots < PX_TREE_WIDTH;
         tree.n_roots++)
        tree.roots[tree.n_roots] = rank_at(top, tree.n_roots);
    tree.my_root = top->me;
    return tree;
}
