/* A plan, whatever kind it was made as: its neighbours, its moves, and its cached schedules. */
#ifndef PX_PLAN_PLAN_H
#define PX_PLAN_PLAN_H

#include "context/call.h"
#include "schedule/device.h"

/* What a plan was made for, which decides the calls that can run it. */
typedef enum px_purpose {
    PX_HALO,           /* update and accumulate */
    PX_GRID,           /* those, and combine */
    PX_INDEX_LISTS,    /* a halo's, on one array for both its blocks; and a redistribution's */
    PX_REDISTRIBUTION, /* forward, backward and accumulate_backward */
    PX_SHARED_IDS      /* combine */
} px_purpose;

struct pexch_plan {
    px_handle handle;
    px_purpose purpose;
    bool is_grid;                /* its arrays are blocks, whose sizes it knows */
    struct px_grid_halos *halos; /* of a grid's halo; else NULL */
    size_t n_blocks;
    size_t
        n_from_blocks; /* for forward and backward: these come first, and are the side PX_OWNER */
    size_t most_entries, most_neighbors; /* as in a px_job */
    int n_threads;
    int number; /* the same on every rank, and no other live plan's; else -1 */
    px_neighborhood neighborhood;
    px_pattern pattern;     /* of plain fields; those of others follow it */
    struct px_run *run;     /* kept from the first on */
    px_schedule *schedules; /* the latest used first */
    px_device_state device;
};

extern const px_handle_kind px_plan_kind;

#endif
