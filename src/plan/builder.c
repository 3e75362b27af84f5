#include "plan/builder.h"

#include "copy/team.h"
#include "plan/connect.h"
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
    *builder = (px_builder){.result = result};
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
    plan->n_threads = choose_threads(&context->engine);
    plan->number = -1;
    builder->pattern = &plan->pattern;
    size_t *lengths = plan->pattern.lengths = px_setup_take(setup, n_blocks, sizeof *lengths);
    if (lengths) {
        plan->n_blocks = n_blocks;
        memset(lengths, 0, n_blocks * sizeof *lengths);
    }
    return active;
}

void px_build_purpose(px_builder *builder, px_purpose purpose, size_t n_from_blocks)
{
    if (builder->plan) {
        builder->plan->purpose = purpose;
        builder->plan->n_from_blocks = n_from_blocks;
    }
}

void px_build_portions(px_builder *builder)
{
    px_pattern *pattern = builder->pattern;
    const size_t n_neighbors = builder->plan->neighborhood.n_neighbors;
    pattern->portions = px_setup_take(&builder->setup, n_neighbors, sizeof *pattern->portions);
    if (pattern->portions)
        px_pattern_apportion(pattern, builder->plan->n_blocks, n_neighbors);
}

pexch_status px_build_end(px_builder *builder)
{
    px_setup *setup = &builder->setup;
    pexch_plan *plan = builder->plan;
    if (px_setup_ok(setup))
        px_build_portions(builder);
    if (setup->channel)
        px_plan_connect(setup, plan);
    const pexch_status status = px_setup_end(setup);
    if (status == PEXCH_OK)
        *builder->result = plan;
    else
        pexch_plan_destroy(plan);
    return status;
}

void px_build_move(px_builder *builder, px_moves *moves, px_move *move)
{
    px_move *list =
        px_setup_grow(&builder->setup, moves->list, moves->count, &moves->capacity, sizeof *list);
    if (!list) {
        px_move_free_indices(move);
        return;
    }
    px_move_simplify(move);
    moves->list = list;
    list[moves->count++] = *move;
    /* The limit leaves room for the sum of all lists. */
    if (__builtin_add_overflow(moves->entries, px_move_entries(move), &moves->entries) ||
        moves->entries > SIZE_MAX / 4)
        px_error_set(&builder->setup.error, PEXCH_ERR_ARGUMENT, "the halo is too large to count");
}

bool px_build_neighbor(px_builder *builder, int rank)
{
    px_neighborhood *all = &builder->plan->neighborhood;
    for (; builder->neighbor < all->n_neighbors; builder->neighbor++) {
        if (all->neighbors[builder->neighbor].rank == rank)
            return true;
        builder->filled[PX_OWNER] = builder->filled[PX_GHOST] = 0;
    }
    px_neighbor *list = px_setup_grow(&builder->setup, all->neighbors, all->n_neighbors,
                                      &builder->neighbor_capacity, sizeof *list);
    if (!list)
        return false;
    all->neighbors = list;
    list[all->n_neighbors++] = (px_neighbor){
        .rank = rank, .array = px_message_array(builder->plan->n_blocks, builder->neighbor)};
    return true;
}

void px_build_remote(px_builder *builder, int rank, px_side side, px_move *move)
{
    if (!px_build_neighbor(builder, rank)) {
        px_move_free_indices(move);
        return;
    }
    px_move_pack_into(move, px_opposite(side),
                      px_message_array(builder->plan->n_blocks, builder->neighbor),
                      builder->filled[side]);
    builder->filled[side] += px_move_entries(move);
    px_build_move(builder, &builder->pattern->moves[side], move);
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

static void reorder(px_setup *setup, px_moves *moves, px_side side)
{
    px_pair *order = px_setup_take(setup, moves->count, sizeof *order);
    px_move *list = px_setup_take(setup, moves->count, sizeof *list);
    if (order && list && order_moves(setup, moves, side, order)) {
        for (size_t i = 0; i < moves->count; i++)
            list[i] = moves->list[order[i].value];
        px_move *old = moves->list;
        moves->list = list;
        moves->capacity = moves->count;
        list = old;
    }
    free(list);
    free(order);
}

void px_build_twins(px_builder *builder, int list)
{
    builder->pattern->is_reordered[list] = true;
    reorder(&builder->setup, &builder->pattern->moves[list],
            list == PX_OWNER ? PX_OWNER : PX_GHOST);
}
