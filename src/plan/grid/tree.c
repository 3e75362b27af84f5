#include "plan/grid/tree.h"

#include <stdlib.h>

static px_box bounds_of(int dims, const px_tree_node *nodes, size_t count)
{
    px_box bounds = nodes[0].site->box;
    for (size_t i = 1; i < count; i++)
        for (int axis = 0; axis < dims; axis++) {
            const px_box *box = &nodes[i].site->box;
            if (box->start[axis] < bounds.start[axis])
                bounds.start[axis] = box->start[axis];
            if (box->end[axis] > bounds.end[axis])
                bounds.end[axis] = box->end[axis];
        }
    return bounds;
}

/* The sum over the blocks of how often each fits into the bounds along the axis. */
static uint64_t blocks_along(int axis, const px_box *bounds, const px_tree_node *nodes,
                             size_t count)
{
    const uint64_t length = (uint64_t)(bounds->end[axis] - bounds->start[axis]);
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        const px_box *box = &nodes[i].site->box;
        const uint64_t fit = length / (uint64_t)(box->end[axis] - box->start[axis]);
        sum += fit < count ? fit : count;
    }
    return sum;
}

/* A cut across long blocks would leave two halves that overlap, so cells are the wrong measure. */
static int axis_to_cut(int dims, const px_box *bounds, const px_tree_node *nodes, size_t count)
{
    int best = 0;
    uint64_t most = 0;
    for (int axis = 0; axis < dims; axis++) {
        const uint64_t blocks = blocks_along(axis, bounds, nodes, count);
        if (blocks > most) {
            most = blocks;
            best = axis;
        }
    }
    return best;
}

static int compare_keys(const void *left, const void *right)
{
    const px_tree_node *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
void px_tree_build(const pexch_grid *grid, px_tree_node *nodes, size_t count)
{
    if (count == 0)
        return;
    const px_box bounds = bounds_of(grid->dims, nodes, count);
    const int axis = axis_to_cut(grid->dims, &bounds, nodes, count);
    for (size_t i = 0; i < count; i++)
        nodes[i].key = nodes[i].site->box.start[axis] + nodes[i].site->box.end[axis];
    qsort(nodes, count, sizeof *nodes, compare_keys);
    const size_t root = count / 2;
    nodes[root].bounds = bounds;
    px_tree_build(grid, nodes, root);
    px_tree_build(grid, nodes + root + 1, count - root - 1);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
bool px_tree_search(const pexch_grid *grid, const px_tree_node *nodes, size_t count,
                    const px_box *wanted, px_tree_found *found, void *user)
{
    const size_t root = count / 2;
    px_images images;
    if (count == 0 || !px_find_images(grid, &nodes[root].bounds, wanted, &images))
        return true;
    const px_site *site = nodes[root].site;
    if (px_find_images(grid, &site->box, wanted, &images) && !found(site, user))
        return false;
    return px_tree_search(grid, nodes, root, wanted, found, user) &&
           px_tree_search(grid, nodes + root + 1, count - root - 1, wanted, found, user);
}
