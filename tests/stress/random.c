/* Random programs under the awkward MPI, on every algorithm and link.
 *
 * STRESS_OPERATIONS sets how many operations run, and STRESS_SEED the first program's seed. */
#include "program.h"
#include "shim.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const algorithms[] = {"auto",   "alltoall", "nbx",       "direct", "sparse",
                                         "repeat", "crystal",  "aggregate", "auto"};

typedef struct link_choice {
    const char *options;
    size_t largest;
} link_choice;

/* Their number shares no factor with that of the algorithms, so successive seeds meet every pair.
 */
static const link_choice links[] = {
    {"shm=auto", 300000},
    {"shm=off", 100000},
    {"ranks_per_node=2,max_comms_size=1000", 30000},
    {"ranks_per_node=3,aggregate=on", 100000},
    {"shm_size=256k,max_comms_size=16k,max_in_flight=32k", 300000},
    {"shm=off,max_comms_size=64,max_in_flight=256", 2000},
    {"ranks_per_node=2,shm=off,nbx_min=2", 10000},
};

static void run_program(uint64_t seed, int n_operations)
{
    const link_choice *link = &links[seed % TEST_COUNT(links)];
    uint64_t dice = seed;
    program run = {.seed = seed, .largest = link->largest};
    test_note("STRESS_SEED=%" PRIu64, seed);
    /* Undisturbed, small sends run ahead of their receivers, which is another hard case. */
    if (test_below(&dice, 5) != 0)
        shim_disturb(test_seed(seed, (uint64_t)test_rank, 3));
    const char *order = test_below(&dice, 4) == 0 ? "rank" : "size";
    const char *check = test_below(&dice, 4) == 0 ? "on" : "off";
    run.context =
        test_context("algorithm=%s,%s,send_order=%s,check=%s",
                     algorithms[seed % TEST_COUNT(algorithms)], link->options, order, check);
    program_begin(&run);
    program_run_random(&run, n_operations);
    program_end(&run);
    pexch_context_destroy(run.context);
    shim_calm();
}

enum { ENOUGH_FOR_EVERY_PATH = 40000 };

static void report_events(bool has_met_every_link, bool is_long)
{
    static const char *const names[SHIM_N_EVENTS] = {
        [SHIM_SYNCHRONOUS] = "sends made synchronous",
        [SHIM_DELAYED] = "tests put off",
        [SHIM_OVERLOOKED] = "probes put off",
        [SHIM_CANCELLED] = "receives cancelled",
        [SHIM_CANCELLED_TOO_LATE] = "cancels after a match",
        [SHIM_PULLED] = "sends without credit or tag",
        [SHIM_PULLED_FROM_SHARED_MEMORY] = "blocking sends in fragments",
        [SHIM_DOORBELL] = "doorbells answered"};
    for (int event = 0; event < SHIM_N_EVENTS; event++) {
        const int64_t count = test_sum(shim_events[event]);
        if (test_rank == 0)
            printf("%12" PRId64 " %s\n", count, names[event]);
        ASSERT(count > 0 || !(event <= SHIM_OVERLOOKED ? has_met_every_link : is_long), "no %s",
               names[event]);
    }
}

START_TEST(random_programs_match_the_model)
{
    enum { PAIRS = TEST_COUNT(algorithms) * TEST_COUNT(links), SHORTEST = 120, LONGEST = 2000 };
    const uint64_t total = number_from("STRESS_OPERATIONS", (uint64_t)test_scaled(21) * SHORTEST);
    const uint64_t first_seed = number_from("STRESS_SEED", (uint64_t)test_size * 21);
    uint64_t length = (total + PAIRS - 1) / PAIRS;
    length = length < SHORTEST ? SHORTEST : length > LONGEST ? LONGEST : length;

    uint64_t done = 0, seed = first_seed;
    for (; done < total; done += length)
        run_program(seed++, (int)length);

    if (test_rank == 0)
        printf("%" PRIu64 " operations on %d ranks, seeds %" PRIu64 " to %" PRIu64 "\n", done,
               test_size, first_seed, seed - 1);
    report_events(test_size > 1 && seed - first_seed >= TEST_COUNT(links),
                  test_size > 1 && done >= ENOUGH_FOR_EVERY_PATH && TEST_SHARED_MEMORY);
}
END_TEST

int main(int argc, char **argv)
{
    test_add(random_programs_match_the_model);
    return test_main(argc, argv, "2 3 4 9");
}
