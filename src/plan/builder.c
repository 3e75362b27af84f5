#include "plan/builder.h"

#include "copy/team.h"
#include "plan/sort.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* OpenMP's own default is a thread for each core, in every rank. So threads are used only if the
 * job asks for some, and then only on cores that are this rank's to use. */
static int choose_threads(const px_engine *engine)
{
    if (engine->settings.threads > 0)
        return engine->settings.threads;
    if (engine->size == 0 || !getenv("OMP_NUM_THREADS"))
        return 1;
    const int cores = px_team_cores();
    const int share =
        (int)sysconf(_SC_NPROCESSORS_ONLN) / px_node_size(&engine->nodes, engine->nodes.mine);
    return share < 1 ? 1 : share < cores ? share : cores;
}

bool px_build_begin(px_builder *builder, pexch_context *context, const char *call, const char *name,
                    size_t n_blocks, pexch_plan **result)
{
    px_setup *setup = &builder->setup;
    builder->plan = NULL;
    builder->result = result;
    builder->ghost_block = 0;
    if (result)
        *result = NULL;
    const bool active = px_setup_begin(setup, context, call, name);
    if (setup->status != PEXCH_OK)
        return false;
    px_setup_present(setup, "plan", result, 1);
    pexch_plan *plan = builder->plan = (pexch_plan *)px_handle_create(context, &px_plan_kind, name);
    if (!plan) {
        px_error_set(&setup->error, PEXCH_ERR_MEMORY, "no memory for a plan");
        return active;
    }
    plan->threads = choose_threads(&context->engine);
    if (context->engine.settings.max_comms_size >= sizeof(px_envelope) + PX_SLOT_BODY_BYTES)
        plan->cell_bytes = PX_SLOT_BODY_BYTES;
    plan->lengths = px_setup_take(setup, n_blocks, sizeof *plan->lengths);
    if (plan->lengths) {
        plan->n_blocks = n_blocks;
        memset(plan->lengths, 0, n_blocks * sizeof *plan->lengths);
    }
    return active;
}

/* The create call's last consensus. Ranks may have destroyed different plans, so they try one tag
 * set after another until they find one that is free on all of them. */
static void reserve_tags(px_builder *builder)
{
    const px_engine *engine = &builder->setup.context->engine;
    int32_t highest_and_lowest[2] = {0, 0};
    do {
        const int set = px_free_tag_set(engine, highest_and_lowest[0]);
        highest_and_lowest[0] = set;
        highest_and_lowest[1] = -set;
        if (!px_setup_agree_on_largest(&builder->setup, highest_and_lowest, 2))
            return;
    } while (highest_and_lowest[0] != -highest_and_lowest[1]);
    pexch_plan *plan = builder->plan;
    plan->tag_set = highest_and_lowest[0];
    plan->has_tags = plan->tag_set < PX_TAG_SETS;
    if (plan->has_tags)
        px_toggle_tag_set(engine, plan->tag_set);
}

pexch_status px_build_end(px_builder *builder)
{
    px_setup *setup = &builder->setup;
    pexch_plan *plan = builder->plan;
    if (px_setup_ok(setup)) {
        plan->views = px_setup_take(setup, plan->n_blocks + plan->n_neighbors, sizeof *plan->views);
        plan->sends = px_setup_take(setup, plan->n_neighbors, sizeof *plan->sends);
    }
    if (setup->channel)
        reserve_tags(builder);
    const pexch_status status = px_setup_end(setup);
    if (status == PEXCH_OK)
        *builder->result = plan;
    else
        pexch_plan_destroy(plan);
    return status;
}

void px_build_redistribution(px_builder *builder, size_t n_from_blocks, bool owners_repeat)
{
    pexch_plan *plan = builder->plan;
    /* In units, to fit 32 bits. */
    enum { UNIT_BITS = 10 };
    int32_t largest[2] = {0, owners_repeat};
    for (int side = PX_OWNER; side <= PX_GHOST && px_setup_ok(&builder->setup); side++) {
        const size_t units = plan->remote[side].entries >> UNIT_BITS;
        if (units >= (size_t)largest[0])
            largest[0] = units < INT32_MAX ? (int32_t)units + 1 : INT32_MAX;
    }
    if (builder->setup.channel)
        px_setup_agree_on_largest(&builder->setup, largest, 2);
    if (!px_setup_ok(&builder->setup))
        return;
    plan->purpose = PX_REDISTRIBUTION;
    plan->n_from_blocks = n_from_blocks;
    plan->most_entries = (size_t)largest[0] << UNIT_BITS;
    plan->owners_repeat = largest[1];
}

static void add_move(px_builder *builder, px_moves *moves, px_move *move)
{
    px_move *list =
        px_setup_grow(&builder->setup, moves->list, moves->count, &moves->capacity, sizeof *list);
    if (!list) {
        free(move->place[PX_OWNER].indices);
        free(move->place[PX_GHOST].indices);
        return;
    }
    px_move_simplify(move);
    moves->are_lines = move->dims == 1 && (moves->count == 0 || moves->are_lines);
    moves->list = list;
    list[moves->count++] = *move;
    /* The limit is halved, so that the sum of both sides cannot overflow. */
    if (__builtin_add_overflow(moves->entries, px_move_entries(move), &moves->entries) ||
        moves->entries > SIZE_MAX / 2)
        px_error_set(&builder->setup.error, PEXCH_ERR_ARGUMENT, "the halo is too large to count");
}

static px_neighbor *neighbor_for(px_builder *builder, int rank)
{
    pexch_plan *plan = builder->plan;
    if (plan->n_neighbors > 0 && plan->neighbors[plan->n_neighbors - 1].rank == rank)
        return &plan->neighbors[plan->n_neighbors - 1];
    px_neighbor *list = px_setup_grow(&builder->setup, plan->neighbors, plan->n_neighbors,
                                      &plan->neighbor_capacity, sizeof *list);
    if (!list)
        return NULL;
    plan->neighbors = list;
    list[plan->n_neighbors] = (px_neighbor){.rank = rank};
    return &list[plan->n_neighbors++];
}

void px_build_remote(px_builder *builder, int rank, px_side side, px_move *move)
{
    pexch_plan *plan = builder->plan;
    px_neighbor *neighbor = neighbor_for(builder, rank);
    if (!neighbor) {
        free(move->place[side].indices);
        return;
    }
    px_place *message = &move->place[px_opposite(side)];
    *message = (px_place){.array = plan->n_blocks + plan->n_neighbors - 1,
                          .first = neighbor->count[side],
                          .step = {1}};
    for (int axis = 1; axis < move->dims; axis++)
        message->step[axis] = message->step[axis - 1] * move->count[axis - 1];
    neighbor->count[side] += px_move_entries(move);
    add_move(builder, &plan->remote[side], move);
}

void px_build_local(px_builder *builder, px_move *move)
{
    add_move(builder, &builder->plan->local, move);
}

void px_build_flip(px_builder *builder, px_side side, size_t entry)
{
    px_flips *flips = &builder->plan->flips[side];
    const size_t array = builder->plan->n_blocks + builder->plan->n_neighbors - 1;
    px_flip *last = flips->count > 0 ? &flips->list[flips->count - 1] : NULL;
    if (last && last->array == array && last->first + last->count == entry) {
        last->count++;
        return;
    }
    px_flip *list =
        px_setup_grow(&builder->setup, flips->list, flips->count, &flips->capacity, sizeof *list);
    if (list) {
        flips->list = list;
        list[flips->count++] = (px_flip){array, entry, 1};
    }
}

static uint64_t hash_shape(const px_move *move, px_side side)
{
    uint64_t hash = move->place[side].array;
    for (int axis = 0; axis < move->dims; axis++)
        hash = px_hash_add(px_hash_add(hash, move->count[axis]), move->place[side].step[axis]);
    return hash;
}

/* Sorts the moves of one shape and array next to each other, by where they start: the ones that
 * share cache lines then follow each other. */
static bool order_moves(px_setup *setup, const px_moves *moves, px_side side, px_pair *order)
{
    for (size_t i = 0; i < moves->count; i++)
        order[i] = (px_pair){moves->list[i].place[side].first, i};
    if (!px_sort_pairs(setup, order, moves->count))
        return false;
    for (size_t i = 0; i < moves->count; i++)
        order[i].key = hash_shape(&moves->list[order[i].value], side);
    if (!px_sort_pairs(setup, order, moves->count))
        return false;
    /* A block's moves stay together, while its array is in the cache. */
    for (size_t i = 0; i < moves->count; i++)
        order[i].key = moves->list[order[i].value].place[side].array;
    return px_sort_pairs(setup, order, moves->count);
}

void px_build_twins(px_builder *builder, px_moves *moves, px_side side)
{
    px_pair *order = px_setup_take(&builder->setup, moves->count, sizeof *order);
    px_move *list = px_setup_take(&builder->setup, moves->count, sizeof *list);
    if (order && list && order_moves(&builder->setup, moves, side, order)) {
        for (size_t i = 0; i < moves->count; i++)
            list[i] = moves->list[order[i].value];
        for (size_t i = 0; i + 1 < moves->count; i += 1 + list[i].has_twin)
            list[i].has_twin = memcmp(list[i].count, list[i + 1].count, sizeof list->count) == 0;
        px_move *old = moves->list;
        moves->list = list;
        moves->capacity = moves->count;
        list = old;
    }
    free(list);
    free(order);
}
