/* Finds the blocks near each block without any rank seeing them all.
 *
 * The grid is cut into equal tiles, each kept by some rank. A block lives in the tile of its first
 * cell, and visits every tile in which a block that meets its halo could live. A directory rank
 * then has only to compare its residents with its visitors. Tiles are twice the largest block and
 * its ghosts, so a block visits two or three along each axis, however many blocks there are. Where
 * blocks differ in size a tile holds many, so its residents are searched through a tree. */
#include "plan/grid_tree.h"
#include "plan/sort.h"

#include <stdlib.h>

typedef struct tiling {
    const pexch_grid *grid;
    int64_t largest[PEXCH_MAX_DIMS]; /* extent of any block */
    int64_t size[PEXCH_MAX_DIMS];
} tiling;

typedef struct visit {
    px_site site;
    uint64_t tile;
    uint64_t lives_here;
} visit;

/* Collective. */
static bool choose_tiles(px_setup *setup, tiling *tiles, const pexch_block *blocks, size_t n_blocks)
{
    const pexch_grid *grid = tiles->grid;
    for (size_t i = 0; i < n_blocks; i++)
        for (int axis = 0; axis < grid->dims && !px_block_empty(grid, &blocks[i]); axis++)
            if (blocks[i].extent[axis] > tiles->largest[axis])
                tiles->largest[axis] = blocks[i].extent[axis];
    if (!px_setup_step(setup, pexch_allreduce(setup->context, tiles->largest, tiles->largest,
                                              PEXCH_MAX_DIMS, PEXCH_INT64, PEXCH_MAX, NULL)))
        return false;
    for (int axis = 0; axis < grid->dims; axis++)
        tiles->size[axis] =
            2 * tiles->largest[axis] + grid->ghost_low[axis] + grid->ghost_high[axis];
    return true;
}

static size_t add_tile(int64_t *list, size_t count, int64_t tile)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] == tile)
            return count;
    list[count] = tile;
    return count + 1;
}

/* The tiles along one axis that a block visits, its own first. The stretch in question is no longer
 * than a tile, so its ends and the grid's, if it wraps, find them all. */
static size_t tiles_along(const tiling *tiles, const px_box *box, int axis, int64_t list[5])
{
    const pexch_grid *grid = tiles->grid;
    const int64_t extent = grid->extent[axis], size = tiles->size[axis];
    int64_t low = box->start[axis] - grid->ghost_low[axis] - (tiles->largest[axis] - 1);
    int64_t high = box->end[axis] + grid->ghost_high[axis] - 1;
    size_t count = add_tile(list, 0, box->start[axis] / size);
    if (!grid->periodic[axis]) {
        low = low < 0 ? 0 : low;
        high = high < extent ? high : extent - 1;
    } else if (low < 0 || high >= extent) {
        count = add_tile(list, count, 0);
        count = add_tile(list, count, (extent - 1) / size);
        low = (low % extent + extent) % extent;
        high %= extent;
    }
    count = add_tile(list, count, low / size);
    return add_tile(list, count, high / size);
}

static void post_visits(px_setup *setup, const tiling *tiles, const px_site *site)
{
    const pexch_grid *grid = tiles->grid;
    int64_t along[PEXCH_MAX_DIMS][5] = {{0}}, choice[PEXCH_MAX_DIMS] = {0};
    px_images choices = {{0}, {0}};
    for (int axis = 0; axis < grid->dims; axis++)
        choices.last[axis] = (int64_t)tiles_along(tiles, &site->box, axis, along[axis]) - 1;
    visit record = {.site = *site, .lives_here = true};
    do {
        /* In a vast grid the number wraps. Tiles that then share it just share their visitors. */
        record.tile = 0;
        for (int axis = grid->dims - 1; axis >= 0; axis--)
            record.tile =
                record.tile * (uint64_t)((grid->extent[axis] - 1) / tiles->size[axis] + 1) +
                (uint64_t)along[axis][choice[axis]];
        /* A prime step spreads the directory ranks over the nodes. */
        const uint64_t directory_rank = record.tile % (uint64_t)setup->size * 2654435761U;
        px_setup_post(setup, (int)(directory_rank % (uint64_t)setup->size), &record, sizeof record);
        record.lives_here = false;
    } while (px_next_image(grid->dims, &choices, choice));
}

typedef struct search {
    px_setup *setup;
    const pexch_grid *grid;
    const px_site *ghost;
} search;

/* The owner meets the ghost's halo. */
static bool introduce(const px_site *owner, void *user)
{
    const search *self = user;
    px_setup *setup = self->setup;
    const px_site *ghost = self->ghost;
    px_images images;
    const bool same = owner->rank == ghost->rank && owner->block == ghost->block;
    if (!same && px_find_images(self->grid, &owner->box, &ghost->box, &images)) {
        px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                     "block %u of rank %d overlaps block %u of rank %d", owner->block, owner->rank,
                     ghost->block, ghost->rank);
        return false;
    }
    px_setup_post(setup, ghost->rank, &(px_contact){*owner, ghost->block, PX_GHOST},
                  sizeof(px_contact));
    if (owner->rank != ghost->rank)
        px_setup_post(setup, owner->rank, &(px_contact){*ghost, owner->block, PX_OWNER},
                      sizeof(px_contact));
    return px_setup_ok(setup);
}

static void keep_tile(px_setup *setup, const pexch_grid *grid, const visit *visits,
                      const px_pair *order, size_t count)
{
    size_t n_residents = 0;
    for (size_t i = 0; i < count; i++)
        n_residents += visits[order[i].value].lives_here;
    px_tree_node *tree = px_setup_take(setup, n_residents, sizeof *tree);
    if (!tree)
        return;
    for (size_t i = 0, placed = 0; i < count; i++)
        if (visits[order[i].value].lives_here)
            tree[placed++].site = &visits[order[i].value].site;
    px_tree_build(grid, tree, n_residents);
    for (size_t i = 0; i < count && px_setup_ok(setup); i++) {
        search visitor = {setup, grid, &visits[order[i].value].site};
        const px_box halo = px_halo_of(grid, &visitor.ghost->box);
        px_tree_search(grid, tree, n_residents, &halo, introduce, &visitor);
    }
    free(tree);
}

/* Collective. */
static void keep_tiles(px_setup *setup, const pexch_grid *grid)
{
    size_t count;
    visit *visits = px_setup_collect(setup, sizeof *visits, &count);
    px_pair *order = px_setup_take(setup, count, sizeof *order);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (px_pair){visits[i].tile, i};
    if (order && px_sort_pairs(setup, order, count))
        for (size_t start = 0, end; start < count; start = end) {
            end = px_group_end(order, count, start);
            keep_tile(setup, grid, visits, order + start, end - start);
        }
    free(order);
    free(visits);
}

px_contact *px_grid_find_contacts(px_setup *setup, const pexch_grid *grid,
                                  const pexch_block *blocks, size_t n_blocks, size_t *n_contacts)
{
    tiling tiles = {.grid = grid};
    if (choose_tiles(setup, &tiles, blocks, n_blocks))
        for (uint32_t i = 0; i < n_blocks; i++)
            if (!px_block_empty(grid, &blocks[i]))
                post_visits(setup, &tiles,
                            &(px_site){px_block_box(grid, &blocks[i]), setup->rank, i});
    keep_tiles(setup, grid);
    return px_setup_collect(setup, sizeof(px_contact), n_contacts);
}
