#include "tools/bench/deposit.h"

#include "tools/bench/stamp.h"

#include <stdlib.h>

px_deposit px_deposit_create(size_t side)
{
    return (px_deposit){side,
                        px_bench_allocate((side + 2) * (side + 2) * (side + 2), sizeof(double))};
}

void px_deposit_free(px_deposit *block)
{
    free(block->values);
}

/* Along one axis, the two outer layers of each end have another copy. */
static double copies_at(const px_deposit *block, size_t position)
{
    return position < 2 || position >= block->side ? 2 : 1;
}

/* Writes the entries that have copies, or compares them with their sums. */
static inline bool visit_shell(const px_deposit *block, double stamp, bool writes)
{
    const size_t side = block->side, length = side + 2;
    double *row = block->values;
    bool holds = true;
    for (size_t z = 0; z < length; z++) {
        for (size_t y = 0; y < length; y++, row += length) {
            const double sum = stamp * copies_at(block, y) * copies_at(block, z);
            const bool is_outer = copies_at(block, y) * copies_at(block, z) > 1;
            if (writes && is_outer)
                px_stamp(row, length, stamp);
            else if (writes)
                row[0] = row[1] = row[side] = row[side + 1] = stamp;
            else
                holds &= row[0] == 2 * sum && row[1] == 2 * sum && row[side] == 2 * sum &&
                         row[side + 1] == 2 * sum &&
                         (!is_outer || side == 2 || px_is_stamped(row + 2, side - 2, sum));
        }
    }
    return holds;
}

static void stamp_shell(void *array, double stamp)
{
    visit_shell(array, stamp, true);
}

static bool has_sums(const void *array, double stamp)
{
    return visit_shell(array, stamp, false);
}

static void deposit_ones(void *array)
{
    stamp_shell(array, 1);
}

static bool has_counts(const void *array)
{
    return has_sums(array, 1);
}

px_halo_case px_deposit_case(px_deposit *block)
{
    px_halo_case work = {.array = block,
                         .number = deposit_ones,
                         .is_numbered = has_counts,
                         .stamp = stamp_shell,
                         .is_stamped = has_sums};
    snprintf(work.title.text, sizeof work.title.text, "deposits on a block of side %zu",
             block->side);
    return work;
}

typedef struct planned {
    pexch_plan *plan;
    pexch_field field;
} planned;

static void combine(void *state)
{
    const planned *self = state;
    px_must(pexch_plan_combine(self->plan, &self->field, 1, PEXCH_SUM, NULL));
}

static void accumulate_and_update(void *state)
{
    const planned *self = state;
    px_must(pexch_plan_accumulate(self->plan, &self->field, 1, PEXCH_SUM, NULL));
    px_must(pexch_plan_update(self->plan, &self->field, 1, NULL));
}

static void destroy(void *state)
{
    planned *self = state;
    pexch_plan_destroy(self->plan);
    free(self);
}

px_updater px_deposit_plan(const px_deposit *block, const px_bench *bench, pexch_context *context,
                           bool combines)
{
    const int64_t side = (int64_t)block->side;
    const pexch_grid grid = {3,         0,         {side, side, side * bench->n_ranks},
                             {1, 1, 1}, {1, 1, 1}, {true, true, true}};
    const pexch_block own = {.start = {0, 0, side * bench->rank}, .extent = {side, side, side}};
    planned *self = px_bench_allocate(1, sizeof *self);
    self->field = (pexch_field){.data = block->values, .type = PEXCH_DOUBLE, .components = 1};
    px_must(pexch_plan_create_grid(context, "deposit", &grid, &own, 1, &self->plan));
    return (px_updater){combines ? "combine" : "accumulate and update",
                        combines ? combine : accumulate_and_update, destroy, self};
}
