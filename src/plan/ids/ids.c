/* Halos and repartitions from arbitrary ids. Each id has a directory rank, found by hashing, at
 * which its owner and those who want it meet. A repartition's new entries count as ghosts. */
#include "plan/ids/ghosts.h"
#include "plan/sort.h"

#include <inttypes.h>
#include <stdlib.h>

/* Neighbouring ids share a directory rank, so that a rank whose ids are close talks to few others.
 */
enum { PAGE_SHIFT = 10 };

typedef struct notice {
    int64_t id;
    int64_t index; /* of the owned entry, or -1 less the ghost's number */
} notice;

typedef struct answer {
    uint64_t ghost;
    int64_t rank, index;
} answer;

/* A notice is known by its message's number and its position there, in one word. Its lowest bit is
 * set for a ghost, so that the many ids that are only owned need no look at their notice. */
typedef struct inbox {
    const pexch_message *messages;
    int position_bits;
    bool repartitions;
} inbox;

static const notice *notice_at(const inbox *box, uint64_t where, int *sender)
{
    where >>= 1;
    const pexch_message *message = &box->messages[where >> box->position_bits];
    *sender = message->rank;
    return (const notice *)message->data + (where & ((UINT64_C(1) << box->position_bits) - 1));
}

static void post_notices(px_setup *setup, const int64_t *ids, size_t count, bool owned)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t hash = px_hash_add(0, (uint64_t)ids[i] >> PAGE_SHIFT) >> 32;
        const notice record = {ids[i], owned ? (int64_t)i : -1 - (int64_t)i};
        px_setup_post(setup, (int)(hash * (uint64_t)setup->size >> 32), &record, sizeof record);
    }
}

/* Answers the ghosts among the notices of one id. */
static bool match(px_setup *setup, inbox *box, const px_pair *same, size_t count)
{
    const notice *owned = NULL;
    int owner = 0, sender = 0;
    for (size_t i = 0; i < count; i++) {
        const notice *record = notice_at(box, same[i].value, &sender);
        if (record->index < 0)
            continue;
        if (owned)
            return PX_REJECT(setup,
                             box->repartitions
                                 ? "id %" PRId64 " is in from_ids twice, on rank %d and on rank %d"
                                 : "id %" PRId64 " is owned twice, by rank %d and by rank %d",
                             record->id, owner, sender);
        owned = record;
        owner = sender;
    }
    for (size_t i = 0; i < count; i++) {
        const notice *record = notice_at(box, same[i].value, &sender);
        if (record == owned)
            continue;
        const uint64_t ghost = (uint64_t)(-1 - record->index);
        if (!owned)
            return PX_REJECT(setup,
                             box->repartitions ? "to_ids[%" PRIu64 "] of rank %d is %" PRId64
                                                 ", which no rank has in from_ids"
                                               : "ghost %" PRIu64 " of rank %d has the id %" PRId64
                                                 ", which nobody owns",
                             ghost, sender, record->id);
        px_setup_post(setup, sender, &(answer){ghost, owner, owned->index}, sizeof(answer));
    }
    return true;
}

/* Collective. */
static void keep_ids(px_setup *setup, bool repartitions)
{
    inbox box = {.repartitions = repartitions};
    const size_t n_messages = px_setup_deliver(setup, &box.messages);
    box.position_bits = __builtin_clzll(n_messages | 1) - 1;
    size_t count = 0;
    for (size_t i = 0; i < n_messages; i++)
        count += box.messages[i].count / sizeof(notice);
    px_pair *order = px_setup_take(setup, count, sizeof *order), *next = order;
    for (size_t i = 0; order && i < n_messages; i++) {
        const notice *notices = box.messages[i].data;
        for (size_t k = 0; k < box.messages[i].count / sizeof *notices; k++) {
            const uint64_t where = (uint64_t)i << box.position_bits | k;
            *next++ = (px_pair){(uint64_t)notices[k].id, where << 1 | (notices[k].index < 0)};
        }
    }
    bool matched = order && px_sort_pairs(setup, order, count);
    for (size_t start = 0, end; matched && start < count; start = end) {
        end = px_group_end(order, count, start);
        if (end - start > 1 || order[start].value & 1)
            matched = match(setup, &box, order + start, end - start);
    }
    free(order);
}

/* Collective. */
static void connect_ghosts(px_builder *builder, size_t first_ghost, size_t n_ghosts)
{
    const pexch_message *messages;
    const size_t n_messages = px_setup_deliver(&builder->setup, &messages);
    px_origin *origins = px_setup_take(&builder->setup, n_ghosts, sizeof *origins);
    for (size_t i = 0; origins && i < n_messages; i++) {
        const answer *answers = messages[i].data;
        for (size_t k = 0; k < messages[i].count / sizeof *answers; k++)
            origins[answers[k].ghost] = (px_origin){(int)answers[k].rank, answers[k].index};
    }
    if (px_setup_agree(&builder->setup, NULL, 0))
        px_build_origins(builder, first_ghost, origins, n_ghosts);
    free(origins);
}

/* Collective. */
static void connect_ids(px_builder *builder, const int64_t *owned_ids, size_t n_owned,
                        const int64_t *ghost_ids, size_t n_ghosts)
{
    px_setup *setup = &builder->setup;
    if (!px_setup_agree(setup, NULL, 0))
        return;
    post_notices(setup, owned_ids, n_owned, true);
    post_notices(setup, ghost_ids, n_ghosts, false);
    /* Agree first, or a notice lost to a failure would look like an id that nobody owns. */
    if (!px_setup_agree(setup, NULL, 0))
        return;
    const bool repartitions = builder->plan->n_blocks == 2;
    keep_ids(setup, repartitions);
    connect_ghosts(builder, repartitions ? 0 : n_owned, n_ghosts);
}

pexch_status pexch_plan_create_ids(pexch_context *context, const char *name,
                                   const int64_t *owned_ids, size_t n_owned,
                                   const int64_t *ghost_ids, size_t n_ghosts, pexch_plan **plan)
{
    px_builder builder;
    if (px_build_begin(&builder, context, __func__, name, 1, plan)) {
        px_setup_present(&builder.setup, "owned_ids", owned_ids, n_owned);
        px_build_ghost_array(&builder, n_owned, ghost_ids, n_ghosts);
        connect_ids(&builder, owned_ids, n_owned, ghost_ids, n_ghosts);
    }
    return px_build_end(&builder);
}

static void check_side(px_builder *builder, px_side side, const int64_t *ids, size_t count)
{
    const char *what = side == PX_OWNER ? "from_ids" : "to_ids";
    px_setup_present(&builder->setup, what, ids, count);
    if (count > PTRDIFF_MAX / sizeof *ids)
        px_error_set(&builder->setup.error, PEXCH_ERR_ARGUMENT, "%zu %s are too many", count, what);
    if (px_setup_ok(&builder->setup))
        builder->pattern->lengths[side] = count;
}

pexch_status pexch_plan_create_repartition(pexch_context *context, const char *name,
                                           const int64_t *from_ids, size_t n_from,
                                           const int64_t *to_ids, size_t n_to, pexch_plan **plan)
{
    px_builder builder;
    if (px_build_begin(&builder, context, __func__, name, 2, plan)) {
        check_side(&builder, PX_OWNER, from_ids, n_from);
        check_side(&builder, PX_GHOST, to_ids, n_to);
        connect_ids(&builder, from_ids, n_from, to_ids, n_to);
    }
    px_build_purpose(&builder, PX_REDISTRIBUTION, 1);
    return px_build_end(&builder);
}
