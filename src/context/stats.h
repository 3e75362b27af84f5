/* The table that PEXCH_STATS asks for. */
#ifndef PX_CONTEXT_STATS_H
#define PX_CONTEXT_STATS_H

#include "context/handle.h"

enum { PX_TITLE_BYTES = 256 };

/* Plain data, so that it can be sent. */
typedef struct px_figures {
    char title[PX_TITLE_BYTES];
    px_counters counters;
} px_figures;

typedef struct px_account {
    px_figures sum;
    /* Over the ranks, when rank 0 merges them. */
    int n_ranks;
    uint64_t most_calls;
    double least[PX_PHASE_COUNT], most[PX_PHASE_COUNT];
    UT_hash_handle hh;
} px_account;

static inline bool px_keeps_stats(const pexch_context *context)
{
    return context->engine.settings.stats[0] != '\0' && !px_context_inert(context);
}

/* Opens it if need be. NULL, after a warning, if there is no memory. */
px_account *px_account_for(pexch_context *context, const char *title);

/* Local: on rank 0, opens the file. */
void px_stats_open(pexch_context *context, px_error *error);

/* For a request that has just been opened: starts its clock and, if handle is NULL, books it under
 * the name of its call. */
PX_COLD void px_stats_begin_call(pexch_request *request, const px_handle *handle);

/* Adds a handle's figures to those of its name, which outlast it. */
void px_stats_book(const px_handle *handle);

/* Collective. */
void px_stats_write(pexch_context *context);

#endif
