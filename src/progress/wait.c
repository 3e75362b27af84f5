#include "progress/wait.h"

#include "base/c_locale.h"
#include "base/sort.h"
#include "base/table.h"
#include "base/text.h"

#include <sched.h>

enum {
    /* MPI is asked now and then even if pexch expects nothing of it: the solver's own messages
     * need the progress, and a rank that gives up says so there. */
    POLLS_PER_FULL_POLL = 256,
    /* A poll that enters MPI or yields counts as this many. */
    SLOW_POLL = 4,
    /* About a millisecond. A rank that has waited so long loses little to a yield, and the rank
     * that it waits for may be on this core after all. */
    SPINS_PER_YIELD = 65536,
    SPINS_PER_LOOK_AT_CLOCK = 2048,
    SPINS_PER_POLL_OF_OTHERS = 64
};

static px_engine *joined;

void px_progress_join(px_engine *engine)
{
    DL_APPEND(joined, engine);
}

void px_progress_leave(px_engine *engine)
{
    if (engine->prev)
        DL_DELETE(joined, engine);
    engine->prev = NULL;
}

static bool uses_mpi(const px_engine *engine)
{
    return engine->n_watched > 0 || engine->mpi_expected > 0 || engine->n_mpi_pollers > 0;
}

PX_INLINE bool poll(px_engine *engine, px_effort effort, unsigned weight)
{
    engine->polls += weight;
    if (engine->polls >= POLLS_PER_FULL_POLL) {
        engine->polls = 0;
        effort = PX_POLL_ALL;
    }
    bool moved = engine->n_watched > 0 && px_engine_test_all(engine);
    for (px_poller *poller = engine->pollers, *next; poller && !px_engine_broken(engine);
         poller = next) {
        next = poller->next;
        moved |= poller->kind->poll(poller, effort);
    }
    if (engine->driver && !px_engine_broken(engine))
        moved |= engine->driver->poll(engine, effort);
    for (pexch_request *request = NULL; (request = engine->ready) && !px_engine_broken(engine);) {
        engine->ready = request->next_ready;
        engine->running = request;
        px_request_advance(request);
        moved = true;
    }
    if (moved) {
        engine->spins = 0;
        engine->stall.last_look = 0;
    }
    return moved;
}

/* The rank that this one waits for may itself be waiting for a request of another context. */
PX_ASIDE static void poll_others(px_engine *engine)
{
    for (px_engine *other = joined; other; other = other->next)
        if (other != engine && other->n_started > 0 && !other->is_in_callback &&
            !px_engine_broken(other) && poll(other, PX_POLL_MPI, SLOW_POLL))
            engine->stall.last_look = 0;
}

/* After a poll that found nothing. */
static inline void idle(px_engine *engine, unsigned weight)
{
    engine->spins += weight;
    if (PX_UNLIKELY(engine->spins % SPINS_PER_POLL_OF_OTHERS < weight) && engine->prev)
        poll_others(engine);
    if (engine->crowded) {
        sched_yield();
    } else if (engine->spins >= SPINS_PER_YIELD) {
        engine->spins = 0;
        if (engine->settings.yield != PX_YIELD_OFF)
            sched_yield();
    } else if (weight == 1) {
        px_relax();
    }
}

px_awaited px_list_awaited(const pexch_request *request)
{
    px_engine *engine = request->engine;
    px_awaited awaited = {.request = request};
    for (int i = 0; i < engine->n_watched; i++)
        if (engine->watches[i].request == request)
            px_note_awaited(&awaited, engine->watches[i].rank);
    awaited.in_collective = awaited.anyone || request->awaits_turn;
    for (const px_poller *poller = engine->pollers; poller; poller = poller->next)
        if (poller->request == request)
            poller->kind->list_awaited(poller, &awaited);
    if (engine->driver)
        engine->driver->list_awaited(engine, &awaited);
    return awaited;
}

PX_COLD static void time_out(px_engine *engine, const pexch_request *request)
{
    px_awaited awaited = px_list_awaited(request);
    px_sort(awaited.ranks, awaited.count, sizeof(int), px_has_lower_rank);

    char whom[200] = "";
    for (size_t i = 0; i < awaited.count; i++)
        px_text_append(whom, sizeof whom, "%s %d",
                       i                   ? ","
                       : awaited.count > 1 ? "ranks"
                                           : "rank",
                       awaited.ranks[i]);
    if (awaited.more)
        px_text_append(whom, sizeof whom, " and more");
    if (awaited.count == 0 && engine->size == 2)
        px_text_append(whom, sizeof whom, "rank %d", 1 - engine->rank);
    else if (awaited.count == 0 && awaited.in_collective)
        px_text_append(whom, sizeof whom, "an MPI collective of ranks 0 to %d", engine->size - 1);
    else if (awaited.count == 0)
        px_text_append(whom, sizeof whom, "any rank");
    locale_t own = px_c_locale_enter();
    px_engine_break(engine, PEXCH_ERR_TIMEOUT,
                    "timed out after %g s without progress, while %s waited for %s",
                    engine->settings.timeout, request->call, whom);
    px_c_locale_leave(own);
}

/* A long gap between two polls is the solver computing, so it counts as only an eighth of the
 * limit. */
static void watch_stall(px_engine *engine, const pexch_request *request)
{
    enum { MOST_LONG_GAPS = 8 };
    px_stall *stall = &engine->stall;
    const double limit = engine->settings.timeout;
    const double now = px_now();
    if (stall->last_look == 0)
        *stall = (px_stall){0};
    else if (now - stall->last_look > limit / MOST_LONG_GAPS)
        stall->long_gaps++;
    else
        stall->seconds += now - stall->last_look;
    stall->last_look = now;
    if (stall->seconds > limit || stall->long_gaps >= MOST_LONG_GAPS)
        time_out(engine, request);
}

void px_poll_once(px_engine *engine, const pexch_request *request)
{
    if (px_engine_broken(engine) || poll(engine, PX_POLL_MPI, SLOW_POLL))
        return;
    idle(engine, SLOW_POLL);
    if (engine->settings.timeout > 0 && request && !request->over)
        watch_stall(engine, request);
}

/* One pass of the wait loop. A time-out names the request. */
PX_INLINE void poll_or_idle(px_engine *engine, const pexch_request *request)
{
    const unsigned weight = engine->crowded || uses_mpi(engine) ? SLOW_POLL : 1;
    if (poll(engine, PX_POLL_AWAITED, weight))
        return;
    idle(engine, weight);
    if (engine->settings.timeout > 0 &&
        (engine->crowded || engine->spins % SPINS_PER_LOOK_AT_CLOCK < weight))
        watch_stall(engine, request);
}

void px_wait(pexch_request *request)
{
    px_engine *engine = request->engine;
    engine->stall.last_look = 0;
    while (!request->over && !px_engine_broken(engine))
        poll_or_idle(engine, request);
    px_request_end_if_broken(request);
}

void px_wait_at_most(pexch_request *request, double seconds)
{
    px_engine *engine = request->engine;
    for (const double end = px_now() + seconds;
         !request->over && !px_engine_broken(engine) && px_now() < end;)
        poll_or_idle(engine, request);
    px_request_end_if_broken(request);
}

/* The position of the first request that is over, or count. */
static size_t first_over(pexch_request *const *requests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!requests[i])
            continue;
        px_request_end_if_broken(requests[i]);
        if (requests[i]->over)
            return i;
    }
    return count;
}

/* Neighbours in the list that have the same engine share a pass. */
static void poll_or_idle_each(pexch_request *const *requests, size_t count)
{
    const px_engine *polled = NULL;
    for (size_t i = 0; i < count; i++) {
        const pexch_request *request = requests[i];
        if (!request || request->engine == polled)
            continue;
        if (request->over || px_engine_broken(request->engine))
            return;
        poll_or_idle(request->engine, request);
        polled = request->engine;
    }
}

size_t px_wait_any(pexch_request *const *requests, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (requests[i])
            requests[i]->engine->stall.last_look = 0;
    size_t index = 0;
    while ((index = first_over(requests, count)) == count)
        poll_or_idle_each(requests, count);
    return index;
}
