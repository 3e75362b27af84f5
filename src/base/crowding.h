/* Whether the job's own ranks on this host share cores. Other processes do not count: a rank that
 * yielded to one would lose its core for a whole time slice. */
#ifndef PX_BASE_CROWDING_H
#define PX_BASE_CROWDING_H

#include <stdbool.h>
#include <stdint.h>

enum { PX_MOST_CORES = 1024, PX_CORE_WORDS = PX_MOST_CORES / 64 };

/* An affinity mask. Each hardware thread counts as a core. */
typedef struct px_cores {
    uint64_t words[PX_CORE_WORDS];
} px_cores;

/* What one rank can tell of the whole job on its host, without communicating. */
typedef struct px_job {
    int n_ranks; /* 0 if the launcher does not say */
    int n_online_cores;
    px_cores own, launcher;
} px_job;

px_job px_job_on_host(void);

/* masks has one for each of the context's ranks on the host, this rank too. */
bool px_is_crowded(const px_job *job, const px_cores *masks, int n_masks);

#endif
