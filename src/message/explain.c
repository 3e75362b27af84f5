/* A second consensus, which finds out what the trouble was. */
#include "message/consensus.h"

#include <limits.h>
#include <string.h>

typedef struct caller {
    int rank; /* INT_MAX for nobody */
    uint64_t signature;
    char call[PX_SENTENCE_BYTES / 2 - 30];
} caller;

typedef struct findings {
    px_error error;      /* of the lowest rank that failed */
    caller first, other; /* the lowest rank, and the lowest with another signature */
} findings;

static void merge_findings(void *out, const void *left, const void *right, size_t count)
{
    (void)count;
    findings *ours = memmove(out, left, sizeof *ours);
    const findings *theirs = right;
    if (theirs->error.rank < ours->error.rank)
        ours->error = theirs->error;

    const caller heard[] = {ours->first, ours->other, theirs->first, theirs->other};
    ours->first = heard[0].rank < heard[2].rank ? heard[0] : heard[2];
    ours->other.rank = INT_MAX;
    for (size_t i = 0; i < sizeof heard / sizeof *heard; i++)
        if (heard[i].rank < ours->other.rank && heard[i].signature != ours->first.signature)
            ours->other = heard[i];
}

static void report(pexch_request *request)
{
    const findings *found = px_combined(request);
    if (found && found->error.rank != INT_MAX) {
        if (!px_failed(request) || request->error->rank != request->engine->rank)
            px_fail_with(request, &found->error);
    } else if (found && found->other.rank != INT_MAX) {
        px_fail(request, PEXCH_ERR_MISMATCH, "rank %d called %s, but rank %d called %s",
                found->first.rank, found->first.call, found->other.rank, found->other.call);
    } else {
        px_fail(request, PEXCH_ERR_MISMATCH, "the ranks are not making the same call");
    }
}

void px_explain(pexch_request *request)
{
    findings own;
    memset(&own, 0, sizeof own);
    own.error.rank = own.other.rank = INT_MAX;
    if (px_failed(request)) {
        own.error.status = request->error->status;
        own.error.rank = request->error->rank;
        memcpy(own.error.text, request->error->text, strlen(request->error->text));
    }
    own.first.rank = request->engine->rank;
    own.first.signature = request->signature;
    px_request_describe(request, own.first.call, sizeof own.first.call);

    /* The differences are now in the contribution, and must not make the ranks refuse it. */
    request->signature = 0;
    request->flags = 0;
    px_consensus_on_flags(request, &(px_contribution){&own, sizeof own, merge_findings, 1, NULL},
                          report);
}
