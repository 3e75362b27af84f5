#include "shift.h"

#include <stdlib.h>

static int rank_at(int step)
{
    return (test_rank + test_size + step) % test_size;
}

static double value_of(int rank, int round, size_t index)
{
    return ((double)index * 4096 + round) * test_size + rank;
}

shift shift_create(pexch_context *context, size_t n_owned)
{
    shift self = {.n_owned = n_owned};
    int64_t *ids = test_alloc(n_owned, sizeof *ids);
    for (size_t i = 0; i < n_owned; i++)
        ids[i] = (int64_t)((size_t)rank_at(-1) * n_owned + i);
    ASSERT_OK(pexch_plan_create_ghosts(context, NULL, n_owned, ids, n_owned, &self.plan));
    free(ids);
    return self;
}

void shift_start(shift *self, size_t components, bool accumulates, int round)
{
    const size_t count = 2 * self->n_owned * components;
    self->values = test_alloc(count, sizeof *self->values);
    self->components = components;
    self->accumulates = accumulates;
    self->round = round;
    for (size_t i = 0; i < count; i++)
        self->values[i] = value_of(test_rank, round, i);
    const pexch_field field = {self->values, PEXCH_DOUBLE, .components = components};
    ASSERT_OK(accumulates ? pexch_plan_accumulate(self->plan, &field, 1, PEXCH_SUM, &self->request)
                          : pexch_plan_update(self->plan, &field, 1, &self->request));
}

pexch_status shift_finish(shift *self)
{
    const pexch_status status = pexch_wait(&self->request);
    const size_t half = self->n_owned * self->components;
    for (size_t i = 0; i < 2 * half; i++) {
        double expected = value_of(test_rank, self->round, i);
        if (status == PEXCH_OK && self->accumulates && i < half)
            expected += value_of(rank_at(1), self->round, half + i);
        if (status == PEXCH_OK && !self->accumulates && i >= half)
            expected = value_of(rank_at(-1), self->round, i - half);
        if (status != PEXCH_OK && !self->accumulates && i >= half && test_size > 2 &&
            self->values[i] == value_of(rank_at(-1), self->round, i - half))
            continue;
        ASSERT(self->values[i] == expected, "value %zu of %zu is %.0f, not %.0f", i, 2 * half,
               self->values[i], expected);
    }
    free(self->values);
    return status;
}
