/* Why it is correct: contributions and flags go up the tree, the roots swap what they have, and the
 * outcome goes down. Each root folds the same contributions in the same order, so all ranks end
 * with the same bits. If two roots have different signatures, every root sees one that is not its
 * own.
 *
 * Each step is compiled twice, for contributions that are combined and for those that are joined.
 */
#include "message/consensus.h"

#include "base/pairwise.h"

#include <string.h>

typedef struct px_consensus {
    px_stage *then;
    bool explains;

    /* For contributions that are combined. Each operand from another rank is received into a
     * cell. */
    px_operator *combine;
    size_t bytes, count;
    unsigned char *cells, *result;
    unsigned char *partial; /* this rank's contribution, and then its subtree's */

    /* For contributions that are joined. */
    px_buffer *parts[]; /* by operand; NULL where empty */
} px_consensus;

/* The operands are a rank and its children, or all roots. */
static inline size_t most_operands(const px_tree *tree)
{
    return (size_t)(tree->n_children < tree->n_roots ? tree->n_roots : 1 + tree->n_children);
}

static inline bool troubled(const pexch_request *request)
{
    return PX_UNLIKELY(request->flags & PX_FLAG_TROUBLE);
}

static inline unsigned char *cell(const px_consensus *self, int operand)
{
    return self->cells + (size_t)operand * px_aligned(self->bytes);
}

static inline px_buffer **joined(const pexch_request *request)
{
    return &px_transfers_of(request)->outcome;
}

/* Sends values if they are combined, and else what has been joined. */
PX_INLINE void send_to(pexch_request *request, const px_consensus *self, bool combines, int rank,
                       const void *values)
{
    px_outgoing send = {.rank = rank};
    if (combines && !troubled(request))
        send = (px_outgoing){.rank = rank, .data = values, .bytes = self->bytes};
    else if (!combines && *joined(request))
        send = px_outgoing_buffer(rank, px_buffer_retain(*joined(request)));
    send.flags = PX_RAW;
    px_send(request, PX_LANE_CONSENSUS, &send);
}

PX_INLINE void receive_values(pexch_request *request, const px_consensus *self, int rank, void *to)
{
    if (!to)
        __builtin_unreachable();
    px_receive(request, PX_LANE_CONSENSUS, &(px_incoming){rank, 0, self->bytes, to, NULL});
}

PX_INLINE void receive_part(pexch_request *request, px_consensus *self, int rank, int operand)
{
    self->parts[operand] = NULL;
    px_receive(request, PX_LANE_CONSENSUS,
               &(px_incoming){rank, PX_UNLESS_EMPTY, PX_ANY_SIZE, NULL, &self->parts[operand]});
}

/* Makes this rank's own joined contributions one of the parts. */
static inline void take_own_part(pexch_request *request, px_consensus *self, int operand)
{
    self->parts[operand] = *joined(request);
    *joined(request) = NULL;
}

/* The parts one after the other; NULL if all are empty. */
static px_buffer *concatenate(px_engine *engine, px_buffer *const *parts, int count)
{
    size_t bytes = 0;
    px_buffer *last = NULL;
    for (int i = 0; i < count; i++) {
        if (parts[i] && parts[i]->bytes > 0) {
            bytes += parts[i]->bytes;
            last = parts[i];
        }
    }
    if (!last || last->bytes == bytes)
        return last ? px_buffer_retain(last) : NULL;
    px_buffer *whole = px_buffer_new_vital(engine, bytes);
    size_t at = 0;
    for (int i = 0; whole && i < count; i++) {
        if (parts[i]) {
            memcpy(whole->data + at, parts[i]->data, parts[i]->bytes);
            at += parts[i]->bytes;
        }
    }
    return whole;
}

static void join(pexch_request *request, const px_consensus *self, int count)
{
    *joined(request) = troubled(request) ? NULL : concatenate(request->engine, self->parts, count);
    for (int i = 0; i < count; i++)
        px_buffer_release(request->engine, self->parts[i]);
}

PX_INLINE void combine_pair(const void *consensus, void *out, const void *left, const void *right)
{
    const px_consensus *self = consensus;
    self->combine(out, left, right, self->count);
}

/* Of count operands from the first, own is this rank's partial result. */
static void combine(const px_consensus *self, void *out, int first, int count, int own)
{
    if (count == 1) {
        memcpy(out, self->partial, self->bytes);
        return;
    }
    const void *operands[1 + PX_TREE_WIDTH] = {NULL};
    for (int i = 0; i < count; i++)
        operands[i] = i == own ? self->partial : cell(self, first + i);
    px_pairwise_fold(combine_pair, self, operands, count, cell(self, first),
                     px_aligned(self->bytes), out);
}

PX_INLINE void combine_roots(const px_consensus *self, const px_tree *tree)
{
    if (tree->n_roots != 2)
        combine(self, self->result, 0, tree->n_roots, tree->my_root);
    else if (tree->my_root == 0)
        combine_pair(self, self->result, self->partial, cell(self, 1));
    else
        combine_pair(self, self->result, cell(self, 0), self->partial);
}

PX_INLINE void pass_down(pexch_request *request, px_consensus *self, bool combines)
{
    const px_tree *tree = &request->engine->tree;
    if (!combines)
        join(request, self, tree->parent < 0 ? tree->n_roots : 1);
    else if (tree->parent < 0 && !troubled(request))
        combine_roots(self, tree);
    for (int i = tree->n_children - 1; i >= 0; i--)
        send_to(request, self, combines, tree->children[i], self->result);
    px_then(request, troubled(request) && self->explains ? px_explain : self->then);
}

static void resume_passing_down(pexch_request *request)
{
    px_consensus *self = px_transfers_of(request)->consensus;
    if (self->combine)
        pass_down(request, self, true);
    else
        pass_down(request, self, false);
}

PX_INLINE void swap_with_roots(pexch_request *request, px_consensus *self, bool combines)
{
    const px_tree *tree = &request->engine->tree;
    const int own = tree->my_root, n_roots = tree->n_roots;
    px_transfers *transfers = px_transfers_of(request);
    for (int i = 0; i < n_roots && !transfers->has_contributed; i++)
        if (i != own)
            send_to(request, self, combines, tree->roots[i], self->partial);
    transfers->has_contributed = false;
    if (!combines)
        take_own_part(request, self, own);
    for (int i = 0; i < n_roots; i++) {
        if (i == own)
            continue;
        if (combines)
            receive_values(request, self, tree->roots[i], cell(self, i));
        else
            receive_part(request, self, tree->roots[i], i);
    }
}

static void ask_parent(pexch_request *request, px_consensus *self)
{
    const int parent = request->engine->tree.parent;
    send_to(request, self, self->combine != NULL, parent, self->partial);
    px_consensus_discard(request);
    if (self->combine)
        receive_values(request, self, parent, self->result);
    else
        receive_part(request, self, parent, 0);
}

PX_INLINE void pass_up(pexch_request *request, px_consensus *self, bool combines)
{
    if (request->engine->tree.parent >= 0)
        ask_parent(request, self);
    else
        swap_with_roots(request, self, combines);
    if (px_may_go_on(request))
        pass_down(request, self, combines);
    else
        px_then(request, resume_passing_down);
}

static void fold_children(pexch_request *request)
{
    px_consensus *self = px_transfers_of(request)->consensus;
    const px_tree *tree = &request->engine->tree;
    if (!self->combine) {
        join(request, self, 1 + tree->n_children);
        pass_up(request, self, false);
        return;
    }
    for (int level = 0, done = 0; level < tree->n_levels && !troubled(request); level++) {
        combine(self, self->partial, done, 1 + tree->level_ends[level] - done, 0);
        done = tree->level_ends[level];
    }
    pass_up(request, self, true);
}

static void await_children(pexch_request *request, px_consensus *self)
{
    const px_tree *tree = &request->engine->tree;
    if (!self->combine)
        take_own_part(request, self, 0);
    for (int i = 0; i < tree->n_children; i++) {
        if (self->combine)
            receive_values(request, self, tree->children[i], cell(self, 1 + i));
        else
            receive_part(request, self, tree->children[i], 1 + i);
    }
    px_then(request, fold_children);
}

PX_INLINE void start(pexch_request *request, px_consensus *self, bool combines)
{
    px_transfers_of(request)->consensus = self;
    if (request->engine->tree.n_children > 0)
        await_children(request, self);
    else
        pass_up(request, self, combines);
}

PX_INLINE void start_combining(pexch_request *request, const px_contribution *contribution,
                               px_stage *then, bool explains)
{
    const size_t bytes = contribution->bytes, cell_bytes = px_aligned(bytes);
    const size_t n_cells = 2 + most_operands(&request->engine->tree);
    px_consensus *self = px_scratch(request, 1, px_aligned(sizeof *self) + n_cells * cell_bytes);
    if (!self)
        return;
    unsigned char *memory = (unsigned char *)self + px_aligned(sizeof *self);
    self->then = then;
    self->explains = explains;
    self->combine = contribution->combine;
    self->bytes = bytes;
    self->count = contribution->count;
    self->partial = memory;
    self->result = contribution->result ? contribution->result : memory + cell_bytes;
    self->cells = memory + 2 * cell_bytes;
    px_copy_short(memory, contribution->data, bytes);
    start(request, self, true);
}

/* The contribution is put where its first reader can read it, if that spares a copy. */
static px_buffer *copy_contribution(px_engine *engine, const px_contribution *contribution)
{
    const px_tree *tree = &engine->tree;
    px_buffer *buffer = NULL;
    if (contribution->bytes <= PX_SLOT_BODY_BYTES || tree->n_children > 0)
        buffer = px_buffer_new_private(engine, contribution->bytes);
    else if (tree->n_roots > 1)
        buffer = px_buffer_new(engine, tree->roots[tree->my_root == 0], contribution->bytes);
    else
        buffer = px_buffer_new(engine, tree->parent, contribution->bytes);
    if (buffer)
        px_copy_short(buffer->data, contribution->data, contribution->bytes);
    else
        px_engine_starved(engine, contribution->bytes);
    return buffer;
}

PX_ASIDE static void start_joining(pexch_request *request, const px_contribution *contribution,
                                   px_stage *then, bool explains)
{
    px_engine *engine = request->engine;
    /* Before the last outcome goes, since the contribution may lie in it. */
    px_buffer *own =
        contribution && contribution->bytes > 0 ? copy_contribution(engine, contribution) : NULL;
    px_consensus_discard(request);
    *joined(request) = own;
    px_consensus *self =
        px_scratch(request, 1, sizeof *self + most_operands(&engine->tree) * sizeof(px_buffer *));
    if (!self)
        return;
    *self = (px_consensus){.then = then, .explains = explains};
    start(request, self, false);
}

static inline bool is_combined(const px_contribution *contribution)
{
    return contribution && contribution->combine;
}

void px_consensus_on_flags(pexch_request *request, const px_contribution *contribution,
                           px_stage *then)
{
    if (is_combined(contribution))
        start_combining(request, contribution, then, false);
    else
        start_joining(request, contribution, then, false);
}

void px_agree(pexch_request *request, const px_contribution *contribution, px_stage *then)
{
    if (px_failed(request)) {
        request->flags |= PX_FLAG_TROUBLE;
        start_joining(request, NULL, then, true);
    } else if (is_combined(contribution)) {
        start_combining(request, contribution, then, true);
    } else {
        start_joining(request, contribution, then, true);
    }
}

px_buffer *px_outcome(const pexch_request *request)
{
    return *joined(request);
}

const void *px_combined(const pexch_request *request)
{
    return troubled(request) ? NULL : px_transfers_of(request)->consensus->result;
}

void px_consensus_discard(pexch_request *request)
{
    px_buffer_release(request->engine, *joined(request));
    *joined(request) = NULL;
}
