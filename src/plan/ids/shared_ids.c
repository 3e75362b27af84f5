/* Plans of shared ids. Each rank tells an id's directory rank, found by hashing, that it holds the
 * id, and hears from it who else does. Two neighbours then both know the ids that they share, and
 * order their messages by id.
 *
 * A holder of an id is a rank with copies of it. An id with several holders has a partial result
 * for each, in the scratch array, by holder and then by id. Packing folds this rank's copies into
 * all of them, and sends each neighbour its part. Unpacking puts the neighbours' in their place,
 * and folds them into every copy. All holders fold the same values in the order of the ranks, and
 * so get the same bits. */
#include "plan/builder.h"
#include "plan/sort.h"

#include <stdlib.h>

/* Neighbouring ids share a directory rank, so that a rank with close ids talks to few others. */
enum { PAGE_SHIFT = 10 };

/* Consecutive ranks that hold an id. With these, an id that all ranks hold costs its directory rank
 * one answer for each, not one for each pair. */
typedef struct span {
    int64_t id;
    int32_t first, last;
} span;

/* An id with more than one copy, here or elsewhere, as ranges of the lists below. */
typedef struct repeated_id {
    size_t first_copy, n_copies;
    size_t first_holder, n_holders; /* none if only this rank holds it */
    size_t span; /* of the ids from this one on whose entries all follow each other */
} repeated_id;

typedef struct survey {
    px_setup *setup;
    px_pair *copies; /* id and index, sorted */
    size_t n_copies;
    px_pair *holders; /* by id and rank: the index of that rank's partial result, and the rank */
    size_t n_holders;
    repeated_id *ids;
    size_t n_ids;
} survey;

/* ---- The directory ---- */

static void post_ids(survey *self, const int64_t *ids, size_t n_ids)
{
    px_setup *setup = self->setup;
    self->copies = px_setup_take(setup, n_ids, sizeof *self->copies);
    for (size_t i = 0; self->copies && i < n_ids; i++)
        if (ids[i] >= 0)
            self->copies[self->n_copies++] = (px_pair){(uint64_t)ids[i], i};
    if (!self->copies || !px_sort_pairs(setup, self->copies, self->n_copies))
        return;
    for (size_t i = 0; i < self->n_copies; i = px_group_end(self->copies, self->n_copies, i)) {
        const uint64_t id = self->copies[i].key, hash = px_hash_add(0, id >> PAGE_SHIFT) >> 32;
        px_setup_post(setup, (int)(hash * (uint64_t)setup->size >> 32), &id, sizeof id);
    }
}

/* holders are one id and its ranks, ascending. */
static void tell_holders(px_setup *setup, const px_pair *holders, size_t count)
{
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && holders[last + 1].value == holders[last].value + 1)
            last++;
        const span answer = {(int64_t)holders->key, (int32_t)holders[first].value,
                             (int32_t)holders[last].value};
        for (size_t i = 0; i < count; i++)
            px_setup_post(setup, (int)holders[i].value, &answer, sizeof answer);
    }
}

/* Collective. */
static void keep_directory(px_setup *setup)
{
    const pexch_message *messages;
    const size_t n_messages = px_setup_deliver(setup, &messages);
    size_t count = 0;
    for (size_t i = 0; i < n_messages; i++)
        count += messages[i].count / sizeof(uint64_t);
    px_pair *holders = px_setup_take(setup, count, sizeof *holders), *next = holders;
    for (size_t i = 0; holders && i < n_messages; i++) {
        const uint64_t *ids = messages[i].data;
        for (size_t k = 0; k < messages[i].count / sizeof *ids; k++)
            *next++ = (px_pair){ids[k], (uint64_t)messages[i].rank};
    }
    const bool sorted = holders && px_sort_pairs(setup, holders, count);
    for (size_t start = 0, end; sorted && start < count; start = end) {
        end = px_group_end(holders, count, start);
        if (end - start > 1)
            tell_holders(setup, holders + start, end - start);
    }
    free(holders);
}

/* Collective. Leaves each holder's id as its key. */
static bool hear_of_holders(survey *self)
{
    size_t n_spans, count = 0;
    span *spans = px_setup_collect(self->setup, sizeof *spans, &n_spans);
    for (size_t i = 0; i < n_spans; i++)
        count += (size_t)(spans[i].last - spans[i].first) + 1;
    self->holders = px_setup_take(self->setup, count, sizeof *self->holders);
    for (size_t i = 0; self->holders && i < n_spans; i++)
        for (int32_t rank = spans[i].first; rank <= spans[i].last; rank++)
            self->holders[self->n_holders++] = (px_pair){(uint64_t)spans[i].id, (uint64_t)rank};
    free(spans);
    return self->holders && px_sort_pairs(self->setup, self->holders, self->n_holders);
}

/* ---- The plan ---- */

static bool list_repeated_ids(survey *self)
{
    size_t capacity = 0;
    for (size_t copy = 0, holder = 0; copy < self->n_copies;) {
        repeated_id id = {copy, px_group_end(self->copies, self->n_copies, copy) - copy, holder, 0,
                          1};
        if (holder < self->n_holders && self->holders[holder].key == self->copies[copy].key)
            id.n_holders = px_group_end(self->holders, self->n_holders, holder) - holder;
        copy += id.n_copies;
        holder += id.n_holders;
        if (id.n_copies == 1 && id.n_holders == 0)
            continue;
        repeated_id *ids = px_setup_grow(self->setup, self->ids, self->n_ids, &capacity, sizeof id);
        if (!ids)
            return false;
        self->ids = ids;
        ids[self->n_ids++] = id;
    }
    return true;
}

/* Makes each holder's key the index of its partial result, and adds the moves of the messages. */
static bool place_partials(survey *self, px_builder *builder)
{
    const size_t count = builder->pattern->n_scratch = self->n_holders;
    px_pair *order = px_setup_take(self->setup, count, sizeof *order);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (px_pair){self->holders[i].value, i};
    const bool sorted = order && px_sort_pairs(self->setup, order, count);
    for (size_t start = 0, end; sorted && start < count; start = end) {
        end = px_group_end(order, count, start);
        for (size_t i = start; i < end; i++)
            self->holders[order[i].value].key = i;
        const int rank = (int)order[start].key;
        for (px_side side = PX_OWNER; rank != self->setup->rank && side <= PX_GHOST; side++) {
            px_move move = {.dims = 1, .count = {end - start}};
            move.place[side] =
                (px_place){.array = px_scratch_array(1), .first = start, .step = {1}};
            px_build_remote(builder, rank, side, &move);
        }
    }
    free(order);
    return px_setup_ok(self->setup);
}

static bool continues(const survey *self, const repeated_id *first, const repeated_id *next)
{
    bool follows = first->n_copies == next->n_copies && first->n_holders == next->n_holders;
    for (size_t k = 0; follows && k < first->n_copies; k++)
        follows = self->copies[next->first_copy + k].value ==
                  self->copies[first->first_copy + k].value + first->span;
    for (size_t k = 0; follows && k < first->n_holders; k++)
        follows = self->holders[next->first_holder + k].key ==
                  self->holders[first->first_holder + k].key + first->span;
    return follows;
}

/* Lists the first id of each span, and returns their number. Those of one shape follow each other,
 * by their first index, so that a loop walks up the array. */
static size_t order_spans(const survey *self, px_pair *order)
{
    /* Each length is a loop of its own, and a short one costs more than its single entries. */
    enum { SHORTEST_SPAN = 5, LONGEST_SPAN = 16 };
    for (size_t i = 0; i < self->n_ids; i++)
        order[i] = (px_pair){self->copies[self->ids[i].first_copy].value, i};
    px_sort_pairs(self->setup, order, self->n_ids);
    size_t count = 0;
    for (size_t i = 0; i < self->n_ids;) {
        repeated_id *first = &self->ids[order[i].value];
        while (first->span < LONGEST_SPAN && i + first->span < self->n_ids &&
               continues(self, first, &self->ids[order[i + first->span].value]))
            first->span++;
        first->span = first->span < SHORTEST_SPAN ? 1 : first->span;
        order[count++] = order[i];
        i += first->span;
    }
    for (int pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < count; i++) {
            const repeated_id *id = &self->ids[order[i].value];
            order[i].key = pass == 0 ? id->span : pass == 1 ? id->n_copies : id->n_holders;
        }
        px_sort_pairs(self->setup, order, count);
    }
    return px_setup_ok(self->setup) ? count : 0;
}

static bool are_alike(const repeated_id *a, const repeated_id *b)
{
    return a->span == b->span && a->n_copies == b->n_copies && a->n_holders == b->n_holders;
}

/* The indices of the ids' copies, or of their partial results. */
static px_place place_of(const survey *self, const px_pair *order, size_t n_ids, bool of_partials,
                         bool is_wide)
{
    const repeated_id *first = &self->ids[order->value];
    const size_t width = of_partials ? first->n_holders : first->n_copies;
    void *indices =
        px_setup_take(self->setup, n_ids * width, is_wide ? sizeof(uint64_t) : sizeof(uint32_t));
    for (size_t i = 0, at = 0; indices && i < n_ids; i++) {
        const repeated_id *id = &self->ids[order[i].value];
        for (size_t k = 0; k < width; k++, at++) {
            const uint64_t index = of_partials ? self->holders[id->first_holder + k].key
                                               : self->copies[id->first_copy + k].value;
            if (is_wide)
                ((uint64_t *)indices)[at] = index;
            else
                ((uint32_t *)indices)[at] = (uint32_t)index;
        }
    }
    return (px_place){.array = of_partials ? px_scratch_array(1) : 0,
                      .indices = indices,
                      .width = width,
                      .step = {1}};
}

/* For spans that are alike. */
static void add_folds(const survey *self, px_builder *builder, const px_pair *order, size_t n_ids)
{
    px_pattern *pattern = builder->pattern;
    const bool is_wide = pattern->lengths[0] > UINT32_MAX || self->n_holders > UINT32_MAX;
    const px_place copies = place_of(self, order, n_ids, false, is_wide);
    px_move move = {.action = PX_FOLD,
                    .dims = 1,
                    .is_wide = is_wide,
                    .span = self->ids[order->value].span,
                    .count = {n_ids},
                    .place = {copies, copies}};
    if (self->ids[order->value].n_holders == 0) {
        px_build_move(builder, &pattern->moves[PX_LOCAL], &move);
        return;
    }
    const px_place partials = move.place[PX_GHOST] = place_of(self, order, n_ids, true, is_wide);
    px_build_move(builder, &pattern->moves[PX_OWNER], &move);
    move.place[PX_OWNER] = partials;
    move.place[PX_GHOST] = copies;
    move.borrows_indices = true;
    px_build_move(builder, &pattern->moves[PX_GHOST], &move);
}

static void fill_plan(survey *self, px_builder *builder, size_t length)
{
    builder->pattern->lengths[0] = length;
    if (!list_repeated_ids(self) || !place_partials(self, builder))
        return;
    px_moves *packing = &builder->pattern->moves[PX_OWNER];
    px_pair *order = px_setup_take(self->setup, self->n_ids, sizeof *order);
    const size_t count = order && self->ids ? order_spans(self, order) : 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count &&
               are_alike(&self->ids[order[start].value], &self->ids[order[end].value]))
            end++;
        add_folds(self, builder, order + start, end - start);
    }
    free(order);
    /* The folds must be packed first, in any order. */
    for (size_t i = 0; i < packing->count / 2; i++) {
        const px_move move = packing->list[i];
        packing->list[i] = packing->list[packing->count - 1 - i];
        packing->list[packing->count - 1 - i] = move;
    }
}

pexch_status pexch_plan_create_shared(pexch_context *context, const char *name, const int64_t *ids,
                                      size_t n_ids, pexch_plan **plan)
{
    px_builder builder;
    survey self = {.setup = &builder.setup};
    if (px_build_begin(&builder, context, __func__, name, 1, plan)) {
        px_setup_present(self.setup, "ids", ids, n_ids);
        if (px_setup_agree(self.setup, NULL, 0)) {
            post_ids(&self, ids, n_ids);
            keep_directory(self.setup);
            if (hear_of_holders(&self))
                fill_plan(&self, &builder, n_ids);
        }
    }
    px_build_purpose(&builder, PX_SHARED_IDS, 0);
    free(self.copies);
    free(self.holders);
    free(self.ids);
    return px_build_end(&builder);
}
