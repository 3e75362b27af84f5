/* Reduces a large array, a piece at a time so that it stays in the cache.
 *
 * Ranks stand in the order of their nodes, or in rank order for a caller's function, which need not
 * commute. The first ones pair up, which leaves a power of two of subtrees; see pairwise.h. Those
 * at distance 1, 2, 4 and so on then combine their values: each takes half of them while they are
 * many, and both take all once they are few. The halves come back in reverse.
 *
 * The lower subtree's values are always the left operand, so every element is combined in the same
 * order, whoever computes it. */
#include "base/pairwise.h"
#include "collective/reduction.h"

enum {
    PIECE_BYTES_PER_SUBTREE = 256 * 1024,
    MOST_PIECE_BYTES = 4 * 1024 * 1024,
    /* Halving needs a second exchange, which pays only above this size. */
    MOST_UNHALVED_BYTES = 32 * 1024,
    UNPAIRED = -1
};

/* Bytes of the current piece. */
typedef struct span {
    size_t start, bytes;
} span;

typedef struct px_butterfly {
    int n_subtrees, n_pairs;
    int position, subtree, root_subtree;
    int paired_rank; /* or UNPAIRED */
    size_t piece_count;
    unsigned char *scratch; /* stands in for out */

    size_t done, count;       /* values before the piece, and in it */
    const unsigned char *own; /* this rank's values: the input, and then work */
    unsigned char *work;
    int distance;
    span kept;
    bool is_left;
} px_butterfly;

static px_stage next_piece, descend, ascend;

static int position_of(const px_reduction *self, int rank)
{
    if (self->combiner)
        return rank;
    const px_nodes *nodes = &self->request.engine->nodes;
    int position = nodes->first[nodes->node_of[rank]];
    while (nodes->members[position] != rank)
        position++;
    return position;
}

static int rank_at(const px_reduction *self, int position)
{
    return self->combiner ? position : self->request.engine->nodes.members[position];
}

static int subtree_at(const px_butterfly *fly, int position)
{
    return position < 2 * fly->n_pairs ? position / 2 : position - fly->n_pairs;
}

/* The rank that acts for a subtree: of a pair the first, unless the second is the root. */
static int rank_in(const px_reduction *self, int subtree)
{
    const px_butterfly *fly = self->butterfly;
    if (self->rooted && subtree == fly->root_subtree)
        return self->root;
    return rank_at(self, px_pairwise_first(self->request.engine->size, subtree));
}

/* Each half keeps at least one value, however large the values are. */
static bool halves(const px_reduction *self, int distance)
{
    const size_t count = self->butterfly->count;
    return count * self->value_size > (size_t)distance * MOST_UNHALVED_BYTES &&
           count / 2 >= (size_t)distance;
}

/* The values that a subtree keeps after the step at this distance. */
static span span_after(const px_reduction *self, int subtree, int distance)
{
    size_t start = 0;
    size_t count = self->butterfly->count;
    for (int bit = 1; bit <= distance && halves(self, bit); bit *= 2) {
        start += subtree & bit ? count / 2 : 0;
        count = subtree & bit ? count - count / 2 : count / 2;
    }
    return (span){start * self->value_size, count * self->value_size};
}

/* Whether the partner at this distance, and not this subtree, lies towards the root. */
static bool yields(const px_reduction *self, int distance)
{
    return self->rooted && ((self->butterfly->subtree ^ self->butterfly->root_subtree) & distance);
}

static void combine(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    px_butterfly *fly = self->butterfly;
    if (!px_failed(request)) {
        const unsigned char *own = fly->own + fly->kept.start;
        const unsigned char *other = self->incoming->data;
        px_reduction_combine(self, fly->work + fly->kept.start, fly->is_left ? own : other,
                             fly->is_left ? other : own, fly->kept.bytes / self->value_size);
    }
    px_drop(request, &self->incoming);
    fly->own = fly->work;
    px_then_settled(request, descend);
}

static void descend(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    px_butterfly *fly = self->butterfly;
    const int distance = fly->distance;
    if (distance == fly->n_subtrees) {
        ascend(request);
        return;
    }
    const int partner = rank_in(self, fly->subtree ^ distance);
    const bool halving = halves(self, distance);
    if (halving || !self->rooted || yields(self, distance)) {
        const span given = span_after(self, fly->subtree ^ distance, distance);
        px_send_part(request, partner, fly->own, given.start, given.bytes);
    }
    if (!halving && yields(self, distance)) {
        px_then_settled(request, next_piece);
        return;
    }
    fly->kept = span_after(self, fly->subtree, distance);
    fly->is_left = !(fly->subtree & distance);
    fly->distance *= 2;
    px_receive_buffer(request, partner, &self->incoming);
    if (!halving && fly->own == fly->work)
        px_then_settled(request, combine); /* it overwrites what was sent */
    else
        px_then(request, combine);
}

static void ascend(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    px_butterfly *fly = self->butterfly;
    int distance = fly->distance / 2;
    while (distance > 0 && !halves(self, distance))
        distance /= 2;
    fly->distance = distance;
    if (distance == 0) {
        if (fly->paired_rank != UNPAIRED && !self->rooted)
            px_send_part(request, fly->paired_rank, fly->work, 0, fly->count * self->value_size);
        px_then_settled(request, next_piece);
        return;
    }
    const int partner = rank_in(self, fly->subtree ^ distance);
    if (!self->rooted || yields(self, distance)) {
        const span own = span_after(self, fly->subtree, distance);
        px_send_part(request, partner, fly->work, own.start, own.bytes);
    }
    if (yields(self, distance)) {
        px_then_settled(request, next_piece);
        return;
    }
    const span other = span_after(self, fly->subtree ^ distance, distance);
    px_receive_part(request, partner, fly->work, other.start, other.bytes);
    px_then(request, ascend);
}

static void await_result(pexch_request *request)
{
    const px_reduction *self = (const px_reduction *)request;
    const px_butterfly *fly = self->butterfly;
    if (!self->rooted)
        px_receive_part(request, fly->paired_rank, fly->work, 0, fly->count * self->value_size);
    px_then(request, next_piece);
}

static void next_piece(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    px_butterfly *fly = self->butterfly;
    fly->done += fly->count;
    fly->count = px_smaller(self->count - fly->done, fly->piece_count);
    if (fly->count == 0)
        return;
    fly->own = self->in + fly->done * self->value_size;
    fly->work = self->out ? self->out + fly->done * self->value_size : fly->scratch;
    fly->distance = 1;
    fly->kept = (span){0, fly->count * self->value_size};

    if (fly->paired_rank == UNPAIRED) {
        descend(request);
    } else if (rank_in(self, fly->subtree) == fly->paired_rank) {
        px_send_part(request, fly->paired_rank, fly->own, 0, fly->kept.bytes);
        px_then_settled(request, await_result);
    } else {
        fly->is_left = fly->position % 2 == 0;
        px_receive_buffer(request, fly->paired_rank, &self->incoming);
        px_then(request, combine);
    }
}

static void find_place(const px_reduction *self, px_butterfly *fly)
{
    const px_engine *engine = self->request.engine;
    *fly = (px_butterfly){.n_subtrees = px_pairwise_width(engine->size),
                          .position = position_of(self, engine->rank)};
    fly->n_pairs = engine->size - fly->n_subtrees;
    fly->subtree = subtree_at(fly, fly->position);
    fly->root_subtree = self->rooted ? subtree_at(fly, position_of(self, self->root)) : 0;
    fly->paired_rank = fly->subtree < fly->n_pairs ? rank_at(self, fly->position ^ 1) : UNPAIRED;

    const size_t piece_bytes =
        px_smaller((size_t)fly->n_subtrees * PIECE_BYTES_PER_SUBTREE, MOST_PIECE_BYTES);
    const size_t fitting = piece_bytes / self->value_size;
    fly->piece_count = px_smaller(fitting > 0 ? fitting : 1, self->count);
}

void px_butterfly_start(pexch_request *request)
{
    px_reduction *self = (px_reduction *)request;
    px_butterfly *fly = self->butterfly = px_scratch(request, 1, sizeof *fly);
    if (!fly)
        return;
    find_place(self, fly);
    if (!self->out)
        fly->scratch = px_scratch(request, fly->piece_count, self->value_size);
    if (self->out || fly->scratch)
        next_piece(request);
}
