/* The table that PEXCH_STATS asks for. */
#ifndef PX_CONTEXT_STATS_H
#define PX_CONTEXT_STATS_H

#include "context/handle.h"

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
