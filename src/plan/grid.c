/* Plans for structured grids. A region is where a periodic image of one block meets the halo of
 * another, so an edge or corner is part of a face whenever one block owns both. The two ranks work
 * out the same regions in the same order, from the same two boxes. */
#include "plan/grid.h"

#include "plan/sort.h"

#include <stdlib.h>
#include <string.h>

typedef struct meeting {
    px_builder *builder;
    const pexch_grid *grid;
    const pexch_block *blocks;
    px_site sites[2]; /* by side */
} meeting;

static px_place place_of(const meeting *pair, px_side side, const int64_t *first_cell)
{
    const uint32_t number = pair->sites[side].block;
    const pexch_block block = px_block_padded(pair->grid, &pair->blocks[number]);
    px_place place = {.array = number};
    size_t step = 1;
    for (int axis = 0; axis < pair->grid->dims; axis++) {
        place.step[axis] = step;
        place.first += (size_t)(first_cell[axis] - block.start[axis] + block.origin[axis]) * step;
        step *= (size_t)block.allocated[axis];
    }
    return place;
}

static void add_region(const meeting *pair, const px_box *wanted, const int64_t *image)
{
    const px_site *owner = &pair->sites[PX_OWNER], *ghost = &pair->sites[PX_GHOST];
    px_move move = {.dims = pair->grid->dims};
    int64_t first_cell[2][PEXCH_MAX_DIMS];
    bool shifted = false;
    for (int axis = 0; axis < move.dims; axis++) {
        const int64_t shift = image[axis] * pair->grid->extent[axis];
        int64_t start = owner->box.start[axis] + shift, end = owner->box.end[axis] + shift;
        start = start > wanted->start[axis] ? start : wanted->start[axis];
        end = end < wanted->end[axis] ? end : wanted->end[axis];
        first_cell[PX_GHOST][axis] = start;
        first_cell[PX_OWNER][axis] = start - shift;
        move.count[axis] = (size_t)(end - start);
        shifted |= shift != 0;
    }
    const int rank = pair->builder->setup.rank;
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++)
        if (pair->sites[side].rank == rank)
            move.place[side] = place_of(pair, side, first_cell[side]);
    if (owner->rank != rank)
        px_build_remote(pair->builder, owner->rank, PX_GHOST, &move);
    else if (ghost->rank != rank)
        px_build_remote(pair->builder, ghost->rank, PX_OWNER, &move);
    else if (shifted || owner->block != ghost->block)
        px_build_local(pair->builder, &move);
}

static void add_regions(const meeting *pair, const px_box *wanted)
{
    px_images images = {{0}, {0}};
    if (!px_find_images(pair->grid, &pair->sites[PX_OWNER].box, wanted, &images))
        return;
    int64_t image[PEXCH_MAX_DIMS];
    memcpy(image, images.first, sizeof image);
    do
        add_region(pair, wanted, image);
    while (px_setup_ok(&pair->builder->setup) && px_next_image(pair->grid->dims, &images, image));
}

static void add_meeting(const meeting *pair)
{
    const px_box *box = &pair->sites[PX_GHOST].box;
    const px_box halo = px_halo_of(pair->grid, box);
    if (!(pair->grid->flags & PEXCH_GRID_FACES_ONLY)) {
        add_regions(pair, &halo);
        return;
    }
    for (int axis = 0; axis < pair->grid->dims; axis++) {
        px_box low = *box, high = *box;
        low.start[axis] = halo.start[axis];
        low.end[axis] = box->start[axis];
        high.start[axis] = box->end[axis];
        high.end[axis] = halo.end[axis];
        add_regions(pair, &low);
        add_regions(pair, &high);
    }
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

/* Collective. */
static void connect_blocks(px_builder *builder, const pexch_grid *grid, const pexch_block *blocks,
                           size_t n_blocks)
{
    px_setup *setup = &builder->setup;
    size_t count;
    px_contact *contacts = px_grid_find_contacts(setup, grid, blocks, n_blocks, &count);
    px_pair *order = px_setup_take(setup, count, sizeof *order);
    if (order && order_contacts(setup, contacts, order, count)) {
        meeting pair = {.builder = builder, .grid = grid, .blocks = blocks};
        for (size_t i = 0; i < count; i++) {
            const px_contact *contact = &contacts[order[i].value];
            if (i > 0 && same_contact(contact, &contacts[order[i - 1].value]))
                continue;
            pair.sites[contact->side] =
                (px_site){px_block_box(grid, &blocks[contact->block]), setup->rank, contact->block};
            pair.sites[px_opposite(contact->side)] = contact->other;
            add_meeting(&pair);
        }
        px_build_twins(builder, &builder->plan->remote[PX_OWNER], PX_OWNER);
        px_build_twins(builder, &builder->plan->remote[PX_GHOST], PX_GHOST);
        px_build_twins(builder, &builder->plan->local, PX_GHOST);
    }
    free(order);
    free(contacts);
}

/* Collective. Whether all ranks have the same grid. */
static bool agree_on_grid(px_setup *setup, const pexch_grid *grid)
{
    const pexch_grid none = {0};
    if (!px_setup_ok(setup))
        grid = &none;
    const px_term shape[] = {{"dims", grid->dims, NULL}, {"flags", grid->flags, NULL}};
    bool same = px_setup_agree(setup, shape, sizeof shape / sizeof *shape);
    for (int axis = 0; same && axis < grid->dims; axis++) {
        const px_term terms[] = {{"axis", axis, NULL},
                                 {"extent", grid->extent[axis], NULL},
                                 {"ghost_low", grid->ghost_low[axis], NULL},
                                 {"ghost_high", grid->ghost_high[axis], NULL},
                                 {"periodic", grid->periodic[axis], NULL}};
        same = px_setup_agree(setup, terms, sizeof terms / sizeof *terms);
    }
    return same;
}

pexch_status pexch_plan_create_grid(pexch_context *context, const char *name,
                                    const pexch_grid *grid, const pexch_block *blocks,
                                    size_t n_blocks, pexch_plan **plan)
{
    px_builder builder;
    if (px_build_begin(&builder, context, __func__, name, n_blocks, plan)) {
        if (px_grid_check(grid, &builder.setup.error))
            px_grid_check_blocks(&builder, grid, blocks, n_blocks);
        if (agree_on_grid(&builder.setup, grid))
            connect_blocks(&builder, grid, blocks, n_blocks);
    }
    return px_build_end(&builder);
}
