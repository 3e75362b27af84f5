/* Plans that move a grid's cells from one set of blocks to another. Wherever a block of from meets
 * a block of to, the box that they share becomes a move. */
#include "plan/grid/grid.h"

#include <stdlib.h>
#include <string.h>

/* Where the axes are reordered, a box is cut into strips this wide. Any piece of a streamed message
 * then has enough rows to fill whole cache lines at both ends. */
enum { WIDEST_STRIP = 256 };

typedef struct transpose {
    px_builder builder;
    const pexch_grid *grid;
    pexch_layout layouts[2]; /* by side, with the order spelt out */
} transpose;

/* Says which layout an error is about, if there is one. */
static bool blame(px_setup *setup, px_side side)
{
    const px_error cause = setup->error;
    if (cause.status != PEXCH_ERR_ARGUMENT)
        return px_setup_ok(setup);
    setup->error.status = PEXCH_OK;
    return PX_REJECT(setup, "in %s, %s", side == PX_OWNER ? "from" : "to", cause.text);
}

static bool check_order(px_setup *setup, int dims, int *order)
{
    unsigned seen = 0;
    const bool is_default =
        memcmp(order, (int[PEXCH_MAX_DIMS]){0}, (size_t)dims * sizeof *order) == 0;
    for (int i = 0; i < dims; i++) {
        const int axis = order[i] = is_default ? i : order[i];
        if (axis < 0 || axis >= dims)
            return PX_REJECT(setup, "order[%d] is %d, but the grid's axes are 0 to %d", i, axis,
                             dims - 1);
        if (seen >> axis & 1)
            return PX_REJECT(setup, "order has axis %d twice", axis);
        seen |= 1U << axis;
    }
    return true;
}

static bool check_layout(transpose *self, px_side side)
{
    px_setup *setup = &self->builder.setup;
    pexch_layout *layout = &self->layouts[side];
    if (check_order(setup, self->grid->dims, layout->order))
        px_grid_check_blocks(&self->builder, self->grid, layout->blocks, layout->n_blocks,
                             side == PX_OWNER ? 0 : self->layouts[PX_OWNER].n_blocks);
    return blame(setup, side);
}

static const pexch_block *block_of(const transpose *self, size_t number)
{
    const size_t n_from = self->layouts[PX_OWNER].n_blocks;
    return number < n_from ? &self->layouts[PX_OWNER].blocks[number]
                           : &self->layouts[PX_GHOST].blocks[number - n_from];
}

static px_site site_of(const transpose *self, px_side side, uint32_t number)
{
    px_site site = {
        px_block_box(self->grid, block_of(self, number)), self->builder.setup.rank, number, {0}};
    for (int i = 0; i < self->grid->dims; i++)
        site.order[i] = (uint8_t)self->layouts[side].order[i];
    return site;
}

/* The order in which a box travels: that of from, but with the contiguous axis of to no later than
 * second. Returns whether the two ends have different contiguous axes. */
static bool choose_axes(int dims, const px_site sites[2], int *axes)
{
    int count = 0;
    axes[count++] = sites[PX_OWNER].order[0];
    const int crossing = sites[PX_GHOST].order[0];
    if (crossing != axes[0])
        axes[count++] = crossing;
    for (int i = 1; i < dims; i++)
        if (sites[PX_OWNER].order[i] != crossing)
            axes[count++] = sites[PX_OWNER].order[i];
    return crossing != axes[0];
}

/* The move's axis 0 is left with one entry, for px_move_simplify to join with the next if it can.
 */
static px_place place_of(const transpose *self, const px_site *site, const px_box *box,
                         const int *axes)
{
    const pexch_block block = px_block_padded(self->grid, block_of(self, site->block));
    px_place place = {.array = site->block, .step = {1}};
    size_t steps[PEXCH_MAX_DIMS] = {0}, step = 1;
    for (int i = 0; i < self->grid->dims; i++) {
        const int axis = site->order[i];
        steps[axis] = step;
        place.first += step * (size_t)(box->start[axis] - block.start[axis] + block.origin[axis]);
        step *= (size_t)block.allocated[axis];
    }
    for (int i = 0; i < self->grid->dims; i++)
        place.step[1 + i] = steps[axes[i]];
    return place;
}

static void add_box(transpose *self, const px_contact *contact, const px_site sites[2],
                    const px_box *box, const int *axes)
{
    px_move move = {.dims = 1 + self->grid->dims, .count = {1}};
    for (int i = 0; i < self->grid->dims; i++)
        move.count[1 + i] = (size_t)(box->end[axes[i]] - box->start[axes[i]]);
    move.place[contact->side] = place_of(self, &sites[contact->side], box, axes);
    if (contact->other.rank == self->builder.setup.rank) {
        move.place[PX_OWNER] = place_of(self, &sites[PX_OWNER], box, axes);
        px_build_move(&self->builder, &self->builder.pattern->moves[PX_LOCAL], &move);
    } else {
        px_build_remote(&self->builder, contact->other.rank, contact->side, &move);
    }
}

static void add_contact(transpose *self, const px_contact *contact)
{
    px_site sites[2] = {contact->other, contact->other};
    sites[contact->side] = site_of(self, contact->side, contact->block);
    px_box box = sites[PX_OWNER].box;
    const px_box *wanted = &sites[PX_GHOST].box;
    for (int axis = 0; axis < self->grid->dims; axis++) {
        box.start[axis] =
            wanted->start[axis] > box.start[axis] ? wanted->start[axis] : box.start[axis];
        box.end[axis] = wanted->end[axis] < box.end[axis] ? wanted->end[axis] : box.end[axis];
    }
    int axes[PEXCH_MAX_DIMS] = {0};
    const bool has_strips =
        choose_axes(self->grid->dims, sites, axes) && box.end[axes[1]] - box.start[axes[1]] > 1;
    int64_t *start = &box.start[axes[0]], *end = &box.end[axes[0]];
    for (const int64_t last = *end; *start < last && px_setup_ok(&self->builder.setup);
         *start = *end) {
        *end = has_strips && last - *start > WIDEST_STRIP ? *start + WIDEST_STRIP : last;
        add_box(self, contact, sites, &box, axes);
    }
}

/* Collective. The first search only looks for blocks of to that overlap. */
static void connect_layouts(transpose *self)
{
    px_setup *setup = &self->builder.setup;
    const pexch_layout *from = &self->layouts[PX_OWNER], *to = &self->layouts[PX_GHOST];
    pexch_grid cells = {.dims = self->grid->dims};
    memcpy(cells.extent, self->grid->extent, sizeof cells.extent);
    size_t count;
    free(px_grid_find_contacts(setup, &cells, to, &(pexch_layout){0}, &count));
    blame(setup, PX_GHOST);
    if (!px_setup_agree(setup, NULL, 0))
        return;
    px_contact *contacts = px_grid_find_contacts(setup, &cells, from, to, &count);
    blame(setup, PX_OWNER);
    for (size_t i = 0; i < count && px_setup_ok(setup); i++) {
        const bool meets_itself =
            contacts[i].side == PX_GHOST && contacts[i].block < from->n_blocks;
        if (!meets_itself)
            add_contact(self, &contacts[i]);
    }
    free(contacts);
}

pexch_status pexch_plan_create_transpose(pexch_context *context, const char *name,
                                         const pexch_grid *grid, const pexch_layout *from,
                                         const pexch_layout *to, pexch_plan **plan)
{
    transpose self = {.grid = grid};
    px_setup *setup = &self.builder.setup;
    if (from && to) {
        self.layouts[PX_OWNER] = *from;
        self.layouts[PX_GHOST] = *to;
    }
    const size_t n_from = self.layouts[PX_OWNER].n_blocks, n_to = self.layouts[PX_GHOST].n_blocks;
    /* Too many blocks are refused below. */
    const size_t n_blocks = n_from > INT32_MAX || n_to > INT32_MAX ? 0 : n_from + n_to;
    if (px_build_begin(&self.builder, context, __func__, name, n_blocks, plan)) {
        if (n_blocks == 0 && (n_from > 0 || n_to > 0))
            px_error_set(&setup->error, PEXCH_ERR_ARGUMENT,
                         "a layout has more than 2^31 - 1 blocks");
        if (px_setup_present(setup, "from", from, 1) && px_setup_present(setup, "to", to, 1) &&
            px_setup_ok(setup) && px_grid_check(grid, &setup->error) &&
            check_layout(&self, PX_OWNER))
            check_layout(&self, PX_GHOST);
        if (px_grid_agree(setup, grid))
            connect_layouts(&self);
    }
    px_build_purpose(&self.builder, PX_REDISTRIBUTION, n_from);
    return px_build_end(&self.builder);
}
