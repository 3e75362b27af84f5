/* A rank that has waited a while for a plan's run or a tagged message tells the ranks that it waits
 * for. One that is blocked itself, and has not started what is needed, passes that on.
 *
 * Why it is correct: a rank stays blocked for as long as another has not started what it needs, and
 * a blocked rank starts nothing. So a blockage that its receiver has not lifted still holds, with
 * the whole chain behind it, however old it is. The chain is a deadlock if it is longer than there
 * are ranks, or if it ends in a collective call that one of its ranks has yet to start. */
#include "context/deadlock.h"

#include "message/match.h"

/* Outlives its plan, as a rank may destroy one for which another still waits. */
typedef struct px_run_count {
    uint64_t key, n_runs;
    UT_hash_handle hh;
} px_run_count;

static px_run_count *run_count_of(const pexch_context *context, uint64_t key)
{
    px_run_count *count = NULL;
    HASH_FIND(hh, context->run_counts, &key, sizeof key, count);
    return count;
}

void px_deadlock_count_run(pexch_request *request)
{
    pexch_context *context = px_context_of(request);
    px_run_count *count = run_count_of(context, request->key);
    if (!count && (count = px_engine_take(request->engine, sizeof *count))) {
        *count = (px_run_count){.key = request->key};
        HASH_ADD(hh, context->run_counts, key, sizeof count->key, count);
        if (!count->hh.tbl)
            px_engine_starved(request->engine, sizeof(UT_hash_table));
    }
    if (count)
        count->n_runs++;
}

void px_deadlock_forget_runs(pexch_context *context)
{
    HASH_CLEAR(hh, context->run_counts);
}

static uint64_t runs_started(const pexch_context *context, uint64_t key)
{
    const px_run_count *count = run_count_of(context, key);
    return count ? count->n_runs : 0;
}

/* NULL unless the peer is blocked until this rank starts something. */
static const px_blockage *blockage_of(const pexch_context *context, const px_peer *peer)
{
    if (!peer->blockage)
        return NULL;
    const px_blockage *blockage = (const px_blockage *)(const void *)peer->blockage->body;
    const uint64_t n_started =
        px_needs_credit(blockage->key) ? peer->n_tagged_sent : runs_started(context, blockage->key);
    return n_started < blockage->number ? blockage : NULL;
}

/* This rank, and all that are known to wait for it. */
static px_blockage join_blockages(const pexch_request *request)
{
    const pexch_context *context = px_context_of(request);
    px_blockage joined = {.key = request->key,
                          .fewest_calls = context->calls,
                          .laggard = request->engine->rank,
                          .chain = 1};
    px_request_describe(request, joined.laggards_call, sizeof joined.laggards_call);
    for (const px_link *link = request->engine->links->table; link; link = link->hh.next) {
        const px_blockage *theirs = blockage_of(context, (const px_peer *)link);
        if (theirs && theirs->chain >= joined.chain)
            joined.chain = theirs->chain + 1;
        if (theirs && (theirs->fewest_calls < joined.fewest_calls ||
                       (theirs->fewest_calls == joined.fewest_calls &&
                        joined.laggard == request->engine->rank))) {
            joined.fewest_calls = theirs->fewest_calls;
            joined.laggard = theirs->laggard;
            memcpy(joined.laggards_call, theirs->laggards_call, sizeof joined.laggards_call);
        }
    }
    return joined;
}

static bool is_among(px_awaited awaited, int rank)
{
    size_t i = 0;
    while (i < awaited.count && awaited.ranks[i] != rank)
        i++;
    return i < awaited.count;
}

/* Of a plan's neighbours a few will do, as a deadlock lies behind each that stays awaited. */
static bool awaits_message(const pexch_request *request, const px_peer *peer)
{
    const px_posted_receive *posted = peer->posted;
    for (const px_poller *poller = request->engine->pollers; poller; poller = poller->next)
        if (poller->request == request)
            return is_among(px_list_awaited(request), peer->link.rank);
    while (posted && posted->request != request)
        posted = posted->next;
    return posted && peer->link.rank != request->engine->rank;
}

/* Tells each rank that the request waits for, unless that is what it was told last. */
static void pass_on(pexch_request *request, px_blockage *blockage)
{
    px_envelope envelope = {0};
    px_set_form(&envelope, PX_FORM_BLOCKED);
    for (px_link *link = request->engine->links->table; link; link = link->hh.next) {
        px_peer *peer = (px_peer *)link;
        if (!awaits_message(request, peer))
            continue;
        blockage->number = px_needs_credit(request->key)
                               ? peer->n_tagged_arrived + 1
                               : runs_started(px_context_of(request), request->key);
        const uint64_t hash = px_hash_bytes(blockage, offsetof(px_blockage, laggards_call));
        if (hash != peer->last_report_hash)
            px_link_post(request->engine, &(px_path){.link = link, .flags = PX_THROUGH_MPI},
                         &envelope, blockage, sizeof *blockage);
        peer->last_report_hash = hash;
    }
}

static void look_for_deadlock(pexch_request *request)
{
    px_engine *engine = request->engine;
    px_blockage blockage = join_blockages(request);
    const bool is_collective = px_space_of(request->key) == PX_KEY_CALL;
    if (is_collective ? px_key(PX_KEY_CALL, blockage.fewest_calls) < request->key
                      : blockage.chain > engine->size) {
        char call[PX_SENTENCE_BYTES / 2];
        px_request_describe(request, call, sizeof call);
        px_engine_break(engine, PEXCH_ERR_MISMATCH,
                        "ranks wait for each other: rank %d in %s, and rank %d in %s",
                        blockage.laggard, blockage.laggards_call, engine->rank, call);
    } else if (!is_collective) {
        pass_on(request, &blockage);
    }
}

void px_wait_unless_deadlocked(pexch_request *request)
{
    /* About 4 ms. A power of two, so that adding it to the clock is exact. */
    const double patience = 0x1p-8;
    request->engine->stall.last_look = 0;
    for (px_wait_at_most(request, patience); !request->over; px_wait_at_most(request, patience))
        look_for_deadlock(request);
}
