#include "tools/bench/script.h"

#include "tools/bench/handles.h"
#include "tools/bench/payload.h"

#include <stdlib.h>
#include <unistd.h>

static uint64_t message_key(int source, int destination, uint64_t bytes)
{
    uint64_t pair = (uint64_t)source << 32U | (uint64_t)destination;
    uint64_t key = (pair * UINT64_C(0xBF58476D1CE4E5B9) + bytes) * UINT64_C(0x94D049BB133111EB);
    return key ^ key >> 31U;
}

static uint64_t payload_seed(const px_play *play, uint64_t key)
{
    return key + play->serial * UINT64_C(0xD6E8FEB86659FD93);
}

/* Fills in the counts of round r. */
static void survey_round(px_script *script, const px_pattern *pattern, size_t r)
{
    px_script_round *round = &script->rounds[r];
    size_t sent = 0;
    size_t received = 0;
    for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++) {
        const px_pattern_message *message = &pattern->messages[i];
        script->total_messages++;
        script->total_bytes += message->bytes;
        if (message->source == script->rank) {
            round->n_sends++;
            sent += px_script_room(message->bytes);
        }
        if (message->destination == script->rank) {
            round->n_arrivals++;
            round->arrivals_digest += message_key(message->source, script->rank, message->bytes);
            received += px_script_room(message->bytes);
        }
    }
    if (sent > script->outbox_bytes)
        script->outbox_bytes = sent;
    if (received > script->inbox_bytes)
        script->inbox_bytes = received;
}

/* A plan's messages are parts of one array, without gaps. */
static size_t room_in(const px_script_round *round, size_t bytes)
{
    return round->kind == PX_KIND_PLAN ? bytes : px_script_room(bytes);
}

static void list_messages(px_script *script, const px_pattern *pattern)
{
    size_t n_sends = 0;
    size_t n_recvs = 0;
    for (size_t r = 0; r < script->n_rounds; r++) {
        n_sends += script->rounds[r].n_sends;
        n_recvs += px_sizes_are_known(&script->rounds[r]) ? script->rounds[r].n_arrivals : 0;
    }
    pexch_message *send = script->sends = px_bench_allocate(n_sends, sizeof *send);
    pexch_slot *recv = script->recvs = px_bench_allocate(n_recvs, sizeof *recv);
    script->outbox =
        px_bench_allocate(script->outbox_bytes + (n_recvs > 0 ? script->inbox_bytes : 0), 1);
    for (size_t r = 0; r < script->n_rounds; r++) {
        px_script_round *round = &script->rounds[r];
        const size_t first = pattern->round_start[r];
        const size_t end = pattern->round_start[r + 1];
        char *space = script->outbox;
        round->sends = send;
        round->recvs = recv;
        for (size_t i = first; i < end; i++) {
            const px_pattern_message *message = &pattern->messages[i];
            if (message->source == script->rank) {
                *send++ = (pexch_message){message->destination, space, message->bytes};
                space += room_in(round, message->bytes);
            }
        }
        for (size_t i = first; i < end && px_sizes_are_known(round); i++) {
            const px_pattern_message *message = &pattern->messages[i];
            if (message->destination == script->rank) {
                *recv++ = (pexch_slot){message->source, space, message->bytes};
                space += room_in(round, message->bytes);
            }
        }
    }
}

/* Roughly, for the index lists of the largest plan while it is being made. */
static uint64_t bytes_for_plans(const px_script *script, const px_pattern *pattern)
{
    enum { BYTES_PER_ENTRY = 48 };
    uint64_t most = 0;
    for (size_t k = 0; k < script->n_handles[PX_KIND_PLAN]; k++) {
        const size_t r = script->first_round_of_plan[k];
        uint64_t n_entries = 0;
        for (size_t i = pattern->round_start[r]; i < pattern->round_start[r + 1]; i++) {
            const px_pattern_message *message = &pattern->messages[i];
            if (message->source == script->rank || message->destination == script->rank)
                n_entries += message->bytes / script->rounds[r].entry_bytes;
        }
        most = n_entries > most ? n_entries : most;
    }
    return most < UINT64_MAX / 2 / BYTES_PER_ENTRY ? most * BYTES_PER_ENTRY : UINT64_MAX / 2;
}

/* A line of a few characters can ask for more than the machine has. Both buffers count twice, as
 * pexch keeps its own beside those of the plain ways. */
static bool fits_memory(const px_script *script, const px_pattern *pattern, px_bench *bench)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t needed =
        2 * (script->outbox_bytes + script->inbox_bytes) + bytes_for_plans(script, pattern);
    return needed <= memory ||
           px_problem_set(&bench->problem, "rank %d needs %s for its messages, and its node has %s",
                          bench->rank, px_format_bytes(needed).text, px_format_bytes(memory).text);
}

bool px_script_make(px_script *script, px_bench *bench, const px_pattern *pattern)
{
    *script = (px_script){
        .rank = bench->rank,
        .n_ranks = bench->n_ranks,
        .n_rounds = pattern->n_rounds,
        .rounds = px_bench_allocate(pattern->n_rounds, sizeof *script->rounds),
    };
    for (size_t r = 0; r < script->n_rounds; r++)
        survey_round(script, pattern, r);
    px_assign_handles(script, pattern);
    if (!px_bench_all(bench, fits_memory(script, pattern, bench))) {
        px_script_free(script);
        return false;
    }
    list_messages(script, pattern);
    return true;
}

static bool read_pattern(px_pattern *pattern, px_bench *bench)
{
    const char *path = bench->arguments.operand;
    const char *trace = getenv("PEXCH_TRACE");
    if (trace && px_is_same_file(trace, path))
        return px_problem_set(&bench->problem,
                              "%s would be overwritten, as PEXCH_TRACE names it; unset that", path);
    if (!px_pattern_load(pattern, path, &bench->problem))
        return false;
    if (pattern->n_ranks != bench->n_ranks)
        return px_problem_set(
            &bench->problem, "%s needs %d rank%s, and this job has %d; start it with mpiexec -n %d",
            path, pattern->n_ranks, pattern->n_ranks == 1 ? "" : "s", bench->n_ranks,
            pattern->n_ranks);
    return pattern->n_rounds > 0 || px_problem_set(&bench->problem, "%s holds no round", path);
}

/* The other ranks need the kinds, but no text. */
static void share_names(px_pattern *pattern, const px_bench *bench)
{
    px_bench_share(bench, &pattern->n_names, sizeof pattern->n_names);
    if (bench->rank != 0) {
        pattern->round_name = px_bench_allocate(pattern->n_rounds, sizeof *pattern->round_name);
        pattern->names = px_bench_allocate(pattern->n_names, sizeof *pattern->names);
    }
    px_bench_share(bench, pattern->round_name, pattern->n_rounds * sizeof *pattern->round_name);
    px_bench_share(bench, pattern->names, pattern->n_names * sizeof *pattern->names);
    for (size_t i = 0; bench->rank != 0 && i < pattern->n_names; i++)
        pattern->names[i].text = NULL;
}

/* Only rank 0 reads, as only it has standard input, and perhaps the file. */
static void share_pattern(px_pattern *pattern, const px_bench *bench)
{
    px_bench_share(bench, &pattern->n_rounds, sizeof pattern->n_rounds);
    if (bench->rank != 0)
        pattern->round_start = px_bench_allocate(pattern->n_rounds + 1, sizeof(size_t));
    px_bench_share(bench, pattern->round_start, (pattern->n_rounds + 1) * sizeof(size_t));
    pattern->n_messages = pattern->round_start[pattern->n_rounds];
    if (bench->rank != 0)
        pattern->messages = px_bench_allocate(pattern->n_messages, sizeof *pattern->messages);
    px_bench_share(bench, pattern->messages, pattern->n_messages * sizeof *pattern->messages);
    share_names(pattern, bench);
}

static bool load(px_script *script, px_bench *bench)
{
    int64_t most_rounds = PX_PATTERN_MOST_ROUNDS;
    if (!px_argument_integer(&bench->arguments, "rounds", 1, PX_PATTERN_MOST_ROUNDS, &most_rounds,
                             &bench->problem))
        return px_bench_misuse(bench);
    px_pattern pattern = {0};
    bool ok = px_bench_all(bench, bench->rank != 0 || read_pattern(&pattern, bench));
    if (ok) {
        if (pattern.n_rounds > (size_t)most_rounds)
            pattern.n_rounds = (size_t)most_rounds;
        share_pattern(&pattern, bench);
        ok = px_script_make(script, bench, &pattern);
    }
    px_pattern_free(&pattern);
    return ok;
}

bool px_script_run(px_bench *bench, bool (*command)(px_bench *bench, pexch_context *context,
                                                    const px_script *script))
{
    px_script script = {0};
    pexch_context *context = load(&script, bench) ? px_bench_context(bench, NULL) : NULL;
    bool ok = context && command(bench, context, &script);
    pexch_context_destroy(context);
    px_script_free(&script);
    return ok;
}

static void describe_kinds(const px_script *script, px_sheet *sheet)
{
    static const px_column facts[PX_KIND_COUNT] = {{"channel_rounds", " channel", 0},
                                                   {"neighbors_rounds", " neighbors", 0},
                                                   {"plan_rounds", " plan", 0},
                                                   {"known_rounds", " known", 0}};
    for (int kind = 0; kind < PX_KIND_COUNT; kind++) {
        const size_t count = script->n_rounds_of[kind];
        px_sheet_integer(
            px_sheet_fact(sheet, facts[kind].key, count > 0 ? facts[kind].heading : NULL), count);
    }
}

void px_script_describe(const px_script *script, px_bench *bench)
{
    px_sheet *sheet = &bench->sheet;
    px_sheet_text(px_sheet_fact(sheet, "file", "File"), bench->arguments.operand);
    px_sheet_integer(px_sheet_fact(sheet, "rounds", "Rounds"), script->n_rounds);
    if (script->n_rounds_of[PX_KIND_CHANNEL] < script->n_rounds)
        describe_kinds(script, sheet);
    px_sheet_integer(px_sheet_fact(sheet, "messages", "Messages"), script->total_messages);
    px_sheet_bytes(px_sheet_fact(sheet, "bytes", "Volume"), script->total_bytes);
    if (script->n_rounds_without_plan > 0)
        px_sheet_note(
            sheet,
            "The plans have more than %d patterns, so %zu of their rounds are played as known.",
            PX_MOST_HANDLES, script->n_rounds_without_plan);
}

void px_script_free(px_script *script)
{
    free(script->rounds);
    free(script->sends);
    free(script->recvs);
    free(script->outbox);
    *script = (px_script){0};
}

const px_script_round *px_play_begin_round(px_play *play)
{
    const px_script *script = play->script;
    if (!play->round || ++play->round == script->rounds + script->n_rounds)
        play->round = script->rounds;
    play->serial++;
    play->n_arrivals = 0;
    play->arrivals_digest = 0;
    return play->round;
}

void px_play_write(const px_play *play, const pexch_message *send, void *space)
{
    uint64_t key = message_key(play->script->rank, send->rank, send->count);
    px_payload_fill(space, send->count, payload_seed(play, key));
}

void px_play_write_outbox(const px_play *play)
{
    const pexch_message *sends = play->round->sends;
    for (size_t i = 0; i < play->round->n_sends; i++)
        px_play_write(play, &sends[i], (void *)sends[i].data);
}

void px_play_read(px_play *play, int source, const void *data, size_t bytes)
{
    const px_script *script = play->script;
    uint64_t key = message_key(source, script->rank, bytes);
    play->n_arrivals++;
    play->arrivals_digest += key;
    if (!px_payload_holds(data, bytes, payload_seed(play, key)))
        px_bench_abort("%s: round %td: wrong data in the %zu bytes from rank %d to rank %d",
                       play->name, play->round - script->rounds + 1, bytes, source, script->rank);
}

void px_play_read_recvs(px_play *play)
{
    for (size_t i = 0; i < play->round->n_arrivals; i++) {
        const pexch_slot *recv = &play->round->recvs[i];
        px_play_read(play, recv->rank, recv->data, recv->count);
        /* All variants receive here, and none may pass on what another has delivered. */
        *(unsigned char *)recv->data ^= 1U;
    }
}

void px_play_end_round(const px_play *play)
{
    const px_script_round *round = play->round;
    if (play->n_arrivals != round->n_arrivals || play->arrivals_digest != round->arrivals_digest)
        px_bench_abort("%s: round %td: the %zu messages that rank %d got are not the %zu sent",
                       play->name, round - play->script->rounds + 1, play->n_arrivals,
                       play->script->rank, round->n_arrivals);
}
