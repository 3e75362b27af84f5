/* Plans for structured grids: the ranks agree on the grid, and find which blocks meet. */
#include "plan/grid_halos.h"
#include "plan/sort.h"

#include <stdlib.h>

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

static void keep_contacts(px_setup *setup, px_grid_halos *halos, const px_contact *contacts,
                          size_t count)
{
    px_pair *order = px_setup_take(setup, count, sizeof *order);
    halos->contacts = px_setup_take(setup, count, sizeof *halos->contacts);
    if (order && halos->contacts && order_contacts(setup, contacts, order, count))
        for (size_t i = 0; i < count; i++)
            if (i == 0 || !same_contact(&contacts[order[i].value], &contacts[order[i - 1].value]))
                halos->contacts[halos->n_contacts++] = contacts[order[i].value];
    free(order);
}

/* Collective. */
static void connect_blocks(px_builder *builder, const pexch_grid *grid, const pexch_block *blocks,
                           size_t n_blocks)
{
    px_setup *setup = &builder->setup;
    size_t count;
    px_contact *contacts = px_grid_find_contacts(setup, grid, blocks, n_blocks, &count);
    px_grid_halos *halos = px_setup_take(setup, 1, sizeof *halos);
    if (halos) {
        *halos = (px_grid_halos){.grid = *grid, .rank = setup->rank};
        builder->plan->own = halos;
        builder->plan->free_own = px_grid_halos_free;
        halos->blocks = px_setup_take(setup, n_blocks, sizeof *halos->blocks);
        for (size_t i = 0; halos->blocks && i < n_blocks; i++)
            halos->blocks[i] = px_block_padded(grid, &blocks[i]);
        keep_contacts(setup, halos, contacts, count);
        px_grid_add_regions(builder, halos, 0);
    }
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
