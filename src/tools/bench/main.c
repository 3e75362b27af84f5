/* pexch-bench: times pexch beside plain MPI. */
#include "tools/bench/benchmark.h"

#include <math.h>
#include <string.h>

static const char program[] = "pexch-bench";

static const px_command *const commands[] = {
    &px_exchange_command,    &px_known_command,  &px_replay_command,
    &px_tune_command,        &px_halo_command,   &px_staggered_command,
    &px_deposit_command,     &px_shared_command, &px_transpose_command,
    &px_device_command,      &px_spmv_command,   &px_solve_command,
    &px_collectives_command, &px_dropin_command, NULL};

static const px_usage program_usage = {
    program, "COMMAND", "Time pexch beside plain MPI. Start it with the MPI launcher.", NULL};

static const px_option shared_options[] = {
    {"batches", "N", "time each variant N times and take the median (default: up to 7)"},
    {"batch-ms", "N", "repeat the work for at least N ms in a batch (default 20)"},
    {"quick", NULL, "only check that everything works; the times mean nothing"},
    {"json", NULL, "print JSON in place of tables"},
    {0}};

/* A batch is long enough to hide the clock and the ranks' unequal starts. */
enum { DEFAULT_BATCH_MS = 20, MOST_BATCH_MS = 10000, DEFAULT_BATCHES = 7, DEFAULT_PATIENCE = 10 };

static const px_command *find_command(const char *name)
{
    const px_command *const *command = commands;
    while (*command && strcmp((*command)->usage.name, name) != 0)
        command++;
    return *command;
}

static void list_commands(void)
{
    puts("\nCommands:");
    for (const px_command *const *command = commands; *command; command++) {
        const px_usage *usage = &(*command)->usage;
        char form[64];
        snprintf(form, sizeof form, "%s %s", usage->name, usage->operand ? usage->operand : "");
        printf("  %-12s %.*s\n", form, (int)strcspn(usage->summary, "\n"), usage->summary);
    }
    printf("\n'%s COMMAND --help' lists a command's options.\n", program);
}

/* Returns whether the command line asked for the help or the version, and got it. */
static bool answer_without_command(px_bench *bench, int argc, char **argv)
{
    px_arguments *arguments = &bench->arguments;
    if (argc > 1 && argv[1][0] != '-')
        return px_problem_set(&bench->problem, "unknown command \"%s\"", argv[1]);
    if (!px_arguments_parse(arguments, &program_usage, NULL, argc, argv, &bench->problem) ||
        !px_arguments_answer(arguments, NULL))
        return px_problem_set(&bench->problem, "the command must come first");
    if (px_argument(arguments, "help"))
        list_commands();
    return true;
}

static bool answer_command(px_bench *bench, const px_command *command, int argc, char **argv)
{
    return px_arguments_parse(&bench->arguments, &command->usage, shared_options, argc - 1,
                              argv + 1, &bench->problem) &&
           px_arguments_answer(&bench->arguments, program);
}

static bool run(px_bench *bench, const px_command *command)
{
    if (!command || bench->problem.text[0] != '\0')
        return px_bench_misuse(bench);
    bench->quick = px_argument(&bench->arguments, "quick") != NULL;
    int64_t n_batches = bench->quick ? 1 : DEFAULT_BATCHES;
    int64_t batch_ms = DEFAULT_BATCH_MS;
    if (!px_argument_integer(&bench->arguments, "batch-ms", 1, MOST_BATCH_MS, &batch_ms,
                             &bench->problem) ||
        !px_argument_integer(&bench->arguments, "batches", 1, PX_MOST_BATCHES, &n_batches,
                             &bench->problem))
        return px_bench_misuse(bench);
    bench->n_batches = (int)n_batches;
    bench->batch_seconds = (double)batch_ms / 1e3;
    bench->patience = px_argument(&bench->arguments, "batches") ? INFINITY
                      : bench->quick                            ? 0
                                                                : DEFAULT_PATIENCE;
    bench->sheet.out = bench->rank == 0 ? stdout : NULL;
    bench->sheet.json = px_argument(&bench->arguments, "json") != NULL;
    bool ok = command->run(bench);
    if (ok && bench->quick)
        px_sheet_note(&bench->sheet, "\nUnder --quick the times mean nothing.");
    px_sheet_end(&bench->sheet);
    return ok;
}

static int report_problem(const px_bench *bench)
{
    int reporter = bench->problem.text[0] != '\0' ? bench->rank : bench->n_ranks;
    px_bench_combine(bench, &reporter, 1, MPI_INT, MPI_MIN);
    if (bench->misused)
        return bench->rank == reporter ? px_usage_error(program, &bench->problem) : PX_EXIT_USAGE;
    if (bench->rank == reporter)
        fprintf(stderr, "%s: %s\n", program, bench->problem.text);
    return PX_EXIT_FAILED;
}

int main(int argc, char **argv)
{
    px_bench bench = {.comm = MPI_COMM_WORLD};
    const px_command *command = argc > 1 ? find_command(argv[1]) : NULL;
    /* Before MPI starts, as it may be unable to on a login node. */
    if (command ? answer_command(&bench, command, argc, argv)
                : answer_without_command(&bench, argc, argv))
        return px_exit_status(program, PX_EXIT_OK);

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(bench.comm, &bench.rank);
    MPI_Comm_size(bench.comm, &bench.n_ranks);
    int status =
        px_exit_status(program, run(&bench, command) ? PX_EXIT_OK : report_problem(&bench));
    MPI_Finalize();
    return status;
}
