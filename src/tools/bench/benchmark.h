/* Times several ways of doing the same work, fairly.
 *
 * Each variant is warmed up, and gets the number of repeats that fills a batch. The variants
 * then take turns, so that a change in the machine's load falls on all of them. A batch takes as
 * long as its slowest rank, and the result is the median batch. A variant that would outlast the
 * bench's patience gets fewer batches, down to its warm-up alone. */
#ifndef PX_TOOLS_BENCHMARK_H
#define PX_TOOLS_BENCHMARK_H

#include "tools/bench/bench.h"

enum { PX_MOST_BATCHES = 99 };

typedef struct px_variant {
    const char *name;
    /* Collective. Does the work `repeats` times, and ends the job if its result is wrong. */
    void (*run)(void *state, size_t repeats);
    void *state;

    /* Results, the same on every rank. Times are for one repeat. */
    double seconds;
    double lower_quartile, upper_quartile;
    size_t repeats; /* in a batch */
    size_t n_batches;
} px_variant;

/* Collective. title names the case in the progress line, which only a terminal shows. A benchmark
 * must not start in the middle of a table's row. */
void px_benchmark(const px_bench *bench, const char *title, px_variant *variants, size_t count);

/* The variant with the least time. */
const px_variant *px_fastest(const px_variant *variants, size_t count);

#endif
