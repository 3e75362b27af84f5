/* Plans of shared ids. Each rank tells an id's directory rank, found by hashing, that it holds the
 * id, and hears from it who else does. Two neighbours then both know the ids that they share, and
 * order their messages by id. */
#include "plan/ids/shared_ids.h"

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
        repeated_id id = {copy, px_group_end(self->copies, self->n_copies, copy) - copy, holder, 0};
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

static void add_neighbor(px_setup *setup, pexch_plan *plan, int rank, size_t n_ids)
{
    px_neighbor *list = px_setup_grow(setup, plan->neighbors, plan->n_neighbors,
                                      &plan->neighbor_capacity, sizeof *list);
    if (list) {
        plan->neighbors = list;
        list[plan->n_neighbors++] = (px_neighbor){.rank = rank, .count = {n_ids, n_ids}};
    }
}

/* Makes each holder's key the index of its partial result, and the other holders neighbours. */
static bool place_partials(survey *self, pexch_plan *plan)
{
    px_shared_ids *shared = plan->own;
    const size_t count = shared->n_partials = self->n_holders;
    /* The check of a run's fields keeps this many entries from overflowing. */
    plan->remote[PX_OWNER].entries = count;
    px_pair *order = px_setup_take(self->setup, count, sizeof *order);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (px_pair){self->holders[i].value, i};
    const bool sorted = order && px_sort_pairs(self->setup, order, count);
    for (size_t start = 0, end; sorted && start < count; start = end) {
        end = px_group_end(order, count, start);
        for (size_t i = start; i < end; i++)
            self->holders[order[i].value].key = i;
        if ((int)order[start].key == self->setup->rank)
            shared->n_own_partials = end - start;
        else
            add_neighbor(self->setup, plan, (int)order[start].key, end - start);
    }
    free(order);
    return px_setup_ok(self->setup);
}

/* By holders, then by copies, and then by the first index, so that a loop walks up the array. */
static bool order_ids(const survey *self, px_pair *order)
{
    for (size_t i = 0; i < self->n_ids; i++)
        order[i] = (px_pair){self->copies[self->ids[i].first_copy].value, i};
    px_sort_pairs(self->setup, order, self->n_ids);
    for (size_t i = 0; i < self->n_ids; i++)
        order[i].key = self->ids[order[i].value].n_copies;
    px_sort_pairs(self->setup, order, self->n_ids);
    for (size_t i = 0; i < self->n_ids; i++)
        order[i].key = self->ids[order[i].value].n_holders;
    return px_sort_pairs(self->setup, order, self->n_ids);
}

/* Returns the place for the next one. */
static void *store_index(void *place, bool is_wide, uint64_t index)
{
    if (is_wide) {
        *(uint64_t *)place = index;
        return (uint64_t *)place + 1;
    }
    *(uint32_t *)place = (uint32_t)index;
    return (uint32_t *)place + 1;
}

static void group_ids(const survey *self, const px_pair *order, px_shared_ids *shared)
{
    size_t n_indices = self->n_holders, capacity = 0;
    for (size_t i = 0; i < self->n_ids; i++)
        n_indices += self->ids[i].n_copies;
    const size_t index_bytes = shared->is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    void *partials = shared->indices = px_setup_take(self->setup, n_indices, index_bytes);
    if (!partials)
        return;
    void *copies = (unsigned char *)partials + self->n_holders * index_bytes;
    px_id_group *group = NULL;
    for (size_t i = 0; i < self->n_ids; i++) {
        const repeated_id *id = &self->ids[order[i].value];
        if (!group || group->n_copies != id->n_copies || group->n_partials != id->n_holders) {
            px_id_group *groups = px_setup_grow(self->setup, shared->groups, shared->n_groups,
                                                &capacity, sizeof *groups);
            if (!groups)
                return;
            shared->groups = groups;
            group = &groups[shared->n_groups++];
            *group = (px_id_group){0, id->n_copies, id->n_holders, copies, partials};
            shared->n_local_groups += id->n_holders == 0;
        }
        group->n_ids++;
        for (size_t k = 0; k < id->n_copies; k++)
            copies = store_index(copies, shared->is_wide, self->copies[id->first_copy + k].value);
        for (size_t k = 0; k < id->n_holders; k++)
            partials =
                store_index(partials, shared->is_wide, self->holders[id->first_holder + k].key);
    }
}

static void free_shared_ids(void *own)
{
    px_shared_ids *shared = own;
    free(shared->groups);
    free(shared->indices);
    free(shared);
}

static void fill_plan(survey *self, pexch_plan *plan, size_t length)
{
    px_shared_ids *shared = px_setup_take(self->setup, 1, sizeof *shared);
    if (!shared)
        return;
    *shared = (px_shared_ids){.is_wide = length > UINT32_MAX || self->n_holders > UINT32_MAX};
    plan->own = shared;
    plan->free_own = free_shared_ids;
    plan->lengths[0] = length;
    if (!list_repeated_ids(self) || !place_partials(self, plan))
        return;
    px_pair *order = px_setup_take(self->setup, self->n_ids, sizeof *order);
    if (order && order_ids(self, order))
        group_ids(self, order, shared);
    free(order);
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
                fill_plan(&self, builder.plan, n_ids);
        }
    }
    if (builder.plan)
        builder.plan->purpose = PX_SHARED_IDS;
    free(self.copies);
    free(self.holders);
    free(self.ids);
    return px_build_end(&builder);
}
