#include "dropin/stats.h"

#include "base/c_locale.h"
#include "base/output.h"
#include "dropin/job.h"

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A row's figures: first the calls with each verdict, and then these. */
enum { MESSAGES = PX_N_VERDICTS, BYTES, NANOSECONDS, N_FIGURES };

/* The rows after the calls' own. */
enum { TAKEN_OVER = PX_N_CALLS, PASSED_ON, WHOLE_RUN, N_ROWS };

static const char *const reasons[PX_N_VERDICTS] = {
    [PX_NOT_CHOSEN] = "PEXCH_TAKE_OVER leaves it out",
    [PX_BAD_ARGUMENT] = "an argument is invalid",
    [PX_OTHER_OPERATION] = "pexch lacks the operation",
    [PX_OTHER_TYPE] = "pexch lacks the type",
    [PX_HAS_NAN] = "a minimum or maximum met a NaN",
    [PX_EMPTY] = "there is no data",
    [PX_OTHER_SIZE] = "pexch is no faster at this size",
    [PX_OTHER_LAYOUT] = "long blocks have gaps, are in place, or go one way",
    [PX_NOT_YET_BUSY] = "the communicator was not yet busy",
    [PX_BEING_FREED] = "the communicator was being freed",
    [PX_ONE_RANK] = "the communicator has one rank",
    [PX_INTERCOMMUNICATOR] = "it is an intercommunicator",
    [PX_SEVERAL_JOBS] = "the communicator has ranks of another job",
    [PX_SEVERAL_NODES] = "the ranks do not all share memory",
    [PX_GPU] = "a GPU runtime is loaded",
    [PX_NO_ROOM] = "too many other communicators are taken over",
    [PX_NO_CONTEXT] = "no context could be made"};

static atomic_uint_least64_t figures[N_ROWS][N_FIGURES];
static uint64_t started_at;
static FILE *file; /* on rank 0 */

/* Over the ranks. */
typedef struct table {
    uint64_t sum[N_ROWS][N_FIGURES];
    uint64_t least[N_ROWS], most[N_ROWS]; /* nanoseconds */
    int n_ranks;
} table;

static void add(int row, int figure, uint64_t amount)
{
    atomic_fetch_add_explicit(&figures[row][figure], amount, memory_order_relaxed);
}

void px_stats_add_call(px_mpi_call call, px_verdict verdict, uint64_t nanoseconds)
{
    add((int)call, (int)verdict, 1);
    add((int)call, NANOSECONDS, nanoseconds);
    add(verdict == PX_TAKEN_OVER ? TAKEN_OVER : PASSED_ON, NANOSECONDS, nanoseconds);
}

void px_stats_add_traffic(px_mpi_call call, uint64_t messages, uint64_t bytes)
{
    add((int)call, MESSAGES, messages);
    add((int)call, BYTES, bytes);
}

static const char title[] = "pexch statistics";

void px_stats_start(void)
{
    int rank;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && !(file = px_output_open(px_job.stats_path, title)))
        px_job_abort(PX_UNWRITABLE, "PEXCH_STATS", px_job.stats_path, strerror(errno));
    started_at = px_nanoseconds();
}

static uint64_t count_calls(const table *all, int row)
{
    uint64_t calls = 0;
    for (int verdict = 0; verdict < PX_N_VERDICTS; verdict++)
        calls += all->sum[row][verdict];
    return calls;
}

static void print_times(const table *all, int row)
{
    const double sum = (double)all->sum[row][NANOSECONDS];
    fprintf(file, " %10.4f %10.4f %10.4f %6.1f%%\n", (double)all->least[row] / 1e9,
            sum / all->n_ranks / 1e9, (double)all->most[row] / 1e9,
            100 * sum / (double)all->sum[WHOLE_RUN][NANOSECONDS]);
}

static void print_count(uint64_t count, int width, bool applies)
{
    if (applies)
        fprintf(file, " %*" PRIu64, width, count);
    else
        fprintf(file, " %*s", width, "-");
}

static void print_call(const table *all, int call)
{
    const uint64_t *sum = all->sum[call];
    fprintf(file, "%-24s", px_call_names[call]);
    print_count(count_calls(all, call), 10, true);
    print_count(sum[PX_TAKEN_OVER], 10, call < PX_N_TAKEN_CALLS);
    print_count(sum[MESSAGES], 10, sum[MESSAGES] > 0);
    print_count(sum[BYTES], 13, sum[BYTES] > 0);
    print_times(all, call);
}

/* The calls that were made, the longest first. */
static void print_calls(const table *all)
{
    bool is_printed[PX_N_CALLS] = {false};
    for (int longest = 0; longest >= 0;) {
        longest = -1;
        for (int call = 0; call < PX_N_CALLS; call++)
            if (!is_printed[call] && count_calls(all, call) > 0 &&
                (longest < 0 || all->sum[call][NANOSECONDS] > all->sum[longest][NANOSECONDS]))
                longest = call;
        if (longest >= 0) {
            print_call(all, longest);
            is_printed[longest] = true;
        }
    }
}

static void print_reasons(const table *all)
{
    const char *heading = "\npassed on to MPI, and why:\n";
    for (int call = 0; call < PX_N_TAKEN_CALLS; call++)
        for (int verdict = 0; verdict < PX_N_VERDICTS; verdict++)
            if (reasons[verdict] && all->sum[call][verdict] > 0) {
                fprintf(file, "%s%-24s %10" PRIu64 "  %s\n", heading, px_call_names[call],
                        all->sum[call][verdict], reasons[verdict]);
                heading = "";
            }
}

static void print(const table *all)
{
    static const char *const totals[] = {"in calls taken over", "in calls left to MPI",
                                         "from MPI_Init to MPI_Finalize"};
    fprintf(file,
            "pexch statistics of %d rank%s by MPI call: counts of all ranks, seconds by rank\n\n",
            all->n_ranks, all->n_ranks == 1 ? "" : "s");
    fprintf(file, "%-24s %10s %10s %10s %13s %10s %10s %10s %7s\n", "call", "calls", "taken over",
            "messages", "bytes", "min", "mean", "max", "share");
    print_calls(all);
    fputc('\n', file);
    uint64_t n_taken = 0;
    for (int call = 0; call < PX_N_TAKEN_CALLS; call++)
        n_taken += all->sum[call][PX_TAKEN_OVER];
    for (int row = TAKEN_OVER; row < N_ROWS; row++) {
        fprintf(file, "%-71s", totals[row - TAKEN_OVER]);
        print_times(all, row);
    }
    print_reasons(all);
    fprintf(file,
            "\n%sThe rank that waits least spends %.1f%% of the run in calls left to MPI.\n"
            "Porting can save up to about that much. The others' further time is mostly unequal "
            "work.\n",
            n_taken ? "" : "Nothing was taken over.\n",
            100 * (double)all->least[PASSED_ON] / (double)all->most[WHOLE_RUN]);
}

void px_stats_end(void)
{
    add(WHOLE_RUN, NANOSECONDS, px_nanoseconds() - started_at);
    static table own, all;
    for (int row = 0; row < N_ROWS; row++) {
        for (int figure = 0; figure < N_FIGURES; figure++)
            own.sum[row][figure] = figures[row][figure];
        own.least[row] = own.sum[row][NANOSECONDS];
    }
    PMPI_Comm_size(MPI_COMM_WORLD, &all.n_ranks);
    PMPI_Reduce(own.sum, all.sum, N_ROWS * N_FIGURES, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    PMPI_Reduce(own.least, all.least, N_ROWS, MPI_UINT64_T, MPI_MIN, 0, MPI_COMM_WORLD);
    PMPI_Reduce(own.least, all.most, N_ROWS, MPI_UINT64_T, MPI_MAX, 0, MPI_COMM_WORLD);
    if (!file)
        return;
    fenv_t programs_environment;
    feholdexcept(&programs_environment);
    locale_t programs_locale = px_c_locale_enter();
    print(&all);
    px_c_locale_leave(programs_locale);
    fesetenv(&programs_environment);
    px_output_close(file, px_job.stats_path);
}

void px_stats_report_bypass(void)
{
    px_job_settings settings;
    if (!px_job_is_first_process() || !px_job_read_settings(&settings) || !settings.is_watched)
        return;
    FILE *output = settings.has_stats ? px_output_open(settings.stats_path, title) : NULL;
    fprintf(output ? output : stderr,
            "pexch statistics: nothing was taken over or watched. %s started MPI through a binding "
            "or tool that bypasses libpexch-mpi.\n",
            program_invocation_short_name);
    px_output_close(output, settings.stats_path);
}
