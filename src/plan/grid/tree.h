/* A tree of bounding boxes, to find the blocks that meet a box without trying each. */
#ifndef PX_PLAN_GRID_TREE_H
#define PX_PLAN_GRID_TREE_H

#include "plan/grid/grid.h"

/* A range of nodes is a subtree, whose root is the one in the middle. */
typedef struct px_tree_node {
    const px_site *site;
    int64_t key;   /* for sorting, while the tree is built */
    px_box bounds; /* of the subtree */
} px_tree_node;

/* Makes a tree of nodes that have their sites. */
void px_tree_build(const pexch_grid *grid, px_tree_node *nodes, size_t count);

/* Returns whether to go on. */
typedef bool px_tree_found(const px_site *site, void *user);

/* Reports each site of which some periodic image meets wanted. False if found has stopped it. */
bool px_tree_search(const pexch_grid *grid, const px_tree_node *nodes, size_t count,
                    const px_box *wanted, px_tree_found *found, void *user);

#endif
