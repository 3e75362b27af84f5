#include "tools/bench/exact_sum.h"

#include "tools/bench/score.h"

#include <math.h>
#include <stdlib.h>

static const double cost_limit = 4;

/* The terms cancel in pairs, but for the first, which each round writes anew. */
typedef struct sum {
    const px_bench *bench;
    pexch_context *context;
    double *terms;
    size_t count;
} sum;

/* Terms of both signs, with exponents from -spread to spread. */
static void make_terms(const sum *self, int spread)
{
    unsigned short seed[3] = {1, 2, (unsigned short)self->bench->rank};
    size_t half = self->count / 2;
    for (size_t i = 1; i < half; i++) {
        int exponent = (int)(nrand48(seed) % (2 * spread + 1)) - spread;
        self->terms[i] = ldexp(erand48(seed) - 0.5, exponent);
        self->terms[half + i] = -self->terms[i];
    }
}

static void sum_plainly(void *state, size_t repeats)
{
    const sum *self = state;
    for (size_t round = 0; round < repeats; round++) {
        self->terms[0]++;
        double own = 0;
        for (size_t i = 0; i < self->count; i++)
            own += self->terms[i];
        double total = 0;
        MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, self->bench->comm);
        /* Rounding may leave nothing of the true sum. */
        if (!isfinite(total))
            px_bench_abort("the plain sum is %g", total);
    }
}

static void sum_exactly(void *state, size_t repeats)
{
    const sum *self = state;
    for (size_t round = 0; round < repeats; round++) {
        double expected = ++self->terms[0] * self->bench->n_ranks;
        double total = 0;
        px_must(pexch_sum_exact(self->context, self->terms, self->count, 1, &total, NULL));
        if (total != expected)
            px_bench_abort("the exact sum is %.17g, not %.17g", total, expected);
    }
}

void px_time_exact_sum(px_bench *bench, pexch_context *context)
{
    static const px_column columns[] = {{"magnitudes", "exact sum,\nmagnitudes", -10},
                                        {"terms", "terms\na rank", 8},
                                        {"plain_us", "plain loop\nus", 10},
                                        {"pexch_us", "pexch\nus", 10},
                                        {"factor", "factor", 6},
                                        {"limit", "limit", 6},
                                        {0}};
    static const struct {
        const char *name;
        int spread;
    } kinds[] = {{"similar", 0}, {"mixed", 30}, {"extreme", 900}};
    sum self = {.bench = bench, .context = context, .count = bench->quick ? 10000 : 1000000};
    self.terms = px_bench_allocate(self.count, sizeof *self.terms);
    px_sheet *sheet = &bench->sheet;
    px_sheet_table(sheet, "sum_exact", columns);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        make_terms(&self, kinds[i].spread);
        px_variant results[] = {{.run = sum_plainly, .state = &self},
                                {.run = sum_exactly, .state = &self}};
        px_benchmark(bench, "exact sum", results, 2);
        px_sheet_text(sheet, kinds[i].name);
        px_sheet_integer(sheet, self.count);
        px_score_times(sheet, results, 2);
        px_score_ratio(sheet, &results[1], &results[0], bench->quick ? 0 : cost_limit);
    }
    free(self.terms);
}
