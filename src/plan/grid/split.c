/* A balanced Cartesian split: of all ways to factor the ranks over the axes, the one whose largest
 * block has the fewest cells and the least to exchange. */
#include "plan/grid/grid.h"

#include "plan/share.h"

#include <fenv.h>
#include <stdio.h>

typedef struct split {
    int given[PEXCH_MAX_DIMS]; /* the parts, where the caller has chosen them; else 0 */
    int parts[PEXCH_MAX_DIMS];
    double cost;
} split;

/* The largest block's cells, and those on its faces that are cut. Filling every block comes first.
 */
static double cost_of(const pexch_grid *grid, const int *parts)
{
    double cells = 1, surface = 0, crowding = 1;
    for (int axis = 0; axis < grid->dims; axis++) {
        const int64_t extent = grid->extent[axis], longest = (extent - 1) / parts[axis] + 1;
        cells *= (double)longest;
        if (parts[axis] > extent)
            crowding *= 1e3 * parts[axis] / (double)extent;
        if (parts[axis] > 1)
            surface += (parts[axis] > 2 || grid->periodic[axis] ? 2 : 1) / (double)longest;
    }
    return cells * (1 + 8 * surface) * crowding;
}

/* Tries every factoring of ranks over the axes up to axis. Of equal costs the first wins, which
 * cuts the slower axes and keeps the rows long. */
// NOLINTNEXTLINE(misc-no-recursion): one level an axis
static void search(const pexch_grid *grid, const int *divisors, int n_divisors, int axis, int ranks,
                   split *trial, split *best)
{
    if (axis == 0) {
        if (trial->given[0] && trial->given[0] != ranks)
            return;
        trial->parts[0] = ranks;
        trial->cost = cost_of(grid, trial->parts);
        if (best->cost == 0 || trial->cost < best->cost * (1 - 1e-12))
            *best = *trial;
        return;
    }
    for (int i = n_divisors - 1; i >= 0; i--)
        if (ranks % divisors[i] == 0 &&
            (!trial->given[axis] || trial->given[axis] == divisors[i])) {
            trial->parts[axis] = divisors[i];
            search(grid, divisors, n_divisors, axis - 1, ranks / divisors[i], trial, best);
        }
}

/* Its cost is 0 if there is none. */
static split best_split(const pexch_grid *grid, split trial, int n_ranks)
{
    enum { MOST_DIVISORS = 1600 }; /* of any int */
    int divisors[MOST_DIVISORS], count = 0;
    for (int divisor = 1; divisor <= n_ranks / divisor; divisor++)
        if (n_ranks % divisor == 0)
            divisors[count++] = divisor;
    for (int i = count - 1; i >= 0; i--)
        if (divisors[i] != n_ranks / divisors[i])
            divisors[count++] = n_ranks / divisors[i];
    split best = trial;
    /* Costs are rounded: all ranks must round alike, and raise none of the solver's flags. */
    fenv_t solvers;
    fegetenv(&solvers);
    fesetenv(FE_DFL_ENV);
    search(grid, divisors, count, grid->dims - 1, n_ranks, &trial, &best);
    fesetenv(&solvers);
    return best;
}

static pexch_status split_grid(const char *call, const pexch_grid *grid, const int *given,
                               int n_ranks, int rank, pexch_block *block)
{
    px_error error = {.status = PEXCH_OK};
    if (!px_grid_check(grid, &error))
        return px_refuse(call, error.status, "%s", error.text);
    if (rank < 0 || rank >= n_ranks)
        return px_refuse(call, PEXCH_ERR_ARGUMENT, "rank %d is not one of %d ranks", rank, n_ranks);
    if (!block)
        return px_refuse(call, PEXCH_ERR_ARGUMENT, "block is NULL");
    if (!given)
        return px_refuse(call, PEXCH_ERR_ARGUMENT, "parts is NULL");
    split wanted = {.cost = 0};
    char text[PEXCH_MAX_DIMS * sizeof " x -2147483648"];
    for (int axis = 0, used = 0; axis < grid->dims; axis++) {
        wanted.given[axis] = given[axis];
        used +=
            snprintf(text + used, sizeof text - (size_t)used, axis ? " x %d" : "%d", given[axis]);
    }
    const split best = best_split(grid, wanted, n_ranks);
    if (best.cost == 0)
        return px_refuse(call, PEXCH_ERR_ARGUMENT,
                         "%s parts cannot make %d blocks, one for each rank", text, n_ranks);
    *block = (pexch_block){{0}, {0}, {0}, {0}};
    for (int axis = 0; axis < grid->dims; rank /= best.parts[axis++]) {
        /* NOLINTNEXTLINE(*DivideZero): the parts of a split multiply to n_ranks */
        const int parts = best.parts[axis], part = rank % parts;
        block->start[axis] = px_share_start(grid->extent[axis], parts, part);
        block->extent[axis] =
            px_share_start(grid->extent[axis], parts, part + 1) - block->start[axis];
    }
    return PEXCH_OK;
}

pexch_status pexch_grid_split(const pexch_grid *grid, int n_ranks, int rank, pexch_block *block)
{
    return split_grid(__func__, grid, (const int[PEXCH_MAX_DIMS]){0}, n_ranks, rank, block);
}

pexch_status pexch_grid_split_into(const pexch_grid *grid, const int *parts, int n_ranks, int rank,
                                   pexch_block *block)
{
    return split_grid(__func__, grid, parts, n_ranks, rank, block);
}
