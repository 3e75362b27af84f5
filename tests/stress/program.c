/* Draws operations, starts them, and completes them in an order of this rank's own. */
#include "program.h"
#include "shim.h"

#include <stdlib.h>

enum { SITES_OF_A_TYPE = 4, N_SITES = N_SITE_TYPES * SITES_OF_A_TYPE, MOST_KINDS = 64 };

uint64_t number_from(const char *variable, uint64_t otherwise)
{
    const char *text = getenv(variable);
    if (!text || !*text)
        return otherwise;
    char *end;
    const uint64_t number = strtoull(text, &end, 10);
    ASSERT(*end == '\0', "%s=%s is not a number", variable, text);
    return number;
}

static size_t list_kinds(const kind *kinds[MOST_KINDS])
{
    const kind *const lists[] = {exchange_kinds, collective_kinds, reduction_kinds,
                                 plan_kinds,     shared_id_kinds,  transpose_kinds};
    size_t count = 0;
    for (int i = 0; i < TEST_COUNT(lists); i++)
        for (const kind *entry = lists[i]; entry->name; entry++)
            kinds[count++] = entry;
    return count;
}

bool program_accept(program *run, pexch_status status)
{
    if (status == PEXCH_OK)
        return true;
    ASSERT(run->tolerated & STATUS_BIT(status), "status %d: %s", status, pexch_last_error());
    run->seen |= STATUS_BIT(status);
    return false;
}

void op_record(operation *op, pexch_status status)
{
    if (op->status == PEXCH_OK)
        op->status = status;
    op->stays_lent |= status == PEXCH_ERR_MEMORY || status == PEXCH_ERR_MPI;
    if (!(op->doomed && status == PEXCH_ERR_ARGUMENT))
        program_accept(op->program, status);
}

static void advance(operation *op, bool wait)
{
    if (!op->open)
        return;
    for (int i = 0; i < TEST_COUNT(op->requests); i++) {
        bool done;
        op_record(op, wait ? pexch_wait(&op->requests[i]) : pexch_test(&op->requests[i], &done));
    }
    op->open = op->requests[0] || op->requests[1];
    ASSERT(!(wait && op->open), "a wait left %s open", op->kind->name);
    if (!op->open)
        op_check(op);
}

static void complete_all(program *run)
{
    const size_t first = test_below(&run->own_dice, N_SITES);
    for (size_t i = 0; i < N_SITES; i++)
        advance(&run->sites[(first + i) % N_SITES], true);
}

/* The second look at the received messages finds a sender that has reused their memory. */
static void retire(operation *op)
{
    advance(op, true);
    if (op->kind)
        op_check_received(op);
    op_release(op);
}

static void close_site(operation *op)
{
    retire(op);
    pexch_channel_destroy(op->channel);
    pexch_plan_destroy(op->plan);
    free(op->halo);
    *op = (operation){.program = op->program, .site = op->site};
}

static void open_site(operation *op, uint64_t seed)
{
    op->site_seed = seed;
    pexch_status status = PEXCH_OK;
    if (op->site == ANY_CHANNEL)
        status = pexch_channel_create(op->program->context, "any", &op->channel);
    else if (op->site == NEIGHBOR_CHANNEL)
        status = neighbors_create(op);
    else if (op->site == PLAN)
        status = halo_create(op);
    else if (op->site == SHARED_IDS)
        status = shared_ids_create(op);
    else if (op->site == TRANSPOSE)
        status = transpose_create(op);
    program_accept(op->program, status);
}

static void start(program *run, const kind *what, size_t site)
{
    operation *op = &run->sites[(size_t)what->site * SITES_OF_A_TYPE + site];
    const uint64_t seed = test_seed(run->seed, (uint64_t)++run->n_operations, 1);
    uint64_t dice = seed;
    if (!op->kind || test_below(&dice, 40) == 0) {
        close_site(op);
        /* The low bits tell a plan's sort, so that the sites have one of each. */
        open_site(op, test_random(&dice) / SITES_OF_A_TYPE * SITES_OF_A_TYPE + site);
    }
    retire(op);

    op->kind = what;
    op->number = run->n_operations;
    op->seed = seed;
    op->root = (int)test_below(&dice, (size_t)test_size);
    op->doomed = what->spreads_errors && !run->tolerated && test_below(&dice, 30) == 0;
    op->errs = (int)test_below(&dice, (size_t)test_size) == test_rank && op->doomed;
    op->dice = dice;
    op->request = test_below(&run->own_dice, 8) == 0 ? NULL : &op->requests[0];
    op->expected = op_keep(op, (size_t)test_size, sizeof *op->expected);
    op->status = PEXCH_OK;
    op->open = true;
    op_record(op, what->start(op));
    if (!op->request)
        advance(op, true);
}

static void dawdle(program *run)
{
    while (test_below(&run->own_dice, 2) == 0) {
        operation *op = &run->sites[test_below(&run->own_dice, N_SITES)];
        advance(op, test_below(&run->own_dice, 4) == 0);
    }
    if (test_below(&run->own_dice, 200) == 0)
        test_sleep(1e-4);
}

void program_run_random(program *run, int n_operations)
{
    const kind *kinds[MOST_KINDS];
    const size_t n_kinds = list_kinds(kinds);
    uint64_t dice = run->seed;
    const kind *what = kinds[0];
    size_t site = 0;
    for (int i = 0; i < n_operations; i++) {
        /* Repeats give rounds back to back, from which a channel learns. */
        if (test_below(&dice, 4) != 0) {
            what = kinds[test_below(&dice, n_kinds)];
            site = test_below(&dice, SITES_OF_A_TYPE);
        }
        start(run, what, site);
        dawdle(run);
        /* A completed call owes its peers no progress, so this rank may block outside pexch. */
        if (test_below(&dice, 50) == 0 && !run->tolerated) {
            complete_all(run);
            test_barrier();
        }
    }
}

void program_run_each_kind(program *run)
{
    const kind *kinds[MOST_KINDS];
    const size_t n_kinds = list_kinds(kinds);
    /* The library keeps memory for reuse, so the kinds that come first allocate most. */
    const size_t first = run->seed % n_kinds;
    for (size_t i = 0; i < n_kinds; i++) {
        const kind *what = kinds[(first + i) % n_kinds];
        for (size_t site = 0; site < (what->site == PLAN ? SITES_OF_A_TYPE : 1); site++)
            start(run, what, site);
    }
}

void program_begin(program *run)
{
    run->own_dice = test_seed(run->seed, (uint64_t)test_rank, 2);
    run->sites = shim_alloc(N_SITES, sizeof *run->sites);
    for (int i = 0; i < N_SITES; i++)
        run->sites[i] = (operation){.program = run, .site = (site_type)(i / SITES_OF_A_TYPE)};
}

void program_end(program *run)
{
    complete_all(run);
    for (int i = 0; i < N_SITES; i++)
        close_site(&run->sites[i]);
    free(run->sites);
}
