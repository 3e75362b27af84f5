/* One rank's part in a pattern, laid out so that playing it costs next to nothing, and the judge
 * of what a variant delivers. In the rounds of channels, only the judge knows what arrives. */
#ifndef PX_TOOLS_SCRIPT_H
#define PX_TOOLS_SCRIPT_H

#include "tools/bench/bench.h"
#include "tools/common/pattern.h"

enum { PX_MOST_HANDLES = 256 }; /* of each kind */

typedef struct px_script_round {
    px_pattern_kind kind;
    unsigned handle;            /* among those of its kind */
    const pexch_message *sends; /* by rank; counts are bytes, and data points into the outbox */
    const pexch_slot *recvs;    /* likewise, behind the sends; only if the sizes are known */
    size_t n_sends, n_arrivals;
    size_t entry_bytes;       /* of a plan's round */
    uint64_t arrivals_digest; /* of their sources and sizes */
} px_script_round;

typedef struct px_script {
    int rank, n_ranks;
    size_t n_rounds;
    px_script_round *rounds;
    pexch_message *sends;
    pexch_slot *recvs;
    char *outbox;
    size_t outbox_bytes, inbox_bytes;     /* for the largest round, in px_script_room units */
    uint64_t total_messages, total_bytes; /* of all ranks */
    size_t n_rounds_of[PX_KIND_COUNT], n_handles[PX_KIND_COUNT];
    size_t first_round_of_plan[PX_MOST_HANDLES];
    size_t n_rounds_without_plan; /* for lack of handles; they count as known */
} px_script;

static inline bool px_sizes_are_known(const px_script_round *round)
{
    return round->kind == PX_KIND_PLAN || round->kind == PX_KIND_KNOWN;
}

static inline bool px_script_has_channels(const px_script *script)
{
    return script->n_rounds_of[PX_KIND_CHANNEL] + script->n_rounds_of[PX_KIND_NEIGHBORS] > 0;
}

/* The room for a message in a buffer that holds several: whole cache lines. */
static inline size_t px_script_room(size_t bytes)
{
    return (bytes + 63) / 64 * 64;
}

/* Collective. A failure sets bench->problem and leaves nothing to free. */
bool px_script_make(px_script *script, px_bench *bench, const px_pattern *pattern);

/* Collective. Runs a command on the file that the command line names, as far as its --rounds
 * allows, and on a context with no options. */
bool px_script_run(px_bench *bench, bool (*command)(px_bench *bench, pexch_context *context,
                                                    const px_script *script));

/* The file's name and totals, as facts. */
void px_script_describe(const px_script *script, px_bench *bench);

void px_script_free(px_script *script);

/* One variant's way through a script, which starts again after its last round. */
typedef struct px_play {
    const px_script *script;
    const char *name;
    const px_script_round *round;
    uint64_t serial; /* rounds begun; it enters the data, so that no round's is like another's */
    size_t n_arrivals;
    uint64_t arrivals_digest;
} px_play;

const px_script_round *px_play_begin_round(px_play *play);

/* Writes one message of the round into space, or all of them into the outbox. */
void px_play_write(const px_play *play, const pexch_message *send, void *space);
void px_play_write_outbox(const px_play *play);

/* These end the job if a byte is wrong, or a message is missing or unexpected. */
void px_play_read(px_play *play, int source, const void *data, size_t bytes);
void px_play_read_recvs(px_play *play); /* all of a round of known sizes */
void px_play_end_round(const px_play *play);

#endif
