/* What channels and plans have in common. Their structs start with it. */
#ifndef PX_CONTEXT_HANDLE_H
#define PX_CONTEXT_HANDLE_H

#include "context/context.h"

typedef struct px_handle px_handle;

typedef struct px_handle_kind {
    const char *noun; /* "channel" or "plan"; NULL keeps it out of statistics and traces */
    size_t size;      /* of the whole struct */
    void (*clear)(px_handle *handle); /* frees what the struct owns, but not itself */
} px_handle_kind;

struct px_handle {
    pexch_context *context;
    const px_handle_kind *kind;
    const char *name; /* may be NULL */
    const char *call; /* if not NULL, errors name it in place of the call that met them */
    uint64_t id;      /* the same on every rank, and never reused */
    bool busy;        /* a request is open */
    bool destroyed;   /* by the user; it ends with that request */
    size_t growth;    /* the bytes that its calls have taken from the system */
    px_counters counters;
    px_handle *prev, *next;
};

/* A zeroed struct of the kind, with a new id: every rank must call this at the same point,
 * though it does not communicate. NULL if memory has run out, which px_call_agree should then
 * spread. */
px_handle *px_handle_create(pexch_context *context, const px_handle_kind *kind, const char *name);

/* Charges the memory that the context takes from now on to the handle, which may be NULL. */
static inline void px_charge_growth(pexch_context *context, px_handle *handle)
{
    context->engine.pool.growth = handle ? &handle->growth : NULL;
}

/* Accepts NULL. */
void px_handle_destroy(px_handle *handle);

/* All of pexch_channel_stats and pexch_plan_stats. */
pexch_status px_handle_stats(const px_handle *handle, const char *call, pexch_stats *stats);

#endif
