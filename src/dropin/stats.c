#include "dropin/stats.h"

#include "base/c_locale.h"
#include "base/output.h"
#include "dropin/job.h"

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <pthread.h>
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
    [PX_OTHER_TYPE] = "pexch lacks the type for this operation: ",
    [PX_DOUBTFUL_VALUE] = "the result depends on how MPI treats a NaN, a zero or a sign",
    [PX_OTHER_ORDER] = "MPI rounds in another order at this count",
    [PX_UNTRIED] = "there was no room to compare MPI's rounding at this count",
    [PX_UNEQUAL_SIZES] = "a receive count differs from what is sent",
    [PX_EMPTY] = "there is no data",
    [PX_OTHER_SIZE] = "pexch is no faster at this size",
    [PX_OTHER_LAYOUT] = "long blocks have gaps, are in place, or go one way",
    [PX_NOT_YET_BUSY] = "the communicator was not yet busy",
    [PX_BEING_FREED] = "the communicator was being freed",
    [PX_DUPLICATING] = "an MPI_Comm_idup may have been under way",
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

/* The names of the first few types that pexch lacked, each followed by a comma and a blank. */
static char other_types[200];
static pthread_mutex_t other_types_lock = PTHREAD_MUTEX_INITIALIZER;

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

void px_stats_add_other_type(MPI_Datatype type)
{
    char name[MPI_MAX_OBJECT_NAME], entry[MPI_MAX_OBJECT_NAME + sizeof ", "];
    int length = 0;
    PMPI_Type_get_name(type, name, &length);
    snprintf(entry, sizeof entry, "%s, ", length > 0 ? name : "one without a name");
    pthread_mutex_lock(&other_types_lock);
    const size_t used = strlen(other_types), added = strlen(entry);
    if (!strstr(other_types, entry) && used + added < sizeof other_types)
        memcpy(other_types + used, entry, added + 1);
    pthread_mutex_unlock(&other_types_lock);
}

/* Gives all ranks the names of the lowest rank that has any. */
static void share_other_types(int n_ranks)
{
    int lowest = n_ranks - 1;
    if (*other_types)
        PMPI_Comm_rank(MPI_COMM_WORLD, &lowest);
    PMPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    PMPI_Bcast(other_types, sizeof other_types, MPI_CHAR, lowest, MPI_COMM_WORLD);
    if (*other_types)
        other_types[strlen(other_types) - strlen(", ")] = '\0';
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
                fprintf(file, "%s%-24s %10" PRIu64 "  %s%s\n", heading, px_call_names[call],
                        all->sum[call][verdict], reasons[verdict],
                        verdict == PX_OTHER_TYPE ? other_types : "");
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
            "The others' further time is mostly unequal work. The program's own packing and "
            "copying,\nwhich a port also replaces, are not counted.\n",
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
    share_other_types(all.n_ranks);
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
