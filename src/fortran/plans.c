/* Plans. */
#include "binding.h"

static const char no_memory[] = "there is no memory for the shapes of the blocks";

PX_EXPORT pexch_status pexch_fortran_plan_create_ghosts(px_handle **context,
                                                        const CFI_cdesc_t *name, size_t n_owned,
                                                        const CFI_cdesc_t *ghost_ids,
                                                        px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_view ghosts = px_view_of_list(ghost_ids);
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
    px_view owned = px_view_of_list(owned_ids);
    px_view ghosts = px_view_of_list(ghost_ids);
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
    px_view owned = px_view_of_list(blocks);
    if (made && !px_blocks_keep(&made->blocks[PX_FROM], grid, owned, NULL))
        owned = px_view_refused(owned, no_memory);
    pexch_status status =
        pexch_plan_create_grid(PX_GET(*context, context), px_handle_text(made), grid, owned.data,
                               owned.count, PX_PLACE(made, plan));
    return px_handle_keep(status, owned.fault, made, plan);
}

PX_EXPORT pexch_status pexch_fortran_plan_update(px_handle **plan, const CFI_cdesc_t *fields,
                                                 px_pending *pending)
{
    px_note note = {0};
    px_list list = px_fields_of(*plan, PX_FROM, "fields", true, fields, &note);
    pexch_status status = pexch_plan_update(PX_GET(*plan, plan), list.entries, list.count,
                                            PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

static px_list fields_under(pexch_op op, px_handle *plan, const CFI_cdesc_t *fields, px_note *note)
{
    px_list list = px_fields_of(plan, PX_FROM, "fields", true, fields, note);
    const char *fault = px_op_fault(note->kind, op);
    return fault ? px_list_refused(list.count, note, fault) : list;
}

PX_EXPORT pexch_status pexch_fortran_plan_accumulate(px_handle **plan, const CFI_cdesc_t *fields,
                                                     pexch_op op, px_pending *pending)
{
    px_note note = {0};
    px_list list = fields_under(op, *plan, fields, &note);
    pexch_status status = pexch_plan_accumulate(PX_GET(*plan, plan), list.entries, list.count, op,
                                                PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_plan_create_shared(px_handle **context,
                                                        const CFI_cdesc_t *name,
                                                        const CFI_cdesc_t *ids, px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_view view = px_view_of_list(ids);
    pexch_status status = pexch_plan_create_shared(PX_GET(*context, context), px_handle_text(made),
                                                   view.data, view.count, PX_PLACE(made, plan));
    return px_handle_keep(status, view.fault, made, plan);
}

PX_EXPORT pexch_status pexch_fortran_plan_combine(px_handle **plan, const CFI_cdesc_t *fields,
                                                  pexch_op op, px_pending *pending)
{
    px_note note = {0};
    px_list list = fields_under(op, *plan, fields, &note);
    pexch_status status = pexch_plan_combine(PX_GET(*plan, plan), list.entries, list.count, op,
                                             PX_PLACE(pending, request));
    return px_finish(status, note.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_grid_split_into(const pexch_grid *grid,
                                                     const CFI_cdesc_t *parts, int n_ranks,
                                                     int rank, pexch_block *block)
{
    const px_view view = px_view_of_list(parts);
    if (grid->dims > 0 && view.count < (size_t)grid->dims)
        return px_binding_refuse(
            "pexch_grid_split_into: parts has %zu entries, but the grid has %d axes", view.count,
            grid->dims);
    return px_finish(pexch_grid_split_into(grid, view.data, n_ranks, rank, block), view.fault,
                     NULL);
}

/* Makes the axes count from 0. False unless each of the grid's is listed once. */
static bool read_order(px_view given, int dims, int *order)
{
    const int *axes = given.data;
    unsigned listed = 0;
    if (dims > PEXCH_MAX_DIMS || given.count != (size_t)dims)
        return false;
    for (int place = 0; place < dims; place++) {
        if (axes[place] < 1 || axes[place] > dims)
            return false;
        order[place] = axes[place] - 1;
        listed |= 1U << order[place];
    }
    return listed == (1U << dims) - 1;
}

/* One that is at fault has a NULL list, which the library refuses on every rank. */
static pexch_layout layout_of(px_handle *plan, px_side side, const pexch_grid *grid,
                              const CFI_cdesc_t *blocks, const CFI_cdesc_t *order,
                              const char **fault)
{
    const px_view held = px_view_of_list(blocks), axes = px_view_of_list(order);
    pexch_layout layout = {held.data, held.count, {0}};
    if (axes.count > 0 && !read_order(axes, grid->dims, layout.order))
        *fault = "a layout's order must list each axis once, from 1 to dims";
    else if (plan &&
             !px_blocks_keep(&plan->blocks[side], grid, held, axes.count > 0 ? layout.order : NULL))
        *fault = no_memory;
    else
        return layout;
    return (pexch_layout){NULL, 1, {0}};
}

PX_EXPORT pexch_status pexch_fortran_plan_create_transpose(
    px_handle **context, const CFI_cdesc_t *name, const pexch_grid *grid, const CFI_cdesc_t *from,
    const CFI_cdesc_t *from_order, const CFI_cdesc_t *to, const CFI_cdesc_t *to_order,
    px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    const char *fault = NULL;
    const pexch_layout old = layout_of(made, PX_FROM, grid, from, from_order, &fault);
    const pexch_layout new = layout_of(made, PX_TO, grid, to, to_order, &fault);
    pexch_status status = pexch_plan_create_transpose(
        PX_GET(*context, context), px_handle_text(made), grid, &old, &new, PX_PLACE(made, plan));
    return px_handle_keep(status, fault, made, plan);
}

PX_EXPORT pexch_status pexch_fortran_plan_create_repartition(px_handle **context,
                                                             const CFI_cdesc_t *name,
                                                             const CFI_cdesc_t *from_ids,
                                                             const CFI_cdesc_t *to_ids,
                                                             px_handle **plan)
{
    px_handle *made = px_handle_new(*context, name);
    px_view old = px_view_of_list(from_ids);
    px_view new = px_view_of_list(to_ids);
    pexch_status status =
        pexch_plan_create_repartition(PX_GET(*context, context), px_handle_text(made), old.data,
                                      old.count, new.data, new.count, PX_PLACE(made, plan));
    return px_handle_keep(status, old.fault ? old.fault : new.fault, made, plan);
}

/* The lists of both sides, and the number of fields for each block. */
typedef struct field_pair {
    const pexch_field *from, *to;
    size_t count;
    size_t traits;
    const char *fault;
} field_pair;

/* A side without blocks has no say in the number. */
static field_pair pair_of(px_handle *plan, const CFI_cdesc_t *from, const CFI_cdesc_t *to,
                          px_side written)
{
    px_note note = {0};
    px_list old = px_fields_of(plan, PX_FROM, "from", written == PX_FROM, from, &note);
    px_list new = px_fields_of(plan, PX_TO, "to", written == PX_TO, to, &note);
    const bool has_from = plan && plan->blocks[PX_FROM].count > 0;
    const bool has_to = plan && plan->blocks[PX_TO].count > 0;
    if (!note.fault && has_from && has_to && old.count != new.count)
        note.fault = "from and to differ in the number of fields or planes for each block";
    if (note.fault)
        return (field_pair){.count = 1, .fault = note.fault};
    return (field_pair){old.entries, new.entries, has_from ? old.count : new.count, note.kind,
                        NULL};
}

PX_EXPORT pexch_status pexch_fortran_plan_forward(px_handle **plan, const CFI_cdesc_t *from,
                                                  const CFI_cdesc_t *to, px_pending *pending)
{
    field_pair pair = pair_of(*plan, from, to, PX_TO);
    pexch_status status = pexch_plan_forward(PX_GET(*plan, plan), pair.from, pair.to, pair.count,
                                             PX_PLACE(pending, request));
    return px_finish(status, pair.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_plan_backward(px_handle **plan, const CFI_cdesc_t *to,
                                                   const CFI_cdesc_t *from, px_pending *pending)
{
    field_pair pair = pair_of(*plan, from, to, PX_FROM);
    pexch_status status = pexch_plan_backward(PX_GET(*plan, plan), pair.to, pair.from, pair.count,
                                              PX_PLACE(pending, request));
    return px_finish(status, pair.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_plan_accumulate_backward(px_handle **plan,
                                                              const CFI_cdesc_t *to,
                                                              const CFI_cdesc_t *from, pexch_op op,
                                                              px_pending *pending)
{
    field_pair pair = pair_of(*plan, from, to, PX_FROM);
    const char *fault = px_op_fault(pair.traits, op);
    if (fault)
        pair = (field_pair){.count = 1, .fault = fault};
    pexch_status status = pexch_plan_accumulate_backward(
        PX_GET(*plan, plan), pair.to, pair.from, pair.count, op, PX_PLACE(pending, request));
    return px_finish(status, pair.fault, pending);
}

PX_EXPORT pexch_status pexch_fortran_plan_set_stream(px_handle **plan, void *stream)
{
    return px_finish(pexch_plan_set_stream(PX_GET(*plan, plan), stream), NULL, NULL);
}

PX_EXPORT pexch_device_support pexch_fortran_query_device_support(void)
{
    const pexch_device_support support = pexch_query_device_support();
    /* The module has a last error of its own, which must get the reason. */
    if (support != PEXCH_DEVICE_READY)
        px_finish(PEXCH_ERR_DEVICE, NULL, NULL);
    return support;
}
