#include "plan/team.h"

#include <stdbool.h>

#if defined(__ELF__) && !defined(PX_WITHOUT_OPENMP)

/* Weak, so NULL unless the solver has a runtime. GOMP_parallel is what gcc makes of a parallel
 * region, and LLVM's and Intel's runtimes have it too. */
#define IF_LINKED __attribute__((weak, visibility("default")))
IF_LINKED void GOMP_parallel(void (*region)(void *), void *data, unsigned threads, unsigned flags);
IF_LINKED int omp_get_level(void);
IF_LINKED int omp_get_max_threads(void);
IF_LINKED int omp_get_num_procs(void);
IF_LINKED int omp_get_num_threads(void);
IF_LINKED int omp_get_thread_num(void);

typedef struct task {
    px_team_job *job;
    const void *data;
    int most_threads;
} task;

/* A static runtime may be linked in part. */
static bool solver_has_openmp(void)
{
    return GOMP_parallel && omp_get_level && omp_get_max_threads && omp_get_num_procs &&
           omp_get_num_threads && omp_get_thread_num;
}

int px_team_cores(void)
{
    if (!solver_has_openmp())
        return 1;
    const int threads = omp_get_max_threads(), cores = omp_get_num_procs();
    return threads < cores ? threads : cores;
}

static void run_own_share(void *argument)
{
    const task *work = argument;
    const int team = omp_get_num_threads(), thread = omp_get_thread_num();
    const int n_shares = team < work->most_threads ? team : work->most_threads;
    if (thread < n_shares)
        work->job(work->data, (size_t)thread, (size_t)n_shares);
}

void px_team_run(px_team_job *job, const void *data, int most_threads)
{
    /* threadprivate data last only while all regions have the same size, so surplus threads idle.
     */
    enum { SOLVERS_TEAM_SIZE = 0 };
    if (solver_has_openmp() && omp_get_level() == 0)
        GOMP_parallel(run_own_share, &(task){job, data, most_threads}, SOLVERS_TEAM_SIZE, 0);
    else
        job(data, 0, 1);
}

#else

int px_team_cores(void)
{
    return 1;
}

void px_team_run(px_team_job *job, const void *data, int most_threads)
{
    (void)most_threads;
    job(data, 0, 1);
}

#endif
