/* Why it is correct: all that leaves whole is packed before anything is written. A destination is
 * written early only if nothing else reads or writes it. The rest is unpacked once all has arrived,
 * in the order of the pattern's moves, so no result depends on timing or on the route. */
#include "schedule/run.h"

#include "base/table.h"
#include "progress/wait.h"
#include "schedule/mpi_route.h"
#include "schedule/shm_route.h"

enum {
    /* The polls in vain that a blocking run makes by itself, for about 20 microseconds, before the
     * wait loop also looks after the context's other work. One that pauses counts as several. */
    FIRST_POLLS = 1024,
    PAUSING_POLL = 4,
    /* Up to here the sends go first, so that they travel while the receives are posted. */
    MOST_SENT_FIRST = 16 * 1024,
    /* A larger staging goes back to the pool after each run, where other plans find it. */
    MOST_STAGING_KEPT = 128 * 1024
};

PX_INLINE void copy(px_run *run, px_step step)
{
    double *previous = px_enter_phase(&run->request, step == PX_PACKING ? PX_PACK : PX_UNPACK);
    px_schedule_copy(run->schedule, step);
    px_leave_phase(&run->request, previous);
}

/* For a run whose routes are all direct. */
PX_INLINE void copy_bare(const px_schedule *schedule, px_direction direction)
{
    const px_step step = direction == PX_OUT ? PX_PACKING : PX_UNPACKING;
    if (schedule->copies_each[direction])
        px_copies_run_each(schedule->programs->copies[step], schedule->tables[direction]);
    else if (schedule->needs_copies[direction])
        px_schedule_copy(schedule, step);
}

PX_ASIDE static void copy_locally(px_run *run)
{
    run->has_copied_locally = true;
    if (run->schedule->uses_device)
        px_device_copy(run, PX_COPYING_LOCALLY);
    copy(run, PX_COPYING_LOCALLY);
    run->request.counters->messages[PX_VIA_SELF] += run->schedule->local_bytes > 0;
    run->request.counters->bytes[PX_VIA_SELF] += run->schedule->local_bytes;
}

PX_ASIDE static void back_up(px_run *run, bool restores)
{
    const px_schedule *schedule = run->schedule;
    run->has_backup = true;
    unsigned char *backup =
        schedule->staging->data + schedule->staging_bytes - schedule->backup_bytes;
    const px_array *array = schedule->arrays;
    for (size_t left = schedule->backup_bytes; left > 0;
         left -= array->extent, backup += array++->extent)
        if (array->extent > 0)
            memcpy(restores ? array->field.data : backup, restores ? backup : array->field.data,
                   array->extent);
}

/* ---- Polling ---- */

PX_INLINE MPI_Request *handles_of(const px_schedule *schedule, px_direction direction)
{
    return schedule->handles + (direction == PX_IN ? schedule->n_direct : 0);
}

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
    MPI_Request *handles[] = {handles_of(schedule, PX_IN) + index,
                              handles_of(schedule, PX_OUT) + index};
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
    neighbor->now.buffers[PX_OUT] = schedule->staging ? px_buffer_retain(schedule->staging) : NULL;
    run->holds_buffers = true;
    /* The send may outlast the run, so the next one must not use this staging. */
    run->schedule->epoch = run->schedule->steady_in = PX_NEVER;
}

PX_INLINE bool test_direct(px_run *run)
{
    MPI_Request *handle = run->untested, *const first = handle, *const end = run->end;
    for (int done; handle != end &&
                   PX_MPI(run->request.engine, MPI_Test, handle, &done, MPI_STATUS_IGNORE) && done;)
        handle++;
    run->untested = handle;
    return handle != first;
}

PX_INLINE bool poll_routes(px_run *run, px_effort effort)
{
    bool moved = test_direct(run);
    if (effort > PX_POLL_AWAITED && run->untested != run->end)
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
    run->request.engine->n_mpi_pollers -= run->polls_mpi;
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

static void list_awaited(const px_poller *poller, px_awaited *awaited)
{
    const px_run *run = run_of(poller);
    for (const px_neighbor *neighbor = run->busy; neighbor; neighbor = neighbor->now.next_busy)
        px_note_awaited(awaited, neighbor->rank);
    for (MPI_Request *handle = run->untested; handle != run->end; handle++) {
        const px_schedule *schedule = run->schedule;
        int done = 0;
        if (MPI_Test(handle, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
            px_note_awaited(
                awaited, schedule->routes[(size_t)(handle - schedule->handles) % schedule->n_direct]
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
            !px_release_handle(handle, handle >= handles_of(run->schedule, PX_IN));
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
    run->polls_mpi = run->untested != run->end || !run->busy->mailbox;
    run->request.engine->n_mpi_pollers += run->polls_mpi;
    px_request_hold(&run->request, true);
}

/* Fewer if other requests, or other ranks on this core, need their turn. */
PX_INLINE int count_first_polls(const px_engine *engine)
{
    return engine->crowded ? 1 : engine->n_started > 0 ? FIRST_POLLS / 16 : FIRST_POLLS;
}

static void await(px_run *run)
{
    const px_engine *engine = run->request.engine;
    px_enter_phase(&run->request, PX_WAIT);
    for (int left = count_first_polls(engine); left > 0; left--) {
        const bool moved = poll_routes(run, PX_POLL_AWAITED);
        if (is_done(run) || px_engine_broken(engine))
            return;
        if (moved && !engine->crowded) {
            left = count_first_polls(engine);
        } else if (run->untested == run->end) {
            px_relax();
            left -= PAUSING_POLL - 1;
        }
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
    for (size_t i = 0; i < run->neighborhood->n_neighbors; i++) {
        px_buffer **buffers = run->neighborhood->neighbors[i].now.buffers;
        px_buffer_release(run->request.engine, buffers[PX_IN]);
        px_buffer_release(run->request.engine, buffers[PX_OUT]);
        buffers[PX_IN] = buffers[PX_OUT] = NULL;
    }
    run->holds_buffers = false;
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

/* Sends every neighbour the error. If there is a schedule, open_indirect has counted the run for
 * some of them, which is undone first. */
PX_COLD static void send_failure(px_run *run, const px_schedule *schedule)
{
    const bool is_with_all = schedule ? schedule->job.is_with_all : run->is_with_all;
    for (size_t i = schedule ? schedule->n_direct : 0; schedule && i < schedule->n_routes; i++)
        schedule->routes[i].neighbor->n_runs--;
    release_buffers(run);
    if (run->schedule)
        px_schedule_drop_staging(run->schedule, run->request.engine);
    run->schedule = NULL;
    for (size_t i = 0; i < run->neighborhood->n_neighbors && !px_engine_broken(run->request.engine);
         i++) {
        px_neighbor *neighbor = &run->neighborhood->neighbors[i];
        if (neighbor->is_distant && !is_with_all)
            continue;
        neighbor->n_runs++;
        begin_dealings(neighbor, NULL);
        start_route(run, neighbor);
    }
}

PX_INLINE void open_indirect(px_run *run, const px_schedule *schedule)
{
    for (size_t i = schedule->n_direct; i < schedule->n_routes; i++) {
        px_neighbor *neighbor = schedule->routes[i].neighbor;
        neighbor->n_runs++;
        begin_dealings(neighbor, &schedule->routes[i]);
        if (neighbor->mailbox)
            px_shm_route_open(run, neighbor);
        else
            px_mpi_route_open(run, neighbor);
    }
}

/* is_first says that the neighbours' count of runs has yet to go up. Returns false if the context
 * is broken. */
PX_INLINE bool post_direct(px_engine *engine, const px_schedule *schedule, px_direction direction,
                           bool is_first)
{
    MPI_Request *handle = handles_of(schedule, direction);
    for (const px_route_to *route = schedule->routes, *end = route + schedule->n_direct;
         route != end; route++, handle++) {
        px_neighbor *neighbor = route->neighbor;
        const px_leg *leg = &route->legs[direction];
        neighbor->n_runs += is_first;
        const int tag = leg->tag + (int)(neighbor->n_runs % 2);
        if (PX_UNLIKELY(direction == PX_IN
                            ? !PX_MPI(engine, MPI_Irecv, leg->data, (int)leg->bytes, MPI_BYTE,
                                      neighbor->rank, tag, engine->comm, handle)
                            : !PX_MPI(engine, MPI_Isend, leg->data, (int)leg->bytes, MPI_BYTE,
                                      neighbor->rank, tag, engine->comm, handle)))
            return false;
    }
    return true;
}

static bool may_still_fail(px_run *run)
{
    poll_routes(run, PX_POLL_AWAITED);
    bool may_fail = run->untested != run->end || px_failed(&run->request) ||
                    run->request.engine->settings.check;
    for (const px_neighbor *neighbor = run->busy; neighbor; neighbor = neighbor->now.next_busy)
        may_fail |= !neighbor->now.is_welcome || !neighbor->mailbox ||
                    neighbor->now.route->legs[PX_IN].bytes > PX_MAIL_BODY_BYTES;
    return may_fail;
}

/* is_bare says that all routes are direct, and that no time is booked. */
PX_INLINE void send_all(px_run *run, px_schedule *schedule, bool is_bare)
{
    px_engine *engine = run->request.engine;
    run->untested = schedule->handles;
    run->end = schedule->handles + 2 * schedule->n_direct;
    const bool sends_first = PX_LIKELY(schedule->direct_bytes <= MOST_SENT_FIRST);
    if (!sends_first && !post_direct(engine, schedule, PX_IN, true))
        return;
    if (!is_bare)
        copy(run, PX_PACKING);
    else
        copy_bare(schedule, PX_OUT);
    if (sends_first ? !post_direct(engine, schedule, PX_OUT, true) ||
                          !post_direct(engine, schedule, PX_IN, false)
                    : !post_direct(engine, schedule, PX_OUT, false))
        return;
    run->request.counters->messages[PX_VIA_MPI] += schedule->n_direct;
    run->request.counters->bytes[PX_VIA_MPI] += schedule->direct_bytes;
    for (size_t i = schedule->n_direct;
         !is_bare && i < schedule->n_routes && !px_engine_broken(engine); i++)
        start_route(run, schedule->routes[i].neighbor);
    /* A first run is where ranks turn out to disagree, so it saves these copies for the end. */
    if (PX_LIKELY(!schedule->copies_locally) || !schedule->has_succeeded)
        return;
    if (schedule->backup_bytes > 0 && (is_bare || may_still_fail(run)))
        back_up(run, false);
    if (schedule->backup_bytes > 0 || schedule->writes_early)
        copy_locally(run);
}

/* Takes all memory before anything is sent, so that the run can still fail as a whole. */
static void start_routes(px_run *run, px_schedule *schedule)
{
    if (schedule)
        open_indirect(run, schedule);
    if (schedule && PX_UNLIKELY(schedule->uses_device))
        px_device_copy(run, PX_PACKING);
    if (PX_UNLIKELY(!schedule || px_failed(&run->request))) {
        send_failure(run, schedule);
        return;
    }
    /* Once its neighbours are known to agree, a run needs no backup. */
    for (size_t i = schedule->n_direct;
         schedule->backup_bytes > 0 && schedule->is_described && i < schedule->n_routes; i++)
        if (schedule->routes[i].neighbor->mailbox)
            px_shm_route_foretell(run, schedule->routes[i].neighbor);
    send_all(run, schedule, false);
    if (PX_UNLIKELY(!schedule->is_described))
        px_layout_record(run->neighborhood, &schedule->layout);
}

static void go_on(px_run *run)
{
    if (run->request.is_blocking && !px_engine_broken(run->request.engine))
        await(run);
    if (!is_done(run))
        join_engine(run);
}

void px_run_start(px_run *run, px_schedule *schedule, bool is_with_all, bool may_settle)
{
    px_engine *engine = run->request.engine;
    run->schedule = schedule;
    run->is_with_all = is_with_all;
    run->may_settle = may_settle;
    /* Runs that never wait must still end the sends that earlier ones have left. */
    if (engine->n_watched > 0)
        px_engine_test_all(engine);
    if (schedule && schedule->epoch != run->neighborhood->epoch)
        px_schedule_route(schedule, run->neighborhood, engine);
    if (schedule && !schedule->is_located && !px_schedule_locate(schedule, engine))
        px_fail(&run->request, PEXCH_ERR_MEMORY, "no memory for %zu bytes of messages",
                schedule->staging_bytes);
    start_routes(run, schedule);
    if (schedule && schedule->uses_device && !run->request.is_blocking)
        px_device_suspend(run);
    go_on(run);
}

/* ---- Finishing ---- */

PX_COLD static void verify_checksums(px_run *run)
{
    for (size_t i = 0; i < run->schedule->n_routes; i++) {
        const px_neighbor *neighbor = run->schedule->routes[i].neighbor;
        const void *data = run->schedule->tables[PX_IN][neighbor->array];
        const size_t bytes = neighbor->now.route->legs[PX_IN].bytes;
        if (data && neighbor->now.checksum &&
            (uint16_t)px_hash_bytes(data, bytes) != neighbor->now.checksum)
            px_fail(&run->request, PEXCH_ERR_MISMATCH,
                    "the %zu bytes from rank %d changed on their way to rank %d", bytes,
                    neighbor->rank, run->request.engine->rank);
    }
}

PX_INLINE void unpack(px_run *run, const px_schedule *schedule, bool is_bare)
{
    if (PX_UNLIKELY(schedule->copies_locally) && !run->has_copied_locally)
        copy_locally(run);
    run->has_copied_locally = run->has_backup = false;
    if (!is_bare && PX_UNLIKELY(schedule->uses_device))
        px_device_copy(run, PX_UNPACKING);
    if (is_bare)
        copy_bare(schedule, PX_IN);
    else
        px_schedule_copy(schedule, PX_UNPACKING);
}

void px_run_finish(pexch_request *request)
{
    px_run *run = (px_run *)request;
    px_engine *engine = request->engine;
    px_schedule *schedule = run->schedule;
    if (PX_UNLIKELY(run->poller.prev))
        release(&run->poller);
    if (PX_UNLIKELY(engine->settings.check) && !px_failed(request))
        verify_checksums(run);
    if (!px_failed(request) && (PX_LIKELY(!schedule->uses_device) || px_device_resume(run))) {
        unpack(run, schedule, false);
        schedule->has_succeeded = true;
        /* Device fields are checked in every run. */
        if (run->may_settle && !schedule->uses_device && engine->n_watched == 0)
            schedule->steady_in = schedule->epoch;
    } else if (run->has_copied_locally && run->has_backup) {
        back_up(run, true);
    }
    if (schedule && PX_UNLIKELY(schedule->uses_device))
        px_device_finish(run);
    if (run->holds_buffers)
        release_buffers(run);
    run->has_copied_locally = run->has_backup = false;
    if (schedule && PX_UNLIKELY(schedule->staging_bytes > MOST_STAGING_KEPT))
        px_schedule_drop_staging(schedule, engine);
}

/* ---- Repeating ---- */

bool px_run_repeat(px_run *run, px_schedule *schedule)
{
    const px_engine *engine = run->request.engine;
    run->schedule = schedule;
    if (schedule->n_direct < schedule->n_routes) {
        start_routes(run, schedule);
        go_on(run);
        if (!run->request.is_blocking || run->poller.prev || px_failed(&run->request) ||
            run->request.scratch)
            return false;
        px_run_finish(&run->request);
        return true;
    }
    send_all(run, schedule, true);
    for (int left = run->request.is_blocking ? count_first_polls(engine) : 0;
         left > 0 && !px_failed(&run->request); left--) {
        test_direct(run);
        if (run->untested == run->end) {
            unpack(run, schedule, true);
            return true;
        }
    }
    if (!is_done(run))
        join_engine(run);
    return false;
}
