/* The steps of a create call, or of another blocking collective that sets something up. A rank that
 * fails records why and goes on taking part, sending nothing, until the next agreement spreads its
 * error to all. */
#ifndef PX_CHANNEL_SETUP_H
#define PX_CHANNEL_SETUP_H

#include "context/call.h"

typedef struct px_setup {
    pexch_context *context;
    const char *call, *label;
    int rank, size;
    pexch_channel *channel;
    px_error error;      /* this rank's own, not yet spread */
    pexch_status status; /* once this is a failure, it has been reported and every step is void */
} px_setup;

/* Whether there is anything to do. px_setup_end follows in either case. */
bool px_setup_begin(px_setup *setup, pexch_context *context, const char *call, const char *label);
pexch_status px_setup_end(px_setup *setup);

/* The two halves of px_setup_begin. A call that only agrees, and posts nothing, needs no channel.
 */
bool px_setup_init(px_setup *setup, pexch_context *context, const char *call, const char *label);
bool px_setup_open_channel(px_setup *setup);

static inline bool px_setup_ok(const px_setup *setup)
{
    return setup->error.status == PEXCH_OK && setup->status == PEXCH_OK;
}

/* Records PEXCH_ERR_ARGUMENT, and is false. */
#define PX_REJECT(setup, ...)                                                                      \
    (px_error_set(&(setup)->error, PEXCH_ERR_ARGUMENT, __VA_ARGS__), false)

/* That what is not NULL, unless it has no elements. */
bool px_setup_present(px_setup *setup, const char *what, const void *data, size_t count);

/* Collective. Whether no rank has failed and the terms (may be NULL) are equal everywhere. */
bool px_setup_agree(px_setup *setup, const px_term *terms, size_t n_terms);

/* The same without terms. Each of a few values becomes the largest that any rank has there. */
bool px_setup_agree_on_largest(px_setup *setup, int64_t *values, size_t count);

/* Takes the outcome of a public call that was made on the way. Returns whether it succeeded. */
bool px_setup_step(px_setup *setup, pexch_status status);

/* Memory for free(), not cleared. NULL if this rank has failed, now or before. */
void *px_setup_take(px_setup *setup, size_t count, size_t size);

/* A list with room for one more than count items. If NULL, the old one is still there. */
void *px_setup_grow(px_setup *setup, void *list, size_t count, size_t *capacity, size_t size);

/* Adds to what the next delivery takes to rank. */
void px_setup_post(px_setup *setup, int rank, const void *data, size_t bytes);

/* Collective. Delivers what was posted. Returns the number of messages, whose counts are in bytes
 * and which last until the next delivery; 0 if this rank has failed. */
size_t px_setup_deliver(px_setup *setup, const pexch_message **messages);

/* Collective. The same for records of one size, joined in rank order, for free(). */
void *px_setup_collect(px_setup *setup, size_t size, size_t *count);

#endif
