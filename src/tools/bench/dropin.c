/* pexch-bench dropin: MPI's calls through libpexch-mpi, beside the same calls by their PMPI names.
 */
#include "tools/bench/score.h"
#include "tools/bench/stamp.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10U)

typedef enum call { BARRIER, ALLREDUCE, ALLTOALL, ALLTOALLV, ALLGATHER, SENDRECV, N_CALLS } call;

static const char *const names[N_CALLS] = {"Barrier",   "Allreduce", "Alltoall",
                                           "Alltoallv", "Allgather", "Sendrecv"};

typedef struct work {
    px_bench *bench;
    px_setup setup;
    call call;
    int count; /* doubles in a block */
    int *counts, *starts;
    double *outgoing, *incoming;
    double stamp;
} work;

typedef struct runner {
    work *shared;
    bool is_direct;
} runner;

#define CALL(name) (is_direct ? P##name : (name))

static void make_call(const work *self, bool is_direct)
{
    MPI_Comm comm = self->bench->comm;
    const double *out = self->outgoing;
    double *in = self->incoming;
    const int count = self->count, partner = self->bench->n_ranks - 1 - self->bench->rank;
    MPI_Status status;
    if (self->call == BARRIER)
        CALL(MPI_Barrier)(comm);
    else if (self->call == ALLREDUCE)
        CALL(MPI_Allreduce)(out, in, count, MPI_DOUBLE, MPI_SUM, comm);
    else if (self->call == ALLTOALL)
        CALL(MPI_Alltoall)(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, comm);
    else if (self->call == ALLTOALLV)
        CALL(MPI_Alltoallv)
    (out, self->counts, self->starts, MPI_DOUBLE, in, self->counts, self->starts, MPI_DOUBLE, comm);
    else if (self->call == ALLGATHER)
        CALL(MPI_Allgather)(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, comm);
    else CALL(MPI_Sendrecv)(out, count, MPI_DOUBLE, partner, 0, in, count, MPI_DOUBLE, partner, 0,
                            comm, &status);
}

static void run_rounds(void *state, size_t repeats)
{
    const runner *way = state;
    work *self = way->shared;
    const size_t count = (size_t)self->count, n_ranks = (size_t)self->bench->n_ranks;
    const bool sends_to_each = self->call == ALLTOALL || self->call == ALLTOALLV;
    const size_t n_sent = sends_to_each ? n_ranks * count : count;
    const size_t n_received = sends_to_each || self->call == ALLGATHER ? n_ranks * count : count;
    for (size_t round = 0; round < repeats; round++) {
        const double stamp = ++self->stamp;
        px_stamp(self->outgoing, n_sent, stamp);
        make_call(self, way->is_direct);
        if (count > 0 && !px_is_stamped(self->incoming, n_received,
                                        self->call == ALLREDUCE ? (double)n_ranks * stamp : stamp))
            px_bench_abort("MPI_%s gave a wrong result", names[self->call]);
    }
}

static double target_of(const work *self, size_t bytes)
{
    if (self->setup != PX_ONE_NODE)
        return self->setup == PX_NO_TARGETS ? 0 : 0.9;
    if (self->call == ALLREDUCE && bytes == sizeof(double))
        return 2.8;
    if (self->call == ALLTOALL || self->call == ALLTOALLV)
        return bytes <= 32 * KIB ? 1.5 : 0.95;
    return 0.9;
}

static void time_size(work *self, size_t bytes)
{
    const size_t count = (bytes + sizeof(double) - 1) / sizeof(double),
                 n_ranks = (size_t)self->bench->n_ranks;
    self->count = (int)count;
    for (size_t rank = 0; rank < n_ranks; rank++) {
        self->counts[rank] = self->count;
        self->starts[rank] = (int)(rank * count);
    }
    self->outgoing = px_bench_allocate(n_ranks * count, sizeof(double));
    self->incoming = px_bench_allocate(n_ranks * count, sizeof(double));
    runner runners[] = {{self, true}, {self, false}};
    px_variant results[] = {{.run = run_rounds, .state = &runners[0]},
                            {.run = run_rounds, .state = &runners[1]}};
    px_benchmark(self->bench, names[self->call], results, 2);
    free(self->outgoing);
    free(self->incoming);

    px_sheet *sheet = &self->bench->sheet;
    px_sheet_text(sheet, names[self->call]);
    px_sheet_bytes(sheet, count * sizeof(double));
    px_score_times(sheet, results, 2);
    px_score_ratio(sheet, &results[0], &results[1], target_of(self, count * sizeof(double)));
}

static bool run(px_bench *bench)
{
    static const px_column columns[] = {{"call", "call", -9},
                                        {"bytes", "size", 7},
                                        {"mpi_us", "MPI\nus", 9},
                                        {"pexch_us", "drop-in\nus", 9},
                                        {"ratio", "ratio", 6},
                                        {"target", "target", 6},
                                        {0}};
    px_sizes sizes = {7, {8, 512, 4 * KIB, 32 * KIB, 256 * KIB, 2048 * KIB, 16384 * KIB}};
    /* MPI_Alltoallv's displacements are ints. */
    const size_t largest = 4 * KIB * KIB * KIB / (size_t)bench->n_ranks;
    if (!px_argument_sizes(&bench->arguments, "sizes", largest, &sizes, &bench->problem))
        return px_bench_misuse(bench);
    if (dlsym(RTLD_DEFAULT, "MPI_Barrier") == dlsym(RTLD_DEFAULT, "PMPI_Barrier")) {
        px_problem_set(&bench->problem, "start this command through pexch-run");
        return px_bench_misuse(bench);
    }
    pexch_context *context = px_bench_context(bench, NULL);
    if (!context)
        return false;
    work self = {.bench = bench,
                 .setup = px_bench_setup(bench, context),
                 .counts = px_bench_allocate((size_t)bench->n_ranks, sizeof(int)),
                 .starts = px_bench_allocate((size_t)bench->n_ranks, sizeof(int))};
    px_bench_introduce(bench, context);
    pexch_context_destroy(context);
    px_sheet_table(&bench->sheet, "calls", columns);
    time_size(&self, 0);
    for (self.call = ALLREDUCE; self.call < N_CALLS; self.call++)
        for (size_t i = 0; i < (self.call == SENDRECV ? 1 : sizes.count); i++)
            time_size(&self, sizes.values[i]);
    px_sheet_note(&bench->sheet,
                  "ratio: MPI's own time over the drop-in's. Sendrecv is only watched.");
    free(self.counts);
    free(self.starts);
    return true;
}

static const px_option options[] = {
    {"sizes", "LIST", "bytes of a block, as 8,4k,16M (default: seven, up to 16 MiB)"}, {0}};

const px_command px_dropin_command = {
    {"dropin", NULL, "Time MPI's collectives with and without the drop-in, under pexch-run.",
     options},
    run};
