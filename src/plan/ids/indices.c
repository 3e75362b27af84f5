/* Index lists as moves. A long run of consecutive indices becomes one row. The others are kept as
 * 32-bit offsets, and a list is cut wherever its upper 32 bits change. */
#include "plan/builder.h"

#include <stdlib.h>

/* Below this a move of its own costs more than its indices. */
enum { SHORTEST_RUN = 48 };

/* The indices of both sides, of which one is NULL if it is a message. */
typedef struct pairing {
    int rank;
    const int64_t *indices[2];
    size_t count;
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
    move.place[PX_GHOST].array = builder->ghost_block;
    if (lists->indices[PX_OWNER] && lists->indices[PX_GHOST])
        px_build_local(builder, &move);
    else
        px_build_remote(builder, lists->rank, lists->indices[PX_OWNER] ? PX_OWNER : PX_GHOST,
                        &move);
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

static void add_remote(px_builder *builder, const pexch_index_list *list, px_side side)
{
    pairing lists = {.rank = list->rank, .count = list->count};
    lists.indices[side] = list->indices;
    add_pairing(builder, &lists);
    for (size_t i = 0; list->flips && i < list->count && px_setup_ok(&builder->setup); i++)
        if (list->flips[i])
            px_build_flip(builder, side, i);
}

/* Otherwise a rank's lists for itself go through a message, so that all is read before anything is
 * written, and signs can be changed on the way. */
static bool can_copy_directly(const pexch_index_list *owned, const pexch_index_list *ghosts)
{
    int64_t low[2] = {INT64_MAX, INT64_MAX}, high[2] = {0, 0};
    for (size_t i = 0; i < owned->count; i++) {
        const int64_t index[2] = {owned->indices[i], ghosts->indices[i]};
        if (owned->flips && owned->flips[i])
            return false;
        for (int side = PX_OWNER; side <= PX_GHOST; side++) {
            low[side] = index[side] < low[side] ? index[side] : low[side];
            high[side] = index[side] > high[side] ? index[side] : high[side];
        }
    }
    return high[PX_OWNER] < low[PX_GHOST] || high[PX_GHOST] < low[PX_OWNER];
}

void px_build_lists(px_builder *builder, const pexch_index_list *const lists[2],
                    const size_t n_lists[2])
{
    size_t next[2] = {0, 0};
    while (px_setup_ok(&builder->setup) && next[0] + next[1] < n_lists[0] + n_lists[1]) {
        const pexch_index_list *list[2];
        for (int side = PX_OWNER; side <= PX_GHOST; side++)
            list[side] = next[side] < n_lists[side] ? &lists[side][next[side]] : NULL;
        const pexch_index_list *owned = list[PX_OWNER], *ghosts = list[PX_GHOST];
        if (owned && ghosts && owned->rank == builder->setup.rank && ghosts->rank == owned->rank &&
            (builder->ghost_block != 0 || can_copy_directly(owned, ghosts))) {
            add_pairing(builder,
                        &(pairing){owned->rank, {owned->indices, ghosts->indices}, owned->count});
            next[PX_OWNER]++;
            next[PX_GHOST]++;
        } else {
            const px_side side =
                !ghosts || (owned && owned->rank <= ghosts->rank) ? PX_OWNER : PX_GHOST;
            if (list[side])
                add_remote(builder, list[side], side);
            next[side]++;
        }
    }
}
