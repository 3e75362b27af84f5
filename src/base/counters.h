/* What a channel or plan has done, and a stopwatch that charges time to one phase at a time. */
#ifndef PX_BASE_COUNTERS_H
#define PX_BASE_COUNTERS_H

#include "base/inline.h"
#include <pexch.h>

typedef enum px_route { PX_VIA_SELF, PX_VIA_SHM, PX_VIA_MPI, PX_ROUTE_COUNT } px_route;
typedef enum px_phase { PX_PACK, PX_POST, PX_WAIT, PX_UNPACK, PX_PHASE_COUNT } px_phase;

typedef struct px_counters {
    uint64_t calls;
    uint64_t messages[PX_ROUTE_COUNT], bytes[PX_ROUTE_COUNT];
    double seconds[PX_PHASE_COUNT];
    unsigned algorithms; /* a bit for each px_algorithm that ran */
} px_counters;

void px_counters_add(px_counters *sum, const px_counters *counters);
pexch_stats px_counters_publish(const px_counters *counters);

/* Seconds on a clock that never goes back. They are multiples of 2^-26, so that their sums and
 * differences are exact and leave the solver's FE_INEXACT alone. */
double px_now(void);

typedef struct px_stopwatch {
    bool enabled;
    double *account; /* NULL outside the library */
    double since;
} px_stopwatch;

double *px_stopwatch_lap(px_stopwatch *stopwatch, double *account);

/* Charges time to account from now on. Returns the previous account, to switch back to. */
static inline double *px_stopwatch_switch(px_stopwatch *stopwatch, double *account)
{
    return PX_UNLIKELY(stopwatch->enabled) ? px_stopwatch_lap(stopwatch, account) : NULL;
}

#endif
