/* Staggered, shallow and one-sided fields, and combinations, move other entries than the cells of
 * their plan. A grid plan keeps what it takes to work those out, with no communication, when such a
 * field first comes. */
#ifndef PX_PLAN_GRID_HALOS_H
#define PX_PLAN_GRID_HALOS_H

#include "plan/grid/grid.h"

#define PX_STAGGERED_FLAGS (PEXCH_FIELD_STAGGERED(PEXCH_MAX_DIMS) - PEXCH_FIELD_STAGGERED(0))
#define PX_DEPTH_FLAGS PEXCH_FIELD_DEPTH(255)
#define PX_ALL_AXES ((1U << PEXCH_MAX_DIMS) - 1)
#define PX_SKIP_FLAGS (PX_ALL_AXES * (PEXCH_FIELD_SKIP_LOW(0) | PEXCH_FIELD_SKIP_HIGH(0)))
#define PX_HALO_FLAGS (PX_STAGGERED_FLAGS | PX_DEPTH_FLAGS | PX_SKIP_FLAGS)
/* Beside those, it marks a pattern of pexch_plan_combine. */
#define PX_COMBINING (1U << 31)

static inline bool px_is_staggered(unsigned flags, int axis)
{
    return flags & PEXCH_FIELD_STAGGERED(axis);
}

/* 0 for all layers. */
static inline int px_depth_of(unsigned flags)
{
    return (int)((flags & PX_DEPTH_FLAGS) / PEXCH_FIELD_DEPTH(1));
}

/* A grid plan's own state. */
typedef struct px_grid_halos {
    pexch_grid grid;
    int rank;
    pexch_block *blocks;  /* with allocated and origin spelt out */
    px_contact *contacts; /* that any call may need; each once, in the order that both ranks see */
    size_t n_contacts;
} px_grid_halos;

/* The plan's pattern for fields with these PX_HALO_FLAGS, and perhaps PX_COMBINING. If NULL, the
 * request has failed. */
const px_pattern *px_grid_pattern(pexch_plan *plan, unsigned flags, pexch_request *request);

/* The entries of a block's whole array; SIZE_MAX if they are too many to index. */
size_t px_grid_array_size(const px_grid_halos *halos, size_t block, unsigned flags);

/* The grid, with no more ghost layers than a field with these flags moves. */
pexch_grid px_grid_for_field(const px_grid_halos *halos, unsigned flags);

/* A field's entries that are these cells, or bound them. */
px_box px_entries_of(const pexch_grid *grid, unsigned flags, px_box cells);

/* Finds entries in the array of one of this rank's blocks, whose length must then cover them; or
 * fails the builder. */
bool px_grid_locate(px_builder *builder, unsigned flags, size_t block, const px_box *entries,
                    px_place *place);

/* Starts the pattern's lengths with the blocks' own entries, which even a lone array holds. */
void px_grid_cover_blocks(px_builder *builder, unsigned flags);

/* Gives the builder's pattern the moves and portions of pexch_plan_combine. */
void px_grid_add_copies(px_builder *builder, unsigned flags);

/* Gives the builder's pattern the moves and lengths of fields with these flags. */
void px_grid_add_regions(px_builder *builder, unsigned flags);

#endif
