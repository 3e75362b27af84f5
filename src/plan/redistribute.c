/* Copies from one set of arrays to another, on the executor. A long message is streamed: each of
 * its pieces is packed when its receiver asks for it, and unpacked when it arrives.
 *
 * Why it is correct: no array is both read and written, so the order of packing does not matter.
 * Nor does that of unpacking, as a run in which an entry is written twice is never streamed. */
#include "context/arguments.h"
#include "message/fragments.h"
#include "plan/run.h"

#include <limits.h>

enum {
    /* Where memory must be bounded, shorter messages are still sent whole. */
    MOST_KEPT_WHOLE = 8 * 1024,
    /* From here on, pieces that stay in the cache repay the requests for them. */
    LEAST_STREAMED_FOR_SPEED = 128 * 1024
};

typedef struct redistribution {
    px_run run;
    px_streaming streaming;
    bool may_stream, must_stream;
} redistribution;

/* Consecutive entries of one neighbour's message, which lie field by field, the widest types first.
 */
typedef struct piece {
    size_t neighbor, first, count;
    unsigned char *data;
} piece;

static bool writes_twice(const px_run *run)
{
    const pexch_plan *plan = px_plan_of(run);
    if (run->from == PX_OWNER)
        return plan->ghosts_repeat;
    return plan->purpose == PX_INDEX_LISTS || plan->owners_repeat;
}

/* A plan of index lists has one block, which stands for both arrays. */
static px_view view_of(const px_run *run, const px_move *move, px_side side, size_t field)
{
    const size_t block =
        px_plan_of(run)->purpose == PX_INDEX_LISTS ? side : move->place[side].array;
    const pexch_field *array = &run->fields.list[block * run->fields.count + field];
    return px_view_of(array, px_type_size(array->type));
}

/* views are by side. */
static void copy(const px_run *run, px_move move, const px_view views[2], size_t field,
                 bool writes_array)
{
    const pexch_field *kind = &run->fields.list[field];
    const size_t value_bytes = px_type_size(kind->type);
    const px_pass pass = {.views = views,
                          .from = run->from,
                          .entry_bytes = value_bytes * kind->components,
                          .value_bytes = value_bytes};
    const size_t bytes = px_move_entries(&move) * pass.entry_bytes;
    move.place[PX_OWNER].array = PX_OWNER;
    move.place[PX_GHOST].array = PX_GHOST;
    px_moves_run(&pass, &move, 1,
                 writes_array && writes_twice(run) ? 1 : px_threads_for(px_plan_of(run), bytes));
}

static void copy_own_share(px_run *run)
{
    const px_moves *moves = &px_plan_of(run)->local;
    double *previous = px_enter_phase(&run->request, PX_UNPACK);
    for (size_t field = 0; field < run->fields.count; field++) {
        for (const px_move *move = moves->list; move < moves->list + moves->count; move++) {
            const px_view views[2] = {view_of(run, move, PX_OWNER, field),
                                      view_of(run, move, PX_GHOST, field)};
            copy(run, *move, views, field, true);
        }
    }
    px_leave_phase(&run->request, previous);
    run->request.counters->messages[PX_VIA_SELF]++;
    run->request.counters->bytes[PX_VIA_SELF] += moves->entries * run->fields.entry_bytes;
}

/* The largest box of a move that starts at its entry first, and has at most most entries. Returns
 * how many it has. Its place on side is set; its other place keeps the move's steps. */
static size_t cut_box(const px_move *move, px_side side, size_t first, size_t most, px_move *box)
{
    *box = *move;
    px_place *place = &box->place[side];
    size_t entries = 1;
    bool grows = true;
    for (int axis = 0; axis < move->dims; first /= move->count[axis++]) {
        const size_t index = first % move->count[axis], left = move->count[axis] - index;
        box->count[axis] = !grows ? 1 : left < most / entries ? left : most / entries;
        entries *= box->count[axis];
        grows = grows && box->count[axis] == move->count[axis] && entries <= most / 2;
        if (place->indices)
            place->indices += index;
        else
            place->first += index * place->step[axis];
    }
    return entries;
}

/* Moves are by neighbour, and then in the order of its message. */
static const px_move *move_with_entry(const pexch_plan *plan, px_side side, const piece *piece)
{
    const px_moves *moves = &plan->remote[side];
    const size_t array = plan->n_blocks + piece->neighbor;
    size_t low = 0, high = moves->count - 1;
    while (low < high) {
        const size_t middle = high - (high - low) / 2;
        const px_place *place = &moves->list[middle].place[px_opposite(side)];
        if (place->array < array || (place->array == array && place->first <= piece->first))
            low = middle;
        else
            high = middle - 1;
    }
    return &moves->list[low];
}

/* message is where the piece has this field's entries. */
static void copy_field(const px_run *run, px_side side, const piece *piece, size_t field,
                       px_view message)
{
    const px_move *move = move_with_entry(px_plan_of(run), side, piece);
    size_t in_move = piece->first - move->place[px_opposite(side)].first;
    for (size_t done = 0; done < piece->count;) {
        px_view views[2] = {message, message};
        views[side] = view_of(run, move, side, field);
        px_move box;
        const size_t entries = cut_box(move, side, in_move, piece->count - done, &box);
        box.place[px_opposite(side)].first = done;
        copy(run, box, views, field, side != run->from);
        done += entries;
        in_move += entries;
        if (in_move == px_move_entries(move)) {
            move++;
            in_move = 0;
        }
    }
}

static void copy_piece(px_run *run, const piece *piece, bool packs)
{
    pexch_plan *plan = px_plan_of(run);
    const px_side side = packs ? run->from : px_opposite(run->from);
    double *previous = px_enter_phase(&run->request, packs ? PX_PACK : PX_UNPACK);
    unsigned char *data = piece->data;
    for (size_t value_bytes = alignof(max_align_t); value_bytes > 0; value_bytes /= 2) {
        for (size_t i = 0; i < run->fields.count; i++) {
            const pexch_field *field = &run->fields.list[i];
            const size_t size = px_type_size(field->type);
            if ((size & -size) != value_bytes)
                continue;
            const px_view message = {data, size * field->components};
            copy_field(run, side, piece, i, message);
            if (packs && field->flags & PEXCH_FIELD_ORIENTED)
                px_flip_signs_for(plan, side, piece->neighbor, field, message);
            data += piece->count * message.stride;
        }
    }
    px_leave_phase(&run->request, previous);
}

static void copy_message(px_run *run, size_t index, bool packs)
{
    px_neighbor *neighbor = &px_plan_of(run)->neighbors[index];
    const px_side side = packs ? run->from : px_opposite(run->from);
    if (neighbor->bytes[side] > 0)
        copy_piece(run, &(piece){index, 0, neighbor->count[side], px_message_of(neighbor, side)},
                   packs);
}

/* The first neighbour whose rank is not below this one, or their number. */
static size_t neighbor_from(const pexch_plan *plan, int rank)
{
    size_t low = 0, high = plan->n_neighbors;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (plan->neighbors[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void copy_fragment(pexch_request *request, int rank, size_t offset, px_buffer *fragment,
                          bool packs)
{
    px_run *run = (px_run *)request;
    const size_t entry_bytes = run->fields.entry_bytes;
    const piece piece = {neighbor_from(px_plan_of(run), rank), offset / entry_bytes,
                         fragment->bytes / entry_bytes, fragment->data};
    copy_piece(run, &piece, packs);
}

/* must_stream follows from what all ranks know. Otherwise only a blocking call streams, so that a
 * started run of a size that fits needs no further call. */
static void choose_streaming(redistribution *self)
{
    px_run *run = &self->run;
    const pexch_plan *plan = px_plan_of(run);
    const px_engine *engine = run->request.engine;
    const size_t entry_bytes = run->fields.entry_bytes;
    self->may_stream = !px_failed(&run->request) && plan->purpose == PX_REDISTRIBUTION &&
                       !writes_twice(run) && entry_bytes > 0 && entry_bytes <= INT_MAX / 2;
    if (!self->may_stream)
        return;
    self->must_stream = plan->most_entries > engine->settings.max_in_flight / 2 / entry_bytes;
    self->streaming =
        (px_streaming){.copy = copy_fragment,
                       .fragment_bytes = px_fragment_bytes(engine, entry_bytes),
                       .expects_no_chunks = self->must_stream ||
                                            (run->request.blocks && !px_links_need_mpi(engine))};
    px_transfers_of(&run->request)->streaming = &self->streaming;
}

static bool is_streamed(const redistribution *self, const px_neighbor *neighbor)
{
    const pexch_request *request = &self->run.request;
    const size_t bytes = neighbor->bytes[self->run.from];
    if (!self->may_stream || px_failed(request))
        return false;
    return self->must_stream ? bytes > MOST_KEPT_WHOLE
                             : bytes >= LEAST_STREAMED_FOR_SPEED && request->blocks &&
                                   px_reads_my_memory(request->engine, neighbor->rank);
}

/* Each rank starts with the next higher one, so that all do not write to one at a time. */
static void post_sends(redistribution *self)
{
    px_run *run = &self->run;
    pexch_plan *plan = px_plan_of(run);
    const size_t start = neighbor_from(plan, run->request.engine->rank + 1);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        const size_t index = (start + i) % plan->n_neighbors;
        px_neighbor *neighbor = &plan->neighbors[index];
        const bool streamed = is_streamed(self, neighbor);
        if (!streamed && !px_failed(&run->request))
            px_run_open_message(run, neighbor);
        if (!streamed && !px_failed(&run->request))
            copy_message(run, index, true);
        px_outgoing send = px_run_send_to(run, neighbor);
        send.flags |= streamed ? PX_STREAMED : 0;
        px_send(&run->request, PX_LANE_ENTRIES + run->parity, &send);
    }
}

static void finish(pexch_request *request)
{
    px_run *run = (px_run *)request;
    const pexch_plan *plan = px_plan_of(run);
    const size_t n_messages = px_run_has_arrived(run) ? plan->n_neighbors : 0;
    for (size_t i = 0; i < n_messages; i++) {
        const px_neighbor *neighbor = &plan->neighbors[i];
        if (neighbor->buffer || px_fits_cell(plan, neighbor->bytes[px_opposite(run->from)]))
            copy_message(run, i, false);
    }
    px_run_close_messages(run);
}

/* Joins the two lists, by side, as the fields of all the plan's blocks. */
static void check_fields(px_run *run, const pexch_field *const lists[2], size_t n_fields)
{
    pexch_request *request = &run->request;
    pexch_plan *plan = px_plan_of(run);
    const bool of_lists = plan->purpose == PX_INDEX_LISTS;
    const size_t n_blocks[2] = {of_lists ? 1 : plan->n_from_blocks,
                                of_lists ? 1 : plan->n_blocks - plan->n_from_blocks};
    for (int side = PX_OWNER; side <= PX_GHOST; side++)
        if (n_blocks[side] > 0 &&
            !px_check_array(request, side == PX_OWNER ? "from" : "to", lists[side], n_fields,
                            n_blocks[side] * sizeof(pexch_field)))
            return;
    pexch_field *all =
        px_scratch(request, n_fields, (n_blocks[PX_OWNER] + n_blocks[PX_GHOST]) * sizeof *all);
    if (!all)
        return;
    run->fields = (px_fields){.list = all,
                              .count = n_fields,
                              .n_blocks = n_blocks[PX_OWNER] + n_blocks[PX_GHOST],
                              .lengths = of_lists ? plan->side_lengths : plan->lengths};
    for (int side = PX_OWNER; side <= PX_GHOST; side++)
        for (size_t i = 0; i < n_blocks[side] * n_fields; i++)
            *all++ = lists[side][i];
    if (!px_fields_check_anew(&run->fields, request, plan, NULL))
        return;
    for (size_t i = 0; plan->local.count > 0 && i < run->fields.count; i++)
        if (view_of(run, plan->local.list, PX_OWNER, i).data ==
            view_of(run, plan->local.list, PX_GHOST, i).data)
            px_fail(request, PEXCH_ERR_ARGUMENT, "from and to have an array in common");
}

static pexch_status redistribute(px_call *call, px_side from, const pexch_field *const lists[2],
                                 size_t n_fields)
{
    redistribution *self = px_run_begin(
        call, sizeof *self, 1U << PX_REDISTRIBUTION | 1U << PX_INDEX_LISTS, from, NULL, finish);
    if (!self)
        return call->status;
    px_run *run = &self->run;
    pexch_request *request = &run->request;
    if (!px_failed(request))
        check_fields(run, lists, n_fields);
    px_sign(request, PX_REDISTRIBUTION);
    px_run_sign(run);
    if (request->over)
        return px_call_run(call, request, NULL);
    px_run_size_messages(run);
    choose_streaming(self);
    post_sends(self);
    const bool copies = px_plan_of(run)->local.count > 0 && !px_failed(request);
    if (copies)
        px_run_overlap(run);
    px_run_post_receives(run, 0);
    if (copies)
        copy_own_share(run);
    return px_call_run(call, request, NULL);
}

pexch_status pexch_plan_forward(pexch_plan *plan, const pexch_field *from, const pexch_field *to,
                                size_t n_fields, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)plan, .request = request};
    return redistribute(&call, PX_OWNER, (const pexch_field *[]){from, to}, n_fields);
}

pexch_status pexch_plan_backward(pexch_plan *plan, const pexch_field *to, const pexch_field *from,
                                 size_t n_fields, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)plan, .request = request};
    return redistribute(&call, PX_GHOST, (const pexch_field *[]){from, to}, n_fields);
}
