/* pexch-bench known: pairs of ranks exchange a message whose size both know. */
#include "tools/bench/bare.h"
#include "tools/bench/payload.h"
#include "tools/bench/score.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((size_t)1 << 10U)
#define MIB ((size_t)1 << 20U)

enum { NONBLOCKING, PERSISTENT, ALLTOALLV, PEXCH, BARE, N_VARIANTS };

typedef struct known {
    px_bench *bench;
    pexch_context *context;
    px_setup setup;
    int partner;
    bool has_bare;
    px_bare bare;
    int *counts, *starts; /* of MPI_Alltoallv */
    uint64_t seed;        /* of the round; rank r's payload has seed + r */

    /* Of the size being timed. */
    size_t bytes;
    char *outgoing, *incoming;
    MPI_Request persistent[2];
} known;

typedef struct runner {
    known *shared;
    const char *name;
    void (*exchange)(known *self);
} runner;

static void by_nonblocking(known *self)
{
    int count = (int)self->bytes;
    MPI_Comm comm = self->bench->comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(self->incoming, count, MPI_BYTE, self->partner, 0, comm, &requests[0]);
    MPI_Isend(self->outgoing, count, MPI_BYTE, self->partner, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

static void by_persistent(known *self)
{
    MPI_Status statuses[2];
    MPI_Startall(2, self->persistent);
    MPI_Waitall(2, self->persistent, statuses);
}

static void by_alltoallv(known *self)
{
    MPI_Alltoallv(self->outgoing, self->counts, self->starts, MPI_BYTE, self->incoming,
                  self->counts, self->starts, MPI_BYTE, self->bench->comm);
}

static void by_pexch(known *self)
{
    pexch_message send = {self->partner, self->outgoing, self->bytes};
    pexch_slot slot = {self->partner, self->incoming, self->bytes};
    px_must(pexch_exchange_buf(self->context, &send, 1, &slot, 1, 1, 0, NULL));
}

static void by_bare(known *self)
{
    px_bare_exchange(&self->bare, self->outgoing, self->incoming, self->bytes);
}

static void run_rounds(void *state, size_t repeats)
{
    const runner *way = state;
    known *self = way->shared;
    for (size_t round = 0; round < repeats; round++) {
        self->seed += (uint64_t)self->bench->n_ranks;
        px_payload_fill(self->outgoing, self->bytes, self->seed + (uint64_t)self->bench->rank);
        way->exchange(self);
        if (!px_payload_holds(self->incoming, self->bytes, self->seed + (uint64_t)self->partner))
            px_bench_abort("%s: wrong data in the %zu bytes from rank %d", way->name, self->bytes,
                           self->partner);
    }
}

static double mpi_target(const known *self)
{
    if (self->setup == PX_SHM_OFF)
        return px_shm_off_target(self->bytes);
    if (px_has_tcp_target(self->setup, self->bytes))
        return 0.9;
    return self->setup == PX_ONE_NODE && self->bytes > 4 * MIB ? 0.95 : 0;
}

static double bare_target(const known *self)
{
    bool is_in_range = self->bytes >= 128 * KIB && self->bytes <= 4 * MIB;
    return self->setup == PX_ONE_NODE && is_in_range ? 0.9 : 0;
}

static void measure_and_print(known *self)
{
    runner runners[N_VARIANTS] = {{self, "Isend and Irecv", by_nonblocking},
                                  {self, "persistent requests", by_persistent},
                                  {self, "Alltoallv", by_alltoallv},
                                  {self, "pexch", by_pexch},
                                  {self, "bare shared memory", by_bare}};
    px_variant results[N_VARIANTS];
    for (size_t i = 0; i < N_VARIANTS; i++)
        results[i] = (px_variant){.run = run_rounds, .state = &runners[i], .seconds = NAN};
    px_benchmark(self->bench, px_format_bytes(self->bytes).text, results,
                 self->has_bare ? N_VARIANTS : BARE);

    px_sheet *sheet = &self->bench->sheet;
    px_sheet_bytes(sheet, self->bytes);
    px_score_times(sheet, results, BARE);
    px_score_ratio(sheet, px_fastest(results, PEXCH), &results[PEXCH], mpi_target(self));
    px_score_times(sheet, &results[BARE], 1);
    px_score_ratio(sheet, &results[BARE], &results[PEXCH], bare_target(self));
}

static void time_size(known *self, size_t bytes)
{
    MPI_Comm comm = self->bench->comm;
    char *memory = px_bench_allocate(2, bytes + PX_PAGE);
    self->bytes = bytes;
    self->outgoing = px_next_page(memory);
    self->incoming = px_next_page(self->outgoing + bytes);
    self->counts[self->partner] = (int)bytes;
    MPI_Request *requests = self->persistent;
    MPI_Recv_init(self->incoming, (int)bytes, MPI_BYTE, self->partner, 0, comm, &requests[0]);
    MPI_Send_init(self->outgoing, (int)bytes, MPI_BYTE, self->partner, 0, comm, &requests[1]);
    measure_and_print(self);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(memory);
}

static void time_sizes(known *self, const px_sizes *sizes)
{
    static const px_column columns[] = {{"bytes", "size", 7},
                                        {"nonblocking_us", "Isend,\nIrecv", 8},
                                        {"persistent_us", "persistent", 8},
                                        {"alltoallv_us", "Alltoallv", 8},
                                        {"pexch_us", "pexch", 8},
                                        {"ratio", "ratio", 5},
                                        {"target", "target", 0},
                                        {"bare_us", "bare", 8},
                                        {"bare_ratio", "bare over\npexch", 5},
                                        {"bare_target", "target", 0},
                                        {0}};
    px_sheet *sheet = &self->bench->sheet;
    px_sheet_note(sheet, "\nMicroseconds to write, exchange and check a message of known size.\n"
                         "The ratio is the fastest plain-MPI way's time over pexch's.\n"
                         "Bare shared memory, with no checks, shows the limit of a node.");
    px_sheet_table(sheet, "sizes", columns);
    for (size_t i = 0; i < sizes->count; i++)
        time_size(self, sizes->values[i]);
}

static bool run(px_bench *bench)
{
    px_sizes sizes = {9, {8, 128, 512, 8 * KIB, 32 * KIB, 128 * KIB, MIB, 4 * MIB, 16 * MIB}};
    if (!px_argument_sizes(&bench->arguments, "sizes", 1024 * MIB, &sizes, &bench->problem))
        return px_bench_misuse(bench);
    known self = {.bench = bench,
                  .context = px_bench_context(bench, NULL),
                  .partner = bench->n_ranks - 1 - bench->rank};
    if (!self.context)
        return false;
    self.setup = px_bench_setup(bench, self.context);
    self.has_bare =
        px_bench_is_one_node(bench) && strcmp(px_bench_setting(self.context, "shm"), "off") != 0;
    if (self.has_bare)
        self.bare = px_bare_create(bench, self.partner);
    self.counts = px_bench_allocate((size_t)bench->n_ranks, sizeof *self.counts);
    self.starts = px_bench_allocate((size_t)bench->n_ranks, sizeof *self.starts);
    px_bench_introduce(bench, self.context);
    time_sizes(&self, &sizes);
    free(self.counts);
    free(self.starts);
    if (self.has_bare)
        px_bare_free(&self.bare);
    pexch_context_destroy(self.context);
    return true;
}

static const px_option options[] = {
    {"sizes", "LIST", "message sizes in bytes, as 8,4k,16M (default: nine, up to 16 MiB)"}, {0}};

const px_command px_known_command = {
    {"known", NULL, "Time an exchange of known size, for a list of sizes.", options}, run};
