/* Why it is correct: all that leaves whole is packed before anything is written. A destination is
 * written early only if nothing else reads or writes it. The rest is unpacked once all has arrived,
 * in the order of the pattern's moves, so no result depends on timing or on the route. */
#include "schedule/run.h"

#include "base/table.h"
#include "progress/wait.h"
#include "schedule/mpi_route.h"
#include "schedule/shm_route.h"

/* The polls in vain that a blocking run makes by itself: a few microseconds, before the wait loop
 * also looks after the context's other work. */
enum { FIRST_POLLS = 128 };

PX_INLINE void copy(px_run *run, px_step step)
{
    double *previous = px_enter_phase(&run->request, step == PX_PACKING ? PX_PACK : PX_UNPACK);
    px_schedule_copy(run->schedule, step);
    px_leave_phase(&run->request, previous);
}

PX_ASIDE static void copy_locally(px_run *run)
{
    run->has_copied_locally = true;
    copy(run, PX_COPYING_LOCALLY);
    run->request.counters->messages[PX_VIA_SELF] += run->schedule->local_bytes > 0;
    run->request.counters->bytes[PX_VIA_SELF] += run->schedule->local_bytes;
}

/* ---- Polling ---- */

PX_INLINE bool is_settled(const px_neighbor *neighbor)
{
    const px_dealings *now = &neighbor->now;
    return (neighbor->mailbox ? now->has_mail : now->has_heard) &&
           !((uintptr_t)now->flows[PX_IN] | (uintptr_t)now->flows[PX_OUT] |
             (uintptr_t)now->streams[PX_IN] | (uintptr_t)now->streams[PX_OUT]);
}

PX_INLINE bool is_done(const px_run *run)
{
    return run->untested == run->end && !run->busy;
}

PX_INLINE void add_busy(px_run *run, px_neighbor *neighbor)
{
    neighbor->now.next_busy = run->busy;
    run->busy = neighbor;
}

/* Looks at one direct route whose message has not come. If another has, the route is no longer
 * direct, and the MPI route sorts it out. */
PX_ASIDE static void look_for_surprise(px_run *run)
{
    px_engine *engine = run->request.engine;
    const px_schedule *schedule = run->schedule;
    const size_t index = run->n_probed++ % schedule->n_direct;
    const px_route_to *route = &schedule->routes[index];
    px_neighbor *neighbor = route->neighbor;
    MPI_Request *handles[] = {&schedule->handles[index],
                              &schedule->handles[schedule->n_direct + index]};
    if (*handles[PX_IN] == MPI_REQUEST_NULL || !px_mpi_route_has_surprise(run, neighbor, route))
        return;
    neighbor->now = (px_dealings){.route = route};
    add_busy(run, neighbor);
    for (px_direction direction = PX_IN; direction <= PX_OUT; direction++) {
        px_flow *flow = px_flow_open(
            run, neighbor,
            &(px_flow){.direction = direction, .is_in_place = route->legs[direction].is_in_place});
        if (!flow)
            return;
        px_flow_adopt(engine, flow, *handles[direction]);
        *handles[direction] = MPI_REQUEST_NULL;
    }
    neighbor->now.buffers[PX_OUT] = run->staging ? px_buffer_retain(run->staging) : NULL;
    run->holds_buffers = true;
    run->schedule->is_located = false;
}

PX_INLINE bool poll_routes(px_run *run, px_effort effort)
{
    MPI_Request *handle = run->untested, *const end = run->end;
    for (int done = 0; handle != end &&
                       PX_MPI(run->request.engine, MPI_Test, handle, &done, MPI_STATUS_IGNORE) &&
                       done;)
        handle++;
    bool moved = handle != run->untested;
    run->untested = handle;
    if (effort > PX_POLL_AWAITED && handle != end)
        look_for_surprise(run);
    for (px_neighbor **at = &run->busy, *neighbor;
         (neighbor = *at) && !px_engine_broken(run->request.engine);) {
        moved |= neighbor->mailbox ? px_shm_route_advance(run, neighbor, effort)
                                   : px_mpi_route_advance(run, neighbor, effort);
        if (is_settled(neighbor))
            *at = neighbor->now.next_busy;
        else
            at = &neighbor->now.next_busy;
    }
    return moved;
}

static px_run *run_of(const px_poller *poller)
{
    return (px_run *)poller->request;
}

static void leave_engine(px_run *run)
{
    px_poller *poller = &run->poller;
    DL_DELETE(run->request.engine->pollers,
              poller); /* NOLINT(*NullDereference): it is in the list */
    poller->prev = NULL;
}

static bool poll(px_poller *poller, px_effort effort)
{
    px_run *run = run_of(poller);
    const bool moved = poll_routes(run, effort);
    if (is_done(run) && !px_engine_broken(run->request.engine)) {
        leave_engine(run);
        px_request_resume(&run->request, true);
    }
    return moved;
}

static void list_awaited(const px_poller *poller, px_suspects *suspects)
{
    const px_run *run = run_of(poller);
    for (const px_neighbor *neighbor = run->busy; neighbor; neighbor = neighbor->now.next_busy)
        px_suspect(suspects, neighbor->rank);
    for (MPI_Request *handle = run->untested; handle != run->end; handle++) {
        const px_schedule *schedule = run->schedule;
        int done = 0;
        if (MPI_Test(handle, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
            px_suspect(suspects,
                       schedule->routes[(size_t)(handle - schedule->handles) % schedule->n_direct]
                           .neighbor->rank);
    }
}

static void release(px_poller *poller)
{
    px_run *run = run_of(poller);
    px_engine *engine = run->request.engine;
    leave_engine(run);
    for (MPI_Request *handle = run->untested; handle != run->end; handle++)
        engine->mpi_holds_memory |=
            !px_release_handle(handle, handle < run->schedule->handles + run->schedule->n_direct);
    for (px_neighbor *neighbor = run->busy; neighbor; neighbor = neighbor->now.next_busy) {
        px_flow_close(engine, &neighbor->now.flows[PX_IN]);
        px_flow_close(engine, &neighbor->now.flows[PX_OUT]);
    }
}

PX_INLINE void join_engine(px_run *run)
{
    static const px_poller_kind kind = {poll, list_awaited, release};
    px_poller *poller = &run->poller;
    poller->kind = &kind;
    poller->request = &run->request;
    DL_APPEND(run->request.engine->pollers, poller);
    px_request_hold(&run->request, true);
}

PX_INLINE void await(px_run *run)
{
    const px_engine *engine = run->request.engine;
    px_enter_phase(&run->request, PX_WAIT);
    for (int left = engine->crowded ? 1 : FIRST_POLLS; left > 0; left--) {
        const bool moved = poll_routes(run, PX_POLL_AWAITED);
        if (is_done(run) || px_engine_broken(engine))
            return;
        if (moved && !engine->crowded)
            left = FIRST_POLLS;
        else if (run->untested == run->end)
            px_relax();
    }
}

/* ---- Starting ---- */

PX_INLINE void begin_dealings(px_neighbor *neighbor, const px_route_to *route)
{
    px_clear(&neighbor->now, sizeof neighbor->now);
    neighbor->now.route = route;
}

static void release_buffers(px_run *run)
{
    for (size_t i = 0; i < run->n_neighbors; i++) {
        px_buffer **buffers = run->neighborhood->neighbors[i].now.buffers;
        px_buffer_release(run->request.engine, buffers[PX_IN]);
        px_buffer_release(run->request.engine, buffers[PX_OUT]);
        buffers[PX_IN] = buffers[PX_OUT] = NULL;
    }
}

PX_INLINE void start_route(px_run *run, px_neighbor *neighbor)
{
    if (neighbor->mailbox) {
        px_shm_route_start(run, neighbor);
    } else {
        px_mpi_route_start(run, neighbor);
    }
    add_busy(run, neighbor);
    if (PX_UNLIKELY(neighbor->now.flows[PX_IN] || neighbor->now.flows[PX_OUT]))
        px_mpi_route_advance(run, neighbor, PX_POLL_AWAITED);
}

/* schedule is NULL, or has opened its routes, and so counted this run for those not direct. */
PX_COLD static void send_failure(px_run *run, const px_schedule *schedule)
{
    for (size_t i = schedule ? schedule->n_direct : 0; schedule && i < run->n_neighbors; i++)
        schedule->routes[i].neighbor->n_runs--;
    release_buffers(run);
    run->schedule = NULL;
    for (size_t i = 0; i < run->n_neighbors && !px_engine_broken(run->request.engine); i++) {
        px_neighbor *neighbor = &run->neighborhood->neighbors[i];
        neighbor->n_runs++;
        begin_dealings(neighbor, NULL);
        start_route(run, neighbor);
    }
}

/* Takes all memory before anything is sent, so that the run can still fail as a whole. */
PX_INLINE void open_routes(px_run *run, px_schedule *schedule)
{
    pexch_request *request = &run->request;
    if (PX_UNLIKELY(schedule->epoch != run->neighborhood->epoch))
        px_schedule_route(schedule, run->neighborhood, request->engine);
    unsigned char *staging = NULL;
    if (schedule->staging_bytes > 0) {
        if (PX_LIKELY(run->staging =
                          px_buffer_new_private(request->engine, schedule->staging_bytes)))
            staging = run->staging->data;
        else
            px_fail(request, PEXCH_ERR_MEMORY, "no memory for %zu bytes of messages",
                    schedule->staging_bytes);
    }
    if (PX_UNLIKELY(!schedule->is_located || schedule->staging != staging) && !px_failed(request))
        px_schedule_locate(schedule, staging);
    for (const px_route_to *route = schedule->routes + schedule->n_direct;
         route < schedule->routes + run->n_neighbors; route++) {
        px_neighbor *neighbor = route->neighbor;
        neighbor->n_runs++;
        begin_dealings(neighbor, route);
        (neighbor->mailbox ? px_shm_route_open : px_mpi_route_open)(run, neighbor);
    }
}

PX_INLINE void post_direct(px_run *run, const px_schedule *schedule, px_direction direction)
{
    px_engine *engine = run->request.engine;
    MPI_Comm comm = engine->comm;
    MPI_Request *handle = run->end;
    for (const px_route_to *route = schedule->routes, *end = route + schedule->n_direct;
         route != end; route++, handle++) {
        px_neighbor *neighbor = route->neighbor;
        const px_leg *leg = &route->legs[direction];
        neighbor->n_runs += direction == PX_IN;
        const int tag = leg->tag + (int)(neighbor->n_runs % 2);
        if (direction == PX_IN ? !PX_MPI(engine, MPI_Irecv, leg->data, (int)leg->bytes, MPI_BYTE,
                                         neighbor->rank, tag, comm, handle)
                               : !PX_MPI(engine, MPI_Isend, leg->data, (int)leg->bytes, MPI_BYTE,
                                         neighbor->rank, tag, comm, handle))
            break;
    }
    run->end = handle;
}

PX_INLINE void send_all(px_run *run, px_schedule *schedule)
{
    px_engine *engine = run->request.engine;
    run->untested = run->end = schedule->handles;
    if (schedule->n_direct > 0)
        post_direct(run, schedule, PX_IN);
    copy(run, PX_PACKING);
    if (schedule->n_direct > 0 && !px_engine_broken(engine)) {
        post_direct(run, schedule, PX_OUT);
        run->request.counters->messages[PX_VIA_MPI] += schedule->n_direct;
        run->request.counters->bytes[PX_VIA_MPI] += schedule->direct_bytes;
    }
    for (size_t i = schedule->n_direct; i < run->n_neighbors && !px_engine_broken(engine); i++)
        start_route(run, schedule->routes[i].neighbor);
    if (PX_UNLIKELY(!schedule->is_described))
        px_layout_record(run->neighborhood, &schedule->layout);
    /* A first run is where ranks turn out to disagree, so it writes nothing until it knows. */
    if (schedule->copies_locally && schedule->writes_early && schedule->has_succeeded)
        copy_locally(run);
}

void px_run_start(px_run *run, px_neighborhood *neighborhood, px_schedule *schedule,
                  size_t n_neighbors)
{
    px_engine *engine = run->request.engine;
    run->neighborhood = neighborhood;
    run->schedule = schedule;
    run->n_neighbors = n_neighbors;
    /* Runs that never wait must still end the sends that earlier ones have left. */
    if (PX_UNLIKELY(engine->n_watched > 0))
        px_engine_test_all(engine);
    if (PX_LIKELY(schedule))
        open_routes(run, schedule);
    if (PX_LIKELY(!px_failed(&run->request)))
        send_all(run, schedule);
    else
        send_failure(run, schedule);
    if (run->request.blocks && !px_engine_broken(engine))
        await(run);
    if (!is_done(run))
        join_engine(run);
}

/* ---- Finishing ---- */

PX_COLD static void verify_checksums(px_run *run)
{
    for (size_t i = 0; i < run->n_neighbors; i++) {
        const px_neighbor *neighbor = &run->neighborhood->neighbors[i];
        const void *data = run->schedule->tables[PX_IN][neighbor->array];
        const size_t bytes = neighbor->now.route->legs[PX_IN].bytes;
        if (data && neighbor->now.checksum &&
            (uint16_t)px_hash_bytes(data, bytes) != neighbor->now.checksum)
            px_fail(&run->request, PEXCH_ERR_MISMATCH,
                    "the %zu bytes from rank %d changed on their way to rank %d", bytes,
                    neighbor->rank, run->request.engine->rank);
    }
}

void px_run_finish(pexch_request *request)
{
    px_run *run = (px_run *)request;
    px_schedule *schedule = run->schedule;
    if (PX_UNLIKELY(run->poller.prev))
        release(&run->poller);
    if (PX_UNLIKELY(request->engine->settings.check) && !px_failed(request))
        verify_checksums(run);
    if (!px_failed(request)) {
        if (schedule->copies_locally && !run->has_copied_locally)
            copy_locally(run);
        px_schedule_copy(schedule, PX_UNPACKING);
        schedule->has_succeeded = true;
    }
    if (run->holds_buffers)
        release_buffers(run);
    px_buffer_release(request->engine, run->staging);
}
