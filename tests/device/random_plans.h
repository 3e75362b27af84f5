/* Random plans of every kind. All ranks draw the same numbers, and each takes its own part. */
#ifndef TEST_DEVICE_RANDOM_PLANS_H
#define TEST_DEVICE_RANDOM_PLANS_H

#include <pexch.h>

typedef enum plan_kind {
    GRID,
    GHOSTS,
    IDS,
    LISTS,
    SHARED,
    TRANSPOSE,
    REPARTITION,
    MATRIX,
    N_PLAN_KINDS
} plan_kind;

typedef enum plan_call {
    UPDATE,
    ACCUMULATE,
    COMBINE,
    FORWARD,
    BACKWARD,
    ACCUMULATE_BACKWARD,
    N_PLAN_CALLS
} plan_call;

enum { MOST_BLOCKS = 32 };

typedef struct random_plan {
    pexch_plan *plan;
    unsigned calls; /* a bit for each that it takes */
    int dims;       /* of a grid's halo; else 0 */
    bool has_signs; /* its fields may be oriented */
    /* By side, where a call with one list has only the first: the blocks, and enough entries for
     * each. */
    size_t n_blocks[2], lengths[2][MOST_BLOCKS];
} random_plan;

/* scale is about the entries that a rank has. */
random_plan make_random_plan(pexch_context *context, plan_kind kind, size_t scale, uint64_t *seed);

pexch_status call_plan(pexch_plan *plan, plan_call call, const pexch_field *from,
                       const pexch_field *to, size_t n_fields, pexch_op op,
                       pexch_request **request);

#endif
