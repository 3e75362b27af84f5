/* Index lists as moves. A long run of consecutive indices becomes one row. The others are kept as
 * 32-bit offsets, and a list is cut wherever its upper 32 bits change. */
#include "plan/builder.h"
#include "plan/sort.h"

#include <stdlib.h>

/* Below this a move of its own costs more than its indices. */
enum { SHORTEST_RUN = 48 };

/* The indices of both sides, of which one is NULL if it is a message. */
typedef struct pairing {
    int rank;
    const int64_t *indices[2];
    size_t count;
    px_moves *flips; /* if not NULL, the owner's indices are those to negate, in this array: */
    size_t array;
} pairing;

static bool follows(const int64_t *indices, size_t at)
{
    return !indices || indices[at] - indices[at - 1] == 1;
}

static bool jumps_far(const int64_t *indices, size_t at)
{
    return indices && (indices[at] ^ indices[at - 1]) >> 32 != 0;
}

static px_place place_of(px_setup *setup, const int64_t *indices, size_t count)
{
    size_t run = 1;
    while (run < count && follows(indices, run))
        run++;
    if (run == count)
        return (px_place){.first = (size_t)indices[0], .step = {1}};
    uint32_t *offsets = px_setup_take(setup, count, sizeof *offsets);
    for (size_t i = 0; offsets && i < count; i++)
        offsets[i] = (uint32_t)indices[i];
    return (px_place){.first = (size_t)(indices[0] >> 32 << 32), .indices = offsets, .step = {1}};
}

static void add_part(px_builder *builder, const pairing *lists, size_t start, size_t end)
{
    if (start == end)
        return;
    px_move move = {.dims = 1, .count = {end - start}};
    for (int side = PX_OWNER; side <= PX_GHOST; side++)
        if (lists->indices[side])
            move.place[side] = place_of(&builder->setup, lists->indices[side] + start, end - start);
    move.place[PX_GHOST].array = builder->plan->n_blocks - 1;
    if (lists->flips) {
        move.action = PX_NEGATE;
        move.place[PX_OWNER].array = lists->array;
        move.place[PX_GHOST] = move.place[PX_OWNER];
        px_build_move(builder, lists->flips, &move);
    } else if (lists->indices[PX_OWNER] && lists->indices[PX_GHOST]) {
        px_build_move(builder, &builder->pattern->moves[PX_LOCAL], &move);
    } else {
        px_build_remote(builder, lists->rank, lists->indices[PX_OWNER] ? PX_OWNER : PX_GHOST,
                        &move);
    }
}

static void add_pairing(px_builder *builder, const pairing *lists)
{
    const int64_t *owned = lists->indices[PX_OWNER], *ghosts = lists->indices[PX_GHOST];
    size_t part = 0, run = 0;
    for (size_t at = 1; at <= lists->count; at++) {
        const bool cut = at == lists->count || jumps_far(owned, at) || jumps_far(ghosts, at);
        if (!cut && follows(owned, at) && follows(ghosts, at))
            continue;
        if (at - run >= SHORTEST_RUN) {
            add_part(builder, lists, part, run);
            add_part(builder, lists, run, at);
            part = at;
        } else if (cut) {
            add_part(builder, lists, part, at);
            part = at;
        }
        run = at;
    }
}

/* The list has just been added, as all of a message or of the scratch array. */
static void add_flips(px_builder *builder, const pexch_index_list *list, int moves, size_t array)
{
    int64_t *positions =
        list->flips ? px_setup_take(&builder->setup, list->count, sizeof *positions) : NULL;
    size_t count = 0;
    for (size_t i = 0; positions && i < list->count; i++)
        if (list->flips[i])
            positions[count++] = (int64_t)i;
    add_pairing(builder, &(pairing){.indices = {positions},
                                    .count = count,
                                    .flips = &builder->pattern->flips[moves],
                                    .array = array});
    free(positions);
}

/* Finds whether an index is on one side twice, or on both. */
static void find_repeats(px_builder *builder, const pexch_index_list *const lists[2],
                         const size_t n_lists[2])
{
    px_pattern *pattern = builder->pattern;
    const size_t count = pattern->moves[PX_OWNER].entries + pattern->moves[PX_GHOST].entries +
                         2 * pattern->moves[PX_LOCAL].entries;
    px_pair *all = px_setup_take(&builder->setup, count, sizeof *all), *next = all;
    for (px_side side = PX_OWNER; all && side <= PX_GHOST; side++)
        for (const pexch_index_list *list = lists[side]; list < lists[side] + n_lists[side]; list++)
            for (size_t i = 0; i < list->count; i++)
                *next++ = (px_pair){(uint64_t)list->indices[i], side};
    const bool is_sorted = all && px_sort_pairs(&builder->setup, all, count);
    for (size_t i = 1; is_sorted && i < count; i++)
        if (all[i].key == all[i - 1].key)
            *(all[i].value == all[i - 1].value ? &pattern->repeats[all[i].value]
                                               : &pattern->sides_meet) = true;
    free(all);
}

void px_build_lists(px_builder *builder, const pexch_index_list *const lists[2],
                    const size_t n_lists[2])
{
    size_t next[2] = {0, 0};
    while (px_setup_ok(&builder->setup) && next[0] + next[1] < n_lists[0] + n_lists[1]) {
        const size_t n_blocks = builder->plan->n_blocks;
        const px_side side =
            next[PX_GHOST] == n_lists[PX_GHOST] ||
                    (next[PX_OWNER] < n_lists[PX_OWNER] &&
                     lists[PX_OWNER][next[PX_OWNER]].rank <= lists[PX_GHOST][next[PX_GHOST]].rank)
                ? PX_OWNER
                : PX_GHOST;
        const pexch_index_list *list = &lists[side][next[side]++];
        pairing both = {.rank = list->rank, .count = list->count};
        both.indices[side] = list->indices;
        const bool is_local = list->rank == builder->setup.rank;
        if (is_local)
            both.indices[PX_GHOST] = lists[PX_GHOST][next[PX_GHOST]++].indices;
        add_pairing(builder, &both);
        add_flips(builder, list, is_local ? PX_LOCAL : (int)side,
                  is_local ? px_scratch_array(n_blocks)
                           : px_message_array(n_blocks, builder->neighbor));
    }
    /* In a plan of one block the ghosts follow the owned entries, and each is filled once. */
    if (px_setup_ok(&builder->setup) && builder->plan->n_blocks == 2)
        find_repeats(builder, lists, n_lists);
}
