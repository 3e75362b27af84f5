#include "model.h"

#include <stdlib.h>

enum { MAX_FIELDS = 4, UNTOUCHED = 77 };

/* Every type holds these small whole numbers, and their sums, exactly. */
#define FOR_EACH_TYPE(DO)                                                                          \
    DO(PEXCH_BYTE, unsigned char)                                                                  \
    DO(PEXCH_INT32, int32_t)                                                                       \
    DO(PEXCH_INT64, int64_t)                                                                       \
    DO(PEXCH_UINT64, uint64_t)                                                                     \
    DO(PEXCH_FLOAT, float)                                                                         \
    DO(PEXCH_DOUBLE, double)                                                                       \
    DO(PEXCH_LONG_DOUBLE, long double)

#define SIZE(name, type) [name] = sizeof(type),
static const size_t type_sizes[] = {FOR_EACH_TYPE(SIZE)};

size_t model_type_size(pexch_type type)
{
    return type_sizes[type];
}

void model_store(const pexch_field *field, size_t at, int64_t value)
{
#define STORE(name, c_type)                                                                        \
    if (field->type == (name))                                                                     \
        ((c_type *)field->data)[at] = (c_type)value;
    FOR_EACH_TYPE(STORE)
}

bool model_holds(const pexch_field *field, size_t at, int64_t value)
{
#define HOLDS(name, c_type)                                                                        \
    if (field->type == (name))                                                                     \
        return ((const c_type *)field->data)[at] == (c_type)value;
    FOR_EACH_TYPE(HOLDS)
    return false;
}

typedef struct trial {
    const model *model;
    bool accumulates;
    pexch_op op;
    size_t n_fields;
    pexch_field kinds[MAX_FIELDS];
    pexch_field fields[MODEL_MAX_BLOCKS * MAX_FIELDS];
} trial;

/* One value of one field. */
typedef struct spot {
    size_t field, block, index, component;
} spot;

static int64_t value_before(const trial *self, spot at)
{
    const model_entry *entry = &self->model->entries[at.block][at.index];
    const uint64_t column = at.field * 1000 + at.component;
    if (entry->role == MODEL_UNUSED || at.component >= self->kinds[at.field].components)
        return UNTOUCHED;
    if (entry->role == MODEL_OWNED)
        return (int64_t)(test_seed(entry->id, column, 0) % 997) + 1;
    return (int64_t)(test_seed(at.index, column, at.block * 100 + (size_t)test_rank + 1) % 997) + 1;
}

static int64_t sign_of(const trial *self, spot at)
{
    const bool oriented = self->kinds[at.field].flags & PEXCH_FIELD_ORIENTED;
    return oriented && self->model->entries[at.block][at.index].negated ? -1 : 1;
}

static int64_t combine(pexch_op op, int64_t a, int64_t b)
{
    if (op == PEXCH_SUM)
        return a + b;
    return (op == PEXCH_MIN) == (a < b) ? a : b;
}

static size_t values_per_entry(const pexch_field *field)
{
    return field->stride && !(field->flags & PEXCH_FIELD_PLANAR) ? field->stride
                                                                 : field->components;
}

/* Steps through all values of a field, those between the entries too. */
static bool find_spot(const trial *self, spot *at)
{
    for (; at->block < self->model->n_blocks; at->block++, at->index = 0) {
        const pexch_field *field = &self->fields[at->block * self->n_fields + at->field];
        if (at->component == values_per_entry(field)) {
            at->component = 0;
            at->index++;
        }
        if (at->index < self->model->lengths[at->block])
            return true;
    }
    return false;
}

static const pexch_field *field_at(const trial *self, spot at, size_t *position)
{
    const pexch_field *field = &self->fields[at.block * self->n_fields + at.field];
    ASSERT(field->data, "a block with entries has no array");
    *position = field->flags & PEXCH_FIELD_PLANAR
                    ? at.component * (field->stride ? field->stride : field->length) + at.index
                    : at.index * values_per_entry(field) + at.component;
    return field;
}

/* Collective. By id and component, what the owner should end with: found with plain MPI. */
static int64_t *owners_values(const trial *self, size_t field)
{
    const size_t components = self->kinds[field].components;
    const size_t count = self->model->n_ids * components;
    int64_t *values = test_alloc(count, sizeof *values);
    for (size_t i = 0; i < count && self->op != PEXCH_SUM; i++)
        values[i] = self->op == PEXCH_MIN ? INT64_MAX : INT64_MIN;
    for (spot at = {.field = field}; find_spot(self, &at); at.component++) {
        const model_entry *entry = &self->model->entries[at.block][at.index];
        if (at.component < components &&
            (entry->role == MODEL_OWNED || (entry->role == MODEL_GHOST && self->accumulates))) {
            int64_t *value = &values[entry->id * components + at.component];
            *value = combine(self->op, *value, sign_of(self, at) * value_before(self, at));
        }
    }
    const MPI_Op ops[] = {[PEXCH_SUM] = MPI_SUM, [PEXCH_MIN] = MPI_MIN, [PEXCH_MAX] = MPI_MAX};
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, ops[self->op], MPI_COMM_WORLD,
                   &request);
    test_wait(&request);
    return values;
}

static void compare_field(const trial *self, size_t number)
{
    const size_t components = self->kinds[number].components;
    const model_role changed = self->accumulates ? MODEL_OWNED : MODEL_GHOST;
    int64_t *owners = owners_values(self, number);
    for (spot at = {.field = number}; find_spot(self, &at); at.component++) {
        const model_entry *entry = &self->model->entries[at.block][at.index];
        const int64_t expected =
            entry->role == changed && at.component < components
                ? sign_of(self, at) * owners[entry->id * components + at.component]
                : value_before(self, at);
        size_t position;
        const pexch_field *field = field_at(self, at, &position);
        ASSERT(model_holds(field, position, expected),
               "%s: field %zu, block %zu, entry %zu (role %d), component %zu is not %lld",
               self->accumulates ? "accumulate" : "update", number, at.block, at.index,
               (int)entry->role, at.component, (long long)expected);
    }
    free(owners);
}

static pexch_field make_array(pexch_field field, size_t length, uint64_t *own)
{
    const bool planar = field.flags & PEXCH_FIELD_PLANAR;
    const size_t gap = test_below(own, 4) ? 0 : 2;
    const size_t stride = (planar ? length : field.components) + gap;
    field.length = test_below(own, 2) ? length : 0;
    field.stride = gap || (planar && !field.length) || test_below(own, 2) ? stride : 0;
    if (length > 0)
        field.data =
            test_alloc(stride * (planar ? field.components : length), type_sizes[field.type]);
    return field;
}

/* The kinds are the same on every rank; strides and lengths are each array's own. */
static void make_fields(trial *self, uint64_t *shared, uint64_t *own)
{
    static const size_t components[] = {1, 1, 1, 1, 2, 3, 5, 11};
    const bool large = self->model->n_ids > 5000;
    self->n_fields = 1 + test_below(shared, large ? 2 : MAX_FIELDS);
    for (size_t f = 0; f < self->n_fields; f++) {
        pexch_field *kind = &self->kinds[f];
        kind->type = (pexch_type)(PEXCH_LONG_DOUBLE - test_below(shared, 7 - self->accumulates));
        kind->components = components[test_below(shared, large ? 5 : TEST_COUNT(components))];
        if (kind->type != PEXCH_BYTE && kind->type != PEXCH_UINT64 && test_below(shared, 2))
            kind->flags = PEXCH_FIELD_ORIENTED;
        kind->flags |= PEXCH_FIELD_DEPTH(self->model->depth);
        if (test_below(shared, 4) == 0)
            kind->flags |= PEXCH_FIELD_PLANAR;
        for (size_t block = 0; block < self->model->n_blocks; block++)
            self->fields[block * self->n_fields + f] =
                make_array(*kind, self->model->lengths[block], own);
        for (spot at = {.field = f}; find_spot(self, &at); at.component++) {
            size_t position;
            const pexch_field *field = field_at(self, at, &position);
            model_store(field, position, value_before(self, at));
        }
    }
}

static void run_trial(const model *self, pexch_plan *plan, bool accumulates, uint64_t *shared,
                      uint64_t *own)
{
    trial run = {.model = self, .accumulates = accumulates};
    run.op = accumulates ? (pexch_op)test_below(shared, 3) : PEXCH_SUM;
    make_fields(&run, shared, own);
    trial lent = run;
    pexch_request *request = NULL, **nonblocking = test_below(own, 2) ? &request : NULL;
    ASSERT_OK(accumulates
                  ? pexch_plan_accumulate(plan, lent.fields, run.n_fields, run.op, nonblocking)
                  : pexch_plan_update(plan, lent.fields, run.n_fields, nonblocking));
    test_fill(lent.fields, sizeof lent.fields, *own); /* the list is not lent, only its data */
    ASSERT_OK(pexch_wait(&request));
    for (size_t f = 0; f < run.n_fields; f++)
        compare_field(&run, f);
    for (size_t i = 0; i < self->n_blocks * run.n_fields; i++)
        free(run.fields[i].data);
}

model_entry *model_add_block(model *self, size_t length)
{
    ASSERT(self->n_blocks < MODEL_MAX_BLOCKS, "too many blocks");
    self->lengths[self->n_blocks] = length;
    return self->entries[self->n_blocks++] = test_alloc(length, sizeof(model_entry));
}

void model_check(model *self, pexch_plan *plan, uint64_t seed)
{
    uint64_t own = test_seed(seed, (uint64_t)test_rank, 1);
    run_trial(self, plan, false, &seed, &own);
    run_trial(self, plan, true, &seed, &own);
    pexch_plan_destroy(plan);
    for (size_t block = 0; block < self->n_blocks; block++)
        free(self->entries[block]);
}

pexch_field model_doubles(double *data)
{
    return (pexch_field){.data = data, .type = PEXCH_DOUBLE, .components = 1};
}

pexch_plan *model_ring(pexch_context *context)
{
    const int64_t before = (test_rank + test_size - 1) % test_size;
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, "ring", 1, &before, 1, &plan));
    return plan;
}
