/* Finds the blocks near each block without any rank seeing them all.
 *
 * The grid is cut into equal tiles, each kept by some rank. An owner's block lives in the tile of
 * its first cell. Every block visits each tile in which one that meets its halo could live. A
 * directory rank then has only to compare its residents with its visitors. Tiles are twice the
 * largest resident and its ghosts, so such a block visits two or three along each axis, however
 * many blocks there are, and a pencil that crosses them visits about as many tiles as it meets
 * blocks. Where blocks differ in size a tile holds many, so its residents are searched through a
 * tree. */
#include "plan/grid/tree.h"
#include "plan/sort.h"

#include <stdlib.h>

typedef struct tiling {
    const pexch_grid *grid;
    int64_t largest[2][PEXCH_MAX_DIMS]; /* extent of any block of the owners, and of the guests */
    int64_t size[PEXCH_MAX_DIMS];
} tiling;

typedef struct visit {
    px_site site;
    uint64_t tile;
    uint32_t lives_here, is_guest;
} visit;

static void note_largest(const pexch_grid *grid, const pexch_layout *layout, int64_t *largest)
{
    for (size_t i = 0; i < layout->n_blocks; i++)
        for (int axis = 0; axis < grid->dims && !px_block_empty(grid, &layout->blocks[i]); axis++)
            if (layout->blocks[i].extent[axis] > largest[axis])
                largest[axis] = layout->blocks[i].extent[axis];
}

/* A large guest among small owners would visit far more tiles than there are ranks to keep them. */
static void widen_tiles(tiling *tiles, int n_ranks)
{
    for (;;) {
        int64_t visited = 1, most = 0;
        int longest = 0;
        for (int axis = 0; axis < tiles->grid->dims; axis++) {
            const int64_t along = (tiles->largest[PX_GHOST][axis] - 1) / tiles->size[axis] + 1;
            if (__builtin_mul_overflow(visited, along, &visited))
                visited = INT64_MAX;
            if (along > most) {
                most = along;
                longest = axis;
            }
        }
        if (visited <= n_ranks)
            return;
        tiles->size[longest] *= 2;
    }
}

/* Collective. False too if there are no owners. */
static bool choose_tiles(px_setup *setup, tiling *tiles, const pexch_layout *owners,
                         const pexch_layout *guests)
{
    const pexch_grid *grid = tiles->grid;
    note_largest(grid, owners, tiles->largest[PX_OWNER]);
    note_largest(grid, guests, tiles->largest[PX_GHOST]);
    if (!px_setup_step(setup, pexch_allreduce(setup->context, tiles->largest, tiles->largest,
                                              sizeof tiles->largest / sizeof(int64_t), PEXCH_INT64,
                                              PEXCH_MAX, NULL)) ||
        tiles->largest[PX_OWNER][0] == 0)
        return false;
    for (int axis = 0; axis < grid->dims; axis++)
        tiles->size[axis] =
            2 * tiles->largest[PX_OWNER][axis] + grid->ghost_low[axis] + grid->ghost_high[axis];
    widen_tiles(tiles, setup->size);
    return true;
}

static int64_t count_tiles(const tiling *tiles, int axis)
{
    return (tiles->grid->extent[axis] - 1) / tiles->size[axis] + 1;
}

/* Sets the tiles along one axis that a box visits. Past the grid's last they start again at 0. */
static void find_tiles(const tiling *tiles, const px_box *box, int axis, px_images *visited)
{
    const pexch_grid *grid = tiles->grid;
    const int64_t extent = grid->extent[axis], size = tiles->size[axis];
    int64_t low = box->start[axis] - grid->ghost_low[axis] - (tiles->largest[PX_OWNER][axis] - 1);
    int64_t high = box->end[axis] + grid->ghost_high[axis] - 1;
    if (grid->periodic[axis] && high - low < extent) {
        low = (low + extent) % extent;
        high %= extent;
    } else {
        low = low < 0 || grid->periodic[axis] ? 0 : low;
        high = high >= extent || grid->periodic[axis] ? extent - 1 : high;
    }
    visited->first[axis] = low / size;
    visited->last[axis] = high / size;
    /* It wraps around, and must not come to its first tile again. */
    if (high < low)
        visited->last[axis] += count_tiles(tiles, axis) - (low / size == high / size);
}

static void post_visits(px_setup *setup, const tiling *tiles, visit *record)
{
    const pexch_grid *grid = tiles->grid;
    px_images visited = {{0}, {0}};
    int64_t at[PEXCH_MAX_DIMS] = {0};
    for (int axis = 0; axis < grid->dims; axis++) {
        find_tiles(tiles, &record->site.box, axis, &visited);
        at[axis] = visited.first[axis];
    }
    do {
        /* In a vast grid the number wraps. Tiles that then share it just share their visitors. */
        record->tile = 0;
        record->lives_here = !record->is_guest;
        for (int axis = grid->dims - 1; axis >= 0; axis--) {
            const int64_t count = count_tiles(tiles, axis), tile = at[axis] % count;
            record->tile = record->tile * (uint64_t)count + (uint64_t)tile;
            record->lives_here &= tile == record->site.box.start[axis] / tiles->size[axis];
        }
        /* A prime step spreads the directory ranks over the nodes. */
        const uint64_t directory_rank = record->tile % (uint64_t)setup->size * 2654435761U;
        px_setup_post(setup, (int)(directory_rank % (uint64_t)setup->size), record, sizeof *record);
    } while (px_next_image(grid->dims, &visited, at));
}

static void post_blocks(px_setup *setup, const tiling *tiles, const pexch_layout *layout,
                        size_t first_number, bool are_guests)
{
    visit record = {.site.rank = setup->rank, .is_guest = are_guests};
    for (int axis = 0; axis < tiles->grid->dims; axis++)
        record.site.order[axis] = (uint8_t)layout->order[axis];
    for (size_t i = 0; i < layout->n_blocks; i++) {
        if (px_block_empty(tiles->grid, &layout->blocks[i]))
            continue;
        record.site.box = px_block_box(tiles->grid, &layout->blocks[i]);
        record.site.block = (uint32_t)(first_number + i);
        post_visits(setup, tiles, &record);
    }
}

typedef struct search {
    px_setup *setup;
    const pexch_grid *grid;
    const px_site *ghost;
    bool is_guest;
} search;

/* The owner meets the ghost's halo. */
static bool introduce(const px_site *owner, void *user)
{
    const search *self = user;
    px_setup *setup = self->setup;
    const px_site *ghost = self->ghost;
    px_images images;
    const bool same = owner->rank == ghost->rank && owner->block == ghost->block;
    if (!same && !self->is_guest && px_find_images(self->grid, &owner->box, &ghost->box, &images)) {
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
        search visitor = {setup, grid, &visits[order[i].value].site,
                          visits[order[i].value].is_guest};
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

/* By rank, and then by the ghost's block and the owner's, which both ranks see alike. */
static bool order_contacts(px_setup *setup, const px_contact *contacts, px_pair *order,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t own = contacts[i].block, other = contacts[i].other.block;
        order[i] =
            (px_pair){contacts[i].side == PX_GHOST ? own << 32 | other : other << 32 | own, i};
    }
    if (!px_sort_pairs(setup, order, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        const px_contact *contact = &contacts[order[i].value];
        order[i].key = (uint64_t)contact->other.rank << 1 | contact->side;
    }
    return px_sort_pairs(setup, order, count);
}

static bool same_contact(const px_contact *a, const px_contact *b)
{
    return a->side == b->side && a->block == b->block && a->other.rank == b->other.rank &&
           a->other.block == b->other.block;
}

/* Collective. A contact comes twice if two tiles share their number. */
static px_contact *collect_contacts(px_setup *setup, size_t *n_contacts)
{
    size_t count;
    px_contact *all = px_setup_collect(setup, sizeof *all, &count);
    px_pair *order = px_setup_take(setup, count, sizeof *order);
    px_contact *kept = px_setup_take(setup, count, sizeof *kept);
    *n_contacts = 0;
    if (kept && order_contacts(setup, all, order, count))
        for (size_t i = 0; i < count; i++)
            if (i == 0 || !same_contact(&all[order[i].value], &all[order[i - 1].value]))
                kept[(*n_contacts)++] = all[order[i].value];
    free(order);
    free(all);
    return kept;
}

px_contact *px_grid_find_contacts(px_setup *setup, const pexch_grid *grid,
                                  const pexch_layout *owners, const pexch_layout *guests,
                                  size_t *n_contacts)
{
    tiling tiles = {.grid = grid};
    if (choose_tiles(setup, &tiles, owners, guests)) {
        post_blocks(setup, &tiles, owners, 0, false);
        post_blocks(setup, &tiles, guests, owners->n_blocks, true);
    }
    keep_tiles(setup, grid);
    return collect_contacts(setup, n_contacts);
}
