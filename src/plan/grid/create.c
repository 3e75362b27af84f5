/* Plans for structured grids: the ranks agree on the grid, and find which blocks meet. */
#include "plan/grid/halos.h"

#include <limits.h>
#include <stdlib.h>

/* Two blocks have copies of the same entry if their halos overlap, or for a face, touch. */
static pexch_grid widen_to_other_halos(pexch_grid grid)
{
    for (int axis = 0; axis < grid.dims; axis++) {
        const int64_t reach = (int64_t)grid.ghost_low[axis] + grid.ghost_high[axis] + 1;
        grid.ghost_low[axis] = grid.ghost_high[axis] = reach < INT_MAX ? (int)reach : INT_MAX;
    }
    return grid;
}

/* Only a combination needs those with which an update has nothing to do. */
static void mark_distant_neighbors(pexch_plan *plan)
{
    px_neighbor *neighbors = plan->neighborhood.neighbors;
    for (size_t i = 0; i < plan->neighborhood.n_neighbors; i++)
        neighbors[i].is_distant = true;
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++)
        for (size_t i = 0; i < plan->pattern.moves[side].count; i++)
            neighbors[plan->pattern.moves[side].list[i].place[px_opposite(side)].array -
                      px_message_array(plan->n_blocks, 0)]
                .is_distant = false;
}

/* Collective. */
static void connect_blocks(px_builder *builder, const pexch_grid *grid, const pexch_block *blocks,
                           size_t n_blocks)
{
    px_setup *setup = &builder->setup;
    const pexch_grid wide = widen_to_other_halos(*grid);
    size_t count;
    px_contact *contacts = px_grid_find_contacts(
        setup, &wide, &(pexch_layout){blocks, n_blocks, {0}}, &(pexch_layout){0}, &count);
    px_grid_halos *halos = px_setup_take(setup, 1, sizeof *halos);
    if (halos) {
        *halos = (px_grid_halos){
            .grid = *grid, .rank = setup->rank, .contacts = contacts, .n_contacts = count};
        builder->plan->halos = halos;
        halos->blocks = px_setup_take(setup, n_blocks, sizeof *halos->blocks);
        for (size_t i = 0; halos->blocks && i < n_blocks; i++)
            halos->blocks[i] = px_block_padded(grid, &blocks[i]);
        for (size_t i = 0; i < count; i++)
            if (contacts[i].other.rank != setup->rank)
                px_build_neighbor(builder, contacts[i].other.rank);
        builder->neighbor = 0;
        px_grid_add_regions(builder, 0);
        mark_distant_neighbors(builder->plan);
    } else {
        free(contacts);
    }
}

pexch_status pexch_plan_create_grid(pexch_context *context, const char *name,
                                    const pexch_grid *grid, const pexch_block *blocks,
                                    size_t n_blocks, pexch_plan **plan)
{
    px_builder builder;
    if (px_build_begin(&builder, context, __func__, name, n_blocks, plan)) {
        if (px_grid_check(grid, &builder.setup.error))
            px_grid_check_blocks(&builder, grid, blocks, n_blocks, 0);
        if (px_grid_agree(&builder.setup, grid))
            connect_blocks(&builder, grid, blocks, n_blocks);
    }
    px_build_purpose(&builder, PX_GRID, 0);
    return px_build_end(&builder);
}
