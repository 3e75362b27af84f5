/* The executor that every kind of plan runs on. A kind adds how its entries get into and out of the
 * messages:
 *
 *     px_run *run = px_run_begin(&call, sizeof *run, purposes, from, op, finish);
 *     ... check run->fields, and set each neighbour's bytes ...
 *     px_run_sign(run);
 *     if (px_run_open_messages(run)) ... pack ...
 *     px_run_post_sends(run);
 *     px_run_post_receives(run, 0);
 *     ... local work, while the messages travel ...
 *
 * Its finish calls px_run_has_arrived, unpacks if so, and calls px_run_close_messages.
 *
 * Why it is correct: in every run, failed ones too, exactly one message goes each way between two
 * neighbours, so neither gets more than one run ahead, and the lane tells the two runs apart. All
 * sends and receives are posted when the run starts, so it needs no further call. */
#ifndef PX_PLAN_RUN_H
#define PX_PLAN_RUN_H

#include "plan/fields.h"

/* Odd runs take the next lane. */
enum { PX_LANE_ENTRIES = 0, PX_LANE_CLAIM = 2 };

typedef struct px_run {
    pexch_request request;
    px_side from;
    bool combines;
    pexch_op op; /* if it does */
    px_fields fields;
    unsigned parity;
    struct px_claims *claims; /* under PEXCH_CHECK */
} px_run;

static inline pexch_plan *px_plan_of(const px_run *run)
{
    return (pexch_plan *)px_handle_of(&run->request);
}

PX_COLD void px_run_refuse_purpose(px_run *run);

/* op is NULL for a run that only copies. purposes has a bit for each px_purpose that the call
 * takes; on another plan the run has failed, but still has to send and receive. */
PX_INLINE void *px_run_begin(px_call *call, size_t size, unsigned purposes, px_side from,
                             const pexch_op *op, px_stage *finish)
{
    px_run *run = px_call_begin(call, size);
    if (!run)
        return NULL;
    pexch_plan *plan = (pexch_plan *)call->handle;
    run->request.key = px_key(PX_KEY_HANDLE, plan->handle.id);
    px_call_on_finish(&run->request, finish);
    if (plan->has_tags)
        px_use_tag_set(&run->request, plan->tag_set);
    run->parity = plan->n_runs++ % 2;
    run->from = from;
    run->combines = op != NULL;
    if (op)
        run->op = *op;
    if (PX_UNLIKELY(!(purposes >> plan->purpose & 1)))
        px_run_refuse_purpose(run);
    if (op && !px_op_valid(*op))
        px_fail(&run->request, PEXCH_ERR_ARGUMENT, "operation %d is unknown", (int)*op);
    return run;
}

/* Records a run whose neighbours' bytes are set, if there is a trace. It then forgets what they
 * were sized for, so that every run comes this way and an untraced one needs no test of its own. */
void px_run_trace(const px_run *run);

/* Sets each neighbour's bytes, for fields that all move the plan's own entries. */
PX_INLINE void px_run_size_messages(const px_run *run)
{
    pexch_plan *plan = px_plan_of(run);
    if (plan->sized_for != run->fields.entry_bytes) {
        px_plan_size_messages(plan, run->fields.entry_bytes);
        px_run_trace(run);
    }
}

/* A signature shows only that two ranks differ. Under PEXCH_CHECK, claims take its place and show
 * how. */
PX_COLD void px_claims_swap(px_run *run);
PX_COLD void px_claims_compare(px_run *run);
const char *px_name_layout(int64_t hash);

PX_INLINE void px_run_sign(px_run *run)
{
    pexch_request *request = &run->request;
    if (PX_UNLIKELY(request->engine->settings.check)) {
        px_claims_swap(run);
        return;
    }
    px_sign(request, run->from);
    if (run->combines)
        px_add_term(request, "operation", run->op, px_op_name);
    px_add_term(request, "fields", (int64_t)run->fields.count, NULL);
    px_add_term(request, "layout", (int64_t)run->fields.layout, px_name_layout);
}

PX_INLINE unsigned char *px_message_of(px_neighbor *neighbor, px_side side)
{
    return neighbor->buffer ? neighbor->buffer->data : neighbor->cells[side];
}

/* A message that fits a neighbour's cell is always eager. */
PX_INLINE bool px_fits_cell(const pexch_plan *plan, size_t bytes)
{
    return bytes <= plan->cell_bytes;
}

PX_INLINE void px_run_close_messages(px_run *run)
{
    pexch_plan *plan = px_plan_of(run);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_buffer_release(run->request.engine, plan->neighbors[i].buffer);
        plan->neighbors[i].buffer = NULL;
    }
}

/* Gives a neighbour the room for its message, unless it has a buffer; or fails the run. */
PX_INLINE void px_run_open_message(px_run *run, px_neighbor *neighbor)
{
    const size_t bytes = neighbor->bytes[run->from];
    if (!px_fits_cell(px_plan_of(run), bytes) && !neighbor->buffer &&
        !(neighbor->buffer = px_buffer_new(run->request.engine, neighbor->rank, bytes)))
        px_fail(&run->request, PEXCH_ERR_MEMORY, "no memory for %zu bytes to rank %d", bytes,
                neighbor->rank);
}

/* The same for all. Returns whether the run is sound, and so has something to pack. */
PX_INLINE bool px_run_open_messages(px_run *run)
{
    pexch_plan *plan = px_plan_of(run);
    const bool needs_buffers = !px_fits_cell(plan, plan->longest_message);
    for (size_t i = 0; needs_buffers && i < plan->n_neighbors && !px_failed(&run->request); i++)
        px_run_open_message(run, &plan->neighbors[i]);
    if (px_failed(&run->request))
        px_run_close_messages(run);
    return !px_failed(&run->request);
}

/* It takes over the neighbour's buffer. */
PX_INLINE px_outgoing px_run_send_to(const px_run *run, px_neighbor *neighbor)
{
    px_outgoing send = {neighbor->rank, PX_AT_ONCE, px_message_of(neighbor, run->from),
                        neighbor->bytes[run->from], neighbor->buffer};
    if (px_failed(&run->request)) {
        send.flags |= neighbor->count[run->from] > 0 ? PX_FAILURE : 0;
        send.bytes = 0;
    }
    neighbor->buffer = NULL;
    return send;
}

PX_INLINE void px_run_post_sends(px_run *run)
{
    pexch_plan *plan = px_plan_of(run);
    const unsigned lane = PX_LANE_ENTRIES + run->parity;
    if (plan->n_neighbors == 1) {
        const px_outgoing send = px_run_send_to(run, plan->neighbors);
        px_send(&run->request, lane, &send);
        return;
    }
    for (size_t i = 0; i < plan->n_neighbors; i++)
        plan->sends[i] = px_run_send_to(run, &plan->neighbors[i]);
    px_exchange_lists(&run->request, lane, plan->sends, plan->n_neighbors, NULL, 0);
}

/* A message goes to its neighbour's buffer if that has one. flags are px_receive_flags. A neighbour
 * that sends no entries cannot fail this rank: its mistakes are for its destinations. */
PX_INLINE void px_run_post_receives(px_run *run, unsigned flags)
{
    pexch_plan *plan = px_plan_of(run);
    const px_side side = px_opposite(run->from);
    const bool refused = px_failed(&run->request);
    for (size_t i = 0; i < plan->n_neighbors; i++) {
        px_neighbor *neighbor = &plan->neighbors[i];
        const size_t bytes = refused ? 0 : neighbor->bytes[side];
        px_incoming recv = {neighbor->rank, PX_PREPOSTED | flags, bytes, NULL, &neighbor->buffer};
        if (neighbor->count[side] == 0 || refused)
            recv.flags |= PX_DISCARD;
        else if (neighbor->buffer || px_fits_cell(plan, bytes))
            recv.data = px_message_of(neighbor, side);
        px_receive(&run->request, PX_LANE_ENTRIES + run->parity, &recv);
    }
}

/* For a run with local work left after its receives, which should then not wait for their messages.
 */
static inline void px_run_overlap(px_run *run)
{
    run->request.blocks = false;
}

/* For the finish: whether all messages are there, and as they should be. */
PX_INLINE bool px_run_has_arrived(px_run *run)
{
    if (PX_UNLIKELY(run->claims))
        px_claims_compare(run);
    return !px_failed(&run->request);
}

#endif
