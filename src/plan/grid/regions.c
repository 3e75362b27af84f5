/* The moves of a grid. A region is where a periodic image of one block meets the halo of another,
 * so an edge or corner is part of a face whenever one block owns both. The two ranks work out the
 * same regions in the same order, from the same two boxes.
 *
 * A staggered field moves the faces of a region's cells, less those of the ghost block's own cells.
 * So it reads only entries that no move writes, but two regions that touch both write the faces
 * between them. */
#include "plan/grid/halos.h"

#include <string.h>

typedef struct meeting {
    px_builder *builder;
    const px_grid_halos *halos;
    pexch_grid grid; /* with no more ghost layers than the field moves */
    unsigned flags;
    px_site sites[2]; /* by side */
} meeting;

static void add_move(const meeting *pair, const px_box *ghosts, const int64_t *shift)
{
    px_move move = {.dims = pair->grid.dims};
    px_box entries[2] = {*ghosts, *ghosts};
    for (int axis = 0; axis < move.dims; axis++) {
        entries[PX_OWNER].start[axis] -= shift[axis];
        entries[PX_OWNER].end[axis] -= shift[axis];
        move.count[axis] = (size_t)(ghosts->end[axis] - ghosts->start[axis]);
    }
    const int rank = pair->halos->rank;
    for (px_side side = PX_OWNER; side <= PX_GHOST; side++)
        if (pair->sites[side].rank == rank &&
            !px_grid_locate(pair->builder, pair->flags, pair->sites[side].block, &entries[side],
                            &move.place[side]))
            return;
    if (pair->sites[PX_OWNER].rank != rank)
        px_build_remote(pair->builder, pair->sites[PX_OWNER].rank, PX_GHOST, &move);
    else if (pair->sites[PX_GHOST].rank != rank)
        px_build_remote(pair->builder, pair->sites[PX_GHOST].rank, PX_OWNER, &move);
    else
        px_build_move(pair->builder, &pair->builder->pattern->moves[PX_LOCAL], &move);
}

static bool overlap(int dims, const px_box *a, const px_box *b)
{
    for (int axis = 0; axis < dims; axis++)
        if (a->end[axis] <= b->start[axis] || b->end[axis] <= a->start[axis])
            return false;
    return true;
}

/* Moves all but the ghost block's own entries. Cutting the slowest axis first keeps rows long. */
static void add_moves_around(const meeting *pair, px_box rest, const int64_t *shift)
{
    const px_box own = px_entries_of(&pair->grid, pair->flags, pair->sites[PX_GHOST].box);
    if (!overlap(pair->grid.dims, &rest, &own)) {
        add_move(pair, &rest, shift);
        return;
    }
    for (int axis = pair->grid.dims - 1; axis >= 0; axis--) {
        if (rest.start[axis] < own.start[axis]) {
            px_box below = rest;
            below.end[axis] = rest.start[axis] = own.start[axis];
            add_move(pair, &below, shift);
        }
        if (rest.end[axis] > own.end[axis]) {
            px_box above = rest;
            above.start[axis] = rest.end[axis] = own.end[axis];
            add_move(pair, &above, shift);
        }
    }
}

static void add_region(const meeting *pair, const px_box *wanted, const int64_t *image)
{
    const px_box *owned = &pair->sites[PX_OWNER].box;
    px_box cells = *wanted;
    int64_t shift[PEXCH_MAX_DIMS] = {0};
    for (int axis = 0; axis < pair->grid.dims; axis++) {
        shift[axis] = image[axis] * pair->grid.extent[axis];
        if (cells.start[axis] < owned->start[axis] + shift[axis])
            cells.start[axis] = owned->start[axis] + shift[axis];
        if (cells.end[axis] > owned->end[axis] + shift[axis])
            cells.end[axis] = owned->end[axis] + shift[axis];
    }
    add_moves_around(pair, px_entries_of(&pair->grid, pair->flags, cells), shift);
}

static void add_images(const meeting *pair, const px_box *wanted)
{
    px_images images = {{0}, {0}};
    if (!px_find_images(&pair->grid, &pair->sites[PX_OWNER].box, wanted, &images))
        return;
    int64_t image[PEXCH_MAX_DIMS];
    memcpy(image, images.first, sizeof image);
    do
        add_region(pair, wanted, image);
    while (px_setup_ok(&pair->builder->setup) && px_next_image(pair->grid.dims, &images, image));
}

static void add_meeting(const meeting *pair)
{
    const px_box *box = &pair->sites[PX_GHOST].box;
    const px_box halo = px_halo_of(&pair->grid, box);
    if (!(pair->grid.flags & PEXCH_GRID_FACES_ONLY)) {
        add_images(pair, &halo);
        return;
    }
    for (int axis = 0; axis < pair->grid.dims; axis++) {
        px_box low = *box, high = *box;
        low.start[axis] = halo.start[axis];
        low.end[axis] = box->start[axis];
        high.start[axis] = box->end[axis];
        high.end[axis] = halo.end[axis];
        add_images(pair, &low);
        add_images(pair, &high);
    }
}

void px_grid_add_regions(px_builder *builder, unsigned flags)
{
    const px_grid_halos *halos = builder->plan->halos;
    meeting pair = {.builder = builder,
                    .halos = halos,
                    .grid = px_grid_for_field(halos, flags),
                    .flags = flags};
    px_grid_cover_blocks(builder, flags);
    for (size_t i = 0; i < halos->n_contacts && px_setup_ok(&builder->setup); i++) {
        const px_contact *contact = &halos->contacts[i];
        pair.sites[contact->side] =
            (px_site){px_block_box(&pair.grid, &halos->blocks[contact->block]),
                      halos->rank,
                      contact->block,
                      {0}};
        pair.sites[px_opposite(contact->side)] = contact->other;
        add_meeting(&pair);
    }
    builder->pattern->is_one_sided = flags & PX_SKIP_FLAGS;
    builder->pattern->repeats[PX_GHOST] = flags & PX_STAGGERED_FLAGS;
    for (int list = 0; list < PX_MOVE_LISTS; list++)
        px_build_twins(builder, list);
}
