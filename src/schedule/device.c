#include "schedule/device.h"

#include "schedule/device_image.h"

#include <stdlib.h>

/* ---- A plan's state ---- */

void px_device_clear(px_device_state *state, px_engine *engine)
{
    for (px_step step = PX_PACKING; step < PX_STEP_COUNT; step++)
        px_device_buffers_free(engine, state->devices, &state->addresses[step]);
    for (size_t i = 0; i < 2; i++) {
        px_device_buffers_free(engine, state->devices, &state->scratch[i]);
        for (size_t neighbor = 0; neighbor < state->n_neighbors; neighbor++)
            px_device_buffers_free(engine, state->devices, &state->messages[neighbor][i]);
    }
    free((void *)state->messages);
    if (state->event)
        px_gpu_free_event(state->gpu, state->event);
    *state = (px_device_state){.stream = state->stream};
}

bool px_device_choose(px_run *run, px_devices *devices, px_cuda_context context)
{
    px_device_state *state = run->device;
    const px_gpu *gpu = px_gpu_open(&run->request, &devices->gpus, context);
    if (!gpu || gpu == state->gpu)
        return gpu != NULL;
    px_device_clear(state, run->request.engine);
    const size_t n_neighbors = run->neighborhood->n_neighbors;
    if (!(state->messages = calloc(n_neighbors + 1, sizeof *state->messages))) {
        px_fail(&run->request, PEXCH_ERR_MEMORY, "no memory to list the buffers of device fields");
        return false;
    }
    state->n_neighbors = n_neighbors;
    state->devices = devices;
    state->gpu = gpu;
    return true;
}

/* ---- Waiting ---- */

static bool await_all(px_run *run)
{
    px_device_state *state = run->device;
    if (!px_gpu_await_all(&run->request, state->gpu))
        return false;
    state->pending = 0;
    return true;
}

static bool await_pending(px_run *run)
{
    px_device_state *state = run->device;
    if (state->pending && !px_gpu_await_stream(&run->request, state->gpu, state->stream))
        return false;
    state->pending = 0;
    return true;
}

/* The next call may come with another stream, or from another thread, where the same handle names
 * another. So a call that leaves launches pending marks them, and the next one follows the mark. */
static void mark_pending(px_run *run)
{
    const px_device_state *state = run->device;
    if (state->stream && state->pending &&
        !px_gpu_mark(&run->request, state->gpu, state->stream, state->event))
        await_all(run);
}

static bool follow_pending(px_run *run)
{
    const px_device_state *state = run->device;
    return !state->pending || px_gpu_follow(&run->request, state->gpu, state->stream, state->event);
}

/* ---- Memory ---- */

static px_device_buffer *take(px_run *run, px_device_buffer **list, px_memory memory, size_t bytes)
{
    const px_device_state *state = run->device;
    return px_device_buffer_take(&run->request, state->devices, state->gpu, list, memory, bytes);
}

static size_t index_of(const px_run *run, const px_neighbor *neighbor)
{
    return (size_t)(neighbor - run->neighborhood->neighbors);
}

/* Host fields and checksums need the host to reach the message. */
px_memory px_device_mpi_memory(const px_run *run)
{
    const px_settings *settings = &run->request.engine->settings;
    return settings->gpu_aware_mpi && !settings->check && !run->schedule->uses_host ? PX_ON_DEVICE
                                                                                    : PX_PINNED;
}

px_buffer *px_device_take(px_run *run, const px_neighbor *neighbor, px_direction direction,
                          px_memory memory, size_t bytes)
{
    px_device_buffer **list = &run->device->messages[index_of(run, neighbor)][direction];
    const px_device_buffer *taken = take(run, list, memory, bytes);
    /* In a node the reader may still have this buffer when the next run starts, so a second is made
     * at once. Over MPI that happens only with started runs. */
    if (taken && direction == PX_OUT && neighbor->mailbox &&
        (memory == PX_PINNED_SHARED || !run->request.is_blocking))
        px_device_buffer_pair(run->request.engine, run->device->devices, list, taken);
    return taken ? px_buffer_retain(taken->buffer) : NULL;
}

/* Where the kernel finds a route's message: in its own buffer, or in a bounce buffer if it lies in
 * a mailbox or a neighbour's block, which are not pinned. If NULL, the run has failed. */
static const px_device_buffer *buffer_for(px_run *run, const px_route_to *route,
                                          px_direction direction)
{
    px_device_buffer **list = &run->device->messages[index_of(run, route->neighbor)][direction];
    for (const px_device_buffer *own = *list; own; own = own->next)
        if (own->buffer == route->neighbor->now.buffers[direction])
            return own;
    return take(run, list, PX_PINNED, route->legs[direction].bytes);
}

/* Fills the bounce buffers of the messages that have come, or empties those of the ones that
 * leave. */
static void bounce(px_run *run, px_direction direction)
{
    const px_schedule *schedule = run->schedule;
    for (const px_route_to *route = schedule->routes; route < schedule->routes + schedule->n_routes;
         route++) {
        const size_t bytes = route->legs[direction].bytes;
        const px_device_buffer *own = bytes > 0 ? buffer_for(run, route, direction) : NULL;
        unsigned char *message = schedule->tables[direction][route->neighbor->array];
        if (own && own->buffer->data != message)
            memcpy(direction == PX_IN ? own->buffer->data : message,
                   direction == PX_IN ? message : own->buffer->data, bytes);
    }
}

/* ---- Launching ---- */

/* An unchanged address is not written, so that a run without messages never waits for the
 * stream. */
static void set_address(px_run *run, px_step step, size_t index, px_device_address address)
{
    uint64_t *entry = (uint64_t *)(void *)run->device->addresses[step]->buffer->data + index;
    if (*entry != address && (!(run->device->pending >> step & 1) || await_pending(run)))
        *entry = address;
}

static void set_addresses(px_run *run, px_step step)
{
    const px_schedule *schedule = run->schedule;
    for (size_t i = 0; i < px_address_index(schedule, 0); i++)
        set_address(run, step, i, (uintptr_t)schedule->arrays[i].field.data);
    for (size_t kind = PX_ADDRESS_HOST_SCRATCH; kind <= PX_ADDRESS_DEVICE_SCRATCH; kind++)
        if (run->device->scratch[kind])
            set_address(run, step, px_address_index(schedule, kind),
                        run->device->scratch[kind]->address);
    const px_direction direction = px_direction_of(step);
    for (const px_route_to *route = schedule->routes;
         step != PX_COPYING_LOCALLY && route < schedule->routes + schedule->n_routes; route++) {
        const px_device_buffer *own =
            route->legs[direction].bytes > 0 ? buffer_for(run, route, direction) : NULL;
        if (own)
            set_address(run, step,
                        px_address_index(schedule,
                                         PX_ADDRESS_FIRST_MESSAGE + index_of(run, route->neighbor)),
                        own->address);
    }
}

static void launch(px_run *run, px_step step)
{
    px_device_state *state = run->device;
    const px_schedule *schedule = run->schedule;
    set_addresses(run, step);
    if (!px_failed(&run->request) &&
        px_gpu_launch(&run->request, state->gpu, state->stream, schedule->image,
                      state->addresses[step]->address, schedule->launches[step]))
        state->pending |= 1U << step;
}

/* The tables of addresses and the scratch arrays. Only the plan holds these, so each of their lists
 * has a single buffer. */
static bool take_own_memory(px_run *run)
{
    px_device_state *state = run->device;
    px_schedule *schedule = run->schedule;
    const size_t n_addresses =
        px_address_index(schedule, PX_ADDRESS_FIRST_MESSAGE + state->n_neighbors);
    for (px_step step = PX_PACKING; step < PX_STEP_COUNT; step++)
        if (schedule->launches[step].n_threads > 0 &&
            !take(run, &state->addresses[step], PX_PINNED, n_addresses * sizeof(uint64_t)))
            return false;
    if (schedule->scratch_bytes > 0) {
        const px_device_buffer *scratch =
            take(run, &state->scratch[PX_ADDRESS_HOST_SCRATCH], PX_PINNED, schedule->scratch_bytes);
        if (!scratch)
            return false;
        const size_t array = px_scratch_array(schedule->job.n_blocks);
        schedule->tables[PX_IN][array] = schedule->tables[PX_OUT][array] = scratch->buffer->data;
    }
    return schedule->device_scratch_bytes == 0 ||
           take(run, &state->scratch[PX_ADDRESS_DEVICE_SCRATCH], PX_ON_DEVICE,
                schedule->device_scratch_bytes);
}

static void pack(px_run *run)
{
    px_device_state *state = run->device;
    px_schedule *schedule = run->schedule;
    pexch_request *request = &run->request;
    if (schedule->gpu != state->gpu &&
        !px_schedule_upload(request, schedule, state->gpu,
                            px_device_mpi_memory(run) == PX_ON_DEVICE))
        return;
    if (!state->event && !(state->event = px_gpu_new_event(request, state->gpu)))
        return;
    if (!take_own_memory(run) || !(state->stream ? follow_pending(run) : await_all(run)))
        return;
    const bool packs = schedule->launches[PX_PACKING].n_threads > 0;
    if (packs)
        launch(run, PX_PACKING);
    const bool is_alone = schedule->n_routes == 0 && schedule->scratch_bytes == 0;
    if (!is_alone && await_pending(run) && packs && !px_failed(&run->request))
        bounce(run, PX_OUT);
}

void px_device_copy(px_run *run, px_step step)
{
    if (px_failed(&run->request))
        return;
    double *previous = px_enter_phase(&run->request, step == PX_PACKING ? PX_PACK : PX_UNPACK);
    if (step == PX_PACKING)
        pack(run);
    else if (run->schedule->launches[step].n_threads > 0)
        launch(run, step);
    px_leave_phase(&run->request, previous);
}

void px_device_suspend(px_run *run)
{
    if (!px_failed(&run->request))
        mark_pending(run);
}

bool px_device_resume(px_run *run)
{
    const px_schedule *schedule = run->schedule;
    double *previous = px_enter_phase(&run->request, PX_UNPACK);
    if (schedule->launches[PX_UNPACKING].n_threads > 0)
        bounce(run, PX_IN);
    /* As on the host, a sum takes in what the program has computed between start and completion. */
    if (!run->request.is_blocking && !run->device->stream && !schedule->job.only_copies)
        await_all(run);
    if (!run->request.is_blocking && run->device->stream)
        follow_pending(run);
    px_leave_phase(&run->request, previous);
    return !px_failed(&run->request);
}

void px_device_finish(px_run *run)
{
    double *previous = px_enter_phase(&run->request, PX_UNPACK);
    if (!run->device->stream)
        await_pending(run);
    else if (!px_failed(&run->request))
        mark_pending(run);
    else if (run->device->pending)
        await_all(run);
    px_leave_phase(&run->request, previous);
}
