/* Structured grids: checks, the search for neighbouring blocks, and the regions that two share. */
#ifndef PX_PLAN_GRID_GRID_H
#define PX_PLAN_GRID_GRID_H

#include "plan/builder.h"

/* Cells from start up to end. Those of a halo may lie outside the grid. */
typedef struct px_box {
    int64_t start[PEXCH_MAX_DIMS], end[PEXCH_MAX_DIMS];
} px_box;

/* A block that is not empty, as any rank can name it. */
typedef struct px_site {
    px_box box;
    int rank;
    uint32_t block;
    uint8_t
        order[PEXCH_MAX_DIMS + 2]; /* of its array's axes, in a transpose; the rest is padding */
} px_site;

/* One of this rank's blocks, on side, has another on the opposite side. */
typedef struct px_contact {
    px_site other;
    uint32_t block;
    px_side side;
} px_contact;

/* What a grid must satisfy for any use. */
bool px_grid_check(const pexch_grid *grid, px_error *error);

/* The limits of a plan, and some of its blocks, from first on; sets their lengths. */
bool px_grid_check_blocks(px_builder *builder, const pexch_grid *grid, const pexch_block *blocks,
                          size_t n_blocks, size_t first);

/* Collective. Whether no rank has failed, and all have the same grid. */
bool px_grid_agree(px_setup *setup, const pexch_grid *grid);

bool px_block_empty(const pexch_grid *grid, const pexch_block *block);
px_box px_block_box(const pexch_grid *grid, const pexch_block *block);

/* The block with allocated and origin spelt out on every axis. */
pexch_block px_block_padded(const pexch_grid *grid, const pexch_block *block);

/* The box and its ghost cells. */
px_box px_halo_of(const pexch_grid *grid, const px_box *box);

/* By axis, the periods by which a box can be shifted to meet another, from first to last. */
typedef struct px_images {
    int64_t first[PEXCH_MAX_DIMS], last[PEXCH_MAX_DIMS];
} px_images;

/* False if no shift makes owned meet wanted. */
bool px_find_images(const pexch_grid *grid, const px_box *owned, const px_box *wanted,
                    px_images *images);

/* Counts through the images, the first axis fastest. False after the last. */
bool px_next_image(int dims, const px_images *images, int64_t *image);

/* Collective. The contacts, for free(), wherever the halo of any block of owners or guests meets a
 * block of owners, and this rank has either. They come by rank, by side, and then in an order that
 * both ranks share. The guests are numbered after the owners. Refuses owners that overlap. */
px_contact *px_grid_find_contacts(px_setup *setup, const pexch_grid *grid,
                                  const pexch_layout *owners, const pexch_layout *guests,
                                  size_t *n_contacts);

#endif
