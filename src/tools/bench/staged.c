/* Why one synchronization a run is enough: it comes after the packing, so the messages are whole,
 * and after all of the run before. That run's uploads may still be reading when this one posts its
 * receives, so runs alternate between two pinned buffers. */
#include "tools/bench/staged.h"

#include <stdlib.h>

typedef struct message {
    int rank;
    size_t offset, count; /* in doubles */
    size_t first_box, end_box;
} message;

/* All that leaves the rank, or all that arrives. */
typedef struct direction {
    px_box *boxes;
    message *messages;
    size_t n_boxes, n_values;
    int n_messages;
    px_device_address packed;
    double *pinned;
} direction;

struct px_staged {
    const px_card *card;
    MPI_Comm comm;
    direction out, in;
    px_box *copies;
    size_t n_copies, n_runs;
    MPI_Request *receives, *sends;
    MPI_Status *statuses;
};

static direction create_direction(size_t most_boxes)
{
    return (direction){.boxes = px_bench_allocate(most_boxes, sizeof(px_box)),
                       .messages = px_bench_allocate(most_boxes, sizeof(message))};
}

px_staged *px_staged_create(const px_card *card, MPI_Comm comm, size_t most_boxes)
{
    px_staged *self = px_bench_allocate(1, sizeof *self);
    *self = (px_staged){.card = card,
                        .comm = comm,
                        .out = create_direction(most_boxes),
                        .in = create_direction(most_boxes),
                        .copies = px_bench_allocate(most_boxes, sizeof(px_box)),
                        .receives = px_bench_allocate(most_boxes, sizeof(MPI_Request)),
                        .sends = px_bench_allocate(most_boxes, sizeof(MPI_Request)),
                        .statuses = px_bench_allocate(most_boxes, sizeof(MPI_Status))};
    return self;
}

/* Makes room for the next box. Until the buffer exists, the view's address is an offset in it. */
static px_view reserve(direction *way, int rank, const px_box *box)
{
    if (way->n_messages == 0 || way->messages[way->n_messages - 1].rank != rank)
        way->messages[way->n_messages++] =
            (message){.rank = rank, .offset = way->n_values, .first_box = way->n_boxes};
    size_t length = box->length - 2 * box->rim;
    size_t area = length * (box->n_rows - 2 * box->rim);
    px_view view = {way->n_values * sizeof(double), length, area, area * box->n_planes};
    way->n_values += view.field_step * box->n_fields;
    message *last = &way->messages[way->n_messages - 1];
    last->count = way->n_values - last->offset;
    last->end_box = way->n_boxes + 1;
    return view;
}

void px_staged_send(px_staged *self, int rank, px_box box)
{
    box.to = reserve(&self->out, rank, &box);
    self->out.boxes[self->out.n_boxes++] = box;
}

void px_staged_receive(px_staged *self, int rank, px_box box)
{
    box.from = reserve(&self->in, rank, &box);
    self->in.boxes[self->in.n_boxes++] = box;
}

void px_staged_copy(px_staged *self, px_box box)
{
    self->copies[self->n_copies++] = box;
}

static void copy_boxes(const px_card *card, const px_box *boxes, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        px_card_launch(card, card->copy, boxes[i], NULL, NULL);
}

static void pack_and_send(const px_staged *self)
{
    const px_card *card = self->card;
    const direction *out = &self->out;
    if (out->n_messages == 0)
        return;
    copy_boxes(card, out->boxes, 0, out->n_boxes);
    PX_CARD_CALL(card, cuMemcpyDtoHAsync_v2, out->pinned, out->packed,
                 out->n_values * sizeof(double), card->stream);
    PX_CARD_CALL(card, cuStreamSynchronize, card->stream);
    for (int i = 0; i < out->n_messages; i++) {
        const message *next = &out->messages[i];
        MPI_Isend(out->pinned + next->offset, (int)next->count, MPI_DOUBLE, next->rank, 0,
                  self->comm, &self->sends[i]);
    }
}

static void unpack(const px_staged *self, const double *incoming, const message *arrived)
{
    const px_card *card = self->card;
    PX_CARD_CALL(card, cuMemcpyHtoDAsync_v2, self->in.packed + arrived->offset * sizeof(double),
                 incoming + arrived->offset, arrived->count * sizeof(double), card->stream);
    copy_boxes(card, self->in.boxes, arrived->first_box, arrived->end_box);
}

static void run(void *state)
{
    px_staged *self = state;
    const direction *in = &self->in;
    size_t half = self->n_runs++ % 2 * in->n_values;
    for (int i = 0; i < in->n_messages; i++) {
        const message *next = &in->messages[i];
        MPI_Irecv(in->pinned + half + next->offset, (int)next->count, MPI_DOUBLE, next->rank, 0,
                  self->comm, &self->receives[i]);
    }
    pack_and_send(self);
    copy_boxes(self->card, self->copies, 0, self->n_copies);
    for (int i = 0; i < in->n_messages; i++) {
        int arrived = 0;
        MPI_Waitany(in->n_messages, self->receives, &arrived, self->statuses);
        unpack(self, in->pinned + half, &in->messages[arrived]);
    }
    MPI_Waitall(self->out.n_messages, self->sends, self->statuses);
}

static void allocate_buffers(const px_card *card, direction *way, size_t n_pinned)
{
    if (way->n_values == 0)
        return;
    void *pinned = NULL;
    PX_CARD_CALL(card, cuMemAllocHost_v2, &pinned, n_pinned * way->n_values * sizeof(double));
    way->pinned = pinned;
    way->packed = px_card_allocate(card, way->n_values);
}

static void free_direction(const px_card *card, direction *way)
{
    if (way->n_values > 0) {
        PX_CARD_CALL(card, cuMemFree_v2, way->packed);
        PX_CARD_CALL(card, cuMemFreeHost, way->pinned);
    }
    free(way->boxes);
    free(way->messages);
}

static void destroy(void *state)
{
    px_staged *self = state;
    free_direction(self->card, &self->out);
    free_direction(self->card, &self->in);
    free(self->copies);
    free(self->receives);
    free(self->sends);
    free(self->statuses);
    free(self);
}

px_updater px_staged_updater(px_staged *self)
{
    allocate_buffers(self->card, &self->out, 1);
    allocate_buffers(self->card, &self->in, 2);
    for (size_t i = 0; i < self->out.n_boxes; i++)
        self->out.boxes[i].to.address += self->out.packed;
    for (size_t i = 0; i < self->in.n_boxes; i++)
        self->in.boxes[i].from.address += self->in.packed;
    return (px_updater){"the expert's version", run, destroy, self};
}
