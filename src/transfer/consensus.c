/* Why it is correct: contributions and flags go up the tree, the roots swap what they have, and the
 * outcome goes down. Each root folds the same contributions in the same order, so all ranks end
 * with the same bits. If two roots have different signatures, every root sees one that is not its
 * own. */
#include "transfer/consensus.h"

#include <string.h>

typedef struct px_consensus {
    px_combine *combine;
    px_stage *then, *if_agreed;
    px_buffer *
        partial; /* this rank's contribution, then its subtree's, then the outcome; NULL if empty */
    /* The partial and the children's, or the roots'. */
    px_buffer *contributions[1 + 2 * PX_TREE_WIDTH];
} px_consensus;

static inline bool troubled(pexch_request *request)
{
    if (request->disagreed)
        request->flags |= PX_FLAG_TROUBLE;
    return request->flags & PX_FLAG_TROUBLE;
}

static inline void send_partial(pexch_request *request, int rank)
{
    px_buffer *partial = request->consensus->partial;
    px_outgoing send = {.rank = rank};
    if (partial)
        send = px_outgoing_buffer(rank, px_buffer_retain(partial));
    send.flags = PX_RAW;
    px_send(request, PX_LANE_CONSENSUS, &send);
}

static inline void await_contribution(pexch_request *request, int rank, px_buffer **contribution)
{
    *contribution = NULL;
    px_receive(request, PX_LANE_CONSENSUS,
               &(px_incoming){.rank = rank, .bytes = PX_ANY_SIZE, .buffer = contribution});
}

/* The contributions one after the other; NULL if all are empty. */
static px_buffer *join(px_engine *engine, px_buffer *const *contributions, int count)
{
    size_t bytes = 0;
    px_buffer *last = NULL;
    for (int i = 0; i < count; i++) {
        if (contributions[i] && contributions[i]->bytes > 0) {
            bytes += contributions[i]->bytes;
            last = contributions[i];
        }
    }
    if (!last || last->bytes == bytes)
        return last ? px_buffer_retain(last) : NULL;
    px_buffer *joined = px_buffer_new_vital(engine, bytes);
    size_t at = 0;
    for (int i = 0; joined && i < count; i++) {
        if (contributions[i]) {
            memcpy(joined->data + at, contributions[i]->data, contributions[i]->bytes);
            at += contributions[i]->bytes;
        }
    }
    return joined;
}

PX_INLINE px_buffer *combine(pexch_request *request, px_buffer *const *contributions, int count)
{
    px_buffer *first = contributions[0];
    int n_alike = 0;
    while (first && n_alike < count && contributions[n_alike] &&
           contributions[n_alike]->bytes == first->bytes)
        n_alike++;
    if (!first || n_alike < count) {
        request->flags |= PX_FLAG_TROUBLE;
        return NULL;
    }
    const bool is_mine_alone = first->holders == 1 && first->data == first->body;
    px_buffer *sum = is_mine_alone || count == 1
                         ? px_buffer_retain(first)
                         : px_buffer_new_vital(request->engine, first->bytes);
    for (int i = 1; sum && i < count; i++)
        request->consensus->combine(request, sum->data, (i == 1 ? first : sum)->data,
                                    contributions[i]->data);
    return sum;
}

/* Makes the first count contributions the partial. */
PX_INLINE void fold(pexch_request *request, int count)
{
    px_consensus *consensus = request->consensus;
    if (troubled(request))
        consensus->partial = NULL;
    else if (consensus->combine)
        consensus->partial = combine(request, consensus->contributions, count);
    else
        consensus->partial = join(request->engine, consensus->contributions, count);
    for (int i = 0; i < count; i++)
        px_buffer_release(request->engine, consensus->contributions[i]);
}

static void announce(pexch_request *request)
{
    const px_tree *tree = &request->engine->tree;
    fold(request, tree->parent < 0 ? tree->n_roots : 1);
    for (int i = tree->n_children - 1; i >= 0; i--)
        send_partial(request, tree->children[i]);
    px_then(request, request->consensus->then);
}

static void pass_up(pexch_request *request)
{
    const px_engine *engine = request->engine;
    const px_tree *tree = &engine->tree;
    px_consensus *consensus = request->consensus;
    if (tree->n_children > 0)
        fold(request, 1 + tree->n_children);
    if (tree->parent >= 0) {
        send_partial(request, tree->parent);
        px_buffer_release(request->engine, consensus->partial);
        await_contribution(request, tree->parent, &consensus->contributions[0]);
    }
    for (int i = 0; i < tree->n_roots; i++)
        if (tree->roots[i] != engine->rank)
            send_partial(request, tree->roots[i]);
    for (int i = 0; i < tree->n_roots; i++) {
        if (tree->roots[i] == engine->rank)
            consensus->contributions[i] = consensus->partial;
        else
            await_contribution(request, tree->roots[i], &consensus->contributions[i]);
    }
    consensus->partial = NULL;
    px_then(request, announce);
}

/* The contribution is put where its first reader can read it, if that spares a copy. */
static px_buffer *copy_contribution(px_engine *engine, const px_contribution *contribution)
{
    const px_tree *tree = &engine->tree;
    px_buffer *buffer = NULL;
    if (contribution->bytes <= PX_SLOT_BODY_BYTES || tree->n_children > 0)
        buffer = px_buffer_new_private(engine, contribution->bytes);
    else if (tree->n_roots > 1)
        buffer =
            px_buffer_new(engine, tree->roots[tree->roots[0] == engine->rank], contribution->bytes);
    else
        buffer = px_buffer_new(engine, tree->parent, contribution->bytes);
    if (buffer)
        px_copy_short(buffer->data, contribution->data, contribution->bytes);
    else
        px_engine_starved(engine, contribution->bytes);
    return buffer;
}

void px_consensus_on_flags(pexch_request *request, const px_contribution *contribution,
                           px_stage *then)
{
    px_engine *engine = request->engine;
    /* Before the last outcome goes, since the contribution may lie in it. */
    px_buffer *own =
        contribution && contribution->bytes > 0 ? copy_contribution(engine, contribution) : NULL;
    if (request->consensus)
        px_consensus_discard(request);
    else
        request->consensus = px_scratch(request, 1, sizeof(px_consensus));
    px_consensus *consensus = request->consensus;
    if (!consensus)
        return;
    consensus->combine = own ? contribution->combine : NULL;
    consensus->then = then;
    consensus->partial = own;
    if (engine->tree.n_children == 0) {
        pass_up(request);
        return;
    }
    consensus->contributions[0] = own;
    for (int i = 0; i < engine->tree.n_children; i++)
        await_contribution(request, engine->tree.children[i], &consensus->contributions[1 + i]);
    px_then(request, pass_up);
}

void px_consensus_start(pexch_request *request, const px_contribution *contribution, px_stage *then)
{
    if (px_failed(request))
        request->flags |= PX_FLAG_TROUBLE;
    px_consensus_on_flags(request, px_failed(request) ? NULL : contribution, then);
}

static void judge(pexch_request *request)
{
    if (request->flags & PX_FLAG_TROUBLE)
        px_explain(request);
    else
        px_then(request, request->consensus->if_agreed);
}

void px_agree(pexch_request *request, const px_contribution *contribution, px_stage *then)
{
    px_consensus_start(request, contribution, judge);
    if (request->consensus)
        request->consensus->if_agreed = then;
}

px_buffer *px_outcome(const pexch_request *request)
{
    return request->consensus ? request->consensus->partial : NULL;
}

void px_consensus_discard(pexch_request *request)
{
    if (request->consensus) {
        px_buffer_release(request->engine, request->consensus->partial);
        request->consensus->partial = NULL;
    }
}
