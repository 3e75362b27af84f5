#include "ring.h"

#include <stdlib.h>

static double value_of(int rank, size_t index, int round)
{
    return (double)index + 1e6 * rank + 0.25 * round;
}

static gpu_place place_of(pexch_field field)
{
    return field.flags & PEXCH_FIELD_DEVICE ? ON_DEVICE : ON_HOST;
}

pexch_plan *ring_plan(pexch_context *context, size_t count)
{
    int64_t *ids = test_alloc(count, sizeof *ids);
    for (size_t i = 0; i < count; i++)
        ids[i] = (int64_t)((size_t)((test_rank + 1) % test_size) * count + i);
    pexch_plan *plan;
    ASSERT_OK(pexch_plan_create_ghosts(context, "ring", count, ids, count, &plan));
    free(ids);
    return plan;
}

pexch_field ring_field(gpu_place place, size_t count)
{
    return (pexch_field){gpu_alloc(place, 2 * count * sizeof(double)),
                         PEXCH_DOUBLE,
                         place == ON_HOST ? 0 : PEXCH_FIELD_DEVICE,
                         1,
                         0,
                         2 * count};
}

void ring_field_free(pexch_field field)
{
    gpu_free(place_of(field), field.data);
}

double *ring_values(size_t count, int round)
{
    double *values = test_alloc(2 * count, sizeof *values);
    for (size_t i = 0; i < 2 * count; i++)
        values[i] = i < count ? value_of(test_rank, i, round) : -1;
    return values;
}

void ring_fill(pexch_field field, int round)
{
    double *values = ring_values(field.length / 2, round);
    gpu_write(place_of(field), field.data, values, field.length * sizeof *values);
    free(values);
}

size_t ring_count_wrong(pexch_field field, int round)
{
    const size_t count = field.length / 2;
    double *ghosts = test_alloc(count, sizeof *ghosts);
    gpu_read(place_of(field), ghosts, (double *)field.data + count, count * sizeof *ghosts);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += ghosts[i] != value_of((test_rank + 1) % test_size, i, round);
    free(ghosts);
    return wrong;
}

void ring_round(pexch_plan *plan, pexch_field field, int round)
{
    ring_fill(field, round);
    ASSERT_OK(pexch_plan_update(plan, &field, 1, NULL));
    ASSERT(ring_count_wrong(field, round) == 0, "wrong ghosts in round %d", round);
}
