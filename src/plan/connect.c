#include "plan/connect.h"

/* Which of two ranks provides their mailbox. Each does for about half of its neighbours. */
static bool provides_mailbox(int rank, int other)
{
    return (rank < other) == (px_hash_add(0, (uint64_t)(rank ^ other)) % 2 == 0);
}

/* Two ranks that get no mailbox use MPI. */
static void share_mailboxes(px_setup *setup, px_neighborhood *all)
{
    px_engine *engine = &setup->context->engine;
    px_segment *segment = &engine->links->segment;
    for (size_t i = 0; px_setup_ok(setup) && i < all->n_neighbors; i++) {
        px_neighbor *neighbor = &all->neighbors[i];
        size_t number;
        if (px_reads_my_memory(engine, neighbor->rank) &&
            provides_mailbox(setup->rank, neighbor->rank) &&
            (neighbor->mailbox =
                 px_mailbox_take(segment, &engine->pool, engine->nodes.my_index, &number)))
            px_setup_post(setup, neighbor->rank, &number, sizeof number);
    }
    const pexch_message *messages;
    const size_t n_messages = px_setup_deliver(setup, &messages);
    for (size_t i = 0, at = 0; i < n_messages; i++) {
        while (at < all->n_neighbors && all->neighbors[at].rank != messages[i].rank)
            at++;
        if (at < all->n_neighbors &&
            !(all->neighbors[at].mailbox = px_mailbox_join(
                  segment, &engine->pool, px_node_index_of(&engine->nodes, messages[i].rank),
                  *(const size_t *)messages[i].data)))
            px_error_set(&setup->error, PEXCH_ERR_MEMORY, "out of address space (see ulimit -v)");
    }
}

static bool is_taken(const pexch_context *context, int number)
{
    const px_handle *handle = context->handles;
    while (handle &&
           (handle->kind != &px_plan_kind || ((const pexch_plan *)handle)->number != number))
        handle = handle->next;
    return handle != NULL;
}

enum { TURN, NEGATED_TURN, MOST_ENTRIES, MOST_NEIGHBORS, N_FACTS };

/* Plans take the numbers in turn, so that one comes back as late as can be. After the first lap the
 * ranks may have destroyed different plans, and try until they find a number that all have free. */
static void agree_on_number(px_setup *setup, pexch_plan *plan, int64_t *facts)
{
    pexch_context *context = setup->context;
    const int64_t n_numbers = px_most_plans(&context->engine), end = context->plan_turn + n_numbers;
    facts[TURN] = context->plan_turn;
    do {
        while (facts[TURN] >= n_numbers && facts[TURN] < end &&
               is_taken(context, (int)(facts[TURN] % n_numbers)))
            facts[TURN]++;
        if (facts[TURN] >= end)
            px_error_set(&setup->error, PEXCH_ERR_STATE,
                         "MPI's tags (MPI_TAG_UB) allow %d plans in a context, and all are in use",
                         (int)n_numbers);
        facts[NEGATED_TURN] = -facts[TURN];
        if (!px_setup_agree_on_largest(setup, facts, N_FACTS))
            return;
    } while (facts[TURN] != -facts[NEGATED_TURN]);
    context->plan_turn = facts[TURN] + 1;
    plan->number = (int)(facts[TURN] % n_numbers);
    px_neighborhood_take_tags(&plan->neighborhood, &context->engine, plan->number);
    plan->most_entries = (size_t)facts[MOST_ENTRIES];
    plan->most_neighbors = (size_t)facts[MOST_NEIGHBORS];
}

void px_plan_connect(px_setup *setup, pexch_plan *plan)
{
    px_engine *engine = &setup->context->engine;
    px_neighborhood nobody = {0}, *all = px_setup_ok(setup) ? &plan->neighborhood : &nobody;
    if (engine->settings.shm != PX_SHM_OFF && engine->nodes.count < engine->size)
        share_mailboxes(setup, all);
    /* The search for deadlocks goes through the links. */
    for (size_t i = 0; engine->settings.check && i < all->n_neighbors; i++)
        px_link_to(engine, all->neighbors[i].rank);
    int64_t facts[N_FACTS] = {[MOST_NEIGHBORS] = (int64_t)all->n_neighbors};
    if (px_setup_ok(setup) && plan->purpose == PX_REDISTRIBUTION) {
        const size_t sent = plan->pattern.moves[PX_OWNER].entries,
                     received = plan->pattern.moves[PX_GHOST].entries;
        facts[MOST_ENTRIES] = (int64_t)(sent > received ? sent : received);
    }
    agree_on_number(setup, plan, facts);
}
