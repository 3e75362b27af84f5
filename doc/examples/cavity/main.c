/* The lid-driven cavity: reads the options, steps through time, and writes the results. */
#include "cavity.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRESS_LINES = 10, STEPS_PER_MIGRATION = 8, EXIT_USAGE = 2 };

static bool cannot_write(const char *path)
{
    fprintf(stderr, "cavity: cannot write \"%s\": %s\n", path, strerror(errno));
    return false;
}

/* Tried before the run, so that none is wasted. It creates nothing and empties nothing. */
static bool is_writable(const char *path)
{
    FILE *created = fopen(path, "wx");
    FILE *file = created ? created : fopen(path, "a");
    if (!file)
        return cannot_write(path);
    fclose(file);
    if (created)
        remove(path);
    return true;
}

static bool finish_file(FILE *file, const char *path)
{
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed)
        return cannot_write(path);
    printf("wrote %s\n", path);
    return true;
}

static bool save_profile(const char *path, const flow *whole)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return cannot_write(path);
    fputs("0 0\n", file);
    for (int j = 0; j < whole->mesh.cells; j++) {
        double y = (j + 0.5) / whole->mesh.cells;
        fprintf(file, "%.17g %.17g\n", y, flow_velocity(whole, (vector){0.5, y}).x);
    }
    fputs("1 1\n", file);
    return finish_file(file, path);
}

static bool save_picture(const char *path, const flow *whole, const swarm *swarm, double time)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return cannot_write(path);
    picture_write(file, whole, swarm, time);
    return finish_file(file, path);
}

static bool save(const options *chosen, const flow *whole, const swarm *swarm)
{
    printf("%zu of %d tracers are accounted for\n", swarm->count, chosen->tracers);
    bool has_profile = !chosen->profile || save_profile(chosen->profile, whole);
    return save_picture(chosen->picture, whole, swarm, chosen->time) && has_profile;
}

static void simulate(const job *job, flow *flow, swarm *swarm, double time)
{
    int steps = (int)ceil(time / flow_stable_step(flow->mesh.cells));
    double dt = time / steps;
    double start = MPI_Wtime();
    for (int step = 1; step <= steps; step++) {
        flow_advance(flow, job, dt);
        if (step % STEPS_PER_MIGRATION == 0 || step == steps)
            swarm_advance(swarm, flow, dt, step);
        if (job->rank == 0 && step * PROGRESS_LINES % steps < PROGRESS_LINES) {
            printf("t = %6.2f   step %5d of %d   %6ld pressure iterations   %5.1f s\n", step * dt,
                   step, steps, flow->poisson.iterations, MPI_Wtime() - start);
            fflush(stdout);
        }
    }
}

static bool run(const job *job, const options *chosen)
{
    if (job->rank == 0)
        printf("lid-driven cavity at Re = %g: %d x %d cells on %d rank%s\n", REYNOLDS,
               chosen->cells, chosen->cells, job->n_ranks, job->n_ranks == 1 ? "" : "s");
    flow part = flow_create(mesh_create(job, chosen->cells));
    swarm swarm = swarm_create(job, &part.mesh, chosen->tracers);
    simulate(job, &part, &swarm, chosen->time);

    flow whole = flow_gather(&part, job);
    swarm_gather(&swarm, job);
    bool saved = job->rank != 0 || save(chosen, &whole, &swarm);

    flow_destroy(&whole);
    swarm_destroy(&swarm);
    flow_destroy(&part);
    return saved;
}

/* Rank 0 looks first, so that help and complaints appear once. */
static verdict agree_on_options(const job *job, int argc, char **argv, options *chosen)
{
    int32_t answer = RUN;
    if (job->rank == 0) {
        answer = (int32_t)options_parse(argc, argv, chosen);
        if (answer == RUN &&
            !(is_writable(chosen->picture) && (!chosen->profile || is_writable(chosen->profile))))
            answer = REFUSED;
    }
    check(pexch_allreduce(job->context, &answer, &answer, 1, PEXCH_INT32, PEXCH_MAX, NULL));
    return answer == RUN && job->rank != 0 ? options_parse(argc, argv, chosen) : (verdict)answer;
}

int main(int argc, char **argv)
{
    job job = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.n_ranks);
    check(pexch_context_create(MPI_COMM_WORLD, NULL, &job.context));

    options chosen = {0};
    verdict verdict = agree_on_options(&job, argc, argv, &chosen);
    int status = verdict == REFUSED ? EXIT_USAGE : EXIT_SUCCESS;
    if (verdict == RUN && !run(&job, &chosen))
        status = EXIT_FAILURE;

    pexch_context_destroy(job.context);
    MPI_Finalize();
    return status;
}
