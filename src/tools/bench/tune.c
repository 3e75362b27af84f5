/* pexch-bench tune: finds the settings under which a recorded pattern plays fastest.
 *
 * One benchmark tries every candidate alone. Among so many, some look good by chance, so each that
 * does must win again, on fresh contexts and on top of the winners before it. In every benchmark
 * the settings to beat run twice, which shows the noise between contexts as well as that between
 * batches. */
#include "tools/bench/candidates.h"
#include "tools/bench/player.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* NULL stands for every word that the setting takes. */
static const struct {
    const char *name, *values;
    bool is_for_discovery; /* which only any-to-any channels need */
} tunables[] = {{"algorithm", NULL, true},
                {"aggregate", NULL, true},
                {"send_order", NULL, false},
                {"shm", NULL, false},
                {"shm_size", "512MiB", false},
                {"max_comms_size", "64KiB|1MiB|0", false},
                {"max_in_flight", "4MiB|1GiB", false}};

/* A smaller gain is not worth a line in a job script. */
static const double least_speedup = 1.05;

enum { N_INCUMBENTS = 2, MOST_PLAYERS = N_INCUMBENTS + PX_MOST_CANDIDATES, OPTIONS_BYTES = 512 };

typedef struct trial {
    const px_candidate *candidate;
    double seconds, speedup;
    bool wins;
} trial;

typedef struct tuning {
    px_bench *bench;
    const px_script *script;
    char options[OPTIONS_BYTES]; /* of the winners */
    const px_candidate *winners[PX_MOST_CANDIDATES];
    size_t n_winners;
    double speedup;
} tuning;

static void join_options(char joined[OPTIONS_BYTES], const char *options, const char *more)
{
    snprintf(joined, OPTIONS_BYTES, "%.440s%s%s", options, *options != '\0' ? "," : "", more);
}

static void judge(trial *entry, const px_variant *challenger, const px_variant *incumbents)
{
    double quickest = fmin(incumbents[0].lower_quartile, incumbents[1].lower_quartile);
    entry->seconds = challenger->seconds;
    entry->speedup = px_fastest(incumbents, N_INCUMBENTS)->seconds / challenger->seconds;
    entry->wins = entry->speedup >= least_speedup && challenger->upper_quartile < quickest;
}

/* Benchmarks each trial's candidate, added to the winners, against the winners alone. */
static void benchmark(const tuning *self, const char *title, trial *trials, size_t n_trials)
{
    px_player players[MOST_PLAYERS];
    px_variant variants[MOST_PLAYERS];
    size_t count = N_INCUMBENTS + n_trials;
    for (size_t i = 0; i < count; i++) {
        char joined[OPTIONS_BYTES];
        if (i >= N_INCUMBENTS)
            join_options(joined, self->options, trials[i - N_INCUMBENTS].candidate->option);
        variants[i] = px_player_start_with(&players[i], self->script, self->bench,
                                           i < N_INCUMBENTS ? self->options : joined);
    }
    px_benchmark(self->bench, title, variants, count);
    for (size_t i = 0; i < n_trials; i++)
        judge(&trials[i], &variants[N_INCUMBENTS + i], variants);
    for (size_t i = 0; i < count; i++)
        px_player_end(&players[i]);
}

static bool is_settled(const tuning *self, const px_candidate *candidate)
{
    for (size_t i = 0; i < self->n_winners; i++)
        if (strcmp(self->winners[i]->variable, candidate->variable) == 0)
            return true;
    return false;
}

/* Gives the verdict on a trial of the first benchmark. */
static const char *confirm(tuning *self, trial entry)
{
    if (!entry.wins)
        return entry.speedup * least_speedup < 1 ? "slower" : "within noise";
    if (is_settled(self, entry.candidate))
        return "another value wins";
    benchmark(self, entry.candidate->option, &entry, 1);
    if (!entry.wins)
        return "did not win again";
    char joined[OPTIONS_BYTES];
    join_options(joined, self->options, entry.candidate->option);
    memcpy(self->options, joined, sizeof joined);
    self->winners[self->n_winners++] = entry.candidate;
    self->speedup *= entry.speedup;
    return "wins";
}

static int compare_trials(const void *first, const void *second)
{
    const trial *a = first;
    const trial *b = second;
    return a->seconds != b->seconds ? (a->seconds > b->seconds) - (a->seconds < b->seconds)
                                    : (int)(a->candidate - b->candidate);
}

static void try_candidates(tuning *self, const px_candidates *candidates)
{
    static const px_column columns[] = {{"setting", "candidate", -22},
                                        {"total_ms", "ms in all", 10},
                                        {"speedup", "speed-up", 0},
                                        {"verdict", "verdict", -1},
                                        {0}};
    px_sheet *sheet = &self->bench->sheet;
    trial trials[PX_MOST_CANDIDATES];
    for (size_t i = 0; i < candidates->count; i++)
        trials[i] = (trial){.candidate = &candidates->items[i]};
    benchmark(self, "Trying every candidate", trials, candidates->count);
    qsort(trials, candidates->count, sizeof *trials, compare_trials);
    px_sheet_table(sheet, "candidates", columns);
    for (size_t i = 0; i < candidates->count; i++) {
        const char *verdict = confirm(self, trials[i]);
        px_sheet_text(sheet, trials[i].candidate->option);
        px_sheet_real(sheet, trials[i].seconds * 1e3, 2);
        px_sheet_real(sheet, trials[i].speedup, 2);
        px_sheet_text(sheet, verdict);
    }
}

static void print_advice(const tuning *self, bool from_defaults)
{
    static const px_column columns[] = {{"variable", NULL, 0}, {"value", NULL, 0}, {0}};
    px_sheet *sheet = &self->bench->sheet;
    px_sheet_real(px_sheet_fact(sheet, "speedup", NULL), self->speedup, 2);
    if (sheet->json)
        px_sheet_table(sheet, "exports", columns);
    else if (self->n_winners > 0)
        px_sheet_note(sheet, "\nThis pattern plays %.2f times as fast with:", self->speedup);
    else
        px_sheet_note(sheet, "\nThe %s are best: no candidate wins by more than the noise.",
                      from_defaults ? "defaults" : "present settings");
    for (size_t i = 0; i < self->n_winners; i++) {
        const px_candidate *winner = self->winners[i];
        if (sheet->json) {
            px_sheet_text(sheet, winner->variable);
            px_sheet_text(sheet, winner->value);
        } else {
            px_sheet_note(sheet, "export %s=%s", winner->variable, winner->value);
        }
    }
}

static bool tune(px_bench *bench, pexch_context *context, const px_script *script)
{
    px_candidates candidates = {0};
    for (size_t i = 0; i < sizeof tunables / sizeof *tunables; i++)
        if (!tunables[i].is_for_discovery || script->n_rounds_of[PX_KIND_CHANNEL] > 0)
            px_candidates_add(&candidates, bench, context, tunables[i].name, tunables[i].values);
    px_bench_introduce(bench, context);
    px_script_describe(script, bench);
    tuning self = {.bench = bench, .script = script, .speedup = 1};
    try_candidates(&self, &candidates);
    print_advice(&self, px_bench_has_defaults(context, NULL));
    return true;
}

static bool run(px_bench *bench)
{
    return px_script_run(bench, tune);
}

static const px_option options[] = {{"rounds", "N", "play only the first N rounds"}, {0}};

const px_command px_tune_command = {
    {"tune", "FILE", "Find the settings that replay a .pattern file fastest.", options}, run};
