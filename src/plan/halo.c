/* Halos on the executor: pack, copy locally while the messages travel, and unpack at completion.
 *
 * Why it is correct: all that leaves is packed before anything is written. Nothing is unpacked
 * until all has arrived, and then in the order of the plan's moves, so no result depends on timing
 * or on the link. Entries that move in place are read or written by nothing else. */
#include "copy/kernels.h"
#include "plan/grid/halos.h"
#include "plan/run.h"

#include <string.h>

typedef enum run_job { PACK, COPY_LOCALLY, UNPACK } run_job;

static void view_blocks(const px_run *self, const pexch_field *field, size_t value_bytes)
{
    pexch_plan *plan = px_plan_of(self);
    for (size_t block = 0; block < plan->n_blocks; block++)
        plan->views[block] = px_view_of(&field[block * self->fields.count], value_bytes);
}

static size_t entries_for(const pexch_plan *plan, const px_grid_halo *halo, size_t neighbor,
                          px_side side)
{
    return halo ? halo->counts[neighbor][side] : plan->neighbors[neighbor].count[side];
}

/* Sets each neighbour's bytes, for fields that move different numbers of entries. */
PX_ASIDE static void size_messages_by_field(const px_run *self)
{
    pexch_plan *plan = px_plan_of(self);
    px_plan_size_messages(plan, 0);
    plan->sized_for = SIZE_MAX;
    for (size_t i = 0; i < self->fields.count && !px_failed(&self->request); i++) {
        const pexch_field *field = &self->fields.list[i];
        const px_grid_halo *halo = px_grid_halo_find(plan, field->flags);
        const size_t entry_bytes = px_type_size(field->type) * field->components;
        for (size_t n = 0; n < plan->n_neighbors; n++)
            for (px_side side = PX_OWNER; side <= PX_GHOST; side++) {
                size_t *bytes = &plan->neighbors[n].bytes[side];
                *bytes += entries_for(plan, halo, n, side) * entry_bytes;
                if (*bytes > plan->longest_message)
                    plan->longest_message = *bytes;
            }
    }
    px_run_trace(self);
}

static px_side side_of(const px_run *self, run_job job)
{
    return job == PACK ? self->from : px_opposite(self->from);
}

/* Takes the views of the messages from the start of this field's entries to their end. Returns the
 * bytes moved. */
static size_t move_field(px_run *self, run_job job, const pexch_field *field)
{
    pexch_plan *plan = px_plan_of(self);
    const px_side side = side_of(self, job);
    const px_grid_halo *halo = px_grid_halo_find(plan, field->flags);
    const px_moves *moves = job == COPY_LOCALLY ? (halo ? &halo->local : &plan->local)
                                                : &(halo ? halo->remote : plan->remote)[side];
    const bool combines = job != PACK && self->from == PX_GHOST;
    const bool writes_twice =
        job != PACK && (plan->ghosts_repeat || field->flags & PX_STAGGERED_FLAGS);
    const size_t value_bytes = px_type_size(field->type);
    const px_pass pass = {.views = plan->views,
                          .from = self->from,
                          .entry_bytes = value_bytes * field->components,
                          .value_bytes = value_bytes,
                          .op = combines ? px_operator_of(field->type, self->op) : NULL};
    const size_t bytes = moves->entries * pass.entry_bytes;
    const size_t n_messages = job == COPY_LOCALLY ? 0 : plan->n_neighbors;
    px_view *messages = plan->views + plan->n_blocks;
    view_blocks(self, field, value_bytes);
    for (size_t i = 0; i < n_messages; i++)
        messages[i].stride = pass.entry_bytes;
    if (moves->count > 0)
        px_moves_run(&pass, moves->list, moves->count,
                     combines || writes_twice ? 1 : px_threads_for(plan, bytes));
    if (job == PACK && field->flags & PEXCH_FIELD_ORIENTED)
        px_flip_signs(plan, side, field);
    for (size_t i = 0; i < n_messages; i++)
        messages[i].data += entries_for(plan, halo, i, side) * pass.entry_bytes;
    return bytes;
}

/* In the order of a message, the widest types first. Returns the bytes moved. */
PX_ASIDE static size_t move_fields(px_run *self, run_job job)
{
    pexch_plan *plan = px_plan_of(self);
    const px_side side = side_of(self, job);
    if ((job == COPY_LOCALLY ? plan->local.count : plan->remote[side].count) == 0)
        return 0;
    double *previous = px_enter_phase(&self->request, job == PACK ? PX_PACK : PX_UNPACK);
    for (size_t i = 0; job != COPY_LOCALLY && i < plan->n_neighbors; i++)
        plan->views[plan->n_blocks + i].data = px_message_of(&plan->neighbors[i], side);
    size_t bytes = 0;
    for (size_t size = 1U << (PX_ALIGNMENTS - 1); size > 0; size /= 2)
        for (size_t i = 0; self->fields.value_sizes & size && i < self->fields.count; i++)
            if (px_type_size(self->fields.list[i].type) == size)
                bytes += move_field(self, job, &self->fields.list[i]);
    px_leave_phase(&self->request, previous);
    return bytes;
}

/* Whether packing or unpacking a side is one copy for each move, which then needs no views. */
PX_INLINE bool is_plain(const px_run *self, const px_moves *moves)
{
    return self->fields.is_plain && moves->are_lines && px_plan_of(self)->threads == 1 &&
           !self->request.engine->stopwatch.enabled;
}

PX_INLINE void copy_lines(const px_run *self, px_side side, bool packs)
{
    const pexch_plan *plan = px_plan_of(self);
    const size_t entry_bytes = self->fields.entry_bytes;
    const px_move *move = plan->remote[side].list;
    for (size_t left = plan->remote[side].count; left > 0; left--, move++) {
        const px_place *own = &move->place[side], *other = &move->place[px_opposite(side)];
        unsigned char *entries =
            (unsigned char *)self->fields.list[own->array].data + own->first * entry_bytes;
        unsigned char *message =
            px_message_of(&plan->neighbors[other->array - plan->n_blocks], side) +
            other->first * entry_bytes;
        unsigned char *to = packs ? message : entries, *from = packs ? entries : message;
        if (own->indices)
            px_copy_picks(&(px_picks){entry_bytes, move->count[0], to, from, entry_bytes,
                                      entry_bytes, packs ? NULL : own->indices,
                                      packs ? own->indices : NULL});
        else if (to != from)
            px_copy_short(to, from, move->count[0] * entry_bytes);
    }
}

static void copy_locally(px_run *self)
{
    const size_t bytes = move_fields(self, COPY_LOCALLY);
    if (bytes == 0)
        return;
    self->request.counters->messages[PX_VIA_SELF]++;
    self->request.counters->bytes[PX_VIA_SELF] += bytes;
}

static bool overlaps_ghosts(const pexch_plan *plan, size_t first, size_t count)
{
    for (size_t i = 0; i < plan->remote[PX_GHOST].count; i++) {
        const px_move *move = &plan->remote[PX_GHOST].list[i];
        const size_t ghost = move->place[PX_GHOST].first;
        if (!move->place[PX_GHOST].indices && ghost < first + count &&
            first < ghost + move->count[0])
            return true;
    }
    return false;
}

/* A long message of consecutive entries needs no copy: MPI moves it from and to the array. Returns
 * those entries as a buffer, or NULL. Only a blocking update can do this, as its receive must wait
 * for the envelope, which shows that the message fits. */
PX_ASIDE static px_buffer *entries_in_place(const px_run *self, px_side side,
                                            const px_neighbor *neighbor)
{
    const pexch_plan *plan = px_plan_of(self);
    px_engine *engine = self->request.engine;
    const size_t count = neighbor->count[side], entry_bytes = self->fields.entry_bytes;
    if (!self->request.blocks || plan->local.count > 0 || plan->ghosts_repeat ||
        !is_plain(self, &plan->remote[side]) || neighbor->rank == engine->rank ||
        px_reads_my_memory(engine, neighbor->rank))
        return NULL;
    const px_move *move = plan->remote[side].list;
    while (&plan->neighbors[move->place[px_opposite(side)].array - plan->n_blocks] != neighbor)
        move++;
    const size_t first = move->place[side].first;
    if (move->count[0] != count || move->place[side].indices ||
        (side == PX_OWNER && overlaps_ghosts(plan, first, count)))
        return NULL;
    const unsigned char *data = self->fields.list->data;
    return px_buffer_slice(engine, NULL, neighbor->rank, data + first * entry_bytes,
                           count * entry_bytes);
}

PX_INLINE void find_entries_in_place(px_run *self, px_side side)
{
    pexch_plan *plan = px_plan_of(self);
    if (PX_LIKELY(plan->longest_message <= PX_POSTED_BODY_BYTES) || self->from != PX_OWNER)
        return;
    for (size_t i = 0; i < plan->n_neighbors && !px_failed(&self->request); i++)
        if (plan->neighbors[i].bytes[side] > PX_POSTED_BODY_BYTES)
            plan->neighbors[i].buffer = entries_in_place(self, side, &plan->neighbors[i]);
}

PX_INLINE void start(px_run *self, px_side from)
{
    const pexch_plan *plan = px_plan_of(self);
    if (PX_UNLIKELY(self->fields.has_grid_halos))
        size_messages_by_field(self);
    else
        px_run_size_messages(self);
    find_entries_in_place(self, from);
    if (px_run_open_messages(self)) {
        if (is_plain(self, &plan->remote[from]))
            copy_lines(self, from, true);
        else
            move_fields(self, PACK);
    }
    px_run_post_sends(self);
    const bool copies = from == PX_OWNER && plan->local.count > 0 && !px_failed(&self->request);
    if (copies)
        px_run_overlap(self);
    find_entries_in_place(self, px_opposite(from));
    px_run_post_receives(self, 0);
    if (copies)
        copy_locally(self);
}

static void finish(pexch_request *request)
{
    px_run *self = (px_run *)request;
    if (px_run_has_arrived(self)) {
        if (self->from == PX_GHOST)
            copy_locally(self);
        if (self->from == PX_OWNER && is_plain(self, &px_plan_of(self)->remote[PX_GHOST]))
            copy_lines(self, PX_GHOST, false);
        else
            move_fields(self, UNPACK);
    }
    px_run_close_messages(self);
}

PX_INLINE pexch_status run_halo(px_call *call, const pexch_field *fields, size_t n_fields,
                                const pexch_op *op)
{
    const px_side from = op ? PX_GHOST : PX_OWNER;
    px_run *self =
        px_run_begin(call, sizeof *self, 1U << PX_HALO | 1U << PX_INDEX_LISTS, from, op, finish);
    if (!self)
        return call->status;
    pexch_request *request = &self->request;
    self->fields.list = fields;
    self->fields.count = n_fields;
    if (!px_failed(request) && px_fields_check(&self->fields, request, px_plan_of(self), op) &&
        call->request)
        px_fields_keep(&self->fields, request);
    px_run_sign(self);
    if (!request->over)
        start(self, from);
    return px_call_run(call, request, NULL);
}

pexch_status pexch_plan_update(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                               pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)plan, .request = request};
    return run_halo(&call, fields, n_fields, NULL);
}

pexch_status pexch_plan_accumulate(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                   pexch_op op, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)plan, .request = request};
    return run_halo(&call, fields, n_fields, &op);
}
