#include "base/crowding.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_core(px_cores *cores, unsigned core)
{
    cores->words[core / 64] |= UINT64_C(1) << core % 64;
}

static void add_cores(px_cores *cores, const px_cores *more)
{
    for (int i = 0; i < PX_CORE_WORDS; i++)
        cores->words[i] |= more->words[i];
}

static int count_common(const px_cores *a, const px_cores *b)
{
    int count = 0;
    for (int i = 0; i < PX_CORE_WORDS; i++)
        count += __builtin_popcountll(a->words[i] & b->words[i]);
    return count;
}

static int count_cores(const px_cores *cores)
{
    return count_common(cores, cores);
}

/* All that are online, if the system does not say. */
static px_cores cores_of(pid_t process, int n_online)
{
    px_cores cores = {{0}};
#ifdef PX_WITHOUT_AFFINITY
    (void)process;
#else
    cpu_set_t allowed;
    if (sched_getaffinity(process, sizeof allowed, &allowed) == 0) {
        for (unsigned core = 0; core < PX_MOST_CORES; core++)
            if (CPU_ISSET(core, &allowed))
                add_core(&cores, core);
        return cores;
    }
#endif
    for (int core = 0; core < n_online; core++)
        add_core(&cores, (unsigned)core);
    return cores;
}

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* Slurm lists the tasks of all nodes, as in "128(x3),64". */
static long slurm_tasks(void)
{
    char *at = getenv("SLURM_STEP_TASKS_PER_NODE");
    long node = number_in("SLURM_NODEID");
    while (at && node >= 0) {
        const long tasks = strtol(at, &at, 10);
        const long n_nodes = strncmp(at, "(x", 2) == 0 ? strtol(at + 2, &at, 10) : 1;
        if (node < n_nodes || n_nodes < 1)
            return tasks;
        node -= n_nodes;
        at = strchr(at, ',');
        at = at ? at + 1 : NULL;
    }
    return 0;
}

/* Slurm comes last: under mpiexec, its tasks are the launcher's daemons. */
static int ranks_by_launcher(void)
{
    long count = number_in("MPI_LOCALNRANKS");
    if (count <= 0)
        count = number_in("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (count <= 0)
        count = slurm_tasks();
    return count > 0 && count <= INT_MAX ? (int)count : 0;
}

px_job px_job_on_host(void)
{
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    const int n_online = online > 0 && online < PX_MOST_CORES ? (int)online : PX_MOST_CORES;
    return (px_job){.n_ranks = ranks_by_launcher(),
                    .n_online_cores = n_online,
                    .own = cores_of(0, n_online),
                    .launcher = cores_of(getppid(), n_online)};
}

bool px_is_crowded(const px_job *job, const px_cores *masks, int n_masks)
{
    px_cores covered = job->own;
    px_cores of_job = job->launcher;
    int n_overlapping = 0;
    int n_within = 0;
    for (const px_cores *mask = masks; mask < masks + n_masks; mask++) {
        add_cores(&of_job, mask);
        const int common = count_common(mask, &job->own);
        if (common == 0)
            continue;
        add_cores(&covered, mask);
        n_overlapping++;
        n_within += common == count_cores(mask);
    }
    const int n_own = count_cores(&job->own);
    /* The second test finds ranks on one core beside a rank that may run anywhere. */
    if (n_overlapping > count_cores(&covered) || n_within > n_own)
        return true;
    /* Ranks outside the context may be bound to another socket, so they are set against all of the
     * job's cores. */
    const bool has_own_cores = n_overlapping == 1 && n_own < job->n_online_cores;
    return !has_own_cores && job->n_ranks > count_cores(&of_job);
}
