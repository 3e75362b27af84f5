/* A plan's receives are posted before its peer's sizes are known. A peer with another layout must
 * neither truncate them nor leave anything behind for the next run. */
#include "shift.h"

static const char *const settings[] = {
    "shm=off",       "shm=off,max_comms_size=20000",       "shm=auto,max_comms_size=300000",
    "shm_size=256k", "shm_size=256k,max_comms_size=20000", "shm=off,max_comms_size=20000,check=on",
};

/* A component is 4,000 bytes. These lie on both sides of MPI's eager limits, and of a chunk. */
enum { N_OWNED = 500 };
static const size_t layouts[] = {1, 2, 3, 4, 5, 11, 70, 80, 160};

/* Whether the message or the receive comes first decides if a cancel meets a match. */
static void start_in_turn(shift *halo, size_t components, int round)
{
    if (test_rank == round / 2 % 2)
        test_barrier();
    shift_start(halo, components, round % 2, round);
    if (test_rank != round / 2 % 2)
        test_barrier();
}

/* Each parity of run has tags of its own. */
static void run_twice(shift *halo, size_t components, int round)
{
    for (int run = 1; run <= 2; run++) {
        shift_start(halo, components, round % 2, 4 * run + round);
        ASSERT_OK(shift_finish(halo));
    }
}

START_TEST(other_layouts_are_a_mismatch_and_the_next_run_works)
{
    pexch_context *context = test_context("%s", settings[_i]);
    shift halo = shift_create(context, N_OWNED);
    for (int small = 0; small < TEST_COUNT(layouts); small++) {
        for (int large = small + 1; large < TEST_COUNT(layouts); large++) {
            const size_t own = layouts[test_rank ? large : small];
            for (int round = small % 2; round < 4; round += 2) {
                test_note("%zu and %zu components, round %d", layouts[small], layouts[large],
                          round);
                start_in_turn(&halo, own, round);
                ASSERT_ERROR(shift_finish(&halo), PEXCH_ERR_MISMATCH, "rank 0", "rank 1");
                run_twice(&halo, layouts[round < 2 ? small : large], round);
            }
        }
    }
    pexch_plan_destroy(halo.plan);
    pexch_context_destroy(context);
}
END_TEST

START_TEST(a_rank_that_failed_takes_and_leaves_nothing)
{
    pexch_context *context = test_context("%s", settings[_i]);
    shift halo = shift_create(context, N_OWNED);
    for (int i = 0; i < 2 * TEST_COUNT(layouts); i++) {
        const size_t components = layouts[i / 2];
        const int round = 2 * (i % 2);
        test_note("%zu components, round %d", components, round);
        if (test_rank == 0) {
            start_in_turn(&halo, components, round);
            ASSERT_ERROR(shift_finish(&halo), PEXCH_ERR_ARGUMENT, "rank 1", "NULL");
        } else {
            const pexch_field no_data = {NULL, PEXCH_DOUBLE, .components = components};
            pexch_request *request;
            if (round != 0)
                test_barrier();
            ASSERT_OK(pexch_plan_update(halo.plan, &no_data, 1, &request));
            if (round == 0)
                test_barrier();
            ASSERT_ERROR(pexch_wait(&request), PEXCH_ERR_ARGUMENT, "NULL");
        }
        run_twice(&halo, components, round);
    }
    pexch_plan_destroy(halo.plan);
    pexch_context_destroy(context);
}
END_TEST

int main(int argc, char **argv)
{
    test_add_loop(other_layouts_are_a_mismatch_and_the_next_run_works, TEST_COUNT(settings));
    test_add_loop(a_rank_that_failed_takes_and_leaves_nothing, TEST_COUNT(settings));
    return test_main(argc, argv, "2");
}
