/* One exchange in which the receivers know neither who sends nor how much. */
#ifndef PX_DISCOVERY_ROUND_H
#define PX_DISCOVERY_ROUND_H

#include "context/call.h"
#include "discovery/bundle.h"

/* What a rank says of its own sends. Every algorithm but nbx leaves each rank with the same
 * bitwise or of them, so each reads "on some rank". */
enum px_round_flag {
    PX_FLAG_SENT = PX_TRANSFER_FLAGS_END,
    PX_FLAG_SPARSE = PX_FLAG_SENT << 1, /* it sends to fewer than half of the ranks */
    PX_FLAG_LARGE = PX_FLAG_SENT << 2,  /* its messages are not small on average */
    PX_FLAG_MOVED = PX_FLAG_SENT << 3,  /* its destinations are not the remembered ones */
    PX_FLAG_HEAVY = PX_FLAG_SENT << 4,  /* its messages that could share a bundle add up to much */
    /* Only on single messages between neighbours: the same round has another for this rank. */
    PX_FLAG_NOT_LAST = PX_FLAG_SENT << 5,
    PX_ROUND_FLAGS_END = PX_FLAG_SENT << 6
};

/* What a channel remembers from round to round. */
typedef struct px_history {
    px_algorithm algorithm; /* of the last round; PX_AUTO before the first */
    const char *reason;
    px_stage *run;
    bool posts_collective;
    bool choice_holds; /* nothing has been learnt since it was made */
    bool neighbors_only;
    bool needs_consensus; /* the flags of the last round are not yet those of all ranks */
    uint16_t flags;       /* of the last round */
    uint16_t pattern;     /* the flags of the last round that carried anything; 0 before that */
    /* Whom this rank sends to and hears from even if there is nothing to say, in memory from the
     * pool. A neighbour channel has its declared destinations, and hears from those too. */
    px_ranks destinations, sources;
} px_history;

/* An algorithm is a stage that takes over the sends, leaves what came among the request's arrived
 * messages, and goes on to px_round_end. */
typedef struct px_round {
    pexch_request request;
    px_history *history;
    px_outgoing *sends; /* by ascending rank, and none empty; only neighbours may repeat */
    size_t n_sends;
    px_outgoing only_send; /* room for a list of one */
    bool sizes_only;       /* each send is a uint64_t that stands for a message */
    bool started;          /* the algorithm has taken over the sends' buffers */

    /* For the algorithms. */
    px_stage *after_step; /* follows a step that several of them share */
    union {
        struct px_size_note *notes;
        const px_buffer *examined; /* the arrived messages from this one on; see neighbors.c */
    };
    px_bundler bundler;
    int n_relays, n_steps;
} px_round;

void px_history_choose(const px_engine *engine, px_history *history);

/* Chooses the algorithm. Call it when the call starts, so that all ranks queue their MPI
 * collectives in the same order. */
PX_INLINE void px_round_prepare(px_round *round, px_history *history)
{
    pexch_request *request = &round->request;
    round->history = history;
    if (PX_UNLIKELY(!history->choice_holds))
        px_history_choose(request->engine, history);
    history->flags = 0;
    history->needs_consensus = false;
    request->counters->algorithms |= 1U << history->algorithm;
    if (history->posts_collective)
        px_turn_reserve(request);
}

PX_INLINE uint16_t px_round_own_flags(const px_round *round, const px_outgoing *sends,
                                      size_t n_sends)
{
    enum { MOST_SMALL_ON_AVERAGE = 512, MOST_LIGHT = 32 * 1024 };
    const px_ranks remembered = round->history->destinations;
    unsigned flags = n_sends != remembered.count ? PX_FLAG_MOVED : 0;
    size_t bytes = 0;
    for (size_t i = 0; i < n_sends; i++)
        bytes += sends[i].bytes;
    for (size_t i = 0; !flags && i < n_sends; i++)
        flags = sends[i].rank != remembered.ranks[i] ? PX_FLAG_MOVED : 0;
    if (n_sends > 0)
        flags |= PX_FLAG_SENT;
    if (2 * n_sends < (size_t)round->request.engine->size)
        flags |= PX_FLAG_SPARSE;
    if (bytes > MOST_SMALL_ON_AVERAGE * n_sends)
        flags |= PX_FLAG_LARGE;
    for (size_t i = 0; bytes > MOST_LIGHT && i < n_sends; i++)
        bytes -= sends[i].bytes > PX_MOST_BUNDLED ? sends[i].bytes : 0;
    return (uint16_t)(bytes > MOST_LIGHT ? flags | PX_FLAG_HEAVY : flags);
}

/* For a round that has not failed: the algorithm is to run next. */
PX_INLINE void px_round_start(px_round *round, const px_outgoing *sends, size_t n_sends)
{
    round->request.flags = px_round_own_flags(round, sends, n_sends);
    round->started = true;
}

/* The first stage. A rank that has failed sends nothing, and the others learn why. */
void px_round_run(pexch_request *request);

/* The last stage. */
static inline void px_round_end(pexch_request *request)
{
    px_history *history = ((px_round *)request)->history;
    if (PX_UNLIKELY(request->flags & PX_FLAG_TROUBLE)) {
        /* px_explain changes the signature, so messages still under way must arrive first. */
        px_then_settled(request, px_explain);
        return;
    }
    history->flags = request->flags;
    history->needs_consensus = history->algorithm == PX_NBX;
    if (request->flags != history->pattern && request->flags & PX_FLAG_SENT) {
        history->pattern = request->flags;
        history->choice_holds = false;
    }
}

#endif
