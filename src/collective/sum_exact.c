/* Each rank sums its runs exactly, the exact sums are reduced, and only then rounded. */
#include "collective/exact.h"
#include "collective/reduction.h"

typedef struct exact_sum {
    px_reduction reduction;
    double *sums;
} exact_sum;

static void round_sums(pexch_request *request)
{
    const exact_sum *self = (const exact_sum *)request;
    const px_exact *exact = (const void *)self->reduction.out;
    for (size_t k = 0; k < self->reduction.count && !px_failed(request); k++)
        self->sums[k] = px_exact_round(&exact[k]);
    px_reduction_finish(request);
}

pexch_status pexch_sum_exact(pexch_context *context, const double *values, size_t count,
                             size_t n_sums, double *sums, pexch_request **request)
{
    px_call call = {.name = __func__, .context = context, .request = request};
    exact_sum *self = px_reduction_begin(&call, sizeof *self);
    if (!self)
        return call.status;
    px_reduction *reduction = &self->reduction;
    pexch_request *operation = &reduction->request;
    px_add_term(operation, "sums", (int64_t)n_sums, NULL);
    if (n_sums > 0 && px_check_array(operation, "sums", sums, n_sums, sizeof *sums))
        px_check_array(operation, "values", values, count, n_sums * sizeof *values);
    reduction->operate = px_exact_add;
    reduction->value_size = sizeof(px_exact);
    self->sums = sums;
    px_call_on_finish(operation, round_sums);

    px_exact *exact = px_reduction_stage(reduction, n_sums);
    if (exact) {
        px_call_lend(operation, -1, values, n_sums * count * sizeof *values);
        for (size_t k = 0; k < n_sums; k++)
            px_exact_sum(&exact[k], count > 0 ? values + k * count : NULL, count);
    }
    return px_reduction_run(&call, reduction);
}
