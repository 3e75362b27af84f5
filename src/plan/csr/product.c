/* The plan and the local column numbers that a product y = A x needs. */
#include "plan/csr/check.h"
#include "plan/ids/ghosts.h"
#include "plan/share.h"
#include "plan/sort.h"

#include <stdlib.h>

typedef struct numbering {
    int64_t first, end; /* of the owned entries of x */
    px_pair *remote;    /* for each entry in another rank's column: that column, and the entry */
    size_t n_remote;
    int64_t *ghost_ids; /* ascending, so that each neighbour's are unpacked as one run */
    size_t n_ghosts;
} numbering;

static bool owns(const numbering *x, int64_t column)
{
    return column >= x->first && column < x->end;
}

static void find_ghosts(px_setup *setup, const pexch_csr *part, numbering *x)
{
    const bool square = part->global_rows == part->global_columns;
    x->first =
        square ? part->first_row : px_share_start(part->global_columns, setup->size, setup->rank);
    x->end = square ? part->first_row + part->n_rows
                    : px_share_start(part->global_columns, setup->size, setup->rank + 1);
    const size_t n_entries = px_csr_entries(part);
    size_t n_remote = 0;
    for (size_t i = 0; i < n_entries; i++)
        n_remote += !owns(x, part->columns[i]);
    x->remote = px_setup_take(setup, n_remote, sizeof *x->remote);
    for (size_t i = 0; x->remote && i < n_entries; i++)
        if (!owns(x, part->columns[i]))
            x->remote[x->n_remote++] = (px_pair){(uint64_t)part->columns[i], i};
    px_sort_pairs(setup, x->remote, x->n_remote);
    x->ghost_ids = px_setup_take(setup, x->n_remote, sizeof *x->ghost_ids);
    for (size_t i = 0; x->ghost_ids && i < x->n_remote; i = px_group_end(x->remote, x->n_remote, i))
        x->ghost_ids[x->n_ghosts++] = (int64_t)x->remote[i].key;
}

static void renumber(const pexch_csr *part, const numbering *x, int64_t *local_columns)
{
    const size_t n_entries = px_csr_entries(part);
    for (size_t i = 0; i < n_entries; i++)
        local_columns[i] = part->columns[i] - x->first;
    int64_t ghost = x->end - x->first;
    for (size_t i = 0; i < x->n_remote; i++) {
        ghost += i > 0 && x->remote[i].key != x->remote[i - 1].key;
        local_columns[x->remote[i].value] = ghost;
    }
}

pexch_status pexch_plan_create_csr(pexch_context *context, const char *name, const pexch_csr *part,
                                   int64_t *local_columns, size_t *n_ghosts, pexch_plan **plan)
{
    px_builder builder;
    px_setup *setup = &builder.setup;
    numbering x = {0};
    const bool active = px_build_begin(&builder, context, __func__, name, 1, plan);
    if (active) {
        px_setup_present(setup, "n_ghosts", n_ghosts, 1);
        if (px_csr_check(setup, "part", part, false))
            px_setup_present(setup, "local_columns", local_columns, px_csr_entries(part));
    }
    if (active && px_csr_check_parts(setup, part, -1)) {
        find_ghosts(setup, part, &x);
        const size_t n_owned = (size_t)(x.end - x.first);
        px_build_ghost_array(&builder, n_owned, x.ghost_ids, x.n_ghosts);
        px_build_ghosts(&builder, n_owned, x.ghost_ids, x.n_ghosts);
    }
    /* Last, as the columns that it may overwrite must survive a failure on any rank. */
    const pexch_status status = px_build_end(&builder);
    if (status == PEXCH_OK && active)
        renumber(part, &x, local_columns);
    if (status == PEXCH_OK && n_ghosts)
        *n_ghosts = x.n_ghosts;
    free(x.ghost_ids);
    free(x.remote);
    return status;
}
