#include "schedule/mpi_route.h"

#include <stdio.h>

/* A blocking call posts more chunks as these complete. Longer queues would only slow MPI. */
enum { BLOCKING_WINDOW = 64 };

typedef struct notice_message {
    px_notice notice;
    char text[PX_NOTICE_TEXT_BYTES];
} notice_message;

/* ---- Receiving ---- */

static bool receives_in_place(const px_run *run, const px_leg *leg)
{
    return leg->is_in_place && run->schedule->has_succeeded && !run->request.engine->settings.check;
}

static bool receives_piecewise(const px_run *run, const px_leg *leg, const px_layout *layout)
{
    return layout->piece_bytes > 0 && leg->is_cuttable && run->request.is_blocking &&
           !receives_in_place(run, leg);
}

/* Returns whether there was memory. */
static bool make_room(px_run *run, px_neighbor *neighbor, const px_layout *layout)
{
    const px_leg *leg = &neighbor->now.route->legs[PX_IN];
    unsigned char **whole = &run->schedule->tables[PX_IN][neighbor->array];
    *whole = NULL;
    if (receives_piecewise(run, leg, layout))
        return px_run_take_buffer(run, neighbor, PX_IN,
                                  2 * px_piece_room(run->schedule, layout->piece_bytes));
    return receives_in_place(run, leg) ||
           (*whole = px_run_take_buffer(run, neighbor, PX_IN, leg->bytes));
}

static void receive(px_run *run, px_neighbor *neighbor, const px_layout *layout, int kind)
{
    const px_leg *leg = &neighbor->now.route->legs[PX_IN];
    px_flow_open(run, neighbor,
                 &(px_flow){.direction = PX_IN,
                            .tag = px_tag_of(run->neighborhood, neighbor, kind),
                            .bytes = leg->bytes,
                            .piece_bytes = layout->piece_bytes,
                            .data = receives_in_place(run, leg)
                                        ? px_leg_in_field(run->schedule, leg)
                                        : neighbor->now.buffers[PX_IN]->data,
                            .is_piecewise = receives_piecewise(run, leg, layout)});
}

static void drain(px_run *run, px_neighbor *neighbor, const px_layout *layout, int kind)
{
    if (run->schedule)
        run->schedule->tables[PX_IN][neighbor->array] = NULL;
    px_flow_open(run, neighbor,
                 &(px_flow){.direction = PX_IN,
                            .tag = px_tag_of(run->neighborhood, neighbor, kind),
                            .bytes = layout->bytes,
                            .is_unwanted = true});
}

void px_mpi_route_receive_announced(px_run *run, px_neighbor *neighbor, const px_layout *layout)
{
    if (layout->bytes > 0 && neighbor->now.is_welcome && make_room(run, neighbor, layout))
        receive(run, neighbor, layout, PX_TAG_ANNOUNCED);
    else if (layout->bytes > 0)
        drain(run, neighbor, layout, PX_TAG_ANNOUNCED);
}

static bool probe(px_run *run, const px_neighbor *neighbor, int kind)
{
    px_engine *engine = run->request.engine;
    int found = 0;
    return !px_engine_broken(engine) &&
           PX_MPI(engine, MPI_Iprobe, neighbor->rank, px_tag_of(run->neighborhood, neighbor, kind),
                  engine->comm, &found, MPI_STATUS_IGNORE) &&
           found;
}

/* The layout of a message that has come under its number alone, and has no receive; or NULL. */
static const px_known_layout *probe_numbers(px_run *run, const px_neighbor *neighbor,
                                            const px_route_to *route)
{
    const px_known_layout *known = neighbor->layouts;
    while (known && ((route && known == route->known) ||
                     !probe(run, neighbor, PX_TAG_FIRST_NUMBER + known->layout.number)))
        known = known->next;
    return known;
}

bool px_mpi_route_has_surprise(px_run *run, const px_neighbor *neighbor, const px_route_to *route)
{
    return probe(run, neighbor, PX_TAG_NOTICE) || probe_numbers(run, neighbor, route);
}

/* A receive that was posted for the expected number can be cancelled, as a run has one message. */
static void listen_to(px_run *run, px_neighbor *neighbor, px_effort effort)
{
    px_engine *engine = run->request.engine;
    px_dealings *now = &neighbor->now;
    const px_known_layout *known = NULL;
    notice_message message;
    if (probe(run, neighbor, PX_TAG_NOTICE)) {
        px_flow_close(engine, &now->flows[PX_IN]);
        if (!PX_MPI(engine, MPI_Recv, &message, sizeof message, MPI_BYTE, neighbor->rank,
                    px_tag_of(run->neighborhood, neighbor, PX_TAG_NOTICE), engine->comm,
                    MPI_STATUS_IGNORE))
            return;
        px_notice_read(run, neighbor, &message.notice, message.text);
        px_mpi_route_receive_announced(run, neighbor, &message.notice.layout);
    } else if (effort > PX_POLL_AWAITED && (known = probe_numbers(run, neighbor, now->route))) {
        px_flow_close(engine, &now->flows[PX_IN]);
        px_notice_read(run, neighbor, &(px_notice){.layout = known->layout}, NULL);
        drain(run, neighbor, &known->layout, PX_TAG_FIRST_NUMBER + known->layout.number);
    }
}

/* ---- Sending ---- */

static void send_notice(px_run *run, px_neighbor *neighbor)
{
    px_engine *engine = run->request.engine;
    px_buffer *buffer = px_buffer_new_vital(engine, sizeof(notice_message));
    if (!buffer)
        return;
    notice_message *message = memset(buffer->data, 0, sizeof *message);
    const void *data = run->schedule ? run->schedule->tables[PX_OUT][neighbor->array] : NULL;
    snprintf(message->text, sizeof message->text, "%.*s", (int)sizeof message->text - 1,
             px_notice_write(run, neighbor->now.route, data, &message->notice));
    const size_t bytes = offsetof(notice_message, text) + strlen(message->text) + 1;
    px_flow *flow = px_flow_open(run, neighbor, &(px_flow){.direction = PX_OUT});
    MPI_Request handle = MPI_REQUEST_NULL;
    if (flow &&
        PX_MPI(engine, MPI_Isend, message, (int)bytes, MPI_BYTE, neighbor->rank,
               px_tag_of(run->neighborhood, neighbor, PX_TAG_NOTICE), engine->comm, &handle)) {
        px_flow_adopt(engine, flow, handle);
        px_flow_detach(engine, &neighbor->now.flows[PX_OUT], buffer);
    }
    px_buffer_release(engine, buffer);
    run->request.counters->messages[PX_VIA_MPI]++;
    run->request.counters->bytes[PX_VIA_MPI] += bytes;
}

static void open_outflow(px_run *run, px_neighbor *neighbor, int kind, bool is_piecewise)
{
    const px_route_to *route = neighbor->now.route;
    const px_leg *leg = &route->legs[PX_OUT];
    const px_buffer *buffer = neighbor->now.buffers[PX_OUT];
    const bool is_unwanted = neighbor->now.has_heard && !neighbor->now.is_welcome;
    px_flow_open(run, neighbor,
                 &(px_flow){.direction = PX_OUT,
                            .tag = px_tag_of(run->neighborhood, neighbor, kind),
                            .bytes = leg->bytes,
                            .piece_bytes = route->piece_bytes,
                            .data = buffer        ? buffer->data
                                    : is_unwanted ? NULL
                                                  : px_leg_in_field(run->schedule, leg),
                            .is_piecewise = is_piecewise,
                            .is_announced = kind == PX_TAG_ANNOUNCED,
                            .is_in_place = !buffer && !is_unwanted,
                            .is_unwanted = is_unwanted});
}

void px_mpi_route_send_announced(px_run *run, px_neighbor *neighbor)
{
    px_dealings *now = &neighbor->now;
    const px_route_to *route = now->route;
    const bool is_unpacked = now->is_deferred && now->is_welcome;
    const bool is_piecewise = is_unpacked && now->is_blocking && route->piece_bytes > 0;
    now->is_deferred = false;
    if (is_unpacked) {
        /* The notice has promised the message, so it is too late to fail. */
        const size_t bytes = is_piecewise ? 2 * px_piece_room(run->schedule, route->piece_bytes)
                                          : route->legs[PX_OUT].bytes;
        run->holds_buffers = true;
        if (!(now->buffers[PX_OUT] = px_buffer_new_vital(run->request.engine, bytes)))
            return;
        if (!is_piecewise)
            px_pack_late(&run->request, run->schedule, route, now->buffers[PX_OUT]->data);
    }
    if (route->legs[PX_OUT].bytes > 0)
        open_outflow(run, neighbor, PX_TAG_ANNOUNCED, is_piecewise);
}

static bool sends_in_place(const px_run *run, const px_route_to *route)
{
    return route->legs[PX_OUT].is_in_place && run->schedule->is_described;
}

static bool sends_piecewise(const px_run *run, const px_route_to *route)
{
    return route->piece_bytes > 0 && run->request.is_blocking && !sends_in_place(run, route);
}

/* ---- Both ---- */

void px_mpi_route_open(px_run *run, px_neighbor *neighbor)
{
    const px_route_to *route = neighbor->now.route;
    px_schedule *schedule = run->schedule;
    schedule->tables[PX_IN][neighbor->array] = schedule->tables[PX_OUT][neighbor->array] = NULL;
    if (route->known)
        make_room(run, neighbor, &route->known->layout);
    if (sends_piecewise(run, route) && !schedule->is_described)
        neighbor->now.is_deferred = true;
    else if (sends_piecewise(run, route))
        px_run_take_buffer(run, neighbor, PX_OUT, 2 * px_piece_room(schedule, route->piece_bytes));
    else if (!sends_in_place(run, route))
        schedule->tables[PX_OUT][neighbor->array] =
            px_run_take_buffer(run, neighbor, PX_OUT, route->legs[PX_OUT].bytes);
}

void px_mpi_route_start(px_run *run, px_neighbor *neighbor)
{
    const px_route_to *route = neighbor->now.route;
    if (route && route->known)
        receive(run, neighbor, &route->known->layout,
                PX_TAG_FIRST_NUMBER + route->known->layout.number);
    if (route && run->schedule->is_described) {
        open_outflow(run, neighbor, PX_TAG_FIRST_NUMBER + run->schedule->layout.number,
                     sends_piecewise(run, route));
    } else {
        send_notice(run, neighbor);
        if (route && !neighbor->now.is_deferred)
            px_mpi_route_send_announced(run, neighbor);
    }
}

static bool advance_receiving(px_run *run, px_neighbor *neighbor)
{
    px_dealings *now = &neighbor->now;
    px_flow *flow = now->flows[PX_IN];
    const bool moved =
        px_flow_advance(run, neighbor, flow, run->request.is_blocking ? BLOCKING_WINDOW : SIZE_MAX);
    if (!now->has_heard && flow->n_done > 0)
        now->has_heard = now->is_welcome = true;
    if (px_flow_is_done(flow))
        px_flow_close(run->request.engine, &now->flows[PX_IN]);
    return moved;
}

static bool advance_sending(px_run *run, px_neighbor *neighbor)
{
    px_dealings *now = &neighbor->now;
    px_flow *flow = now->flows[PX_OUT];
    const bool may_be_left = now->has_heard && !now->is_blocking && !flow->is_in_place &&
                             (flow->is_announced || !now->is_welcome);
    flow->is_unwanted = now->has_heard && !now->is_welcome;
    const bool moved = px_flow_advance(
        run, neighbor, flow, run->request.is_blocking && !may_be_left ? BLOCKING_WINDOW : SIZE_MAX);
    if (px_flow_is_done(flow))
        px_flow_close(run->request.engine, &now->flows[PX_OUT]);
    else if (may_be_left && flow->is_all_posted)
        px_flow_detach(run->request.engine, &now->flows[PX_OUT], now->buffers[PX_OUT]);
    return moved;
}

bool px_mpi_route_advance(px_run *run, px_neighbor *neighbor, px_effort effort)
{
    px_dealings *now = &neighbor->now;
    const bool had_heard = now->has_heard;
    if (!had_heard && !neighbor->mailbox && (!now->flows[PX_IN] || effort > PX_POLL_AWAITED))
        listen_to(run, neighbor, effort);
    bool moved = now->flows[PX_IN] && advance_receiving(run, neighbor);
    if (now->is_deferred && now->has_heard && !neighbor->mailbox)
        px_mpi_route_send_announced(run, neighbor);
    moved |= now->flows[PX_OUT] && advance_sending(run, neighbor);
    return moved || now->has_heard != had_heard;
}
