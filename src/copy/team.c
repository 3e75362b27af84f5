#include "copy/team.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>

/* GOMP_parallel is what gcc makes of a parallel region. LLVM's and Intel's runtimes have it too. */
typedef struct runtime {
    void (*parallel)(void (*region)(void *), void *data, unsigned threads, unsigned flags);
    int (*level)(void);
    int (*max_threads)(void);
    int (*num_procs)(void);
    int (*num_threads)(void);
    int (*thread_num)(void);
} runtime;

static runtime own; /* for a solver that has none, and asks for threads */

#if defined(__ELF__) && !defined(PX_WITHOUT_OPENMP)

/* Weak, so NULL unless the solver has a runtime. */
#define IF_LINKED __attribute__((weak, visibility("default")))
IF_LINKED void GOMP_parallel(void (*region)(void *), void *data, unsigned threads, unsigned flags);
IF_LINKED int omp_get_level(void);
IF_LINKED int omp_get_max_threads(void);
IF_LINKED int omp_get_num_procs(void);
IF_LINKED int omp_get_num_threads(void);
IF_LINKED int omp_get_thread_num(void);

static const runtime solvers = {GOMP_parallel,     omp_get_level,       omp_get_max_threads,
                                omp_get_num_procs, omp_get_num_threads, omp_get_thread_num};

static void load_own(void)
{
    void *library = dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    *(void **)&own.parallel = dlsym(library, "GOMP_parallel");
    *(void **)&own.level = dlsym(library, "omp_get_level");
    *(void **)&own.max_threads = dlsym(library, "omp_get_max_threads");
    *(void **)&own.num_procs = dlsym(library, "omp_get_num_procs");
    *(void **)&own.num_threads = dlsym(library, "omp_get_num_threads");
    *(void **)&own.thread_num = dlsym(library, "omp_get_thread_num");
}

#else

static const runtime solvers = {0};

static void load_own(void)
{
}

#endif

/* A static runtime may be linked in part. */
static bool is_whole(const runtime *openmp)
{
    return openmp->parallel && openmp->level && openmp->max_threads && openmp->num_procs &&
           openmp->num_threads && openmp->thread_num;
}

int px_team_cores(void)
{
    if (!is_whole(&solvers))
        return 1;
    const int threads = solvers.max_threads(), cores = solvers.num_procs();
    return threads < cores ? threads : cores;
}

typedef struct task {
    const runtime *openmp;
    px_team_job *job;
    const void *data;
    int most_threads;
} task;

static void run_own_share(void *argument)
{
    const task *work = argument;
    const int team = work->openmp->num_threads(), thread = work->openmp->thread_num();
    const int n_shares = team < work->most_threads ? team : work->most_threads;
    if (thread < n_shares)
        work->job(work->data, (size_t)thread, (size_t)n_shares);
}

void px_team_run(px_team_job *job, const void *data, int most_threads)
{
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    task work = {&solvers, job, data, most_threads};
    /* threadprivate data last only while all regions have the same size, which 0 asks for. */
    unsigned team_size = 0;
    if (!is_whole(&solvers)) {
        pthread_once(&loaded, load_own);
        work.openmp = &own;
        team_size = (unsigned)most_threads;
    }
    if (is_whole(work.openmp) && work.openmp->level() == 0)
        work.openmp->parallel(run_own_share, &work, team_size, 0);
    else
        job(data, 0, 1);
}
