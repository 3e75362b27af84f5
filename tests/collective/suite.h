/* The tests of collectives are one program, since a launch costs more than most of them. */
#ifndef TEST_COLLECTIVE_SUITE_H
#define TEST_COLLECTIVE_SUITE_H

#include "support/support.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 64, KIB = 1024 };

typedef struct fixture {
    pexch_context *context;
    pexch_channel *channel;
    /* In bytes: several segments or pieces, unless the link would cut that into countless chunks.
     */
    size_t large;
} fixture;

fixture fixture_open(int link);
fixture fixture_open_with(const char *options);
void fixture_close(fixture *self);

/* Memory for free() that holds the seed's bytes; NULL if there are none. */
void *random_bytes(size_t bytes, uint64_t seed);

/* That the channel holds this message from source, aligned as by malloc. */
void expect_message(const pexch_channel *channel, int source, size_t count, size_t elem_size,
                    uint64_t seed);

void expect_n_messages(const pexch_channel *channel, size_t expected);

/* Element i of an array of numbers of this type. */
void set_value(pexch_type type, void *values, size_t i, long double value);
long double value_at(pexch_type type, const void *values, size_t i);

void add_movement_tests(void);
void add_changes_tests(void);
void add_fan_in_tests(void);
void add_send_recv_tests(void);
void add_reduction_tests(void);
void add_located_tests(void);
void add_reduce_with_tests(void);
void add_plan_op_tests(void);
void add_exact_tests(void);
void add_mistake_tests(void);

#endif
