/* One exchange in which the receivers know neither who sends nor how much. */
#ifndef PX_DISCOVERY_ROUND_H
#define PX_DISCOVERY_ROUND_H

#include "context/call.h"
#include "discovery/bundle.h"

/* What a rank says of its own sends. Every algorithm but nbx leaves each rank with the same
 * bitwise or of them, so each reads "on some rank". */
enum px_round_flag {
    PX_FLAG_SENT = PX_CONTEXT_FLAGS_END,
    PX_FLAG_SPARSE = PX_FLAG_SENT << 1, /* it sends to fewer than half of the ranks */
    PX_FLAG_LARGE = PX_FLAG_SENT << 2,  /* its messages are not small on average */
    PX_FLAG_MOVED = PX_FLAG_SENT << 3,  /* its destinations are not the remembered ones */
    PX_FLAG_HEAVY = PX_FLAG_SENT << 4,  /* its messages that could share a bundle add up to much */
    PX_ROUND_FLAGS_END = PX_FLAG_SENT << 5
};

/* What a channel remembers from round to round. */
typedef struct px_history {
    px_algorithm algorithm; /* of the last round; PX_AUTO before the first */
    const char *reason;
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
    px_outgoing *sends; /* by ascending rank, and none empty */
    size_t n_sends;
    bool sizes_only; /* each send is a uint64_t that stands for a message */
    bool started;    /* the algorithm has taken over the sends' buffers */

    /* For the algorithms. */
    px_stage *after_step; /* follows a step that several of them share */
    struct px_size_note *notes;
    px_bundler bundler;
    int n_relays, n_steps;
} px_round;

/* Chooses the algorithm. To be called when the call starts, so that ranks queue alike. */
void px_round_prepare(px_round *round, px_history *history);

/* The first stage. A rank that has failed sends nothing, and the others learn why. */
void px_round_run(pexch_request *request);

#endif
