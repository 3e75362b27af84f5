/* Messages that are small together are the root's contribution. Otherwise the root sends one to
 * every rank, which is empty if it lists none for that rank. */
#include "collective/contribution.h"

typedef struct scatter {
    pexch_request request;
    int root;
    px_outgoing *sends;
    size_t n_sends;
} scatter;

static px_outgoing *sends_to_all(scatter *self)
{
    const int size = self->request.engine->size;
    px_outgoing *sends = px_scratch(&self->request, (size_t)size, sizeof *sends);
    if (!sends)
        return NULL;
    for (int rank = 0; rank < size; rank++)
        sends[rank] = (px_outgoing){.rank = rank};
    for (size_t i = 0; i < self->n_sends; i++)
        sends[self->sends[i].rank] = self->sends[i];
    return sends;
}

static void move_large(scatter *self)
{
    pexch_request *request = &self->request;
    if (request->engine->rank != self->root) {
        px_receive_buffer(request, self->root, NULL);
        return;
    }
    px_outgoing *sends = sends_to_all(self);
    px_incoming own = {.rank = self->root, .bytes = PX_ANY_SIZE};
    if (sends)
        px_exchange_buf(request, 0, sends, (size_t)request->engine->size, &own, 1);
}

static void read_outcome(pexch_request *request)
{
    scatter *self = (scatter *)request;
    if (request->flags & PX_FLAG_FOLLOWS) {
        move_large(self);
        return;
    }
    px_buffer *outcome = px_outcome(request);
    for (const px_record *record = NULL; (record = px_record_next(outcome, record));)
        if (record->rank == request->engine->rank)
            px_record_deliver(request, outcome, record, self->root);
}

/* Returns whether all the messages fit. */
static bool write_records(const scatter *self, px_records *records)
{
    for (size_t i = 0; i < self->n_sends; i++) {
        const px_outgoing *send = &self->sends[i];
        if (records->bytes > PX_CONTRIBUTION_BYTES ||
            send->bytes > PX_CONTRIBUTION_BYTES - records->bytes)
            return false;
        px_records_add(records, (px_record){.rank = send->rank, .bytes = (uint32_t)send->bytes},
                       send->data);
    }
    return true;
}

pexch_status pexch_scatter(pexch_channel *channel, int root, const pexch_message *sends,
                           size_t n_sends, size_t elem_size, pexch_request **request)
{
    px_call call = {.name = __func__, .handle = (px_handle *)channel, .request = request};
    scatter *self = px_channel_begin_collective(&call, sizeof *self);
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    px_term_root(operation, root);
    px_term_elem_size(operation, elem_size);
    self->root = root;
    if (operation->engine->rank == root && !px_failed(operation)) {
        self->sends = px_check_sends(operation, sends, &n_sends, 0);
        self->n_sends = self->sends ? n_sends : 0;
    }
    px_channel_make_room(channel, self->sends, self->n_sends);

    px_records records;
    records.bytes = 0;
    if (!write_records(self, &records)) {
        operation->flags |= PX_FLAG_FOLLOWS;
        records.bytes = 0;
    }
    px_agree(operation, &(px_contribution){.data = records.data, .bytes = records.bytes},
             read_outcome);
    return px_call_run(&call, operation, NULL);
}
