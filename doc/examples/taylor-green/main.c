/* The Taylor-Green vortex: reads the arguments, steps through time, and prints a table. */
#include "taylor-green.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INTERVALS = 10, EXIT_USAGE = 2 };

static const char usage[] = "usage: taylor-green 2d|3d [POINTS [VISCOSITY [TIME]]]\n"
                            "  POINTS     along each axis, a whole number from 4 to 1024 (32)\n"
                            "  VISCOSITY  from 0 to 1 (0.01)\n"
                            "  TIME       from 0 to 100 (10)\n";

typedef struct options {
    bool is_2d;
    double points, viscosity, time;
} options;

static bool read_number(const char *text, double least, double most, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && *end == '\0' && *number >= least && *number <= most;
}

static bool read_options(int argc, char **argv, options *chosen)
{
    if (argc < 2 || argc > 5)
        return false;
    *chosen = (options){strcmp(argv[1], "2d") == 0, 32, 0.01, 10};
    return (chosen->is_2d || strcmp(argv[1], "3d") == 0) &&
           (argc < 3 || read_number(argv[2], 4, 1024, &chosen->points)) &&
           (argc < 4 || read_number(argv[3], 0, 1, &chosen->viscosity)) &&
           (argc < 5 || read_number(argv[4], 0, 100, &chosen->time)) &&
           chosen->points == floor(chosen->points);
}

static void set_vortex(flow *flow, bool is_2d)
{
    const size_t count = flow->pencils->n_points;
    for (size_t i = 0; i < count; i++) {
        double at[3];
        pencils_position(flow->pencils, i, at);
        const double strength = is_2d ? 1 : cos(at[Z]);
        flow->velocity[i] = strength * sin(at[X]) * cos(at[Y]);
        flow->velocity[count + i] = -strength * cos(at[X]) * sin(at[Y]);
        flow->velocity[2 * count + i] = 0;
    }
    pencils_to_spectrum(flow->pencils, flow->velocity, flow->state);
}

/* Half of the mean square of a field, which it overwrites. */
static double half_mean_square(pexch_context *context, const pencils *pencils, double *field)
{
    for (size_t i = 0; i < 3 * pencils->n_points; i++)
        field[i] *= field[i];
    double sum;
    check(pexch_sum_exact(context, field, 3 * pencils->n_points, 1, &sum, NULL));
    return sum / (2 * pow(pencils->n, 3));
}

/* Changes with the last bit of any one value, which a rounded sum would hide. */
static uint64_t checksum(pexch_context *context, const double *values, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        sum += bits ^ bits >> 29;
    }
    check(pexch_allreduce(context, &sum, &sum, 1, PEXCH_UINT64, PEXCH_SUM, NULL));
    return sum;
}

static void report(pexch_context *context, int rank, flow *flow, double time)
{
    flow_evaluate(flow, flow->state);
    const uint64_t bits = checksum(context, flow->velocity, 3 * flow->pencils->n_points);
    const double energy = half_mean_square(context, flow->pencils, flow->velocity);
    const double enstrophy = half_mean_square(context, flow->pencils, flow->vorticity);
    if (rank == 0) {
        printf("%-8g %.15f  %.15f  %016" PRIx64 "\n", time, energy, enstrophy, bits);
        fflush(stdout);
    }
}

static void run(int n_ranks, int rank, const options *chosen)
{
    pexch_context *context;
    check(pexch_context_create(MPI_COMM_WORLD, NULL, &context));
    pencils pencils = pencils_create(context, n_ranks, rank, (int)chosen->points);
    flow flow = flow_create(&pencils, chosen->viscosity);
    set_vortex(&flow, chosen->is_2d);

    if (rank == 0)
        printf("# %d^3 points on %d rank%s\n%-8s %-18s %-18s checksum\n", pencils.n, n_ranks,
               n_ranks == 1 ? "" : "s", "# time", "energy", "enstrophy");
    const double interval = chosen->time / INTERVALS;
    const int steps = (int)ceil(interval / flow_stable_step(&flow));
    report(context, rank, &flow, 0);
    for (int i = 1; i <= INTERVALS; i++) {
        for (int step = 0; step < steps; step++)
            flow_advance(&flow, interval / steps);
        report(context, rank, &flow, i * interval);
    }

    flow_destroy(&flow);
    pencils_destroy(&pencils);
    pexch_context_destroy(context);
}

int main(int argc, char **argv)
{
    int n_ranks, rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    options chosen;
    const bool is_valid = read_options(argc, argv, &chosen);
    if (is_valid)
        run(n_ranks, rank, &chosen);
    else if (rank == 0)
        fputs(usage, stderr);
    MPI_Finalize();
    return is_valid ? EXIT_SUCCESS : EXIT_USAGE;
}
