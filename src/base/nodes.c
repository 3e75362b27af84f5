#include "base/nodes.h"

#include "base/pairwise.h"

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

/* Consecutive members of this node that make up a subtree of its pairwise tree. */
typedef struct group {
    int first, size;
} group;

static int count_parts(group whole)
{
    return whole.size < PX_TREE_WIDTH ? whole.size : PX_TREE_WIDTH;
}

static group part_of(group whole, int index)
{
    if (whole.size <= PX_TREE_WIDTH)
        return (group){whole.first + index, 1};
    const int step = px_pairwise_width(whole.size) / PX_TREE_WIDTH;
    const int start = px_pairwise_first(whole.size, index * step);
    return (group){whole.first + start, px_pairwise_first(whole.size, (index + 1) * step) - start};
}

static int head_of(const px_nodes *nodes, group members)
{
    return px_node_member(nodes, nodes->mine, members.first);
}

static int find_own_part(const px_nodes *nodes, group whole)
{
    int index = count_parts(whole) - 1;
    while (part_of(whole, index).first > nodes->my_index)
        index--;
    return index;
}

static void end_level(px_tree *tree)
{
    tree->level_ends[tree->n_levels++] = tree->n_children;
}

/* A group's first member is the parent of the first members of its other parts. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree
static void join_members(px_tree *tree, const px_nodes *nodes, group whole)
{
    if (whole.size == 1)
        return;
    const group own = part_of(whole, find_own_part(nodes, whole));
    join_members(tree, nodes, own);
    if (nodes->my_index == whole.first) {
        for (int i = 1; i < count_parts(whole); i++)
            tree->children[tree->n_children++] = head_of(nodes, part_of(whole, i));
        end_level(tree);
    } else if (nodes->my_index == own.first) {
        tree->parent = head_of(nodes, whole);
    }
}

/* The leaders are laid out as a heap with several roots. */
static void join_leaders(px_tree *tree, const px_nodes *nodes)
{
    const long long first = ((long long)nodes->mine + 1) * PX_TREE_WIDTH;
    for (long long child = first; child < first + PX_TREE_WIDTH && child < nodes->count; child++)
        tree->children[tree->n_children++] = px_node_member(nodes, (int)child, 0);
    if (first < nodes->count)
        end_level(tree);
    if (nodes->mine >= PX_TREE_WIDTH) {
        tree->parent = px_node_member(nodes, nodes->mine / PX_TREE_WIDTH - 1, 0);
        return;
    }
    for (; tree->n_roots < nodes->count && tree->n_roots < PX_TREE_WIDTH; tree->n_roots++)
        tree->roots[tree->n_roots] = px_node_member(nodes, tree->n_roots, 0);
    tree->my_root = nodes->mine;
}

px_tree px_tree_of(const px_nodes *nodes)
{
    px_tree tree = {.parent = -1};
    const group node = {0, px_node_size(nodes, nodes->mine)};
    if (nodes->count > 1) {
        join_members(&tree, nodes, node);
        if (nodes->my_index == 0)
            join_leaders(&tree, nodes);
        return tree;
    }
    tree.my_root = find_own_part(nodes, node);
    join_members(&tree, nodes, part_of(node, tree.my_root));
    for (; tree.parent < 0 && tree.n_roots < count_parts(node); tree.n_roots++)
        tree.roots[tree.n_roots] = head_of(nodes, part_of(node, tree.n_roots));
    return tree;
}
