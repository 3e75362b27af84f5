/* A recorded sequence of exchanges, and the reader of its .pattern file. Needs no MPI. */
#ifndef PX_TOOLS_PATTERN_H
#define PX_TOOLS_PATTERN_H

#include "tools/common/lines.h"

enum {
    PX_PATTERN_MOST_RANKS = 1 << 24,
    PX_PATTERN_MOST_ROUNDS = 1 << 26,
    PX_PATTERN_MOST_MESSAGES = 1 << 26,
    PX_PATTERN_VERSION = 2,
    PX_PATTERN_COMMENT_BYTES = 1024
};
/* Of one message. With the limit on messages, this keeps every sum of bytes within 64 bits. */
#define PX_PATTERN_MOST_BYTES (INT64_C(1) << 36)

typedef struct px_pattern_message {
    int source, destination;
    uint64_t bytes;
} px_pattern_message;

typedef enum px_pattern_kind {
    PX_KIND_CHANNEL,
    PX_KIND_NEIGHBORS,
    PX_KIND_PLAN,
    PX_KIND_KNOWN,
    PX_KIND_COUNT
} px_pattern_kind;

/* As a file spells them. */
extern const char *const px_pattern_kinds[PX_KIND_COUNT];

/* What the rounds of one channel, plan or call have in common. */
typedef struct px_pattern_name {
    px_pattern_kind kind;
    char *text; /* any bytes; empty if it has no name */
} px_pattern_name;

/* Round r holds the messages from round_start[r] up to round_start[r + 1], sorted by source and
 * then destination. None is empty, and no pair of ranks occurs twice in a round. */
typedef struct px_pattern {
    int n_ranks;
    size_t n_rounds, n_messages, n_names;
    size_t *round_start;
    px_pattern_message *messages;
    uint32_t *round_name;                   /* by round: its index in names */
    px_pattern_name *names;                 /* all different, in the order of their first rounds */
    char comment[PX_PATTERN_COMMENT_BYTES]; /* the comment lines above `ranks`, as many as fit */
} px_pattern;

/* Memory follows what the file holds, never what it claims. A failure leaves nothing to free. */
bool px_pattern_load(px_pattern *pattern, const char *path, px_problem *problem);
bool px_pattern_read(px_pattern *pattern, px_lines *lines);

void px_pattern_free(px_pattern *pattern);

#endif
