/* What a plan should do, told by global ids alone, and a check of any plan against that. */
#ifndef TEST_PLAN_MODEL_H
#define TEST_PLAN_MODEL_H

#include "support/support.h"

typedef enum model_role { MODEL_UNUSED, MODEL_OWNED, MODEL_GHOST } model_role;

typedef struct model_entry {
    model_role role;
    size_t id;
    bool negated; /* a ghost of an oriented field */
} model_entry;

enum { MODEL_MAX_BLOCKS = 64 };

typedef struct model {
    size_t n_ids; /* on all ranks together */
    int depth;    /* for PEXCH_FIELD_DEPTH, on all fields */
    size_t n_blocks;
    size_t lengths[MODEL_MAX_BLOCKS];
    model_entry *entries[MODEL_MAX_BLOCKS];
} model;

/* Appends an array of unused entries. */
model_entry *model_add_block(model *self, size_t length);

/* Collective. Runs an update and an accumulation on the seed's random fields, and compares every
 * value of every array. Then destroys the plan and the model. */
void model_check(model *self, pexch_plan *plan, uint64_t seed);

/* Values of any type, counted from the field's data. */
size_t model_type_size(pexch_type type);
void model_store(const pexch_field *field, size_t at, int64_t value);
bool model_holds(const pexch_field *field, size_t at, int64_t value);

/* One plain double at each index. */
pexch_field model_doubles(double *data);

/* Collective. Each rank owns one entry and has that of the rank before as a ghost, after it. */
pexch_plan *model_ring(pexch_context *context);

/* Each file's tests. */
void add_grid_tests(void);
void add_staggered_tests(void);
void add_list_tests(void);
void add_csr_tests(void);
void add_run_tests(void);
void add_refusal_tests(void);

#endif
