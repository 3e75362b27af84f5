/* Halo plans. */
#include "binding.h"

PX_EXPORT pexch_status pexch_fortran_plan_create_ghosts(px_handle **context,
                                                        const CFI_cdesc_t *name, size_t n_owned,
                                                        const CFI_cdesc_t *ghost_ids,
                                                        px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_view ghosts = px_view_of(ghost_ids);
    pexch_status status =
        pexch_plan_create_ghosts(PX_GET(*context, context), px_handle_text(made), n_owned,
                                 ghosts.data, ghosts.count, PX_PLACE(made, plan));
    return px_handle_keep(status, ghosts.fault, made, plan);
}

PX_EXPORT pexch_status pexch_fortran_plan_create_ids(px_handle **context, const CFI_cdesc_t *name,
                                                     const CFI_cdesc_t *owned_ids,
                                                     const CFI_cdesc_t *ghost_ids, px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_view owned = px_view_of(owned_ids);
    px_view ghosts = px_view_of(ghost_ids);
    pexch_status status =
        pexch_plan_create_ids(PX_GET(*context, context), px_handle_text(made), owned.data,
                              owned.count, ghosts.data, ghosts.count, PX_PLACE(made, plan));
    return px_handle_keep(status, owned.fault ? owned.fault : ghosts.fault, made, plan);
}

PX_EXPORT pexch_status pexch_fortran_plan_create_lists(px_handle **context, const CFI_cdesc_t *name,
                                                       const CFI_cdesc_t *sends,
                                                       const CFI_cdesc_t *recvs, px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_note note = {0};
    px_list out = px_list_of(*context, 0, sends, &note);
    px_list in = px_list_of(*context, 1, recvs, &note);
    pexch_status status =
        pexch_plan_create_lists(PX_GET(*context, context), px_handle_text(made), out.entries,
                                out.count, in.entries, in.count, PX_PLACE(made, plan));
    return px_handle_keep(status, note.fault, made, plan);
}

PX_EXPORT pexch_status pexch_fortran_grid_split(const pexch_grid *grid, int n_ranks, int rank,
                                                pexch_block *block)
{
    return px_finish(pexch_grid_split(grid, n_ranks, rank, block), NULL, NULL);
}

PX_EXPORT pexch_status pexch_fortran_plan_create_grid(px_handle **context, const CFI_cdesc_t *name,
                                                      const pexch_grid *grid,
                                                      const CFI_cdesc_t *blocks, px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_view owned = px_view_of(blocks);
    pexch_status status =
        pexch_plan_create_grid(PX_GET(*context, context), px_handle_text(made), grid, owned.data,
                               owned.count, PX_PLACE(made, plan));
    if (made)
        made->n_blocks = owned.count;
    return px_handle_keep(status, owned.fault, made, plan);
}

/* The library wants the number of fields for each block, and Fortran knows the number for all. */
static px_list fields_of(px_handle *plan, const CFI_cdesc_t *fields, px_note *note)
{
    px_list list = px_list_of(plan, 0, fields, note);
    if (!plan || plan->n_blocks < 2)
        return list;
    if (list.count % plan->n_blocks == 0)
        return (px_list){list.entries, list.count / plan->n_blocks};
    note->fault = "every block needs the same number of fields";
    return (px_list){NULL, list.count};
}

PX_EXPORT pexch_status pexch_fortran_plan_update(px_handle **plan, const CFI_cdesc_t *fields,
                                                 px_pending *pending)
{
    px_note note = {0};
    px_list list = fields_of(*plan, fields, &note);
    pexch_status status = pexch_plan_update(PX_GET(*plan, plan), list.entries, list.count,
                                            PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_plan_accumulate(px_handle **plan, const CFI_cdesc_t *fields,
                                                     pexch_op op, px_pending *pending)
{
    px_note note = {0};
    px_list list = fields_of(*plan, fields, &note);
    pexch_status status = pexch_plan_accumulate(PX_GET(*plan, plan), list.entries, list.count, op,
                                                PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}
