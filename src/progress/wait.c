#include "progress/wait.h"

#include "base/c_locale.h"
#include "base/sort.h"
#include "base/text.h"

#include <sched.h>
#include <sys/resource.h>

enum {
    /* MPI is asked now and then even if pexch expects nothing of it: the solver's own messages
     * need the progress, and a rank that gives up says so there. */
    POLLS_PER_MPI_CALL = 256,
    /* Some tens of microseconds, against which one needless system call is small. */
    SPINS_PER_YIELD = 2048,
    SPINS_PER_MPI_POLL = 4,
    YIELDS_PER_LOOK = 64
};

/* Whose context switches are counted. Those of other threads only cause some needless yields. */
#ifdef PX_WITHOUT_RUSAGE_THREAD
#define WAITER RUSAGE_SELF
#else
#define WAITER RUSAGE_THREAD
#endif

static bool uses_mpi(const px_engine *engine)
{
    return engine->n_watched > 0 || engine->mpi_expected > 0;
}

PX_INLINE bool poll(px_engine *engine, bool ask_mpi)
{
    bool moved = engine->n_watched > 0 && px_engine_test_all(engine);
    if (engine->driver && !px_engine_broken(engine))
        moved |= engine->driver->poll(engine, ask_mpi);
    while (engine->ready) {
        pexch_request *request = engine->ready;
        engine->ready = request->next_ready;
        px_request_advance(request);
        moved = true;
    }
    return moved;
}

/* Counting ranks and cores would miss other jobs, bindings and containers. A yield that hands the
 * core to someone else does not. */
static void yield(px_engine *engine)
{
    sched_yield();
    struct rusage usage;
    if ((engine->crowded && ++engine->yields % YIELDS_PER_LOOK != 0) ||
        getrusage(WAITER, &usage) != 0)
        return;
    engine->crowded = usage.ru_nivcsw != engine->switches;
    engine->switches = usage.ru_nivcsw;
}

/* Loads in close succession keep taking a cache line from the rank that is about to write it. */
static inline void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* After a poll that found nothing. Returns whether it yielded. */
static inline bool idle(px_engine *engine, bool asked_mpi)
{
    engine->spins += asked_mpi ? SPINS_PER_MPI_POLL : 1;
    if (!engine->crowded && engine->spins < SPINS_PER_YIELD) {
        if (!asked_mpi)
            relax();
        return false;
    }
    engine->spins = 0;
    engine->polls += SPINS_PER_MPI_POLL;
    yield(engine);
    return true;
}

PX_COLD static void time_out(px_engine *engine, const pexch_request *request)
{
    px_suspects suspects = {.request = request};
    for (int i = 0; i < engine->n_watched; i++)
        if (engine->watches[i].request == request)
            px_suspect(&suspects, engine->watches[i].rank);
    const bool in_collective = suspects.anyone || request->awaits_turn;
    if (engine->driver)
        engine->driver->list_awaited(engine, &suspects);
    px_sort(suspects.ranks, suspects.count, sizeof(int), px_has_lower_rank);

    char whom[200] = "";
    for (size_t i = 0; i < suspects.count; i++)
        px_text_append(whom, sizeof whom, "%s %d",
                       i                    ? ","
                       : suspects.count > 1 ? "ranks"
                                            : "rank",
                       suspects.ranks[i]);
    if (suspects.more)
        px_text_append(whom, sizeof whom, " and more");
    if (suspects.count == 0 && engine->size == 2)
        px_text_append(whom, sizeof whom, "rank %d", 1 - engine->rank);
    else if (suspects.count == 0 && in_collective)
        px_text_append(whom, sizeof whom, "an MPI collective of ranks 0 to %d", engine->size - 1);
    else if (suspects.count == 0)
        px_text_append(whom, sizeof whom, "any rank");
    locale_t own = px_c_locale_enter();
    px_engine_break(engine, PEXCH_ERR_TIMEOUT,
                    "timed out after %g s without progress, while %s waited for %s",
                    engine->settings.timeout, request->call, whom);
    px_c_locale_leave(own);
}

/* A long gap between two looks is the solver's computing, so it counts only as a part of the limit.
 */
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
    if (px_engine_broken(engine))
        return;
    if (poll(engine, true)) {
        engine->stall.last_look = 0;
        return;
    }
    idle(engine, true);
    if (engine->settings.timeout > 0 && request && !request->over)
        watch_stall(engine, request);
}

void px_wait(const pexch_request *request)
{
    px_engine *engine = request->engine;
    engine->stall.last_look = 0;
    while (!request->over) {
        const bool ask_mpi = uses_mpi(engine) || ++engine->polls >= POLLS_PER_MPI_CALL;
        if (ask_mpi)
            engine->polls = 0;
        if (poll(engine, ask_mpi)) {
            engine->spins = 0;
            engine->stall.last_look = 0;
        } else if (idle(engine, ask_mpi) && engine->settings.timeout > 0) {
            watch_stall(engine, request);
        }
    }
}
