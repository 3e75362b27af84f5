/* What the stand-in for NVIDIA's driver offers beyond the driver's calls. Find these by dlsym, so
 * that the same test runs on a real driver, where they are absent. */
#ifndef DOUBLE_H
#define DOUBLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Totals for the process. */
typedef struct double_counts {
    uint64_t launches;
    /* Calls of cuCtxSynchronize, cuStreamSynchronize and cuEventSynchronize. */
    uint64_t synchronizations;
    /* Memory, registrations, modules and streams, ever. */
    uint64_t allocations;
    /* cuMemcpy of any kind. */
    uint64_t copies;
    /* Allocations not yet released. */
    uint64_t live;
    /* Global accesses whose instruction the previous lane of the warp executed at the same time.
     * One is scattered if it starts neither where that lane's starts nor where it ends. They are
     * counted when the kernel runs, which is when something waits for it. */
    uint64_t stores, scattered_stores, loads, scattered_loads;
    /* The pieces of 32 bytes that the warps' stores start in, each counted once for each store. */
    uint64_t store_sectors;
} double_counts;

#pragma GCC visibility push(default)

void double_read_counts(double_counts *counts);

/* That function's call number `after` from now (0 = next) returns error, once. The name may lack
 * its _v2. NULL means any call that can fail for lack of resources, launches, copies or waits. A
 * call that fails so has no effect, but for a wait, which still leaves no work behind. */
void double_fail(const char *function, int after, int error);

/* Whether the planted error has been returned. Disarms it. */
bool double_has_failed(void);

/* The host storage behind device or managed memory, with no waiting for streams, as a GPU-aware MPI
 * would reach it. NULL for any other address. A range that overruns its allocation is a fault. */
void *double_backing(const void *address, size_t bytes);

#pragma GCC visibility pop

#endif
