#include "tools/bench/benchmark.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static void show_progress(const px_bench *bench, const char *title, size_t step, size_t n_steps)
{
    if (bench->rank != 0 || !isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (step < n_steps)
        fprintf(stderr, "%.60s: %zu%%", title, 100 * step / n_steps);
}

static double time_batch(const px_bench *bench, const px_variant *variant)
{
    px_bench_barrier(bench);
    double start = MPI_Wtime();
    variant->run(variant->state, variant->repeats);
    double seconds = MPI_Wtime() - start;
    px_bench_combine(bench, &seconds, 1, MPI_DOUBLE, MPI_MAX);
    return seconds;
}

/* Sets the repeats, and returns about how long a batch of them takes. The first run pays for
 * connections and page faults, so unless it is long it says nothing of the later ones. */
static double warm_up(const px_bench *bench, px_variant *variant)
{
    variant->repeats = 1;
    double seconds = time_batch(bench, variant);
    if (bench->quick || seconds > 50 * bench->batch_seconds)
        return seconds;
    while ((seconds = time_batch(bench, variant)) < bench->batch_seconds / 4)
        variant->repeats *= 4;
    variant->repeats = (size_t)((double)variant->repeats * bench->batch_seconds / seconds) + 1;
    return fmax(seconds, bench->batch_seconds);
}

static int compare_times(const void *first, const void *second)
{
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

static void summarize(px_variant *variant, double *times)
{
    if (variant->n_batches == 0)
        variant->n_batches = 1; /* the warm-up */
    size_t count = variant->n_batches;
    qsort(times, count, sizeof *times, compare_times);
    variant->seconds = (times[(count - 1) / 2] + times[count / 2]) / 2;
    variant->lower_quartile = times[count / 4];
    variant->upper_quartile = times[count - 1 - count / 4];
}

void px_benchmark(const px_bench *bench, const char *title, px_variant *variants, size_t count)
{
    size_t n_batches = (size_t)bench->n_batches;
    size_t n_steps = count * (n_batches + 1);
    size_t step = 0;
    double *times = px_bench_allocate(count * n_batches, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        show_progress(bench, title, step++, n_steps);
        double seconds = times[i * n_batches] = warm_up(bench, &variants[i]);
        variants[i].n_batches =
            (size_t)fmin((double)n_batches, bench->patience / fmax(seconds, MPI_Wtick()));
    }
    for (size_t batch = 0; batch < n_batches; batch++) {
        for (size_t turn = 0; turn < count; turn++) {
            /* Every other batch runs backwards, so that nobody always inherits the same cache. */
            size_t i = batch % 2 == 0 ? turn : count - 1 - turn;
            show_progress(bench, title, step++, n_steps);
            if (batch < variants[i].n_batches)
                times[i * n_batches + batch] =
                    time_batch(bench, &variants[i]) / (double)variants[i].repeats;
        }
    }
    show_progress(bench, title, step, n_steps);
    for (size_t i = 0; i < count; i++)
        summarize(&variants[i], &times[i * n_batches]);
    free(times);
}

const px_variant *px_fastest(const px_variant *variants, size_t count)
{
    const px_variant *fastest = variants;
    for (size_t i = 1; i < count; i++)
        if (variants[i].seconds < fastest->seconds)
            fastest = &variants[i];
    return fastest;
}
