/* The exclusive prefix sum. If all the ranks' values fit the outcome, each rank adds up those of
 * the lower ones. Otherwise, a piece at a time, every rank shifts its values to the next, and ranks
 * from 1 up then add in the sums of the rank 1, 2, 4 and so on below them. */
#include "collective/contribution.h"
#include "collective/reduction.h"

enum { PIECE_BYTES = 512 * 1024 };

typedef struct prefix {
    px_reduction reduction;
    size_t start, bytes; /* of the piece */
    int64_t distance;    /* of the step under way; 0 for the shift */
} prefix;

static void add_records(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    if (request->engine->rank == 0)
        memset(self->out, 0, self->count * self->value_size);
    else
        px_reduce_records(self, request->engine->rank);
}

static px_stage shift;

static void absorb(prefix *self)
{
    px_reduction *reduction = &self->reduction;
    unsigned char *out = reduction->out + self->start;
    if (reduction->incoming && self->distance == 0)
        memcpy(out, reduction->incoming->data, self->bytes);
    else if (reduction->incoming)
        reduction->operate(out, reduction->incoming->data, out,
                           self->bytes / reduction->value_size);
    else if (reduction->request.engine->rank == 0)
        memset(out, 0, self->bytes);
    px_drop(&reduction->request, &reduction->incoming);
}

static void double_distance(pexch_request *request)
{
    prefix *self = (prefix *)request;
    const px_engine *engine = request->engine;
    absorb(self);
    self->distance = self->distance == 0 ? 1 : 2 * self->distance;
    const bool gives = engine->rank > 0 && engine->rank + self->distance < engine->size;
    const bool takes = engine->rank - self->distance > 0;
    if (gives)
        px_send_part(request, (int)(engine->rank + self->distance), self->reduction.out,
                     self->start, self->bytes);
    if (takes)
        px_receive_buffer(request, (int)(engine->rank - self->distance), &self->reduction.incoming);
    px_then_settled(request, gives || takes ? double_distance : shift);
}

static void shift(pexch_request *request)
{
    prefix *self = (prefix *)request;
    px_reduction *reduction = &self->reduction;
    const px_engine *engine = request->engine;
    const size_t piece_bytes = PIECE_BYTES / reduction->value_size * reduction->value_size;
    self->start += self->bytes;
    self->bytes = px_smaller(reduction->count * reduction->value_size - self->start, piece_bytes);
    self->distance = 0;
    if (self->bytes == 0)
        return;
    const bool gives = engine->rank + 1 < engine->size;
    if (gives)
        px_send_part(request, engine->rank + 1, reduction->in, self->start, self->bytes);
    const bool out_is_lent = gives && reduction->in == reduction->out;
    if (engine->rank > 0 && out_is_lent)
        px_receive_buffer(request, engine->rank - 1, &reduction->incoming);
    else if (engine->rank > 0)
        px_receive_part(request, engine->rank - 1, reduction->out, self->start, self->bytes);
    if (out_is_lent)
        px_then_settled(request, double_distance);
    else
        px_then(request, double_distance);
}

pexch_status pexch_prefix_sum(pexch_context *context, const void *in, void *out, size_t count,
                              pexch_type type, pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    px_reduction *self = px_reduction_begin(&call, sizeof(prefix));
    if (!self)
        return call.status;
    pexch_request *operation = &self->request;
    px_reduction_choose(self, type, PEXCH_SUM);
    px_reduction_borrow(self, in, out, count);
    const size_t bytes = self->count * self->value_size;
    if (bytes > 0 && px_record_fits(operation->engine, bytes))
        px_agree_on_record(operation, in, bytes, false, add_records);
    else
        px_agree(operation, NULL, bytes > 0 ? shift : NULL);
    return px_call_run(&call, operation, NULL);
}
