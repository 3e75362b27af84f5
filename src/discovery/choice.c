/* What auto takes. Nothing here may depend on one rank's sizes, clock or luck with shared memory.
 */
#include "discovery/algorithms.h"

enum {
    /* Up to here one message to each costs less than the trips of a consensus. */
    FEW_RANKS = 16,
    FEW_RANKS_IN_MEMORY = 32,
    FEW_NODES = 8,
    /* Up to here the crystal router saves at most one message. */
    TOO_FEW_TO_ROUTE = 4
};

static bool prefers_nbx(const px_engine *engine)
{
    return engine->settings.nbx_min > 1 && engine->size >= engine->settings.nbx_min;
}

static bool has_few_ranks(const px_engine *engine)
{
    const bool in_memory = engine->nodes.count == 1 && engine->settings.shm != PX_SHM_OFF;
    return engine->size <= (in_memory ? FEW_RANKS_IN_MEMORY : FEW_RANKS);
}

static bool was_dense(const px_history *history)
{
    return history->pattern && !(history->pattern & PX_FLAG_SPARSE);
}

static bool is_worth_routing(const px_history *history, int n_ranks)
{
    return was_dense(history) && !(history->pattern & PX_FLAG_LARGE) && n_ranks > TOO_FEW_TO_ROUTE;
}

static px_algorithm take(px_algorithm algorithm, const char *because, const char **reason)
{
    *reason = because;
    return algorithm;
}

static px_algorithm by_pattern(const px_engine *engine, const px_history *history,
                               const char **reason)
{
    if (is_worth_routing(history, engine->size))
        return take(PX_CRYSTAL, "the pattern was dense, and its messages small", reason);
    if (was_dense(history))
        return take(PX_DIRECT, "the pattern was dense", reason);
    if (!prefers_nbx(engine))
        return take(PX_ALLTOALL, "nbx_min rules out NBX on this many ranks", reason);
    if (!history->pattern)
        return take(PX_SPARSE, "the pattern is not known yet", reason);
    if (history->pattern & PX_FLAG_MOVED)
        return take(PX_SPARSE, "the pattern was sparse, and its partners changed", reason);
    return take(PX_REPEAT, "the pattern was sparse, and its partners repeated", reason);
}

px_algorithm px_choose(const px_engine *engine, const px_history *history, const char **reason)
{
    const px_settings *settings = &engine->settings;
    const int n_nodes = engine->nodes.count;
    if (history->neighbors_only)
        return take(PX_NEIGHBORS, "the channel has declared its neighbours", reason);
    if (settings->algorithm != PX_AUTO)
        return take((px_algorithm)settings->algorithm, "the algorithm setting names it", reason);
    if (settings->aggregate == PX_AGGREGATE_ON && n_nodes > 1)
        return take(PX_AGGREGATE, "the aggregate setting is on", reason);
    if (has_few_ranks(engine) && !prefers_nbx(engine))
        return take(PX_DIRECT, "the ranks are few", reason);
    if (settings->aggregate == PX_AGGREGATE_AUTO && n_nodes > 1 &&
        engine->size - n_nodes >= n_nodes / 2)
        return take(PX_AGGREGATE, "many ranks share several nodes", reason);
    return by_pattern(engine, history, reason);
}

px_algorithm px_choose_between_nodes(const px_engine *engine, const px_history *history)
{
    if (is_worth_routing(history, engine->nodes.count))
        return PX_CRYSTAL;
    if (engine->nodes.count <= FEW_NODES || was_dense(history) || !prefers_nbx(engine))
        return PX_DIRECT;
    return PX_SPARSE;
}
