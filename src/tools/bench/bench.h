/* What the subcommands of pexch-bench share: the job, its output and its ways to fail. */
#ifndef PX_TOOLS_BENCH_H
#define PX_TOOLS_BENCH_H

#include "tools/common/options.h"
#include "tools/common/sheet.h"

#include <pexch.h>

typedef struct px_bench {
    MPI_Comm comm;
    int rank, n_ranks;
    px_arguments arguments;
    bool quick;           /* a check that everything works, whose times mean nothing */
    int n_batches;        /* timed, for each variant */
    double batch_seconds; /* that a batch takes at least */
    double patience;      /* seconds that the batches of one variant may take */
    px_sheet sheet;       /* prints on rank 0 alone */
    px_problem problem;
    bool misused; /* the problem lies in the command line */
} px_bench;

/* run is collective. To refuse its input it sets bench->problem and returns false on every rank;
 * main then prints the problem of the lowest rank that has one. */
typedef struct px_command {
    px_usage usage;
    bool (*run)(px_bench *bench);
} px_command;

extern const px_command px_exchange_command, px_known_command, px_replay_command, px_tune_command;
extern const px_command px_halo_command, px_spmv_command, px_collectives_command;
extern const px_command px_transpose_command, px_shared_command, px_staggered_command,
    px_deposit_command;
extern const px_command px_dropin_command, px_solve_command, px_device_command;

/* Marks bench->problem as one of the command line. Returns false. */
bool px_bench_misuse(px_bench *bench);

/* Collective. A context with the options (may be NULL); NULL, with the problem set, on failure. */
pexch_context *px_bench_context(px_bench *bench, const char *options);

/* Starts the output, once the input is known to be good: the command, the versions, the ranks and
 * the settings that differ from their defaults. */
void px_bench_introduce(px_bench *bench, const pexch_context *context);

pexch_setting px_bench_find_setting(const pexch_context *context, const char *name);

/* The value of the named setting, and whether every setting but that one (may be NULL) has its
 * default. They tell which speed targets apply. */
const char *px_bench_setting(const pexch_context *context, const char *name);
bool px_bench_has_defaults(const pexch_context *context, const char *except);

/* Collective. Whether MPI sees all ranks on one node. */
bool px_bench_is_one_node(const px_bench *bench);

/* The jobs for which pexch has speed targets: two ranks, and default settings but for shm or one
 * rank a node. */
typedef enum px_setup { PX_NO_TARGETS, PX_ONE_NODE, PX_SHM_OFF, PX_TWO_NODES } px_setup;

/* Collective. */
px_setup px_bench_setup(const px_bench *bench, const pexch_context *context);

/* Collective. These yield the core while they wait, as MPI's own waits may spin. */
void px_bench_barrier(const px_bench *bench);
bool px_bench_all(const px_bench *bench, bool ok);
void px_bench_combine(const px_bench *bench, void *values, int count, MPI_Datatype type, MPI_Op op);
void px_bench_share(const px_bench *bench, void *data, size_t bytes); /* from rank 0 */

/* For what the other ranks cannot be told of: prints the cause and ends the job. */
PX_FORMAT(1) _Noreturn void px_bench_abort(const char *format, ...);

static inline void px_must(pexch_status status)
{
    if (status != PEXCH_OK)
        px_bench_abort("%s", pexch_last_error());
}

/* Zeroed memory that starts on a cache line, for free(). Ends the job if there is none. */
void *px_bench_allocate(size_t count, size_t item_bytes);

#endif
