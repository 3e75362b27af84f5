/* The solver's OpenMP threads, borrowed. pexch links no OpenMP runtime: merely loading one pins
 * the process if OMP_PROC_BIND is set. A solver without one gets gcc's, if it asks for threads. */
#ifndef PX_COPY_TEAM_H
#define PX_COPY_TEAM_H

#include <stddef.h>

/* The threads of the solver's next parallel region, but no more than the cores that it is bound
 * to. 1 if it has no OpenMP. */
int px_team_cores(void);

typedef void px_team_job(const void *data, size_t share, size_t n_shares);

/* Runs every share of the job, on at most that many threads, with one share for each. */
void px_team_run(px_team_job *job, const void *data, int most_threads);

#endif
