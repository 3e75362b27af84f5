/* Staggered and shallow fields move other entries than the cells of their plan. A grid plan keeps
 * what it takes to work those out, with no communication, when such a field first comes. */
#ifndef PX_PLAN_GRID_HALOS_H
#define PX_PLAN_GRID_HALOS_H

#include "plan/grid/grid.h"

#define PX_STAGGERED_FLAGS (PEXCH_FIELD_STAGGERED(PEXCH_MAX_DIMS) - PEXCH_FIELD_STAGGERED(0))
#define PX_DEPTH_FLAGS PEXCH_FIELD_DEPTH(255)
#define PX_HALO_FLAGS (PX_STAGGERED_FLAGS | PX_DEPTH_FLAGS)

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
    px_contact *contacts; /* each once, in the order that both ranks see */
    size_t n_contacts;
} px_grid_halos;

/* The plan's pattern for fields with these PX_HALO_FLAGS. If NULL, the request has failed. */
const px_pattern *px_grid_pattern(pexch_plan *plan, unsigned flags, pexch_request *request);

/* The entries of a block's whole array; SIZE_MAX if they are too many to index. */
size_t px_grid_array_size(const px_grid_halos *halos, size_t block, unsigned flags);

/* Gives the builder's pattern the moves and lengths of fields with these flags. */
void px_grid_add_regions(px_builder *builder, const px_grid_halos *halos, unsigned flags);

#endif
