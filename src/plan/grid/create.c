/* Plans for structured grids: the ranks agree on the grid, and find which blocks meet. */
#include "plan/grid/halos.h"

#include <stdlib.h>

/* Collective. */
static void connect_blocks(px_builder *builder, const pexch_grid *grid, const pexch_block *blocks,
                           size_t n_blocks)
{
    px_setup *setup = &builder->setup;
    size_t count;
    px_contact *contacts = px_grid_find_contacts(
        setup, grid, &(pexch_layout){blocks, n_blocks, {0}}, &(pexch_layout){0}, &count);
    px_grid_halos *halos = px_setup_take(setup, 1, sizeof *halos);
    if (halos) {
        *halos = (px_grid_halos){
            .grid = *grid, .rank = setup->rank, .contacts = contacts, .n_contacts = count};
        builder->plan->halos = halos;
        halos->blocks = px_setup_take(setup, n_blocks, sizeof *halos->blocks);
        for (size_t i = 0; halos->blocks && i < n_blocks; i++)
            halos->blocks[i] = px_block_padded(grid, &blocks[i]);
        px_grid_add_regions(builder, halos, 0);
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
    return px_build_end(&builder);
}
