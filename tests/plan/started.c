/* A started plan completes while its peers are in an MPI call of their own. */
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

/* On both sides of what fits a mailbox, what moves in place, and a chunk. */
START_TEST(a_plan_of_any_size_needs_no_call_at_its_peer)
{
    static const size_t sizes[] = {1, 32, 33, 1024, 1025, 20000, 32768, 32769, 65536, 150000};
    pexch_context *context = context_for(_i);
    for (int i = 0; i < TEST_COUNT(sizes) && sizes[i] <= settings[_i / 2].most_doubles; i++) {
        shift halo = shift_create(context, sizes[i]);
        run_each_round(&halo, 1);
        pexch_plan_destroy(halo.plan);
    }
    pexch_context_destroy(context);
}
END_TEST

START_TEST(nor_do_many_plans_in_any_order)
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

/* The first two runs make both layouts known. */
START_TEST(nor_does_a_run_in_which_ranks_disagree)
{
    pexch_context *context = context_for(_i);
    shift halo = shift_create(context, settings[_i / 2].most_doubles / 3);
    for (int round = 0; round < 5; round++) {
        const size_t components = round < 2       ? 1 + (size_t)round
                                  : test_rank > 0 ? 1
                                  : round < 4     ? 2
                                                  : 3;
        shift_start(&halo, components, false, round);
        if (test_rank != round % 2)
            test_barrier();
        const pexch_status status = shift_finish(&halo);
        ck_assert(round < 2 ? status == PEXCH_OK : status == PEXCH_ERR_MISMATCH || test_rank > 1);
        if (test_rank == round % 2)
            test_barrier();
    }
    pexch_plan_destroy(halo.plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(nor_do_thousands_of_plans)
{
    enum { N = 1500 };
    static shift halos[N];
    pexch_context *context = test_context("%s", _i ? "shm=off" : "shm_size=256k");
    for (int i = 0; i < N; i++)
        halos[i] = shift_create(context, i == N - 1 ? 40000 : i % 500 ? 1 : 2000);
    run_each_round(&halos[N - 1], 1);
    for (int round = 0; round < 3; round++)
        run_round(halos, N, round);
    destroy_all(halos, N);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(a_plan_of_any_size_needs_no_call_at_its_peer, N_CASES);
    test_add_loop(nor_do_many_plans_in_any_order, N_CASES);
    test_add_loop(nor_does_a_run_in_which_ranks_disagree, N_CASES);
    test_add_loop(nor_do_thousands_of_plans, 2);
    return test_main(argc, argv, "2 3");
}
