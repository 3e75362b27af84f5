/* Plans from explicit index lists. The two ends of each list compare its length and merge their
 * flips. */
#include "plan/builder.h"
#include "plan/sort.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A side's lists that are not empty, by ascending rank. */
typedef struct sorted_lists {
    pexch_index_list *lists;
    size_t count;
    size_t entries;
    bool *flips; /* for all entries: what the lists' flips point into */
} sorted_lists;

/* What a rank tells the other end of a list. The flips follow, if it has any. */
typedef struct list_header {
    uint64_t count;
    uint32_t side, has_flips;
} list_header;

static const char *const names[] = {[PX_OWNER] = "sends", [PX_GHOST] = "recvs"};

static bool check_list(px_builder *builder, const pexch_index_list *list, px_side side)
{
    px_setup *setup = &builder->setup;
    const char *name = names[side];
    if (list->rank < 0 || list->rank >= setup->size)
        return PX_REJECT(setup, "rank %d in %s is not among the ranks 0 to %d", list->rank, name,
                         setup->size - 1);
    if (!list->indices)
        return PX_REJECT(setup, "the indices for rank %d in %s are NULL", list->rank, name);
    if (list->count > PTRDIFF_MAX / sizeof *list->indices)
        return PX_REJECT(setup, "the count %zu for rank %d in %s is too large", list->count,
                         list->rank, name);
    size_t *length = &builder->pattern->lengths[side];
    for (size_t i = 0; i < list->count; i++) {
        const int64_t index = list->indices[i];
        if (index < 0 || index >= PTRDIFF_MAX)
            return PX_REJECT(setup, "entry %zu for rank %d in %s has the index %" PRId64, i,
                             list->rank, name, index);
        if ((size_t)index >= *length)
            *length = (size_t)index + 1;
    }
    return true;
}

static void sort_lists(px_builder *builder, const pexch_index_list *lists, size_t n_lists,
                       px_side side, sorted_lists *sorted)
{
    const char *name = names[side];
    px_setup *setup = &builder->setup;
    px_setup_present(setup, name, lists, n_lists);
    px_pair *order = px_setup_take(setup, n_lists, sizeof *order);
    sorted->lists = px_setup_take(setup, n_lists, sizeof *sorted->lists);
    size_t count = 0;
    for (size_t i = 0; i < n_lists && px_setup_ok(setup); i++)
        if (lists[i].count > 0 && check_list(builder, &lists[i], side))
            order[count++] = (px_pair){(uint64_t)lists[i].rank, i};
    px_sort_pairs(setup, order, count);
    for (size_t i = 0; i < count && px_setup_ok(setup); i++) {
        const pexch_index_list *list = &lists[order[i].value];
        if (i > 0 && order[i].key == order[i - 1].key)
            px_error_set(&setup->error, PEXCH_ERR_ARGUMENT, "rank %d appears twice in %s",
                         list->rank, name);
        sorted->lists[sorted->count++] = *list;
        sorted->entries += list->count;
    }
    free(order);
}

/* Tells the other ends, and gives each list flips of its own to merge theirs into. */
static void announce(px_setup *setup, sorted_lists *sorted, px_side side)
{
    bool *flips = sorted->flips = px_setup_take(setup, sorted->entries, sizeof *flips);
    for (size_t i = 0; flips && i < sorted->count; i++) {
        pexch_index_list *list = &sorted->lists[i];
        const list_header header = {list->count, side, list->flips != NULL};
        for (size_t k = 0; k < list->count; k++)
            flips[k] = list->flips && list->flips[k];
        list->flips = flips;
        px_setup_post(setup, list->rank, &header, sizeof header);
        if (header.has_flips)
            px_setup_post(setup, list->rank, flips, list->count * sizeof *flips);
        flips += list->count;
    }
}

static int compare_rank(const void *rank, const void *list)
{
    return *(const int *)rank - ((const pexch_index_list *)list)->rank;
}

static void report_lengths(px_setup *setup, int other, list_header header, size_t own_count)
{
    const bool sends = header.side == PX_GHOST;
    px_error_set(&setup->error, PEXCH_ERR_MISMATCH,
                 "rank %d sends %" PRIu64 " entries to rank %d, which expects %" PRIu64,
                 sends ? setup->rank : other, sends ? own_count : header.count,
                 sends ? other : setup->rank, sends ? header.count : own_count);
}

static void compare_ends(px_setup *setup, const pexch_message *message, const sorted_lists own[2])
{
    const unsigned char *next = message->data, *end = next + message->count;
    while (next < end) {
        list_header header;
        memcpy(&header, next, sizeof header);
        next += sizeof header;
        const sorted_lists *side = &own[px_opposite((px_side)header.side)];
        const pexch_index_list *list =
            bsearch(&message->rank, side->lists, side->count, sizeof *list, compare_rank);
        if (!list || list->count != header.count) {
            report_lengths(setup, message->rank, header, list ? list->count : 0);
            return;
        }
        if (header.has_flips) {
            bool *flips = side->flips + (list->flips - side->flips);
            for (size_t k = 0; k < list->count; k++)
                flips[k] ^= ((const bool *)next)[k];
            next += list->count * sizeof *flips;
        }
    }
}

static void connect_lists(px_builder *builder, sorted_lists own[2])
{
    px_setup *setup = &builder->setup;
    announce(setup, &own[PX_OWNER], PX_OWNER);
    announce(setup, &own[PX_GHOST], PX_GHOST);
    const pexch_message *messages;
    const size_t n_messages = px_setup_deliver(setup, &messages);
    for (size_t i = 0; i < n_messages; i++)
        compare_ends(setup, &messages[i], own);
    px_build_lists(builder, (const pexch_index_list *[]){own[PX_OWNER].lists, own[PX_GHOST].lists},
                   (size_t[]){own[PX_OWNER].count, own[PX_GHOST].count});
}

pexch_status pexch_plan_create_lists(pexch_context *context, const char *name,
                                     const pexch_index_list *sends, size_t n_sends,
                                     const pexch_index_list *recvs, size_t n_recvs,
                                     pexch_plan **plan)
{
    px_builder builder;
    sorted_lists own[2] = {{0}, {0}};
    if (px_build_begin(&builder, context, __func__, name, 2, plan)) {
        sort_lists(&builder, sends, n_sends, PX_OWNER, &own[PX_OWNER]);
        sort_lists(&builder, recvs, n_recvs, PX_GHOST, &own[PX_GHOST]);
        if (px_setup_agree(&builder.setup, NULL, 0))
            connect_lists(&builder, own);
    }
    for (int side = PX_OWNER; side <= PX_GHOST; side++) {
        free(own[side].lists);
        free(own[side].flips);
    }
    px_build_purpose(&builder, PX_INDEX_LISTS, 1);
    return px_build_end(&builder);
}
