/* The executor: pack, send, copy locally while the messages travel, and unpack at completion.
 *
 * Why it is correct: in every run, failed ones too, exactly one message goes each way between two
 * neighbours, so neither gets more than one run ahead, and the lane tells the two runs apart. All
 * sends and receives are posted when the run starts, so it needs no further call. All that
 * leaves is packed before anything is written. Nothing is unpacked until all has arrived, and then
 * in the order of the plan's moves, so no result depends on timing or on the link. Entries that
 * move in place are read or written by nothing else. */
#include "plan/fields.h"
#include "plan/kernels.h"

#include <stdio.h>
#include <string.h>

/* Odd runs take the next lane. */
enum { LANE_DATA = 0, LANE_CLAIM = 2 };

/* Below this a thread's share does not repay waking it. */
enum { BYTES_PER_THREAD = 128 * 1024 };

/* What a rank says it runs, under PEXCH_CHECK. The text is empty if its arguments are bad. */
typedef struct claim {
    uint64_t layout;
    char text[184];
} claim;

typedef struct run {
    pexch_request request;
    px_side from;
    pexch_op op; /* of an accumulation */
    px_fields fields;
    unsigned parity;
    claim *claim;             /* this rank's */
    px_buffer **other_claims; /* by neighbour */
} run;

typedef enum run_job { PACK, COPY_LOCALLY, UNPACK } run_job;

static pexch_plan *plan_of(const run *self)
{
    return (pexch_plan *)px_handle_of(&self->request);
}

PX_INLINE unsigned char *message_of(px_neighbor *neighbor, px_side side)
{
    return neighbor->buffer ? neighbor->buffer->data : neighbor->cells[side];
}

PX_INLINE px_view view_of(const pexch_field *array, size_t value_bytes)
{
    return (px_view){array->data,
                     (array->stride ? array->stride : array->components) * value_bytes};
}

static void view_blocks(const run *self, const pexch_field *field, size_t value_bytes)
{
    pexch_plan *plan = plan_of(self);
    for (size_t block = 0; block < plan->n_blocks; block++)
        plan->views[block] = view_of(&field[block * self->fields.count], value_bytes);
}

static void view_messages(pexch_plan *plan, px_side side, size_t offset, size_t entry_bytes)
{
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_neighbor *neighbor = &plan->neighbors[i];
        plan->views[plan->n_blocks + i] =
            (px_view){message_of(neighbor, side) + neighbor->count[side] * offset, entry_bytes};
    }
}

static void flip_signs(const pexch_plan *plan, px_side side, const pexch_field *field)
{
    for (size_t i = 0; i < plan->flips[side].count; i++) {
        const px_flip *flip = &plan->flips[side].list[i];
        const px_view *message = &plan->views[flip->array];
        void *values = message->data + flip->first * message->stride;
        px_negate(field->type, values, values, flip->count * field->components);
    }
}

static int threads_for(const pexch_plan *plan, size_t bytes)
{
    const size_t useful = bytes / BYTES_PER_THREAD;
    return useful < (size_t)plan->threads ? (int)useful : plan->threads;
}

PX_ASIDE static void move_fields(run *self, run_job job)
{
    pexch_plan *plan = plan_of(self);
    const px_side side = job == PACK ? self->from : px_opposite(self->from);
    const px_moves *moves = job == COPY_LOCALLY ? &plan->local : &plan->remote[side];
    if (moves->count == 0)
        return;
    const bool combines = job != PACK && self->from == PX_GHOST;
    const bool serial = combines || (job != PACK && plan->ghosts_repeat);
    double *previous = px_enter_phase(&self->request, job == PACK ? PX_PACK : PX_UNPACK);
    px_offsets offsets = self->fields.offsets;
    for (size_t i = 0; i < self->fields.count; i++) {
        const pexch_field *field = &self->fields.list[i];
        const size_t value_bytes = px_type_size(field->type);
        const px_pass pass = {.views = plan->views,
                              .from = self->from,
                              .entry_bytes = value_bytes * field->components,
                              .value_bytes = value_bytes,
                              .op = combines ? px_operator_of(field->type, self->op) : NULL};
        view_blocks(self, field, value_bytes);
        if (job != COPY_LOCALLY) {
            size_t *offset = px_offset_of(&offsets, value_bytes);
            view_messages(plan, side, *offset, pass.entry_bytes);
            *offset += pass.entry_bytes;
        }
        px_moves_run(&pass, moves->list, moves->count,
                     serial ? 1 : threads_for(plan, moves->entries * pass.entry_bytes));
        if (job == PACK && field->flags & PEXCH_FIELD_ORIENTED)
            flip_signs(plan, side, field);
    }
    px_leave_phase(&self->request, previous);
}

/* Whether packing or unpacking a side is one copy for each move, which then needs no views. */
PX_INLINE bool is_plain(const run *self, const px_moves *moves)
{
    return self->fields.is_plain && moves->are_lines && plan_of(self)->threads == 1 &&
           !self->request.engine->stopwatch.enabled;
}

PX_INLINE void copy_lines(const run *self, px_side side, bool packs)
{
    const pexch_plan *plan = plan_of(self);
    const size_t entry_bytes = self->fields.entry_bytes;
    const px_move *move = plan->remote[side].list;
    for (size_t left = plan->remote[side].count; left > 0; left--, move++) {
        const px_place *own = &move->place[side], *other = &move->place[px_opposite(side)];
        unsigned char *entries =
            (unsigned char *)self->fields.list[own->array].data + own->first * entry_bytes;
        unsigned char *message = message_of(&plan->neighbors[other->array - plan->n_blocks], side) +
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

static void copy_locally(run *self)
{
    const size_t bytes = plan_of(self)->local.entries * self->fields.entry_bytes;
    if (bytes == 0)
        return;
    move_fields(self, COPY_LOCALLY);
    self->request.counters->messages[PX_VIA_SELF]++;
    self->request.counters->bytes[PX_VIA_SELF] += bytes;
}

PX_INLINE void release_buffers(run *self)
{
    pexch_plan *plan = plan_of(self);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_buffer_release(self->request.engine, plan->neighbors[i].buffer);
        plan->neighbors[i].buffer = NULL;
    }
}

/* A message that fits a neighbour's cell is always eager. */
PX_INLINE bool fits_cell(const run *self, size_t bytes)
{
    return bytes <= plan_of(self)->cell_bytes;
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
PX_ASIDE static px_buffer *entries_in_place(const run *self, px_side side,
                                            const px_neighbor *neighbor)
{
    const pexch_plan *plan = plan_of(self);
    px_engine *engine = self->request.engine;
    const size_t count = neighbor->count[side], entry_bytes = self->fields.entry_bytes;
    if (!self->request.blocks || self->from != PX_OWNER ||
        count * entry_bytes <= PX_POSTED_BODY_BYTES || plan->local.count > 0 ||
        plan->ghosts_repeat || !is_plain(self, &plan->remote[side]) ||
        neighbor->rank == engine->rank || px_reads_my_memory(engine, neighbor->rank))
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

PX_INLINE void pack(run *self, px_side side)
{
    pexch_plan *plan = plan_of(self);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_neighbor *neighbor = &plan->neighbors[i];
        const size_t bytes = neighbor->count[side] * self->fields.entry_bytes;
        if (fits_cell(self, bytes) || (neighbor->buffer = entries_in_place(self, side, neighbor)))
            continue;
        neighbor->buffer = px_buffer_new(self->request.engine, neighbor->rank, bytes);
        if (!neighbor->buffer) {
            px_fail(&self->request, PEXCH_ERR_MEMORY, "no memory for %zu bytes to rank %d", bytes,
                    neighbor->rank);
            release_buffers(self);
            return;
        }
    }
    if (is_plain(self, &plan->remote[side]))
        copy_lines(self, side, true);
    else
        move_fields(self, PACK);
}

/* It takes over the neighbour's buffer. */
PX_INLINE px_outgoing send_to(run *self, px_neighbor *neighbor, px_side side)
{
    px_outgoing send = {neighbor->rank, PX_AT_ONCE, message_of(neighbor, side),
                        neighbor->count[side] * self->fields.entry_bytes, neighbor->buffer};
    if (px_failed(&self->request)) {
        send.flags |= neighbor->count[side] > 0 ? PX_FAILURE : 0;
        send.bytes = 0;
    }
    neighbor->buffer = NULL;
    return send;
}

PX_INLINE void post_sends(run *self, px_side side)
{
    pexch_plan *plan = plan_of(self);
    const unsigned lane = LANE_DATA + self->parity;
    if (plan->n_neighbors == 1) {
        const px_outgoing send = send_to(self, plan->neighbors, side);
        px_send(&self->request, lane, &send);
        return;
    }
    for (size_t i = 0; i < plan->n_neighbors; i++)
        plan->sends[i] = send_to(self, &plan->neighbors[i], side);
    px_exchange_lists(&self->request, lane, plan->sends, plan->n_neighbors, NULL, 0);
}

/* A neighbour that sends no data, only an empty message for flow control, cannot fail this rank:
 * its errors go to the ranks that need its data. */
PX_INLINE void post_receives(run *self, px_side side, bool refused)
{
    pexch_plan *plan = plan_of(self);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_neighbor *neighbor = &plan->neighbors[i];
        const size_t bytes = neighbor->count[side] * self->fields.entry_bytes;
        px_incoming recv = {neighbor->rank, PX_PREPOSTED, bytes, NULL, &neighbor->buffer};
        if (neighbor->count[side] == 0 || refused)
            recv.flags |= PX_DISCARD;
        else if (fits_cell(self, bytes))
            recv.data = neighbor->cells[side];
        else if ((neighbor->buffer = entries_in_place(self, side, neighbor)))
            recv.data = neighbor->buffer->data;
        px_receive(&self->request, LANE_DATA + self->parity, &recv);
    }
}

/* Claims explain a difference better than the size of a message does, so they take its place. */
static PX_COLD void compare_claims(run *self)
{
    pexch_request *request = &self->request;
    const pexch_plan *plan = plan_of(self);
    const claim *own = self->claim;
    bool settled = !own->text[0] || px_engine_broken(request->engine);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_buffer *buffer = self->other_claims[i];
        const claim *other = buffer ? (const claim *)(const void *)buffer->data : NULL;
        if (!settled && other && other->text[0] &&
            (other->layout != own->layout || strcmp(other->text, own->text) != 0)) {
            request->error = NULL;
            px_fail(request, PEXCH_ERR_MISMATCH, "rank %d calls %s, but rank %d calls %s",
                    request->engine->rank, own->text, plan->neighbors[i].rank, other->text);
            settled = true;
        }
        px_buffer_release(request->engine, buffer);
    }
}

/* A signature shows only that two ranks differ. These messages, in its place, show how. */
static PX_COLD void swap_claims(run *self)
{
    pexch_request *request = &self->request;
    const pexch_plan *plan = plan_of(self);
    claim *own = px_scratch(request, 1, sizeof *own);
    px_buffer **others = px_scratch(request, plan->n_neighbors, sizeof(px_buffer *));
    if (!own || !others)
        return;
    memset(own, 0, sizeof *own);
    if (!px_failed(request)) {
        const bool combines = self->from == PX_GHOST;
        const int used = snprintf(own->text, sizeof own->text, "%s%s%s on ", request->call,
                                  combines ? " with " : "", combines ? px_op_name(self->op) : "");
        px_fields_describe(&self->fields, own->text + used, sizeof own->text - (size_t)used);
        own->layout = self->fields.layout;
    }
    self->claim = own;
    self->other_claims = others;
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        const int rank = plan->neighbors[i].rank;
        const unsigned lane = LANE_CLAIM + self->parity;
        others[i] = NULL;
        px_send(request, lane, &(px_outgoing){rank, PX_AT_ONCE, own, sizeof *own, NULL});
        px_receive(request, lane,
                   &(px_incoming){rank, PX_PREPOSTED, sizeof *own, NULL, &others[i]});
    }
}

PX_INLINE void start(run *self, px_side from)
{
    pexch_request *request = &self->request;
    if (PX_UNLIKELY(request->engine->settings.check))
        swap_claims(self);
    if (!px_failed(request))
        pack(self, from);
    post_sends(self, from);
    const bool refused = px_failed(request);
    const bool copies = from == PX_OWNER && !refused && plan_of(self)->local.count > 0;
    if (copies) /* do the local copies before polling for messages */
        request->blocks = false;
    post_receives(self, px_opposite(from), refused);
    if (copies)
        copy_locally(self);
}

static void finish(pexch_request *request)
{
    run *self = (run *)request;
    if (PX_UNLIKELY(self->claim))
        compare_claims(self);
    if (!px_failed(request) && self->from == PX_GHOST)
        copy_locally(self);
    if (!px_failed(request) && self->from == PX_OWNER &&
        is_plain(self, &plan_of(self)->remote[PX_GHOST]))
        copy_lines(self, PX_GHOST, false);
    else if (!px_failed(request))
        move_fields(self, UNPACK);
    release_buffers(self);
}

/* The caller's list may be gone by the time a nonblocking run completes. */
static void keep_fields(run *self)
{
    const size_t count = self->fields.count * plan_of(self)->n_blocks;
    pexch_field *copy = count ? px_scratch(&self->request, count, sizeof *copy) : NULL;
    if (copy)
        self->fields.list = memcpy(copy, self->fields.list, count * sizeof *copy);
}

static const char *name_layout(int64_t hash)
{
    (void)hash;
    return "as given";
}

PX_INLINE void sign(run *self)
{
    pexch_request *request = &self->request;
    if (self->from == PX_GHOST)
        px_add_term(request, "operation", self->op, px_op_name);
    px_add_term(request, "fields", (int64_t)self->fields.count, NULL);
    px_add_term(request, "layout", (int64_t)self->fields.layout, name_layout);
}

PX_INLINE pexch_status run_plan(px_call *call, const pexch_field *fields, size_t n_fields,
                                px_side from, pexch_op op)
{
    run *self = px_call_begin(call, sizeof *self);
    if (!self)
        return call->status;
    pexch_request *request = &self->request;
    request->key = px_key(PX_KEY_HANDLE, call->handle->id);
    px_call_on_finish(request, finish);
    pexch_plan *plan = plan_of(self);
    if (plan->has_tags)
        px_use_tag_set(request, plan->tag_set);
    self->parity = plan->n_runs++ % 2;
    self->from = from;
    self->op = op;
    self->fields.list = fields;
    self->fields.count = n_fields;
    if (!px_op_valid(op))
        px_fail(request, PEXCH_ERR_ARGUMENT, "operation %d is unknown", (int)op);
    else if (px_fields_check(&self->fields, request, plan, from == PX_GHOST) && call->request)
        keep_fields(self);
    if (!request->engine->settings.check)
        sign(self);
    if (!request->over)
        start(self, from);
    return px_call_run(call, request, NULL);
}

pexch_status pexch_plan_update(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                               pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)plan, .request = request};
    return run_plan(&call, fields, n_fields, PX_OWNER, PEXCH_SUM);
}

pexch_status pexch_plan_accumulate(pexch_plan *plan, const pexch_field *fields, size_t n_fields,
                                   pexch_op op, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)plan, .request = request};
    return run_plan(&call, fields, n_fields, PX_GHOST, op);
}
