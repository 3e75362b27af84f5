#include "calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void (*after_call)(const char *call);

#define DO(call) ((call), after_call(#call))
#define OK(call) (ASSERT_OK(call), after_call(#call))

enum { LARGE = 1 << 17 };

static size_t keep_own(const void *own, size_t own_bytes, const void *incoming,
                       size_t incoming_bytes, void *out, size_t capacity, void *user)
{
    (void)incoming, (void)incoming_bytes, (void)user;
    if (own_bytes <= capacity)
        memmove(out, own, own_bytes);
    return own_bytes;
}

static void exchange(pexch_context *context, const double *in, double *out, size_t count)
{
    const int next = (test_rank + 1) % test_size,
              previous = (test_rank + test_size - 1) % test_size;
    const pexch_message send = {next, in, count};
    const size_t size = sizeof *in;
    pexch_request *request;
    pexch_channel *channel, *ring;
    OK(pexch_channel_create(context, "any", &channel));
    OK(pexch_channel_create_neighbors(context, "ring", &next, 1, &ring));
    OK(pexch_exchange_buf(context, &send, 1, &(pexch_slot){previous, out, count}, 1, size, 0,
                          &request));
    for (bool done = false; !done;)
        OK(pexch_test(&request, &done));
    OK(pexch_exchange(ring, &send, 1, size, NULL));
    OK(pexch_exchange_sizes(channel, &send, 1, NULL));
    size_t *counts = test_alloc((size_t)test_size, sizeof *counts);
    counts[next] = count;
    OK(pexch_exchange_dense(channel, in, counts, size, NULL));
    free(counts);
    OK(pexch_append(channel, next, in, count * size));
    OK(pexch_flush(channel, NULL));
    OK(pexch_received_copy(channel, out, count * size, NULL));
    OK(pexch_any_sent(channel, &(bool){false}));
    OK(pexch_send(context, next, in, count, size, 1, &request));
    OK(pexch_recv(channel, previous, size, 1, NULL, NULL));
    OK(pexch_wait(&request));
    OK(pexch_bcast(channel, 0, in, count, size, NULL));
    OK(pexch_scatter(channel, 0, &send, test_rank == 0, size, NULL));
    OK(pexch_gather(channel, 0, in, count, size, NULL));
    OK(pexch_allgather(channel, in, count, size, NULL));
    OK(pexch_fan_in(channel, 0, NULL, 0, in, count * size, keep_own, NULL, NULL));
    OK(pexch_allgather_changes(channel, in, count, size, NULL, NULL));
    OK(pexch_channel_stats(channel, &(pexch_stats){0}));
    DO(pexch_channel_destroy(ring));
    DO(pexch_channel_destroy(channel));
}

static void reduce(pexch_context *context, double *in, double *out, size_t count)
{
    OK(pexch_barrier(context, NULL));
    OK(pexch_reduce(context, 0, in, out, count, PEXCH_DOUBLE, PEXCH_SUM, NULL));
    OK(pexch_prefix_sum(context, in, out, count, PEXCH_DOUBLE, NULL));
    OK(pexch_sum_exact(context, in, count, 1, out, NULL));
    in[0] = test_rank == 0 ? NAN : 1;
    OK(pexch_allreduce(context, in, out, count, PEXCH_DOUBLE, PEXCH_MIN, NULL));
    ASSERT(isnan(out[0]), "the NaN has lost a minimum");
    OK(pexch_allreduce_nested(context, &(pexch_array){in, out, count}, 1, PEXCH_DOUBLE, PEXCH_MAX,
                              NULL));
    ASSERT(isnan(out[0]), "the NaN has lost a maximum");
    in[0] = 0;
}

static void run_plan(pexch_plan *plan, size_t length)
{
    double *values = test_alloc(length, sizeof *values);
    const pexch_field field = {.data = values, .type = PEXCH_DOUBLE, .components = 1};
    for (size_t i = 0; i < length; i += 2)
        values[i] = NAN;
    OK(pexch_plan_update(plan, &field, 1, NULL));
    OK(pexch_plan_accumulate(plan, &field, 1, PEXCH_MIN, NULL));
    OK(pexch_plan_stats(plan, &(pexch_stats){0}));
    DO(pexch_plan_destroy(plan));
    free(values);
}

static void run_plans(pexch_context *context)
{
    const int64_t own = test_rank, next = (test_rank + 1) % test_size;
    pexch_plan *plan;
    OK(pexch_plan_create_ghosts(context, NULL, 1, &next, 1, &plan));
    run_plan(plan, 2);
    OK(pexch_plan_create_ids(context, NULL, &own, 1, &next, 1, &plan));
    run_plan(plan, 2);
    const pexch_index_list send = {(int)next, &(int64_t){0}, NULL, 1};
    const pexch_index_list recv = {(test_rank + test_size - 1) % test_size, &(int64_t){1}, NULL, 1};
    OK(pexch_plan_create_lists(context, NULL, &send, 1, &recv, 1, &plan));
    run_plan(plan, 2);

    /* Large enough for threads. */
    const pexch_grid grid = {
        .dims = 1, .extent = {LARGE + 1}, .ghost_high = {LARGE}, .periodic = {true}};
    pexch_block block;
    OK(pexch_grid_split(&grid, test_size, test_rank, &block));
    OK(pexch_plan_create_grid(context, NULL, &grid, &block, 1, &plan));
    run_plan(plan, (size_t)block.extent[0] + LARGE);

    const pexch_csr part = {test_size,         test_size,         own,          1,
                            (int64_t[]){0, 1}, (int64_t[]){next}, (double[]){1}};
    pexch_csr whole = {0}, again = {0};
    OK(pexch_csr_gather(context, 0, &part, &whole));
    OK(pexch_csr_scatter(context, 0, &whole, &again));
    OK(pexch_plan_create_csr(context, NULL, &again, again.columns, &(size_t){0}, &plan));
    run_plan(plan, 2);
    pexch_csr_free(&whole);
    pexch_csr_free(&again);
}

void run_every_call(MPI_Comm comm, const char *options, void (*after)(const char *call))
{
    after_call = after;
    double *in = test_alloc(LARGE, sizeof *in), *out = test_alloc(LARGE, sizeof *out);
    pexch_context *context;
    OK(pexch_context_create(comm, options, &context));
    pexch_setting setting;
    for (size_t i = 0; pexch_context_setting(context, i, &setting); i++)
        after("pexch_context_setting");
    for (size_t count = 1; count <= LARGE; count *= LARGE) {
        exchange(context, in, out, count);
        reduce(context, in, out, count);
    }
    run_plans(context);
    DO(ASSERT_ERROR(pexch_grid_split(NULL, 1, 0, NULL), PEXCH_ERR_ARGUMENT, "grid"));
    OK(pexch_context_record(context, "own", &(pexch_message){0, NULL, 8}, 1, true));
    OK(pexch_context_reset_stats(context));
    OK(pexch_barrier(context, NULL));
    DO(pexch_context_destroy(context));
    free(in);
    free(out);
}
