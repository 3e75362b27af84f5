/* Why it is correct: ballots and facts go up the tree, the roots swap what they have, and the
 * outcome goes down. Each root folds the same ballots in the same order, so all ranks end with the
 * same bits. If two roots have different signatures, every root sees one that is not its own. */
#include "transfer/agree.h"

#include <string.h>

typedef struct px_poll {
    px_combine *combine;
    px_stage *then, *if_agreed;
    px_buffer *tally; /* this rank's ballot, then its subtree's, then the outcome; NULL if empty */
    /* The tally and the children's, or the roots'. */
    px_buffer *ballots[1 + 2 * PX_TREE_WIDTH];
} px_poll;

static inline bool troubled(pexch_request *request)
{
    if (request->disagreed)
        request->facts |= PX_FACT_TROUBLE;
    return request->facts & PX_FACT_TROUBLE;
}

static inline void send_tally(pexch_request *request, int rank)
{
    px_buffer *tally = request->poll->tally;
    px_outgoing send = {.rank = rank};
    if (tally)
        send = px_outgoing_buffer(rank, px_buffer_retain(tally));
    send.flags = PX_RAW;
    px_send(request, PX_LANE_VOTE, &send);
}

static inline void await_ballot(pexch_request *request, int rank, px_buffer **ballot)
{
    *ballot = NULL;
    px_receive(request, PX_LANE_VOTE,
               &(px_incoming){.rank = rank, .bytes = PX_ANY_SIZE, .buffer = ballot});
}

/* The ballots one after the other; NULL if all are empty. */
static px_buffer *join(px_engine *engine, px_buffer *const *ballots, int count)
{
    size_t bytes = 0;
    px_buffer *last = NULL;
    for (int i = 0; i < count; i++) {
        if (ballots[i] && ballots[i]->bytes > 0) {
            bytes += ballots[i]->bytes;
            last = ballots[i];
        }
    }
    if (!last || last->bytes == bytes)
        return last ? px_buffer_retain(last) : NULL;
    px_buffer *joined = px_buffer_new_vital(engine, bytes);
    size_t at = 0;
    for (int i = 0; joined && i < count; i++) {
        if (ballots[i]) {
            memcpy(joined->data + at, ballots[i]->data, ballots[i]->bytes);
            at += ballots[i]->bytes;
        }
    }
    return joined;
}

PX_INLINE px_buffer *combine(pexch_request *request, px_buffer *const *ballots, int count)
{
    px_buffer *first = ballots[0];
    int n_alike = 0;
    while (first && n_alike < count && ballots[n_alike] && ballots[n_alike]->bytes == first->bytes)
        n_alike++;
    if (!first || n_alike < count) {
        request->facts |= PX_FACT_TROUBLE;
        return NULL;
    }
    const bool is_mine_alone = first->holders == 1 && first->data == first->body;
    px_buffer *sum = is_mine_alone || count == 1
                         ? px_buffer_retain(first)
                         : px_buffer_new_vital(request->engine, first->bytes);
    for (int i = 1; sum && i < count; i++)
        request->poll->combine(request, sum->data, (i == 1 ? first : sum)->data, ballots[i]->data);
    return sum;
}

/* Makes the first count ballots the tally. */
PX_INLINE void fold(pexch_request *request, int count)
{
    px_poll *poll = request->poll;
    if (troubled(request))
        poll->tally = NULL;
    else if (poll->combine)
        poll->tally = combine(request, poll->ballots, count);
    else
        poll->tally = join(request->engine, poll->ballots, count);
    for (int i = 0; i < count; i++)
        px_buffer_release(request->engine, poll->ballots[i]);
}

static void announce(pexch_request *request)
{
    const px_tree *tree = &request->engine->tree;
    fold(request, tree->parent < 0 ? tree->n_roots : 1);
    for (int i = tree->n_children - 1; i >= 0; i--)
        send_tally(request, tree->children[i]);
    px_then(request, request->poll->then);
}

static void pass_up(pexch_request *request)
{
    const px_engine *engine = request->engine;
    const px_tree *tree = &engine->tree;
    px_poll *poll = request->poll;
    if (tree->n_children > 0)
        fold(request, 1 + tree->n_children);
    if (tree->parent >= 0) {
        send_tally(request, tree->parent);
        px_buffer_release(request->engine, poll->tally);
        await_ballot(request, tree->parent, &poll->ballots[0]);
    }
    for (int i = 0; i < tree->n_roots; i++)
        if (tree->roots[i] != engine->rank)
            send_tally(request, tree->roots[i]);
    for (int i = 0; i < tree->n_roots; i++) {
        if (tree->roots[i] == engine->rank)
            poll->ballots[i] = poll->tally;
        else
            await_ballot(request, tree->roots[i], &poll->ballots[i]);
    }
    poll->tally = NULL;
    px_then(request, announce);
}

/* The ballot is put where its first reader can read it, if that spares a copy. */
static px_buffer *copy_ballot(px_engine *engine, const px_ballot *ballot)
{
    const px_tree *tree = &engine->tree;
    px_buffer *buffer = NULL;
    if (ballot->bytes <= PX_SLOT_BODY_BYTES || tree->n_children > 0)
        buffer = px_buffer_new_private(engine, ballot->bytes);
    else if (tree->n_roots > 1)
        buffer = px_buffer_new(engine, tree->roots[tree->roots[0] == engine->rank], ballot->bytes);
    else
        buffer = px_buffer_new(engine, tree->parent, ballot->bytes);
    if (buffer)
        px_copy_short(buffer->data, ballot->data, ballot->bytes);
    else
        px_engine_starved(engine, ballot->bytes);
    return buffer;
}

void px_vote_on_facts(pexch_request *request, const px_ballot *ballot, px_stage *then)
{
    px_engine *engine = request->engine;
    /* Before the last outcome goes, since the ballot may lie in it. */
    px_buffer *own = ballot && ballot->bytes > 0 ? copy_ballot(engine, ballot) : NULL;
    if (request->poll)
        px_vote_discard(request);
    else
        request->poll = px_scratch(request, 1, sizeof(px_poll));
    px_poll *poll = request->poll;
    if (!poll)
        return;
    poll->combine = own ? ballot->combine : NULL;
    poll->then = then;
    poll->tally = own;
    if (engine->tree.n_children == 0) {
        pass_up(request);
        return;
    }
    poll->ballots[0] = own;
    for (int i = 0; i < engine->tree.n_children; i++)
        await_ballot(request, engine->tree.children[i], &poll->ballots[1 + i]);
    px_then(request, pass_up);
}

void px_vote(pexch_request *request, const px_ballot *ballot, px_stage *then)
{
    if (px_failed(request))
        request->facts |= PX_FACT_TROUBLE;
    px_vote_on_facts(request, px_failed(request) ? NULL : ballot, then);
}

static void judge(pexch_request *request)
{
    if (request->facts & PX_FACT_TROUBLE)
        px_explain(request);
    else
        px_then(request, request->poll->if_agreed);
}

void px_agree(pexch_request *request, const px_ballot *ballot, px_stage *then)
{
    px_vote(request, ballot, judge);
    if (request->poll)
        request->poll->if_agreed = then;
}

px_buffer *px_outcome(const pexch_request *request)
{
    return request->poll ? request->poll->tally : NULL;
}

void px_vote_discard(pexch_request *request)
{
    if (request->poll) {
        px_buffer_release(request->engine, request->poll->tally);
        request->poll->tally = NULL;
    }
}
