/* The reductions of a caller's array, and of a list of them, which is staged as one. */
#include "collective/reduction.h"

#include <string.h>

typedef struct nested {
    px_reduction reduction;
    pexch_array *arrays;
    size_t n_arrays;
} nested;

/* root is NULL if every rank gets the result. */
PX_INLINE void *begin(px_call *call, size_t size, const int *root, pexch_type type, pexch_op op)
{
    px_reduction *self = px_reduction_begin(call, size);
    if (!self)
        return NULL;
    if (root) {
        px_term_root(&self->request, *root);
        self->rooted = true;
        self->root = *root;
    }
    px_reduction_choose(self, type, op);
    return self;
}

PX_ASIDE static pexch_status reduce(px_call *call, const int *root, pexch_array array,
                                    pexch_type type, pexch_op op, px_swap_state state)
{
    px_reduction *self = begin(call, sizeof *self, root, type, op);
    if (!self)
        return px_call_status(call, state);
    px_reduction_borrow(self, array.in, array.out, array.count);
    px_continue_swap(&self->request, state);
    return px_reduction_run(call, self);
}

/* Only for arguments in which reduce would find no fault. It signs the same terms. */
PX_INLINE px_swap_state try_swap(pexch_context *context, const char *name, pexch_array array,
                                 pexch_type type, pexch_op op)
{
    const size_t value_size = px_type_size(type), bytes = array.count * value_size;
    if (PX_UNLIKELY(!px_op_takes(op, type) || value_size > PX_SWAPPED_ALIGNMENT ||
                    array.count - 1 >= PX_MOST_SWAPPED || bytes > PX_MOST_SWAPPED || !array.in ||
                    !array.out || px_overlap_partly(array.in, array.out, bytes)))
        return PX_NOT_SENT;
    const uint64_t signature =
        px_signed(px_signed(px_signed(px_call_name_hash(context, name), type), op), array.count);
    return px_call_try_swap(
        context, signature,
        (px_contribution){array.in, bytes, px_operator_of(type, op), array.count, array.out});
}

pexch_status pexch_allreduce(pexch_context *context, const void *in, void *out, size_t count,
                             pexch_type type, pexch_op op, pexch_request **request)
{
    const pexch_array array = {in, out, count};
    const px_swap_state state = px_call_may_swap(context, request)
                                    ? try_swap(context, __func__, array, type, op)
                                    : PX_NOT_SENT;
    if (state == PX_SWAPPED)
        return PEXCH_OK;
    px_call call = {.name = __func__, .context = context, .request = request};
    return reduce(&call, NULL, array, type, op, state);
}

pexch_status pexch_reduce(pexch_context *context, int root, const void *in, void *out, size_t count,
                          pexch_type type, pexch_op op, pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    return reduce(&call, &root, (pexch_array){in, out, count}, type, op, PX_NOT_SENT);
}

/* Checks the list, keeps the arrays that are not empty, and makes the shape a term. Returns the
 * number of values, or SIZE_MAX if they cannot be counted. */
static size_t read_arrays(nested *self, const pexch_array *arrays, size_t n_arrays)
{
    pexch_request *request = &self->reduction.request;
    if (n_arrays == 0 || !px_check_array(request, "arrays", arrays, n_arrays, sizeof *arrays))
        return 0;
    self->arrays = px_scratch(request, n_arrays, sizeof *arrays);
    size_t total = 0;
    uint64_t shape = 0;
    for (size_t i = 0; i < n_arrays && self->arrays; i++) {
        if (!px_reduction_check(&self->reduction, arrays[i].in, arrays[i].out, arrays[i].count))
            return 0;
        if (arrays[i].count > 0)
            self->arrays[self->n_arrays++] = arrays[i];
        total += px_smaller(arrays[i].count, SIZE_MAX - total);
        shape = px_hash_add(shape, arrays[i].count);
    }
    px_add_term(request, "total count", (int64_t)total, NULL);
    px_add_term(request, "shape checksum", (int64_t)(shape >> 1), NULL);
    return total;
}

static void pack(nested *self, unsigned char *staged)
{
    for (size_t i = 0; i < self->n_arrays; i++) {
        const size_t bytes = self->arrays[i].count * self->reduction.value_size;
        px_call_lend(&self->reduction.request, -1, self->arrays[i].in, bytes);
        memcpy(staged, self->arrays[i].in, bytes);
        staged += bytes;
    }
}

static void unpack(pexch_request *request)
{
    const nested *self = (const nested *)request;
    const unsigned char *staged = self->reduction.out;
    if (!px_failed(request) && px_reduction_gets_result(&self->reduction)) {
        for (size_t i = 0; i < self->n_arrays; i++) {
            const size_t bytes = self->arrays[i].count * self->reduction.value_size;
            memcpy(self->arrays[i].out, staged, bytes);
            staged += bytes;
        }
    }
    px_reduction_finish(request);
}

static pexch_status reduce_nested(px_call *call, const int *root, const pexch_array *arrays,
                                  size_t n_arrays, pexch_type type, pexch_op op)
{
    nested *self = begin(call, sizeof *self, root, type, op);
    if (!self)
        return call->status;
    px_reduction *reduction = &self->reduction;
    px_add_term(&reduction->request, "arrays", (int64_t)n_arrays, NULL);
    unsigned char *staged = px_reduction_stage(reduction, read_arrays(self, arrays, n_arrays));
    if (staged) {
        pack(self, staged);
        px_call_on_finish(&reduction->request, unpack);
    }
    return px_reduction_run(call, reduction);
}

pexch_status pexch_allreduce_nested(pexch_context *context, const pexch_array *arrays,
                                    size_t n_arrays, pexch_type type, pexch_op op,
                                    pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    return reduce_nested(&call, NULL, arrays, n_arrays, type, op);
}

pexch_status pexch_reduce_nested(pexch_context *context, int root, const pexch_array *arrays,
                                 size_t n_arrays, pexch_type type, pexch_op op,
                                 pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    return reduce_nested(&call, &root, arrays, n_arrays, type, op);
}
