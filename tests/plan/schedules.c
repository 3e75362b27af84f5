/* What a plan's runs ask of MPI, seen through its profiling interface. */
#include "shift.h"

#include <stdlib.h>

enum { LEAST_TAG_UB = 32767 };

static struct {
    size_t n_sends, n_receives, n_wildcards, bytes, largest;
    int highest_tag, n_slow_tests;
    bool has_few_tags;
} seen;

static void note_send(int count, int tag)
{
    seen.n_sends++;
    seen.bytes += (size_t)count;
    seen.largest = (size_t)count > seen.largest ? (size_t)count : seen.largest;
    seen.highest_tag = tag > seen.highest_tag ? tag : seen.highest_tag;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    note_send(count, tag);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    note_send(count, tag);
    return PMPI_Issend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    seen.n_receives++;
    seen.n_wildcards += source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    if (seen.n_slow_tests == 0)
        return PMPI_Test(request, flag, status);
    seen.n_slow_tests--;
    test_sleep(0.01);
    *flag = 0;
    return MPI_SUCCESS;
}

int MPI_Comm_get_attr(MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag)
{
    static int least = LEAST_TAG_UB;
    if (comm_keyval != MPI_TAG_UB || !seen.has_few_tags)
        return PMPI_Comm_get_attr(comm, comm_keyval, attribute_val, flag);
    *(int **)attribute_val = &least;
    *flag = 1;
    return MPI_SUCCESS;
}

static void forget_calls(void)
{
    seen.n_sends = seen.n_receives = seen.n_wildcards = seen.bytes = seen.largest = 0;
}

static void run(shift *halo, size_t components, int round)
{
    shift_start(halo, components, false, round);
    ASSERT_OK(shift_finish(halo));
}

/* On more than two ranks a shift has two neighbours, of which one gets an empty message. */
START_TEST(a_repeated_run_is_its_payload_alone)
{
    static const size_t counts[] = {1, 16, 505, 1030, 9000, 150000};
    const size_t chunk = _i ? 50000 : (size_t)8 << 20, n_empty = test_size > 2;
    pexch_context *context = test_context("shm=off,max_comms_size=%zu", chunk);
    for (int i = 0; i < TEST_COUNT(counts); i++) {
        shift halo = shift_create(context, counts[i]);
        for (int round = 0; round < 6; round++) {
            const size_t components = 1 + (size_t)round % 2,
                         bytes = counts[i] * components * sizeof(double);
            if (test_rank == round % test_size)
                test_sleep(0.002);
            forget_calls();
            run(&halo, components, round);
            if (round < 2)
                continue;
            ck_assert_uint_eq(seen.n_sends, (bytes + chunk - 1) / chunk + n_empty);
            ck_assert_uint_eq(seen.n_receives, seen.n_sends);
            ck_assert_uint_eq(seen.bytes, bytes);
            ck_assert_uint_le(seen.largest, chunk);
            ck_assert_uint_eq(seen.n_wildcards, 0);
        }
        test_barrier();
        pexch_plan_destroy(halo.plan);
    }
    pexch_context_destroy(context);
}
END_TEST

/* A failed rank numbers nothing, so the ranks' numbers drift apart. */
START_TEST(more_layouts_than_are_cached_still_work)
{
    pexch_context *context = test_context("%s", test_links[_i]);
    shift halo = shift_create(context, 20);
    uint64_t state = 1;
    for (int round = 0; round < 300; round++) {
        const size_t components = 1 + test_below(&state, round % 2 ? 3 : 45);
        if (round % 7 == 0 && test_rank == 0) {
            ASSERT_ERROR(pexch_plan_update(halo.plan, NULL, 1, NULL), PEXCH_ERR_ARGUMENT, "NULL");
        } else if (round % 7 == 0 && test_rank == 1) {
            shift_start(&halo, components, false, round);
            ASSERT_ERROR(shift_finish(&halo), PEXCH_ERR_ARGUMENT, "rank 0", "NULL");
        } else {
            run(&halo, components, round);
        }
    }
    pexch_plan_destroy(halo.plan);
    pexch_context_destroy(context);
}
END_TEST

/* Destroying is local, so a number comes back only once every rank has given it up. */
START_TEST(running_out_of_tags_is_an_error)
{
    enum { MOST_PLANS = (LEAST_TAG_UB + 1 - 256) / 32 };
    static shift halos[MOST_PLANS];
    seen.has_few_tags = true;
    seen.highest_tag = 0;
    pexch_context *context = test_context("shm=off");
    for (int i = 0; i < MOST_PLANS; i++)
        halos[i] = shift_create(context, 1);
    for (int i = 10; i < 20; i++) {
        if (i % test_size == test_rank) {
            pexch_plan_destroy(halos[i].plan);
            halos[i].plan = NULL;
        }
    }
    pexch_plan *extra;
    ASSERT_ERROR(pexch_plan_create_ghosts(context, NULL, 1, NULL, 0, &extra), PEXCH_ERR_STATE,
                 "MPI_TAG_UB", "1016 plans");
    for (int lap = 0; lap < 3; lap++) {
        pexch_plan_destroy(halos[500].plan);
        halos[500] = shift_create(context, 100 + (size_t)lap);
        for (size_t components = 1; components < 20; components++) {
            run(&halos[500], components, lap);
            run(&halos[MOST_PLANS - 1], components % 15 + 1, lap);
            run(&halos[MOST_PLANS - 1], components % 15 + 1, lap);
        }
    }
    ck_assert_int_le(seen.highest_tag, LEAST_TAG_UB);
    ck_assert_int_gt(seen.highest_tag, LEAST_TAG_UB - 2);
    for (int i = 0; i < MOST_PLANS; i++)
        pexch_plan_destroy(halos[i].plan);
    pexch_context_destroy(context);
    seen.has_few_tags = false;
}
END_TEST

/* MPICH aborts at 262,144 open requests. Open MPI has no such limit, but crawls with so many sends
 * pending, so there it is enough to pass the 32,768 that pexch posts at once. */
#ifdef OPEN_MPI
enum { N_CHUNKS = 40000 };
#else
enum { N_CHUNKS = 270000 };
#endif

START_TEST(tiny_chunks_do_not_exhaust_requests)
{
    pexch_context *context = test_context("max_comms_size=8,shm=%s", _i ? "off" : "auto");
    shift halo = shift_create(context, 1);
    for (int round = 0; round < 2; round++) {
        forget_calls();
        run(&halo, N_CHUNKS, round);
    }
    ck_assert_uint_eq(seen.n_sends, _i || !TEST_SHARED_MEMORY ? N_CHUNKS + (test_size > 2) : 0);
    pexch_plan_destroy(halo.plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_blocking_run_books_its_first_tests_as_waiting)
{
    pexch_context *context = test_context("shm=off,stats=/dev/null");
    shift halo = shift_create(context, 1);
    double values[2] = {0, 0};
    const pexch_field field = {values, PEXCH_DOUBLE, .components = 1};
    for (int round = 0; round < 3; round++) {
        ASSERT_OK(pexch_context_reset_stats(context));
        seen.n_slow_tests = round == 2;
        ASSERT_OK(pexch_plan_update(halo.plan, &field, 1, NULL));
    }
    pexch_stats stats;
    ASSERT_OK(pexch_plan_stats(halo.plan, &stats));
    ASSERT(stats.wait_seconds > 0.009, "of a test of 10 ms, %g s are waiting", stats.wait_seconds);
    pexch_plan_destroy(halo.plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_repeated_run_is_its_payload_alone, 2);
    test_add_loop(more_layouts_than_are_cached_still_work, TEST_N_LINKS);
    test_add(running_out_of_tags_is_an_error);
    test_add_loop(tiny_chunks_do_not_exhaust_requests, 2);
    test_add(a_blocking_run_books_its_first_tests_as_waiting);
    return test_main(argc, argv, "2 3");
}
