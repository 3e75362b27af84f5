/* The parts of the test program of device fields. */
#ifndef TEST_DEVICE_SUITE_H
#define TEST_DEVICE_SUITE_H

#include "gpu.h"
#include "random_plans.h"

void add_result_tests(void);
void add_cost_tests(void);
void add_ordering_tests(void);
void add_context_tests(void);
void add_mistake_tests(bool has_stand_in);
void add_aware_mpi_tests(bool has_stand_in);

/* Runs each call of a random plan with random fields, placed at random, against the same on the
 * host. With all_on_device, none is on the host. */
void compare_with_host(pexch_context *context, plan_kind kind, size_t scale, uint64_t seed,
                       bool all_on_device);

#endif
