/* A run's place among the program's own work on the device, and among its other MPI calls. */
#include "ring.h"
#include "suite.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { N_ROUNDS = 6 };

/* Short messages take a mailbox, and long ones a block. */
static const size_t counts[] = {20, 700};

/* Queues the writing of a round's values, without waiting. Returns pinned memory that holds
 * them. */
static void *queue_fill(pexch_field field, int round, px_cuda_stream stream)
{
    const size_t bytes = field.length * sizeof(double);
    double *values = ring_values(field.length / 2, round);
    void *pinned;
    ASSERT_CUDA(cuda.cuMemAllocHost_v2(&pinned, bytes));
    memcpy(pinned, values, bytes);
    free(values);
    ASSERT_CUDA(cuda.cuMemcpyHtoDAsync_v2((uintptr_t)field.data, pinned, bytes, stream));
    return pinned;
}

/* Nothing is waited for until the end, so each run finds the unpacking of the one before still
 * queued. With two streams, that is on another one, which the program may already have
 * destroyed. */
START_TEST(runs_keep_their_place_on_the_stream)
{
    const size_t count = counts[_i % 2];
    const bool changes_stream = _i / 4;
    pexch_context *context =
        test_context("%s", test_links[_i / 2 % 2 ? TEST_LINK_MPI : TEST_LINK_SHM]);
    pexch_plan *plan = ring_plan(context, count);
    pexch_field fields[N_ROUNDS];
    void *pinned[N_ROUNDS];
    px_cuda_stream stream = gpu_stream();
    for (int round = 0; round < N_ROUNDS; round++)
        fields[round] = ring_field(ON_DEVICE, count);
    for (int round = 0; round < N_ROUNDS; round++) {
        if (changes_stream) {
            px_cuda_stream next = gpu_stream();
            ASSERT_CUDA(cuda.cuStreamDestroy_v2(stream));
            stream = next;
        }
        ASSERT_OK(pexch_plan_set_stream(plan, stream));
        pinned[round] = queue_fill(fields[round], round, stream);
        ASSERT_OK(pexch_plan_update(plan, &fields[round], 1, NULL));
    }
    /* The last unpacking must also survive its plan. */
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ASSERT_CUDA(cuda.cuStreamSynchronize(stream));
    for (int round = 0; round < N_ROUNDS; round++) {
        ASSERT(ring_count_wrong(fields[round], round) == 0, "wrong ghosts in round %d", round);
        ring_field_free(fields[round]);
        ASSERT_CUDA(cuda.cuMemFreeHost(pinned[round]));
    }
    ASSERT_CUDA(cuda.cuStreamDestroy_v2(stream));
}
END_TEST

typedef struct threads_run {
    pexch_plan *plan;
    pexch_field field;
    px_cuda_context context;
} threads_run;

static void *update_on_thread(void *argument)
{
    const threads_run *own = argument;
    ASSERT_CUDA(cuda.cuCtxPushCurrent_v2(own->context));
    ASSERT_OK(pexch_plan_update(own->plan, &own->field, 1, NULL));
    return NULL;
}

/* cudaStreamPerThread is one handle for many streams. */
START_TEST(threads_may_take_turns_on_their_own_streams)
{
    pexch_context *context = test_context("%s", "");
    threads_run runs[3] = {{.plan = ring_plan(context, counts[0])}};
    ASSERT_CUDA(cuda.cuCtxGetCurrent(&runs->context));
    ASSERT_OK(pexch_plan_set_stream(runs->plan, (void *)2));
    for (int i = 0; i < 3; i++) {
        runs[i] = (threads_run){runs->plan, ring_field(ON_DEVICE, counts[0]), runs->context};
        ring_fill(runs[i].field, i);
    }
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        ck_assert(pthread_create(&thread, NULL, update_on_thread, &runs[i]) == 0 &&
                  pthread_join(thread, NULL) == 0);
    }
    pexch_plan_destroy(runs->plan);
    pexch_context_destroy(context);
    for (int i = 0; i < 3; i++) {
        ck_assert_uint_eq(ring_count_wrong(runs[i].field, i), 0);
        ring_field_free(runs[i].field);
    }
}
END_TEST

START_TEST(without_a_stream_a_run_waits_for_all_work)
{
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = ring_plan(context, counts[_i]);
    const pexch_field field = ring_field(ON_DEVICE, counts[_i]);
    px_cuda_stream stream = gpu_stream();
    for (int round = 0; round < 3; round++) {
        void *pinned = queue_fill(field, round, stream);
        ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
        ck_assert_uint_eq(ring_count_wrong(field, round), 0);
        ASSERT_CUDA(cuda.cuMemFreeHost(pinned));
    }
    ASSERT_CUDA(cuda.cuStreamDestroy_v2(stream));
    ring_field_free(field);
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
}
END_TEST

/* The owners are set only after the start. Each then gets its ghost, which is -1. */
START_TEST(a_started_sum_takes_in_work_up_to_its_completion)
{
    enum { COUNT = 50 };
    pexch_context *context = test_context("%s", "");
    pexch_plan *plan = ring_plan(context, COUNT);
    const pexch_field field = ring_field(ON_DEVICE, COUNT);
    px_cuda_stream stream = gpu_stream();
    ASSERT_OK(pexch_plan_set_stream(plan, _i ? stream : NULL));
    for (int round = 0; round < 3; round++) {
        ring_fill(field, -1);
        pexch_request *request;
        ASSERT_OK(pexch_plan_accumulate(plan, &field, 1, PEXCH_SUM, &request));
        ASSERT_ERROR(pexch_plan_set_stream(plan, NULL), PEXCH_ERR_STATE, "busy");
        double *pinned = queue_fill(field, round, stream), found[COUNT];
        ASSERT_OK(pexch_wait(&request));
        ASSERT_CUDA(cuda.cuStreamSynchronize(stream));
        gpu_read(ON_DEVICE, found, field.data, sizeof found);
        for (int i = 0; i < COUNT; i++)
            ASSERT(found[i] == pinned[i] - 1, "entry %d is %g, not %g", i, found[i], pinned[i] - 1);
        ASSERT_CUDA(cuda.cuMemFreeHost(pinned));
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ASSERT_CUDA(cuda.cuStreamDestroy_v2(stream));
    ring_field_free(field);
}
END_TEST

/* Even ranks go on only once the odd ones have completed. */
START_TEST(a_started_run_needs_no_further_call)
{
    pexch_context *context = test_context("%s", test_links[_i ? TEST_LINK_MPI : TEST_LINK_SHM]);
    pexch_plan *plan = ring_plan(context, 2000);
    const pexch_field field = ring_field(ON_DEVICE, 2000);
    px_cuda_stream stream = gpu_stream();
    ASSERT_OK(pexch_plan_set_stream(plan, stream));
    for (int round = 0; round < 3; round++) {
        ring_fill(field, round);
        pexch_request *request;
        ASSERT_OK(pexch_plan_update(plan, &field, 1, &request));
        if (test_rank % 2)
            ASSERT_OK(pexch_wait(&request));
        test_barrier();
        ASSERT_OK(pexch_wait(&request));
        ASSERT_CUDA(cuda.cuStreamSynchronize(stream));
        ck_assert_uint_eq(ring_count_wrong(field, round), 0);
    }
    pexch_plan_destroy(plan);
    pexch_context_destroy(context);
    ASSERT_CUDA(cuda.cuStreamDestroy_v2(stream));
    ring_field_free(field);
}
END_TEST

void add_ordering_tests(void)
{
    test_add_loop(runs_keep_their_place_on_the_stream, 8);
    test_add(threads_may_take_turns_on_their_own_streams);
    test_add_loop(without_a_stream_a_run_waits_for_all_work, 2);
    test_add_loop(a_started_sum_takes_in_work_up_to_its_completion, 2);
    test_add_loop(a_started_run_needs_no_further_call, 2);
}
