/* Why it is correct: ranks that swap values combine the same operands in the same order, and the
 * others are sent the outcome, so all end with the same bits. Flags ride on every message. Each
 * rank's signature is compared along some path to every other, and a difference becomes a flag.
 *
 * The steps are compiled twice, for contributions that are combined and for those that are joined.
 */
#include "message/swap.h"

#include <string.h>

typedef struct px_consensus {
    px_stage *then, *on_trouble;
    const px_consensus_step *step;

    /* For contributions that are combined. Each step has new memory for its operands, since the
     * values of earlier steps may still be on their way. */
    px_operator *combine;
    size_t bytes, count;
    unsigned char *operands;
    void *value;  /* what has been combined so far */
    void *result; /* the caller's place for the last value, or NULL */

    /* For contributions that are joined. */
    px_buffer *parts[]; /* by operand; NULL where empty */
} px_consensus;

static inline bool troubled(const pexch_request *request)
{
    return PX_UNLIKELY(request->flags & PX_FLAG_TROUBLE);
}

static inline unsigned char *operand(const px_consensus *self, int index)
{
    return self->operands + (size_t)index * px_aligned(self->bytes);
}

static inline px_buffer **joined(const pexch_request *request)
{
    return &px_transfers_of(request)->outcome;
}

PX_INLINE void send_to(pexch_request *request, const px_consensus *self, bool combines,
                       const px_rank_list *list)
{
    for (int i = 0; i < list->count; i++) {
        px_outgoing send = {.rank = list->ranks[i]};
        if (combines && !troubled(request))
            send = (px_outgoing){.rank = send.rank, .data = self->value, .bytes = self->bytes};
        else if (!combines && *joined(request))
            send = px_outgoing_buffer(send.rank, px_buffer_retain(*joined(request)));
        send.flags = PX_RAW;
        px_send(request, PX_LANE_CONSENSUS, &send);
    }
}

PX_INLINE void post_step(pexch_request *request, px_consensus *self, bool combines)
{
    const px_consensus_step *step = self->step;
    if (!px_transfers_of(request)->has_contributed)
        send_to(request, self, combines, &step->destinations);
    px_transfers_of(request)->has_contributed = false;
    for (int i = 0; i < step->operands.count; i++) {
        const int rank = step->operands.ranks[i];
        if (!combines)
            self->parts[i] = NULL;
        if (i == step->own)
            continue;
        px_receive(request, PX_LANE_CONSENSUS,
                   combines
                       ? &(px_incoming){rank, 0, self->bytes, operand(self, i), NULL}
                       : &(px_incoming){rank, PX_UNLESS_EMPTY, PX_ANY_SIZE, NULL, &self->parts[i]});
    }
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

static void join(pexch_request *request, px_consensus *self)
{
    const int count = self->step->operands.count;
    if (self->step->own >= 0)
        self->parts[self->step->own] = *joined(request);
    else
        px_consensus_discard(request);
    *joined(request) = troubled(request) ? NULL : concatenate(request->engine, self->parts, count);
    for (int i = 0; i < count; i++)
        px_buffer_release(request->engine, self->parts[i]);
}

PX_INLINE void combine_pair(const void *consensus, void *out, const void *left, const void *right)
{
    const px_consensus *self = consensus;
    self->combine(out, left, right, self->count);
}

PX_ASIDE static void combine_any(const px_consensus *self, void *out)
{
    const int count = self->step->operands.count;
    const void *operands[PX_MOST_OPERANDS] = {self->operands};
    for (int i = 0; i < count; i++)
        operands[i] = i == self->step->own ? self->value : operand(self, i);
    if (count == 1)
        memmove(out, operands[0], self->bytes);
    else
        px_pairwise_fold(combine_pair, self, operands, count, self->operands,
                         px_aligned(self->bytes), out);
}

PX_INLINE void combine(px_consensus *self, bool is_last)
{
    const px_consensus_step *step = self->step;
    void *out = is_last && self->result ? self->result : self->operands;
    if (step->operands.count != 2)
        combine_any(self, out);
    else if (step->own == 0)
        combine_pair(self, out, self->value, operand(self, 1));
    else
        combine_pair(self, out, operand(self, 0), self->value);
    self->value = out;
    self->operands = operand(self, step->operands.count);
}

/* Once a step's operands have come. Returns whether another step follows. */
PX_INLINE bool end_step(pexch_request *request, px_consensus *self, bool combines)
{
    const px_steps *steps = &px_peers_of(request->engine)->steps;
    const bool is_last = self->step == steps->last;
    if (!combines)
        join(request, self);
    else if (!troubled(request))
        combine(self, is_last);
    self->step++;
    if (is_last) {
        send_to(request, self, combines, &steps->followers);
        px_then(request, troubled(request) ? self->on_trouble : self->then);
    }
    return !is_last;
}

static px_stage resume;

PX_INLINE void run_steps(pexch_request *request, px_consensus *self, bool combines)
{
    do {
        post_step(request, self, combines);
        if (!px_may_go_on(request)) {
            px_then(request, resume);
            return;
        }
    } while (end_step(request, self, combines));
}

static void resume(pexch_request *request)
{
    px_consensus *self = px_transfers_of(request)->consensus;
    if (self->combine && end_step(request, self, true))
        run_steps(request, self, true);
    else if (!self->combine && end_step(request, self, false))
        run_steps(request, self, false);
}

PX_INLINE px_consensus *begin(pexch_request *request, size_t more_bytes, px_stage *then,
                              px_stage *on_trouble)
{
    px_consensus *self = px_scratch(request, 1, px_aligned(sizeof *self) + more_bytes);
    if (self) {
        self->then = then;
        self->on_trouble = on_trouble;
        self->step = px_peers_of(request->engine)->steps.list;
        self->combine = NULL;
    }
    return px_transfers_of(request)->consensus = self;
}

PX_INLINE void start_combining(pexch_request *request, const px_contribution *contribution,
                               px_stage *then, px_stage *on_trouble)
{
    const size_t stride = px_aligned(contribution->bytes);
    const size_t n_values = 1 + (size_t)px_peers_of(request->engine)->steps.n_operands;
    px_consensus *self = begin(request, n_values * stride, then, on_trouble);
    if (!self)
        return;
    unsigned char *memory = (unsigned char *)self + px_aligned(sizeof *self);
    self->combine = contribution->combine;
    self->bytes = contribution->bytes;
    self->count = contribution->count;
    self->operands = memory + stride;
    self->value = memory;
    self->result = contribution->result;
    px_copy_short(memory, contribution->data, contribution->bytes);
    run_steps(request, self, true);
}

/* The contribution is put where its first reader can read it, if that spares a copy. */
static px_buffer *copy_contribution(px_engine *engine, const px_contribution *contribution)
{
    const px_rank_list *readers = &px_peers_of(engine)->steps.list->destinations;
    px_buffer *buffer = contribution->bytes <= PX_SLOT_BODY_BYTES || readers->count == 0
                            ? px_buffer_new_private(engine, contribution->bytes)
                            : px_buffer_new(engine, readers->ranks[0], contribution->bytes);
    if (buffer)
        px_copy_short(buffer->data, contribution->data, contribution->bytes);
    else
        px_engine_starved(engine, contribution->bytes);
    return buffer;
}

PX_ASIDE static void start_joining(pexch_request *request, const px_contribution *contribution,
                                   px_stage *then, px_stage *on_trouble)
{
    /* Before the last outcome goes, since the contribution may lie in it. */
    px_buffer *own = contribution && contribution->bytes > 0
                         ? copy_contribution(request->engine, contribution)
                         : NULL;
    px_consensus_discard(request);
    *joined(request) = own;
    px_consensus *self = begin(request, PX_MOST_OPERANDS * sizeof(px_buffer *), then, on_trouble);
    if (self)
        run_steps(request, self, false);
}

void px_consensus_start(pexch_request *request, const px_contribution *contribution, px_stage *then,
                        px_stage *on_trouble)
{
    if (contribution && contribution->combine)
        start_combining(request, contribution, then, on_trouble);
    else
        start_joining(request, contribution, then, on_trouble);
}

px_swap_state px_swap_with_other(px_engine *engine, const px_swap *swap)
{
    const px_contribution *own = &swap->contribution;
    const px_envelope envelope = {.bytes = own->bytes,
                                  .key = swap->key | PX_LANE_CONSENSUS,
                                  .signature = px_shortened(swap->signature)};
    const int other = 1 - engine->rank;
    px_buffer *theirs = NULL;
    const px_swap_state state = px_swap_over_mpi(engine, swap->counters, envelope, other, own->data,
                                                 other, own->bytes, &theirs);
    if (state != PX_SWAPPED)
        return state;
    if (own->bytes > 0)
        own->combine(own->result, other ? own->data : theirs->body,
                     other ? theirs->body : own->data, own->count);
    px_pool_give(theirs);
    return PX_SWAPPED;
}

px_buffer *px_outcome(const pexch_request *request)
{
    return *joined(request);
}

const void *px_combined(const pexch_request *request)
{
    return troubled(request) ? NULL : px_transfers_of(request)->consensus->value;
}

void px_consensus_discard(pexch_request *request)
{
    px_buffer_release(request->engine, *joined(request));
    *joined(request) = NULL;
}
