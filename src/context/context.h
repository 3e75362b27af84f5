/* A context: the engine, the peers, and the handles and requests that use them. */
#ifndef PX_CONTEXT_CONTEXT_H
#define PX_CONTEXT_CONTEXT_H

#include "context/finalize.h"
#include "context/spool.h"
#include "link/device_buffer.h"
#include "message/transfer.h"

#include <stdio.h>

struct pexch_context {
    px_engine engine; /* first, so that a request finds its context */
    px_peers peers;
    struct px_frame *open;   /* the nonblocking requests, in the order of their start */
    uint64_t calls;          /* collective ones so far, which is the same number on every rank */
    const char *hashed_name; /* of the latest collective call, since most come in runs */
    uint64_t name_hash;
    size_t holders;  /* the user, handles and open requests: any of them may be the last to end */
    bool closed;     /* it communicates no more */
    bool active;     /* it has ranks, and is not closed */
    bool is_drained; /* every rank has come to its end */
    bool swaps;      /* calls may try px_try_swap */
    bool swaps_over_mpi; /* pexch_exchange_buf may try px_swap_over_mpi */
    bool is_observed;    /* it keeps statistics or a trace */
    bool mpi_writes;     /* MPI may still use its memory, which is therefore never freed */
    MPI_Comm host;       /* the ranks that could share memory, while it is being made */
    px_finalizer finalizer;
    struct px_handle *handles;
    px_devices devices;
    int64_t plan_turn;               /* from which the next plan looks for its number */
    struct px_run_count *run_counts; /* under PEXCH_CHECK; see deadlock.c */
    px_counters unlisted;            /* of the operations that no table shows */

    /* For PEXCH_STATS and PEXCH_TRACE. Only rank 0 has the files. */
    FILE *stats_file, *trace_file;
    struct px_account *accounts;
    px_spool *spool;         /* this rank's share of the trace */
    uint64_t trace_position; /* of its latest round; see trace.h */
    unsigned n_setups;       /* create calls under way, whose reductions are not the user's */
};

static inline pexch_context *px_context_of(const pexch_request *request)
{
    return (pexch_context *)request->engine;
}

/* Whether it was made from MPI_COMM_NULL. */
static inline bool px_context_inert(const pexch_context *context)
{
    return context->engine.size == 0;
}

void px_context_free(pexch_context *context);

static inline void px_context_release(pexch_context *context)
{
    if (--context->holders == 0)
        px_context_free(context);
}

#endif
