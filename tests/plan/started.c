/* A started plan completes while its peers are in an MPI call of their own. */
#include "message/tags.h"
#include "plan/plan.h"
#include "shift.h"

typedef struct setting {
    const char *options;
    size_t most_doubles;
} setting;

static const setting settings[] = {
    {"shm=auto,max_comms_size=512k", 150000},
    {"shm=off,max_comms_size=512k", 150000},
    {"ranks_per_node=2,max_comms_size=512k", 150000},
    {"shm_size=256k,max_comms_size=512k", 150000},
    {"shm_size=256k,max_comms_size=4k,max_in_flight=8k", 40000},
    {"ranks_per_node=1,max_comms_size=64,max_in_flight=1k", 1100},
};

enum { N_CASES = 2 * TEST_COUNT(settings) };

static pexch_context *context_for(int case_number)
{
    return test_context("%s,check=%s", settings[case_number / 2].options,
                        case_number % 2 ? "on" : "off");
}

/* The round decides which rank waits while the others are in a barrier, and whether it starts
 * before or after them. Odd ranks start the plans in the reverse order. */
static void run_round(shift *halos, int count, int round)
{
    const bool accumulates = round % 2, waits_first = test_rank == round / 4 % 2;
    const bool starts_first = waits_first == round / 2 % 2;
    if (!starts_first)
        test_barrier();
    for (int i = 0; i < count; i++)
        shift_start(&halos[test_rank % 2 ? count - 1 - i : i], 1, accumulates, round);
    if (starts_first)
        test_barrier();
    if (!waits_first)
        test_barrier();
    for (int i = 0; i < count; i++)
        ASSERT_OK(shift_finish(&halos[i]));
    if (waits_first)
        test_barrier();
}

static void run_each_round(shift *halos, int count)
{
    for (int round = 0; round < 8; round++) {
        test_note("round %d, from %zu doubles", round, halos->n_owned);
        run_round(halos, count, round);
    }
}

static void destroy_all(shift *halos, int count)
{
    for (int i = 0; i < count; i++)
        pexch_plan_destroy(halos[i].plan);
}

/* On both sides of what fits a slot, a posted receive, an envelope on a node, and a chunk. */
START_TEST(a_plan_of_any_size_needs_no_call_at_its_peer)
{
    static const size_t sizes[] = {1, 27, 28, 1024, 1025, 20000, 32768, 32769, 65536, 150000};
    pexch_context *context = context_for(_i);
    for (int i = 0; i < TEST_COUNT(sizes) && sizes[i] <= settings[_i / 2].most_doubles; i++) {
        shift halo = shift_create(context, sizes[i]);
        run_each_round(&halo, 1);
        pexch_plan_destroy(halo.plan);
    }
    pexch_context_destroy(context);
}
END_TEST

/* A ring has at most 64 slots. */
START_TEST(nor_do_more_plans_than_a_ring_has_slots)
{
    enum { N = 80 };
    shift halos[N];
    pexch_context *context = context_for(_i);
    const size_t large = settings[_i / 2].most_doubles < 33000 ? 1100 : 33000;
    for (int i = 0; i < N; i++)
        halos[i] = shift_create(context, i % (N - 1) == 0 ? large : (size_t)(i % 8 ? i : 13 * i));
    run_each_round(halos, N);
    destroy_all(halos, N);
    pexch_context_destroy(context);
}
END_TEST

/* Destroying is local, so the ranks' first free sets differ. */
START_TEST(ranks_that_destroyed_different_plans_agree_on_tags)
{
    enum { N = 6 };
    shift old[N], fresh[2];
    pexch_context *context = test_context("shm=off");
    for (int i = 0; i < N; i++)
        old[i] = shift_create(context, 1);
    for (int i = 0; i < N; i++) {
        if (i == 4 || i % 2 == test_rank % 2) {
            pexch_plan_destroy(old[i].plan);
            old[i].plan = NULL;
        }
    }
    for (int i = 0; i < 2; i++)
        fresh[i] = shift_create(context, 3000 + (size_t)i);
    ck_assert_int_eq(fresh[0].plan->tag_set, 4);
    ck_assert_int_eq(fresh[1].plan->tag_set, N);
    run_each_round(fresh, 2);
    destroy_all(old, N);
    destroy_all(fresh, 2);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(plans_past_the_last_tag_set_work)
{
    enum { N = PX_TAG_SETS + 3 };
    static shift halos[N];
    pexch_context *context = test_context("%s", _i ? "shm=off" : "shm_size=256k");
    for (int i = 0; i < N; i++)
        halos[i] = shift_create(context, i == N - 1 ? 40000 : i >= N - 4 && i != N - 2 ? 2000 : 1);
    ck_assert(halos[PX_TAG_SETS - 1].plan->has_tags && !halos[PX_TAG_SETS].plan->has_tags);
    run_each_round(&halos[PX_TAG_SETS - 1], 1);
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < N; i++)
            shift_start(&halos[test_rank % 2 ? N - 1 - i : i], 1, round % 2, round);
        for (int i = 0; i < N; i++)
            ASSERT_OK(shift_finish(&halos[i]));
    }

    /* A set that has been given back serves the next plan. */
    pexch_plan_destroy(halos[100].plan);
    halos[100] = shift_create(context, 40000);
    run_each_round(&halos[100], 1);
    destroy_all(halos, N);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_plan_of_any_size_needs_no_call_at_its_peer, N_CASES);
    test_add_loop(nor_do_more_plans_than_a_ring_has_slots, N_CASES);
    test_add(ranks_that_destroyed_different_plans_agree_on_tags);
    test_add_loop(plans_past_the_last_tag_set_work, 2);
    return test_main(argc, argv, "2 3");
}
