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

    const int64_t synchronous = test_sum(shim_disturbances.synchronous);
    const int64_t delayed = test_sum(shim_disturbances.delayed);
    const int64_t overlooked = test_sum(shim_disturbances.overlooked);
    if (test_rank == 0)
        printf("%" PRIu64 " operations on %d ranks, seeds %" PRIu64 " to %" PRIu64 ": %" PRId64
               " sends made synchronous, %" PRId64 " tests and %" PRId64 " probes put off\n",
               done, test_size, first_seed, seed - 1, synchronous, delayed, overlooked);
    ASSERT(test_size == 1 || seed - first_seed < TEST_COUNT(links) ||
               (synchronous > 0 && delayed > 0 && overlooked > 0),
           "the shim is not between the library and MPI");
}
END_TEST

int main(int argc, char **argv)
{
    test_add(random_programs_match_the_model);
    return test_main(argc, argv, "2 3 4 9");
}
