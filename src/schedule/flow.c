#include "schedule/flow.h"

#include "message/chunks.h"

enum {
    /* MPICH aborts at 262,144 open requests. Up to its own window, a flow may always post. */
    MOST_CHUNKS_OF_CONTEXT = 32768,
    SURE_WINDOW = 16,
    /* More go synchronously, or they could flood a receiver that has yet to start. */
    MOST_EAGER_CHUNKS = 64
};

px_flow *px_flow_open(px_run *run, px_neighbor *neighbor, const px_flow *start)
{
    px_flow *flow = px_engine_take(run->request.engine, sizeof *flow);
    if (flow) {
        *flow = *start;
        flow->rank = neighbor->rank;
    }
    return neighbor->now.flows[start->direction] = flow;
}

/* If NULL, the context is broken. */
static MPI_Request *add_handle(px_engine *engine, px_flow *flow)
{
    const size_t under_way = flow->n_posted - flow->n_done, n_idle = flow->n_done - flow->n_dropped;
    if (n_idle > under_way) {
        memmove(flow->handles, flow->handles + n_idle, under_way * sizeof(MPI_Request));
        flow->n_dropped = flow->n_done;
    }
    const size_t count = flow->n_posted - flow->n_dropped,
                 bytes = (count + 1) * sizeof(MPI_Request);
    MPI_Request *handles = px_pool_grow(&engine->pool, flow->handles, bytes);
    if (!handles) {
        px_engine_starved(engine, bytes);
        return NULL;
    }
    flow->handles = handles;
    flow->n_posted++;
    engine->n_unwatched[flow->direction]++;
    handles[count] = MPI_REQUEST_NULL;
    return &handles[count];
}

/* The oldest chunk's, which is no longer the flow's concern. */
static MPI_Request *pass_handle(px_engine *engine, px_flow *flow)
{
    engine->n_unwatched[flow->direction]--;
    return &flow->handles[flow->n_done++ - flow->n_dropped];
}

static void pass_completed(px_engine *engine, px_flow *flow)
{
    for (int done = 0; flow->n_done < flow->n_posted && !px_engine_broken(engine) &&
                       PX_MPI(engine, MPI_Test, &flow->handles[flow->n_done - flow->n_dropped],
                              &done, MPI_STATUS_IGNORE) &&
                       done;)
        pass_handle(engine, flow);
}

void px_flow_adopt(px_engine *engine, px_flow *flow, MPI_Request handle)
{
    MPI_Request *room = add_handle(engine, flow);
    if (room)
        *room = handle;
    else
        engine->mpi_holds_memory = true;
    flow->is_all_posted = true;
}

static void post(pexch_request *request, px_flow *flow, void *data, size_t bytes)
{
    px_engine *engine = request->engine;
    MPI_Request *handle = add_handle(engine, flow);
    if (!handle)
        return;
    if (flow->direction == PX_IN)
        PX_MPI(engine, MPI_Irecv, data, (int)bytes, MPI_BYTE, flow->rank, flow->tag, engine->comm,
               handle);
    else if (flow->n_posted > MOST_EAGER_CHUNKS)
        PX_MPI(engine, MPI_Issend, data, (int)bytes, MPI_BYTE, flow->rank, flow->tag, engine->comm,
               handle);
    else
        PX_MPI(engine, MPI_Isend, data, (int)bytes, MPI_BYTE, flow->rank, flow->tag, engine->comm,
               handle);
    request->counters->messages[PX_VIA_MPI] += flow->direction == PX_OUT;
    request->counters->bytes[PX_VIA_MPI] += flow->direction == PX_OUT ? bytes : 0;
    flow->bytes_posted += bytes;
    flow->is_all_posted = bytes == 0 || flow->bytes_posted == flow->bytes;
}

static unsigned char *data_of_piece(const px_run *run, const px_flow *flow, size_t number)
{
    return flow->data + (flow->is_piecewise
                             ? number % 2 * px_piece_room(run->schedule, flow->piece_bytes)
                             : flow->pieces[number % 2].offset);
}

/* Returns whether there was room for another. */
static bool start_piece(px_run *run, const px_neighbor *neighbor, px_flow *flow)
{
    if (flow->is_piecewise && flow->n_pieces - flow->n_pieces_done == 2)
        return false;
    const size_t number = flow->n_pieces++;
    px_message_piece *piece = &flow->pieces[number % 2];
    *piece = flow->pieces[(number + 1) % 2];
    flow->piece_ends[number % 2] = SIZE_MAX;
    if (flow->piece_bytes == 0)
        piece->bytes = flow->bytes;
    else
        px_piece_next(run->schedule, neighbor, flow->direction, flow->piece_bytes, piece);
    if (flow->is_piecewise && flow->direction == PX_OUT)
        px_piece_copy(&run->request, run->schedule, neighbor, PX_OUT, piece,
                      data_of_piece(run, flow, number));
    return true;
}

static bool post_chunk(px_run *run, const px_neighbor *neighbor, px_flow *flow)
{
    if (flow->bytes == 0 || flow->is_unwanted) {
        post(&run->request, flow, NULL, 0);
        return true;
    }
    const px_message_piece *piece = &flow->pieces[(flow->n_pieces + 1) % 2];
    if (flow->bytes_posted == piece->offset + piece->bytes && !start_piece(run, neighbor, flow))
        return false;
    const size_t number = flow->n_pieces - 1;
    piece = &flow->pieces[number % 2];
    const size_t done = flow->bytes_posted - piece->offset;
    const size_t bytes = px_chunk_bytes(run->request.engine, 1, piece->bytes - done);
    post(&run->request, flow, data_of_piece(run, flow, number) + done, bytes);
    if (done + bytes == piece->bytes)
        flow->piece_ends[number % 2] = flow->n_posted;
    return true;
}

/* An unwanted chunk is received whole, into a buffer of its size. */
static bool drain_chunk(px_run *run, px_flow *flow)
{
    px_engine *engine = run->request.engine;
    int found = 0, bytes = 0;
    MPI_Status status;
    if (flow->n_done < flow->n_posted ||
        !PX_MPI(engine, MPI_Iprobe, flow->rank, flow->tag, engine->comm, &found, &status) ||
        !found || !PX_MPI(engine, MPI_Get_count, &status, MPI_BYTE, &bytes))
        return false;
    px_buffer_release(engine, flow->buffer);
    flow->buffer = px_buffer_new_vital(engine, (size_t)bytes);
    if (flow->buffer)
        post(&run->request, flow, flow->buffer->data, (size_t)bytes);
    return true;
}

static bool may_post(const px_engine *engine, const px_flow *flow, size_t most_under_way)
{
    const size_t under_way = flow->n_posted - flow->n_done;
    return !flow->is_all_posted && !px_engine_broken(engine) &&
           (under_way < SURE_WINDOW || (flow->is_unwanted && flow->direction == PX_OUT) ||
            (under_way < most_under_way &&
             engine->n_unwatched[flow->direction] < MOST_CHUNKS_OF_CONTEXT));
}

bool px_flow_advance(px_run *run, px_neighbor *neighbor, px_flow *flow, size_t most_under_way)
{
    px_engine *engine = run->request.engine;
    const size_t before = flow->n_posted + flow->n_done;
    const bool drains = flow->is_unwanted && flow->direction == PX_IN;
    while (may_post(engine, flow, most_under_way) &&
           (drains ? drain_chunk(run, flow) : post_chunk(run, neighbor, flow)))
        ;
    pass_completed(engine, flow);
    for (size_t number; flow->is_piecewise && (number = flow->n_pieces_done) < flow->n_pieces &&
                        flow->n_done >= flow->piece_ends[number % 2];
         flow->n_pieces_done++)
        if (flow->direction == PX_IN)
            px_piece_copy(&run->request, run->schedule, neighbor, PX_IN, &flow->pieces[number % 2],
                          data_of_piece(run, flow, number));
    return flow->n_posted + flow->n_done > before;
}

void px_flow_close(px_engine *engine, px_flow **flow)
{
    px_flow *self = *flow;
    *flow = NULL;
    while (self && self->n_done < self->n_posted) {
        MPI_Request *handle = pass_handle(engine, self);
        if (px_engine_broken(engine))
            engine->mpi_holds_memory |= !px_release_handle(handle, self->direction == PX_IN);
        else if (PX_MPI(engine, MPI_Cancel, handle))
            PX_MPI(engine, MPI_Wait, handle, MPI_STATUS_IGNORE);
    }
    if (self) {
        px_buffer_release(engine, self->buffer);
        px_pool_give(self->handles);
        px_pool_give(self);
    }
}

/* One at a time, as the engine tests all that it watches in every poll. */
static void watch_next_send(px_engine *engine, void *subject, bool cancelled)
{
    (void)cancelled;
    px_flow *flow = subject;
    pass_completed(engine, flow);
    if (flow->n_done == flow->n_posted)
        px_flow_close(engine, &flow);
    else if (px_engine_may_post(engine))
        px_engine_watch_posted(engine,
                               (px_watch){watch_next_send, flow, NULL, flow->rank, false, false},
                               *pass_handle(engine, flow));
}

void px_flow_detach(px_engine *engine, px_flow **flow, px_buffer *buffer)
{
    (*flow)->buffer = buffer ? px_buffer_retain(buffer) : NULL;
    watch_next_send(engine, *flow, false);
    *flow = NULL;
}
