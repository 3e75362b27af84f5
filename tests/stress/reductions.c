/* Reductions, against a serial loop over the ranks. */
#include "program.h"

typedef struct reduction {
    pexch_type type, passed_type;
    pexch_op op;
    int n_terms; /* from the lowest ranks */
    bool has_result;
} reduction;

static reduction draw_reduction(operation *op, bool has_result)
{
    const pexch_type type = random_type(&op->dice);
    const pexch_op how = (pexch_op)test_below(&op->dice, 3);
    return (reduction){type, op->errs ? PEXCH_BYTE : type, how, test_size, has_result};
}

static pexch_array draw_array(operation *op, const reduction *job)
{
    const size_t size = type_size(job->type);
    const size_t count = random_size(&op->dice, op->program->largest) / size;
    const uint64_t seed = test_random(&op->dice);
    void *expected, *out = job->has_result ? op_output(op, count * size, &expected) : NULL;
    const bool in_place = out && test_below(&op->program->own_dice, 2) == 0;
    void *in = in_place ? out : op_lend(op, count, size);
    for (size_t i = 0; i < count; i++)
        store_value(in, i, job->type, model_value(seed, test_rank, i));
    for (size_t i = 0; out && i < count; i++) {
        int64_t result = job->n_terms > 0 ? model_value(seed, 0, i) : 0;
        for (int rank = 1; rank < job->n_terms; rank++)
            result = model_combine(job->op, result, model_value(seed, rank, i));
        store_value(expected, i, job->type, result);
    }
    return (pexch_array){in, out, count};
}

static pexch_status allreduce(operation *op)
{
    const reduction job = draw_reduction(op, true);
    const pexch_array array = draw_array(op, &job);
    return pexch_allreduce(op->program->context, array.in, array.out, array.count, job.passed_type,
                           job.op, op->request);
}

static pexch_status reduce(operation *op)
{
    const reduction job = draw_reduction(op, test_rank == op->root);
    const pexch_array array = draw_array(op, &job);
    return pexch_reduce(op->program->context, op->root, array.in, array.out, array.count,
                        job.passed_type, job.op, op->request);
}

static pexch_status nested(operation *op)
{
    const bool to_all = test_below(&op->dice, 2) == 0;
    const reduction job = draw_reduction(op, to_all || test_rank == op->root);
    pexch_array arrays[3];
    const size_t n_arrays = test_below(&op->dice, TEST_COUNT(arrays) + 1);
    for (size_t i = 0; i < n_arrays; i++)
        arrays[i] = draw_array(op, &job);
    pexch_context *context = op->program->context;
    if (to_all)
        return pexch_allreduce_nested(context, arrays, n_arrays, job.passed_type, job.op,
                                      op->request);
    return pexch_reduce_nested(context, op->root, arrays, n_arrays, job.passed_type, job.op,
                               op->request);
}

static pexch_status prefix_sum(operation *op)
{
    reduction job = draw_reduction(op, true);
    job.op = PEXCH_SUM;
    job.n_terms = test_rank;
    const pexch_array array = draw_array(op, &job);
    return pexch_prefix_sum(op->program->context, array.in, array.out, array.count, job.passed_type,
                            op->request);
}

/* A rank's huge first term cancels the huge last one of its neighbour. */
static pexch_status sum_exact(operation *op)
{
    enum { COUNT = 3 };
    const size_t n_sums = 1 + random_size(&op->dice, op->program->largest) / 1024;
    double *terms = op_lend(op, n_sums * COUNT, sizeof *terms);
    void *expected;
    double *sums = op_output(op, n_sums * sizeof *sums, &expected);
    for (size_t k = 0; k < n_sums; k++) {
        terms[k * COUNT] = 0x1p200 * (test_rank + 1);
        terms[k * COUNT + 1] = (double)model_value(op->seed, test_rank, k);
        terms[k * COUNT + 2] = -0x1p200 * ((test_rank + 1) % test_size + 1);
        for (int rank = 0; rank < test_size; rank++)
            ((double *)expected)[k] += (double)model_value(op->seed, rank, k);
    }
    return pexch_sum_exact(op->program->context, op->errs ? NULL : terms, COUNT, n_sums, sums,
                           op->request);
}

static pexch_status barrier(operation *op)
{
    return pexch_barrier(op->program->context, op->request);
}

const kind reduction_kinds[] = {
    {"allreduce", BARE_CONTEXT, true, allreduce},
    {"reduce", BARE_CONTEXT, true, reduce},
    {"nested reduction", BARE_CONTEXT, true, nested},
    {"prefix_sum", BARE_CONTEXT, true, prefix_sum},
    {"sum_exact", BARE_CONTEXT, true, sum_exact},
    {"barrier", BARE_CONTEXT, false, barrier},
    {0},
};
