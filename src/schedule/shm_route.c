#include "schedule/shm_route.h"

#include "link/links.h"
#include "schedule/mpi_route.h"

#include <stdio.h>

enum {
    /* From here on, pieces that stay in the cache repay the hand-over of each. */
    LEAST_STREAMED = 128 * 1024,
    /* Where the arrays overlap, the reader copies the pieces once more. But a block is a power of
     * two, and could take twice the memory. */
    LARGEST_BLOCK_FROM_OVERLAP = 256 * 1024,
    LARGEST_PIECE = 64 * 1024,
    /* While the reader unpacks one, the writer packs the other. */
    PIECES_UNDER_WAY = 2,
    ARENA_PER_DEVICE_MESSAGE = 64
};

/* The body of PX_IN_PIECES. Each count has one writer, and orders the pieces that it counts. */
typedef struct pieces_body {
    _Atomic size_t n_written;
    size_t piece_bytes;
    px_location locations[PIECES_UNDER_WAY];
    unsigned char apart[PX_LINE_BYTES];
    _Atomic size_t n_read;
} pieces_body;

_Static_assert(sizeof(pieces_body) <= PX_MAIL_BODY_BYTES, "it fits a slot");

/* One end of a message in pieces. */
typedef struct px_stream_end {
    pieces_body *body;
    px_message_piece piece;
    size_t n_pieces;
    px_buffer *reserve;
    size_t reserve_is_free_at; /* the pieces that must have been read for that */
} px_stream_end;

static px_stream_end *open_stream(px_run *run, px_neighbor *neighbor, px_direction direction)
{
    px_stream_end *end = px_scratch(&run->request, 1, sizeof *end);
    if (end)
        *end = (px_stream_end){.body = (void *)px_mail_of(run, neighbor, direction)->body};
    return neighbor->now.streams[direction] = end;
}

static void count_message(const px_run *run, size_t bytes)
{
    run->request.counters->messages[PX_VIA_SHM]++;
    run->request.counters->bytes[PX_VIA_SHM] += bytes;
}

/* ---- Sending ---- */

/* A plan keeps its blocks for device fields, so it takes only small ones. And a GPU-aware MPI keeps
 * a message on the devices, which a block cannot. */
static unsigned char *take_block(px_run *run, px_neighbor *neighbor, size_t bytes)
{
    px_buffer *block = NULL;
    if (PX_LIKELY(!run->schedule->uses_device))
        block = px_shared_new(run->request.engine, bytes);
    else if (bytes <= run->request.engine->settings.shm_size / ARENA_PER_DEVICE_MESSAGE &&
             px_device_mpi_memory(run) == PX_PINNED)
        block = px_device_take(run, neighbor, PX_OUT, PX_PINNED_SHARED, bytes);
    neighbor->now.buffers[PX_OUT] = block;
    run->holds_buffers = true;
    return block ? block->data : NULL;
}

void px_shm_route_open(px_run *run, px_neighbor *neighbor)
{
    const px_route_to *route = neighbor->now.route;
    const px_leg *leg = &route->legs[PX_OUT];
    unsigned char **data = &run->schedule->tables[PX_OUT][neighbor->array];
    if (leg->bytes <= PX_MAIL_BODY_BYTES) {
        *data = px_mail_of(run, neighbor, PX_OUT)->body;
        return;
    }
    const bool may_stream = run->request.is_blocking && leg->is_cuttable &&
                            (leg->bytes >= LEAST_STREAMED || route->piece_bytes > 0);
    const bool prefers_pieces =
        may_stream && (!run->schedule->overlaps || leg->bytes > LARGEST_BLOCK_FROM_OVERLAP);
    *data = NULL;
    if (prefers_pieces || !(*data = take_block(run, neighbor, leg->bytes)))
        neighbor->now.is_deferred = may_stream;
    if (!*data && !neighbor->now.is_deferred)
        *data = px_run_take_buffer(run, neighbor, PX_OUT, leg->bytes);
}

/* For a message that has been packed, or that goes over MPI. */
PX_INLINE void send_whole(px_run *run, px_neighbor *neighbor, px_mail *mail)
{
    px_engine *engine = run->request.engine;
    px_dealings *now = &neighbor->now;
    px_buffer *buffer = now->buffers[PX_OUT];
    const size_t bytes = mail->notice.layout.bytes;
    if (buffer && px_is_shared(buffer)) {
        const px_location location = px_shared_lend(engine, buffer, buffer->data);
        memcpy(mail->body, &location, sizeof location);
        px_mail_publish(mail, neighbor, PX_IN_BLOCK);
        px_buffer_release(engine, buffer);
        now->buffers[PX_OUT] = NULL;
        px_shared_prepare(engine, bytes);
        count_message(run, bytes);
    } else if (buffer || now->is_deferred) {
        px_mail_publish(mail, neighbor, PX_OVER_MPI);
        px_mpi_route_send_announced(run, neighbor);
    } else {
        px_mail_publish(mail, neighbor, PX_IN_SLOT);
        count_message(run, bytes <= PX_MAIL_BODY_BYTES ? bytes : 0);
    }
}

PX_INLINE void write_notice(const px_run *run, px_neighbor *neighbor, px_mail *mail)
{
    const void *data = run->schedule ? run->schedule->tables[PX_OUT][neighbor->array] : NULL;
    const char *text = px_notice_write(run, neighbor->now.route, data, &mail->notice);
    if (text)
        snprintf(mail->text, sizeof mail->text, "%.*s", (int)sizeof mail->text - 1, text);
}

void px_shm_route_foretell(px_run *run, px_neighbor *neighbor)
{
    px_mail *mail = px_mail_of(run, neighbor, PX_OUT);
    write_notice(run, neighbor, mail);
    px_mail_publish(mail, neighbor, PX_UNDECIDED);
    neighbor->now.has_told = true;
}

void px_shm_route_start(px_run *run, px_neighbor *neighbor)
{
    px_mail *mail = px_mail_of(run, neighbor, PX_OUT);
    if (!neighbor->now.has_told)
        write_notice(run, neighbor, mail);
    if (neighbor->now.is_deferred)
        px_mail_publish(mail, neighbor, PX_UNDECIDED);
    else
        send_whole(run, neighbor, mail);
}

/* A stream keeps one block in reserve, so that it goes on even if the arena fills. */
PX_ASIDE static void send_deferred(px_run *run, px_neighbor *neighbor)
{
    px_dealings *now = &neighbor->now;
    px_mail *mail = px_mail_of(run, neighbor, PX_OUT);
    const size_t bound = run->schedule->piece_bytes, bytes = now->route->legs[PX_OUT].bytes;
    const size_t piece_bytes = bound > 0 && bound < LARGEST_PIECE ? bound : LARGEST_PIECE;
    const size_t room = now->is_blocking ? px_piece_room(run->schedule, piece_bytes) : bytes;
    unsigned char *block = now->is_welcome ? take_block(run, neighbor, room) : NULL;
    now->is_deferred = now->is_welcome && !block;
    if (block && now->is_blocking) {
        px_stream_end *end = open_stream(run, neighbor, PX_OUT);
        if (!end)
            return;
        atomic_init(&end->body->n_written, 0);
        atomic_init(&end->body->n_read, 0);
        end->body->piece_bytes = piece_bytes;
        end->reserve = now->buffers[PX_OUT];
        px_mail_publish(mail, neighbor, PX_IN_PIECES);
        return;
    }
    if (block)
        px_pack_late(&run->request, run->schedule, now->route, block);
    send_whole(run, neighbor, mail);
}

PX_ASIDE static bool write_piece(px_run *run, px_neighbor *neighbor)
{
    px_engine *engine = run->request.engine;
    px_dealings *now = &neighbor->now;
    px_stream_end *end = now->streams[PX_OUT];
    const size_t n_read = atomic_load_explicit(&end->body->n_read, memory_order_acquire);
    if (end->n_pieces - n_read == PIECES_UNDER_WAY)
        return false;
    px_buffer *block = px_shared_new(engine, px_piece_room(run->schedule, end->body->piece_bytes));
    if (!block && n_read < end->reserve_is_free_at)
        return false;
    if (!block) {
        block = px_buffer_retain(end->reserve);
        end->reserve_is_free_at = end->n_pieces + 1;
    }
    px_piece_next(run->schedule, neighbor, PX_OUT, end->body->piece_bytes, &end->piece);
    px_piece_copy(&run->request, run->schedule, neighbor, PX_OUT, &end->piece, block->data);
    end->body->locations[end->n_pieces % PIECES_UNDER_WAY] =
        px_shared_lend(engine, block, block->data);
    atomic_store_explicit(&end->body->n_written, ++end->n_pieces, memory_order_release);
    px_buffer_release(engine, block);
    count_message(run, end->piece.bytes);
    if (end->piece.offset + end->piece.bytes == now->route->legs[PX_OUT].bytes)
        now->streams[PX_OUT] = NULL;
    return true;
}

/* ---- Receiving ---- */

/* If NULL, the context is broken. */
static px_buffer *borrow(px_engine *engine, const void *location, size_t bytes)
{
    px_buffer *buffer = px_buffer_new_vital(engine, sizeof(px_location));
    if (!buffer)
        return NULL;
    memcpy(buffer->body, location, sizeof(px_location));
    buffer->envelope.bytes = bytes;
    px_shared_open(engine, buffer);
    return px_engine_broken(engine) ? NULL : buffer;
}

PX_ASIDE static bool read_piece(px_run *run, px_neighbor *neighbor)
{
    px_engine *engine = run->request.engine;
    px_dealings *now = &neighbor->now;
    px_stream_end *end = now->streams[PX_IN];
    if (atomic_load_explicit(&end->body->n_written, memory_order_acquire) == end->n_pieces)
        return false;
    px_piece_next(run->schedule, neighbor, PX_IN, end->body->piece_bytes, &end->piece);
    px_buffer *block =
        borrow(engine, &end->body->locations[end->n_pieces % PIECES_UNDER_WAY], end->piece.bytes);
    if (!block)
        return false;
    const px_leg *leg = &now->route->legs[PX_IN];
    if (leg->is_cuttable)
        px_piece_copy(&run->request, run->schedule, neighbor, PX_IN, &end->piece, block->data);
    else if (now->buffers[PX_IN])
        memcpy(now->buffers[PX_IN]->data + end->piece.offset, block->data, end->piece.bytes);
    px_buffer_release(engine, block);
    atomic_store_explicit(&end->body->n_read, ++end->n_pieces, memory_order_release);
    if (end->piece.offset + end->piece.bytes == leg->bytes)
        now->streams[PX_IN] = NULL;
    return true;
}

static void take_delivery(px_run *run, px_neighbor *neighbor, px_mail *mail, px_delivery delivery)
{
    px_dealings *now = &neighbor->now;
    unsigned char *data = delivery == PX_IN_SLOT ? mail->body : NULL;
    now->has_mail = true;
    if (delivery == PX_IN_SLOT && now->is_welcome) {
        for (size_t at = PX_CACHE_LINE_BYTES;
             at < offsetof(px_mail, body) + mail->notice.layout.bytes; at += PX_CACHE_LINE_BYTES)
            __builtin_prefetch((const unsigned char *)mail + at);
    } else if (delivery == PX_IN_BLOCK) {
        now->buffers[PX_IN] = borrow(run->request.engine, mail->body, mail->notice.layout.bytes);
        data = now->buffers[PX_IN] ? now->buffers[PX_IN]->data : NULL;
        run->holds_buffers = true;
    } else if (delivery == PX_IN_PIECES) {
        open_stream(run, neighbor, PX_IN);
        if (!now->route->legs[PX_IN].is_cuttable)
            data = px_run_take_buffer(run, neighbor, PX_IN, now->route->legs[PX_IN].bytes);
    }
    if (run->schedule)
        run->schedule->tables[PX_IN][neighbor->array] = now->is_welcome ? data : NULL;
    if (delivery == PX_OVER_MPI)
        px_mpi_route_receive_announced(run, neighbor, &mail->notice.layout);
}

bool px_shm_route_advance(px_run *run, px_neighbor *neighbor, px_effort effort)
{
    px_dealings *now = &neighbor->now;
    bool moved = false;
    if (!now->has_mail) {
        px_mail *mail = px_mail_of(run, neighbor, PX_IN);
        const unsigned delivery = px_mail_peek(mail, neighbor);
        if (delivery < PX_DELIVERY_LIMIT && !now->has_heard) {
            px_notice_read(run, neighbor, &mail->notice, mail->text);
            moved = true;
        }
        if (delivery < PX_DELIVERY_LIMIT && delivery != PX_UNDECIDED) {
            take_delivery(run, neighbor, mail, (px_delivery)delivery);
            moved = true;
        }
    }
    if (now->is_deferred && now->has_heard)
        send_deferred(run, neighbor);
    moved |= now->streams[PX_OUT] && write_piece(run, neighbor);
    moved |= now->streams[PX_IN] && read_piece(run, neighbor);
    if (now->flows[PX_IN] || now->flows[PX_OUT])
        moved |= px_mpi_route_advance(run, neighbor, effort);
    return moved;
}
