/* A minimum or maximum with its location. Each value is staged beside its location, and the pairs
 * are reduced as one array. */
#include "collective/reduction.h"

#include <string.h>

typedef struct located {
    px_reduction reduction;
    size_t type_size;
    unsigned char *out;
    int64_t *out_locations;
} located;

static void check_locations(located *self, const int64_t *in_locations, size_t count)
{
    pexch_request *request = &self->reduction.request;
    if (!px_check_array(request, "in_locations", in_locations, count, sizeof(int64_t)) ||
        !px_check_array(request, "out_locations", self->out_locations, count, sizeof(int64_t)))
        return;
    const uintptr_t values = (uintptr_t)self->out, locations = (uintptr_t)self->out_locations;
    if (px_overlap_partly(in_locations, self->out_locations, count * sizeof(int64_t)))
        px_fail(request, PEXCH_ERR_ARGUMENT,
                "in_locations and out_locations overlap, but are not the same array");
    else if (locations - values < count * self->type_size ||
             values - locations < count * sizeof(int64_t))
        px_fail(request, PEXCH_ERR_ARGUMENT, "out and out_locations overlap");
}

static void pack(located *self, const unsigned char *in, const int64_t *in_locations)
{
    px_reduction *reduction = &self->reduction;
    const size_t count = reduction->count, size = self->type_size, half = px_located_half(size);
    px_call_lend(&reduction->request, -1, in, count * size);
    px_call_lend(&reduction->request, -1, in_locations, count * sizeof *in_locations);
    unsigned char *pair = reduction->out;
    if (size < half || sizeof *in_locations < half) /* the gaps are sent too */
        memset(pair, 0, count * 2 * half);
    for (size_t i = 0; i < count; i++, pair += 2 * half) {
        memcpy(pair, &in_locations[i], sizeof *in_locations);
        px_copy_short(pair + half, in + i * size, size);
    }
}

static void unpack(pexch_request *request)
{
    const located *self = (const located *)request;
    const size_t size = self->type_size, half = px_located_half(size);
    const size_t count = px_failed(request) ? 0 : self->reduction.count;
    const unsigned char *pair = self->reduction.out;
    for (size_t i = 0; i < count; i++, pair += 2 * half) {
        memcpy(&self->out_locations[i], pair, sizeof *self->out_locations);
        px_copy_short(self->out + i * size, pair + half, size);
    }
    px_reduction_finish(request);
}

pexch_status pexch_allreduce_located(pexch_context *context, const void *in,
                                     const int64_t *in_locations, void *out, int64_t *out_locations,
                                     size_t count, pexch_type type, pexch_op op,
                                     pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    located *self = px_reduction_begin(&call, sizeof *self);
    if (!self)
        return call.status;
    px_reduction *reduction = &self->reduction;
    pexch_request *operation = &reduction->request;
    if (px_op_valid(op) && op != PEXCH_MIN && op != PEXCH_MAX)
        px_fail(operation, PEXCH_ERR_ARGUMENT, "op is %s, but must be PEXCH_MIN or PEXCH_MAX",
                px_op_name(op));
    px_reduction_choose(reduction, type, op);
    px_add_term(operation, "count", (int64_t)count, NULL);
    self->type_size = reduction->value_size;
    self->out = out;
    self->out_locations = out_locations;
    if (px_reduction_check(reduction, in, out, count))
        check_locations(self, in_locations, count);

    reduction->value_size = operation->elem_size = 2 * px_located_half(self->type_size);
    if (px_reduction_stage(reduction, count)) {
        reduction->operate = px_located_operator_of(type, op);
        pack(self, in, in_locations);
        px_call_on_finish(operation, unpack);
    }
    return px_reduction_run(&call, reduction);
}
