/* The channels and plans that a pattern's rounds are played on. */
#ifndef PX_TOOLS_HANDLES_H
#define PX_TOOLS_HANDLES_H

#include "tools/bench/script.h"

/* Gives each of the script's rounds its kind and its handle, alike on every rank.
 *
 * A name of a channel gets a channel. A name of a plan gets a plan for each of its patterns, where
 * rounds whose sizes differ by one factor, as for a scalar and a vector, have the same pattern.
 * Past PX_MOST_HANDLES of a kind, names share the last channel, and a plan's rounds become known
 * ones. */
void px_assign_handles(px_script *script, const px_pattern *pattern);

/* Collective. Make the script's handle of that index. */
pexch_channel *px_make_neighbor_channel(const px_script *script, size_t index,
                                        pexch_context *context, const char *name);
/* Its array is the outbox, with a round's entry_bytes at each index. */
pexch_plan *px_make_plan(const px_script *script, size_t index, pexch_context *context,
                         const char *name);

#endif
