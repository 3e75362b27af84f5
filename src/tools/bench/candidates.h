/* Other values of a setting that are worth timing. */
#ifndef PX_TOOLS_CANDIDATES_H
#define PX_TOOLS_CANDIDATES_H

#include "tools/bench/bench.h"

enum { PX_MOST_CANDIDATES = 32 };

typedef struct px_candidate {
    const char *variable;
    char value[24];
    char option[64]; /* "name=value" */
} px_candidate;

typedef struct px_candidates {
    size_t count;
    px_candidate items[PX_MOST_CANDIDATES];
} px_candidates;

/* Collective. Adds the values, given as "a|b" or as NULL for all of the setting's words,
 * but not the one in force. False if the environment holds the setting, as no option can then
 * change it. */
bool px_candidates_add(px_candidates *candidates, const px_bench *bench,
                       const pexch_context *context, const char *name, const char *values);

#endif
