#include "base/counters.h"

#include "base/settings.h"
#include "base/text.h"

#include <time.h>

void px_counters_add(px_counters *sum, const px_counters *counters)
{
    sum->calls += counters->calls;
    for (int route = 0; route < PX_ROUTE_COUNT; route++) {
        sum->messages[route] += counters->messages[route];
        sum->bytes[route] += counters->bytes[route];
    }
    for (int phase = 0; phase < PX_PHASE_COUNT; phase++)
        sum->seconds[phase] += counters->seconds[phase];
    sum->algorithms |= counters->algorithms;
}

pexch_stats px_counters_publish(const px_counters *counters)
{
    pexch_stats stats = {.calls = counters->calls,
                         .self_messages = counters->messages[PX_VIA_SELF],
                         .self_bytes = counters->bytes[PX_VIA_SELF],
                         .shm_messages = counters->messages[PX_VIA_SHM],
                         .shm_bytes = counters->bytes[PX_VIA_SHM],
                         .mpi_messages = counters->messages[PX_VIA_MPI],
                         .mpi_bytes = counters->bytes[PX_VIA_MPI],
                         .pack_seconds = counters->seconds[PX_PACK],
                         .post_seconds = counters->seconds[PX_POST],
                         .wait_seconds = counters->seconds[PX_WAIT],
                         .unpack_seconds = counters->seconds[PX_UNPACK]};
    for (unsigned algorithm = 0; algorithm < PX_ALGORITHM_COUNT; algorithm++)
        if (counters->algorithms >> algorithm & 1)
            px_text_append(stats.algorithms, sizeof stats.algorithms, "%s%s",
                           stats.algorithms[0] ? "," : "", px_algorithm_names[algorithm]);
    return stats;
}

double px_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const int64_t per_second = INT64_C(1) << 26;
    const int64_t ticks = now.tv_sec * per_second + now.tv_nsec * per_second / 1000000000;
    return (double)ticks / (double)per_second;
}

double *px_stopwatch_lap(px_stopwatch *stopwatch, double *account)
{
    double *previous = stopwatch->account;
    const double now = px_now();
    if (previous)
        *previous += now - stopwatch->since;
    stopwatch->account = account;
    stopwatch->since = now;
    return previous;
}
